"""Reading an answer. A fault in its form is reported as one, and never as a wrong idea."""

import re
from collections.abc import Collection
from typing import Any

from irlab.course.exercise import NotYet, Wrong, describe
from irlab.errors import UnknownName


class WrongForm(Wrong):
    def __init__(self, advice: str) -> None:
        super().__init__(f"The answer is not in a form that can be judged. {advice}")


def read_list(answer: object, advice: str, length: int | None = None) -> list[Any]:
    """`[30, 15]`, `("30", "15")` and `"{30,+,15}"` are the same list."""
    if isinstance(answer, str):
        answer = re.findall(r"-?[\w.]+", answer)
    if not isinstance(answer, list | tuple) or length not in (None, len(answer)):
        raise WrongForm(advice)
    return [_read_word(item) if isinstance(item, str) else item for item in answer]


def _read_word(text: str) -> object:
    word = text.strip().lower()
    return int(word) if re.fullmatch(r"-?\d+", word) else {"true": True, "false": False}.get(word, word)


def read_names(answer: object, among: Collection[str]) -> set[str]:
    items = [answer] if isinstance(answer, str) else answer
    if not (isinstance(items, set | frozenset | list | tuple) and all(isinstance(item, str | int) for item in items)):
        raise WrongForm('Give a set of names, such as `{"a", "b"}`.')
    names = {name for item in items for name in re.findall(r"""[^\s,%{}\[\]"':]+""", str(item))}
    if among and (unknown := names.difference(among)):
        raise WrongForm(f"Of those that the task asks about, {UnknownName('one', min(unknown), among)}")
    return names


def ask(rule: object, *arguments: object, yes_or_no: bool = False) -> Any:
    """What a learner's function returns."""
    if not callable(rule):
        raise WrongForm("Give the function itself, without calling it.")
    try:
        result = rule(*arguments)
    except Exception as error:
        long = [argument for argument in arguments if "\n" in str(argument)]
        given = "what is shown below" if long else ", ".join(f"`{argument}`" for argument in arguments)
        raise Wrong(f"{describe(error).splitlines()[0]}. It was given {given}.", *long) from error
    if result is ...:
        raise NotYet("Put your answer in place of `...`.")
    if yes_or_no and not isinstance(result, int | None):
        raise WrongForm(f"The function must return True or False, not `{result!r}`.")
    return result
