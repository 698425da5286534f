"""The value that a question is about."""

from irlab.errors import IRLabError
from irlab.ir.function import Function
from irlab.ir.values import Local
from irlab.ir.verifier import require_valid


def function_of(value: Local) -> Function:
    """The function that holds the value, verified: the analyses rely on valid IR."""
    if not isinstance(value, Local) or value.function is None:
        raise IRLabError('expected an argument or an instruction of a function, such as module["f"]["x"]')
    require_valid(value.function)
    return value.function
