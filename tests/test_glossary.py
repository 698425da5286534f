"""The glossary against the lessons, which put a new term in italics, and against LLVM's headers."""

import re
from pathlib import Path

import nbformat
import pytest

from .paths import ROOT

MOST_NEW_TERMS = 14  # about a dozen
HEADERS = Path("/usr/include/llvm-22/llvm")
LESSONS = sorted(path for glob in ("0[0-69]*.ipynb", "1[0-24-9]*.ipynb") for path in (ROOT / "notebooks").glob(glob))

every_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def entries():
    lines = (ROOT / "docs" / "glossary.md").read_text(encoding="utf-8").splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("| ")][1:]


def stem(term):
    return re.sub(r"(ed|[es]+)$", "", " ".join(term.lower().replace("`", "").split()))


def spellings(term):
    return {stem(part) for part in re.split(r"[,()]", term)}


def italics(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    prose = re.sub(r"```.*?```|`[^`]*`|\*\*", "", prose, flags=re.DOTALL)
    return {stem(term) for term in re.findall(r"\*([^*]+)\*", prose)}


def test_entries_are_whole_and_in_order():
    assert [entry for entry in entries() if len(entry) != 4 or not all(entry)] == []
    terms = [re.sub(r"[,(].*|`", "", term).lower() for term, *_ in entries()]
    assert terms == sorted(terms)


@every_lesson
def test_each_new_term_is_in_the_glossary_under_its_lesson(path):
    number = str(int(path.name[:2]))
    listed = [spellings(term) for term, _, _, lessons in entries() if number in lessons.split(", ")]
    assert italics(path)
    assert italics(path).difference(*listed) == set()


@every_lesson
def test_a_lesson_brings_about_a_dozen_terms_at_most(path):
    assert len(italics(path)) <= MOST_NEW_TERMS


@pytest.mark.skipif(not HEADERS.is_dir(), reason="needs LLVM 22's headers")
def test_llvm_has_the_names_that_the_glossary_gives():
    folders = ["ADT", "Analysis", "IR", "Passes", "Support", "TargetParser", "Transforms"]
    files = [file for folder in folders for file in (HEADERS / folder).rglob("*.h")]
    files.append(HEADERS / "IR" / "Attributes.inc")
    words = {word for file in files for word in re.findall(r"\w+", file.read_text(encoding="utf-8"))}
    # A name that is private to one .cpp file is given with that file, and is in no header.
    public = " ".join(name for _, _, name, _ in entries() if ".cpp" not in name)
    names = {part for name in re.findall(r"`([\w:]+)`", public) for part in name.split("::")}
    assert names
    assert names - words == set()
