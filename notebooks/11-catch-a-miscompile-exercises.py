"""Exercises for "Catch a miscompile"."""

from functools import cache
from itertools import product

from irlab.course.exercise import Code, Exercise, Judge, Wrong
from irlab.course.judges import WrongForm, ask, predict_names
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.python_values import POISON
from irlab.semantics.interpreter.run import evaluate

FAULTY = "load-store-vectorizer<llvm22-offsets>"
WIDTH = 4

_PAIR = """
target triple = "x86_64-unknown-linux-gnu"
declare void @llvm.assume(i1)

define i32 @f(ptr %tab, i8 %k) {{
  {promise}
  %i = {first}
  %j = {second}
  %wi = zext i8 %i to i64
  %wj = zext i8 %j to i64
  %p = getelementptr i32, ptr %tab, i64 %wi
  %q = getelementptr i32, ptr %tab, i64 %wj
  %x = load i32, ptr %p, align 8
  %y = load i32, ptr %q, align 4
  %r = sub i32 %y, %x
  ret i32 %r
}}"""
_SMALL = "%small = icmp ult i8 %k, 32  call void @llvm.assume(i1 %small)"
_SUSPECTS = {
    "a": ("add i8 %k, 2", "add nuw i8 %k, 3"),
    "b": ("add i8 %k, 3", "add nuw i8 %k, 2"),
    "c": ("add nuw i8 %k, 3", "add nuw i8 %k, 2"),
    "d": ("add i8 %k, 3", "add i8 %k, 2"),
}
_INDICES = " ".join(f"%{name}.i = {i} %{name}.j = {j}" for name, (i, j) in _SUSPECTS.items())


@cache
def _miscompiled() -> set[str]:
    """Of the suspects, those whose trace has an edit with a counterexample."""
    found = set()
    for name, (first, second) in _SUSPECTS.items():
        module = parse(_PAIR.format(promise="", first=first, second=second))
        if optimize(module, FAULTY).check().first_bad is not None:
            found.add(name)
    return found


def _judge_narrow_product(distance: object) -> str:
    if type(distance) is not int or not 1 <= distance <= 127:
        raise WrongForm("Give a whole number from 1 to 127.")
    module = parse(_PAIR.format(promise=_SMALL, first="add i8 %k, 0", second=f"add i8 %k, {distance}"))
    trace = optimize(module, FAULTY)
    if not any(step.changes for step in trace.steps):
        raise Wrong("The pass leaves these two loads alone.", trace.why_not("%x", "%y"))
    if (check := trace.check()).first_bad is None:
        raise Wrong("The pass merges these two loads, but it makes no mistake that the prover can find.")
    return check.headline


@cache
def _indices(constant: int, flag: str, signed: bool) -> dict[int, int]:
    """For each k, what the interpreter gives for the extended `k + constant`, unless that is poison."""
    extend = "sext" if signed else "zext"
    body = f"%i = add {flag} i{WIDTH} %k, {constant} %w = {extend} i{WIDTH} %i to i64 ret i64 %w"
    module = parse(f"define i64 @f(i{WIDTH} %k) {{ {body} }}")
    least = -(1 << WIDTH - 1) if signed else 0
    program = Program(module)
    values = {k: evaluate(program, module["f"], (k,)).value for k in range(least, least + (1 << WIDTH))}
    return {k: value for k, value in values.items() if value is not POISON}


def write_guard(signed: bool) -> Judge:
    """The answer must say yes exactly where two extended indices are `b - a` apart for every k."""
    flag, half = "nsw" if signed else "nuw", 1 << WIDTH - 1
    constants = range(-half if signed else 0, half)
    cases = [case for case in product(constants, constants, (False, True), (False, True)) if case[0] != case[1]]

    def judge(guard: object) -> str:
        allowed, refused = 0, []
        for a, b, a_flag, b_flag in cases:
            says_yes = ask(guard, a, b, a_flag, b_flag, yes_or_no=True)
            first, second = _indices(a, flag * a_flag, signed), _indices(b, flag * b_flag, signed)
            k = next((k for k in first if k in second and second[k] - first[k] != b - a), None)
            call = f"`guard({a}, {b}, {a_flag}, {b_flag})`"
            if says_yes and k is not None:
                raise Wrong(
                    f"The guard is not sound. {call} says yes, but for k = {k} the indices are {first[k]} and "
                    f"{second[k]}: the distance is {second[k] - first[k]}, not {b - a}."
                )
            allowed += bool(says_yes)
            refused += [call] if not says_yes and k is None else []
        if refused:
            raise Wrong(
                f"The guard is sound, but allows only {allowed} of the {allowed + len(refused)} good pairs. "
                f"{refused[0]} says no, though the distance is right for every k."
            )
        return f"The guard is sound on all {len(cases)} pairs of indices, and allows each of the {allowed} good ones."

    return judge


