"""`irlab.prove_flag`: can an addrec wrap? The question becomes one about refinement.

A new counter follows the formula, and `%wrapped` says whether its last step wrapped. The target assumes that it did
not, so it has undefined behaviour just where the flag is false. No flag or range of the analysis is trusted.
"""

import time
from itertools import pairwise
from typing import TypeVar, cast

from irlab.analysis.loops import Loops
from irlab.analysis.scev.answer import scev
from irlab.analysis.scev.expander import can_expand, expand
from irlab.analysis.values import function_of
from irlab.errors import IRLabError, UnknownName, Unsupported
from irlab.ir import I1, VOID, Argument, Block, DominatorTree, Function, Instruction, Local, build, parse, reach
from irlab.ir.module import clone_function, clone_module
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.search import by_induction
from irlab.semantics.prover.induction.steps import available, is_unknown
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove

Kind = TypeVar("Kind", bound=Local)
_METHOD = "The target is the function with an assume that `{}` is false. It is true when a step of {} breaks {}."


def prove_flag(value: Local, flag: str, *, timeout: float = 10) -> Proof:
    """Check that the addrec of `value` has "nuw" or "nsw", whether or not `irlab.scev` reports it."""
    import z3  # noqa: F401 - before the clock starts

    if flag not in ("nuw", "nsw"):
        raise UnknownName("flag to prove", flag, ("nuw", "nsw"))
    if not (expr := scev(value).expression).is_affine:
        raise IRLabError(f"{value.ref} is {expr}; only the flags of an addrec with a fixed step can be proved")
    try:
        check, hints = _watch(_copy(value), flag)
    except Unsupported as error:
        return Proof("unsupported", error.construct)
    _cut_out_loop((alone := _copy(check)).parent)
    deadline = time.monotonic() + timeout
    proof = by_induction(FunctionPair(*_pair(alone), None), deadline - timeout / 2, hints=hints)
    proof = proof or prove(*_pair(alone), timeout=timeout / 4, induction=False)  # enough for a short loop
    if not proof.every_trip:  # only the whole function can show that a run gets to a wrap
        proof = prove(*_pair(check), timeout=max(deadline - time.monotonic(), timeout / 4))
    proof.claim = f"the addrec of {value.ref} keeps {flag}"
    argument, method = proof.explain, _METHOD.format(check.operands[0].ref, expr, flag)
    proof.explain = lambda: [method, *argument()]
    return proof


def _copy(value: Kind) -> Kind:
    """The same value in a copy of its module."""
    function = function_of(value)
    twins = dict(zip(function.values(), clone_module(function.module)[function.name].values(), strict=True))
    return cast(Kind, twins[value])


def _pair(check: Instruction) -> tuple[Function, Function]:
    (strict := _copy(check)).set_operand(1, build.constant(I1, 0))
    return check.parent.function, strict.parent.function


def _watch(value: Local, flag: str) -> tuple[Instruction, list[str]]:
    """Add the counter. Returns the compare that `_pair` turns into `%wrapped == false`, and guesses at an invariant."""
    expr, se = (answer := scev(value)).expression, answer.analysis
    assert expr.loop
    top = next(i for i in expr.loop.header if i.opcode != "phi")
    header, entry, module = top.parent, se.tree.parent[top.parent], top.module
    for each, name in [(each, each.name or f"v{each.ref[1:]}") for each in header.function.values() if each.uses]:
        each.rename(name)  # numbers would shift
    # Only what the value is made from will do: a twin with other flags may be poison where the value is not.
    parts = reach([value], lambda each: getattr(each, "operands", ()))
    outer = {se.of(i): i for i in available(header) if i in parts and se.can_describe(i.type) and se.of(i).loop}
    given = outer | {part: part.value for part in expr.parts() if part.value}
    if expr.loop.entries != [entry] or not all(can_expand(part, given) for part in expr.operands):
        raise Unsupported("a loop with several entries, or a start or step that irlab cannot compute")
    start, step = (expand(part, entry.terminator, given) for part in expr.operands)
    if start.type.is_pointer:
        start = build.cast("ptrtoint", start, step.type, "start").insert_before(entry.terminator)
    counter, wrapped = build.phi(step.type, name="counter"), build.phi(I1, name="wrapped")
    check = build.icmp("eq", wrapped, wrapped, "fits")  # so a poison start or step excuses both functions
    if "llvm.assume" not in module:
        module.add(clone_function(parse("declare void @llvm.assume(i1)")["llvm.assume"], module))
    later = build.binary("add", counter, step, name="counter.next")
    falls = build.icmp("slt" if flag == "nsw" else "ult", later, counter, "falls")
    should = build.icmp("slt" if flag == "nsw" else "ult", step, 0, "should.fall")
    wraps = build.icmp("ne", falls, should, "wraps")
    for i in (counter, wrapped, check, build.call(module["llvm.assume"], [check]), later, falls, should, wraps):
        i.insert_before(top)
    for phi, first, then in ((counter, start, later), (wrapped, build.constant(I1, 0), wraps)):
        phi.set_incoming((first if block is entry else then, block) for block in header.predecessors)
    pointers = [(p, p.value_from(entry)) for p in header.phis if p.type == expr.type and p.type.is_pointer]
    come = (f"address({p.ref}) - address({first.ref})" for p, first in pointers if isinstance(first, Local))
    # A wrap may be ruled out only by the undefined behaviour that the next iteration would have.
    signs = [f"ult({counter.ref}, {expr.step.constant or 0})", *(f"poison({phi.ref})" for phi in header.phis)]
    signs += [f"uge(address({p.ref}), {expr.step.constant or 0})" for p, _ in pointers]
    hints = [f"{counter.ref} is {start.ref} + ({distance})" for distance in come]
    return check, hints + [f"({wrapped.ref} == 0 or {sign})" for sign in signs]


def _cut_out_loop(header: Block) -> None:
    """Keep only the loop and the branches that lead to it. What other code gave it becomes an argument."""
    function, tree = header.function, DominatorTree(header.function)
    loop = next(loop for loop in Loops(tree).all if loop.header is header)
    path = [*tree.dominators(header)][::-1]
    guards = {(a, to): b for a, b in pairwise(path) for to in a.successors if tree.edge_dominates(a, to, b)}
    function.result, function.prefix, function.suffix = VOID, (), ()  # a promise about the end might excuse a wrap
    for argument in function.arguments:  # and `noalias` would speak of the new arguments too
        argument.attributes = tuple(word for word in argument.attributes if word.startswith(("noundef", "range")))
    (end := function.add_block("end")).append(build.ret())
    for block, following in pairwise(path):
        branch, ways = block.terminator, [guards.get((block, to), end) for to in block.successors]
        test = branch.condition if branch.opcode == "br" and following in ways else None
        branch.erase()
        block.append(build.br(test, *ways) if test else build.br(following))
        for i in [i for i in block if is_unknown(i) or i.opcode in ("phi", "alloca", "store")]:
            if i.uses:
                function.arguments.append(argument := Argument(i.type, i.name, (), function))
                i.replace_all_uses_with(argument)
            i.erase()
    for branch in (block.terminator for block in loop.exiting):
        branch.set_operands([end if isinstance(to, Block) and to not in loop else to for to in branch.operands])
    function.erase_blocks(block for block in function.blocks if block not in (*path, *loop.blocks, end))
