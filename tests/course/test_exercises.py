import re
from pathlib import Path

import pytest

import irlab
from irlab.course.catalogue import catalogue
from irlab.course.exercise import Code
from irlab.course.launch import START_PAGE
from irlab.ir.predicates import swapped

NOTEBOOKS = Path(__file__).resolve().parents[2] / "notebooks"

every_exercise = pytest.mark.parametrize("exercise", catalogue().values(), ids=catalogue())


@every_exercise
def test_the_solution_passes_and_each_mistake_fails(exercise):
    feedback = exercise.check(exercise.right)
    assert repr(feedback).startswith(f"Exercise {exercise.name}: solved. ")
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
    assert exercise.name in exercise._repr_html_()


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


@every_exercise
def test_the_solution_passes_as_it_is_shown(exercise):
    (shown,) = exercise.solution().evidence
    is_typed_as_python = isinstance(shown, str) and "\n" not in shown
    assert exercise.check(eval(shown) if is_typed_as_python else shown)


def test_a_correct_rule_that_gains_nothing_fails():
    feedback = irlab.exercise("cancel-x").check(lambda c: irlab.build.icmp(swapped(c.predicate), *c.operands[::-1]))
    assert "correct but no better" in feedback.reason
