"""Naming what people take for LLVM IR, and what creeps into it on the way here."""

import re

_FOREIGN = [
    (r"\0", "this is UTF-16 or a binary file; irlab reads IR as UTF-8 text"),
    (r"\A[^\n@]*\.(?:ll|bc)\Z", "this looks like a file's name; `irlab.load` reads a file"),
    (
        r'^[ \t]*(?:module\b.*\{|(?:func|llvm)\.func\b|"builtin\.module"|%\w+ = "?[a-z]+\.[a-z])',
        "this looks like MLIR; `mlir-translate --mlir-to-llvmir` makes LLVM IR of its llvm dialect",
    ),
    (
        r"^[ \t]*(?:#[ \t]*(?:include|define)\b|typedef\b|\w[\w *]*[ *]\w+ ?\([^%@)]*\)\s*[{;])",
        "this looks like C; `clang -S -emit-llvm` makes LLVM IR of it",
    ),
]
_STRAY = {
    "`": "leave out Markdown's ``` lines",
    "\x1b": "this is a terminal's colour code; copy the text without colours",
    "“": 'write straight quotes: "',
    "/": "a comment starts with ';', or stands between /* and */",
}


def foreign_text(text: str) -> str:
    """What a text that is not IR seems to be, and what to do about it."""
    return next((remedy for pattern, remedy in _FOREIGN if re.search(pattern, text[:5000], re.MULTILINE)), "")


def stray_token(token: str) -> str:
    """What to do about a token that has no place anywhere in IR."""
    if token.isalpha() and not token.isascii():
        return 'a name with this letter needs quotes, as in %"café"'
    return _STRAY.get(token[:1], "")
