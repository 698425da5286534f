"""The verifier's answer, with each violation drawn on its function's CFG."""

import re
from html import escape
from itertools import pairwise

from irlab.errors import IRLabError
from irlab.ir.instruction import Instruction
from irlab.ir.violation import Verification, Violation
from irlab.views.diagram import Row
from irlab.views.flow import block_rows, flow_diagram
from irlab.views.graph import Graph
from irlab.views.listing import code_block, highlight
from irlab.views.page import fragment

# One mistake often breaks a rule many times over.
VIOLATIONS_DRAWN = 3
VIOLATIONS_LISTED = 20
# In a larger function, only the blocks that hold a culprit show their instructions.
SMALL_FUNCTION = 30


def _callouts(violation: Violation) -> dict[Instruction, Row]:
    callouts = {}
    if violation.definition:
        callouts[violation.definition] = Row("definition", "definition")
    if violation.instruction:
        callouts[violation.instruction] = Row("use" if violation.definition else "here", "fault")
    return callouts


def violation_graph(violation: Violation) -> Graph:
    """The instruction at fault. For dominance: the definition, the use and the path that avoids it."""
    function, callouts = violation.function, _callouts(violation)
    diagram = flow_diagram(function, f"Violation in {function.ref}", instructions=False)
    small = sum(1 for _ in function.instructions()) <= SMALL_FUNCTION
    involved = {violation.block, *(instruction.block for instruction in callouts)}
    for block in function.blocks:
        if small or block in involved:
            diagram.nodes[block.serial].rows = block_rows(block, callouts)
    path = [block.serial for block in violation.path if block.serial in diagram.nodes]
    if len(path) > 1:
        for number, serial in enumerate(path, 1):
            diagram.mark(serial, "path", f"path {number}/{len(path)}")
    elif violation.block.serial in diagram.nodes:
        diagram.mark(violation.block.serial, "path", "at fault")
    taken = set(pairwise(path))
    if path and violation.instruction and violation.instruction.opcode == "phi":
        taken.add((path[-1], violation.block.serial))  # a phi reads its operand on this edge
    for edge in diagram.edges:
        if (edge.source, edge.target) in taken:
            edge.mark = "path"
    return Graph(diagram, str(violation).split("\n"))


def _violation_html(violation: Violation, drawn: bool) -> str:
    explanation = re.sub("`([^`]*)`", r"<code>\1</code>", escape(violation.explanation))
    words = f"<b>✗ {escape(violation.message)}</b><br>In {escape(violation.function.ref)}: {explanation}"
    html = f'<p class="irlab-verdict">{words}</p>'
    if drawn:
        try:
            return html + violation_graph(violation).figure()
        except IRLabError as error:
            html += f'<p class="irlab-caption">{escape(str(error))}</p>'
    rows = [f"{highlight(str(culprit))}  ← {row.text}" for culprit, row in _callouts(violation).items()]
    return html + (code_block("\n".join(rows)) if rows else "")


def verification_html(verification: Verification) -> str:
    """A cell's output."""
    if verification:
        return fragment(f'<p class="irlab-verdict irlab-valid">✓ {verification}</p>')
    listed = verification.violations[:VIOLATIONS_LISTED]
    parts = [_violation_html(violation, number < VIOLATIONS_DRAWN) for number, violation in enumerate(listed)]
    if more := len(verification.violations) - len(listed):
        parts.append(f'<p class="irlab-caption">… and {more} more, in .violations</p>')
    return fragment("".join(parts))
