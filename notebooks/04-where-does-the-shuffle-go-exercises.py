"""Exercises for "Where does the new shuffle go?"."""

from irlab.course.exercise import Code, Exercise, Wrong
from irlab.course.judges import WrongForm, ask, instances, predict, predict_names, require_refinement, without, write_ir
from irlab.ir import build
from irlab.ir.function import Function
from irlab.ir.instruction import Instruction
from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.passes.pipeline import optimize

TWO_MOVES = """
    define <4 x i8> @f(<4 x i8> %a, <4 x i8> %b) {
      %x = extractelement <4 x i8> %b, i32 3
      %y = extractelement <4 x i8> %b, i32 0
      %half = insertelement <4 x i8> %a, i8 %x, i32 0
      %out = insertelement <4 x i8> %half, i8 %y, i32 2
      ret <4 x i8> %out
    }"""
JOIN_HALVES = """
    define <4 x i8> @src(<2 x i8> %a, <2 x i8> %b) {
      %x = extractelement <2 x i8> %b, i32 1
      %y = extractelement <2 x i8> %a, i32 0
      %half = insertelement <4 x i8> poison, i8 %x, i32 0
      %out = insertelement <4 x i8> %half, i8 %y, i32 3
      ret <4 x i8> %out
    }"""


def _reading(narrow: str) -> str:
    return f"""
        define <2 x i8> @f(i1 %c, <2 x i8> %u, <2 x i8> %v) {{
        entry:
          %early = add <2 x i8> %u, %v
          br i1 %c, label %side, label %join
        side:
          %aside = mul <2 x i8> %u, %v
          br label %join
        join:
          %first = phi <2 x i8> [ %early, %entry ], [ %aside, %side ]
          %second = phi <2 x i8> [ %v, %entry ], [ %u, %side ]
          %sum = add <2 x i8> %first, %second
          %square = mul <2 x i8> %sum, %sum
          %lane = extractelement <2 x i8> {narrow}, i32 1
          %out = insertelement <2 x i8> %square, i8 %lane, i32 0
          ret <2 x i8> %out
        }}"""


def _instruction(function: Function, name: str) -> Instruction:
    found = function[name]
    assert isinstance(found, Instruction)
    return found


def _widen_above(anchor: Instruction) -> Function:
    function = anchor.parent.function
    extract = _instruction(function, "lane")
    wide = build.shuffle(extract.operands[0], None, [0, 1, None, None], name="wide")
    extract.set_operand(0, wide.insert_before(anchor))
    return function


NAMED = ("early", "aside", "first", "second", "sum", "square", "lane", "out")


def _valid_places() -> set[str]:
    ir = _reading("%early")
    return {name for name in NAMED if verify(_widen_above(_instruction(parse(ir)["f"], name)))}


def _mask() -> list[int | None]:
    return _instruction(optimize(parse(TWO_MOVES), "instcombine").result["f"], "out").mask


def _one_shuffle(function: Function) -> str:
    count = len(list(function.instructions())) - 1
    return without("insertelement")(function) or f"It has {count} instructions before the `ret`." * (count > 1)


def _block(phis: int, adds: int, narrow: str) -> str:
    lines = [f"%phi{n} = phi <2 x i8> [ %early, %entry ], [ %v, %side ]" for n in range(phis)]
    lines += [f"%add{n} = {('add', 'mul', 'xor')[n]} <2 x i8> %u, splat (i8 {n + 1})" for n in range(adds)]
    ir = _reading(narrow).replace("%square, i8", "%v, i8")
    return ir[: ir.index("%first =")] + "\n".join([*lines, ir[ir.index("%lane =") :]])


def _is_defined(phis: int, adds: int, narrow: str) -> bool:
    return not narrow[-1].isdigit() or int(narrow[-1]) < (phis if "phi" in narrow else adds)


BLOCKS, _ = instances(
    _block,
    _is_defined,
    phis=[2, 0, 1, 3],
    adds=[2, 0, 1, 3],
    narrow=["%u", "%early", *(f"%{kind}{n}" for kind in ("phi", "add") for n in range(3))],
)


