"""Each rule of the book is proved at each width at which it may fire, and agrees with LLVM 22."""

import subprocess
import sys
from collections import Counter
from itertools import islice

import pytest

import irlab
from irlab.ir import I1
from irlab.llvm.tools import differences
from irlab.passes.instcombine import book
from irlab.passes.instcombine.language.examples import _functions
from irlab.passes.instcombine.language.proofs import prove_case
from irlab.passes.instcombine.language.syntax import patterns, read

PATTERNS = {name: list(patterns(*read(text))) for name, text in book.ENTRIES.items()}


def constants(pattern, widths):
    """() stands for all constants at once. Dividing by an unknown is too hard for that, but powers of two are few."""
    return [(1 << n,) for n in range(widths[-1])] if "is_power_of_two(C)" in pattern.preconditions else [()]


@pytest.mark.parametrize("name", PATTERNS)
def test_the_rule_is_proved(name):
    fires = False
    for pattern in (pattern for pattern in PATTERNS[name] if "false" not in pattern.preconditions):
        assert not pattern.guarded, "a guard on a value would need the solver at run time"
        uses = Counter(operand for shape in pattern.target for operand in shape.operands if operand[0] == "%")
        assert max(uses.values(), default=1) == 1, "each use of undef may differ"
        for widths in pattern.choices(tuple(book.WIDTHS)):
            for values in constants(pattern, widths):
                proof = prove_case(pattern, widths, values, 120)
                assert proof, (widths, values, proof)
                fires |= not proof.is_vacuous
    assert fires or name.endswith(("-by-zero", "-poison")), "only to divide by zero or poison is always undefined"


def test_the_file_holds_nothing_but_rules_with_names_of_their_own():
    lines = [line for line in book._TEXT.splitlines() if line and line[0] != ";"]
    assert "\n".join(lines) == "\n".join(f"{name}:{text}" for name, text in book.ENTRIES.items())


def fired(trace):
    return {trace.steps[step.parent].name for step in trace.steps if step.kind == "edit"}


@pytest.fixture(scope="module")
def examples():
    """For each rule, an input on which it fires."""
    found = {}
    for name, cases in PATTERNS.items():
        inputs = (function for pattern in cases for function in _functions([pattern], "", I1))
        traces = ((function, irlab.optimize(function, "instcombine")) for function in islice(inputs, 100))
        found[name] = next(((function, trace) for function, trace in traces if name in fired(trace)), None)
    return found


def test_no_rule_is_hidden_by_an_earlier_one(examples):
    assert [name for name, found in examples.items() if not found] == []


def test_llvm_makes_the_same_of_each_example(examples, opt):
    text = "\n".join(str(function).replace("@f(", f'@"{name}"(') for name, (function, _) in examples.items())
    theirs = irlab.parse(opt(text, "-S", "-passes=instcombine").stdout)
    differ = {name: differences(trace.result["f"], theirs[name]) for name, (_, trace) in examples.items()}
    assert {name: lines for name, lines in differ.items() if lines} == {}


@pytest.mark.parametrize(("type", "folds"), [("i32", True), ("<vscale x 2 x i8>", True), ("i33", False)])
def test_the_book_fires_only_where_it_is_proved(type, folds):
    module = irlab.parse(f"define {type} @f({type} %x) {{\n%r = sub {type} %x, %x\nret {type} %r }}")
    assert ("sub" not in str(irlab.optimize(module, "instcombine").result)) == folds


def test_source_shows_a_rule_of_the_book_as_text_that_is_a_rule():
    text = irlab.source("mul-power-of-two").text
    assert irlab.rule("copy", text.partition(":")[2]).prove(widths=[4])


def test_the_book_needs_no_solver():
    module = "define i8 @f(i8 %x) { %r = mul i8 %x, 4 ret i8 %r }"
    run = f"result = irlab.optimize(irlab.parse({module!r}), 'instcombine').result"
    program = f"import irlab, sys; {run}; assert 'shl' in str(result) and 'z3' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_constant_that_folding_made_is_the_same_operand_as_its_equal():
    module = irlab.parse("define i8 @f(i1 %c) {\n%a = add i8 2, 3\n%r = select i1 %c, i8 %a, i8 5\nret i8 %r\n}")
    assert "ret i8 5" in str(irlab.optimize(module, "instcombine").result)
