"""What counts as agreement with LLVM 22. Each check takes a file's text and yields findings."""

import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator

import llvm_text as read
from commands import irlab, known_bits_oracle, llvm, prepared, printed, transformed

LOOP_FORM = "loop-simplify,lcssa,instnamer"
SIMPLIFY_USERS_ONLY = "-disable-lftr -indvars-widen-indvars=false -replexitval=never -indvars-predicate-loops=false"

Finding = tuple[str, str, str]  # row, outcome (agree, miss, beyond or WRONG), detail


def compare(row: str, where: object, ours: object, theirs: object) -> Finding:
    return row, "agree" if ours == theirs else "miss", f"{where}: irlab {ours}, LLVM {theirs}"


def roundtrip(source: str) -> Iterator[Finding]:
    ours = transformed(source, "verify")
    same = read.without_header(ours) == read.without_header(llvm(source).stdout)
    outcome = "agree" if same else "WRONG" if ours else "miss"
    yield "roundtrip", outcome, "the module changed" if ours else "refused"


def verify(source: str) -> Iterator[Finding]:
    """Move or delete one instruction; both verifiers must then give the same verdict."""
    lines = prepared(source).splitlines()
    inside = [n for n, line in enumerate(lines) if re.match(r"  (%|store|br|ret)", line)]
    if not 4 < len(inside) < 300:
        return
    rng = random.Random(source)
    for distance in (1, 4, None):
        at, mutant = rng.choice(inside), list(lines)
        line = mutant.pop(at)
        if distance:
            mutant.insert(min(inside, key=lambda n: abs(n - at - distance)), line)
        text = "\n".join(mutant)
        valid = irlab(text, "opt", "-disable-output", "-passes=verify").returncode == 0
        change = f"moved down {distance}" if distance else "deleted"
        yield compare("verify", f"valid with `{line.strip()}` {change}", valid, llvm(text).returncode == 0)


def domtree(source: str) -> Iterator[Finding]:
    ours, theirs = map(read.immediate_dominators, printed(prepared(source), "domtree"))
    for function, tree in theirs.items():
        if function in ours and ours[function] != tree:
            yield "domtree", "WRONG", function
        elif len(tree) > 2:
            yield compare("domtree", function, ours.get(function), tree)


def mem2reg(source: str) -> Iterator[Finding]:
    def count(body: list[str]) -> Counter[str]:
        return Counter(re.findall(r"(?m)(?:= |^)(alloca|load|store|phi) ", "\n".join(body)))

    module = prepared(source)
    before, ours = read.bodies(module), read.bodies(transformed(module, "mem2reg"))
    for function, body in read.bodies(llvm(module, "-passes=mem2reg").stdout).items():
        if count(body) != count(before[function]):
            yield compare("mem2reg", function, count(ours[function]) if ours else None, count(body))


def pipeline(source: str) -> Iterator[Finding]:
    """Every pass in a row gives a module that LLVM accepts."""
    ours = transformed(source, "mem2reg,instcombine,indvars,load-store-vectorizer,dce")
    yield "pipeline", "agree" if ours else "miss", "refused"


def known_bits(source: str) -> Iterator[Finding]:
    module = prepared(source)
    ours = read.known_bits(printed(module, "known-bits")[0])
    oracle = subprocess.run([known_bits_oracle()], input=module, capture_output=True, text=True)
    for key, theirs in read.known_bits(oracle.stdout).items():
        mine = ours.get(key, "?" * len(theirs))
        detail = f"{key}: irlab {mine}, LLVM {theirs}"
        if any(t != m and m != "?" for t, m in zip(theirs, mine, strict=False)):
            yield "known-bits", "beyond", detail
        if set(theirs) - {"?"} and "!" not in theirs:
            covered = len(mine) == len(theirs) and all(t in ("?", m) for t, m in zip(theirs, mine, strict=False))
            yield "known-bits", "agree" if covered else "miss", detail


def scev(source: str) -> Iterator[Finding]:
    our_text, their_text = printed(prepared(source), "scalar-evolution")
    ours = read.scevs(our_text)
    for key, theirs in read.scevs(their_text).items():
        mine = ours.get(key, "")
        same, detail = read.shape(mine) == read.shape(theirs), f"{key}: irlab {mine}, LLVM {theirs}"
        if theirs != key[1]:
            yield "scev", "agree" if same else "miss", detail
        if flags := read.addrec_flags(theirs):
            yield "scev flags", "agree" if same and flags <= read.addrec_flags(mine) else "miss", detail
        if same and read.addrec_flags(mine) - flags:
            yield "scev flags", "beyond", detail
    counts = read.trip_counts(our_text)
    for key, theirs in read.trip_counts(their_text).items():
        yield compare("scev trip counts", key, read.shape(counts.get(key, "")), read.shape(theirs))


def indvars(source: str) -> Iterator[Finding]:
    def fate(old: str, new: str | None) -> str:
        if new is None:
            return "removed"
        return "kept" if new.replace("samesign ", "") == old.replace("samesign ", "") else "rewritten"

    def flags(text: str | None) -> set[str]:
        return set(re.findall(r" (n[us]w)\b", text or ""))

    module = prepared(source, f"dce,{LOOP_FORM}")
    our_bodies = read.bodies(transformed(module, "indvars<users-only>"))
    their_bodies = read.bodies(llvm(module, f"-passes=indvars {SIMPLIFY_USERS_ONLY}").stdout)
    for function, body in read.bodies(module).items():
        ours = read.definitions(our_bodies.get(function, body))
        theirs = read.definitions(their_bodies.get(function, body))
        for name, old in read.definitions(body).items():
            mine, llvms = ours.get(name), theirs.get(name)
            detail = f"{function} {name} = {old}: irlab {mine}, LLVM {llvms}"
            if old.startswith("icmp") and fate(old, llvms) != "kept":
                yield "indvars compares", "agree" if fate(old, mine) == fate(old, llvms) else "miss", detail
            elif old.startswith("icmp") and fate(old, mine) != "kept":
                yield "indvars compares", "beyond", detail
            elif llvms and old.startswith(("add ", "sub ", "mul ", "shl ")):
                if flags(llvms) - flags(old):
                    yield "indvars flags", "agree" if flags(llvms) <= flags(mine) else "miss", detail
                if flags(mine) - flags(llvms):
                    yield "indvars flags", "beyond", detail


def lsv(source: str) -> Iterator[Finding]:
    module = prepared(source)
    ours = read.bodies(transformed(module, "load-store-vectorizer"))
    theirs = read.bodies(llvm(module, "-passes=load-store-vectorizer").stdout)
    for function, body in read.bodies(module).items():
        old, mine, llvms = (dict(read.accesses(b.get(function, body))) for b in ({}, ours, theirs))
        if llvms != old or mine != old:  # merging where LLVM declines is a miss too
            yield compare("lsv", function, mine, llvms)


def prove(source: str) -> Iterator[Finding]:
    expected = re.search(r"; verdict: (correct|incorrect)", source)[1]
    verdict = {0: "correct", 1: "incorrect"}.get(irlab(source, "prove").returncode)
    outcome = "agree" if verdict == expected else "WRONG" if verdict else "miss"
    yield f"prove {expected}", outcome, f"irlab says {verdict or 'unknown'}"
