"""LLVM IR in small: read it, edit it, verify it and print it."""

from irlab.ir import build
from irlab.ir.constants import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    GlobalRef,
    Poison,
    Undef,
    Zero,
    to_signed,
    wrap_signed,
)
from irlab.ir.dominators import DominatorTree, flow_graph
from irlab.ir.function import Block, Function
from irlab.ir.instruction import DebugRecord, Instruction
from irlab.ir.module import GlobalVariable, Module, clone_module
from irlab.ir.types import I1, I32, PTR, VOID, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType
from irlab.ir.values import Argument, Local, Metadata, Value, collector_paused, require_value
