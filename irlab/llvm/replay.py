"""Real passes as steps: from a compiler's log, or from running opt as a stage of a pipeline."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from irlab.analysis.control_flow import ControlFlow
from irlab.errors import IRLabError, UnknownName
from irlab.ir import Function, Module, clone_module, collector_paused, parse, quote, reach, unquote
from irlab.llvm.matching import align
from irlab.llvm.tools import opt_command, run_tool
from irlab.passes.pipeline import Trace
from irlab.passes.registry import REAL_PASSES
from irlab.trace import Change, Listing, Recorder, Step, counted, listing_of

PASSES = {logged: name for logged, name, _ in REAL_PASSES}
PURPOSES = {name: f"{name} {purpose}" for _, name, purpose in REAL_PASSES}
_REMARKS = ("-pass-remarks=.", "-pass-remarks-missed=.", "-pass-remarks-analysis=.")
# -print-changed has no dump after a pass that deletes the loop that it runs on.
_LOOP_DUMPS = "-print-after=loop-deletion,loop-unroll-full,loop-simplifycfg,simple-loop-unswitch"
_BANNER = re.compile(r"\*\*\* IR (Dump At Start|Dump After|Dump Before|Pass) (?:\d+-)?(.*?) ?\*\*\*(.*)")
_TITLE = re.compile(r"(.*?)(?: on (.*?))?( omitted .*| ignored| filtered out| \(?invalidated\)?)?$")
_NAME = r'[@%$!#](?:"[^"\n]*"|[-\w.$]+)'
# The lines that make up a module. Whatever else the compiler printed is passed over.
_ENTITY = re.compile(
    rf"^(?:(?:define|declare) [^@\n]*({_NAME})(?:.*\{{\n(?s:.*?)\n\}}$|.*)|(?:attributes )?({_NAME}) = .*"
    r'|(target \w+|source_filename) = ".*)',
    re.MULTILINE,
)
REMEDY = "Compile with `-print-changed -print-module-scope`; clang takes each after `-mllvm`"


class Entry(NamedTuple):
    """What the log says of one run of a pass."""

    name: str  # empty for a dump that follows no known pass
    unit: str  # what it ran on: a function, a loop, "(f, g)" or "[module]"
    dump: dict[str, str]  # the module afterwards, as text by name, such as "@f" or "!7"; may be empty
    is_hidden: bool  # whether it may have changed the IR without a dump
    remarks: list[str]  # those that were printed after it, and so belong to a later pass


def entries(log: str) -> Iterator[Entry]:
    """Read the log of `-print-changed` or `-print-after-all`. LLVM: `StandardInstrumentations.cpp` writes it."""
    _, *parts = _BANNER.split(log.replace("\r\n", "\n"))
    for kind, title, legacy, body in zip(*(parts[n::4] for n in range(4)), strict=True):
        if re.search(r" \(\S+\) on ", title):  # the code generator's, to which -print-changed gives no module scope
            continue
        if "\n; ModuleID = " not in body and re.search(r"^([ +-]?define |; Preheader:|; Loop:)", body, re.MULTILINE):
            raise IRLabError(f"the log does not hold the whole module after each pass. {REMEDY}")
        name, unit, ending = _TITLE.findall(title)[0]
        if place := re.match(r" \((function|loop|scc): (.*)\)", legacy):  # the code generator's passes on IR
            name, unit = re.sub(r".* \((\S+)\)$", r"\1", title), place[2]
        module = "".join(body.split("\n; ModuleID = ")[1:2])
        dump = {match[1] or match[2] or match[3]: match[0] for match in _ENTITY.finditer(module)}
        is_hidden = ending in (" invalidated", " filtered out") and not re.search("Manager|Adaptor|Repeated", name)
        remarks = re.findall(r"^(?:.*: )?remark: .*", body, re.MULTILINE) if "remark: " in body else []
        yield Entry("" if kind == "Dump Before" else name, unit, dump, is_hidden, remarks)


def definitions(dump: dict[str, str]) -> dict[str, str]:
    return {unquote(key[1:]): text for key, text in dump.items() if text.startswith("define ")}


def is_whole(log: list[Entry]) -> bool:
    """Whether the last dump has all its functions, and the attributes and metadata that come after them."""
    *earlier, dump = (entry.dump for entry in log if entry.dump)
    last, used = [*dump.values()][-1], re.findall(r'"[^"\n]*"|([#!]\d+)', "\n".join(dump.values()))
    lacks_more = not last.startswith(("attributes", "!")) and any(len(dump) < len(old) for old in earlier[-1:])
    return set(used) <= {"", *dump} and not last.endswith("{") and not lacks_more


def unnumbered(text: str, dump: dict[str, str]) -> str:
    """IR without comments and the numbers of attribute groups and metadata, which shift when other functions change."""
    text = re.sub(r"#\d+", lambda group: dump.get(group[0], "").partition("= ")[2], text)
    return re.sub(r"!\d+| +; preds = .*", "", text)


def extract(dump: dict[str, str], function: str) -> Function:
    """The function, in a module with only what it refers to. LLVM: `llvm-extract --recursive`."""
    key = f"@{function if function.isdigit() else quote(function)}"
    roots = [key, *(name for name in dump if name.startswith(("target", "source", "!llvm.")))]
    # `comdat` alone means its own name.
    kept = reach(roots, lambda name: [f"${name[1:]}", *re.findall(_NAME, dump[name])] if name in dump else [])
    return parse("\n".join(text for name, text in dump.items() if name in kept), "a dump in the log")[function]


@collector_paused()
def replay(log: str | PathLike[str], function: str | None = None) -> Trace:
    """A trace with a step for each pass that changed a function. `log` is a path, or the text itself."""
    try:
        text = log if isinstance(log, str) and "\n" in log else Path(log).read_text("utf-8", "surrogateescape")
    except OSError as error:
        raise IRLabError(f"cannot read {log}: {error.strerror}") from None
    found, trace = list(entries(text)), Trace("LLVM's passes" if text is log else Path(log).name, Module())
    if found and found[-1].dump and not (text.endswith("\n") and is_whole(found)):
        trace.warnings.append(f"The log seems cut off, so its last dump ({found.pop().name}) is left out.")
    if not (dumps := [entry for entry in found if entry.dump]):
        raise IRLabError(f"the log, which a compiler writes to standard error, has no whole dump of IR. {REMEDY}")
    if len({entry.dump.get("source_filename") for entry in dumps}) > 1 or text.count("IR Dump At Start ***") > 1:
        raise IRLabError("the log holds more than one compilation; compile one file at a time, each with its own log")
    if first := dumps[0].name:
        trace.warnings.append(f"The log starts after {first}. If it leaves passes out, the next step holds their work.")
    names = dict.fromkeys(name for entry in dumps for name in definitions(entry.dump))
    if function and (function := function.removeprefix("@")) not in names:
        raise UnknownName("function", function, names)
    # With -filter-print-funcs, LLVM says "no change" of some passes that do change the other functions.
    shown = [name for name in names if f" on {name} filtered out" not in text] or list(names)
    if function and function not in shown:
        raise IRLabError(f"the log filters out @{function}; compile without `-filter-print-funcs`")
    _follow(trace, found, [function] if function else shown, {})
    return trace


def run_opt(trace: Trace, passes: str, functions: list[Function], is_named: bool) -> None:
    """Run the real opt on the trace's module, and add the steps that change these functions of it."""
    for function in functions:
        Recorder(trace).focus(function)
        if "optnone" in function.attributes and is_named:
            function.suffix = tuple(word for word in function.attributes if word != "optnone")
    command, text = opt_command(passes), str(clone_module(trace.module))  # a copy is renumbered
    done = run_tool([*command, "-print-changed", "-print-module-scope", _LOOP_DUMPS, *_REMARKS], text, 120, check=False)
    if done.returncode:
        message = re.search(r"^(\S*opt\S*: |LLVM ERROR|PLEASE submit)(?s:.{,4000})", done.stderr, re.MULTILINE)
        trace.error = f"opt failed on {passes}:\n{message[0].strip() if message else done.returncode}"
    # The result closes the log, since the last pass may have left no dump.
    log = list(entries(f"{done.stderr}*** IR Dump Before the end ***\n{done.stdout}"))
    if any(entry.dump for entry in log):
        _follow(trace, log, [f.name for f in functions], latest := {f.name: f for f in functions})
        for function in trace.module.definitions:
            align(latest.get(function.name, function), function)