def _judge_place(place: object) -> str:
    for ir in BLOCKS:
        source, function = parse(ir)["f"], parse(ir)["f"]
        extract = _instruction(function, "lane")
        anchor = ask(place, extract)
        if str(function) != str(source):
            raise WrongForm("The rule must only return the place, and leave the function as it is.")
        if not (isinstance(anchor, Instruction) and anchor.block is extract.block):
            raise Wrong(f"For `{extract}` the rule must return an instruction of the block `%join`.", source)
        above, given = anchor.previous, f"Given `{extract}`, the rule puts the shuffle above `{anchor}`."
        require_refinement(source, _widen_above(anchor), given, source)
        if above and verify(_widen_above(_instruction(parse(ir)["f"], above.name))):
            raise Wrong(f"{given} That is valid, but it could go higher in the block, and serve more extracts.", source)
    return f"On all {len(BLOCKS)} inputs the place is the earliest valid one in the block, and the edit is proved."


def _place(condition: str) -> Code:
    return Code(f"""
        def earliest(extract):
            narrow, lines = extract.operands[0], list(extract.block)
            if {condition}:
                return lines[lines.index(narrow) + 1]
            return extract.block.first_insertion_point""")


EXERCISES = [
    Exercise(
        name="predict-the-mask",
        task="InstCombine turns this into one `shufflevector` of `%a` and `%b`, in that order. List its mask.",
        given=TWO_MOVES,
        judge=predict(_mask, lambda answer: f"The mask is not {answer}. Ask where each lane of `%out` comes from."),
        hints=["The lanes of `%a` are 0 to 3, and those of `%b` are 4 to 7.", "Lanes 1 and 3 still come from `%a`."],
        right=[7, 1, 4, 3],
        wrong=[[3, 1, 0, 3], [4, 1, 7, 3]],
    ),
    Exercise(
        name="find-every-place",
        task="A new shuffle widens `%early`, and `%lane` is to read it. Directly above which of the named instructions "
        'may it go? Give a set of names, such as `{"early", "out"}`.',
        given=_reading("%early"),
        judge=predict_names(
            _valid_places, "The verifier rejects a shuffle above {}.", "Try each line of `%join`.", NAMED
        ),
        hints=["It must come after `%early`, and on every path before `%lane`.", "Only a phi may be above a phi."],
        right={"sum", "square", "lane"},
        wrong=[{"aside", "sum", "square", "lane"}, {"first", "sum", "square", "lane"}, {"lane"}],
    ),
    Exercise(
        name="shuffle-without-widening",
        task="Both sources are narrow, yet neither needs widening. Write a body that is one instruction and a `ret`.",
        given=JOIN_HALVES,
        judge=write_ir(JOIN_HALVES, _one_shuffle),
        hints=["The result of a shuffle is as long as its mask.", "Here the lanes of `%b` are 2 and 3."],
        right="""
            %out = shufflevector <2 x i8> %a, <2 x i8> %b, <4 x i32> <i32 3, i32 poison, i32 poison, i32 0>
            ret <4 x i8> %out""",
        wrong=[
            JOIN_HALVES,
            "%r = shufflevector <2 x i8> %a, <2 x i8> %b, <4 x i32> <i32 1, i32 1, i32 0, i32 0>\nret <4 x i8> %r",
        ],
    ),
    Exercise(
        name="place-the-shuffle",
        task="Write a placement that never gives up. It is given the extract `%lane`, whose vector may be any argument "
        "or instruction that dominates it. Return the earliest instruction of the extract's block above which the "
        "widening shuffle may go. The vector is `extract.operands[0]`, and the block is `extract.block`. "
        "`list(block)` gives a block's instructions, and `block.phis` its phis. The block has no `landingpad`.",
        given=_reading("%first"),
        judge=_judge_place,
        hints=[
            "It is the later of two places: `extract.block.first_insertion_point`, and just below the definition.",
            "The definition matters only if it is in this block and is not a phi.",
        ],
        right=_place("narrow in lines and narrow not in extract.block.phis"),
        wrong=[
            _place("narrow in lines"),
            _place("narrow in lines[2:]"),
            _place("narrow in lines and narrow.opcode == 'add'"),
            Code("def earliest(extract): return extract.block.first_insertion_point"),
            Code("def earliest(extract): return extract"),
            Code("""
                def earliest(extract):
                    below_phis = list(extract.block)[len(extract.block.phis):]
                    return extract if extract.operands[0] in below_phis else below_phis[0]"""),
        ],
    ),
]