def _guard(flag: str, condition: str) -> Code:
    return Code(f"""
        def {"signed_guard" if flag == "nsw" else "guard"}(a, b, a_{flag}, b_{flag}):
            return {condition}""")


EXERCISES = [
    Exercise(
        name="predict-the-victims",
        task="Here are four pairs of indices, `a` to `d`. For each, a function of its own loads the `i32`s "
        "`tab[zext i]` and then `tab[zext j]`, on x86-64. Which does `<llvm22-offsets>` miscompile? "
        'Give a set of letters, such as `{"a", "d"}`.',
        given=f"define void @indices(i8 %k) {{ {_INDICES} ret void }}",
        judge=predict_names(
            _miscompiled,
            "One of those is not miscompiled: the pass leaves it alone, or neither of its indices can wrap.",
            "For which can the guard say yes though an index wraps?",
            among=list(_SUSPECTS),
        ),
        hints=["The faulty guard must say yes, which takes `nuw` on `j`.", "And `i` must wrap for some `k`."],
        right={"b"},
        wrong=[{"b", "d"}, {"a", "b"}, {"b", "c"}],
    ),
    Exercise(
        name="break-the-product",
        task="A function loads the `i32`s `tab[zext k]` and `tab[zext (k + d)]`. `k` is an `i8`. The add has no "
        "flag, but an assume says that `k` is less than 32, so known bits show that it does not wrap. "
        "Give a `d` from 1 to 127 for which `<llvm22-offsets>` merges the two loads wrongly.",
        judge=_judge_narrow_product,
        hints=["The pass finds the offset as `4 * d`, cut to 8 bits.", "Make that come out as 4, 0 or -4."],
        right=65,
        wrong=[1, 40],
    ),
    Exercise(
        name="repair-the-guard",
        task="Two indices are `zext (k + a)` and `zext (k + b)`, where `k` is an `i4`, and `a` and `b` are different "
        "constants from 0 to 7. `a_nuw` and `b_nuw` say which add has `nuw`. Return whether the second index minus the "
        "first is `b - a` for every `k` that makes neither poison. Never say yes wrongly, and refuse no good pair.",
        judge=write_guard(signed=False),
        hints=[
            "If `k + b` does not wrap, which other sums cannot wrap either?",
            "Only the add with the greater constant needs the flag. That can be either of the two.",
        ],
        right=_guard("nuw", "b_nuw if a < b else a_nuw"),
        wrong=[
            _guard("nuw", "b_nuw and b - a <= b"),
            _guard("nuw", "a_nuw and b_nuw"),
            _guard("nuw", "b_nuw and a < b"),
            _guard("nuw", "False"),
        ],
    ),
    Exercise(
        name="repair-the-signed-guard",
        task="Do the same for `sext` and `nsw`. Now `a` and `b` are different constants from -8 to 7.",
        judge=write_guard(signed=True),
        hints=[
            "A sum can now wrap at either end. What does `k + 3` not wrapping say of `k - 1`?",
            "`k + 0` never wraps. An add needs no flag if its constant lies between 0 and that of a flagged add.",
        ],
        right=_guard(
            "nsw",
            "(a_nsw or b_nsw and min(0, b) <= a <= max(0, b)) and (b_nsw or a_nsw and min(0, a) <= b <= max(0, a))",
        ),
        wrong=[_guard("nsw", "b_nsw if a < b else a_nsw"), _guard("nsw", "a_nsw and b_nsw")],
    ),
]
