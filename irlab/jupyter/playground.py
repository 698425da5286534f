"""The playground: an editor, a choice of function, passes, variant and target, and the stepper."""

import json
import re
from contextlib import redirect_stderr
from functools import partial
from hashlib import sha256
from html import escape
from importlib.resources import files
from io import StringIO
from itertools import count
from pathlib import Path
from typing import NamedTuple

import ipywidgets
from IPython.core.formatters import format_display_data

from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Function, Module, parse, verify
from irlab.jupyter.widgets import Explorer
from irlab.llvm.tools import compile_c
from irlab.passes.pipeline import Trace, optimize
from irlab.passes.registry import VARIANTS, split_passes
from irlab.views.page import prose_html

_TARGETS = {
    "as written": (None, None),
    "no target": ("", None),
    "x86-64": ("x86_64-unknown-linux-gnu", "x86-64"),
    "x86-64 with AVX": ("x86_64-unknown-linux-gnu", "x86-64-v3"),
    "AArch64": ("aarch64-unknown-linux-gnu", None),
    "NVPTX": ("nvptx64-nvidia-cuda", None),
    "AMDGPU gfx900": ("amdgcn-amd-amdhsa", "gfx900"),
}
_ALL, _PLAIN, _GIVEN = "all", "none", "From the cell"
_IR, _C = "LLVM IR", "C"
FILE = ".irlab-playground.json"  # in the kernel's folder


class Draft(NamedTuple):
    """What a learner typed. It is kept in `FILE`, so that it outlives the kernel."""

    language: str
    passes: str
    text: str
    cell: str = ""  # tells apart the calls of `playground`, so that each reopens on its own draft


_unwritten: dict[Path, dict[str, Draft]] = {}  # for a file that cannot be used


