"""The data layout: how wide pointers are, and the size and alignment of each type in memory."""

import re
from pathlib import Path

from irlab.errors import IRLabError
from irlab.ir.types import MAX_INTEGER_BITS, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

# What the LangRef says holds unless the layout string overrides it.
_DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64"
# An architecture and its layout on each line.
_IMPLIED = dict(map(str.split, Path(__file__).with_name("layouts.txt").read_text("ascii").splitlines()))
_SIZED = re.compile(r"([ifva]|p[ue]*)(\d{0,8})((?::\d{1,8}){1,4})")
_OTHER = re.compile(r"[eE]|[SPGA]\d{1,8}|F[in]\d+|m:\w|ni(:\d{1,8})+|n\d{1,8}(:\d{1,8})*|s[\d:]*")


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


class DataLayout:
    """Sizes and alignments are in bytes. A scalable vector's size is given for a `vscale`."""

    def __init__(self, text: str, triple: str = "") -> None:
        """Where a module gives no layout, its triple implies one."""
        self.text = text
        text = text or _IMPLIED.get(triple.partition("-")[0], "")
        self.big_endian = False
        self.spaces = {"A": 0, "G": 0, "P": 0}  # of allocas, globals and functions
        self.non_integral: tuple[int, ...] = ()
        self.legal_widths: tuple[int, ...] = ()  # of the integers that fit the target's registers
        self._pointers: dict[int, tuple[int, int]] = {}  # by address space: the bits of a pointer, and of an index
        self._alignments: dict[tuple[str, int], tuple[int, int]] = {}  # required, preferred
        self._structs: dict[tuple[Type, int], tuple[list[int], int]] = {}
        for part in _DEFAULTS.split("-") + (text.split("-") if text else []):
            self._read(part)

    def _read(self, part: str) -> None:
        if sized := _SIZED.fullmatch(part):
            kind, key, values = sized[1][0], int(sized[2] or 0), [int(n) for n in sized[3][1:].split(":")]
            if kind == "p":
                if len(values) < 2 or not values[0]:
                    raise IRLabError(f"'{part}' in the data layout needs a size and an alignment")
                if max(values[0], *values[3:], 0) > MAX_INTEGER_BITS:
                    raise IRLabError(f"'{part}' in the data layout: a pointer has at most {MAX_INTEGER_BITS} bits")
                self._pointers[key] = values[0], values[3] if len(values) > 3 else values[0]
                values = values[1:]
            self._alignments[kind, key] = max(values[0] // 8, 1), max(values[:2][-1] // 8, 1)
        elif not _OTHER.fullmatch(part):
            raise IRLabError(f"'{part}' is no part of a data layout")
        elif part in "eE":
            self.big_endian = part == "E"
        elif part[0] in self.spaces:
            self.spaces[part[0]] = int(part[1:])
        elif part.startswith("ni"):
            self.non_integral = tuple(map(int, part[3:].split(":")))
        elif part[0] == "n":
            self.legal_widths = tuple(map(int, part[1:].split(":")))

    def _pointer(self, type: Type) -> tuple[int, int]:
        assert isinstance(type.scalar, PointerType)
        return self._pointers.get(type.scalar.space, self._pointers[0])

    def width(self, type: Type) -> int:
        """The bits in one lane of an integer, float or pointer type."""
        return self._pointer(type)[0] if type.is_pointer else type.width

    def index_width(self, pointer: Type) -> int:
        """The bits in which getelementptr computes offsets."""
        return self._pointer(pointer)[1]

    def bits(self, type: Type, vscale: int = 1) -> int:
        if isinstance(type, IntType | FloatType | PointerType):
            return self.width(type)
        if isinstance(type, VectorType):
            return type.count * self.width(type) * (vscale if type.scalable else 1)
        if isinstance(type, ArrayType):
            return 8 * type.count * self.size(type.element, vscale)
        if isinstance(type, StructType) and not type.opaque:
            return 8 * self._struct(type, vscale)[1]
        raise IRLabError(f"irlab knows no size for the type {type}")

    def store_size(self, type: Type, vscale: int = 1) -> int:
        """The bytes that a load or store touches."""
        return (self.bits(type, vscale) + 7) // 8

    def size(self, type: Type, vscale: int = 1) -> int:
        """The distance between two neighbours in an array, padding included."""
        if isinstance(type, VectorType) and type.scalable:
            return vscale * align_up(self.store_size(type), self.alignment(type))
        return align_up(self.store_size(type, vscale), self.alignment(type))

    def field_offset(self, type: StructType, index: int, vscale: int = 1) -> int:
        return self._struct(type, vscale)[0][index]

    def _struct(self, type: StructType, vscale: int) -> tuple[list[int], int]:
        if (type, vscale) not in self._structs:
            offsets, end, widest = [], 0, 1
            for field in type.fields:
                alignment = 1 if type.packed else self.alignment(field)
                offsets.append(align_up(end, alignment))
                end, widest = offsets[-1] + self.size(field, vscale), max(widest, alignment)
            self._structs[type, vscale] = offsets, align_up(end, widest)
        return self._structs[type, vscale]

    def alignment(self, type: Type, preferred: bool = False) -> int:
        table = self._alignments
        if isinstance(type, PointerType):
            return table.get(("p", type.space), table["p", 0])[preferred]
        if isinstance(type, IntType):  # an unlisted width takes the next wider one's, or the widest's
            listed = sorted(bits for kind, bits in table if kind == "i")
            return table["i", next((bits for bits in listed if bits >= type.bits), listed[-1])][preferred]
        if isinstance(type, ArrayType):
            return self.alignment(type.element, preferred)
        if isinstance(type, StructType):
            if type.packed and not preferred:
                return 1
            fields = [] if type.packed else [self.alignment(field) for field in set(type.fields)]
            return max([table["a", 0][preferred], *fields])
        natural = 1 << (self.store_size(type) - 1).bit_length()
        kind = "v" if isinstance(type, VectorType) else "f"
        return table.get((kind, self.bits(type)), (natural, natural))[preferred]


def is_scalable(type: Type) -> bool:
    """Whether the type's size depends on vscale."""
    if isinstance(type, StructType):
        return any(map(is_scalable, set(type.fields)))
    if isinstance(type, ArrayType):
        return is_scalable(type.element)
    return isinstance(type, VectorType) and type.scalable
