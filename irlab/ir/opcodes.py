"""The table of opcodes: how each is written, which flags it takes, and whether it ends a block."""

from dataclasses import dataclass

WRAP = ("nuw", "nsw")
FAST_MATH = ("fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")


@dataclass(frozen=True)
class Opcode:
    form: str  # opcodes of one form share a syntax and a typing rule
    flags: tuple[str, ...] = ()  # in the order in which LLVM prints them
    commutes: bool = False
    terminates: bool = False


def _each(names: str, form: str = "", flags: tuple[str, ...] = (), **traits: bool) -> dict[str, Opcode]:
    """Rows of the table. With no form given, each opcode has a form of its own."""
    return {name: Opcode(form or name, flags, **traits) for name in names.split()}


OPCODES: dict[str, Opcode] = {
    **_each("add mul", "binary", WRAP, commutes=True),
    **_each("sub shl", "binary", WRAP),
    **_each("udiv sdiv lshr ashr", "binary", ("exact",)),
    **_each("urem srem", "binary"),
    **_each("and xor", "binary", commutes=True),
    "or": Opcode("binary", ("disjoint",), commutes=True),
    **_each("fadd fmul", "binary", FAST_MATH, commutes=True),
    **_each("fsub fdiv frem", "binary", FAST_MATH),
    "fneg": Opcode("unary", FAST_MATH),
    "freeze": Opcode("unary"),
    "icmp": Opcode("compare", ("samesign",)),
    "fcmp": Opcode("compare", FAST_MATH),
    "trunc": Opcode("cast", WRAP),
    **_each("zext uitofp", "cast", ("nneg",)),
    **_each("fptrunc fpext", "cast", FAST_MATH),
    **_each("sext sitofp fptoui fptosi ptrtoint ptrtoaddr inttoptr bitcast addrspacecast", "cast"),
    **_each("select phi call", flags=FAST_MATH),
    **_each("extractelement insertelement shufflevector extractvalue insertvalue"),
    "getelementptr": Opcode("getelementptr", ("inbounds", "nusw", "nuw")),
    "alloca": Opcode("alloca", ("inalloca", "swifterror")),
    **_each("load store", flags=("atomic", "volatile")),
    **_each("invoke callbr", "call", terminates=True),
    **_each("ret br switch unreachable", terminates=True),
    # irlab keeps the rest, with their operands and successors, and assumes that they may do anything.
    **_each("fence cmpxchg atomicrmw va_arg landingpad catchpad cleanuppad", "kept"),
    **_each("indirectbr resume catchswitch catchret cleanupret", "kept", terminates=True),
}

EXCEPTION_PADS = frozenset({"landingpad", "catchpad", "cleanuppad", "catchswitch"})


def spell_flags(opcode: str, flags: frozenset[str]) -> str:
    """The flags in LLVM's order, each after a space."""
    return "".join(f" {flag}" for flag in OPCODES[opcode].flags if flag in flags) if flags else ""
