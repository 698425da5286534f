"""Every rule of InstCombine is proved, and every legality guard is shown to be needed."""

import ast
from pathlib import Path

import pytest

import irlab
from irlab.passes import instcombine as package
from irlab.passes.instcombine import RULES, instcombine
from irlab.passes.instcombine.rule import Decisions
from irlab.passes.instcombine.variants import as_reviewed
from irlab.trace.recorder import Recorder

CASES = Path(__file__).parents[2] / "data" / "cases" / "shuffle"
ARGUMENTS = "i8 %x, i8 %y, i1 %p, <2 x i8> %n, <4 x i8> %w, <4 x i8> %v, <vscale x 2 x i8> %s, i32 %i"
RULE = {rule.name: rule for rule in RULES}


def function(result, *lines):
    return "\n".join([f"define {result} @f({ARGUMENTS}) {{", *lines, f"ret {result} %r", "}"])


def compare(left, predicate, right):
    return function("i1", f"%t = {left}", f"%r = icmp {predicate} i8 %t, {right}")


def masked(left, mask):
    return function("i8", f"%t = {left}", f"%r = and i8 %t, {mask}")


def count_compare(intrinsic, bit, bound):
    count = f"%c = call i8 @llvm.{intrinsic}.i8(i8 %t, i1 false)"
    return function("i1", f"%t = or i8 %x, {bit}", count, f"%r = icmp eq i8 %c, {bound}")


def move(source, lane, type, base):
    return function(
        type, f"%e = extractelement {source}, i32 {lane}", f"%r = insertelement {type} {base}, i8 %e, i32 1"
    )


def lane_of_shuffle(lane):
    shuffle = "%t = shufflevector <4 x i8> %w, <4 x i8> %v, <3 x i32> <i32 6, i32 1, i32 poison>"
    return function("i8", shuffle, f"%r = extractelement <3 x i8> %t, i32 {lane}")


def case(name):
    return (CASES / f"{name}.ll").read_text()


FIRES_ON = {
    "fold-constants": [function("i8", "%r = mul i8 100, 3"), function("i1", "%r = icmp slt i8 -1, 0")],
    "operand-order": [function("i8", "%r = add i8 7, %x"), function("i1", "%r = icmp ult i8 7, %x")],
    "canonical-predicate": [compare("xor i8 %x, %y", *rest) for rest in [("sle", 40), ("ult", 1), ("uge", 0)]],
    "invert-predicate": [function("i8", "%c = icmp sle i8 %x, %y", "%r = select i1 %c, i8 %x, i8 3")],
    "icmp-add-no-wrap": [
        compare("add nsw i8 %x, 7", "slt", 40),
        compare("add nuw i8 %x, 7", "ugt", 40),
        compare("add nsw i8 %x, 7", "slt", -125),
    ],
    "icmp-add-wrapping": [compare("add i8 %x, 7", "eq", 3), compare("add i8 %x, 5", "ult", 5)],
    "count-compare": [count_compare("cttz", 4, 3), count_compare("ctlz", 64, 2)],
    "known-compare": [compare("or i8 %x, 1", "eq", 6), compare("and i8 %x, 15", "slt", 9)],
    "known-mask": [masked("or i8 %x, 5", 5), masked("lshr i8 %x, 4", 15)],
    "disjoint-or": [function("i8", "%t = shl i8 %x, 3", f"%r = {opcode} i8 %t, 5") for opcode in ("add", "or")],
    "inserts-to-shuffle": [
        move("<4 x i8> %v", 3, "<4 x i8>", "%w"),
        move("<2 x i8> %n", 0, "<4 x i8>", "%w"),
        move("<2 x i8> %n", 0, "<4 x i8>", "poison"),
    ],
    "extract-from-shuffle": [lane_of_shuffle(lane) for lane in range(3)],
    "trim-mask": [lane_of_shuffle(1)],
}

