"""The text of a rule: instructions, then `=>`, then what replaces the last of them, and guards."""

import ast
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from irlab.errors import IRLabError, UnknownName
from irlab.ir import OPCODES, predicates

CASTS = ("zext", "sext", "trunc")
WITH_SWITCH = ("abs", "ctlz", "cttz")  # a second operand says whether the awkward input gives poison
_COMMUTING = ("umin", "umax", "smin", "smax", "uadd.sat", "sadd.sat")
_OF_TWO = (*_COMMUTING, "usub.sat", "ssub.sat", "ushl.sat", "sshl.sat", *WITH_SWITCH)
INTRINSICS = {"ctpop": 1, "bswap": 1, "bitreverse": 1, **dict.fromkeys(_OF_TWO, 2), "fshl": 3, "fshr": 3}
BINARY = [name for name, opcode in OPCODES.items() if opcode.form == "binary" and name[0] != "f"]
_ARITY = {**dict.fromkeys([*BINARY, "icmp"], 2), "select": 3, **dict.fromkeys(CASTS, 1), **INTRINSICS}
FLAGS = {name: OPCODES[name].flags for name in (*BINARY, *CASTS, "icmp")}
NAME = re.compile(r"%[A-Za-z_][\w.]*")
_TYPE = re.compile(r"(?<![%\w])(i[1A-Z]) ")
PREDICATE = re.compile(r"(?:(swapped|inverse)\()?(P\d*)(?(1)\))")
Widths = tuple[int, ...]  # one for each type of a pattern. Type 0 is always i1.
ONE_USE = re.compile(r"one_use\((%[\w.]+)\)")
_PREDICATE_TEST = re.compile(r"(is_(?:equality|signed|unsigned|strict))\((P\d*)\)|\b(P\d*) *([=!]=) *(\w+)")


class Shape(NamedTuple):
    """One line. An operand is a name such as `%x`, or the text of a constant expression."""

    name: str
    opcode: str  # or an intrinsic; empty in `%r = %x` and `%r = 0`, which a replacement may end in
    operands: tuple[str, ...]
    flags: frozenset[str] = frozenset()
    predicate: str = ""
    type: str = ""  # of the operands, if it is named
    to: str = ""  # of a cast's result, likewise
    commutes: bool = False

    def type_key(self, index: int) -> "str | Shape":
        """What an operand shares its type with: i1, or the shape, which stands for all its other operands."""
        return "i1" if (self.opcode, index) == ("select", 0) or (self.opcode in WITH_SWITCH and index) else self

    def __repr__(self) -> str:
        words = [self.opcode, *sorted(self.flags), self.predicate, self.type, ", ".join(self.operands)]
        return f"{self.name} = {' '.join(filter(None, words))}{self.to and f' to {self.to}'}"


def read(text: str) -> tuple[list[Shape], list[Shape], list[str]]:
    """The left side, the right side, and the guards, with each operand of an outermost `and` on its own."""
    named = re.sub(r"%(\d+)\b", r"%v\1", text)  # reports number their values, but examples would renumber them
    rule, *guards = re.split(r"\swhen\s", re.sub(r";.*", "", named))
    if len(halves := rule.split("=>")) != 2:
        raise IRLabError("a rule is the instructions to look for, then `=>`, then their replacement")
    source, target = ([_shape(line.strip()) for line in half.splitlines() if line.strip()] for half in halves)
    if not (source and target and source[-1].name == target[-1].name):
        raise IRLabError("both sides of a rule must end by defining the same name, such as %r")
    parts = (n.values if isinstance(n, ast.BoolOp) and type(n.op) is ast.And else [n] for n in map(tree, guards))
    return source, target, [spell(part) for each in parts for part in each]


