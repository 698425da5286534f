"""The interpreter's operations a second, against xDSL's on the same loop.

uv run --group benchmarks python benchmarks/interpreter.py
"""

import time
from collections.abc import Callable

from xdsl.context import Context
from xdsl.dialects import arith, builtin, cf, func
from xdsl.interpreter import Interpreter
from xdsl.interpreters.arith import ArithFunctions
from xdsl.interpreters.cf import CfFunctions
from xdsl.interpreters.func import FuncFunctions
from xdsl.parser import Parser

import irlab

TARGET_RATIO = 20
OPERATIONS_PER_TRIP = 6  # phis are not counted, since xDSL has block arguments in their place
REPEATS = 5

LLVM_LOOP = """
define i32 @hash(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %h = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %scaled = mul i32 %h, 31
  %mixed = xor i32 %scaled, %i
  %sum = add i32 %mixed, %n
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}
"""

MLIR_LOOP = """
func.func @hash(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %factor = arith.constant 31 : i32
  cf.br ^loop(%zero, %one : i32, i32)
^loop(%i: i32, %h: i32):
  %scaled = arith.muli %h, %factor : i32
  %mixed = arith.xori %scaled, %i : i32
  %sum = arith.addi %mixed, %n : i32
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %n : i32
  cf.cond_br %more, ^loop(%next, %sum : i32, i32), ^done(%sum : i32)
^done(%result: i32):
  func.return %result : i32
}
"""


def with_irlab() -> Callable[[int], int]:
    function = irlab.parse(LLVM_LOOP)["hash"]
    return lambda trips: irlab.run(function, trips, max_steps=10**9).value


def with_xdsl() -> Callable[[int], int]:
    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith, cf.Cf):
        context.load_dialect(dialect)
    interpreter = Interpreter(Parser(context, MLIR_LOOP).parse_module())
    for functions in (FuncFunctions(), ArithFunctions(), CfFunctions()):
        interpreter.register_implementations(functions)
    return lambda trips: interpreter.call_op("hash", (builtin.IntegerAttr(trips, 32),))[0].value.data


def rate(loop: Callable[[int], int], trips: int, calls: int) -> float:
    """In CPU time, which other programs disturb less than they do the clock."""
    start = time.process_time()
    for _ in range(calls):
        loop(trips)
    return calls * trips * OPERATIONS_PER_TRIP / (time.process_time() - start)


def main() -> None:
    ours, theirs = with_irlab(), with_xdsl()
    assert ours(1000) == theirs(1000)
    # xDSL slows down as a call goes round more often, so it gets many short calls, which flatter it.
    rates = [(rate(ours, 500_000, 1), rate(theirs, 20, 200)) for _ in range(REPEATS)]
    our_best, their_best = map(max, zip(*rates, strict=True))
    print(f"irlab  {our_best:12,.0f} operations a second")
    print(f"xDSL   {their_best:12,.0f} operations a second")
    print(f"ratio  {our_best / their_best:12.1f} (target: at least {TARGET_RATIO})")


if __name__ == "__main__":
    main()
