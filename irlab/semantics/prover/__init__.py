"""The prover: does the target refine the source? This is translation validation, as Alive2 does it.

The target refines the source when, on every input, each behaviour of the target is one that the
source allows. Undefined behaviour in the source allows anything, and poison allows any value:

    source: %r = add nsw i8 %x, 1    target: %r = add i8 %x, 1

holds, because the two differ only at 127, where the source is poison. The reverse does not hold.

Read in this order. Start with prove.py, which chooses among the methods, and proof.py, its answer.

1. Turn each function into terms.
    inputs.py           the unknowns that both functions share: arguments, memory, results of calls
    executor.py         symbolic execution of the CFG, with loops unrolled
    symbolic_world.py   the path condition, memory, undefined behaviour, undef, freeze and allocas
    external_calls.py   calls of declared functions, and volatile accesses
2. Look for an input on which the target does not refine the source.
    refinement.py       the formula that is true of such an input
    solver.py           asks Z3 for the smallest solution of a formula, within limits of time and memory
    bounded.py          the solver, for a bounded number of iterations; beyond that, concrete inputs
3. Confirm what was found, by running both functions in the interpreter.
    scenario.py         a concrete input, and a run on it
    comparison.py       refinement between two finished runs
    counterexamples.py  the verdict, unless a promise that irlab does not check may excuse the difference
4. Say what a proof leaves open.
    unchecked.py        promises that the target may not add, unless it is shown to keep them
    undef_reads.py      the warning that an undef input may matter
5. Relate the two functions block by block, with no bound on loops: induction/. This is tried first.
"""
