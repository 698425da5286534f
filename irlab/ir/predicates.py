"""The predicates of `icmp` and `fcmp`, and how the integer ones relate."""

INTEGER = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
_ORDERED = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord")
FLOAT = ("false", *_ORDERED, "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true")


def is_equality(predicate: str) -> bool:
    return predicate in ("eq", "ne")


def is_signed(predicate: str) -> bool:
    return predicate[0] == "s"


def is_unsigned(predicate: str) -> bool:
    return predicate[0] == "u"


def is_less(predicate: str) -> bool:
    return predicate[1] == "l"


def is_strict(predicate: str) -> bool:
    return predicate[-1] == "t"


def swapped(predicate: str) -> str:
    """The same question with the operands exchanged: `slt` becomes `sgt`."""
    if is_equality(predicate):
        return predicate
    return predicate[0] + ("g" if is_less(predicate) else "l") + predicate[2]


def inverse(predicate: str) -> str:
    """The opposite answer on the same operands: `slt` becomes `sge`."""
    if is_equality(predicate):
        return "ne" if predicate == "eq" else "eq"
    return swapped(predicate)[:2] + ("e" if is_strict(predicate) else "t")


def other_signedness(predicate: str) -> str:
    """`slt` becomes `ult`, and back."""
    return ("u" if is_signed(predicate) else "s") + predicate[1:]


def as_unsigned(predicate: str) -> str:
    """`slt` and `ult` both become `ult`."""
    return "u" + predicate[1:]
