"""Goals and a judge that the exercises of several lessons share. Those for any course are in irlab.course.judges."""

import re

from irlab.analysis.known_bits.query import known_bits
from irlab.course.exercise import Judge, Wrong
from irlab.course.judges import WrongForm
from irlab.ir import Function, Instruction, Value, parse


def one_step(value: Value) -> str:
    """For a goal: what keeps the value from being at most one instruction away from arguments and constants."""
    operands = value.instruction_operands if isinstance(value, Instruction) else []
    return f"`{value}` still needs `{operands[0].ref}`." if operands else ""


def returns_in_one_step(function: Function) -> str:
    return one_step(function.blocks[-1].terminator.operands[0])


def predict_bits(*questions: tuple[str, str, str]) -> Judge:
    """The answer lists a pattern for each question: a function `@f`, the name of a value in it, and an encoding."""

    def judge(answer: object) -> str:
        if not isinstance(answer, list | tuple) or len(answer) != len(questions):
            raise WrongForm(f'Give a list of {len(questions)} patterns, each like `"0000??10"`.')
        for number, (guess, (ir, name, encoding)) in enumerate(zip(answer, questions, strict=True), 1):
            found = str(known_bits(parse(ir)["f"][name], encoding=encoding).bits)
            if not re.fullmatch(f"[01?]{{{len(found)}}}", str(guess)):
                raise WrongForm(f"Pattern {number} must be a string of {len(found)} places, each `0`, `1` or `?`.")
            if places := [bit for bit in range(len(found)) if str(guess)[~bit] != found[~bit]]:
                raise Wrong(f"In pattern {number}, look again at bit {places[0]}. Bit 0 is the one on the right.")
        return "That is what irlab computes."

    return judge
