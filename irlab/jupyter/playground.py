"""The playground: an editor, a choice of function, passes, variant and target, and the stepper."""

import re
from importlib.resources import files

import ipywidgets
from IPython.core.formatters import format_display_data

from irlab.errors import IRLabError, ParseError
from irlab.ir import Function, Module
from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.jupyter.widgets import Explorer
from irlab.llvm.tools import compile_c
from irlab.passes.pipeline import Trace, optimize
from irlab.passes.registry import VARIANTS, split_passes

_TARGETS = {
    "as written": (None, None),
    "no target": ("", None),
    "x86-64": ("x86_64-unknown-linux-gnu", "x86-64"),
    "x86-64 with AVX": ("x86_64-unknown-linux-gnu", "x86-64-v3"),
    "AArch64": ("aarch64-unknown-linux-gnu", None),
    "NVPTX": ("nvptx64-nvidia-cuda", None),
    "AMDGPU gfx900": ("amdgcn-amd-amdhsa", "gfx900"),
}
_ALL, _PLAIN, _YOURS = "all", "none", "Your own"
_IR, _C = "LLVM IR", "C"


def _examples() -> dict[str, tuple[str, str, str]]:
    """By title: the language, the passes and the text. A file starts with a comment `title: passes`."""
    found = {}
    for file in sorted((files("irlab.jupyter") / "examples").iterdir(), key=lambda file: file.name):
        comment, _, text = file.read_text(encoding="utf-8").partition("\n")
        title, _, passes = comment.lstrip(";/ ").partition(": ")
        found[title] = _C if file.name.endswith(".c") else _IR, passes, text
    return found


def _looks_like_c(text: str) -> bool:
    return bool(re.search(r"\)\s*\{", text)) and not re.search(r"@[^\s(]+\(", text)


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
        self._examples = _examples()
        language, first_passes, first_text = next(iter(self._examples.values()))
        if text is not None:
            language, first_text = _C if _looks_like_c(text) else _IR, text
            self._examples = {_YOURS: (language, passes or first_passes, text), **self._examples}
        self._busy = False
        self._trace: Trace | None = None
        self._question = ipywidgets.Text(
            description="why not", placeholder="%x, or two loads: %a, %b", continuous_update=False
        )
        self._question.observe(self._answer, "value")
        self._explanation = ipywidgets.Output()
        choices = {
            "example": list(self._examples),
            "language": ipywidgets.Dropdown(
                options=[_IR, _C], value=language, description="language", layout={"width": "max-content"}
            ),
            "function": [function],
            "passes": ipywidgets.Text(passes or first_passes, description="passes", continuous_update=False),
            "variant": [_PLAIN],
            "target": list(_TARGETS),
        }
        size = {"width": "100%", "height": "18em"}
        self._editor = ipywidgets.Textarea(first_text, layout=size, placeholder="IR or C")
        self._editor.add_class("irlab-editor")
        super().__init__(self._run, choices)
        self.controls["passes"].layout.width = self._question.layout.width = "30em"
        for control in (self.controls["language"], self.controls["passes"], self._question):
            control.style.description_width = "initial"
        button = ipywidgets.Button(description="Run", button_style="primary")
        button.on_click(self._update)
        font = ipywidgets.HTML("<style>.irlab-editor textarea{font-family:var(--jp-code-font-family)}</style>")
        row, output = self._box.children
        self._box.children = (
            row,
            self._editor,
            ipywidgets.HBox([button, self._question, font]),
            self._explanation,
            output,
        )

    def _update(self, change: object = None) -> None:
        if self._busy:  # the playground is setting its own controls
            return
        self._busy = True
        try:
            menu, language, passes = (self.controls[name] for name in ("example", "language", "passes"))
            picked = menu.value if isinstance(change, dict) and change["owner"] is menu else None
            # What was typed gets an entry in the menu, so that looking at an example does not lose it.
            if all(self._editor.value != text for title, (_, _, text) in self._examples.items() if title != _YOURS):
                self._examples[_YOURS] = language.value, passes.value, self._editor.value
                menu.options, menu.value = list(self._examples), picked or _YOURS
            if picked:
                language.value, passes.value, self._editor.value = self._examples[picked]
                self._question.value = ""
            self._trace = None
            super()._update(change)
            self._answer()
        finally:
            self._busy = False

    def _answer(self, change: object = None) -> None:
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

    def _read(self, language: str) -> Module:
        text = self._editor.value
        try:
            return compile_c(text) if language == _C else parse(text, "editor")
        except ParseError:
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
        module = self._read(language)
        if not module.definitions:
            raise IRLabError("the editor holds no function with a body")
        if not (verification := verify(module)):
            return verification
        _retarget(module, *_TARGETS[target])
        names = split_passes(passes)
        function = self._offer("function", [_ALL, *(function.ref for function in module.definitions)])
        variants = [
            f"{name}<{variant}>" for name in dict.fromkeys(names) if name in VARIANTS for variant in VARIANTS[name][1]
        ]
        variant = self._offer("variant", [_PLAIN, *variants])
        chosen = next((f for f in module.definitions if f.ref == function), module)
        self._trace = optimize(chosen, ",".join(variant if variant.startswith(f"{name}<") else name for name in names))
        return self._trace


def playground(text: str | Module | Function | None = None, passes: str | None = None) -> Playground:
    """An editor with the stepper below it. It starts with your IR or C, or with an example."""
    if isinstance(text, Function):  # its target, attributes and callees are in its module
        return Playground(str(text.module), passes, text.ref)
    return Playground(text if text is None else str(text), passes)
