"""A wrong type given to the public API raises IRLabError, whatever the function."""

import inspect
import pickle
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

import irlab

IR = """
define i8 @f(i8 %x, ptr %p) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %head ]
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, 9
  br i1 %go, label %head, label %exit
exit:
  ret i8 %i
}"""
WRONG = [object(), None, 1.5, 3, "x", b"x", [object()], {1: object()}]
F = irlab.parse(IR)["f"]
TRACE, FLOW = irlab.optimize(F, "dce"), irlab.ControlFlow(F)
METHODS = [
    (F["i"], "rename reorder_uses replace_all_uses_with value_from set_operand set_incoming add_incoming"),
    (F["i"], "remove_incoming set_flags set_predicate insert_before insert_after"),
    (F.entry, "rename append"),
    (F, "add_block erase_blocks"),
    (F.module, "retarget __getitem__"),
    (FLOW, "is_reachable dominates immediate_dominator children frontier loop_of"),
    (TRACE, "why_not check save save_test"),
    (irlab.KnownBits, "parse constant common"),
    (irlab.scev(F["i"]), "why evaluate"),
    (irlab.trip_count(F["head"]), "evaluate"),
    (irlab.cfg(F), "save"),
]
RIGHT = {
    "Function": F, "Block": F["head"], "Instruction": F["next"], "Local": F["x"], "Value": F["x"], "Recording": TRACE,
    "Callable": print, "Mapping": {}, "Iterable": [], "Sequence": [], "str": "x", "int": 1, "Module": F.module,
}  # fmt: skip
TAKEN_BY = {type(None): "None", float: "float", int: "int float", str: "str"}


def public_callables():
    found = [getattr(irlab, name) for name in irlab.__all__]
    found += [f for name, f in vars(irlab.build).items() if name[0] != "_" and f.__class__ is type(public_callables)]
    found = [f for f in found if inspect.isfunction(f) or f in (irlab.ControlFlow, irlab.KnownBits)]
    return found + [getattr(owner, name) for owner, names in METHODS for name in names.split()]


def right_value(parameter):
    text = str(parameter.annotation).removeprefix("collections.abc.")
    outer = text.partition("[")[0]
    return next((value for word, value in RIGHT.items() if word in outer), F["x"].type)


def wrong_calls(function):
    named = [p for p in inspect.signature(function).parameters.values() if "VAR" not in p.kind.name]
    for parameter in named:
        text = f"{parameter.annotation} {'int None' * (parameter.name == 'iterations')}"
        if "bool" in text or text.startswith("<class 'object'>"):
            continue
        for wrong in WRONG:
            if not any(word in text.replace("Iterations", "") for word in TAKEN_BY.get(type(wrong), "").split()):
                values = {p: right_value(p) if p.default is p.empty else p.default for p in named} | {parameter: wrong}
                if not (
                    isinstance(wrong, bytes | dict) and ("Iterable" in text or "Sequence" in text or "Any" in text)
                ):
                    yield parameter.name, values


@pytest.mark.parametrize("function", public_callables(), ids=lambda function: function.__qualname__)
def test_each_parameter_refuses_wrong_types_by_name(function):
    for name, values in wrong_calls(function):
        positional = [value for p, value in values.items() if p.kind is not p.KEYWORD_ONLY]
        keywords = {p.name: value for p, value in values.items() if p.kind is p.KEYWORD_ONLY}
        with pytest.raises(irlab.IRLabError, match=f"`{name}` takes "):
            function(*positional, **keywords)
    assert irlab.verify(F)


def test_the_message_says_what_is_taken():
    with pytest.raises(irlab.IRLabError, match=r"optimize: `ir` takes Module \| Function, not str 'x'; irlab.parse"):
        irlab.optimize("x", "dce")


def test_near_types_are_accepted():
    assert irlab.run(F, 1, None, max_steps=float("inf")).outcome == "returned"
    assert irlab.prove(F, F, unroll=numpy.int64(9), vscales={1}, timeout=Fraction(20))
    assert irlab.build.constant("i8", numpy.uint8(255)).signed == -1
    assert irlab.parse(IR, Path("a.ll")).definitions
    phi = irlab.parse(IR)["f"]["i"]
    phi.set_incoming(list(pair) for pair in reversed(phi.incoming_pairs))
    assert str(phi) == "%i = phi i8 [ %next, %head ], [ 0, %entry ]"


def test_a_public_function_is_still_an_ordinary_one():
    assert list(inspect.signature(irlab.optimize).parameters) == ["ir", "passes"]
    assert pickle.loads(pickle.dumps(irlab.load)) is irlab.load
