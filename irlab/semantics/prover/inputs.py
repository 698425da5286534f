"""The unknowns that the source and the target share: arguments, initial memory, and what external calls do.

`i8 %x` is two solver variables: its bits, and whether it is poison. `ptr %p` has an object's number and
an offset for its bits, so two pointers alias when the solver gives them the same object.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations

from irlab.errors import Unsupported
from irlab.ir import Function, Module, Type
from irlab.semantics.opcodes.globals import describe_global, initial_bytes
from irlab.semantics.opcodes.lanes import lane_types, lane_width
from irlab.semantics.opcodes.world import NO_OBJECT, OBJECT_BITS, Byte, Lane, Pointer, World, choose, choose_byte
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, all_of, concat, const, ite, make, subterms, variable

VISIBLE_BITS = 8  # an object that the caller can see has a number of this many bits
EVENT_BITS = 16
_MAX_CONSTANT_BYTES = 4096
_MAX_OBJECTS = 100
_FIRST_UNNAMED = 128  # globals have the numbers below
# A counterexample is made small in this order.
_KINDS = ("poison", "argument", "object", "call", "choice", "size", "base", "memory", "probe")


class Uninterpreted:
    """An uninterpreted function, about which the solver knows only that equal keys give equal values.

    After `f[a]` has given the variable v0, `f[b]` gives `ite(b == a, v0, v1)`. This is Ackermann's
    reduction, in its nested form. It keeps the formula in pure bit-vector logic. If the function has a
    `name`, the term is just `name(b)`: smaller, but with no variable to shrink in a counterexample.
    """

    def __init__(self, fresh: Callable[[], Term], name: str = "", width: int = 0) -> None:
        self._fresh, self._name, self._width = fresh, name, width
        self.entries: dict[Term, Term] = {}
        self._own: list[tuple[Term, Term]] = []

    def __getitem__(self, key: Term) -> Term:
        if self._name:
            self.entries[key] = make("apply", self._width, key, datum=self._name)
        elif key not in self.entries:
            value = own = self._fresh()
            for earlier, its_own in reversed(self._own):
                value = ite(same_key(key, earlier), its_own, value)
            self._own.append((key, own))
            self.entries[key] = value
        return self.entries[key]


def same_key(a: Term, b: Term) -> Term:
    """Equality part by part, so that two offsets from one base are told apart without the solver."""
    same = TRUE
    while a.op == b.op == "concat" and a.args[0].width == b.args[0].width:  # a key may have thousands of parts
        same, a, b = same & same_key(a.args[0], b.args[0]), a.args[1], b.args[1]
    return same & a.eq(b)


class Inputs(World):
    """The unknowns, made as they are first needed. It is a `World` so that it can evaluate constant initializers."""

    def __init__(self, function: Function, vscale: int, is_loose: bool = False) -> None:
        super().__init__(function.module.layout, vscale)
        self.is_loose = is_loose  # it allows more than can happen: see `SharedExecution`
        self.by_kind: dict[str, list[Term]] = {kind: [] for kind in _KINDS}
        self.facts: list[Term] = []
        self.objects: dict[Term, int] = {}  # each object that a pointer from outside may point into, and its width
        self.globals: dict[str, Term] = {}
        self.addresses_matter = self.has_allocas = False
        self.sizes = self.table("sizes", "size", 64)
        self.bases = self.table("bases", "base", 64)
        self.read_only = self.table("read_only", "poison", TRUTH)
        # Each byte, by the number of events before it was last set from outside, its object and its offset.
        self.bits = self.table("bits", "memory", 8)
        self.poison = self.table("poison", "poison", TRUTH)
        self.owners = self.table("owners", "memory", VISIBLE_BITS)
        self.left_alone = self.table("left_alone", "memory", TRUTH)  # by an event that could have written it
        self.answers: dict[tuple[str, Type], dict[Term, list[Lane]]] = {}
        # For each pure function, the source's calls: when each is made, its arguments and its result.
        self.pure_calls: dict[str, list[tuple[Term, list[Lane], list[Lane]]]] = {}
        self._incoming: list[Pointer] = []
        self._constants: dict[Term, dict[int, Byte]] = {}
        self.module = function.module
        self.arguments = [self.fresh_lanes("argument", argument.type) for argument in function.arguments]
        # To compare all of memory, compare the one byte at `probe`, and let the solver pick which that is.
        self.probe = Pointer(self.fresh("probe", VISIBLE_BITS).resize(OBJECT_BITS), self.fresh("probe", 64))

    def table(self, name: str, kind: str, width: int) -> Uninterpreted:
        return Uninterpreted(lambda: self.fresh(kind, width), name if self.is_loose else "", width)

    def is_local(self, object: Term) -> Term:
        """Whether the object is an alloca. Allocas have larger numbers than any object that the caller can see."""
        return FALSE if self.is_loose else object.bits(VISIBLE_BITS, OBJECT_BITS - VISIBLE_BITS).ne(0)

    def fresh(self, kind: str, width: int) -> Term:
        self.by_kind[kind].append(variable(f"{kind}{len(self.by_kind[kind])}", width))
        return self.by_kind[kind][-1]

    @property
    def unknowns(self) -> list[Term]:
        return [term for terms in self.by_kind.values() for term in terms]

    @cached_property
    def halts_at(self) -> Term:
        """One more than the index of the event that never returns; zero if all do."""
        return self.fresh("call", EVENT_BITS)

    def fresh_lanes(self, kind: str, type: Type, is_input: bool = True) -> list[Lane]:
        lanes = []
        for scalar in lane_types(type, self.layout, self.vscale):
            width = lane_width(scalar, self.layout)
            if scalar.is_pointer:
                offset = self.fresh("object", width - OBJECT_BITS)
                # The variable's 0 stands for a new object, so that small means "does not alias".
                number = self.fresh("object", VISIBLE_BITS) + (_FIRST_UNNAMED + len(self.objects)) * is_input
                bits = Pointer(self.register(number.resize(OBJECT_BITS), offset.width), offset).bits
                self._incoming += [Pointer.of(bits)] if is_input else []
            else:
                bits = self.fresh(kind, width)
            lanes.append(Lane(bits, self.fresh("poison", TRUTH)))
        return lanes

    def answer(self, name: str, type: Type, key: Term) -> list[Lane]:
        """The result of an external call. `key` is the number of earlier events or, for a pure call, its arguments."""
        known = self.answers.setdefault((name, type), {})
        if key not in known:
            lanes = self.fresh_lanes("call", type)
            for old_key, old in known.items():
                lanes = [choose(same_key(key, old_key), *pair) for pair in zip(old, lanes, strict=True)]
            known[key] = lanes
        return known[key]

    def register(self, object: Term, width: int) -> Term:
        """Note an object that a pointer of `width` bits may point into, so that `assumptions` constrains it."""
        if len(self.objects) == _MAX_OBJECTS:
            raise Unsupported(f"pointers to more than {_MAX_OBJECTS} objects")
        self.objects[object] = min(width, self.objects.get(object, 64))
        return object

    def named_object(self, name: str, width: int) -> Term:
        if name not in self.globals:
            self.globals[name] = self.register(const(len(self.globals) + 1, OBJECT_BITS), width)
        return self.globals[name]

    def global_object(self, name: str, module: Module | None = None) -> Term:
        if name not in self.globals:
            module = module or self.module
            size, align, read_only, initializer = describe_global(module, name)
            object = self.named_object(name, self.layout.width(module.globals[name].address.type))
            # The definition behind a declaration may be larger.
            self.facts.append(self.size(object).compare("eq" if initializer else "uge", size))
            self.facts.append((self.base(object) & (align - 1)).eq(0))
            self.facts.append(self.read_only[object] if read_only else ~self.read_only[object])
            if read_only and initializer and "externally_initialized" not in module.globals[name].prefix:
                if size > _MAX_CONSTANT_BYTES:
                    raise Unsupported(f"the constant @{name}, of more than {_MAX_CONSTANT_BYTES} bytes")
                self._constants[object] = dict(initial_bytes(initializer, self))
        return self.globals[name]

    def base(self, object: Term) -> Term:
        return const(0, 64) if object is NO_OBJECT else self.bases[object]

    def size(self, object: Term) -> Term:
        return const(0, 64) if object is NO_OBJECT else self.sizes[object]

    def byte(self, epoch: Term, pointer: Pointer) -> Byte:
        """The byte that event number `epoch`, counted from 1, writes at a pointer. Epoch 0 is the initial memory."""
        key = byte_key(epoch, pointer)
        return Byte(self.bits[key], self.poison[key], self.owners[key].resize(OBJECT_BITS))

    def depends_on(self, terms: list[Term]) -> bool:
        """Whether any of the terms decides which byte, object or answer is looked up."""
        keys = [*self.bits.entries, *self.sizes.entries, *self.bases.entries]
        keys += [key for answers in self.answers.values() for key, lanes in answers.items() if lanes]
        return not set(terms).isdisjoint(subterms(keys))

    def assumptions(self) -> Term:
        """What holds of every real input: no object is at address 0, and so on. Call it once all unknowns exist."""
        facts = [*self.facts, *self._constant_facts()]
        for object, width in self.objects.items():
            base, size = self.base(object), self.size(object)
            # Allocas get the top quarter of the address space.
            top = (3 << (width - 2)) if self.has_allocas and self.addresses_matter else (1 << width) - 1
            fits = size.compare("ult", 1 << (width - 1)) & base.compare("ule", const(top, 64) - size)
            facts.append(ite(object.eq(0), base.eq(0) & size.eq(0), base.ne(0) & fits))
        for a, b in combinations(self.objects, 2) if self.addresses_matter else ():
            ends = [(self.base(x) + self.size(x)).compare("ule", self.base(y)) for x, y in ((a, b), (b, a))]
            facts.append(a.eq(b) | ends[0] | ends[1])
        for pointer in self._incoming if self.addresses_matter else ():  # at address 0 there is only null
            facts.append(pointer.object.eq(0) | self.address(pointer).ne(0))
        return all_of(facts)

    def _constant_facts(self) -> list[Term]:
        """Each byte that is read from a constant global is that of its initializer."""
        facts = []
        for object, contents in self._constants.items():
            for key in [k for k in self.bits.entries if not self.is_loose or k.bits(64, OBJECT_BITS) is object]:
                offset, known = key.bits(0, 64), Byte(const(0, 8))
                for at, byte in contents.items():
                    known = choose_byte(offset.eq(at), byte, known)
                owner = self.owners[key].resize(OBJECT_BITS).eq(known.owner)
                poison = ite(known.poison, self.poison[key], ~self.poison[key])
                facts.append(key.bits(64, OBJECT_BITS).ne(object) | (self.bits[key].eq(known.bits) & poison & owner))
        return facts


def byte_key(epoch: Term, pointer: Pointer) -> Term:
    return concat([pointer.offset, pointer.object, epoch])
