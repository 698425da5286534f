"""The passes by name."""

from collections.abc import Callable

from irlab.ir.function import Function
from irlab.passes import printers
from irlab.passes.dce import dce
from irlab.passes.indvars import indvars
from irlab.passes.instcombine import instcombine
from irlab.passes.mem2reg import mem2reg
from irlab.passes.vectorizer import vectorize

PASSES: dict[str, Callable[..., None]] = {
    "verify": lambda function, trace: None,  # every pass is followed by the verifier
    "dce": dce,
    "mem2reg": mem2reg,
    "instcombine": instcombine,
    "indvars": indvars,
    "load-store-vectorizer": vectorize,
}
PRINTERS: dict[str, Callable[[Function], str]] = {
    "domtree": printers.print_domtree,
    "known-bits": printers.print_known_bits,
    "scalar-evolution": printers.print_scalar_evolution,
}
