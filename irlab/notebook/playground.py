"""The playground: an editor, a choice of function, passes, variant and target, and the stepper."""

from importlib.resources import files

import ipywidgets

from irlab.errors import IRLabError
from irlab.history.variants import VARIANTS
from irlab.ir.module import Module
from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.llvm import compile_c
from irlab.notebook.controls import Explorer
from irlab.pipeline import optimize, split_passes

_TARGETS = {
    "as written": (None, None),
    "no target": ("", None),
    "x86-64": ("x86_64-unknown-linux-gnu", "x86-64"),
    "x86-64 with AVX": ("x86_64-unknown-linux-gnu", "x86-64-v3"),
    "NVPTX": ("nvptx64-nvidia-cuda", None),
    "AMDGPU gfx900": ("amdgcn-amd-amdhsa", "gfx900"),
}
_ALL, _PLAIN = "all", "none"


def _examples() -> dict[str, tuple[str, str, str]]:
    """By title: the language, the passes and the text. A file starts with a comment `title: passes`."""
    found = {}
    for file in sorted((files("irlab.notebook") / "examples").iterdir(), key=lambda file: file.name):
        comment, _, text = file.read_text(encoding="utf-8").partition("\n")
        title, _, passes = comment.lstrip(";/ ").partition(": ")
        found[title] = "C" if file.name.endswith(".c") else "LLVM IR", passes, text
    return found


class Playground(Explorer):
    def __init__(self, text: str | None, passes: str | None) -> None:
        self._examples = _examples()
        language, first_passes, first_text = next(iter(self._examples.values()))
        self._busy = False
        choices = {
            "example": list(self._examples),
            "language": [language, "C"],
            "function": [_ALL],
            "passes": ipywidgets.Text(passes or first_passes, description="passes", continuous_update=False),
            "variant": [_PLAIN],
            "target": list(_TARGETS),
        }
        size = {"width": "100%", "height": "18em"}
        self._editor = ipywidgets.Textarea(first_text if text is None else text, layout=size, placeholder="IR or C")
        self._editor.add_class("irlab-editor")
        super().__init__(self._run, choices)
        self.controls["passes"].layout.width = "30em"
        self.controls["passes"].style.description_width = "initial"
        button = ipywidgets.Button(description="Run", button_style="primary")
        button.on_click(self._update)
        font = ipywidgets.HTML("<style>.irlab-editor textarea{font-family:var(--jp-code-font-family)}</style>")
        row, output = self._box.children
        self._box.children = row, self._editor, ipywidgets.HBox([button, font]), output

    def _update(self, change: object = None) -> None:
        if self._busy:  # the playground is setting its own controls
            return
        self._busy = True
        try:
            menu = self.controls["example"]
            if isinstance(change, dict) and change["owner"] is menu:
                example = self._examples[menu.value]
                self.controls["language"].value, self.controls["passes"].value, self._editor.value = example
            super()._update(change)
        finally:
            self._busy = False

    def _offer(self, control: str, options: list[str]) -> str:
        """Change a menu's options, and keep its choice if that is still among them."""
        menu, chosen = self.controls[control], self.controls[control].value
        if list(menu.options) != options:
            menu.options, menu.value = options, chosen if chosen in options else options[0]
        return str(menu.value)

    def _run(self, language: str, passes: str, target: str, **menus: str) -> object:
        module: Module = compile_c(self._editor.value) if language == "C" else parse(self._editor.value, "editor")
        if not module.definitions:
            raise IRLabError("the editor holds no function with a body")
        if not (verification := verify(module)):
            return verification
        module.retarget(*_TARGETS[target])
        names = split_passes(passes)
        function = self._offer("function", [_ALL, *(function.ref for function in module.definitions)])
        variants = [
            f"{name}<{variant}>" for name in dict.fromkeys(names) if name in VARIANTS for variant in VARIANTS[name][1]
        ]
        variant = self._offer("variant", [_PLAIN, *variants])
        chosen = next((f for f in module.definitions if f.ref == function), module)
        return optimize(chosen, ",".join(variant if variant.startswith(f"{name}<") else name for name in names))


def playground(text: str | None = None, passes: str | None = None) -> Playground:
    """An editor with the stepper below it. It starts with your IR, or with an example."""
    return Playground(text if text is None else str(text), passes)
