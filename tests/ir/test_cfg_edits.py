import re
import subprocess
from pathlib import Path
from shutil import which

import pytest

import irlab
from irlab import build
from irlab.views.stepper.payload import payload

DIAMOND = """
define i8 @f(i8 %x, i1 %c) {
entry:
  %sum = add i8 2, 3
  %big = icmp ugt i8 %sum, 9
  br i1 %big, label %spin, label %live
spin:
  %i = phi i8 [ 0, %entry ], [ %next, %again ]
  br i1 %c, label %again, label %join
again:
  %next = add i8 %i, 1
  br label %spin
live:
  %y = mul i8 %x, %sum
  br label %join
join:
  %r = phi i8 [ %i, %spin ], [ %y, %live ]
  ret i8 %r
}
"""
SWITCH = """
define i8 @f(i8 %x) {
entry:
  switch i8 %x, label %empty [ i8 0, label %join
                               i8 1, label %join ]
empty:
  br label %join
join:
  %r = phi i8 [ 7, %entry ], [ 7, %entry ], [ 9, %empty ]
  ret i8 %r
}
"""


def traced(text, run):
    irlab.function_pass("under-test")(run)
    return irlab.optimize(irlab.parse(text), "under-test")


def names(blocks):
    return [block.name for block in blocks]


def test_the_manuals_constant_propagation_steps_and_proves():
    manual = (Path(__file__).parents[2] / "docs/your-own.md").read_text()
    exec(re.search(r'@irlab.function_pass\("propagate"\).*?(?=```)', manual, re.DOTALL)[0], {"irlab": irlab})
    trace = irlab.optimize(irlab.parse(DIAMOND), "propagate")
    assert names(trace.result["f"].blocks) == ["entry", "live", "join"]
    assert str(trace.result["f"]["r"]) == "%r = phi i8 [ %y, %live ]"
    assert trace.check()
    assert len(trace.verdicts) == 4
    data = payload(trace)
    first, last = (data["graphs"][data["steps"][at]["graphs"]]["cfg"] for at in (0, -1))
    assert "spin" in first
    assert "spin" not in last and "live" in last


def test_folding_a_branch_the_wrong_way_is_refuted():
    trace = traced(DIAMOND, lambda f, _: irlab.replace_terminator(f.entry, build.br(f["spin"])))
    assert trace.check().proof.counterexample


def test_a_branch_can_be_folded_by_hand():
    def by_hand(f, trace):
        f.entry.terminator.erase()
        f.entry.append(build.br(f["empty"]))
        f["r"].remove_incoming(f.entry)
        f["r"].remove_incoming(f.entry)

    assert str(traced(SWITCH, by_hand).result["f"]["r"]) == "%r = phi i8 [ 9, %empty ]"


def test_a_step_with_two_terminators_is_called_invalid_and_the_next_is_drawn():
    def in_two_steps(f, trace):
        old = f["empty"].terminator
        build.br(f["join"]).insert_before(old)
        trace.edit("add a branch")
        old.erase()

    trace = traced(SWITCH, in_two_steps)
    assert "Terminator found in the middle" in str(trace.check())
    data = payload(trace)
    assert "<svg" in data["graphs"][data["steps"][-1]["graphs"]]["cfg"]


def test_a_dead_cycle_goes_only_as_a_whole():
    f = irlab.parse(DIAMOND)["f"]
    irlab.replace_terminator(f.entry, build.br(f["live"]))
    with pytest.raises(irlab.IRLabError, match="%again still branches to it"):
        f["spin"].erase()
    f.erase_blocks([f["spin"], f["again"]])
    assert irlab.verify(f)


def test_repeated_edges_keep_one_entry_each():
    f = irlab.parse(SWITCH)["f"]
    irlab.replace_terminator(f.entry, build.switch(f["x"], f["join"], {0: f["join"], 1: f["join"], 2: f["empty"]}))
    assert f["r"].incoming.count(f.entry) == 3
    middle = irlab.split_edge(f.entry, f["join"])
    assert [block for _, block in f["r"].incoming_pairs] == [f["empty"], middle]
    assert irlab.verify(f)