def _follow(trace: Trace, log: list[Entry], names: list[str], latest: dict[str, Function]) -> None:
    steps: dict[str, list[Step]] = {name: [] for name in names}
    # For each function, the passes since the last dump, and whether each ran on that function alone.
    hidden: dict[str, dict[str, bool]] = {name: {} for name in names}
    before, bodies, owner = dict[str, str](), dict[str, str](), ""
    for previous, entry in zip([log[0], *log], log, strict=False):
        unit = entry.unit.rpartition(" in function ")[2]
        owner = unit if unit in bodies else "" if unit.startswith(("[", "(")) else owner  # a loop keeps its function
        trace.llvm_remarks += [(owner or unit.strip("()"), remark) for remark in previous.remarks]
        if entry.dump or (entry.is_hidden and not (previous.dump and previous.name == entry.name)):
            for name in (name for name in names if entry.name and owner in ("", name)):
                hidden[name][PASSES.get(entry.name, entry.name)] = owner == name
        if not entry.dump:
            continue
        old_bodies, bodies = bodies, definitions(entry.dump)
        for name in names:
            passes, hidden[name] = hidden[name] or {"a pass that the log leaves out": False}, {}
            old, new = old_bodies.get(name), bodies.get(name)
            if old and not new:
                is_stub = re.search(r"\{\n(\S+:\n)?  unreachable\n\}$", old)  # the inliner erases it with no dump
                fate = "by the next dump" if is_stub else f"after {' + '.join(passes)}"
                steps[name].append(Step("note", f"{fate}, @{name} has no body", name, None, 0))
            elif new and name not in latest:
                latest[name] = extract(entry.dump, name)
                Recorder(trace).focus(latest[name])
            elif old and new and unnumbered(old, before) != unnumbered(new, entry.dump):
                align(latest[name], given := extract(before, name))
                latest[name] = extract(entry.dump, name)
                statics = any(re.search("= internal .*global ", before.get(ref, "")) for ref in re.findall(_NAME, old))
                steps[name].append(step_between([*passes], given, latest[name], all(passes.values()) and not statics))
                Recorder(trace).focus(latest[name])  # which notes the names of its instructions
        before = entry.dump
    for name, own in steps.items():
        skipped = ", which is marked optnone" if "optnone" in latest[name].attributes else ""
        trace.steps += own or [Step("note", f"LLVM's passes did not change @{name}{skipped}", name, None, 0)]
    trace.module = parse("\n".join(before.values()), "the last dump")


