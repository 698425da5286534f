"""What lessons 0 to 4 say in prose, tried on their own cells, also after the edits that they invite."""

import ast

import nbformat
import pytest

import irlab

from .paths import ROOT


class Sitting:
    """Runs chosen cells of a lesson in this process."""

    def __init__(self, prefix):
        (path,) = (ROOT / "notebooks").glob(f"{prefix}*.ipynb")
        self.cells = nbformat.read(path, as_version=4).cells
        self.names = {"irlab": irlab}

    def find(self, text):
        return next(index for index, cell in enumerate(self.cells) if text in cell.source)

    def run(self, text, edit=("", "")):
        """The last value of the first cell that holds `text`."""
        source = self.cells[self.find(text)].source
        assert edit[0] in source
        return self.execute(source.replace(*edit))

    def run_section(self, heading, next_heading):
        cells = self.cells[self.find(heading) : self.find(next_heading)]
        return [self.execute(cell.source) for cell in cells if cell.cell_type == "code"]

    def define(self, text):
        """Run a cell without its last statement, which shows a control or a table."""
        *statements, _ = ast.parse(self.cells[self.find(text)].source).body
        exec(ast.unparse(statements), self.names)

    def execute(self, source):
        if source.startswith("%%llvm"):
            magic, _, ir = source.partition("\n")
            self.names[magic.split()[1]] = irlab.parse(ir)
            return None
        *statements, last = ast.parse(source).body
        exec(ast.unparse(statements), self.names)
        if isinstance(last, ast.Expr):
            return eval(ast.unparse(last), self.names)
        return exec(ast.unparse(last), self.names)


def test_the_compare_has_the_sign():
    primer = Sitting("00-your")
    primer.run("%%llvm picking")
    primer.define("def pick")
    assert [primer.names["pick"](compare).value for compare in ("sgt", "ugt")] == [5, -1]


def test_a_slot_that_does_not_escape_need_not_be_promotable():
    lesson = Sitting("01")
    lesson.define("def promote")
    promote, choices = lesson.names["promote"], lesson.names["choices"]
    kept = [name for name, line in choices.items() if "alloca" in str(promote(line).result)]
    assert kept == ["inspect(&x)", "read one byte of x"]


def test_doubling_is_warned_of_until_noundef_rules_undef_out():
    lesson = Sitting("02")
    lesson.run("%%llvm doubling")
    warned, clean = lesson.run("irlab.prove(doubling"), lesson.run("defined = ")
    assert warned and "undef" in warned.headline
    assert ["%x" in warning for warning in warned.warnings] == [True]
    assert clean and clean.warnings == []


BY_HAND = ("## Then what is", "## The code that decides")


@pytest.mark.parametrize(
    ("edit", "built"),
    [
        (("", ""), "slt i32 %n, 87"),
        (("%n.next, 90", "%n.next, 50"), "slt i32 %n, 47"),
        (("%n, 3", "%n, -8"), "slt i32 %n, 98"),
        (("slt", "sgt"), "sgt i32 %n, 87"),
    ],
)
def test_the_fold_by_hand_follows_the_loop(edit, built):
    lesson = Sitting("03")
    lesson.run("%%llvm loop", edit)
    lesson.run_section(*BY_HAND)
    assert f"%more = icmp {built}" in str(lesson.names["count"])
    assert str(lesson.names["count"]) == str(lesson.names["by_pass"])


def test_only_the_fold_by_hand_goes_ahead_without_the_flag():
    lesson = Sitting("03")
    lesson.run("%%llvm loop", ("add nsw", "add"))
    lesson.run_section(*BY_HAND)
    assert [lesson.names[name]["more"].operands[0].name for name in ("count", "by_pass")] == ["n", "n.next"]


def test_the_patched_pass_is_shown_and_keeps_the_compare():
    lesson = Sitting("03")
    lesson.run("%%llvm loop")
    assert "%more = icmp slt i32 %n.next, 90" in str(lesson.run("patched = ").result)


def test_the_old_code_already_placed_the_shuffle_of_an_argument():
    lesson = Sitting("04")
    lesson.run("%%llvm phis")
    lesson.run("def case")
    lesson.define("strategies = ")
    argument, strategies = lesson.names["inputs"]["an argument"], lesson.names["strategies"]
    (result,) = {str(irlab.optimize(argument, passes).result) for passes in strategies.values()}
    assert "insertelement" not in result
