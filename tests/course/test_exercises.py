import ast
import re
from pathlib import Path

import pytest

import irlab
from irlab.course.exercise import Code, Exercise, catalogue
from irlab.course.judges import without, write_ir
from irlab.course.launch import START_PAGE
from irlab.course.notebooks import read_course
from irlab.ir.predicates import swapped

NOTEBOOKS = Path(__file__).resolve().parents[2] / "notebooks"

every_exercise = pytest.mark.parametrize("exercise", catalogue().values(), ids=catalogue())


@every_exercise
def test_each_mistake_fails(exercise):
    assert exercise.wrong
    for answer in exercise.wrong:
        feedback = exercise.check(answer)
        assert repr(feedback).startswith(f"Exercise {exercise.name}: wrong. ")
        assert not re.search("raised|cannot use", feedback.reason), "a mistake should fail on its merits"
        assert "Wrong." in feedback._repr_html_()


@every_exercise
def test_a_blank_is_not_yet_and_nonsense_is_feedback(exercise):
    assert repr(exercise.check(...)).startswith(f"Exercise {exercise.name}: not yet. ")
    for answer in (None, 1e9, "what?", [[]], object(), lambda: 0):
        assert exercise.check(answer).status == "wrong"


@every_exercise
def test_hints_come_one_at_a_time(exercise):
    assert [exercise.hint().text for _ in range(len(exercise.hints) + 1)] == [*exercise.hints, exercise.hints[-1]]
    assert exercise.solution()._repr_html_()
    assert [note.text for note in exercise.hint().evidence] == exercise.hints[:-1]
    assert exercise.name in exercise._repr_html_()
    assert exercise._repr_html_().count("<details>") == len(exercise.hints)
    assert ".hint()` in a new cell" in repr(exercise.check(...))


def test_the_lessons_set_every_exercise():
    text = "".join(path.read_text(encoding="utf-8") for path in NOTEBOOKS.glob("*.ipynb") if path.name != START_PAGE)
    assert set(re.findall(r'irlab\.exercise\(\\"([\w-]+)\\"\)\.check', text)) == set(catalogue())


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(irlab.IRLabError, match="did you mean 'cancel-x'"):
        irlab.exercise("cancel-y")


@pytest.mark.parametrize("form", [str, irlab.parse, lambda text: irlab.parse(text)["g"]])
def test_another_correct_answer_passes_in_any_form(form):
    text = "define i1 @g(i8 %v) {\n%a = icmp uge i8 %v, 236\nret i1 %a\n}"
    assert irlab.exercise("fold-without-a-flag").check(form(text))


def test_a_wrong_rule_gets_the_instance_and_a_counterexample():
    exercise = irlab.exercise("cancel-x")
    text = repr(exercise.check(exercise.wrong[0]))
    assert "%sum = add i8 %x, %y" in text
    assert "Counterexample" in text


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("...", "not yet", "changes none"),
        ("return compare", "not yet", "changes none"),
        ("return 1 / 0", "wrong", "ZeroDivisionError"),
        ("return 'sgt'", "wrong", "not a str"),
        ("return True", "wrong", "Counterexample"),
        ("return compare.operands[0]", "wrong", "cannot replace"),
        ("return irlab.build.icmp('>', *compare.operands)", "wrong", "cannot use"),
    ],
)
def test_rules_that_misbehave(body, status, words):
    feedback = irlab.exercise("cancel-x").check(Code(f"def rule(compare): {body}"))
    assert feedback.status == status
    assert words in repr(feedback)


CELLS = [source for lesson in read_course(NOTEBOOKS) for source in lesson.code.values()]


