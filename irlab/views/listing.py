"""IR and Python source as highlighted HTML."""

from functools import lru_cache
from html import escape
from itertools import groupby

from pygments.lexer import inherit
from pygments.lexers.asm import LlvmLexer
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

from irlab.ir import Function, Module
from irlab.ir.printer import Line, body_lines, function_text, header_text, module_text
from irlab.trace import counted
from irlab.views.page import fold_html, fragment

# A longer module shows one folded line for each function.
FOLD_ABOVE_LINES = 120
# Markup is ten times the size of its text, so lines beyond these are left plain.
HIGHLIGHTED_LINES = 1500

_CLASSES = (
    (Keyword.Type, "t"), (Keyword, "k"), (Operator.Word, "k"), (Number, "m"), (String, "s"), (Comment, "c"),
    (Name.Variable.Global, "g"), (Name.Function, "g"), (Name.Class, "g"), (Name.Label, "label"),
)  # fmt: skip


class _Lexer(LlvmLexer):
    """Pygments' lexer knows a fixed list of words. In valid IR every other bare word is a keyword too."""

    tokens = {  # noqa: RUF012 (Pygments declares it so)
        "root": [
            (r"#dbg_\w+", Keyword),
            (r"(ptr|i\d+|x)\b(?![.:])", Keyword.Type),
            (r"(?!(?:void|half|bfloat|float|double|label)\b)[a-z_]\w*\b(?![-$.:\"])", Keyword),
            inherit,
        ]
    }


_LEXER = _Lexer()


def _kind(token: _TokenType) -> str:
    return next((kind for family, kind in _CLASSES if token[: len(family)] == family), "")


def _span(kind: str, text: str) -> str:
    escaped = escape(text, quote=False)
    if kind == "v":
        return f'<span class="irlab-v" data-v="{escape(text)}">{escaped}</span>'
    # An untrusted notebook drops our styles, but JupyterLab colours Pygments' one-letter classes inside `.highlight`.
    return f'<span class="irlab-{kind} {kind[0]}">{escaped}</span>' if kind else escaped


@lru_cache(maxsize=4096)
def highlight(text: str) -> str:
    """Escaped HTML for a piece of IR. Each local name carries itself in `data-v`."""
    tokens = _LEXER.get_tokens_unprocessed(text + "\n")  # the lexer sees a comment only if a line break ends it
    pieces = (("v" if piece.startswith("%") else _kind(token), piece[: len(text) - at]) for at, token, piece in tokens)
    return "".join(_span(kind, piece) for kind, piece in pieces)


def _meta(html: str) -> str:
    return f'<span class="irlab-meta">{html}</span>' if html else ""


def line_html(line: Line) -> str:
    """One row, indented as LLVM does it. Its container must preserve white space."""
    if line.is_label:
        name = escape(line.text.removesuffix(":"))
        return f'<span class="irlab-v irlab-label" data-v="%{name}">{name}</span>:'
    records = "".join(f"    {highlight(record)}\n" for record in line.records)
    return f"{_meta(records)}  {highlight(line.text)}{_meta(escape(line.metadata))}"


def code_block(html: str) -> str:
    return f'<pre class="irlab-code highlight">{html}</pre>'


def _part_html(function: Function | str) -> str:
    """A function, or the text between two."""
    if isinstance(function, str):
        return highlight(function)
    header = header_text(function)
    attachments = "".join(f" !{kind} {node}" for kind, node in function.metadata)
    before, found, after = header.rpartition(attachments) if attachments else (header, "", "")
    rows = [highlight(before) + _meta(escape(found)) + highlight(after)]
    if not function.blocks:
        return rows[0]
    first, *rest = body_lines(function)
    # An unnamed entry has no label in the text, though phis and pictures call it by its number.
    rows += [line_html(first)] if function.entry.name else []
    rows += [f"\n{line_html(line)}" if line.is_label else line_html(line) for line in rest]
    return "\n".join([*rows, "}"])


def _module_html(module: Module) -> str:
    # Whatever the printer writes between the functions is shown in its place.
    parts: list[str | Function] = []
    rest = module_text(module)
    for function in module.definitions:
        before, _, rest = rest.partition(function_text(function) + "\n")
        parts += [before, function]
    rows = rest.splitlines(keepends=True)
    metadata = "".join(row for row in rows if row.startswith("!"))
    parts.append("".join(row for row in rows if not row.startswith("!")))
    parts = [part.strip() if isinstance(part, str) else part for part in parts]
    sizes = {part: str(part).count("\n") + 1 for part in parts if part}
    if sum(sizes.values()) <= FOLD_ABOVE_LINES:
        html = "\n\n".join(_part_html(part) for part in parts if part)
        return code_block(html + _meta(escape(metadata and f"\n\n{metadata}", quote=False)))
    folds, budget = [], HIGHLIGHTED_LINES
    for part in filter(None, parts):
        budget -= sizes[part]
        html = _part_html(part) if budget >= 0 else escape(str(part), quote=False)
        title = highlight(part.ref) if isinstance(part, Function) else "declarations"
        folds.append(fold_html(f"{title} · {counted(sizes[part], 'line')}", code_block(html)))
    if metadata:
        folds.append(fold_html("metadata", code_block(escape(metadata, quote=False))))
    return "".join(folds)


def listing_html(ir: Function | Module) -> str:
    """The whole listing, for a cell's output. Metadata and debug records wait behind a switch."""
    if isinstance(ir, Module):
        html = _module_html(ir)
    elif (text := function_text(ir)).count("\n") > HIGHLIGHTED_LINES:
        html = code_block(escape(text, quote=False))
    else:
        html = code_block(_part_html(ir))
    if '<span class="irlab-meta">' in html:
        html = '<details class="irlab-ask" style="display:none"><summary>show metadata</summary></details>' + html
    return fragment(html)


def python_html(source: str) -> str:
    """Python source, for a cell's output."""
    tokens = PythonLexer(ensurenl=False, stripnl=False).get_tokens(source)
    runs = groupby(tokens, key=lambda pair: _kind(pair[0]))
    html = "".join(_span(kind, "".join(text for _, text in run)) for kind, run in runs)
    return fragment(f'<div class="irlab-python">{code_block(html)}</div>')
