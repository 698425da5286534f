"""Exercises for "Hoisting out of loops"."""

from functools import cache
from itertools import product

from irlab.analysis.loops import Loops
from irlab.course.exercise import Code, Exercise, NotYet, Wrong
from irlab.course.judges import WrongForm, ask, breaking_input, predict_names, require_refinement, spell_bounds
from irlab.ir import DominatorTree, Function
from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.passes.pipeline import optimize
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove

CANDIDATES = """
    define i8 @f(i8 %n, i8 %x, i8 %y, ptr %p) {
    entry:
      br label %head
    head:
      %i = phi i8 [ 0, %entry ], [ %next, %body ]
      %a = udiv i8 %n, %x
      %more = icmp ult i8 %i, %a
      br i1 %more, label %body, label %done
    body:
      %b = shl nuw i8 %a, %y
      %c = urem i8 %b, 10
      %d = urem i8 10, %b
      %e = add i8 %c, %d
      %g = load i8, ptr %p
      %h = mul i8 %e, %g
      %next = add i8 %i, %h
      br label %head
    done:
      ret i8 %i
    }"""
DIVISIONS = ("udiv", "urem", "sdiv", "srem")


def _in_loops(function: Function) -> set[str]:
    loops = Loops(DominatorTree(function))
    return {each.name for each in function.instructions() if each.name and loops.of(each.parent)}


def _hoisted() -> set[str]:
    return _in_loops(parse(CANDIDATES)["f"]) - _in_loops(optimize(parse(CANDIDATES), "licm").result["f"])


def _body(before: list[str], inside: list[str], entering: str = "%entry") -> str:
    def lines(instructions: list[str]) -> str:
        return "".join(f"\n      {each}" for each in instructions)

    return f"""
    entry:{lines(before)}
      br label %head
    head:
      %i = phi i8 [ 0, {entering} ], [ %i.next, %body ]
      %sum = phi i8 [ 0, {entering} ], [ %sum.next, %body ]
      %more = icmp ult i8 %i, %n
      br i1 %more, label %body, label %done
    body:{lines(inside)}
      %sum.next = add i8 %sum, %v
      %i.next = add i8 %i, 1
      br label %head
    done:
      ret i8 %sum"""


def _function(name: str, before: list[str], inside: list[str]) -> str:
    return f"\n    define i8 @{name}(i8 %n, i8 %a, i8 %b) {{{_body(before, inside)}\n    }}\n"


ODD, REMAINDER, QUOTIENT = "%odd = or i8 %b, 1", "%v = srem i8 %a, %odd", "%v = udiv i8 %a, %b"
EARLY_REMAINDER = _function("src", [ODD], [REMAINDER]) + _function("tgt", [ODD, REMAINDER], [])
DIVIDES = _function("src", [], [QUOTIENT])


def _safe_divisor(test: str, quotient: str = "%v") -> str:
    return f"""
        %skip = {test}
        %safe = select i1 %skip, i8 1, i8 %b
        {quotient} = udiv i8 %a, %safe"""


WRONG_AT_201 = f"""{_safe_divisor("icmp eq i8 %n, 0", "%q")}
        %rare = icmp eq i8 %n, 201
        %v = select i1 %rare, i8 0, i8 %q"""


def _multiplying(before: str, inside: str) -> Function:
    """The same function with a product for its loop, so that a proof covers every `%n` and needs no bound."""
    return parse(f"""
    define i8 @src(i8 %n, i8 %a, i8 %b) {{
    entry:
      {before}
      br label %head
    head:
      %more = icmp ult i8 0, %n
      br i1 %more, label %body, label %done
    body:
      {inside}
      %sum = mul i8 %n, %v
      ret i8 %sum
    done:
      ret i8 0
    }}""")["src"]


def _judge_entry(lines: object) -> str:
    if not isinstance(lines, str):
        raise WrongForm("Give the instructions as a string.")
    # The phis come from a block of our own, so that the answer may branch.
    body = _body([lines, "br label %before.loop", "before.loop:"], [], entering="%before.loop")
    if not (verification := verify(parse(f"define i8 @src(i8 %n, i8 %a, i8 %b) {{{body}\n}}"))):
        raise Wrong("With your instructions in it, the IR is not valid.", verification)
    target = _multiplying(lines, "")
    if any(map(Loops(DominatorTree(target)).of, target.blocks)):
        raise Wrong("Your instructions have a loop of their own. The task is to divide once, outside any loop.")
    complaint = "Your function is not a correct replacement. (The loop adds `%v` up `%n` times, shown here as a `mul`.)"
    if bounds := require_refinement(_multiplying("", QUOTIENT), target, complaint):
        raise NotYet(f"This is proved only in part. Try a plainer answer.{spell_bounds(bounds)}")
    return "Proved for every `%n`: your function refines `@src`."


def _running(instruction: str) -> Function:
    return parse(f"define void @f(i8 %x, i8 %y) {{\n{instruction}\nret void\n}}")["f"]


@cache
def _speculation(instruction: str) -> Proof:
    return prove(_running(""), _running(instruction))