def _read_drafts(path: Path) -> dict[str, Draft]:
    """By title, with the newest last."""
    if path not in _unwritten:
        try:
            return {title: Draft(*map(str, fields)) for title, fields in json.loads(path.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError):
            _unwritten[path] = {}  # it may still hold someone's work, so it is not replaced
    return _unwritten[path]


def _keep_draft(path: Path, draft: Draft, title: str, before: Draft) -> tuple[str, bool]:
    """Returns the draft's title, and whether it reached the file."""
    drafts = _read_drafts(path)
    # It replaces only the draft that it was edited from, and only if no other playground has changed that.
    if drafts.get(title) != before:
        titles = (f"Your own {number}" if number > 1 else "Your own" for number in count(1))
        title = next(title for title in titles if title not in drafts)
    drafts.pop(title, None)
    drafts[title] = draft
    if path not in _unwritten:
        try:
            write_file(path, json.dumps(drafts, indent=1))
        except IRLabError:
            _unwritten[path] = drafts
    return title, path not in _unwritten


def _examples() -> dict[str, Draft]:
    """By title. A file starts with a comment `title: passes`."""
    found = {}
    for file in sorted((files("irlab.jupyter") / "examples").iterdir(), key=lambda file: file.name):
        comment, _, text = file.read_text(encoding="utf-8").partition("\n")
        title, _, passes = comment.lstrip(";/ ").partition(": ")
        found[title] = Draft(_C if file.name.endswith(".c") else _IR, passes, text)
    return found


def _looks_like_ir(text: str) -> bool:
    return bool(re.search(r"^\s*((define|declare)\s.*\(|[%@]\S+ = )", text, re.MULTILINE))


def _looks_like_c(text: str) -> bool:
    return bool(re.search(r"\)\s*\{|#include", text)) and not _looks_like_ir(text)


def _retarget(module: Module, triple: str | None, cpu: str | None) -> None:
    """clang names a CPU on every function, and that would win over the menu."""

    def without_cpu(attributes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word for word in attributes if not word.startswith(('"target-cpu"', '"target-features"')))

    if triple is not None:
        module.attribute_groups = {name: without_cpu(group) for name, group in module.attribute_groups.items()}
        for function in module.definitions:
            function.suffix = without_cpu(function.suffix)
    module.retarget(triple, cpu)


class Playground(Explorer):
    _opens_at_end = False

    def __init__(self, text: str | None, passes: str | None, function: str = _ALL) -> None:
        self._file = Path.cwd() / FILE
        self._cell = sha256(repr((text, passes, function)).encode()).hexdigest()[:12]
        self._examples = _examples()
        title, first = next(iter(self._examples.items()))
        if text is not None:
            title, first = _GIVEN, Draft(_C if _looks_like_c(text) else _IR, first.passes, text)
        drafts = _read_drafts(self._file)
        self._examples |= {title: first._replace(passes=passes or first.passes), **drafts}
        title = next((name for name in reversed(drafts) if drafts[name].cell == self._cell), title)
        language, passes, text, _ = self._examples[title]
        self._text_run, self._busy = text, False
        self._trace: Trace | None = None
        hint = "%x, or two loads: %a, %b"
        self._question = ipywidgets.Text(description="why not", placeholder=hint, continuous_update=False)
        self._question.observe(self._answer, "value")
        self._explanation = ipywidgets.Output()
        menu = partial(ipywidgets.Dropdown, layout={"width": "max-content"})
        choices = {
            "example": menu(options=list(self._examples), value=title, description="example"),
            "language": menu(options=[_IR, _C], value=language, description="language"),
            "function": [function],
            "passes": ipywidgets.Text(passes, description="passes", continuous_update=False),
            "variant": [_PLAIN],
            "target": list(_TARGETS),
        }
        size = {"width": "100%", "height": "18em"}
        self._editor = ipywidgets.Textarea(text, layout=size, placeholder="IR or C").add_class("irlab-editor")
        self._editor.observe(self._edited, "value")
        self._unsaved, self._warnings = ipywidgets.HTML(), ipywidgets.HTML()
        super().__init__(self._run, choices)
        self.controls["passes"].layout.width = self._question.layout.width = "min(30em, 98%)"
        for control in (*self.controls.values(), self._question):
            control.style.description_width = "initial"
        button = ipywidgets.Button(description="Run", button_style="primary")
        button.on_click(self._update)
        font = ipywidgets.HTML("<style>.irlab-editor textarea{font-family:var(--jp-code-font-family)}</style>")
        row, output = self._box.children
        actions = ipywidgets.HBox([button, self._question, font], layout={"flex_flow": "row wrap"})
        self._box.children = row, self._editor, self._unsaved, actions, self._warnings, self._explanation, output

    def _update(self, change: object = None) -> None:
        if self._busy:  # the playground is setting its own controls
            return
        self._busy = True
        try:
            menu, language, passes = (self.controls[name] for name in ("example", "language", "passes"))
            if isinstance(change, dict) and change["owner"] is menu:
                language.value, passes.value, self._editor.value, _ = self._examples[menu.value]
                self._question.value = ""
            elif self._examples[menu.value].cell:  # a draft keeps its language and passes too
                self._keep()
            self._text_run = self._editor.value
            self._trace, self._warnings.value = None, ""
            super()._update(change)
            self._answer()
        finally:
            self._busy = False

    def _edited(self, change: object) -> None:
        if not self._busy:
            self._keep()
            self._explanation.outputs = ()
            self._update_still()

    def _keep(self) -> None:
        """Store what is in the editor. Editing an example starts a new entry in the menu."""
        menu = self.controls["example"]
        draft = Draft(self.controls["language"].value, self.controls["passes"].value, self._editor.value, self._cell)
        if draft == self._examples[menu.value]:
            return
        title, written = _keep_draft(self._file, draft, menu.value, self._examples[menu.value])
        self._examples[title] = draft
        if title != menu.value:
            busy, self._busy = self._busy, True
            menu.options, menu.value = list(self._examples), title
            self._busy = busy
        if not written:
            advice = "so a new kernel will not have your text. Save the notebook to keep a copy."
            self._unsaved.value = f"irlab cannot use the file {escape(str(self._file))}, {advice}"

    def _picture(self) -> str:
        is_run = self._editor.value == self._text_run
        result = self._warnings.value + super()._picture() if is_run else "<p>This text has not been run.</p>"
        return f"<pre>{escape(self._editor.value)}</pre>{result}"

    def _answer(self, change: object = None) -> None:
        if self._editor.value != self._text_run:
            self._update()  # it answers, once the new text has been run
            return
        names = [name.strip() for name in self._question.value.split(",") if name.strip()]
        self._explanation.outputs = ()
        if self._trace is None or not names:
            return
        try:
            if len(names) > 2:
                raise IRLabError("name one instruction, or two with a comma between them")
            data, _ = format_display_data(self._trace.why_not(*names))  # type: ignore[no-untyped-call]
        except IRLabError as error:
            data = {"text/plain": str(error)}
        self._explanation.outputs = ({"output_type": "display_data", "data": data, "metadata": {}},)

    def _warn(self, warnings: list[str]) -> None:
        self._warnings.value += "".join(f"<div>⚠ {prose_html(warning)}</div>" for warning in warnings)

    def _read(self, language: str) -> Module:
        text = self._editor.value
        try:
            return compile_c(text) if language == _C else parse(text, "editor")
        except IRLabError:
            if language == _C and _looks_like_ir(text):
                raise IRLabError("this looks like LLVM IR; choose LLVM IR in the language menu") from None
            if language == _IR and _looks_like_c(text):
                raise IRLabError("this looks like C; choose C in the language menu") from None
            raise

    def _offer(self, control: str, options: list[str]) -> str:
        """Change a menu's options, and keep its choice if that is still among them."""
        menu, chosen = self.controls[control], self.controls[control].value
        if list(menu.options) != options:
            menu.options, menu.value = options, chosen if chosen in options else options[0]
        return str(menu.value)

    def _run(self, language: str, passes: str, target: str, **menus: str) -> object:
        with redirect_stderr(StringIO()) as printed:  # from a callback it would only reach the log
            module = self._read(language)
        self._warn(printed.getvalue().replace("irlab: warning: ", "").splitlines())
        if not module.definitions:
            raise IRLabError("the editor holds no function with a body")
        if not (verification := verify(module)):
            return verification
        _retarget(module, *_TARGETS[target])
        names = split_passes(passes)
        function = self._offer("function", [_ALL, *(function.ref for function in module.definitions)])
        varied = (name for name in dict.fromkeys(names) if name in VARIANTS)
        variants = [f"{name}<{variant}>" for name in varied for variant in VARIANTS[name][1]]
        variant = self._offer("variant", [_PLAIN, *variants])
        chosen = next((f for f in module.definitions if f.ref == function), module)
        self._trace = optimize(chosen, ",".join(variant if variant.startswith(f"{name}<") else name for name in names))
        self._warn(self._trace.warnings)
        return self._trace


def playground(text: str | Module | Function | None = None, passes: str | None = None) -> Playground:
    """An editor with the stepper below it. It starts with your IR or C, or an example, as you last left it."""
    if isinstance(text, Function):  # its target, attributes and callees are in its module
        return Playground(str(text.module), passes, text.ref)
    return Playground(text if text is None else str(text), passes)
