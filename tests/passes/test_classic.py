"""sccp, simplifycfg, early-cse and licm. Their rewrites are shown in data/cases/classic."""

import itertools
import random

import pytest

import irlab
from irlab.analysis.ranges import Range
from irlab.views.stepper.payload import payload

from ..paths import CASES

PASSES = ["sccp", "sccp<pessimistic>", "simplifycfg", "early-cse", "licm"]
OPERATIONS = ["add", "add nsw", "mul nuw", "sub", "and", "or disjoint", "udiv", "sdiv", "shl"]


def random_function(seed):
    """A few blocks with any edges, irreducible loops too. mem2reg makes the phis, some of undef."""
    rng, names = random.Random(seed), iter(range(1000))
    count, lines = rng.randint(2, 6), []

    def emit(text):
        lines.append(f"%v{(number := next(names))} = {text}")
        return f"%v{number}"

    def operand():
        if rng.random() < 0.4:
            return emit(f"load i4, ptr {rng.choice(['%s', '%t'])}")
        return rng.choice(["%a", "%a", "%b", "%b", "0", "1", "1", "2", "-1", rng.choice(["undef", "poison", "3", "3"])])

    def condition():
        return emit(f"icmp {rng.choice(['eq', 'ne', 'slt'])} i4 {operand()}, {operand()}")

    statements = [
        lambda: emit(f"{rng.choice(OPERATIONS)} i4 {operand()}, {operand()}"),
        lambda: emit(f"{rng.choice(OPERATIONS[:2])} i4 %a, %b"),
        lambda: emit(f"select i1 {condition()}, i4 {operand()}, i4 {operand()}"),
        lambda: emit(f"freeze i4 {operand()}"),
        lambda: emit(f"trunc i8 {emit('load i8, ptr ' + rng.choice(['%p', '%q', '@g']))} to i4"),
        lambda: lines.append(f"store i8 {emit(f'zext i4 {operand()} to i8')}, ptr {rng.choice(['%p', '@g'])}") or "1",
        lambda: rng.choice([operand, operand, lambda: emit("call i4 @unknown()")])(),
    ]
    for block in range(count):
        lines.append(f"b{block}:")
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            lines.append(f"store i4 {rng.choice(statements)()}, ptr {rng.choice(['%s', '%t'])}")
        x, y, z = (f"label %b{rng.randint(block + 1 if rng.random() < 0.75 else 0, count)}" for _ in range(3))
        if (kind := rng.random()) < 0.4:
            lines.append(f"br {x}")
        elif kind < 0.9:
            lines.append(f"br i1 {condition()}, {x}, {y}")
        else:
            lines.append(f"switch i4 {operand()}, {x} [i4 0, {y} i4 1, {z}]")
    module = irlab.parse(
        "@g = global i8 0\ndeclare i4 @unknown()\ndefine i4 @f(i4 %a, i4 %b, ptr %p, ptr %q) {\n"
        f"%s = alloca i4\n%t = alloca i4\nstore i4 1, ptr %s\n{'store i4 %a, ptr %t' * (seed % 3 > 0)}\nbr label %b0\n"
        + "\n".join(lines)
        + f"\nb{count}:\n%x = load i4, ptr %s\n%y = load i4, ptr %t\n%r = xor i4 %x, %y\nret i4 %r\n}}"
    )
    return irlab.optimize(module, "mem2reg").result["f"]


@pytest.mark.parametrize("name", PASSES)
def test_each_edit_of_a_random_function_leaves_valid_ir(name):
    edits = 0
    for seed in range(25):
        trace = irlab.optimize(random_function(seed), name)
        assert trace.error == ""
        for index, step in enumerate(trace.steps):
            if step.changes:
                assert irlab.verify(trace.function_at(index)), (seed, step)
                edits += 1
    assert edits > 5


def case(name, function):
    return irlab.load(CASES / "classic" / f"{name}.ll")[function]