def _shape(line: str) -> Shape:
    name, equals, rest = (part.strip() for part in line.partition("="))
    if not (equals and NAME.fullmatch(name) and rest):
        raise IRLabError(f"expected a line such as `%r = add %x, C`, not `{line}`")
    if re.search(r"\bi(?!1\b)\d+\b", re.sub(NAME, "", rest)):
        raise IRLabError(f"leave the type out of `{line}`, or call it iN: a rule is for every width")
    opcode, *words = re.sub(r"^call (?:i\w )?@llvm\.([\w.]+?)(?:\.i\w)?\((.*)\)$", r"\1 \2", rest).split()
    if opcode not in _ARITY:
        if re.fullmatch(r"[a-z.]+", opcode) and words and words[0][0] not in "+-*&|^<>":
            raise UnknownName("opcode that a rule can use", opcode, _ARITY)
        return Shape(name, "", (rest,))
    flags = set()
    while words and words[0].removesuffix("?") in FLAGS.get(opcode, ()):
        flags.add(words.pop(0))
    predicate = words.pop(0) if opcode == "icmp" and words else ""
    if opcode == "icmp" and predicate not in predicates.INTEGER and not PREDICATE.fullmatch(predicate):
        raise UnknownName("predicate", predicate, [*predicates.INTEGER, "P", "swapped(P)", "inverse(P)"])
    listed, _, to = " ".join(words).partition(" to ")
    named = [t for t in _TYPE.findall(listed) if t != "i1" or opcode not in ("select", *WITH_SWITCH)]
    listed = _TYPE.sub("", listed)
    operands = tuple(map(spell, getattr(tree(listed), "elts", [tree(listed)])))
    if len(operands) != _ARITY[opcode] or not all(NAME.fullmatch(o) or o[0] != "%" for o in operands):
        raise IRLabError(f"{opcode} takes {_ARITY[opcode]} operands, each a %name or a constant: `{line}`")
    if opcode in WITH_SWITCH and operands[1] not in ("true", "false"):
        raise IRLabError(f"the second operand of {opcode} is true or false: `{line}`")
    commutes = opcode in (*_COMMUTING, "add", "mul", "and", "or", "xor") or bool(re.search("eq|ne|P", predicate))
    return Shape(name, opcode, operands, frozenset(flags), predicate, "".join(named[:1]), to, commutes)


def tree(text: str) -> ast.expr:
    """Python's parser reads guards and constant expressions. To it, `%x` is the string "%x"."""
    try:
        return ast.parse(NAME.sub(r"'\g<0>'", text.strip()), mode="eval").body
    except SyntaxError:
        remedy = "; write `and`, `or` and `not`, as in Python" if re.search(r"&&|\|\||!(?!=)", text) else ""
        raise IRLabError(f"cannot read `{text}`{remedy}") from None


def spell(node: ast.expr) -> str:
    return ast.unparse(node).replace("'", "")


class Pattern:
    def __init__(self, source: list[Shape], target: list[Shape], guards: dict[str, str]) -> None:
        self.source, self.target, self.root = source, target, source[-1]
        self.guards = guards  # each as it was written, and what is left of it for this choice of predicates
        self.defined = {shape.name: shape for shape in source}
        operands = dict.fromkeys(operand for shape in source for operand in shape.operands)
        self.variables = [operand for operand in operands if operand[0] == "%" and operand not in self.defined]
        self.symbols = [operand for operand in operands if re.fullmatch(r"C\d*", operand)]
        # one_use is about cost alone, so a proof has no need of it.
        self.preconditions = [guard for guard in guards.values() if not ONE_USE.fullmatch(guard)]
        self.guarded = sorted({name for guard in self.preconditions for name in values_in(guard)})
        self._check_names()
        self.types = self._infer_types()
        self.type_count = max(self.types.values()) + 1
        self.usual_widths = self.choices((8, 16, 32, 64, 128))  # examples take the first
        if not self.usual_widths:
            raise IRLabError("no widths fit this rule's casts; name the types, as in `zext iN %x to iM`")

    def _check_names(self) -> None:
        known = set(self.variables)
        if clash := [symbol for symbol in self.symbols if f"%{symbol}" in (*known, *self.defined)]:
            raise IRLabError(f"%{clash[0]} and the constant {clash[0]} need different names")
        for shape in (*self.source, *self.target):
            if unknown := [operand for operand in shape.operands if operand[0] == "%" and operand not in known]:
                raise IRLabError(f"`{shape}` uses {unknown[0]}, which no line above it defines or matches")
            if shape.name in known or (shape.name == self.root.name and shape not in (self.root, self.target[-1])):
                raise IRLabError(f"`{shape}` defines {shape.name} again; give it a new name")
            if not shape.opcode and shape is not self.target[-1]:
                raise IRLabError(f"`{shape}` needs an opcode; only the last line of the replacement may lack one")
            known |= {shape.name} - {self.root.name}
        for shape in self.source[:-1]:
            if not any(shape.name in user.operands for user in self.source):
                raise IRLabError(f"nothing uses {shape.name}, so no search from {self.root.name} could find it")
        for guard in self.guards:
            allowed = self.defined if "one_use" in guard else [*self.variables, *self.defined][:-1]
            if strangers := set(NAME.findall(guard)) - set(allowed):
                raise IRLabError(f"`{guard}` can speak of {', '.join(allowed) or 'no value'}, not of {min(strangers)}")

    def _infer_types(self) -> dict[str | Shape, int]:
        """A number for the type of each name, and of each shape's operands."""
        shapes = (*self.source, *self.target)
        alike: list[set[str | Shape]] = [{"i1"}]
        for shape in shapes:
            result = {"icmp": "i1", **dict.fromkeys(CASTS, shape.to)}.get(shape.opcode, shape)
            alike += [{shape.name, result or shape.name}, {shape, shape.type or shape}]
            named = ((n, o) for n, o in enumerate(shape.operands) if o[0] == "%" or o in self.symbols)
            alike += [{operand, shape.type_key(n)} for n, operand in named]
        has_one_type = not any(shape.type or shape.to or shape.opcode == "trunc" for shape in shapes)
        alike += [{"i1", shape} for shape in shapes if shape.opcode in CASTS and has_one_type]
        types: dict[str | Shape, int] = {}
        for number, group in enumerate(alike):  # join each group with those that it touches, under the least number
            touched = {number, *(types[key] for key in group if key in types)}
            types |= dict.fromkeys([*group, *(key for key in types if types[key] in touched)], min(touched))
        matched = sorted({0, *(types[key] for shape in self.source for key in (shape, shape.name))})
        if not has_one_type and (loose := [s for s in self.target if not {types[s], types[s.name]} <= set(matched)]):
            raise IRLabError(f"nothing on the left gives the types of `{loose[0]}`; name them, as in `zext %x to iN`")
        return {key: min(number, 1) if has_one_type else matched.index(number) for key, number in types.items()}

    def admits(self, widths: Widths) -> bool:
        """Whether both sides are valid IR at these widths: a zext widens, a trunc narrows, a bswap has byte pairs."""
        sizes = ((s.opcode, widths[self.types[s]], widths[self.types[s.name]]) for s in (*self.source, *self.target))
        fit = ({"zext": a < b, "sext": a < b, "trunc": a > b, "bswap": a % 16 == 0}.get(op, True) for op, a, b in sizes)
        return all(fit)

    def choices(self, widths: Widths) -> list[Widths]:
        """Each way to give the types some of these widths."""
        return list(filter(self.admits, product([1], *[widths] * (self.type_count - 1))))


