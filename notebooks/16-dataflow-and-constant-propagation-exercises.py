"""Exercises for "Dataflow and constant propagation"."""

from itertools import product

import irlab
from irlab.course.assignments import write_analysis
from irlab.course.exercise import Code, Exercise
from irlab.course.judges import breaking_input, predict_names
from irlab.ir import Block, Function, Value

POWER = """
    define i32 @f(i32 %base, i32 %n, i32 %bias) {
    entry:
      %limit = add i32 %n, 1
      br label %head
    head:
      %i = phi i32 [ 1, %entry ], [ %i.next, %latch ]
      %power = phi i32 [ 1, %entry ], [ %product, %latch ]
      %more = icmp slt i32 %i, %limit
      br i1 %more, label %body, label %done
    body:
      %product = mul i32 %power, %base
      br label %latch
    latch:
      %i.next = add i32 %i, 1
      br label %head
    done:
      %r = add i32 %power, %bias
      ret i32 %r
    }"""

FOUR_PHIS = """
    define i32 @f(i32 %n) {
    entry:
      %two = add i32 1, 1
      br label %loop
    loop:
      %a = phi i32 [ %two, %entry ], [ 2, %loop ]
      %b = phi i32 [ 0, %entry ], [ %b.next, %loop ]
      %c = phi i32 [ 1, %entry ], [ %c.next, %loop ]
      %d = phi i32 [ 2, %entry ], [ %d.next, %loop ]
      %b.next = mul i32 %b, %a
      %c.next = mul i32 %c, %a
      %d.next = sub i32 4, %d
      %more = icmp slt i32 %c.next, %n
      br i1 %more, label %loop, label %done
    done:
      %r = add i32 %b, %d
      ret i32 %r
    }"""


def _names(ir: str) -> set[str]:
    function = irlab.parse(ir)["f"]
    return {value.name for value in (*function.arguments, *function.instructions()) if value.name}


def _live_in_latch() -> set[str]:
    """Each value that has a use which can be reached from the latch without passing the definition."""
    function, live = irlab.parse(POWER)["f"], set()
    for value in map(function.__getitem__, _names(POWER)):
        reached = [block for block in function.blocks if block.name == "latch"]
        for block in reached:
            if value not in list(block):
                used = [operand for each in block if each.opcode != "phi" for operand in each.operands]
                used += [phi.value_from(block) for successor in block.successors for phi in successor.phis]
                live |= {value.name} if value in used else set()
                reached += [successor for successor in block.successors if successor not in reached]
    return live


def _only_for_optimists() -> set[str]:
    hopeful, wary = (irlab.optimize(irlab.parse(FOUR_PHIS), p).result for p in ("sccp", "sccp<pessimistic>"))
    return (_names(str(wary)) - _names(str(hopeful))) & set("abcd")


SOURCE = """
    define i8 @src(i8 %n, i8 %k) {
    entry:
      br label %head
    head:
      %x = phi i8 [ 1, %entry ], [ %x.next, %latch ]
      %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
      %more = icmp ult i8 %i, %n
      br i1 %more, label %body, label %done
    body:
      %late = icmp ugt i8 %i, 4
      br i1 %late, label %set, label %latch
    set:
      br label %latch
    latch:
      %x.next = phi i8 [ %k, %set ], [ %x, %body ]
      %i.next = add i8 %i, 1
      br label %head
    done:
      ret i8 %x
    }"""
MISCOMPILED = SOURCE + str(
    irlab.optimize(irlab.parse(SOURCE.replace("@src", "@tgt")), "sccp<ignore-overdefined>").result
)


def _slots(in_entry: str, in_then: str, in_else: str, after_join: str) -> str:
    def store(slot: str) -> str:
        return f"store i8 0, ptr {slot}" if slot else ""

    return f"""
        define void @f(i1 %c, i1 %d) {{
        entry:
          %p = alloca i8
          %q = alloca i8
          {store(in_entry)}
          br label %head
        head:
          br i1 %c, label %then, label %else
        then:
          {store(in_then)}
          br label %join
        else:
          {store(in_else)}
          br label %join
        join:
          %v = load i8, ptr %q
          %w = xor i8 %v, 1
          br i1 %d, label %{after_join}, label %done
        done:
          ret void
        }}"""


