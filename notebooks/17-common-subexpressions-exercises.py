"""Exercises for "Common subexpressions"."""

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import breaking_input, instances, predict_names, without, write_ir, write_rule
from irlab.ir.function import Function
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize

REPEATS = """
    define i8 @f(i8 %x, i8 %y, ptr %p, ptr %q, i1 %go) {
    entry:
      %a = sub i8 %x, %y
      %b = load i8, ptr %p
      br i1 %go, label %then, label %join
    then:
      %c = sub i8 %y, %x
      %d = load i8, ptr %p
      %e = and i8 %c, %d
      store i8 %e, ptr %q
      %g = sub nsw i8 %x, %y
      %h = load i8, ptr %q
      %i = or i8 %g, %h
      br label %join
    join:
      %j = phi i8 [ %a, %entry ], [ %i, %then ]
      %k = sub i8 %y, %x
      %l = load i8, ptr %p
      %m = mul i8 %k, %l
      %n = xor i8 %j, %m
      %r = add i8 %n, %b
      ret i8 %r
    }"""
KEPT_EXACT = """
    define i8 @src(i8 %x) {
      %first = lshr exact i8 %x, 2
      %second = lshr i8 %x, 2
      %small = icmp ult i8 %x, 100
      %r = select i1 %small, i8 %first, i8 %second
      ret i8 %r
    }

    define i8 @tgt(i8 %x) {
      %first = lshr exact i8 %x, 2
      ret i8 %first
    }"""


def _names(function: Function) -> set[str]:
    return {instruction.name for instruction in function.instructions() if instruction.name}


def _duplicates() -> set[str]:
    return _names(parse(REPEATS)["f"]) - _names(optimize(parse(REPEATS), "early-cse").result["f"])


def _after_the_join(second: str, store: str = "store i8 %x, ptr %p") -> str:
    return f"""
    entry:
      %first = load i8, ptr %p
      br i1 %go, label %then, label %join
    then:
      {store}
      br label %join
    join:
      {second}
      %r = sub i8 %second, %first
      ret i8 %r"""


RELOAD = f"""
    define i8 @src(ptr %p, i8 %x, i1 %go) {{{_after_the_join("%second = load i8, ptr %p")}
    }}"""
MERGED = "%second = phi i8 [ %first, %entry ], [ %x, %then ]"


def _one_load(function: Function) -> str:
    count = sum(instruction.opcode == "load" for instruction in function.instructions())
    return f"It has {count} loads." if count > 1 else ""


def _block(earlier: str, later: str, last: str, after: str) -> str:
    lines = "\n      ".join(filter(None, [earlier, later, last, "%r = load i8, ptr %p", after]))
    declaration = "declare void @unknown()" if "@unknown" in lines else ""
    return f"""
    {declaration}
    define i8 @f(ptr %p, ptr %q, i8 %x, i8 %y, i16 %wide) {{
      {lines}
      ret i8 %r
    }}"""


STORE_X, STORE_Y = "store i8 %x, ptr %p", "store i8 %y, ptr %p"
NO_WRITE = ["%sum = add i8 %x, %y", "", "%other = load i8, ptr %q"]
CLOBBERS = ["store i8 %y, ptr %q", "store i16 %wide, ptr %p", "store i16 %wide, ptr %q", "call void @unknown()"]
BLOCKS = instances(
    _block,
    lambda earlier, later, last, after: later == STORE_Y or (earlier == STORE_X and later in NO_WRITE),
    differing=2,
    earlier=[STORE_X, "", *CLOBBERS],
    later=[*NO_WRITE, STORE_Y, *CLOBBERS],
    last=["", "%twice = add i8 %x, %x"],
    after=["", "store i8 0, ptr %p"],
)


def _forward(stops_at: str, pointer_test: str = "each.pointer is load.pointer") -> Code:
    return Code(f"""
        def rule(load):
            stored = None
            for each in load.block:
                if each is load:
                    return stored
                if {stops_at}:
                    stored = None
                if each.opcode == "store" and {pointer_test}:
                    value = each.operands[0]
                    stored = value if value.type == load.type else None""")