@every_exercise
def test_the_solution_passes_when_pasted_over_its_stub(exercise):
    (cell,) = (source for source in CELLS if f'irlab.exercise("{exercise.name}").check(' in source)
    *stub, check = ast.parse(cell).body
    (shown,), scope = exercise.solution().evidence, {"irlab": irlab}
    if stub:
        exec(repr(shown), scope)
        pasted = ast.unparse(check)
    elif '"""' in cell:
        pasted = cell.replace("...", shown)
    else:
        pasted = f"{ast.unparse(check.value.func)}({shown})"
    assert repr(eval(pasted, scope)).startswith(f"Exercise {exercise.name}: solved. ")


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("follow-the-poison", ["0", "Poison", "20", "undefined"]),
        ("predict-the-addrec", "{30,+,15}"),
        ("predict-the-fold", "sgt -8"),
        ("name-the-pass", "CorrelatedValuePropagationPass"),
        ("strengthen-the-invariant", "%wide' == zext(%i, 16) and ule(%i, %end') and %i & 3 == 0"),
        ("predict-the-flags", ["false", "true"]),
        ("who-dominates", "{%entry, %head, %join, %last}"),
        ("cut-the-chain", lambda *chain: tuple(irlab.exercise("cut-the-chain").right(*chain))),
    ],
)
def test_the_right_answer_may_be_spelt_otherwise(name, answer):
    assert irlab.exercise(name).check(answer)


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("who-dominates", {"entry", "haed"}, "did you mean 'head'"),
        ("predict-the-loners", {"at.i"}, "'at.i'"),
        ("follow-the-poison", [0, "posion", 20, "UB"], "each a number"),
        ("predict-the-addrec", {30, 15}, "[a number, a number]"),
        ("predict-the-fold", ["sgr", -8], "not a predicate"),
        ("predict-the-fold", ["sgt", 248], "signed"),
        ("predict-the-bits", ["000000xx", "0000xx00", "000xxx01"], "each `0`, `1` or `?`"),
        ("where-it-holds", lambda *_: "no", "True or False"),
        ("demand-through-a-shuffle", lambda *_: (0, 1), "two sets"),
    ],
)
def test_a_fault_of_form_is_called_one(name, answer, words):
    reason = irlab.exercise(name).check(answer).reason
    assert "not in a form" in reason and words in reason


def test_missing_names_are_counted():
    assert "3 are missing" in irlab.exercise("predict-the-loners").check(set()).reason
    assert "1 is missing" in irlab.exercise("predict-the-loners").check({"b", "c"}).reason


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("needless-phi", lambda phi: irlab.build.binary("add", phi.operands[0], 0), "no better"),
        ("check-only-the-start", irlab.exercise("check-only-the-start").wrong[4], "no better"),
        (
            "fold-without-a-flag",
            irlab.exercise("fold-without-a-flag").given
            + "define i1 @tgt(i8 %x) { %r = call i1 @src(i8 %x) ret i1 %r }",
            "leaves work to `@src`",
        ),
        ("merge-by-hand", irlab.exercise("merge-by-hand").wrong[1], "not what the task asks"),
    ],
)
def test_moving_the_work_elsewhere_gains_nothing(name, answer, words):
    assert words in irlab.exercise(name).check(answer).reason


def test_a_correct_rule_that_gains_nothing_fails():
    feedback = irlab.exercise("cancel-x").check(lambda c: irlab.build.icmp(swapped(c.predicate), *c.operands[::-1]))
    assert "correct but no better" in feedback.reason


def test_a_loop_that_goes_wrong_late_is_not_solved():
    late = """entry: br label %loop
        loop: %i = phi i8 [0, %entry], [%next, %loop]  %sum = phi i8 [0, %entry], [%more, %loop]
        %next = add i8 %i, 1  %more = add i8 %sum, 3  %done = icmp eq i8 %i, %x  br i1 %done, label %end, label %loop
        end: %odd = icmp eq i8 %i, 77  %r = select i1 %odd, i8 0, i8 %sum  ret i8 %r"""
    judge = write_ir("define i8 @src(i8 noundef %x) { %r = mul i8 %x, 3 ret i8 %r }", without("mul"))
    assert not Exercise(name="triple", task="", judge=judge).check(late)
