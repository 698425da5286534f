"""Each judge against every solution that is one word away from its own."""

import re
from itertools import product

import pytest

import irlab
from irlab.course.exercise import Code, catalogue

SWAPS = {
    "==": ["!=", ">="], "<=": ["<"], "<": ["<="], ">": [">=", "!="], ">=": [">"], "+": ["-"], "-": ["+"],
    "&": ["|"], "|": ["&"], "and": ["or"], "or": ["and"], "not in": ["in"], "min": ["max"], "max": ["min"],
    "True": ["False"], "False": ["True"], "nsw": ["nuw"], "sgt": ["sge", "ugt"], "ult": ["ule", "slt"],
    "ugt": ["uge", "sgt"], "add": ["sub"], "sub": ["add"], "lshr": ["ashr"], "udiv": ["sdiv"], "WIDTH": ["8"],
    "UMAX": ["SMAX", "255"],
}  # fmt: skip
WORD = re.compile(r"not in|[=<>+]=|<<|[\w%.]*%[\w.]+|\w+|\S")


def mutants(text):
    for word in WORD.finditer(text):
        numbers = [int(word[0]) + 1, int(word[0]) - 1] if re.fullmatch(r"0|[1-9]\d*", word[0]) else []
        for other in SWAPS.get(word[0], numbers):
            yield f"{text[: word.start()]}{other}{text[word.end() :]}"


def survivors(exercise):
    right = exercise.right
    if isinstance(right, set):
        answers = [right - {name} for name in right]
    elif isinstance(right, Code | str):
        answers = map(type(right), mutants(getattr(right, "text", right)))
    else:
        answers = map(eval, mutants(repr(right)))
    return [answer for answer in answers if exercise.check(answer)]


def same_on(*domains):
    """For a plain function: it gives what the solution gives, on inputs that are chosen here."""
    return lambda exercise, answer: all(answer(*each) == exercise.right(*each) for each in product(*domains))


def same_runs(exercise, answer):
    """For IR: the interpreter, not the prover, compares it with the source."""
    source = irlab.parse(exercise.given)["src"]
    header = next(line for line in str(source).splitlines() if line.startswith("define"))
    target = irlab.parse(f"{header}\n{answer}\n}}")["src"]
    values = [0, 1, 2, 3, 4, 5, 6, 7, 127, -128, -1]
    for arguments in product(values, repeat=len(source.arguments)):
        old, new = (irlab.run(function, *arguments) for function in (source, target))
        if (old.outcome, old.value) != (new.outcome, new.value):
            return False
    return True


def signed(number):
    return (number + 128) % 256 - 128


def start_decides(exercise, rule):
    """By plain arithmetic: wherever the rule fires, its compare gives what the first two checks give."""
    for flags, step in product(["", "nuw", "nsw", "nuw nsw"], [-128, -2, -1, 0, 1, 2, 127]):
        loop = re.sub(r"add i8 %pos, 1", f"add {flags} i8 %pos, {step}", exercise.given)
        if (new := rule(irlab.parse(loop)["f"]["r"])) is None:
            continue
        for start, size in product(range(-128, 128), [0, 1, 2, 126, 127]):
            passes = {"ult": start % 256 < size, "ule": start % 256 <= size}[new.predicate]
            second = signed(start + step)
            goes_on = 0 <= start < size and second < size and not ("nsw" in flags and second != start + step)
            if (start < size and passes != (start >= 0)) or (goes_on and second < 0):
                return False
    return True


def same_edits(exercise, answer):
    """For a pass: it leaves what the solution leaves of a function that is not among the exercise's."""
    results = set()
    for each in (answer, exercise.right):
        irlab.function_pass("mutant")(each)
        results.add(str(irlab.optimize(MEMORY, "mutant").result))
    return len(results) == 1


MEMORY = irlab.parse("""
    define i8 @f(ptr %p, i8 %x) {
      %s = alloca i8
      %y = sub i8 %x, 1
      store i8 %y, ptr %s
      br label %next
    next:
      %a = load i8, ptr %s
      %b = load volatile i8, ptr %p
      %c = load i8, ptr %s
      %r = udiv i8 %a, %c
      ret i8 %r
    }""")["f"]


