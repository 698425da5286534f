import operator

import pytest

import irlab

from ..passes.test_classic import case, random_function


@pytest.mark.parametrize("seed", range(25))
def test_dominators_as_a_forward_problem(seed):
    function = random_function(seed)
    flow = irlab.ControlFlow(function)
    blocks = set(flow.reverse_postorder)

    def transfer(block, above):
        above.add(block)  # a change in place must not reach another block's fact
        return above

    solution = irlab.dataflow(function, "forward", operator.iand, transfer, start=blocks, boundary=set())
    assert solution.bottom == {block: {a for a in blocks if flow.dominates(a, block)} for block in blocks}


def test_uses_as_a_backward_problem():
    function = case("licm", "division")

    def transfer(block, later):
        return later | {value for each in block for value in each.operands if value in function.arguments}

    solution = irlab.dataflow(function, "backward", operator.or_, transfer)
    assert "%body: top {%a, %b, %n}, bottom {%a, %b, %n}" in repr(solution) and not solution.top[function["exit"]]


def test_a_problem_with_no_fixed_point_is_named():
    with pytest.raises(irlab.IRLabError, match="does not settle"):
        irlab.dataflow(case("licm", "division"), "forward", max, lambda block, count: count + 1, start=0, boundary=0)
