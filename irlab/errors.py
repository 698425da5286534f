"""The errors that irlab raises about its input."""

import difflib
from collections.abc import Iterable


class IRLabError(Exception):
    """Something is wrong with the input. The message says what, so no traceback is shown."""

    def _render_traceback_(self) -> list[str]:
        # IPython prints these lines in place of the traceback.
        return [f"{type(self).__name__}: {self}"]


class ParseError(IRLabError):
    """The text is not LLVM IR. Lines and columns count from 1."""

    def __init__(self, reason: str, source: str, line: int, column: int, line_text: str) -> None:
        self.reason, self.line, self.column = reason, line, column
        start = max(0, column - 100)  # machine-written lines can be megabytes long
        nearby = line_text[start : column + 100]
        excerpt = "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in nearby)
        caret = " " * (column - 1 - start) + "^"
        super().__init__(f"{source}:{line}:{column}: {reason}\n{excerpt}\n{caret}")


class UnknownName(IRLabError, KeyError):
    """A function, value, pass or variant was asked for by a name that does not exist."""

    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        names = list(known)
        remedy = f"choose from {', '.join(names[:12])}{', ...' if names[12:] else ''}" if names else "there are none"
        if close := difflib.get_close_matches(name, names, n=1):
            remedy = f"did you mean '{close[0]}'?"
        super().__init__(f"no {kind} is named '{name}'; {remedy}")

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put quotes around it


class Unsupported(IRLabError):
    """The IR is fine, but irlab does not model a construct in it."""

    def __init__(self, construct: str) -> None:
        super().__init__(f"unsupported: {construct}")
        self.construct = construct
