"""Exercises for "Gathering chains"."""

from functools import cache

from irlab.course.exercise import Code, Exercise, Wrong
from irlab.course.judges import WrongForm, ask, predict, predict_names, write_ir
from irlab.ir.function import Block, Function
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize

PASS = "load-store-vectorizer"

SCATTERED = """
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, i64 %i) {
  %at.i = getelementptr i32, ptr %p, i64 %i
  %at.1 = getelementptr i32, ptr %p, i64 1
  %at.2 = getelementptr i32, ptr %p, i64 2
  %at.9 = getelementptr i32, ptr %p, i64 9
  %a = load i32, ptr %at.1, align 4
  %b = load i32, ptr %at.i, align 4
  %c = load i32, ptr %at.9, align 4
  %d = load i16, ptr %at.2, align 8
  %e = load i32, ptr %p, align 8
  ret void
}"""

ROUND_A_STORE = """
define i32 @src(ptr %p, ptr %log) {
  %q = getelementptr i32, ptr %p, i64 1
  %x = load i32, ptr %p, align 8
  %y = load i32, ptr %q, align 4
  store i32 %x, ptr %log, align 4
  %z = load i32, ptr %q, align 4
  %s = sub i32 %y, %z
  ret i32 %s
}"""


def _left_alone() -> set[str]:
    result = optimize(parse(SCATTERED), PASS).result["f"]
    return {i.name for i in result.instructions() if i.opcode == "load" and i.name}


def _row(count: int, start: int) -> str:
    """Loads of `count` neighbouring i32s, from `start` bytes past a multiple of 16."""
    lines = []
    for n in range(count):
        address = (start + 4 * n) | 16
        lines += [
            f"%p{n} = getelementptr i32, ptr %p, i64 {n}",
            f"%x{n} = load i32, ptr %p{n}, align {address & -address}",
        ]
    return f'target triple = "nvptx64-nvidia-cuda" define void @f(ptr %p) {{ {" ".join(lines)} ret void }}'


@cache
def _pieces(count: int, start: int) -> list[int]:
    """The bytes of each load that the pass leaves, from the lowest address."""
    result = optimize(parse(_row(count, start)), PASS).result
    return [result.layout.store_size(i.type) for i in result["f"].instructions() if i.opcode == "load"]


def _why_not_these_pieces(sizes: list[int]) -> str:
    if any(size not in (4, 8, 16) for size in sizes):
        return "Each piece has 4, 8 or 16 bytes." + (" Give bytes, not a count of loads." if sum(sizes) <= 8 else "")
    if sum(sizes) != 32:
        return f"Those add up to {sum(sizes)} bytes, and the chain has 32."
    address = 4
    for size in sizes:
        if address % size:
            return f"Count the first address as 4. Then your piece of {size} bytes is at {address}: it is misaligned."
        address += size
    return "NVPTX allows each of those, but at one address the pass can take a longer piece."


def _two_loads(function: Function) -> str:
    for i in function.instructions():
        if i.opcode in ("call", "atomicrmw", "cmpxchg") and any(
            v.type == function.arguments[0].type for v in i.operands[:-1]
        ):
            return f"`{i}` is another way to reach memory."
    if _has_cycle(function.blocks[0]):
        return "It has a loop, in which a load may run many times."
    count = sum(i.opcode == "load" for i in function.instructions())
    return f"It has {count} loads." if count > 2 else ""


def _has_cycle(block: Block, path: tuple[Block, ...] = ()) -> bool:
    return block in path or any(_has_cycle(each, (*path, block)) for each in block.successors)


def _judge_cutting(rule: object) -> str:
    rows = [(count, start) for count in range(1, 18) for start in (0, 4, 8, 12)]
    for count, start in rows:
        sizes = ask(rule, count, start)
        if not (isinstance(sizes, list | tuple) and all(isinstance(size, int | float) for size in sizes)):
            raise WrongForm(f"The rule must return a list of numbers, not `{sizes!r}`.")
        if list(sizes) != (truth := _pieces(count, start)):
            raise Wrong(f"For `count={count}` and `start={start}` the rule gives `{sizes}`, and the pass `{truth}`.")
    return f"The rule cuts all {len(rows)} chains of 1 to 17 loads as the pass does."


def _cutting(condition: str) -> Code:
    return Code(f"""
        def cut(count, start):
            sizes, end = [], start + 4 * count
            while start < end:
                sizes.append(next(size for size in (16, 8, 4) if {condition}))
                start += sizes[-1]
            return sizes""")


def _body(*lines: str) -> str:
    return "\n".join(
        [
            "%q = getelementptr i32, ptr %p, i64 1",
            "%v = load <2 x i32>, ptr %p, align 8",
            "%x = extractelement <2 x i32> %v, i32 0",
            "%y = extractelement <2 x i32> %v, i32 1",
            "store i32 %x, ptr %log, align 4",
            *lines,
        ]
    )


EXERCISES = [
    Exercise(
        name="predict-the-loners",
        task='Which loads does the vectorizer leave as they are? Give a set of names, such as `{"a", "b"}`.',
        given=SCATTERED,
        judge=predict_names(
            _left_alone, "{} is merged with another load.", "Try each stage in turn.", among=list("abcde")
        ),
        hints=["One load is in a class of its own, and one in a chain of its own.", "Then look for a gap."],
        right={"b", "c", "d"},
        wrong=[{"b", "c"}, {"a", "b", "c", "d"}],
    ),
    Exercise(
        name="predict-the-pieces",
        task="On NVPTX, a chain has eight neighbouring `i32` loads. The first is 4 bytes past a multiple of 16, and "
        "each has the best `align` that is true of it. List the bytes of each piece, lowest address first.",
        judge=predict(lambda: _pieces(8, 4), _why_not_these_pieces, any_length=True),
        hints=["The addresses are 4, 8, 12 and so on. Start at 4: how wide can a load be there?"],
        right=[4, 8, 16, 4],
        wrong=[[16, 16], [4, 8, 8, 8, 4], [4, 8, 16], [12, 16, 4]],
    ),
    Exercise(
        name="merge-by-hand",
        task="Write a body for this function that does the same with at most two loads. A load of a vector is "
        "written `load <2 x i32>, ptr %p, align 8`.",
        given=ROUND_A_STORE,
        judge=write_ir(ROUND_A_STORE, _two_loads),
        hints=["`%y` and `%z` read one address. Must they be equal?", "Merge `%x` with `%y`, and keep `%z`."],
        right=_body("%z = load i32, ptr %q, align 4", "%s = sub i32 %y, %z", "ret i32 %s"),
        wrong=[
            _body("ret i32 0"),
            ROUND_A_STORE + "define i32 @tgt(ptr %p, ptr %log) { %r = call i32 @src(ptr %p, ptr %log) ret i32 %r }",
        ],
    ),
    Exercise(
        name="cut-the-chain",
        task="Write the rule for size and alignment on NVPTX. `cut(count, start)` is given a chain of `count` "
        "neighbouring `i32` loads that begins `start` bytes past a multiple of 16, each with its best `align`. "
        "It returns the bytes of each piece, lowest address first. As in irlab, there are no masked loads.",
        judge=_judge_cutting,
        hints=["A piece has 16, 8 or 4 bytes.", "Take the longest that fits in what is left, and divides its address."],
        right=_cutting("start % size == 0 and start + size <= end"),
        wrong=[_cutting("start + size <= end"), _cutting("start % size == 0")],
    ),
]
