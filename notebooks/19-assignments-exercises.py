"""Exercises for "Assignments"."""

import random
from functools import cache

import irlab
from irlab.course.assignments import write_analysis, write_pass
from irlab.course.exercise import Code, Exercise
from irlab.ir import Block, Function, Value


def _but(solution: Code, old: str, new: str) -> Code:
    """The solution with one mistake."""
    assert solution.text.count(old) == 1, old
    return Code(solution.text.replace(old, new))


# Programs for the two analyses. Each list has the plainest first, since feedback shows the first that fails.

GRAPHS = [
    """define i8 @diamond(i1 %c, i8 %x, i8 %y) {
    entry:
      %a = add i8 %x, 1
      br i1 %c, label %left, label %right
    left:
      %b = mul i8 %a, %a
      br label %join
    right:
      br label %join
    join:
      %r = phi i8 [ %b, %left ], [ %y, %right ]
      ret i8 %r
    }""",
    """define i8 @loop(i8 %n, i8 %k) {
    entry:
      %step = add i8 %k, 1
      br label %head
    head:
      %i = phi i8 [ 0, %entry ], [ %next, %latch ]
      %more = icmp ult i8 %i, %n
      br i1 %more, label %body, label %done
    body:
      %next = add i8 %i, %step
      br label %latch
    latch:
      br label %head
    done:
      ret i8 %i
    }""",
    """define i8 @unreachable_predecessor(i8 %x, i8 %y) {
    entry:
      br label %middle
    middle:
      br label %join
    orphan:
      br label %join
    join:
      %r = phi i8 [ %x, %middle ], [ %y, %orphan ]
      ret i8 %r
    }""",
    """define i8 @phis_that_swap(i1 %c, i8 %x, i8 %y) {
    entry:
      br label %loop
    loop:
      %a = phi i8 [ %x, %entry ], [ %b, %loop ]
      %b = phi i8 [ %y, %entry ], [ %a, %loop ]
      br i1 %c, label %loop, label %done
    done:
      ret i8 %a
    }""",
    """define i8 @previous(i1 %c, i8 %x) {
    entry:
      br label %head
    head:
      %before = phi i8 [ 0, %entry ], [ %now, %body ]
      %now = phi i8 [ 0, %entry ], [ %x, %body ]
      br i1 %c, label %body, label %done
    body:
      br label %head
    done:
      ret i8 %before
    }""",
    """define i8 @irreducible(i1 %c, i1 %d, i8 %x) {
    entry:
      br i1 %c, label %side, label %two
    side:
      br label %one
    one:
      br i1 %d, label %two, label %done
    two:
      br label %one
    done:
      ret i8 %x
    }""",
    """define void @no_exit(ptr %p, i8 %x, i8 %y) {
    entry:
      switch i8 %x, label %spin [ i8 0, label %write
                                  i8 1, label %write ]
    spin:
      br label %spin
    write:
      %v = phi i8 [ %y, %entry ], [ %y, %entry ]
      store i8 %v, ptr %p
      br label %spin
    }""",
    """define i8 @three_ways(i8 %k, i8 %x, i8 %y, i8 %z) {
    entry:
      switch i8 %k, label %first [ i8 0, label %second
                                   i8 1, label %third ]
    first:
      ret i8 %x
    second:
      ret i8 %y
    third:
      ret i8 %z
    }""",
]


