"""How many of the integer identities that opt's instsimplify knows does irlab's InstCombine fold?

The sample is drawn from all functions of one or two instructions on %x, %y and a few constants, at i32. An identity
is one that instsimplify reduces to a bare `ret`; irlab agrees if it does that too.

    python benchmarks/identities.py [--size 6000] [--seed 0] [-v]
"""

import argparse
import random

import irlab
from irlab.ir.predicates import INTEGER
from irlab.llvm.tools import opt_command, run_tool
from irlab.passes.pipeline import run_passes

OPERATIONS = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr",
    "icmp", "icmp", "umin", "umax", "smin", "smax",
]  # fmt: skip
FLAGS = dict.fromkeys(["add", "sub", "mul", "shl"], ("nuw", "nsw")) | {"or": ("disjoint",)}
FLAGS |= dict.fromkeys(["udiv", "sdiv", "lshr", "ashr"], ("exact",))
LEAVES = ["%x", "%y"] * 4 + ["0", "1", "-1", "2", "5", "31", "2147483647", "-2147483648"]


def instruction(dice: random.Random, operation: str, a: str, b: str) -> str:
    if operation[1:] in ("min", "max"):
        return f"call i32 @llvm.{operation}.i32(i32 {a}, i32 {b})"
    if operation == "icmp":
        return f"icmp {dice.choice(INTEGER)} i32 {a}, {b}"
    flag = dice.choice(FLAGS.get(operation, [""])) if dice.random() < 0.3 else ""
    return f"{operation} {flag} i32 {a}, {b}"


def function(dice: random.Random, length: int) -> tuple[str, str]:
    """A result type and a body."""
    lines, last = [], "%x"
    for name in ["%t", "%r"][-length:]:
        operation = dice.choice([each for each in OPERATIONS if each != "icmp" or name == "%r"])
        lines.append(f"{name} = {instruction(dice, operation, *dice.sample([last, dice.choice(LEAVES)], 2))}")
        last = name
    return "i1" if operation == "icmp" else "i32", "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=6000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-v", action="store_true", help="list each miss")
    options = parser.parse_args()
    dice = random.Random(options.seed)
    for length in (1, 2):
        sample = list(dict.fromkeys(function(dice, length) for _ in range(options.size)))
        text = "\n".join(
            f"define {type} @f{n}(i32 %x, i32 %y) {{\n{body}\nret {type} %r\n}}"
            for n, (type, body) in enumerate(sample)
        )
        theirs = irlab.parse(run_tool(opt_command("instsimplify"), text, None).stdout)
        ours = run_passes(irlab.parse(text), "instcombine", record=False).result
        identities = [n for n in range(len(sample)) if len(list(theirs[f"f{n}"].instructions())) == 1]
        misses = [n for n in identities if len(list(ours[f"f{n}"].instructions())) > 1]
        for n in misses if options.v else ():
            print(sample[n][1].replace("\n", "; "), "=>", theirs[f"f{n}"].entry.terminator)
        share = 1 - len(misses) / len(identities)
        print(f"{length} instructions: {len(identities)} identities in {len(sample)} functions, {share:.1%} folded")


if __name__ == "__main__":
    main()
