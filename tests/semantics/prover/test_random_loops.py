"""Random loops at i4, where running every input gives the truth. `python THIS_FILE COUNT` tries more."""

import random
import sys
from collections import Counter
from itertools import product

import irlab

FLAGS = ["", "", "nsw", "nuw", "nuw nsw"]
TESTS = ["slt", "ult", "ne", "sle", "ule", "sgt", "ugt"]
NUMBERS = ["0", "0", "1", "2", "-1", "5", "%m"]
CHOICES = {
    "start": NUMBERS,
    "step": ["1", "1", "1", "-1", "2", "3", "%m"],
    "flags": FLAGS,
    "test": TESTS,
    "bound": ["%n", "%n", "%n", "7", "-3", "0"],
    "first": NUMBERS,
    "operation": ["add"] * 4 + ["sub", "mul", "shl"],
    "operand": ["%i", "%i", "1", "3", "%m"],
    "other_flags": FLAGS,
    "early": ["or i1 false, false"] * 4 + ["icmp slt i4 %i, 0", "icmp eq i4 %s, %m", "icmp uge i4 %i, %n"],
    "result": ["%s", "%s", "%i", "%n"],
    "shape": ["while", "rotated", "nested"],
}
BODY = """%stop = {early} | br i1 %stop, label %out, label %latch
latch: | %s.next = {operation} {other_flags} i4 %s, {operand} | %i.next = add {flags} i4 %i, {step}"""
PHIS = "%i = phi i4 [{start}, %enter], [%i.next, %latch] | %s = phi i4 [{first}, %enter], [%s.next, %latch]"
WHILE = f"""head: | {PHIS} | %go = icmp {{test}} i4 %i, {{bound}} | br i1 %go, label %body, label %done
body: | {BODY} | br label %head | out: | ret i4 -1"""
SHAPES = {
    "while": f"enter: | br label %head | {WHILE} | done: | ret i4 {{result}}",
    "rotated": f"""enter: | %any = icmp {{test}} i4 {{start}}, {{bound}} | br i1 %any, label %body, label %done
        body: | {PHIS} | {BODY} | %go = icmp {{test}} i4 %i.next, {{bound}} | br i1 %go, label %body, label %done
        out: | ret i4 -1 | done: | %i.last = phi i4 [{{start}}, %enter], [%i.next, %latch]
        %s.last = phi i4 [{{first}}, %enter], [%s.next, %latch] | %n.last = add i4 %n, 0 | ret i4 {{result}}.last""",
    "nested": f"""top: | br label %enter | enter: | %t = phi i4 [0, %top], [%t.next, %done]
        %again = phi i1 [true, %top], [false, %done] | br label %head | {WHILE}
        done: | %t.next = add i4 %t, {{result}} | br i1 %again, label %enter, label %end | end: | ret i4 %t.next""",
}


def random_pair(seed):
    """A loop, and the same with one or two of its choices made again."""
    rng = random.Random(seed)
    source = {name: rng.choice(options) for name, options in CHOICES.items()}
    changed = rng.sample([*CHOICES, "flags", "flags", "other_flags", "test", "shape"], rng.choice([1, 1, 2]))
    target = source | {name: rng.choice([c for c in CHOICES[name] if c != source[name]]) for name in changed}
    bodies = {"src": SHAPES[source["shape"]].format(**source), "tgt": SHAPES[target["shape"]].format(**target)}
    text = "".join(f"define i4 @{name}(i4 noundef %n, i4 %m) {{|{body}|}}|" for name, body in bodies.items())
    return irlab.parse(text.replace("|", "\n"))


def is_wrong_on(module, n, m):
    """The state is two i4 values, so a run that is still going after this many steps never ends."""
    source = irlab.run(module["src"], n, m, max_steps=6000)
    if source.outcome == "undefined":
        return False
    target = irlab.run(module["tgt"], n, m, max_steps=6000)
    return source.outcome != target.outcome or source.value not in (irlab.POISON, target.value)


def judge(seed):
    """The kind of verdict, after checking it against the truth. With no unrolling, induction has to do the work."""
    module = random_pair(seed)
    proof = irlab.prove(module["src"], module["tgt"], unroll=0, timeout=60)
    if proof.counterexample:
        assert is_wrong_on(module, *proof.counterexample.inputs.values()), f"{seed}\n{module}\n{proof}"
        return "late counterexample" if proof.reason.startswith("after") else "counterexample"
    if proof.every_trip:
        inputs = product(range(16), [*range(16), irlab.POISON])
        assert not any(is_wrong_on(module, n, m) for n, m in inputs), f"{seed}\n{module}\n{proof}"
    return "every iteration" if proof.every_trip else "unproved"


def test_no_false_verdict(monkeypatch):
    monkeypatch.setattr("irlab.semantics.prover.samples.SAMPLES", 0)
    found = Counter(map(judge, range(7)))
    assert found["every iteration"] >= 3 and found["counterexample"] >= 2


if __name__ == "__main__":
    from irlab.semantics.prover import samples

    samples.SAMPLES = 0
    print(Counter(map(judge, range(int(sys.argv[1])))))
