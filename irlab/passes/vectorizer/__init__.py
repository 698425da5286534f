"""The load/store vectorizer: neighbouring accesses become one wide access.

    %x = load i32, ptr %p, align 8              %v = load <2 x i32>, ptr %p, align 8
    %q = getelementptr i32, ptr %p, i64 1   =>  %x = extractelement <2 x i32> %v, i32 0
    %y = load i32, ptr %q, align 4              %y = extractelement <2 x i32> %v, i32 1

The accesses are sorted ever more finely: into stretches, classes and chains, and then into pieces
by aliasing, by gaps and by alignment. What is still together is merged. LLVM 22 can also bridge
a gap with a masked access; that is left out.
"""

from irlab.ir import DominatorTree, Function
from irlab.passes.vectorizer import splitting
from irlab.passes.vectorizer.emission import emit
from irlab.passes.vectorizer.gathering import Chain, accesses, equivalence_classes, gather, names, stretches, strips
from irlab.passes.vectorizer.offsets import Decisions, Offsets
from irlab.passes.vectorizer.targets import UNKNOWN, Target, target_of
from irlab.trace import Recorder

_OFFSETS = "geps-or-selects", "last-index-only", "extended-alike", "constant-index-distance", "no-wrap-by-known-bits"
# By the checks on whose refusals they bear.
_LEFT_OUT = {
    ("contiguous", "allowed-alignment"): "can also fill a gap or pad a chain, if the target has masked accesses",
    ("safe-to-move",): "has a stronger alias analysis than irlab's (it reads `!tbaa`, for example)",
    _OFFSETS: "has stronger scalar evolution and known bits than irlab's",
}


def vectorize(function: Function, trace: Recorder, decisions: Decisions) -> None:
    """LLVM: `Vectorizer::run` in LoadStoreVectorizer.cpp."""
    if "noimplicitfloat" in function.attributes:
        trace.stop(f"{function.ref} is marked noimplicitfloat", detail="it must not use vector registers")
        return
    target = target_of(function)
    _declare_gaps(function, target, trace)
    tree = DominatorTree(function)
    offsets, chains = Offsets(tree, trace, decisions), []
    # Gather everything first: the analyses describe the function as it is before any edit.
    for block in tree.reverse_postorder:
        for stretch in stretches(block, trace):
            with trace.scope(f"gather the chains among {names(stretch)}"):
                for members in equivalence_classes(stretch, target, trace):
                    if len(members) > 1:
                        chains += gather(members, offsets)
    for chain in chains:
        with trace.scope(f"split and merge the chain {names(accesses(chain))}"):
            _merge_pieces(chain, target, trace)


def _declare_gaps(function: Function, target: Target, trace: Recorder) -> None:
    candidates = [instruction for instruction in function.instructions() if instruction.opcode in ("load", "store")]
    if target is UNKNOWN:
        unknown = f"irlab has no table for {function.module.triple}; it allows only aligned accesses of up to 16 bytes"
        trace.warn(f"{unknown}.")
        trace.leaves_out(f"{unknown}, so opt may decide otherwise", candidates)
    for checks, what in _LEFT_OUT.items():
        trace.leaves_out(f"LLVM's vectorizer {what}, so opt may merge more", candidates, checks)
    trace.skips("the load/store vectorizer merges only loads and stores, in blocks that can be reached")


def _merge_pieces(chain: Chain, target: Target, trace: Recorder) -> None:
    """LLVM: `Vectorizer::runOnChain`."""
    trace.show(strips("The chain, by offset from its leader", [chain], 1))
    movable = splitting.by_aliasing(chain, target, trace)
    contiguous = [run for piece in movable for run in splitting.by_gaps(piece, trace)]
    pieces = [piece for run in contiguous for piece in splitting.by_alignment(run, target, trace)]
    trace.show(strips("Pieces to merge", pieces[:5], len(pieces)))
    for piece in pieces:
        emit(piece, trace)
