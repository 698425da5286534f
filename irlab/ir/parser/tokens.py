"""Text to tokens, and a cursor over them. A token is just its text; its place is found only for an error."""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice, pairwise
from typing import NoReturn

from irlab.errors import ParseError
from irlab.ir.names import escape
from irlab.ir.parser.floats import SPECIAL

MAX_NESTING = 100
MAX_DIGITS = 2000  # enough for the widest integer; Python itself stops at 4,300

_STRING = r'"[^"]*+"'
_NAME = r"[-a-zA-Z$._0-9]"
# A debug node is one token, for speed, unless it has a comment or odd spacing that must not be kept.
_IN_NODE = rf"[ !#-'*-:<-~]++|{_STRING}"
_TOKEN = re.compile(
    rf"""(?:[\s\ufeff\u200b]++|;[^\r\n]*+|/\*(?s:.*?)\*/)*+
    ( [,()=\[\]{{}}<>*]
    | [%@](?:{_NAME}++|{_STRING})
    | !(?!DIArgList)[A-Za-z]\w*+\((?:{_IN_NODE}|\((?:{_IN_NODE})*+\))*+\)
    | !(?:[-\w$.\\]++|{_STRING})
    | c?{_STRING}:?
    | [-+]?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?(?!{_NAME}*:)
    | \${_STRING} | {SPECIAL.pattern}(?!{_NAME}|:)
    | [1-9][0-9]*+(?=x\s)  # the count in `<4x i8>`
    | [#^]?{_NAME}++:?
    | /\*(?s:.*)  # a comment that never ends
    | \S
    | \Z )""",
    re.VERBOSE,
)
_COLOUR = re.compile(r'("[^"\n]*")|\x1b\[[0-9;:]*[mK]|\x1b\(B')  # within a string it is data
_RAW_BYTE = re.compile(r"[\x00-\x1f\udc80-\udcff]")  # a control character, or a byte that is not UTF-8
_CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
_CLOSERS = frozenset(_CLOSER_OF.values())
_TIGHT_BEFORE, _TIGHT_AFTER = frozenset(",()]}>*"), frozenset("([{<!")


def join(tokens: list[str]) -> str:
    """Tokens as text again, with ordinary spacing."""
    pairs = pairwise(["(", *tokens])
    return "".join([token if token in _TIGHT_BEFORE or left in _TIGHT_AFTER else " " + token for left, token in pairs])


def _escaped(token: str) -> str:
    """A string as LLVM would write it, so that it is one line and can stand in an SVG file."""
    return _RAW_BYTE.sub(lambda match: escape(match[0].encode("utf-8", "surrogateescape")), token)


# What people mistake for LLVM IR, and what creeps into it when it is copied.
_MLIR = r'^[ \t]*(?:module\b.*\{|(?:func|llvm)\.func\b|"builtin\.module"|%\w+ = "?[a-z]+\.[a-z])'
_C = r"^[ \t]*(?:#[ \t]*(?:include|define)\b|typedef\b|\w[\w *]*[ *]\w+ ?\([^%@)]*\)\s*[{;])"
_FOREIGN = [
    (r"\0", "this is UTF-16 or a binary file; irlab reads IR as UTF-8 text"),
    (r"\A[^\n@]*\.(?:ll|bc)\Z", "this looks like a file's name; `irlab.load` reads a file"),
    (_MLIR, "this looks like MLIR; `mlir-translate --mlir-to-llvmir` makes LLVM IR of its llvm dialect"),
    (_C, "this looks like C; `clang -S -emit-llvm` makes LLVM IR of it"),
]
_NEEDS_QUOTES = 'a name with this letter needs quotes, as in %"café"'
_COMMENTS = "a comment starts with ';', or stands between /* and */"
_STRAY = {"`": "leave out Markdown's ``` lines", "“": 'write straight quotes: "', "/": _COMMENTS}


def foreign_text(text: str) -> str:
    """What a text that is not IR seems to be, and what to do about it."""
    return next((remedy for pattern, remedy in _FOREIGN if re.search(pattern, text[:5000], re.MULTILINE)), "")