def _judge_harmless(harmless: object) -> str:
    opcodes = [*DIVISIONS, "add nsw", "mul nuw", "shl", "ashr exact", "udiv exact"]
    operands = ["%y", 7, 0, -1, 1, 2, -2, 127, -128]
    instructions = [f"%v = {opcode} i8 %x, {right}" for right, opcode in product(operands, opcodes)]
    others = ["sub nsw", "lshr", "and", "or", "xor", "sdiv exact"]
    instructions += [f"%v = {opcode} i8 %x, {right}" for right, opcode in product(["%y", -1, 7], others)]
    for text in instructions:
        claim, proof = ask(harmless, _running(text)["v"], yes_or_no=True), _speculation(text)
        if not proof and not proof.counterexample:
            raise NotYet(f"The prover could not decide `{text}`. Try again.", proof)
        if claim and not proof:
            raise Wrong(f"You call `{text}` harmless. Here it is added to a function that did nothing.", proof)
        if proof and not claim:
            raise Wrong(f"You keep `{text}` in the loop, but no input makes it undefined behaviour.")
    return f"Your function agrees with the prover on all {len(instructions)} instructions that it was tried on."


def _harmless(unsigned: str, signed: str, otherwise: str = "True") -> Code:
    return Code(f"""
        def harmless(instruction):
            divisor = getattr(instruction.operands[1], "signed", None)
            if instruction.opcode in ("udiv", "urem"):
                return divisor not in {unsigned}
            if instruction.opcode in ("sdiv", "srem"):
                return divisor not in {signed}
            return {otherwise}""")


EXERCISES = [
    Exercise(
        name="predict-the-hoists",
        task='Which instructions does `licm` hoist? Give a set of names, such as `{"x", "y"}`. '
        "(`urem` is the remainder of a `udiv`, and is undefined behaviour on the same inputs.)",
        given=CANDIDATES,
        judge=predict_names(
            _hoisted,
            "{} stays: it depends on the loop or on something that stays, or it is neither harmless nor sure to run.",
            "Poison is harmless, and the header is sure to run.",
            among=_in_loops(parse(CANDIDATES)["f"]),
        ),
        hints=[
            "Go from the top. An operand that has been hoisted counts as coming from outside.",
            "Of each division and load, ask whether it is above the test, and if not, whether any input can hurt it.",
        ],
        right={"a", "b", "c"},
        wrong=[{"a", "b"}, {"a", "b", "c", "d", "e"}, {"a", "b", "c", "e"}, {"a", "b", "c", "g"}],
    ),
    Exercise(
        name="break-the-early-remainder",
        task="This divisor is odd, so it is never 0, and someone has hoisted the signed remainder. "
        "Give `[n, a, b]`, three numbers that show this to be wrong.",
        given=EARLY_REMAINDER,
        judge=breaking_input(EARLY_REMAINDER),
        hints=[
            "`srem` is undefined behaviour on the same inputs as `sdiv`.",
            "One signed division overflows. And the source must not get as far as doing it.",
        ],
        right=[0, -128, -1],
        wrong=[[0, 5, 0], [1, -128, -1], [0, 127, -1]],
    ),
    Exercise(
        name="divide-before-the-loop",
        task="`licm` leaves this division in the loop. Take it out: write the instructions that define `%v` "
        "before the loop. They are put at the top of `entry`, and the loop's own `%v` is erased.",
        given=DIVIDES,
        judge=_judge_entry,
        hints=[
            "If the loop will not run, nothing uses the quotient, and any divisor but 0 will do.",
            "Test `%n` in `entry`, and branch or `select` on that. A test of `%b` is not enough: it may be poison.",
        ],
        right=_safe_divisor("icmp eq i8 %n, 0"),
        wrong=[QUOTIENT, _safe_divisor("icmp eq i8 %b, 0"), _safe_divisor("icmp sle i8 %n, 0"), WRONG_AT_201],
    ),
    Exercise(
        name="what-is-harmless",
        task="Write the decision that `<hoist-past-test>` got wrong. `harmless` is given arithmetic on `i8`, such as "
        "an add, a shift, a `udiv`, `sdiv`, `urem` or `srem`, with or without flags. Its first operand is an argument, "
        "and its second is an argument or a constant. Return True just if no input makes it undefined behaviour. "
        "Look at `.opcode` and `.operands`. A constant has its number in `.signed`, and an argument has no `.signed`.",
        judge=_judge_harmless,
        hints=[
            "A broken flag, or a shift that is too long, makes only poison.",
            'Use `getattr(operand, "signed", None)`. One constant is bad for every division, and one for signed ones.',
        ],
        right=_harmless("(None, 0)", "(None, 0, -1)"),
        wrong=[
            _harmless("(None, 0)", "(None, 0)"),
            _harmless("(None, 0, -1)", "(None, 0, -1)"),
            _harmless("(None,)", "(None, -1)"),
            _harmless("(0,)", "(0, -1)"),
            _harmless("(None, 0)", "(None, 0, -1)", 'instruction.opcode in ("add", "mul", "shl", "ashr")'),
        ],
    ),
]
