"""The public API. `__init__.py` reads this list, and imports each name when it is first used."""

from .analysis.known_bits.bits import KnownBits as KnownBits
from .analysis.known_bits.query import known_bits as known_bits
from .analysis.scev.answer import scev as scev
from .analysis.scev.answer import trip_count as trip_count
from .course.catalogue import exercise as exercise
from .errors import IRLabError as IRLabError
from .errors import ParseError as ParseError
from .errors import Unsupported as Unsupported
from .ir import build as build
from .ir.parser import load as load
from .ir.parser import parse as parse
from .ir.verifier import verify as verify
from .ir.violation import InvalidIR as InvalidIR
from .jupyter.playground import playground as playground
from .jupyter.widgets import explore as explore
from .llvm.tools import compare_with_llvm as compare_with_llvm
from .llvm.tools import compile_c as compile_c
from .passes.instcombine.language.rules import rule as rule
from .passes.pipeline import optimize as optimize
from .passes.registry import function_pass as function_pass
from .semantics.interpreter.python_values import POISON as POISON
from .semantics.interpreter.run import run as run
from .semantics.prover.prove import prove as prove
from .trace.divergence import diverge as diverge
from .views.graphs.control_flow import cfg as cfg
from .views.graphs.control_flow import dominance_frontiers as dominance_frontiers
from .views.graphs.control_flow import dominator_tree as dominator_tree
from .views.graphs.control_flow import post_dominator_tree as post_dominator_tree
from .views.graphs.violation import placement as placement
from .views.lanes import lanes as lanes
from .views.plots.addrec import addrec_plot as addrec_plot
from .views.plots.agreement import agreement as agreement
from .views.plots.figures import line_plot as line_plot
from .views.source import source as source
from .views.table import table as table

__version__: str
