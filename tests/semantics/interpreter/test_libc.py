"""C programs in the interpreter, against their native builds."""

import subprocess
from itertools import product

import pytest

import irlab
from irlab.cli import main
from tests.paths import DATA

HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"


@pytest.fixture
def run_c(llvm_tool):
    llvm_tool("clang")
    return lambda source, flags="", **options: irlab.run(irlab.compile_c(source, f"-w {flags}")["main"], **options)


@pytest.fixture
def native(llvm_tool, tmp_path):
    def run(source, level="-O0"):
        command = [llvm_tool("clang"), "-w", level, "-x", "c", "-", "-o", tmp_path / "program"]
        subprocess.run(command, input=source, text=True, check=True, timeout=60)
        done = subprocess.run([tmp_path / "program"], capture_output=True, text=True, timeout=10)
        return done.stdout, done.returncode

    return run


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_program_prints_and_returns_what_its_native_build_does(level, run_c, native):
    source = (DATA / "c" / "library.c").read_text()
    run = run_c(source, level)
    assert (run.printed, run.value) == native(source, level)
    assert repr(run).startswith(f"{run.printed}\n@main() returns {run.value}")
    assert not any("only declared" in warning for warning in run.warnings)


def test_each_conversion_is_as_in_c_or_is_refused(run_c, native):
    values = {"d": ["0", "-42"], "u": ["0", "-42"], "X": ["0", "255"], "o": ["8"], "g": ["0.5", "-1e20"], "e": ["2.5"]}
    values |= {"s": ['"word"'], "c": ["200 - 100"]}
    layouts = ["".join(parts) for parts in product(["", "-", "+", " ", "0", "#", "-0"], ["", "7"], ["", ".0", ".3"])]
    cases = [
        f'printf("%{layout}{kind}|\\n", {value});'
        for layout, kind in product(layouts, values)
        for value in values[kind]
        if kind not in "sc" or not layout.strip("-7" + ".03" * (kind == "s" and layout[:1] != "0"))
    ]
    functions = "".join(f"void f{n}(void) {{ {case} }}\n" for n, case in enumerate(cases))
    source = HEADERS + functions + "int main(void) {" + "".join(f"f{n}();" for n in range(len(cases))) + "}"
    module, refused = irlab.compile_c(source, "-w"), 0
    for n, expected in enumerate(native(source)[0].splitlines(keepends=True)):
        try:
            assert irlab.run(module[f"f{n}"]).printed == expected, cases[n]
        except irlab.Unsupported:
            refused += 1
    assert refused < len(cases) / 2


@pytest.mark.parametrize(
    ("body", "guilty", "reason"),
    [
        ("free(p); return p[0];", "load", "has been freed"),
        ("char *q = calloc(4, 1); free(q); return q[0];", "load", "has been freed"),
        ("free(p); p[0] = 1;", "store", "lifetime is over"),
        ("realloc(p, 100); return p[0];", "load", "has been freed"),
        ("free(p); puts(p);", "@puts", "1 live byte"),
        ("free(p); free(p);", "@free", "live block"),
        ("free(p + 1);", "@free", "not the start"),
        ("free(&p);", "@free", "from malloc"),
        ("p[4] = 1;", "store", "outside its object"),
        ('strcpy(p, "four");', "@strcpy", "5 live bytes"),
        ('strcpy("literal", p);', "@strcpy", "read-only"),
        ("p[3] = 'x'; return strlen(p);", "@strlen", "+4 does not point"),
        ('printf("%d %d", 1);', "@printf", "no argument"),
        ('printf("%s", 1);', "@printf", "no argument"),
        ("char *q = malloc(1); if (*q) return 1;", "", "undef"),
    ],
)
def test_misuse_is_undefined_behaviour(body, guilty, reason, run_c):
    run = run_c(HEADERS + f'int main(void) {{ char *p = malloc(4); strcpy(p, "abc"); puts(p); {body} }}')
    assert (run.outcome, run.printed) == ("undefined", "abc\n")
    assert guilty in str(run.guilty) and reason in run.reason


def test_an_absurd_size_gives_null_and_keeps_the_old_block(run_c):
    body = "char *p = calloc(1, 1); return !malloc(-1) + !calloc(1L << 62, 8) + !realloc(p, -1) + *p;"
    assert run_c(HEADERS + f"int main(void) {{ {body} }}").value == 3


def test_externals_come_before_the_library(run_c):
    run = run_c(HEADERS + 'int main(void) { return puts("x"); }', externals={"puts": lambda text: 7})
    assert (run.value, run.printed) == (7, "")


def test_a_namesake_of_another_type_is_unsupported():
    module = irlab.parse("declare i32 @free(i32) define i32 @f() { %r = call i32 @free(i32 1) ret i32 %r }")
    with pytest.raises(irlab.Unsupported, match="@free"):
        irlab.run(module["f"])


def test_a_main_with_parameters_runs_until_it_exits(llvm_tool, tmp_path, capsys):
    llvm_tool("clang")
    body = 'printf("%d %d", argc, !argv[argc]); fflush(stdout); exit(2); puts("late");'
    (file := tmp_path / "m.ll").write_text(str(irlab.compile_c(f"{HEADERS}int main(int argc, char **argv) {{{body}}}")))
    assert main(["run", str(file)]) == 3
    printed, ending = capsys.readouterr().out.splitlines()[:2]
    assert printed == "0 1" and ending.endswith("@exit does not return")


def test_infinity_is_padded_with_spaces(run_c, native):
    source = HEADERS + 'int main(void) { double x = __builtin_inf(); printf("%08f|%+010e|%-06g|", x, -x, x); }'
    assert run_c(source).printed == native(source)[0]


def test_a_pointer_that_was_copied_as_an_integer_is_named_as_a_likely_cause(run_c):
    source = """struct box { int *p; };
        __attribute__((noinline)) void copy(struct box *a, struct box *b) { *a = *b; }
        int main(void) { int x = 7; struct box a, b = {&x}; copy(&a, &b); return *a.p; }"""
    assert run_c(source, "-O0").value == 7 and "copied as an integer" in repr(run_c(source, "-O1"))
