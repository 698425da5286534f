"""`irlab.reduce`: try edits that make a module smaller, and keep each that a test accepts. LLVM: llvm-reduce."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from irlab.errors import IRLabError
from irlab.ir import Argument, Instruction, Module, build, clone_module, constants, parse, require_valid, verify
from irlab.llvm.replay import step_between
from irlab.passes.blocks import merge_into_predecessor, remove_unreachable_blocks, replace_terminator
from irlab.passes.inserter import replace_instruction
from irlab.passes.pipeline import Trace, optimize
from irlab.trace.recorder import listing_of


def reduce(ir: Module, test: str | Callable[[Module], object], progress: Callable[[str], object] = print) -> Trace:
    """A trace whose result is a small module that `test` accepts, or on which the passes in `test` still go wrong."""
    require_valid(first := clone_module(ir))
    if not (first.definitions and (wanted := _fault(test, first))):
        raise IRLabError("nothing to reduce: " + ("the test says no" if callable(test) else "irlab finds no fault"))
    trace, answers = Trace("reduce", first, {f.name: listing_of(f) for f in first.definitions}), {str(first): wanted}
    try:
        for text, smaller in _candidates(trace):
            if (key := str(smaller)) not in answers and smaller.definitions and verify(smaller):
                with suppress(Exception):  # a test may well ask for something that is gone
                    answers[key] = _fault(test, smaller, wanted)
                if answers.setdefault(key, "") == wanted:
                    steps = [step_between([], trace.module[f.name], f, True) for f in smaller.definitions]
                    steps = [step for step in steps if str(step.given) != str(step.listing)] or steps[:1]
                    trace.steps += [replace(step, text=text, given=None) for step in steps]
                    trace.module = smaller
                    progress(f"instructions left: {len(_find(smaller))} ({text})")
    except KeyboardInterrupt:
        trace.warnings.append("Interrupted: this is the smallest module so far.")
    trace.module = clone_module(trace.module)  # which closes the gaps in its numbers
    return trace


def _fault(test: str | Callable[[Module], object], module: Module, wanted: str = "") -> str:
    """What is wrong, if anything. A reduction keeps to one kind of fault, so it is less apt to slip to another bug."""
    if callable(test):
        return "the test says yes" if test(clone_module(module)) else ""
    try:
        trace = optimize(module, test)
    except IRLabError:
        raise
    except Exception as crash:
        return type(crash).__name__
    if trace.error.startswith("opt failed") and not re.search(r"PLEASE submit|LLVM ERROR|:\n-\d+$", trace.error):
        raise IRLabError(trace.error)  # opt refused the pipeline or the input
    if trace.error:
        return "a crash" if trace.failure is None else "invalid IR"
    # Proofs take most of the time, so once the guilty pass is known, only its edits get one.
    for index, who in reversed(list(_edits(trace))):
        if not wanted or wanted.endswith(f" in {who}"):
            if trace.check(index + 1, induction=False).first_bad is not None:
                return f"a wrong edit in {who}"
            if "target may never end" in trace.verdicts[index].text:
                return f"a hang in {who}"
    return ""


def _edits(trace: Trace) -> Iterator[tuple[int, str]]:
    """The index of each edit, with the name of its pass."""
    who = ""
    for index, step in enumerate(trace.steps):
        who = step.name if step.parent is None else who
        if step.changes:
            yield index, who


def _candidates(trace: Trace) -> Iterator[tuple[str, Module]]:
    """Each edit on all its targets at once, then on halves, quarters and so on, until a whole round keeps nothing."""
    start = None
    while start is not (start := trace.module):
        for text, pattern in _CLUTTER.items():
            with suppress(IRLabError):
                yield text, parse(re.sub(pattern, "", str(clone_module(trace.module)), flags=re.MULTILINE))
        for text, targets, edit in _EDITS:
            count = len(targets(trace.module))
            for size in (count >> halvings for halvings in range(count.bit_length())):
                for end in range(len(targets(trace.module)), 0, -size):  # backwards, so that positions stay put
                    for target in reversed(targets(copy := clone_module(trace.module))[max(end - size, 0) : end]):
                        with suppress(IRLabError, IndexError):  # the edit does not fit this target
                            edit(copy, target)
                    yield text, copy


def _find(module: Module, where: Callable[[Any], object] = bool, kind: type = Instruction) -> list[Any]:
    return [v for function in module.definitions for v in function.values() if isinstance(v, kind) and where(v)]


def _unused(module: Module) -> list[str]:
    mentions = re.findall(r'@"[^"]*"|@[-\w$.]+', str(module))
    return [name for name, definition in module.globals.items() if mentions.count(definition.address.ref) == 1]


def _to_argument(_: Module, old: Instruction) -> None:
    function = old.parent.function
    replace_instruction(old, argument := Argument(old.type, old.name, (), function))
    function.arguments.append(argument)
    function.adopt(argument)


_CLUTTER = {  # each kind is taken out of the text, all at once
    "remove metadata": r"^(!|\s+#dbg_|source_filename).*|,? ![\w.]+ !\d+",
    "remove attribute groups": r"^attributes .*| #\d+",
    "remove other attributes": r" (noundef|nonnull|dso_local|\w*unnamed_addr|readonly|writeonly|captures\(none\))(?= )",
}
_jumps = partial(_find, where=lambda i: i.successors)
_values = partial(_find, where=lambda i: i.type.is_sized and i.opcode not in ("alloca", "landingpad"))
_idle_arguments = partial(_find, kind=Argument, where=lambda argument: not argument.use_count)
_EDITS: list[tuple[str, Callable[[Module], list[Any]], Callable[[Module, Any], object]]] = [  # name, targets, edit
    ("remove unused globals", _unused, lambda m, name: (m.globals.pop(name), m.functions.pop(name, None))),
    ("take a branch's first way", _jumps, lambda _, i: replace_terminator(i.parent, build.br(i.successors[0]))),
    ("take a branch's last way", _jumps, lambda _, i: replace_terminator(i.parent, build.br(i.successors[-1]))),
    ("remove unreachable blocks", lambda m: m.definitions, lambda _, function: remove_unreachable_blocks(function)),
    ("erase instructions", partial(_find, where=lambda i: not i.is_terminator), lambda _, i: i.erase()),
    ("replace values with zero", _values, lambda _, i: replace_instruction(i, constants.zero(i.type))),
    ("replace values with their first operand", _values, lambda _, i: replace_instruction(i, i.operands[0])),
    ("replace values with their second operand", _values, lambda _, i: replace_instruction(i, i.operands[1])),
    ("turn values into arguments", _values, _to_argument),
    ("merge blocks", _jumps, lambda _, i: merge_into_predecessor(i.successors[0])),
    ("remove arguments", _idle_arguments, lambda _, argument: argument.function.arguments.remove(argument)),
    ("drop flags", partial(_find, where=lambda i: i.flags), lambda _, i: i.set_flags(i.flags & {"atomic"})),
]
