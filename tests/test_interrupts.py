"""Ctrl-C stops each long call, and the kernel works afterwards."""

import weakref

import pytest

import irlab
from irlab.course.notebooks import started_kernel
from irlab.semantics.prover.solver import interrupts_kept

PATIENCE = 120  # seconds; only a lost interrupt takes this long

SETUP = r'''
import gc, os, signal, sys, threading, time, traceback
import irlab

def frames():
    return (frame for frame, _ in traceback.walk_stack(sys._current_frames()[threading.main_thread().ident]))

def interrupt_in(function):
    """Signal this kernel once it has got to the function."""
    def watch():
        while all(f.f_code.co_name != function for f in frames()):
            time.sleep(0.001)
        time.sleep(0.02)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=watch, daemon=True).start()

# Keeps a fast machine from finishing first. In Python 3.11 an interrupt can escape a `try` that starts with a loop.
def repeat(call):
    while True:
        call()

def define(body, type="i64"):
    return f"define {type} @f({type} %x, {type} %y) {{\n{body}\nret {type} %r\n}}"

def function(body):
    return irlab.parse(define(body))["f"]

long = define("".join(f"%v{n} = add i64 %x, {n}\n" for n in range(3000)) + "%r = add i64 %x, 0")
module = irlab.parse(long)
endless = function("br label %l\nl:\nbr label %l\ne:\n%r = add i64 %x, 0")
blocks = function("".join(f"br label %b{n}\nb{n}:\n" for n in range(300)) + "%r = add i64 %x, 0")
remainder = function("%r = urem i64 %x, %y")
by_hand = function("%q = udiv i64 %x, %y\n%m = mul i64 %q, %y\n%r = sub i64 %x, %m")
small = function("%a = add i64 %x, 0\n%r = add i64 %a, 1")
limit = sys.getrecursionlimit()
'''
AFTERWARDS = """
assert gc.isenabled() and sys.getrecursionlimit() == limit and str(module) == str(irlab.parse(long))
trace = irlab.optimize(small, "instcombine")
print(bool(trace.check()), irlab.run(trace.result["f"], 1, 2).value, "<svg" in irlab.cfg(small).svg())
"""
# Each call, and the function in which the interrupt should find it.
CALLS = {
    "parse": ("irlab.parse(long)", "_block"),
    "optimize": ("irlab.optimize(module, 'instcombine')", "_run_stage"),
    "run": ("irlab.run(endless, 1, 2, max_steps=10**15)", "carry_out"),
    "prove, on its formula": ("irlab.prove(module['f'], module['f'], timeout=1e5)", "region"),
    "prove, in Z3": ("irlab.prove(remainder, by_hand, timeout=1e5)", "Z3_solver_check_assumptions"),
    "prove, in many short searches": ("irlab.prove(small, remainder)", "smallest"),
    "check": ("irlab.optimize(module, 'dce').check()", "check_edits"),
    "layout": ("irlab.cfg(blocks).svg()", "draw"),
    "opt": ("irlab.compare_with_llvm(small, 'dce')", "communicate"),
    "clang": ("irlab.compile_c('int f(void) { return 0; }')", "communicate"),
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with started_kernel(tmp_path_factory.mktemp("kernel"), SETUP) as kernel:
        yield kernel


@pytest.mark.parametrize("name", CALLS)
def test_it_stops_and_the_kernel_goes_on(kernel, llvm_tool, name):
    if name in ("opt", "clang"):
        llvm_tool(name)
    call, function = CALLS[name]
    cell = f"interrupt_in({function!r})\ntry: repeat(lambda: {call})\nexcept KeyboardInterrupt: print('stopped')"
    assert kernel.run(cell, PATIENCE).outputs == [{"printed": "stopped\n"}]
    after = kernel.run(AFTERWARDS, PATIENCE)
    assert (after.error, after.outputs) == ("", [{"printed": "True 2 True\n"}])


def test_an_interrupt_in_a_destructor_is_not_lost():
    class Freed:
        def __del__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), interrupts_kept():
        Freed()


def test_an_interrupted_proof_keeps_no_solver_alive(monkeypatch):
    solvers = []

    def interrupted(solver, *conditions):
        solvers.append(weakref.ref(solver))
        raise KeyboardInterrupt

    monkeypatch.setattr("z3.Solver.check", interrupted)
    module = irlab.parse("define i8 @f(i8 %x) { ret i8 %x } define i8 @g(i8 %x) { ret i8 0 }")
    with pytest.raises(KeyboardInterrupt) as caught:
        irlab.prove(module["f"], module["g"])
    assert caught.tb and solvers[0]() is None