class Tokens:
    """The token at the cursor is `self.tokens[self.at]`; past the end it is the empty string."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = _COLOUR.sub(r"\1", text) if "\x1b" in text else text, source
        self.tokens: list[str] = [*_TOKEN.findall(self.text), "", "", ""]
        self.at = 0
        self.nesting = 0
        self.distinct = set(self.tokens)
        if long := {token for token in self.distinct if len(token) > MAX_DIGITS and token.lstrip("-").isdigit()}:
            first = next(at for at, token in enumerate(self.tokens) if token in long)
            self.fail(f"a number may have at most {MAX_DIGITS} digits", first)
        if unclosed := [token for token in self.tokens[-8:] if token.startswith("/*")]:  # it runs to the end
            self.fail("this comment is never closed with */", self.tokens.index(unclosed[0]))
        if raw := {token: _escaped(token) for token in filterfalse(str.isprintable, self.distinct) if '"' in token}:
            self.tokens = [raw.get(token, token) for token in self.tokens]

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead]

    def take(self, what: str = "more", only_if: bool = True) -> str:
        """The token at the cursor. If there is none, or not the right one, the error says `what` was expected."""
        token = self.tokens[self.at]
        if not (token and only_if):
            self.expected(what)
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str, where: str = "") -> None:
        if not self.accept(token):
            self.expected(f"'{token}' {where}".rstrip())

    def accept_ellipsis(self) -> bool:
        """The `...` of variable arguments, which must end its list."""
        found = self.accept("...")
        if found and self.peek() != ")":
            self.expected("')' after '...'")
        return found

    def number(self, what: str) -> int:
        token = self.tokens[self.at]
        return int(self.take(what, only_if=token.isascii() and token.isdigit() and len(token) <= 20))

    def string(self, what: str) -> str:
        """A string, with its quotes."""
        return self.take(f"{what} in double quotes", only_if=self.peek()[:1] == '"' and self.peek()[1:].endswith('"'))

    def each(self, brackets: str, where: str = "") -> Iterator[None]:
        """Yield once for each item of a list with commas, in brackets such as "()"."""
        opener, closer = brackets[0], brackets[1]
        self.expect(opener, where)
        if not self.accept(closer):
            yield
            while not self.accept(closer):
                if not self.accept(","):
                    self.expected(f"',' or '{closer}'")
                yield

    def skip_group(self) -> None:
        """Move past the bracket at the cursor and all that it encloses."""
        tokens, at, awaited = self.tokens, self.at + 1, [_CLOSER_OF[self.peek()]]
        while awaited:
            token = tokens[at]
            if token in _CLOSER_OF:
                awaited.append(_CLOSER_OF[token])
            elif token in _CLOSERS and token != (closer := awaited.pop()):
                self.fail(f"expected '{closer}', found '{token}'", at)
            elif not token:
                self.fail(f"this '{self.peek()}' is never closed")
            at += 1
        self.at = at

    def since(self, start: int) -> str:
        return join(self.tokens[start : self.at])

    def descend(self) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            self.fail(f"types and constants may nest at most {MAX_NESTING} deep")

    def expected(self, what: str, remedy: str = "") -> NoReturn:
        token = self.peek()
        remedy = remedy or (_NEEDS_QUOTES if token.isalpha() and not token.isascii() else _STRAY.get(token[:1], ""))
        found = repr(token[:40]) if token else "the end of the text"
        self.fail(f"expected {what}, found {found}" + (f"; {remedy}" if remedy else ""))

    def fail(self, reason: str, at: int | None = None) -> NoReturn:
        match = next(islice(_TOKEN.finditer(self.text), self.at if at is None else at, None), None)
        offset = match.start(1) if match and match[1] else len(self.text.rstrip())
        start = self.text.rfind("\n", 0, offset) + 1
        line_text = self.text[start:].partition("\n")[0].rstrip()
        raise ParseError(reason, self.source, self.text.count("\n", 0, offset) + 1, offset - start + 1, line_text)
