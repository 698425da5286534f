"""Scalar evolution and indvars against the interpreter, on random loops."""

import random

import irlab
from irlab.passes.pipeline import run_passes
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.prover.comparison import difference

from .random_loops import random_byte, random_function
from .scev_claims import Claims, execute, is_defined

PIPELINES = ("indvars", "indvars<strengthen-first>", "indvars<infer-flags>", "indvars,indvars")


def inputs(rng, count=10):
    return [[None if rng.random() < 0.02 else random_byte(rng) for _ in range(3)] for _ in range(count)]


def check_claims(seed):
    module, rng = irlab.parse(random_function(seed)), random.Random(seed)
    claims, program, total = Claims(module["f"], rng), Program(module), 0
    for arguments in inputs(rng):
        failure, compared = claims.refute(program, arguments)
        assert not failure, f"seed {seed}, input {arguments}: {failure}"
        total += compared
    return total


def check_behaviour(seed):
    module, rng = irlab.parse(f'target datalayout = "n8:16"\n{random_function(seed)}'), random.Random(seed)
    program, results = Program(module), {}
    for passes in PIPELINES:
        trace = run_passes(module, passes, record=seed % 10 == 0)
        assert not trace.error, f"seed {seed}, {passes}: {trace.error}"
        results.setdefault(str(trace.result), (passes, Program(trace.result)))
    results.pop(str(module), None)
    for arguments in inputs(rng) if results else ():
        source = execute(program, module["f"], arguments)
        if is_cut_short := source.outcome == "limit":
            source.outcome = "halted"  # so that it is compared as far as it got
        for passes, optimized in results.values():
            target = execute(optimized, optimized.module["f"], arguments)
            if is_cut_short:
                del target.machine.events[len(source.machine.events) :]
            failure = difference(source, target)
            assert not (failure and is_defined(program, module["f"], arguments)), (
                f"seed {seed}, {passes}, input {arguments}: {failure}"
            )
    return bool(results)


def test_every_claim_holds_when_the_loops_run():
    assert sum(check_claims(seed) for seed in range(110)) > 5000


def test_indvars_and_its_variants_preserve_behaviour():
    assert sum(check_behaviour(seed) for seed in range(45)) > 15
