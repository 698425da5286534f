"""LLVM IR in small: read it, edit it, verify it and print it."""

from irlab.ir import build
from irlab.ir.attributes import Attributes, CallSite, find, numbers
from irlab.ir.constants import Constant, ConstantExpr, ConstantInt, GlobalRef, Poison, Undef, Zero, to_signed
from irlab.ir.dominators import DominatorTree, PostDominatorTree
from irlab.ir.function import Block, Function
from irlab.ir.instruction import DebugRecord, Instruction
from irlab.ir.layout import DataLayout, is_scalable
from irlab.ir.module import GlobalVariable, Module, clone_function, clone_module
from irlab.ir.names import quote, unquote
from irlab.ir.opcodes import EXCEPTION_PADS, OPCODES, spell_flags
from irlab.ir.types import I1, I32, PTR, VOID, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType
from irlab.ir.values import Argument, Local, Metadata, Value, collector_paused, reach, require_value

# isort: split
# These come last, since they use the names above.
from irlab.ir.parser import parse
from irlab.ir.printer import Line, body_lines, header_text
from irlab.ir.verifier import InvalidIR, Verification, Violation, require_valid, verify
