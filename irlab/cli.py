"""The `irlab` command. `irlab opt` follows the spelling of LLVM's `opt`."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import irlab
from irlab.course import launch
from irlab.errors import IRLabError, Unsupported
from irlab.files import write_file
from irlab.ir import Function, Module
from irlab.ir.parser import load, parse_file
from irlab.passes.pipeline import Trace, run_passes


def main(argv: list[str] | None = None) -> int:
    # A closed stream is None. Reading then gives nothing, a message is lost, and writing a result fails.
    for name, mode in (("stdin", "r"), ("stdout", "r"), ("stderr", "w")):
        setattr(sys, name, getattr(sys, name) or open(os.devnull, mode))  # noqa: SIM115
    parser = _parser()
    words = sys.argv[1:] if argv is None else argv
    passed_on: list[str] = []
    if words[:1] == ["lab"] and not {"-h", "--help", "--version"} & set(words):
        own, passed_on = launch.split_directory(words[1:])
        words = ["lab", *own]
    arguments, extra = parser.parse_known_args(words)
    if extra and arguments.command is not _run:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    arguments.extra = extra + passed_on
    try:
        _require_own_file(arguments)
        return int(arguments.command(arguments))
    except (IRLabError, OSError) as error:
        with suppress(OSError):
            if not isinstance(error, BrokenPipeError):  # the reader, such as `head`, has seen enough
                print(f"irlab: {error}", file=sys.stderr)
        return 3 if isinstance(error, Unsupported) else int(arguments.bad_input)
    except KeyboardInterrupt:
        return 130
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # or Python would try again as it exits, and complain
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="irlab", description="Lessons on how LLVM's optimizer thinks.")
    version = f"irlab {irlab.__version__}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[[argparse.Namespace], int], bad_input: int, **texts: Any) -> argparse.ArgumentParser:
        (own := commands.add_parser(command.__name__[1:], **texts)).set_defaults(command=command, bad_input=bad_input)
        return own

    lab = add(_lab, bad_input=1, help="open the lessons in JupyterLab", epilog="Other flags go to JupyterLab.")
    lab.add_argument("directory", nargs="?", type=Path, help="copy the lessons here, and open the copies")
    lab.add_argument("--version", action="version", version=version)

    opt = add(_opt, bad_input=1, help="run passes on LLVM IR", allow_abbrev=False)
    reduce = add(_reduce, bad_input=2, help="shrink IR on which passes go wrong")
    for runner in (opt, reduce):
        runner.add_argument("file", nargs="?", default="-", help="a .ll file, or - for standard input")
        runner.add_argument("-passes", "--passes", "-p", default="verify", help="such as mem2reg,instcombine")
        runner.add_argument("-mtriple", "--mtriple", help="replace the module's target triple")
    opt.add_argument("-S", action="store_true", help="write IR as text, which irlab always does")
    opt.add_argument("-o", metavar="FILE", default="-", help="write the result here")
    opt.add_argument("-disable-output", "--disable-output", action="store_true", help="write no IR")
    opt.add_argument("-mcpu", "--mcpu", help="the CPU for functions that name none")
    opt.add_argument("-mattr", "--mattr", help="target features, such as +avx2, for functions that name none")
    opt.add_argument("--function", help="work on this function alone, even if it is marked optnone")

    replay = add(_replay, bad_input=2, help="read a compiler's -print-changed -print-module-scope log")
    replay.add_argument("file", metavar="LOG", help="the log, or - for standard input")
    replay.add_argument("--function", help="follow this function alone")
    for tracer in (opt, replay):
        tracer.add_argument("--explain", action="store_true", help="print every step, with the lines that it changed")
        tracer.add_argument("--html", metavar="FILE", help="write the stepper as one page, even if a pass fails")
        tracer.add_argument("--check", action="store_true", help="prove each edit; exit with 1 if one is wrong")

    run = add(_run, bad_input=2, help="interpret a function", usage="irlab run FILE [--function F] [ARG ...]")
    run.epilog = "An ARG is a number, true, false, poison, null, @global, or a list such as [1,2]."
    run.add_argument("file", help="a .ll file, or - for standard input")
    run.add_argument("--function", metavar="F", help="the default is @main, or the only function")
    run.add_argument("--vscale", type=int, help="the length factor of scalable vectors")
    run.add_argument("--max-steps", type=int, default=10_000_000, help="stop after this many instructions")

    prove = add(_prove, bad_input=2, help="check that @tgt refines @src, or that one file refines another")
    prove.add_argument("file", help="a .ll file, or - for standard input")
    prove.add_argument("after", nargs="?", help="a second file, whose functions are the targets of their namesakes")
    prove.add_argument("--function", metavar="F", help="prove only this source function")
    prove.add_argument("--unroll", type=int, default=8, help="how often each loop may go round")
    prove.add_argument("--timeout", type=float, default=30, help="seconds for each proof")
    prove.add_argument("--every-trip", action="store_true", help="exit with 0 only if no bound on loops remains")
    prove.add_argument("--bounded", action="store_true", help="only unroll loops; do not try induction")
    prove.add_argument("--invariant", default="", help="prove loops with this, such as '%%i <= %%n'")

    site = add(_site, bad_input=1, help="build the course as a static site")
    site.add_argument("directory", type=Path, help="where the pages go")
    site.add_argument("--live", action="store_true", help="add the lessons with a kernel that runs in the browser")

    check = add(_check, bad_input=2, help="run learners' notebooks and report their exercises")
    check.epilog = "The notebooks' code runs with your rights."
    check.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    form = check.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON in place of the table")
    form.add_argument("--csv", action="store_true", help="print CSV for a gradebook in place of the table")
    check.add_argument("--jobs", type=int, default=os.cpu_count(), help="notebooks at a time (default: one a core)")
    check.add_argument("--timeout", type=_seconds, default=120, help="seconds for each cell (default: 120)")

    handout = add(_handout, bad_input=1, help="write the students' copy of a course, without solutions")
    handout.add_argument("directory", type=Path, help="where the copy goes")
    for command in (lab, site, check, handout):
        command.add_argument("--course", type=Path, metavar="FOLDER", help="your own lessons, in place of irlab's")
    return parser


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")


def _progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _require_own_file(arguments: argparse.Namespace) -> None:
    """`-o` may replace the input, as in opt. A page may replace neither of them."""
    page = getattr(arguments, "html", None)
    for role, key, stream in (("input", "file", "/dev/stdin"), ("output", "o", "/dev/stdout")) if page else ():
        other = stream if getattr(arguments, key, "-") == "-" else getattr(arguments, key)
        one, two = (Path(os.path.realpath(os.path.expanduser(str(name)))) for name in (page, other))
        if one.samefile(two) if one.is_file() and two.exists() else one == two and other != stream:
            raise IRLabError(f"--html {page} would overwrite the {role}; give the page a name of its own")


def _read(file: str) -> Module:
    return parse_file(sys.stdin.buffer, "<stdin>") if file == "-" else load(file)


def _write(file: str, text: str) -> None:
    if file == "-":
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
        sys.stdout.flush()
    else:
        write_file(file, text)


def _lab(arguments: argparse.Namespace) -> int:
    return launch.open_lessons(arguments.directory, arguments.extra, arguments.course)


def _handout(arguments: argparse.Namespace) -> int:
    _write("-", f"{launch.prepare_lessons(arguments.directory, arguments.course)}\n")
    return 0


def _opt(arguments: argparse.Namespace) -> int:
    module = _read(arguments.file)
    module.retarget(arguments.mtriple, arguments.mcpu, arguments.mattr)
    ir = module[arguments.function] if arguments.function else module
    trace = run_passes(ir, arguments.passes, record=arguments.check or arguments.explain or arguments.html is not None)
    if not (status := _report(trace, arguments, sys.stderr)) and not arguments.disable_output:
        _write(arguments.o, str(trace.result))
    return status


def _replay(arguments: argparse.Namespace) -> int:
    log = "\n" + sys.stdin.buffer.read().decode("utf-8", "replace") if arguments.file == "-" else Path(arguments.file)
    trace = irlab.replay(log, arguments.function)
    if not arguments.explain:
        _write("-", "".join(f"Step {number}. {step}\n" for number, step in enumerate(trace.steps, 1)))
    return _report(trace, arguments, sys.stdout)


def _reduce(arguments: argparse.Namespace) -> int:
    (module := _read(arguments.file)).retarget(arguments.mtriple)
    trace = irlab.reduce(module, arguments.passes, _progress)
    _write("-", str(trace.result))
    return 130 if trace.warnings else 0  # its one warning is that it was interrupted


def _report(trace: Trace, arguments: argparse.Namespace, stream: TextIO) -> int:
    """Do what --check, --html and --explain ask for. Returns 1 if an edit is wrong."""
    check = trace.check() if arguments.check else None
    if arguments.html is not None:
        trace.save(arguments.html)
    if arguments.explain:
        print(trace.explain(), file=stream)
    stream.write(trace.printed + ("" if check is None else f"{check}\n"))
    sys.stderr.write("".join(f"irlab: warning: {text}\n" for text in trace.warnings))
    if trace.error:
        raise IRLabError(trace.error)
    return int(check is not None and check.first_bad is not None)


def _run(arguments: argparse.Namespace) -> int:
    from irlab.semantics.interpreter.python_values import read_argument

    module = _read(arguments.file)
    if not module.definitions:
        raise IRLabError("there is no function with a body to run; expected a `define`")
    only = module.definitions[0].name if len(module.definitions) == 1 else "main"
    if not arguments.function and only not in module:
        raise IRLabError(f"there is no @main; choose with --function: {', '.join(f.name for f in module.definitions)}")
    function, values = module[arguments.function or only], list(map(read_argument, arguments.extra))
    if not values and function.name == "main" and [str(each.type) for each in function.arguments] == ["i32", "ptr"]:
        values = [0, bytearray(8)]  # argc, and an argv that holds just its closing null
    run = irlab.run(function, *values, vscale=arguments.vscale, max_steps=arguments.max_steps)
    _write("-", f"{run}\n")
    return {"returned": 0, "undefined": 1}.get(run.outcome, 3)


def _prove(arguments: argparse.Namespace) -> int:
    options = {name: getattr(arguments, name) for name in ("unroll", "timeout", "invariant")}
    pairs, proofs = _pairs(arguments.file, arguments.after, arguments.function), []
    for source, target in pairs:
        proofs.append(irlab.prove(source, target, induction=not arguments.bounded, **options))
        _write("-", f"{source.ref}: {proofs[-1]}\n" if len(pairs) > 1 else f"{proofs[-1]}\n")
    is_proved = all(proof.every_trip if arguments.every_trip else proof for proof in proofs)
    return 0 if is_proved else 1 if any(proof.counterexample for proof in proofs) else 3


def _pairs(file: str, after: str | None, only: str | None) -> list[tuple[Function, Function]]:
    """Each source with its target: namesakes in two files, or @src1 and @tgt1 in one."""
    if file == after == "-":
        raise IRLabError("only one of the two files can be standard input")
    old = _read(file)
    new = _read(after) if after else old
    if only and not after and not only.startswith("src"):
        raise IRLabError(f"with one file, --function names the source of a pair, such as src1, not {only}")
    names = [only] if only else [f.name for f in old.definitions if after or f.name.rstrip("0123456789") == "src"]
    pairs = {name: name if after else f"tgt{name.removeprefix('src')}" for name in names or ["src"]}
    wanted = [(name, module) for pair in pairs.items() for name, module in zip(pair, (old, new), strict=True)]
    if missing := dict.fromkeys(f"@{name}" for name, module in wanted if name not in module):
        advice = "both files must have it; see --function" if after else "name the original @src and its rewrite @tgt"
        raise IRLabError(f"there is no {' and no '.join(missing)}; {advice}")
    return [(old[source], new[target]) for source, target in pairs.items()]


def _site(arguments: argparse.Namespace) -> int:
    from irlab.course.site import build_site

    _write("-", f"{build_site(arguments.course, arguments.directory, _progress, arguments.live)}\n")
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from irlab.course.grading import as_csv, as_json, as_table, check_notebooks

    lessons, jobs = launch.original_lessons(arguments.course), max(arguments.jobs, 1)
    reports = list(check_notebooks(arguments.notebooks, lessons, arguments.timeout, _progress, jobs))
    _write("-", (as_json if arguments.json else as_csv if arguments.csv else as_table)(reports))
    if any(report.error for report in reports):
        return 2
    return 0 if all(mark.solved for report in reports for mark in report.exercises) else 1
