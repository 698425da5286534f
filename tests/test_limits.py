"""Past each limit of docs/limits.md there is a refusal that names it, and no crash."""

import io
import subprocess
import sys

import pytest

import irlab
from irlab.ir.parser import MAX_SIZE, parse_file
from irlab.semantics.interpreter import compiler, state

HUGE = "[1099511627776 x i8]"
CAPPED = "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2); import irlab.__main__"


def define(body, parameters="ptr %p", name="f"):
    return f"define void @{name}({parameters}) {{\n{body}\nret void\n}}\n"


def named_types(count, shape):
    return "%t0 = type { i8 }\n" + "".join(f"%t{n + 1} = type {shape.replace('T', f'%t{n}')}\n" for n in range(count))


UNREADABLE = {
    "width": (define("", "i8388608 %x"), "1 to 4096 bits"),
    "pointer width": ('target datalayout = "p:8388608:64"', "at most 4096 bits"),
    "lanes": (define("", "<4294967295 x i8> %x"), "1 to 65536 lanes"),
    "digits": (f"@g = global i8 {'9' * 5000}", "2000 digits"),
    "digits in metadata": (f"!0 = !{{i8 0, i8 {'9' * 5000}}}", "2000 digits"),
    "type": (define("", "{" * 5000), "100 deep"),
    "constant": ("@g = global ptr " + "getelementptr (i8, ptr " * 5000, "100 deep"),
    "metadata operand": (define("call void @f(" + "metadata " * 5000), "100 deep"),
    "named types": (named_types(5000, "{ T }"), "100 deep"),
    "named and plain types": (named_types(60, "{ T }") + define("", "{" * 60 + "%t60" + "}" * 60), "100 deep"),
    "doubling structs": (named_types(30, "{ T, T }"), "1048576 fields"),
    "doubling aliases": (named_types(20, "[1 x { T, T }]"), "1000 characters"),
    "function types": (define("", "i8" + " ()" * 5000), "cannot return a function"),
    "open comments": ("/* " * 5000, "never closed"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_the_parser_refuses(name):
    text, message = UNREADABLE[name]
    with pytest.raises(irlab.ParseError, match=message):
        irlab.parse(text)


def test_a_large_file_is_not_read_to_its_end():
    file = io.BytesIO(b" " * (MAX_SIZE + 100))
    with pytest.raises(irlab.IRLabError, match="up to 32 MiB"):
        parse_file(file, "large.ll")
    assert file.read()


def test_the_widest_integer_is_read_analysed_and_run():
    most = 2**4095 - 1
    text = f"define i4096 @f(i4096 %x) {{\n%a = add i4096 {most - 1}, 1\n%r = and i4096 %x, %a\nret i4096 %r\n}}"
    trace = irlab.optimize(irlab.parse(text), "instcombine,print<known-bits>,print<scalar-evolution>")
    assert f"and i4096 %x, {most}" in str(trace.result) and "0" + "?" * 4095 in trace.printed
    assert irlab.run(trace.result["f"], -1).value == most


def test_metadata_may_nest_to_any_depth():
    text = "!0 = " + "!{" * 5000 + "}" * 5000
    assert str(irlab.parse(text)).strip() == text


TOO_LARGE_TO_RUN = {
    "value": (f"store {HUGE} zeroinitializer, ptr @zeros", "more than 4096 bytes"),
    "elements": ("load [1099511627776 x {}], ptr @zeros", "more than 4096 elements"),
    "initializer": ("load i8, ptr @poison", "initializer has more than 4 MiB"),
    "alloca": (f"alloca [1099511627776 x {HUGE}]", "more than 256 TiB"),
    "memset": ("call void @llvm.memset.p0.i64(ptr @zeros, i8 1, i64 1099511627776, i1 0)", "more than 4 MiB"),
    "recursion": ("call void @f()", "more than 2000 deep"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize("name", TOO_LARGE_TO_RUN)
def test_a_run_stops_under_a_cap_on_memory(name):
    body, message = TOO_LARGE_TO_RUN[name]
    text = f"@zeros = global {HUGE} zeroinitializer\n@poison = global {HUGE} poison\n{define(body, '')}"
    done = subprocess.run([sys.executable, "-c", CAPPED, "run", "-"], input=text, capture_output=True, text=True)
    assert done.returncode == 3 and message in done.stdout + done.stderr


@pytest.mark.parametrize(
    "body",
    ["%v = load <64 x i8>, ptr %p\ncall void @f(ptr %p)", "br label %l\nl:\nload volatile i8, ptr %p\nbr label %l\ne:"],
)
def test_frames_and_events_count_as_memory(body, monkeypatch):
    monkeypatch.setattr(state, "MAX_BYTES", 10_000)
    assert "of memory" in irlab.run(irlab.parse(define(body))["f"], bytes(64)).reason


def test_a_block_may_not_outgrow_pythons_compiler(monkeypatch):
    monkeypatch.setattr(compiler, "MAX_LINES", 100)
    with pytest.raises(irlab.Unsupported, match="a block of more than 100 operations"):
        irlab.run(irlab.parse(define("store i8 0, ptr %p\n" * 100))["f"], bytearray(1))


def test_a_formula_may_not_outgrow_its_budget(monkeypatch):
    function = irlab.parse(define("%v = load <4 x i64>, ptr %p\nstore <4 x i64> %v, ptr %p"))["f"]
    assert irlab.prove(function, function, timeout=300)
    monkeypatch.setattr("irlab.semantics.prover.solver.MAX_TERMS", 0)
    other = irlab.parse(define("%v = load <5 x i32>, ptr %p\nstore <5 x i32> %v, ptr %p"))["f"]
    assert "the formula has over 0 terms" in irlab.prove(other, other, timeout=300).reason


def test_the_solver_is_not_given_a_huge_product():
    source, target = (
        irlab.parse(f"define i1024 @f(i1024 %x, i1024 %y) {{ %r = mul i1024 {pair} ret i1024 %r }}")["f"]
        for pair in ("%x, %y", "%y, %x")
    )
    assert "narrower types" in irlab.prove(source, target, timeout=300).reason
