import random

import pytest

import irlab
from irlab.cli import main
from irlab.passes.pipeline import Trace
from tests.paths import CASES, DATA

FAULTY = "load-store-vectorizer<llvm22-offsets>"
NUMBERED = """
@unused = global i32 0
define i32 @other(i32 %0) { ret i32 %0 }
define i32 @f(i32 %0, i32 %1, i1 %2) {
  %4 = add nsw i32 %0, %1
  br i1 %2, label %5, label %8
5:
  %6 = mul nuw i32 %4, 3
  %7 = udiv exact i32 %6, 7
  br label %8
8:
  %9 = phi i32 [ %4, %3 ], [ %7, %5 ]
  ret i32 %9
}"""
SMALLEST = "define i32 @f() {\n  %1 = udiv i32 0, 7\n  ret i32 0\n}"


def reduce(module, test):
    return irlab.reduce(module, test, progress=lambda line: None)


def has_division(module):
    return any(instruction.opcode == "udiv" for instruction in module["f"].instructions())


def test_functions_blocks_instructions_arguments_and_flags_go_and_the_input_stays():
    module, lines = irlab.parse(NUMBERED), []
    trace = irlab.reduce(module, has_division, lines.append)
    assert str(trace.result).strip() == SMALLEST
    assert str(module) == str(irlab.parse(NUMBERED))
    assert lines[-1].startswith("instructions left: 2 ")


def test_each_step_is_an_accepted_module_and_can_be_stepped(tmp_path):
    trace = reduce(irlab.parse(NUMBERED), has_division)
    listing = trace.listings["f"]
    for index, step in enumerate(trace.steps):
        if step.function == "f":
            listing = listing.edited(step.changes)
            assert listing.lines == trace.listing_at(index).lines
            assert irlab.verify(trace.function_at(index)) and "udiv" in str(listing)
    trace.save(tmp_path / "steps.html")
    assert "- %4 = add" in trace.explain()


def test_an_interrupt_gives_the_smallest_so_far():
    accepted = []

    def test(module):
        if len(accepted) == 3:
            raise KeyboardInterrupt
        accepted.extend([str(module)] * has_division(module))
        return has_division(module)

    trace = reduce(irlab.parse(NUMBERED), test)
    assert str(trace.result) == accepted[-1] != accepted[0]
    assert "Interrupted" in repr(trace)


def test_the_input_must_pass_the_test():
    with pytest.raises(irlab.IRLabError, match="the test says no"):
        reduce(irlab.parse(NUMBERED), lambda module: False)
    with pytest.raises(irlab.IRLabError, match="finds no fault"):
        reduce(irlab.parse(NUMBERED), "instcombine")
    with pytest.raises(ZeroDivisionError):
        reduce(irlab.parse(NUMBERED), lambda module: 1 / 0)


def test_a_crash_and_invalid_ir_are_faults_and_one_does_not_become_the_other():
    @irlab.function_pass("two-bugs")
    def two_bugs(function, trace):
        if any(instruction.opcode == "udiv" for instruction in function.instructions()):
            raise KeyError
        function.entry.terminator.erase()

    source = irlab.parse(NUMBERED.replace("define i32 @other(i32 %0) { ret i32 %0 }", ""))
    assert str(reduce(source, "two-bugs").result).strip() == SMALLEST
    small = reduce(irlab.parse(NUMBERED.replace("udiv exact", "sub")), "two-bugs").result
    assert [len(list(function.instructions())) for function in small.definitions] == [1]


@pytest.mark.parametrize("passes", [FAULTY, "opt:load-store-vectorizer"])
def test_the_command_prints_a_smaller_miscompile(passes, capfd, llvm_tool):
    if passes.startswith("opt:"):
        llvm_tool("opt")
    file = CASES / "lsv" / "miscompile_flag_proof.ll"
    assert main(["reduce", "-mtriple=x86_64-unknown-linux-gnu", f"-passes={passes}", str(file)]) == 0
    small = irlab.parse(capfd.readouterr().out)
    assert len(small.definitions) == 1 and len(list(small.definitions[0].instructions())) <= 9
    assert irlab.optimize(small, passes).check().first_bad is not None


def test_a_pipeline_that_opt_refuses_is_no_crash(llvm_tool):
    llvm_tool("opt")
    with pytest.raises(irlab.IRLabError, match="unknown pass name"):
        reduce(irlab.parse(NUMBERED), "opt:no-such-pass")


@pytest.mark.parametrize("name", ["c.O2g.ll", "cpp.O0.ll"])
def test_llvm_accepts_what_is_kept(name, opt):
    chance, kept = random.Random(1), []

    def test(module):
        if len(kept) == 4:
            raise KeyboardInterrupt
        if is_kept := not kept or (len(str(module)) > 0.7 * len(kept[-1]) and chance.random() < 0.3):
            kept.append(str(module))
        return is_kept

    reduce(irlab.load(DATA / "clang" / name), test)
    assert [opt(text, "-disable-output").stderr for text in kept] == [""] * 4


def test_an_edit_after_which_a_run_may_never_end_is_a_fault():
    @irlab.function_pass("spin")
    def spin(function, trace):
        for block in function.blocks:
            if block in block.successors:
                irlab.replace_terminator(block, irlab.build.br(block))

    source = "define i8 @f(i8 %x) { e: br label %l l: br i1 false, label %l, label %d d: ret i8 0 }"
    assert not reduce(irlab.parse(source), "spin").result["f"].arguments


def test_only_the_guilty_pass_is_proved_again(monkeypatch):
    @irlab.function_pass("drop-division")
    def drop_division(function, trace):
        for instruction in [each for each in function.instructions() if each.opcode == "udiv"]:
            irlab.replace_instruction(instruction, instruction.operands[0])
            trace.edit("drop a division")

    def check(trace, step, **options):
        proved.add(trace.steps[step - 1].text)
        return real_check(trace, step, **options)

    proved, real_check = set(), Trace.check
    monkeypatch.setattr(Trace, "check", check)
    module = irlab.parse("define i8 @f(i8 %x) {\n%dead = add i8 %x, 1\n%r = udiv i8 %x, 3\nret i8 %r\n}")
    assert has_division(reduce(module, "dce,drop-division").result) and proved == {"drop a division"}
