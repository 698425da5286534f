"""`irlab site`: run the lessons, and write each as a page whose steppers work with no kernel and no network."""

import re
import tempfile
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import mistune

from irlab.course.launch import original_lessons, prepare_lessons
from irlab.course.live import build_live
from irlab.course.notebooks import Execution, Notebook, copy_data, read_course, started_kernel
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.views.display import document, without_scripts
from irlab.views.listing import code_block, highlight, python_html
from irlab.views.page import fragment

_CELL_SECONDS = 300
_SETUP = "__import__('irlab')"
_STATIC = "This is a static copy, and its steppers work. Running a cell, moving a control and checking an answer need"
_RUN_HERE = '<a href="live/lab/index.html?path={}">run this page in your browser</a>'
_CHECKS_AN_ANSWER = re.compile(r"\bexercise\([^)]*\)\.check\(")


def build_site(course: Path | None, target: Path, progress: Callable[[str], None], live: bool = False) -> Path:
    """Write a page for each notebook of the students' copy, and return the first one's path."""
    if (live or course) and target.resolve().is_relative_to(lessons := original_lessons(course)):
        raise IRLabError(f"the site needs a folder outside the course, {lessons}")
    with tempfile.TemporaryDirectory() as scratch:
        notebooks = read_course(prepare_lessons(Path(scratch, "lessons"), course))  # only we may read `scratch`
        pages = {notebook.path.name: f"{notebook.path.stem}.html" for notebook in notebooks}
        pages[notebooks[0].path.name] = "index.html"
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise IRLabError(f"cannot make the folder {target}: {error.strerror}") from None
        if course:
            copy_data(notebooks[0], str(target))  # the pictures and files that its lessons link to
        if live:
            build_live(course, target / "live", progress)
        for index, notebook in enumerate(notebooks):
            progress(f"[{index + 1}/{len(notebooks)}] {(name := notebook.path.name)}")
            links = _navigation(notebooks, index, pages)
            remedy = _RUN_HERE.format(quote(name)) if live else "open the lessons with <code>irlab lab</code>"
            body = f'<p class="irlab-aside">{_STATIC} a kernel: {remedy}.</p>{_cells_html(notebook, pages, remedy)}'
            write_file(target / pages[name], document(notebook.title, links + body + links))
    return target / "index.html"


def _navigation(course: list[Notebook], index: int, pages: dict[str, str]) -> str:
    def link(to: int, relation: str, label: str) -> str:
        text = escape(label.format(course[to].title))
        return f'<a rel="{relation}" href="{escape(pages[course[to].path.name])}">{text}</a>'

    links = [link(0, "contents", "All lessons")] if index else []
    links += [link(index - 1, "prev", "← {}")] if index > 1 else []
    links += [link(index + 1, "next", "{} →")] if index + 1 < len(course) else []
    return f'<nav class="irlab-pages">{"".join(links)}</nav>'


class _Prose(mistune.HTMLRenderer):
    def __init__(self, pages: dict[str, str]) -> None:
        super().__init__(escape=False)
        self._pages = pages

    def link(self, text: str, url: str, title: str | None = None) -> str:
        file, mark, anchor = url.partition("#")
        return super().link(text, self._pages.get(file.removeprefix("./"), file) + mark + anchor, title)

    def heading(self, text: str, level: int, **attributes: Any) -> str:
        anchor = re.sub("<[^>]*>", "", text).replace(" ", "-")  # as JupyterLab names it
        return super().heading(text, level, id=anchor)


def _cells_html(notebook: Notebook, pages: dict[str, str], remedy: str) -> str:
    exercise_note = f'<p class="irlab-aside">Checking an answer needs a kernel: {remedy}.</p>'
    markdown = mistune.create_markdown(renderer=_Prose(pages), plugins=["table", "strikethrough"])
    parts = []
    with tempfile.TemporaryDirectory() as scratch, started_kernel(copy_data(notebook, scratch), _SETUP) as kernel:
        for number, cell in enumerate(notebook.cells, 1):
            if cell.kind == "markdown":
                parts.append(f'<div class="irlab-prose">{markdown(cell.source)}</div>')
            elif cell.kind == "code":
                execution = kernel.run(cell.source, _CELL_SECONDS)
                if execution.lost_kernel or (execution.error and not cell.may_raise):
                    raise IRLabError(f"cell {number} of {notebook.path.name} failed: {execution.error}")
                parts.append(f'<div class="irlab-input">{_source_html(cell.source)}</div>')
                parts.append(exercise_note if _CHECKS_AN_ANSWER.search(cell.source) else _outputs_html(execution))
    return "\n".join(parts)


def _source_html(source: str) -> str:
    if not source.startswith("%%"):
        return python_html(source)
    magic, *lines = source.splitlines()
    draw = highlight if magic.startswith("%%llvm") else escape
    return fragment(code_block("\n".join([escape(magic), *map(draw, lines)])))


def _outputs_html(execution: Execution) -> str:
    def html(output: dict[str, str]) -> str:
        text = output.get("printed") or output.get("text/plain", "")
        markup = without_scripts(output.get("text/html", ""), keep_steps=True)  # the page has the script once
        return markup or output.get("image/svg+xml") or f"<pre>{escape(text)}</pre>"

    outputs = [output for output in execution.outputs if output.get("text/html") != ""]  # not the controls themselves
    outputs += [{"text/plain": execution.error}] if execution.error else []
    return "".join(f'<div class="irlab-output">{html(output)}</div>' for output in outputs)