def forwards_the_same(exercise, rule):
    """It gives what the solution gives, after any three of these instructions."""
    lines = ["store i8 %x, ptr %p", "store i8 1, ptr %q", "store i1 0, ptr %p", "call void @f()", "xor i8 %x, 1"]
    for above in product(lines, repeat=3):
        body = "\n".join([*above, "%r = load i8, ptr %p", "ret void"])
        load = irlab.parse(f"declare void @f() define void @g(ptr %p, ptr %q, i8 %x) {{ {body} }}")["g"]["r"]
        if rule(load) is not exercise.right(load):
            return False
    return True


def divides_if_needed(exercise, lines):
    """By the interpreter: the lines always run, and give the quotient whenever the loop would use it."""
    function = irlab.parse(f"define i8 @f(i8 %n, i8 %a, i8 %b) {{ {lines}\nret i8 %v }}")["f"]
    cases = product([1, 2, 255], [0, 9, 200], [1, 3, 200])
    is_quotient = all(irlab.run(function, n, a, b).value == signed(a // b) for n, a, b in cases)
    return is_quotient and irlab.run(function, 0, 9, 0).outcome == "returned"


FLAG = [False, True]
BLOCKS = [["may_exit", "add", "assume", "add", "may_exit"], ["add", "may_exit", "assume"], ["add", "add", "assume"]]
IS_RIGHT = {
    "be-mem2reg": same_runs,
    "divide-without-a-branch": same_runs,
    "replace-the-loop": same_runs,
    "check-only-the-start": start_decides,
    "surely-stored": same_on([MEMORY]),
    "write-cse": same_edits,
    "where-it-holds": same_on(BLOCKS, [0, 1, 3, 4]),
    "repair-the-guard": same_on([0, 3, 7], [1, 2, 6], FLAG, FLAG),
    "repair-the-signed-guard": same_on([-8, -2, 0, 3, 6], [-7, -1, 1, 2, 7], FLAG, FLAG),
    "cut-the-chain": same_on(range(1, 30), [0, 4, 8, 12]),
    "break-the-regrouping": lambda _, v: all(n == signed(n) for n in (v[0] + v[1], sum(v))) and v[1] + v[2] > 127,
    "break-the-wrong-flag": lambda _, x: ((x + 7) % 256 < 40) != (x % 256 < 33),
    "break-the-count": lambda _, v: v[0] - v[1] + v[2] > 256 and range(v[0], v[1], -v[2])[-1] - v[2] >= -128,
    "break-the-or": lambda _, v: v[0] & 56 & v[1] & 11,
    "break-the-two-lanes": lambda _, v: (v[0][2] | v[0][3]) & 4,
    "break-a-step-of-five": lambda _, v: 122 < v[0] < v[1] <= 127,
    "break-the-borrowed-fact": lambda _, v: v[0] & 48 and not v[1],
    "break-the-widening": lambda _, n: n % 256 % 5 and n % 256 != 4,
    "break-the-careless-phi": lambda _, v: v[0] > 5 and v[1] != 1,
    "break-the-product": lambda _, d: d > 1 and signed(4 * d) in (-4, 0, 4),
    "break-the-kept-exact": lambda _, x: x % 256 >= 100 and x % 4,
    "forward-a-store": forwards_the_same,
    "break-the-early-remainder": lambda _, v: (v[0], signed(v[1]), signed(v[2] | 1)) == (0, -128, -1),
    "divide-before-the-loop": divides_if_needed,
    "halve-by-shifting": lambda _, x: int(x / 2) != x >> 1,
}


@pytest.mark.parametrize("name", catalogue())
def test_a_mutant_passes_only_if_it_is_right(name):
    exercise = catalogue()[name]
    for answer in survivors(exercise):
        assert name in IS_RIGHT and IS_RIGHT[name](exercise, answer), answer