# It finds the last store to the pointer, but fears only the instruction just above the load.
SHORT_SIGHTED = Code("""
    def rule(load):
        above = list(load.block)[: list(load.block).index(load)]
        stores = [each for each in above if each.opcode == "store" and each.pointer is load.pointer]
        if stores and (above[-1] is stores[-1] or not irlab.may_write_memory(above[-1])):
            return stores[-1].operands[0] if stores[-1].operands[0].type == load.type else None""")
STORES_BACK = """
      %first = load i8, ptr %p
      %second = select i1 %go, i8 %x, i8 %first
      store i8 %second, ptr %p
      %r = sub i8 %second, %first
      ret i8 %r"""

EXERCISES = [
    Exercise(
        name="predict-the-duplicates",
        task='Which instructions does `early-cse` erase? Give a set of names, such as `{"a", "b"}`.',
        given=REPEATS,
        judge=predict_names(
            _duplicates,
            "{} stays: no entry from a dominating instruction matches it, or the one that does is stale.",
            "The table ignores flags, and a store makes an entry too.",
            among=_names(parse(REPEATS)["f"]),
        ),
        hints=[
            "The order of a `sub`'s operands matters. `then` does not dominate `join`.",
            "A store makes remembered loads stale, but no arithmetic. And it tells what is at its own address.",
        ],
        right={"d", "g", "h"},
        wrong=[{"d", "g"}, {"c", "d", "g", "h"}, {"d", "g", "h", "k"}, {"d", "g", "h", "l"}],
    ),
    Exercise(
        name="break-the-kept-exact",
        task="`%second` was replaced with `%first`, which kept its flag, and then the `select` had nothing to choose. "
        "Give an `%x` that shows this to be wrong.",
        given=KEPT_EXACT,
        judge=breaking_input(KEPT_EXACT),
        hints=["`exact` promises that no 1 is shifted out.", "The source must choose `%second`, or it is poison too."],
        right=101,
        wrong=[1, 99, 100],
    ),
    Exercise(
        name="load-only-once",
        task="`early-cse` keeps `%second`, because `join` starts a new generation. You can do better. "
        "Write a body for this function that has only one `load`.",
        given=RELOAD,
        judge=write_ir(RELOAD, _one_load),
        hints=[
            "On each way into `join`, some value is known to be at `%p`.",
            "A phi picks a value by the way in. Keep the store: the caller can see it.",
            "Store only if `%go` is true. Even to write `%first` back is wrong: that byte may be read-only, "
            "or be part of a pointer, which loses its right to reach its object if it is copied as a number.",
        ],
        right=_after_the_join(MERGED),
        wrong=[RELOAD, _after_the_join("%second = add i8 %first, 0"), _after_the_join(MERGED, store=""), STORES_BACK],
    ),
    Exercise(
        name="forward-a-store",
        task="Write store-to-load forwarding for one block. Your rule is given the load `%r`. Above it there may be "
        "stores of any type to any pointer, loads, arithmetic and calls. Return the stored value that it is sure to "
        "read, or None. Loop over `load.block`, and look at `.opcode`, `.pointer`, `.type` and "
        "`irlab.may_write_memory(instruction)`. What a store writes is its `.operands[0]`.",
        given=BLOCKS[0][0],
        judge=write_rule(*BLOCKS, goal=without("load")),
        hints=[
            "Go down the block as far as the load, and keep what is known to be at its address.",
            "Anything that may write memory makes you forget it. A store of the same type to the same pointer sets it.",
        ],
        right=_forward("irlab.may_write_memory(each)"),
        wrong=[
            _forward("False"),
            _forward('each.opcode == "store"'),
            _forward('each.opcode == "call"'),
            _forward("True"),
            _forward('each.opcode == "call" or (each.opcode == "store" and each.operands[0].type == load.type)'),
            _forward("irlab.may_write_memory(each)", "True"),
            SHORT_SIGHTED,
        ],
    ),
]
