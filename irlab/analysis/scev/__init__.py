"""Scalar evolution: each integer and pointer as a formula, with loops as add recurrences (addrecs).

    %i = phi i32 [ 0, %entry ], [ %next, %loop ]        {0,+,2}<%loop>: 0 in the first iteration, then 2 more in each
    %next = add i32 %i, 2                               {2,+,2}<%loop>

`evolution.py` has the queries that a pass asks. The parts behind them can be read one at a time, in this order:

    expressions                         the formulas; `algebra` and `casts` build them in canonical form
    values                              the formula of a value, and of a phi; `translation` reads the other instructions
    bounds                              the least and greatest value of a formula
    facts                               what the branches above a place tell, and the compares that this decides
    trip_counts                         backedge-taken counts
    flags                               proofs of nuw and nsw; `poison` says when the IR's own flags may be used
    expander                            from a formula back to instructions

LLVM: `llvm/lib/Analysis/ScalarEvolution.cpp`. The LLVM names in this package are from there, unless noted.
"""