def values_in(guard: str) -> list[str]:
    """The values that it speaks of. `width(%x)` speaks only of a type, and `one_use(%t)` of cost."""
    return NAME.findall(re.sub(r"(width|one_use)\(%", "", guard))


def patterns(source: list[Shape], target: list[Shape], guards: list[str]) -> Iterator[Pattern]:
    """One for each value of each predicate variable, with and then without each flag that is marked `?`."""
    names = sorted({found[2] for shape in source if (found := PREDICATE.fullmatch(shape.predicate))})
    optional = sorted({flag for shape in source for flag in shape.flags if "?" in flag})
    for shape in target:
        if loose := [w for w in re.findall(r"\bP\d*\b|\w+\?", str(shape)) if w not in (*names, *optional)]:
            raise IRLabError(f"`{shape}` carries {loose[0]} over from the left side, which has none")
    for choice in product(*[predicates.INTEGER] * len(names), *([flag[:-1], ""] for flag in optional)):
        chosen = dict(zip([*names, *optional], choice, strict=True))
        left, right = ([_choose(shape, chosen) for shape in side] for side in (source, target))
        yield Pattern(left, right, {guard: _decide(guard, chosen) for guard in guards})


def _choose(shape: Shape, chosen: dict[str, str]) -> Shape:
    if found := PREDICATE.fullmatch(shape.predicate):
        shape = shape._replace(predicate=getattr(predicates, found[1] or "", str)(chosen[found[2]]))
    return shape._replace(flags=frozenset(chosen.get(flag, flag) for flag in shape.flags) - {""})


def _decide(guard: str, chosen: dict[str, str]) -> str:
    """The guard with `true` or `false` in place of each test of a predicate."""

    def answer(test: re.Match[str]) -> str:
        predicate = chosen.get(test[2] or test[3], "")
        if unknown := [word for word in (predicate, test[5] or "eq") if word not in predicates.INTEGER]:
            raise UnknownName("predicate", unknown[0] or test[2] or test[3], [*chosen, *predicates.INTEGER])
        holds = getattr(predicates, test[1])(predicate) if test[1] else (predicate == test[5]) == (test[4] == "==")
        return str(holds).lower()

    return _PREDICATE_TEST.sub(answer, guard)