def step_between(passes: list[str], old: Function, new: Function, is_local: bool) -> Step:
    unsure, name = align(old, new), " + ".join(passes)
    before, after = listing_of(old), listing_of(new)
    changes, loops = _changes(before, after), [len(ControlFlow(function).loops) for function in (old, new)]
    news = "changed" if loops[0] == loops[1] else f"{counted(loops[1], 'loop')} where it had {loops[0]}"
    purposes = [PURPOSES[each] for each in passes if each in PURPOSES]
    detail = "; ".join([*purposes, "no dump lies between them"] if len(passes) > 1 else purposes)
    reshapes = any(line.is_label or "label %" in line.text for change in changes for line in change[:2] if line)
    step = Step("edit", f"after {name}, {new.ref} has {news}", new.name, None, 0, detail=detail, changes=changes)
    return replace(step, name=name, reshapes=reshapes, listing=after, given=before, is_local=is_local, unsure=unsure)


def _changes(before: Listing, after: Listing) -> tuple[Change, ...]:
    """The lines that differ or moved. If none does, the first stands for the change, which is in the header."""
    keys = [[(x.serial, unnumbered(x.text + x.metadata, {})) for x in each.lines] for each in (before, after)]
    runs = SequenceMatcher(None, keys[0], keys[1]).get_matching_blocks()
    still = {line.serial for _, at, size in runs for line in after.lines[at : at + size]}
    old = {line.serial: line for line in before.lines if line.serial not in still}
    pairs = zip([0, *(line.serial for line in after.lines)], after.lines, strict=False)
    placed = [Change(old.pop(line.serial, None), line, above) for above, line in pairs if line.serial not in still]
    return (*(Change(line, None) for line in old.values()), *placed) or (Change(after.lines[0], after.lines[0]),)