@pytest.mark.parametrize(
    ("name", "variant", "function"),
    [
        ("sccp", "ignore-overdefined", "sum"),
        ("early-cse", "keep-flags", "flags"),
        ("early-cse", "no-aliasing", "stores"),
        ("licm", "hoist-past-test", "division"),
    ],
)
def test_the_prover_refutes_each_mistake_and_proves_the_plain_pass(name, variant, function):
    plain, mistaken = (irlab.optimize(case(name, function), passes) for passes in (name, f"{name}<{variant}>"))
    assert mistaken.check(unroll=2, induction=False).proof.counterexample
    assert plain.check(unroll=2, induction=False)


@pytest.mark.parametrize(
    ("name", "function", "value", "guard"),
    [
        ("sccp", "sum", "%s", "constant"),
        ("simplifycfg", "division", "%q", "can-speculate"),
        ("simplifycfg", "division", "%r", "can-speculate"),
        ("early-cse", "stores", "%again", "generation"),
        ("early-cse", "stores", "%first", "available"),
        ("licm", "division", "%q", "can-speculate"),
        ("licm", "division", "%next", "invariant"),
        ("licm", "clobbered", "%v", "memory-unchanged"),
    ],
)
def test_why_not_names_the_guard_and_what_is_left_out(name, function, value, guard):
    answer = irlab.optimize(case(name, function), name).why_not(value)
    assert (answer.outcome, answer.guard.name) == ("refused", guard)
    assert f"LLVM's {name} also" in answer.caveats[0]


def test_an_instruction_that_leaves_its_arm_has_moved_though_no_line_passed_it():
    assert (
        "simplifycfg moved %up" in irlab.optimize(case("simplifycfg", "diamond"), "simplifycfg").why_not("%up").answer
    )


@pytest.mark.parametrize(
    ("name", "function", "title", "row"),
    [
        ("sccp", "still_one", "Lattice values", ("%x", "1")),
        ("early-cse", "stores", "Scoped table", ("load i8, ptr %p", "%first, from %entry, stale")),
        ("licm", "division", "Invariant in loop %head", ("%q", "stays")),
    ],
)
def test_the_state_is_a_panel(name, function, title, row):
    steps = irlab.optimize(case(name, function), name).steps
    assert any(row in panel.rows for step in steps for panel in step.panels if panel.title == title)


def test_a_pass_of_ones_own_puts_facts_on_both_graphs():
    @irlab.function_pass("tag-blocks")
    def tag_blocks(function, trace):
        trace.show_facts("Facts", {block: {*function.arguments, "<b>" * 30} for block in function.blocks})
        trace.note("look")

    data = payload(irlab.optimize(case("licm", "division"), "tag-blocks"))
    tags = [tag for panel in data["panels"] for _, tag in panel["tags"]]
    assert len(tags) == 4 and all(tag.startswith("{%a, %b, %n, <b>") and len(tag) <= 48 for tag in tags)
    assert not any("<b>" in panel["html"] for panel in data["panels"])


def test_sccp_decides_a_compare_just_when_the_branch_above_does():
    def passing(predicate, bound):
        return {x for x in range(4) if x in Range.satisfying(predicate, bound, 2)}

    tests = list(itertools.product(["eq", "ne", "ult", "uge", "sgt", "sle"], range(4)))
    for first, second in itertools.product(tests, tests):
        module = irlab.parse(f"""define i1 @f(i2 %x) {{
            %a = icmp {first[0]} i2 %x, {first[1]}
            br i1 %a, label %no, label %then
            then: %b = icmp {second[0]} i2 %x, {second[1]}
            ret i1 %b
            no: ret i1 false }}""")
        answers = {x in passing(*second) for x in set(range(4)) - passing(*first)}
        returned = irlab.optimize(module, "sccp").result["f"]["then"].terminator.operands[0]
        assert not answers or getattr(returned, "value", None) == (answers.pop() if len(answers) == 1 else None)
