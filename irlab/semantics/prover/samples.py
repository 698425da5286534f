"""Running both functions on concrete inputs. That can refute a rewrite beyond the loop bound, but never prove it."""

import random
import time
from collections.abc import Iterator
from dataclasses import replace

from irlab.ir import FloatType, Function, IntType, PointerType, Type
from irlab.semantics.interpreter.machine import Environment, Event, Machine, Program
from irlab.semantics.interpreter.state import UNWRITTEN, ZERO, Cells, Object
from irlab.semantics.opcodes.globals import named_globals
from irlab.semantics.prover.counterexamples import FunctionPair, is_miscompiled
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.scenario import Scenario
from irlab.semantics.python_ops import float_bits

SAMPLES = 100
_BUFFER_BYTES = 4096
_COUNTS = (0, 1, 2, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 300, 1000)


def try_samples(pair: FunctionPair, deadline: float) -> tuple[Proof | None, int]:
    """Run both on boundary values, then seeded random ones. Returns any objection, and how many were tried."""
    objection, tried = None, 0
    for scenario in _scenarios(pair.source, pair.target, pair.vscale or 1):
        if time.monotonic() > deadline:
            break
        tried += 1
        source, target = pair.runs(scenario)
        if is_miscompiled(source, target):
            return pair.confirm(_shrink(scenario, pair, deadline)), tried
        if target.outcome == "limit" and 100 * source.machine.steps < target.machine.steps:
            objection = Proof("unknown", f"{source.title} ends at once, but the target may never end")
    return objection, tried


def _scenarios(source: Function, target: Function, vscale: int) -> Iterator[Scenario]:
    # Both runs must find each global at one address, so place them all beforehand.
    linker = Machine(Program(source.module, vscale), Environment(), 0)
    for name in named_globals(source, target):
        if name in source.module.globals:
            linker.global_object(name)
    for object in linker.memory.objects.values():
        if object.initial(0) is UNWRITTEN:  # a global that another module defines may hold anything
            object.initial = lambda offset: ZERO
    for seed in range(SAMPLES):
        yield _Sampler(source, seed, linker).scenario


class _Sampler:
    def __init__(self, function: Function, seed: int, linker: Machine) -> None:
        self._program, self._seed = linker.program, seed
        self.scenario = Scenario([], self._answer, dict(linker.memory.objects), dict(linker.globals))
        rng = random.Random(seed)
        self.scenario.arguments = [self._value(argument.type, rng, argument.ref) for argument in function.arguments]

    def _value(self, type: Type, rng: random.Random, name: str) -> Cells:
        return tuple((self._bits(scalar, rng, name), False) for scalar in self._program.lane_types(type))

    def _bits(self, type: Type, rng: random.Random, name: str) -> int:
        if isinstance(type, PointerType):
            return self._buffer(rng, name) << self._program.module.layout.width(type) if name else 0
        if isinstance(type, FloatType) and type.bits in (32, 64):
            return float_bits(rng.choice([0.0, 1.0, -1.0, rng.uniform(-100, 100)]), type.bits)
        half = 1 << (type.width - 1)
        if self._seed < len(_COUNTS):
            return _COUNTS[self._seed] % (2 * half)
        edge = rng.choice([0, half]) + rng.choice([-1, 1]) * rng.choice(_COUNTS)
        return rng.choice([edge, rng.choice(_COUNTS), rng.randrange(200), rng.getrandbits(type.width)]) % (2 * half)

    def _buffer(self, rng: random.Random, name: str) -> int:
        objects = self.scenario.objects
        # Small words are likely lengths and indices; any bytes are likely data.
        words = (rng.randrange(200).to_bytes(4, "little") for _ in range(_BUFFER_BYTES // 4))
        data = b"".join(words) if self._seed % 2 else rng.randbytes(_BUFFER_BYTES)
        base = (max(object.base + object.size for object in objects.values()) // _BUFFER_BYTES + 2) * _BUFFER_BYTES
        objects[max(objects) + 1] = Object(f"*{name}", base, _BUFFER_BYTES, initial=lambda at: (data[at], False, 0))
        return max(objects)

    def _answer(self, event: Event, type: Type, index: int | None) -> Cells:
        if type.text == "i1" and index is not None:  # likely a loop's condition: keep it one way for a while
            at_first, is_early = self._seed % 4 > 0, index < _COUNTS[self._seed % len(_COUNTS)]
            return ((int(at_first if is_early else not at_first), False),)
        key = [[None if poison else bits for bits, poison in cells] for cells in event.arguments]
        return self._value(type, random.Random(f"{self._seed} {key if index is None else index}"), "")


def _shrink(scenario: Scenario, pair: FunctionPair, deadline: float) -> Scenario:
    """Bisect each integer argument towards zero, for as long as the fault stays."""
    for position, argument in enumerate(pair.source.arguments):
        low, is_integer = 0, isinstance(argument.type, IntType)
        while is_integer and time.monotonic() < deadline and low < (high := scenario.arguments[position][0][0]):
            middle = (low + high) // 2 if low else 0
            arguments = list(scenario.arguments)
            arguments[position] = ((middle, False),)
            if is_miscompiled(*pair.runs(smaller := replace(scenario, arguments=arguments))):
                scenario = smaller
            else:
                low = middle + 1
    return scenario
