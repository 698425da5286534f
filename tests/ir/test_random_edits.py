"""Every editing verb with random arguments, fitting or not."""

from collections import Counter
from random import Random

import irlab
from irlab import build
from irlab.ir.dominators import DominatorTree
from irlab.ir.printer import body_lines

TEXT = """
declare i8 @g()
declare i32 @personality()
define i8 @f(i8 %x, i1 %c, ptr %p) personality ptr @personality {
  %1 = add i8 %x, 1
    #dbg_value(i8 %1, !0, !DIExpression(), !0)
  store ptr blockaddress(@f, %taken), ptr %p
  switch i8 %x, label %2 [ i8 0, label %join
                           i8 1, label %join
                           i8 2, label %loop ]
2:
  %got = invoke i8 @g() to label %join unwind label %pad
pad:
  %caught = landingpad i8 cleanup
  indirectbr ptr %p, [label %taken]
taken:
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %next, %latch ], [ 1, %taken ]
  %next = add i8 %i, %1
  br i1 %c, label %latch, label %join
latch:
  %unused = mul i8 %next, 3
    #dbg_value(i8 %unused, !0, !DIExpression(), !0)
  br label %loop
join:
  %r = phi i8 [ %1, %0 ], [ %1, %0 ], [ %got, %2 ], [ %next, %loop ]
  ret i8 %r
}
!0 = !{}
"""


def verbs(f, random, seen):
    """Those that keep valid IR valid, and the rest. `seen` has every value so far, erased and foreign ones too."""

    def pick(kind):
        pool = seen if random.random() < 0.2 else f.values()
        return random.choice([value for value in pool if type(value).__name__ == kind] or [f.entry])

    a, b, c, i, j = pick("Block"), pick("Block"), pick("Block"), pick("Instruction"), pick("Instruction")
    if not hasattr(i, "opcode"):
        return {}, {}
    after = random.choice(a.successors or [b])
    kept = after if a.successors else f.entry
    x, anything = f.arguments[0], random.choice([i, j, f.arguments[0], a, 3, None])
    name = random.choice(["", "n", "loop", "a b", 5])

    def end_with(new):
        try:
            irlab.replace_terminator(a, new)
        except irlab.IRLabError:
            new.erase()  # a built instruction is a user
            raise

    safe = {
        "fold": lambda: end_with(build.br(kept)),
        "switch": lambda: end_with(build.switch(x, kept, {0: kept, 1: kept})),
        "ret": lambda: end_with(build.ret(x)),
        "split_block": lambda: irlab.split_block(i, name),
        "split_edge": lambda: irlab.split_edge(a, after, name),
        "split_predecessors": lambda: irlab.split_predecessors(after, [a, *after.predecessors[:1]], before=None),
        "merge": lambda: irlab.merge_into_predecessor(a),
        "erase_block": a.erase,
        "erase_blocks": lambda: f.erase_blocks([a, after]),
        "remove_unreachable": lambda: irlab.remove_unreachable_blocks(f),
        "rename_block": lambda: (a if a.function is f else f.entry).rename(name),
    }
    free = {
        "redirect": lambda: irlab.redirect_edge(a, after, random.choice(after.successors or [c])),
        "branch": lambda: end_with(build.br(anything, b, c)),
        "add_block": lambda: f.add_block(name, before=a),
        "append": lambda: a.append(i),
        "insert_before": lambda: i.insert_before(j),
        "insert_after": lambda: i.insert_after(j),
        "remove": i.remove,
        "erase": i.erase,
        "rename": lambda: i.rename(name),
        "set_operand": lambda: i.set_operand(random.choice([0, 9]), random.choice([i.operands[:1] or [x], [3]])[0]),
        "set_flags": lambda: i.set_flags(["nsw"]),
        "set_predicate": lambda: i.set_predicate("eq"),
        "replace_uses": lambda: i.replace_all_uses_with(anything),
        "reorder_uses": lambda: i.reorder_uses(j.uses),
        "replace": lambda: irlab.replace_instruction(i, anything),
        "add_incoming": lambda: i.add_incoming(anything, random.choice([a, x])),
        "remove_incoming": lambda: i.remove_incoming(a),
        "build": lambda: build.binary("add", x, anything, flags=["exact"]),
        "build_phi": lambda: build.phi("i8", [(x, a), (3, b)]),
    }
    return safe, free


def state(f):
    return body_lines(f), [value.uses for value in f.values()], dict(f.symbols), f.last_serial


def edit_at_random(seed, safe_only, outcomes):
    random, listings, faults = Random(seed), {}, []

    def run(f, trace):
        seen, flow = [*irlab.parse(TEXT)["f"].values()], irlab.ControlFlow(f)
        for _ in range(25):
            seen += [value for value in f.values() if value not in seen]
            safe, free = verbs(f, random, seen)
            name, verb = random.choice(list((safe if safe_only else safe | free).items()))
            before = state(f)
            try:
                verb()
                outcomes[name, "done"] += 1
            except irlab.IRLabError:
                outcomes[name, "refused"] += 1
                assert state(f) == before, (seed, name)
            assert not safe_only or irlab.verify(f), (seed, name)
            parents = DominatorTree(f).parent if safe_only else {}
            assert all(flow.immediate_dominator(block) is parent for block, parent in parents.items())
            if random.random() < 0.6:
                trace.edit(name)
                listings[len(trace.recording.steps) - 1] = tuple(body_lines(f))
        faults.clear()

    faults.append("the pass did not finish")
    irlab.function_pass("random-edits")(run)
    trace = irlab.optimize(irlab.parse(TEXT), "random-edits")
    assert not faults, (seed, trace.error)
    for index, lines in listings.items():
        assert trace.listing_at(index).lines == lines, (seed, trace.steps[index])
    return trace


def test_cfg_verbs_keep_the_ir_valid_and_the_trace_replays_them():
    outcomes = Counter()
    for seed in range(40):
        trace = edit_at_random(seed, True, outcomes)
        assert str(trace.function_at(-1)) == str(trace.result["f"]), seed
    assert len({name for name, outcome in outcomes if outcome == "done"}) == 11


def test_a_verb_that_refuses_changes_nothing_even_in_invalid_ir():
    outcomes = Counter()
    for seed in range(80):
        edit_at_random(seed, False, outcomes)
    assert len({name for name, outcome in outcomes if outcome == "refused"}) >= 29
