"""Exercises for "Why signed overflow is undefined"."""

from irlab.course.exercise import Exercise, Judge, NotYet, Wrong
from irlab.course.judges import WrongForm, breaking_input, predict
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize
from irlab.semantics.prover.prove import prove


def _clear(test: str, step: int) -> str:
    return f"""
        target datalayout = "n32:64"
        define void @clear(ptr %a, i32 %n) {{
        entry:
          br label %head
        head:
          %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
          %more = icmp {test} i32 %i, %n
          br i1 %more, label %body, label %done
        body:
          %index = zext i32 %i to i64
          %p = getelementptr i8, ptr %a, i64 %index
          store i8 0, ptr %p
          %i.next = add i32 %i, {step}
          br label %head
        done:
          ret void
        }}"""


def _widened() -> list[bool]:
    results = (optimize(parse(_clear(*shape)), "indvars").result for shape in (("ult", 2), ("ult", 1), ("ule", 1)))
    return ["zext i32 %i" not in str(result) for result in results]


def _pair(step: int, bound: str = "%n", setup: str = "") -> str:
    """`@src` adds up the values of an i8 counter as it goes to the bound. `@tgt` has the counter widened."""
    return f"""
        define i16 @src(i8 noundef %n) {{
        entry:{setup}
          br label %head
        head:
          %i = phi i8 [ 0, %entry ], [ %i.next, %body ]
          %sum = phi i16 [ 0, %entry ], [ %sum.next, %body ]
          %more = icmp ne i8 %i, {bound}
          br i1 %more, label %body, label %done
        body:
          %index = zext i8 %i to i16
          %sum.next = add i16 %sum, %index
          %i.next = add i8 %i, {step}
          br label %head
        done:
          ret i16 %sum
        }}

        define i16 @tgt(i8 noundef %n) {{
        entry:{setup}
          br label %head
        head:
          %wide = phi i16 [ 0, %entry ], [ %wide.next, %body ]
          %sum = phi i16 [ 0, %entry ], [ %sum.next, %body ]
          %narrow = trunc i16 %wide to i8
          %more = icmp ne i8 %narrow, {bound}
          br i1 %more, label %body, label %done
        body:
          %sum.next = add i16 %sum, %wide
          %wide.next = add i16 %wide, {step}
          br label %head
        done:
          ret i16 %sum
        }}"""


BY_FIVE, BY_ONE, BY_FOUR = _pair(5), _pair(1), _pair(4, "%end", "\n          %end = and i8 %n, -4")


def _proves(ir: str) -> Judge:
    def judge(invariant: object) -> str:
        if not isinstance(invariant, str) or not invariant.strip():
            raise WrongForm('Give the invariant as a string, such as `"%i >= 0 and %i <= %n"`.')
        module = parse(ir)
        proof = prove(module["src"], module["tgt"], invariant=invariant, timeout=60)
        if proof.by_induction and proof:
            return "Proved: with your invariant, `@tgt` refines `@src` for every iteration."
        if "solver" in proof.headline:
            raise NotYet("The prover can neither prove nor refute this. Try a plainer invariant.", proof)
        raise Wrong("That invariant does not give a proof.", proof)

    return judge


_SAME = "%wide' == zext(%i, 16)"

EXERCISES = [
    Exercise(
        name="predict-the-widening",
        task="An `unsigned` counter starts at 0 and indexes an array. For which of these loops does irlab's `indvars` "
        "widen it: `i < n; i += 2`, which is shown, `i < n; i++`, and `i <= n; i++`? Answer for the three in that "
        "order, like `[True, True, True]`.",
        given=_clear("ult", 2),
        judge=predict(_widened, lambda answer: f"It is not {answer}. In which loops can some `n` make `i` wrap?"),
        hints=[
            "No add has a flag, so only the loop's test can rule a wrap out.",
            "Try the greatest `unsigned` as `n`.",
        ],
        right=[False, True, False],
        wrong=[[False, False, False], [False, True, True], [True, True, False]],
    ),
    Exercise(
        name="break-the-widening",
        task="`@tgt` is `@src` with the counter widened from `i8` to `i16`, though nothing says that it cannot wrap. "
        "Give an `%n` on which the two return different sums.",
        given=BY_FIVE,
        judge=breaking_input(BY_FIVE),
        hints=[
            "The counter must wrap before it meets `%n`.",
            "A wide value counts only if the body then runs with it. After 255 the narrow counter is 4.",
        ],
        right=9,
        wrong=[10, 255, 4],
    ),
    Exercise(
        name="supply-an-invariant",
        task="With a step of 1 the same widening is right, and still no add has a flag. Give an invariant that proves "
        "it, as a string. The prover finds out by itself that the two sums are equal.",
        given=BY_ONE,
        judge=_proves(BY_ONE),
        hints=[
            "Start by saying how `%wide'` is related to `%i`, and look at the state that breaks it.",
            "No run reaches that state. How is `%i` related to `%n`? `ule(a, b)` is the unsigned `<=`.",
        ],
        right=f"{_SAME} and ule(%i, %n)",
        wrong=[_SAME, "ule(%i, %n)", f"{_SAME} and %i <= %n", f"{_SAME} and ult(%i, %n)", f"{_SAME} and %i != -1"],
    ),
    Exercise(
        name="strengthen-the-invariant",
        task="Now the step is 4, and the bound `%end` is `%n` rounded down to a multiple of 4. Give an invariant that "
        "proves this widening. You may use `+`, `-`, `*` and `&`, but no division or remainder.",
        given=BY_FOUR,
        judge=_proves(BY_FOUR),
        hints=[
            "Try your last answer, with `%end` for `%n`. How does the counter get past the bound?",
            "It cannot jump over `%end` if it is a multiple of 4 too. Say so with `&`.",
        ],
        right=f"{_SAME} and ule(%i, %end) and %i & 3 == 0",
        wrong=[f"{_SAME} and ule(%i, %end)", f"{_SAME} and %i & 3 == 0", f"{_SAME} and ule(%i, %end) and %i & 1 == 0"],
    ),
]
