"""What ten times the input costs, in time and in peak memory, for the parser, the verifier and each pass.

uv run python benchmarks/scaling.py [--blocks 300] [--only SHAPE]
"""

import argparse
import gc
import tracemalloc
from collections.abc import Callable
from functools import partial

from timing import best_of

import irlab

PASSES = ("dce", "mem2reg", "instcombine", "indvars", "load-store-vectorizer")
TARGET_RATIO = 14


def _work(n: int) -> str:
    """Something for each pass: a variable, a compare of an add, two neighbouring loads and a dead value."""
    return f"""
        %old{n} = load i32, ptr %x
        %sum{n} = add nsw i32 %old{n}, 3
        %go{n} = icmp slt i32 %sum{n}, {n}
        %p{n} = getelementptr inbounds i32, ptr %p, i64 {2 * n}
        %q{n} = getelementptr inbounds i32, ptr %p, i64 {2 * n + 1}
        %a{n} = load i32, ptr %p{n}, align 8
        %b{n} = load i32, ptr %q{n}, align 4
        %dead{n} = xor i32 %a{n}, %b{n}
        %new{n} = select i1 %go{n}, i32 %a{n}, i32 %b{n}
        store i32 %new{n}, ptr %x"""


def _function(body: str) -> str:
    start = "define i32 @f(ptr %p, i32 %n) {\nentry:\n%x = alloca i32\nstore i32 %n, ptr %x\nbr label %s0\n"
    return f"{start}{body}\nbr label %end\nend:\n%r = load i32, ptr %x\nret i32 %r\n}}"


def straight(size: int) -> str:
    return _function("s0:" + "".join(map(_work, range(size // 3))))


def diamonds(size: int) -> str:
    count = size // 3
    each = (
        "s{0}:{2}\nbr i1 %go{0}, label %t{0}, label %e{0}\n"
        "t{0}:\nstore i32 {0}, ptr %x\nbr label %s{1}\ne{0}:\nbr label %s{1}\n"
    )
    return _function("".join(each.format(n, n + 1, _work(n)) for n in range(count)) + f"s{count}:")


def early_exits(size: int) -> str:
    each = (
        "s{0}:\n%v{0} = load i32, ptr %x\n%go{0} = icmp ult i32 %v{0}, %n\n"
        "store i32 {0}, ptr %x\nbr i1 %go{0}, label %s{1}, label %end\n"
    )
    return _function("".join(each.format(n, n + 1) for n in range(size)) + f"s{size}:")


def loops(size: int) -> str:
    count = size // 2
    each = (
        "s{0}:\nbr label %l{0}\nl{0}:\n%i{0} = phi i32 [ 0, %s{0} ], [ %next{0}, %l{0} ]{2}\n"
        "%next{0} = add i32 %i{0}, 1\n%more{0} = icmp slt i32 %next{0}, %n\nbr i1 %more{0}, label %l{0}, label %s{1}\n"
    )
    return _function("".join(each.format(n, n + 1, _work(n)) for n in range(count)) + f"s{count}:")


def bitcasts(size: int) -> str:
    """Known bits ask about each lane of each cast."""
    count, casts = max(size // 150, 1), ("i64 {} to <64 x i1>", "<64 x i1> {} to i64") * 3
    chain = "".join(f"%v{{0}}.{n + 1} = bitcast {cast.format(f'%v{{0}}.{n}')}\n" for n, cast in enumerate(casts))
    each = "%v{0}.0 = load i64, ptr %p\n" + chain + "%low{0} = and i64 %v{0}.6, 255\nstore i64 %low{0}, ptr %p\n"
    return _function("s0:\n" + "".join(map(each.format, range(count))))


def wide_phi(size: int) -> str:
    """A phi with as many users as incoming values."""
    cases = " ".join(f"i32 {n}, label %b{n}" for n in range(1, size))
    blocks = "".join(f"b{n}:\nbr label %join\n" for n in range(size))
    incoming = ", ".join(f"[ {2 * n}, %b{n} ]" for n in range(size))
    users = "".join(f"%c{n} = icmp ult i32 %v, {n + 2}\nstore i1 %c{n}, ptr %p\n" for n in range(size))
    return _function(f"s0:\nswitch i32 %n, label %b0 [{cases}]\n{blocks}join:\n%v = phi i32 {incoming}\n{users}")


def far_stores(size: int) -> str:
    """Many stack slots, each written twice, with all the others in between."""
    slots = "".join(f"%a{n} = alloca [2 x i32], align 8\nstore i32 %n, ptr %a{n}, align 8\n" for n in range(size))
    again = "".join(f"%b{n} = getelementptr i32, ptr %a{n}, i64 1\nstore i32 %n, ptr %b{n}\n" for n in range(size))
    return _function(f"s0:\n{slots}{again}")


SHAPES = {shape.__name__: shape for shape in (straight, diamonds, early_exits, loops, bitcasts, wide_phi, far_stores)}


def _peak(job: Callable[[], object]) -> int:
    gc.collect()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _jobs(text: str) -> dict[str, Callable[[], object]]:
    module = irlab.parse(text)
    passes = {name: partial(irlab.optimize, module, name) for name in PASSES}
    return {"parser": partial(irlab.parse, text), "verifier": partial(irlab.verify, module), **passes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=300, help="the smaller size")
    parser.add_argument("--only", choices=SHAPES)
    parser.add_argument("--time-only", action="store_true", help="measuring memory is the slow part")
    arguments = parser.parse_args()
    print(f"target: ratios of at most {TARGET_RATIO}; passes record their whole trace")
    for shape in [arguments.only] if arguments.only else SHAPES:
        small, large = (_jobs(SHAPES[shape](arguments.blocks * factor)) for factor in (1, 10))
        for name in small:
            # Ten small runs against one large, so that both meet the garbage collector.
            tenfold, once = best_of(2, lambda job=small[name]: [job() and None for _ in range(10)], large[name])
            memory = "" if arguments.time_only else f", memory {_peak(large[name]) / _peak(small[name]):.1f}×"
            print(f"{shape:12}{name:23}{once:6.2f} s: time {10 * once / tenfold:.1f}×{memory}", flush=True)


if __name__ == "__main__":
    main()