# For each guard, by name: the rule, and an input that it must turn away.
LEGALITY = {
    "users-can-swap": (
        "invert-predicate",
        function("i1", "%c = icmp ne i8 %x, %y", "%d = trunc i8 %x to i1", "%r = select i1 %p, i1 %c, i1 %d"),
    ),
    "ordered-predicate": ("icmp-add-no-wrap", compare("add nuw i8 %x, 7", "eq", 3)),
    "no-wrap-flag": ("icmp-add-no-wrap", compare("add nuw i8 %x, 7", "slt", 40)),
    "bound-fits": ("icmp-add-no-wrap", compare("add nsw i8 %x, 7", "slt", -125)),
    "counts-agree": ("count-compare", count_compare("cttz", 4, 2)),
    "bits-decide": ("known-compare", compare("or i8 %x, 1", "eq", 7)),
    "same-sign": ("known-compare", compare("or i8 %x, 1", "slt", 9)),
    "kept-bits-known": ("known-mask", masked("or i8 %x, 5", 7)),
    "cleared-bits-zero": ("known-mask", masked("lshr i8 %x, 4", 7)),
    "no-common-bits": ("disjoint-or", function("i8", "%r = add i8 %x, 5")),
    "fixed-insert": (
        "inserts-to-shuffle",
        move("<2 x i8> %n", 0, "<vscale x 2 x i8>", "poison"),
    ),
    "same-lane-count": ("inserts-to-shuffle", move("<4 x i8> %w", 3, "<2 x i8>", "%n")),
    "source-narrower": ("inserts-to-shuffle", move("<4 x i8> %w", 3, "<2 x i8>", "%n")),
    "extract-widened": ("inserts-to-shuffle", case("source_other_block")),
    "ordinary-instruction": ("inserts-to-shuffle", case("source_phi_not_last")),
    "same-block": ("inserts-to-shuffle", case("source_invoke")),
    "fixed-shuffle": (
        "trim-mask",
        function(
            "i8",
            "%t = shufflevector <vscale x 2 x i8> %s, <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer",
            "%r = extractelement <vscale x 2 x i8> %t, i32 0",
        ),
    ),
    "users-read-known-lanes": ("trim-mask", lane_of_shuffle("%i")),
}
# LLVM 22's placement gives up before this guard is reached.
DECISIONS = {"extract-widened": Decisions(place_widening=as_reviewed)}

# These find the parts that the result is built from: past a false one there is no rewrite to judge.
MATCHING = {
    "all-constant", "constant-operand", "add-of-constant", "range-is-one-compare", "compares-a-count",
    "constant-mask", "moves-a-lane", "lane-of-shuffle", "lane-in-mask",
}  # fmt: skip
# These only ask whether a correct rewrite gains anything.
PROFIT = {
    "operand-rank", "simpler-predicate", "negated-predicate", "one-use", "last-insert",
    "unread-lane",
}  # fmt: skip
# Only variants ask these.
HISTORICAL = {"not-a-phi", "is-instruction"}


class Forcing(Recorder):
    """Says yes to the check with this name."""

    def __init__(self, guard):
        super().__init__()
        self.guard, self.forced = guard, False

    def check(self, condition, statement, about=None, detail="", name="", role="guard"):
        if condition or name != self.guard:
            return bool(condition)
        self.forced = True
        return True


def outcome(text, name, recorder, decisions):
    """What running one rule alone does to `@f`."""
    target = irlab.parse(text)["f"]
    recorder.focus(target)
    try:
        instcombine(target, recorder, decisions, [RULE[name]])
    except irlab.IRLabError as error:
        if "cannot replace" in str(error):  # the editing API turns away a value of another type
            return "invalid"
        assert "does not settle" in str(error)
    if not irlab.verify(target):
        return "invalid"
    if str(target) == str(irlab.parse(text)["f"]):
        return "right"
    proof = irlab.prove(irlab.parse(text)["f"], target)
    return "right" if proof else "refuted" if proof.counterexample else "unknown"


@pytest.mark.parametrize("name", RULE)
def test_the_rule_fires_and_is_proved(name):
    assert FIRES_ON.get(name), "every rule needs an input to be proved on"
    for text in FIRES_ON[name]:
        source, target = irlab.parse(text)["f"], irlab.parse(text)["f"]
        instcombine(target, Recorder(), rules=[RULE[name]])
        assert str(target) != str(source)
        assert irlab.prove(source, target)


@pytest.mark.parametrize("guard", LEGALITY)
def test_the_rule_is_wrong_without_the_guard(guard):
    name, text = LEGALITY[guard]
    decisions, forcing = DECISIONS.get(guard, Decisions()), Forcing(guard)
    assert outcome(text, name, Recorder(), decisions) == "right"
    assert outcome(text, name, forcing, decisions) in ("refuted", "invalid")
    assert forcing.forced


def checks_in(paths):
    """The name of each `trace.check`, or its source if it has none."""
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("trace.check"):
                yield next((word.value.value for word in node.keywords if word.arg == "name"), ast.unparse(node))


def test_every_check_is_tested_or_is_listed_as_not_about_legality():
    assert set(checks_in(Path(package.__file__).parent.glob("*.py"))) == {*LEGALITY, *MATCHING, *PROFIT, *HISTORICAL}