SLOTS = [_slots(*choice) for choice in product(["%p", ""], ["%q", "%p", ""], ["%q", "%p", ""], ["head", "else"])]
SLOTS.append("""
    define void @not_a_slot(ptr %out) {
    entry:
      %p = alloca i8
      store ptr %p, ptr %out
      br label %done
    done:
      ret void
    }""")


def _surely_stored(function: Function) -> dict[Block, set[Value]]:
    """By the definition: a slot is not surely stored in a block that a path with no store to it reaches."""
    slots = {each for each in function.entry if each.opcode == "alloca"}
    stored: dict[Block, set[Value]] = {block: set(slots) for block in function.blocks}
    for slot in slots:
        walk = [function.entry]
        for block in walk:
            stored[block].remove(slot)
            if not any(each.opcode == "store" and each.pointer is slot for each in block):
                walk += [successor for successor in block.successors if successor not in walk]
    return stored


STORED = """
    def surely_stored(function):
        slots = {each for each in function.entry if each.opcode == "alloca"}

        def transfer(block, stored):
            pointers = {each.pointer for each in block if each.opcode == "store"}
            return stored | (pointers & slots)

        return irlab.dataflow(function, "forward", lambda a, b: a & b, transfer, start=slots).top
"""

EXERCISES = [
    Exercise(
        name="predict-the-live-values",
        task='Which arguments and instructions are live at the top of `%latch`? Answer like `{"n", "more"}`.',
        given=POWER,
        judge=predict_names(
            _live_in_latch,
            "{} is not live: no path from the top of `%latch` reaches a use of it without passing its definition.",
            "Follow the back edge, and go on both into the loop and out of it.",
            sorted(_names(POWER)),
        ),
        hints=[
            "A phi of `%head` uses a value at the bottom of `%latch`.",
            "A value from outside the loop is live all round it, if the loop or the code after it has a use.",
        ],
        right={"i", "product", "limit", "base", "bias"},
        wrong=[{"i"}, {"i", "limit", "base", "bias"}, {"i", "product", "limit", "base", "bias", "power"}],
    ),
    Exercise(
        name="predict-the-optimist",
        task="Which of the four phis does `sccp` find to be constants, and `sccp<pessimistic>` not? "
        'Answer like `{"a", "c"}`.',
        given=FOUR_PHIS,
        judge=predict_names(
            _only_for_optimists,
            "The two solvers agree about {}. Is it a constant, and does that depend on its own value?",
            "Suppose that a phi keeps its first value. Does the back edge then bring the same one?",
            "abcd",
        ),
        hints=[
            "Work out two iterations by hand. A phi that changes is overdefined for both solvers.",
            "The pessimist finds a constant too, if it does not depend on the phi itself.",
        ],
        right={"b", "d"},
        wrong=[{"a", "b", "d"}, {"b"}, {"b", "c", "d"}],
    ),
    Exercise(
        name="break-the-careless-phi",
        task="`@tgt` is what `sccp<ignore-overdefined>` makes of `@src`. Give `[n, k]` on which it is wrong.",
        given=MISCOMPILED,
        judge=breaking_input(MISCOMPILED),
        hints=["The phi in `%latch` passed over `%k`. When does that edge run?", "`%k` must also differ from 1."],
        right=[6, 2],
        wrong=[[5, 2], [6, 1], [0, 0]],
    ),
    Exercise(
        name="surely-stored",
        task="A compiler may warn of a load from a slot that has not been stored to. Use `irlab.dataflow` to map each "
        "block to the set of slots (allocas) that every path from the entry has stored to before the block's top. "
        "You choose the direction, the meet, the transfer function and `start`. Here `%join` maps to `%p` and `%q`.",
        given=SLOTS[0],
        judge=write_analysis(SLOTS, _surely_stored),
        hints=[
            "The fact is about the past, so it flows forward. A block adds each `store.pointer` that is a slot.",
            "It must hold on every path, so the meet keeps only what both sets have.",
            "What is the most hopeful first guess? From the empty set, the back edge hides the store in `%entry`.",
        ],
        right=Code(STORED),
        wrong=[
            Code(STORED.replace(old, new))
            for old, new in [
                (", start=slots", ""),
                ("a & b", "a | b"),
                ("forward", "backward"),
                (".top", ".bottom"),
                ("(pointers & slots)", "pointers"),
                ("each.pointer for each in block", "used for each in block for used in each.operands"),
            ]
        ],
    ),
]
