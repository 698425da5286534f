"""The verifier's answer, with each violation drawn on its function's CFG."""

from html import escape
from itertools import pairwise

from irlab.errors import IRLabError
from irlab.ir import VOID, Instruction, Verification, Violation, verify
from irlab.views.graphs.control_flow import dominator_tree
from irlab.views.graphs.diagram import Row, block_rows, flow_diagram
from irlab.views.graphs.graph import Graph
from irlab.views.listing import code_block, highlight
from irlab.views.page import fragment, prose_html

# One mistake often breaks a rule many times over.
VIOLATIONS_DRAWN = 3
VIOLATIONS_LISTED = 20
# In a larger function, only the blocks that hold an instruction at fault show their instructions.
SMALL_FUNCTION = 30
_VALID = f'<p class="irlab-verdict irlab-valid">✓ {Verification(())}</p>'


def _callouts(violation: Violation) -> dict[Instruction, Row]:
    fault = Row("use" if violation.definition else "here", "fault")
    rows = {violation.definition: Row("definition", "definition"), violation.instruction: fault}
    return {instruction: row for instruction, row in rows.items() if instruction}


def violation_graph(violation: Violation) -> Graph:
    """The instruction at fault. For dominance: the definition, the use and the path that avoids it."""
    function, callouts = violation.function, _callouts(violation)
    diagram = flow_diagram(function, f"Violation in {function.ref}", instructions=False)
    small = sum(1 for _ in function.instructions()) <= SMALL_FUNCTION
    involved = {violation.block, *(instruction.block for instruction in callouts)}
    for block in function.blocks:
        if small or block in involved:
            diagram.nodes[block.serial].rows = block_rows(block, callouts)
    path = [block for block in violation.path if block.serial in diagram.nodes]
    if len(path) > 1:
        for number, block in enumerate(path, 1):
            diagram.mark([block], "path", f"path {number}/{len(path)}")
    else:
        diagram.mark([violation.block], "path", "at fault")
    if path and violation.instruction and violation.instruction.opcode == "phi":
        path.append(violation.block)  # a phi reads its operand on the edge to its block
    taken = set(pairwise(block.serial for block in path))
    for edge in diagram.edges:
        if (edge.source, edge.target) in taken:
            edge.mark = "path"
    return Graph(diagram, str(violation).split("\n"))


def placement(instruction: Instruction) -> Graph:
    """The dominator tree with an instruction, its operands and its users marked, beside the verifier's answer."""
    if not instruction.function:
        raise IRLabError("expected an instruction that is in a function; insert it first")
    function = instruction.function
    diagram, violations = dominator_tree(function).diagram, verify(function).violations
    roles = dict.fromkeys(instruction.operands, "its operand")
    roles |= dict.fromkeys(instruction.users, "its user") | {instruction: "placed here"}
    at_fault = {violation.instruction for violation in violations}
    for each in function.instructions():
        text = each.opcode if each.type == VOID else f"{each.ref} = {each.opcode}"
        row = Row(f"{text}  ← {roles[each]}", "definition") if each in roles else Row(text)
        diagram.nodes[each.parent.serial].rows.append(Row(f"{row.text} ✗", "fault") if each in at_fault else row)
    diagram.mark([violation.block for violation in violations], "path", "at fault")
    listed = violations[:VIOLATIONS_DRAWN]
    facts = [f"{each.message} {each.explanation}" for each in listed] or [str(Verification(()))]
    verdict = "".join(_violation_html(each, drawn=False) for each in listed) or _VALID
    return Graph(diagram, facts, aside=f"<div>{verdict}</div>")


def _violation_html(violation: Violation, drawn: bool) -> str:
    explanation = f"In {escape(violation.function.ref)}: {prose_html(violation.explanation)}"
    html = f'<p class="irlab-verdict"><b>✗ {escape(violation.message)}</b><br>{explanation}</p>'
    if drawn:
        try:
            return html + violation_graph(violation).figure()
        except IRLabError as error:
            html += f'<p class="irlab-caption">{escape(str(error))}</p>'
    rows = [f"{highlight(str(instruction))}  ← {row.text}" for instruction, row in _callouts(violation).items()]
    return html + (code_block("\n".join(rows)) if rows else "")


def verification_html(verification: Verification) -> str:
    """A cell's output."""
    if verification:
        return fragment(_VALID)
    listed = verification.violations[:VIOLATIONS_LISTED]
    parts = [_violation_html(violation, number < VIOLATIONS_DRAWN) for number, violation in enumerate(listed)]
    if more := len(verification.violations) - len(listed):
        parts.append(f'<p class="irlab-caption">… and {more} more, in .violations</p>')
    return fragment("".join(parts))