def _random_function(seed: int) -> str:
    """Random edges, and in each block an add, and perhaps a phi, of random values that dominate them."""
    choose = random.Random(seed)
    names = ["entry", *(f"b{number}" for number in range(1, 4 + seed // 10))]
    targets = {name: choose.sample(names[1:], choose.choice([1, 2, 2, 2, name == "entry"])) for name in names}
    ends = ["ret void", "br label %{}", "br i1 %c, label %{}, label %{}"]

    def text(bodies: dict[str, str]) -> str:
        blocks = (f"{name}:\n{bodies.get(name, '')}{ends[len(to)].format(*to)}\n" for name, to in targets.items())
        return f"define void @random{seed}(i1 %c, i8 %x, i8 %y) {{\n{''.join(blocks)}}}"

    above = {block.name: sorted(b.name for b in found) for block, found in _dominators(_only(text({}))).items()}

    def pick(name: str, but: str = "") -> str:
        return choose.choice(["%x", "%y", *(f"%v.{each}" for each in above.get(name, ()) if each != but)])

    bodies = {}
    for name in names:
        entries = ", ".join(f"[ {pick(source)}, %{source} ]" for source in names if name in targets[source])
        phi = f"%p.{name} = phi i8 {entries}\n" if entries and choose.random() < 0.6 else ""
        bodies[name] = f"{phi}%v.{name} = add i8 {f'%p.{name}' if phi else 1}, {pick(name, but=name)}\n"
    return text(bodies)


def _two_way_street(length: int) -> str:
    """A row of blocks that is entered at both ends. Each sweep carries news only one block against its order."""
    row = "".join(f"b{n}:\nbr i1 %c, label %b{n - 1}, label %b{n + 1}\n" for n in range(1, length))
    return f"""define void @two_way_street(i1 %c) {{
        entry:
          br i1 %c, label %b0, label %b{length}
        b0:
          br label %b1
        {row}
        b{length}:
          br label %b{length - 1}
        }}"""


def _only(ir: str) -> Function:
    return irlab.parse(ir).definitions[0]


@cache
def _graphs() -> list[str]:
    return [*GRAPHS, *map(_random_function, range(60)), _two_way_street(12)]


def _dominators(function: Function) -> dict[Block, set[Block]]:
    flow = irlab.ControlFlow(function)
    blocks = flow.reverse_postorder
    return {block: {other for other in blocks if flow.dominates(other, block)} for block in blocks}


def _live(function: Function) -> dict[Block, set[Value]]:
    """By the definition: walk back from each use until the value's own block."""
    blocks = irlab.ControlFlow(function).reverse_postorder[::-1]  # so that feedback names a fault near its cause
    live: dict[Block, set[Value]] = {block: set() for block in blocks}
    for value in (*function.arguments, *function.instructions()):
        walk = [user.block for user in value.users if user.opcode != "phi"]
        walk += [b for user in value.users if user.opcode == "phi" for v, b in user.incoming_pairs if v is value]
        for block in walk:
            if block in live and value not in live[block] and value not in list(block):
                live[block].add(value)
                walk += block.predecessors
    return live


DOMINATORS = Code("""
    def dominators(function):
        everything = set(function.blocks)
        # An unreachable block keeps this first guess, so it takes nothing from an intersection.
        found = {block: everything for block in function.blocks}
        found[function.entry] = {function.entry}
        worklist = [block for block in function.blocks if block is not function.entry]
        while worklist:
            block = worklist.pop()
            new = {block} | everything.intersection(*(found[source] for source in block.predecessors))
            if new != found[block]:
                found[block] = new
                worklist += block.successors
        return found
""")

LIVENESS = Code("""
    def liveness(function):
        values = {*function.arguments, *function.instructions()}
        top = {block: set() for block in function.blocks}
        worklist = list(function.blocks)
        while worklist:
            block = worklist.pop()
            live = set()
            for successor in block.successors:
                live.update(top[successor])
                live.update(phi.value_from(block) for phi in successor.phis)
            for instruction in reversed(list(block)):
                live.discard(instruction)
                if instruction.opcode != "phi":
                    live.update(instruction.operands)
            live &= values  # the operands include constants, for example
            if live != top[block]:
                top[block] = live
                worklist += block.predecessors
        return top
""")


def _set_to_two(name: str, test: str) -> str:
    """A loop in which %x starts as 1, and becomes 2 once the test passes."""
    return f"""define i8 @{name}(i8 %n) {{
    entry:
      br label %head
    head:
      %x = phi i8 [ 1, %entry ], [ %x.next, %latch ]
      %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
      %changed = {test}
      br i1 %changed, label %set, label %latch
    set:
      br label %latch
    latch:
      %x.next = phi i8 [ 2, %set ], [ %x, %head ]
      %i.next = add i8 %i, 1
      %more = icmp ult i8 %i.next, %n
      br i1 %more, label %head, label %done
    done:
      ret i8 %x.next
    }}"""


CONSTANT_PROGRAMS = [
    """define i8 @straight(i8 %x) {
      %a = add i8 200, 100
      %b = sub i8 3, %a
      %c = sdiv i8 %b, 2
      %r = xor i8 %x, %c
      ret i8 %r
    }""",
    """define i8 @known_branch(i8 %x) {
    entry:
      %c = icmp slt i8 -1, 1
      br i1 %c, label %yes, label %no
    no:
      %y = mul i8 %x, %x
      br label %join
    yes:
      br label %join
    join:
      %p = phi i8 [ 4, %yes ], [ %y, %no ]
      %r = add i8 %p, 1
      ret i8 %r
    }""",
    """define i8 @phis(i1 %c, i8 %x) {
    entry:
      br i1 %c, label %then, label %join
    then:
      br label %join
    orphan:
      br label %join
    join:
      %same = phi i8 [ 7, %entry ], [ 7, %then ], [ 8, %orphan ]
      %differ = phi i8 [ 1, %entry ], [ 2, %then ], [ 1, %orphan ]
      %partly = phi i8 [ 3, %entry ], [ %x, %then ], [ 3, %orphan ]
      %sum = add i8 %same, %differ
      %r = add i8 %sum, %partly
      ret i8 %r
    }""",
    """define i8 @switches(i8 %x) {
    entry:
      %k = shl i8 1, 1
      switch i8 %k, label %other [ i8 1, label %join
                                   i8 2, label %two ]
    two:
      switch i8 %k, label %join [ i8 3, label %other ]
    other:
      br label %join
    join:
      %r = phi i8 [ 10, %entry ], [ 20, %two ], [ %x, %other ]
      ret i8 %r
    }""",
    """define i8 @open_switch(i8 %x) {
    entry:
      switch i8 %x, label %join [ i8 1, label %one
                                  i8 2, label %two ]
    one:
      br label %join
    two:
      br label %join
    join:
      %r = phi i8 [ 10, %entry ], [ 10, %one ], [ 20, %two ]
      ret i8 %r
    }""",
    """define i8 @division_by_zero(i1 %c) {
    entry:
      %zero = sub i8 4, 4
      br i1 %c, label %divide, label %done
    divide:
      %q = udiv i8 1, %zero
      ret i8 %q
    done:
      ret i8 %zero
    }""",
    """define i8 @poison(i1 %c, i1 %d, i8 %x) {
    entry:
      %big = add nsw i8 127, 1
      %r = select i1 %c, i8 %big, i8 %x
      br i1 %d, label %test, label %done
    test:
      %negative = icmp slt i8 %big, 0
      br i1 %negative, label %done, label %other
    other:
      br label %done
    done:
      ret i8 %r
    }""",
    """declare i8 @ask(i8)
    define i8 @memory_and_calls(i1 %c, ptr %p) {
    entry:
      %three = add i8 1, 2
      br i1 %c, label %then, label %join
    then:
      %answer = call i8 @ask(i8 %three)
      %loaded = load i8, ptr %p
      br label %join
    join:
      %a = phi i8 [ %three, %entry ], [ %answer, %then ]
      %b = phi i8 [ %three, %entry ], [ %loaded, %then ]
      store i8 %a, ptr %p
      ret i8 %b
    }""",
    """define i8 @count_the_halvings(i8 %n) {
    entry:
      br label %head
    head:
      %count = phi i8 [ 0, %entry ], [ %next, %head ]
      %left = phi i8 [ %n, %entry ], [ %half, %head ]
      %next = add i8 %count, 1
      %half = lshr i8 %left, 1
      %more = icmp ne i8 %half, 0
      br i1 %more, label %head, label %done
    done:
      ret i8 %count
    }""",
    """define i8 @counter(i8 %n) {
    entry:
      br label %head
    head:
      %i = phi i8 [ 0, %entry ], [ %next, %head ]
      %next = add i8 %i, 1
      %more = icmp ult i8 %next, %n
      br i1 %more, label %head, label %done
    done:
      ret i8 %i
    }""",
    """define i8 @three_behind(i8 %n) {
    entry:
      br label %head
    head:
      %third = phi i8 [ 0, %entry ], [ %second, %body ]
      %second = phi i8 [ 0, %entry ], [ %first, %body ]
      %first = phi i8 [ 0, %entry ], [ %i, %body ]
      %i = phi i8 [ 0, %entry ], [ %next, %body ]
      %more = icmp ult i8 %i, %n
      br i1 %more, label %body, label %done
    body:
      %next = add i8 %i, 1
      br label %head
    done:
      ret i8 %third
    }""",
    _set_to_two("set_in_the_second_iteration", "icmp eq i8 %i, 1"),
    _set_to_two("still_one", "icmp ne i8 %x, 1"),
    """define i8 @up_and_down(i8 %n) {
    entry:
      br label %head
    head:
      %a = phi i8 [ 5, %entry ], [ %down, %head ]
      %left = phi i8 [ %n, %entry ], [ %half, %head ]
      %up = add i8 %a, 1
      %down = sub i8 %up, 1
      %half = lshr i8 %left, 1
      %more = icmp ugt i8 %half, %up
      br i1 %more, label %head, label %done
    done:
      ret i8 %down
    }""",
]

CONSTANTS = Code("""
    OVERDEFINED = "overdefined"  # a value that is still unknown has no entry in `facts`


    def evaluate(instruction, facts, edges):
        if instruction.opcode == "phi":
            pairs = instruction.incoming_pairs
            brought = {facts.get(value) for value, source in pairs if (source, instruction.block) in edges}
            return brought.pop() if len(brought) == 1 else OVERDEFINED
        known = {value: facts[value] for value in instruction.operands if facts.get(value) != OVERDEFINED}
        return irlab.fold(instruction, known) or OVERDEFINED


    def targets(branch, facts):
        test = facts.get(branch.condition)
        if not hasattr(test, "value"):  # it is no constant integer
            return branch.successors
        if branch.opcode == "br":
            if_true, if_false = branch.successors
            return [if_true if test.value else if_false]
        return [dict(branch.cases).get(test, branch.successors[0])]


    def solve(function):
        instructions = list(function.instructions())
        # A constant is its own fact.
        facts = {value: value for each in instructions for value in each.operands if value not in instructions}
        facts.update(dict.fromkeys(function.arguments, OVERDEFINED))
        edges, worklist = set(), [function.entry]
        running = {function.entry}
        while worklist:
            # A block is first visited after its dominators, so no operand that we look at is unknown.
            block = worklist.pop()
            for instruction in block:
                old, new = facts.get(instruction), evaluate(instruction, facts, edges)
                if old not in (new, OVERDEFINED):
                    facts[instruction] = OVERDEFINED if old else new  # only ever down the lattice
                    worklist += [user.block for user in instruction.users if user.block in running]
            for target in targets(block.terminator, facts):
                if (block, target) not in edges:
                    edges.add((block, target))
                    running.add(target)
                    worklist.append(target)
        return facts


    def propagate_constants(function, trace):
        facts = solve(function)
        for block in function.blocks:
            if block.terminator.condition:
                taken, *others = targets(block.terminator, facts)
                if not others:
                    irlab.replace_terminator(block, irlab.build.br(taken))
                    trace.edit(f"always go from {block.ref} to {taken.ref}", block)
        if irlab.remove_unreachable_blocks(function):
            trace.edit("erase the unreachable blocks")
        for instruction in list(function.instructions()):
            if facts.get(instruction, OVERDEFINED) != OVERDEFINED:
                irlab.replace_instruction(instruction, facts[instruction])
                trace.edit(f"replace {instruction.ref} with {facts[instruction].ref}", instruction)
""")


def _swapped(operation: str, result: str = "i8") -> str:
    return f"""declare void @use({result}, {result})
    define void @swapped(i1 %c, i8 %x, i8 %y) {{
      %a = {operation.format("%x", "%y")}
      %b = {operation.format("%y", "%x")}
      call void @use({result} %a, {result} %b)
      ret void
    }}"""


CSE_PROGRAMS = [
    """define i8 @twins(i8 %x, i8 %y) {
      %a = add i8 %x, %y
      %b = add i8 %y, %x
      %c = mul i8 %a, 3
      %d = mul i8 %b, 3
      %r = and i8 %c, %d
      ret i8 %r
    }""",
    """define i8 @commuted(i8 %x, i8 %y) {
      %and = and i8 %x, %y
      %and.twin = and i8 %y, %x
      %or = or i8 %and, 1
      %or.twin = or i8 1, %and.twin
      %xor = xor i8 %or, %x
      %xor.twin = xor i8 %x, %or.twin
      %mul = mul i8 %xor, 3
      %mul.twin = mul i8 3, %xor.twin
      %r = add i8 %mul, %mul.twin
      ret i8 %r
    }""",
    """declare void @use(i8, i8, i1, i1, i16, i32)
    define void @lookalikes(i8 %x, i8 %y) {
      %a = sub i8 %x, %y
      %b = sub i8 %y, %x
      %signed = icmp slt i8 %x, %y
      %unsigned = icmp ult i8 %x, %y
      %short = zext i8 %x to i16
      %long = zext i8 %x to i32
      call void @use(i8 %a, i8 %b, i1 %signed, i1 %unsigned, i16 %short, i32 %long)
      ret void
    }""",
    *(_swapped(opcode + " i8 {}, {}") for opcode in ("shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem")),
    _swapped("icmp ult i8 {}, {}", "i1"),
    _swapped("select i1 %c, i8 {}, i8 {}"),
    """define i8 @crossed_phis(i1 %c, i8 %x, i8 %y) {
    entry:
      br i1 %c, label %then, label %join
    then:
      br label %join
    join:
      %a = phi i8 [ %x, %entry ], [ %y, %then ]
      %b = phi i8 [ %x, %then ], [ %y, %entry ]
      %r = sub i8 %a, %b
      ret i8 %r
    }""",
    """define i8 @siblings(i1 %c, i8 %x) {
    entry:
      %above = xor i8 %x, 5
      br i1 %c, label %left, label %right
    left:
      %l = shl i8 %above, 1
      br label %join
    right:
      %r = shl i8 %above, 1
      br label %join
    join:
      %p = phi i8 [ %l, %left ], [ %r, %right ]
      %below = xor i8 %x, 5
      %j = shl i8 %below, 1
      %sum = add i8 %p, %j
      ret i8 %sum
    }""",
    """define i8 @flag_on_the_first(i1 %c, i8 %x) {
      %a = add nsw i8 %x, 1
      %b = add i8 %x, 1
      %r = select i1 %c, i8 %a, i8 %b
      ret i8 %r
    }""",
    """define i8 @flag_on_the_second(i1 %c, i8 %x) {
      %a = add i8 %x, 1
      %b = add nuw i8 %x, 1
      %r = select i1 %c, i8 %a, i8 %b
      ret i8 %r
    }""",
    *(
        f"""declare void @use({result}, {result})
    define void @other_flags(i8 %x, ptr %p) {{
      %a = {operation.format(flag + " ")}
      %b = {operation.format("")}
      %twice = {operation.format(flag + " ")}
      call void @use({result} %b, {result} %twice)
      ret void
    }}"""
        for operation, flag, result in [
            ("lshr {}i8 %x, 2", "exact", "i8"),
            ("or {}i8 %x, 2", "disjoint", "i8"),
            ("zext {}i8 %x to i16", "nneg", "i16"),
            ("icmp {}ult i8 %x, 2", "samesign", "i1"),
            ("getelementptr {}i8, ptr %p, i8 %x", "inbounds", "ptr"),
        ]
    ),
    """define i8 @store_of_another_type(ptr %p, ptr %q, i8 %x) {
      store i8 %x, ptr %p
      store i16 0, ptr %q
      %r = load i8, ptr %p
      ret i8 %r
    }""",
    """define i8 @store_between(ptr %p, ptr %q) {
      %a = load i8, ptr %p
      %b = load i8, ptr %p
      store i8 %b, ptr %q
      %c = load i8, ptr %q
      store i8 7, ptr %q
      %d = load i8, ptr %p
      %e = add i8 %a, %c
      %r = add i8 %e, %d
      ret i8 %r
    }""",
    """declare i8 @next()
    define i8 @call_between(ptr %p) {
      %a = load i8, ptr %p
      %first = call i8 @next()
      %second = call i8 @next()
      %b = load i8, ptr %p
      %c = sub i8 %a, %b
      %d = sub i8 %first, %second
      %r = or i8 %c, %d
      ret i8 %r
    }""",
    """declare i8 @peek(ptr) memory(read)
    define i8 @calls_that_read(ptr %p) {
      %before = call i8 @peek(ptr %p)
      store i8 1, ptr %p
      %after = call i8 @peek(ptr %p)
      %r = sub i8 %before, %after
      ret i8 %r
    }""",
    """define i8 @store_on_one_path(i1 %c, ptr %p) {
    entry:
      %a = load i8, ptr %p
      br i1 %c, label %then, label %join
    then:
      %b = load i8, ptr %p
      %more = add i8 %b, 1
      store i8 %more, ptr %p
      br label %join
    join:
      %d = load i8, ptr %p
      %r = sub i8 %d, %a
      ret i8 %r
    }""",
    """define i8 @loads_in_siblings(i1 %c, ptr %p) {
    entry:
      br i1 %c, label %left, label %right
    left:
      %l = load i8, ptr %p
      ret i8 %l
    right:
      %r = load i8, ptr %p
      ret i8 %r
    }""",
    """define i8 @store_in_a_loop(ptr %p) {
    entry:
      store i8 0, ptr %p
      br label %head
    head:
      %seen = load i8, ptr %p
      store i8 1, ptr %p
      %again = icmp eq i8 %seen, 0
      br i1 %again, label %head, label %done
    done:
      ret i8 %seen
    }""",
    """define i16 @sizes(ptr %p) {
      %byte = getelementptr i8, ptr %p, i64 1
      %word = getelementptr i16, ptr %p, i64 1
      %twin = getelementptr i16, ptr %p, i64 1
      %a = load i8, ptr %byte
      %b = load i8, ptr %word
      %c = load i16, ptr %twin
      %d = sub i8 %a, %b
      %e = zext i8 %d to i16
      %r = add i16 %c, %e
      ret i16 %r
    }""",
    """define i8 @two_slots(i8 %x) {
      %p = alloca i8
      %q = alloca i8
      store i8 %x, ptr %p
      store i8 0, ptr %q
      %r = load i8, ptr %p
      ret i8 %r
    }""",
    """define i8 @volatile(ptr %p) {
      %a = load volatile i8, ptr %p
      %b = load volatile i8, ptr %p
      %r = sub i8 %a, %b
      ret i8 %r
    }""",
]

CSE = Code("""
    def key_of(instruction):
        opcode, operands = instruction.opcode, tuple(instruction.operands)
        if opcode in ("add", "mul", "and", "or", "xor"):
            operands = frozenset(operands)
        return opcode, instruction.type, instruction.predicate, instruction.element_type, operands


    def visit(block, computed, in_memory, flow, trace):
        # Copies, so that what this block adds is seen only by the blocks that it dominates.
        computed = dict(computed)
        in_memory = dict(in_memory) if len(block.predecessors) == 1 else {}
        for instruction in list(block):
            if irlab.may_write_memory(instruction):
                in_memory.clear()
                if instruction.opcode == "store":
                    value, pointer = instruction.operands
                    in_memory[pointer, value.type] = value
                continue
            if instruction.is_terminator or instruction.opcode in ("phi", "alloca", "call"):
                continue
            if instruction.opcode == "load":
                twin = in_memory.setdefault((instruction.pointer, instruction.type), instruction)
            else:
                twin = computed.setdefault(key_of(instruction), instruction)
            if twin is not instruction:
                if instruction.opcode != "load":
                    twin.set_flags(twin.flags & instruction.flags)
                instruction.replace_all_uses_with(twin)
                instruction.erase()
                trace.edit(f"replace {instruction.ref} with {twin.ref}", instruction)
        for child in flow.children(block):
            visit(child, computed, in_memory, flow, trace)


    def eliminate_twins(function, trace):
        visit(function.entry, {}, {}, irlab.ControlFlow(function), trace)
""")

FIVE_SWEEPS = Code("""
    def dominators(function):
        found = {function.entry: {function.entry}}
        for block in irlab.ControlFlow(function).reverse_postorder[1:] * 5:
            found[block] = {block} | set.intersection(*(found[p] for p in block.predecessors if p in found))
        return found
""")

EXERCISES = [
    Exercise(
        name="write-dominators",
        task="Return a dict that maps each reachable block to the set of blocks that dominate it, itself among them. "
        "What you give for an unreachable block is ignored. Here `%join` maps to `%entry` and `%join`.",
        given=GRAPHS[0],
        judge=lambda answer: write_analysis(_graphs(), _dominators)(answer),
        hints=[
            "The entry's set is the entry alone. Any other block's is the block itself, and whatever is in the sets "
            "of all its predecessors. Apply that until nothing changes.",
            "Be an optimist: start the other sets with every block. From empty sets, a back edge hides all that "
            "dominates the loop.",
            "No path from the entry passes an unreachable predecessor, so it must take nothing from the intersection.",
        ],
        right=DOMINATORS,
        wrong=[
            _but(DOMINATORS, "everything.intersection", "set().union"),
            _but(DOMINATORS, "block: everything", "block: set()"),
            _but(DOMINATORS, "worklist += block.successors", "pass"),
            _but(DOMINATORS, "{block} | ", ""),
            FIVE_SWEEPS,
            _but(  # one sweep in reverse postorder, which is enough unless a cycle is irreducible
                _but(DOMINATORS, "worklist += block.successors", "pass"),
                "[block for block in function.blocks if block is not function.entry]",
                "irlab.ControlFlow(function).reverse_postorder[:0:-1]",
            ),
            _but(DOMINATORS, "everything.inter", "(everything if block.predecessors else set()).inter"),
        ],
    ),
    Exercise(
        name="write-liveness",
        task="Return a dict that maps each reachable block to the set of arguments and instructions that are live at "
        "its top, above its phis. A value is live there if some path leads to a use of it without passing its "
        "definition. A phi uses each value at the bottom of the block that it comes from. What you give for an "
        "unreachable block is ignored. Here `%left` maps to `%a`, `%right` to `%y`, and `%join` to the empty set.",
        given=GRAPHS[0],
        judge=lambda answer: write_analysis(_graphs(), _live)(answer),
        hints=[
            "Start with empty sets. At the bottom of a block, take all that is live at the top of a successor. Then "
            "walk up: remove each instruction, and add its operands.",
            "Do not add a phi's operands in its own block. Add `phi.value_from(block)` at the bottom of each "
            "predecessor.",
            "When a block's set changes, visit its predecessors again. Start from every block, since a loop may "
            "have no exit.",
        ],
        right=LIVENESS,
        wrong=[
            _but(LIVENESS, 'instruction.opcode != "phi"', "True"),
            _but(LIVENESS, "phi.value_from(block) for phi in successor.phis", "()"),
            _but(LIVENESS, "phi.value_from(block) for phi in successor.phis", "*(p.operands for p in successor.phis)"),
            _but(LIVENESS, "in successor.phis)", "in successor.phis); live -= set(successor.phis)"),
            _but(LIVENESS, "worklist += block.predecessors", "pass"),
            _but(LIVENESS, "reversed(list(block))", "block"),
            _but(LIVENESS, "live &= values", "pass"),
            _but(LIVENESS, "in block.successors:", "in block.successors[:2]:"),
            _but(LIVENESS, "list(function.blocks)", "[block for block in function.blocks if not block.successors]"),
        ],
    ),
    Exercise(
        name="write-constant-propagation",
        task="Write sparse conditional constant propagation. Replace each instruction that ends as a constant, make "
        "each `br` or `switch` on a constant integer unconditional, and erase the blocks that are then unreachable. "
        "Each edit must be proved, and on each program you must save as many instructions as irlab's `sccp`. "
        "This one should end as `ret i8 5`, with no `%no`.",
        given=CONSTANT_PROGRAMS[1],
        judge=write_pass(CONSTANT_PROGRAMS, "sccp"),
        hints=[
            "First solve, and edit only when nothing changes any more. Keep a dict of facts, and a set of the edges "
            "that can run. Visit only the entry, and the blocks that such an edge leads to.",
            "A phi meets only what comes over edges that can run. For anything else, give `irlab.fold` the operands "
            "that are constants so far. If it gives `None`, as for a load or a division by zero, that is overdefined.",
            "Arguments are overdefined from the start. When a fact changes, visit the users again; when an edge is "
            "new, visit its target again.",
            "`irlab.fold` may give poison, which has no `.value`. It is safe to let a branch on it go both ways.",
        ],
        right=CONSTANTS,
        wrong=[
            _but(CONSTANTS, "return brought.pop()", "brought.discard(OVERDEFINED)\n            return brought.pop()"),
            _but(CONSTANTS, "if old not in (new, OVERDEFINED):", "if not old:"),
            _but(CONSTANTS, "worklist += [user.block for user in instruction.users if user.block in running]", "pass"),
            _but(CONSTANTS, "in targets(block.t", "in [] if block in dict(edges) else targets(block.t"),
            _but(CONSTANTS, "return branch.successors", "return branch.successors[:2]"),
            _but(CONSTANTS, "if_true, if_false =", "if_false, if_true ="),
            _but(CONSTANTS, "dict(branch.cases).get(test, branch.successors[0])", "branch.successors[0]"),
            _but(  # whatever has a poison operand is poison
                CONSTANTS,
                "known) or OVERDEFINED",
                'known) or next((c for c in known.values() if c.ref == "poison"), OVERDEFINED)',
            ),
        ],
    ),
    Exercise(
        name="write-cse",
        task="Write common subexpression elimination. Replace an instruction with a twin that dominates it: one with "
        "the same operation on the same operands, in either order for `add`, `mul`, `and`, `or` and `xor`, whatever "
        "its flags. Replace a load with what was last loaded from or stored to that pointer, if it has the same type "
        "and neither a write nor a join of paths lies between. Each edit must be proved, and on each program you must "
        "save as many instructions as irlab's `early-cse`. In this one, `%b` and `%d` should go.",
        given=CSE_PROGRAMS[0],
        judge=write_pass(CSE_PROGRAMS, "early-cse"),
        hints=[
            "Walk down the dominator tree with a dict from a key to the first instruction that had it. Give each "
            "child a copy, so that siblings do not see each other's entries.",
            "The key needs the opcode, the type, the predicate, a `getelementptr`'s element type, and the operands. "
            "Leave phis, allocas, calls and terminators alone.",
            "The survivor may keep only the flags that both have.",
            "Keep what is in memory in a second dict. Empty it at whatever may write memory, and on entering a block "
            "with several predecessors. A store then adds its own value.",
        ],
        right=CSE,
        wrong=[
            _but(CSE, "computed = dict(computed)", "pass"),
            _but(CSE, "twin.flags & instruction.flags", "twin.flags"),
            _but(CSE, "twin.flags & instruction.flags", "instruction.flags"),
            _but(CSE, "twin.flags & instruction.flags", 'twin.flags - ({"nsw", "nuw"} - instruction.flags)'),
            _but(
                CSE,
                "in_memory.clear()",
                "in_memory = {key: value for key, value in in_memory.items() "
                'if instruction.opcode == "store" and key[1] != instruction.operands[0].type}',
            ),
            _but(CSE, '"xor")', '"xor", "sub")'),
            _but(CSE, "instruction.predicate, ", ""),
            _but(CSE, "instruction.element_type, ", ""),
            _but(CSE, "in_memory.clear()", 'if instruction.opcode != "store": in_memory.clear()'),
            _but(CSE, "in_memory.clear()", 'if instruction.opcode == "store": in_memory.clear()'),
            _but(CSE, " if len(block.predecessors) == 1 else {}", ""),
            _but(CSE, '"alloca", ', ""),
            _but(CSE, '"phi", ', ""),
            _but(CSE, ', "call"', ""),
            _but(CSE, "dict(in_memory)", "in_memory"),
            *(_but(CSE, '"xor")', f'"xor", "{opcode}")') for opcode in ("shl", "udiv", "icmp", "select")),
        ],
    ),
]
