from types import SimpleNamespace

import pytest

import irlab
from irlab.jupyter import magics


@pytest.fixture
def shell():
    shell = SimpleNamespace(user_ns={})
    shell.register_magic_function = lambda magic, kind: setattr(shell, magic.__name__, magic)
    magics.register(shell)
    return shell


def test_the_name_is_bound_and_the_flags_reach_clang(shell, llvm_tool):
    llvm_tool("clang")
    shell.c("seven -DN=7", "int f(void) { return N; }")
    assert "ret i32 7" in str(shell.user_ns["seven"])


def test_an_open_quote_in_the_flags_is_named(shell):
    with pytest.raises(irlab.IRLabError, match="no closing quotation"):
        shell.c("seven -DN='7", "")
