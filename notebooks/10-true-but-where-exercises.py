"""Exercises for "True, but where?"."""

from functools import cache
from itertools import product

from irlab.analysis.assumptions import assumes, is_valid_at
from irlab.analysis.known_bits.query import known_bits
from irlab.course.exercise import Code, Exercise, Wrong
from irlab.course.judges import ask, breaking_input, predict_names
from irlab.ir.dominators import DominatorTree
from irlab.ir.parser import parse

PLACES = """
declare void @llvm.assume(i1)
declare void @may_exit()

define i8 @f(i8 %k, i1 %go) {
entry:
  %small = icmp ult i8 %k, 16
  %a = add i8 %k, 1
  br i1 %go, label %left, label %join
left:
  %b = add i8 %k, 2
  call void @may_exit()
  %c = add i8 %b, 3
  call void @llvm.assume(i1 %small)
  br label %below
below:
  %d = add i8 %c, 4
  br label %join
join:
  %e = phi i8 [ %a, %entry ], [ %d, %below ]
  ret i8 %e
}"""

_MASKED = """
define i8 @{name}(i8 %k, i1 %go) {{
entry:
  %index = and i8 %k, {mask}
  br i1 %go, label %checked, label %done
checked:
  %small = icmp ult i8 %k, 16
  call void @llvm.assume(i1 %small)
  br label %done
done:
  ret i8 %index
}}"""
BORROWED = "declare void @llvm.assume(i1)" + _MASKED.format(name="src", mask=63) + _MASKED.format(name="tgt", mask=15)


def _places_that_know() -> set[str]:
    function = parse(PLACES)["f"]
    places = [i for i in function.instructions() if len(i.name) == 1]
    return {place.name for place in places if known_bits(function["k"], at=place).bits.zero}


_LINES = {
    "add": "add i8 %k, 1",
    "may_exit": "call void @may_exit()",
    "assume": "call void @llvm.assume(i1 %fact)",
}


@cache
def _holds_at(*block: str) -> list[tuple[bool, str]]:
    """For each instruction of the block, whether its assume may be used there, and why."""
    body = "\n".join(_LINES[kind] for kind in block)
    declarations = "declare void @llvm.assume(i1) declare void @may_exit()"
    function = parse(f"{declarations} define void @f(i8 %k, i1 %fact) {{\n{body}\nret void }}")["f"]
    (assume,), tree = assumes(function), DominatorTree(function)
    return [is_valid_at(assume, context, tree) for context in list(function.instructions())[:-1]]


def _judge_validity(rule: object) -> str:
    tried = 0
    for others in (kinds for length in range(1, 7) for kinds in product(("add", "may_exit"), repeat=length)):
        for place in range(len(others) + 1):
            block = [*others[:place], "assume", *others[place:]]
            for context, (holds, reason) in enumerate(_holds_at(*block)):
                if context == place:
                    continue
                if bool(ask(rule, list(block), context, yes_or_no=True)) != holds:
                    verdict = "may be used" if holds else "must not be used"
                    raise Wrong(f"In `{block}`, at position {context}, the assume {verdict}: {reason}.")
                tried += 1
    return f"The rule agrees with irlab on all {tried} questions about blocks of up to 7 instructions."


def _validity(condition: str) -> Code:
    return Code(f"""
        def holds(block, context):
            assume = block.index("assume")
            return {condition}""")


EXERCISES = [
    Exercise(
        name="predict-the-places",
        task="At which of `%a`, `%b`, `%c`, `%d` and `%e` is `%k` known to be less than 16? Give a set of names.",
        given=PLACES,
        judge=predict_names(
            _places_that_know,
            "{} is not such a place: find a run that gets there and never reaches the assume.",
            "The assume may have run already, or be sure to run.",
            among=list("abcde"),
        ),
        hints=["For each, ask: has the assume surely run, or is it sure to run?", "`@may_exit` may never return."],
        right={"c", "d"},
        wrong=[{"d"}, {"b", "c", "d"}, {"c", "d", "e"}],
    ),
    Exercise(
        name="break-the-borrowed-fact",
        task="A careless pass has used the assume to narrow the mask. Give a list `[k, go]` that shows it to be wrong.",
        given=BORROWED,
        judge=breaking_input(BORROWED),
        hints=["If the assume runs and is false, the source allows anything.", "So go round it."],
        right=[16, False],
        wrong=[[16, True], [5, False]],
    ),
    Exercise(
        name="where-it-holds",
        task='Write the rule for one short block. `block` is a list of `"add"`, `"may_exit"` and one `"assume"`, and '
        "`context` is the position of another instruction in it. Return whether the assume may be used just before "
        "that instruction runs.",
        judge=_judge_validity,
        hints=[
            "There are two cases: the assume comes before the context, or after it.",
            "If it comes after, nothing on the way may exit. That includes the context itself.",
        ],
        right=_validity('assume < context or "may_exit" not in block[context:assume]'),
        wrong=[
            _validity("assume < context"),
            _validity('"may_exit" not in block[:assume]'),
            _validity('"may_exit" not in block[context + 1 : assume]'),
        ],
    ),
]