def test_an_edge_is_not_redirected_where_a_phi_would_need_two_values():
    f = irlab.parse(SWITCH)["f"]
    with pytest.raises(irlab.IRLabError, match="both 7 and 9"):
        irlab.redirect_edge(f.entry, f["empty"], f["join"])


def test_splitting_and_merging_are_proved():
    def reshape(f, trace):
        for edit in (
            lambda: irlab.split_predecessors(f["join"], [f.entry, f["empty"]]),
            lambda: irlab.split_block(f["join"].terminator, "tail"),
            lambda: irlab.merge_into_predecessor(f["join"]),
            lambda: irlab.redirect_edge(f.entry, irlab.split_edge(f.entry, f["empty"]), f["empty"]),
            lambda: irlab.remove_unreachable_blocks(f),
        ):
            edit()
            trace.edit("reshape")

    trace = traced(SWITCH, reshape)
    assert not trace.error
    assert trace.check()
    assert sum(step.reshapes for step in trace.steps) == 5


def test_new_instructions_are_read_by_llvm():
    module = irlab.parse(DIAMOND + "declare fastcc i8 @g(ptr)")
    f = module["f"]
    slot = build.alloca("i32")
    call = build.call(module["g"], [build.gep("i8", slot, [1], "inbounds")])
    irlab.replace_instruction(f["y"], build.freeze(call))
    irlab.replace_terminator(f.entry, build.br(f["live"]))
    irlab.replace_terminator(f["again"], build.unreachable())
    assert "call fastcc i8 @g" in str(call)
    assert call.callee is module["g"]
    assert irlab.has_side_effects(call) and irlab.may_read_memory(call) and not irlab.has_side_effects(f["y"])
    assert irlab.verify(f)
    if not which("opt-22"):
        pytest.skip("needs opt-22")
    subprocess.run(["opt-22", "-disable-output"], input=str(module), text=True, check=True)


def test_folding_with_known_operands_changes_nothing():
    f = irlab.parse(DIAMOND)["f"]
    assert irlab.fold(f["y"]) is None
    assert irlab.fold(f["y"], {f["x"]: build.constant("i8", 3), f["sum"]: irlab.fold(f["sum"])}).value == 15
    assert f["y"].operands == [f["x"], f["sum"]]
    assert irlab.fold(build.binary("udiv", build.constant("i8", 1), 0).insert_before(f["y"])) is None


def test_answers_follow_the_edits():
    f = irlab.parse(DIAMOND)["f"]
    flow = irlab.ControlFlow(f)
    (loop,) = flow.loops
    assert (loop.preheader, names(loop.exits), names(flow.frontier(f["live"]))) == (None, ["join"], ["join"])
    assert not flow.dominates(f["y"], f["join"])
    preheader = irlab.split_predecessors(loop.header, loop.entering, "preheader")
    assert loop.preheader is preheader is flow.immediate_dominator(loop.header)
    assert irlab.split_edge(f["again"], f["spin"]) in loop
    irlab.replace_terminator(f["spin"], build.br(f["join"]))
    with pytest.raises(irlab.IRLabError, match="no longer the header"):
        loop.blocks  # noqa: B018
    irlab.replace_terminator(f.entry, build.br(f["live"]))
    assert flow.dominates(f["y"], f["join"])


def test_a_loop_over_a_block_survives_the_erasing_of_the_next_instruction():
    f, seen = irlab.parse(DIAMOND)["f"], []
    for instruction in f.entry:
        seen.append(instruction)
        if instruction.name == "big":
            irlab.replace_terminator(f.entry, build.br(f["live"]))
    assert seen == list(f.entry)


def test_an_erased_numbered_value_keeps_its_number_in_the_trace():
    def erase(f, trace):
        first = f.entry.first
        first.erase()
        trace.edit(f"erase {first.ref}")

    assert "Erase %1." in traced("define void @f() {\n %1 = add i8 1, 2\n ret void\n}", erase).explain()
