"""LLVM's types. Two types are equal when they are spelled alike."""

from collections.abc import Sequence
from functools import cached_property

MAX_INTEGER_BITS = 4096  # LLVM allows 8 million, but Python will not print a number of over 14,000
MAX_LANES = 1 << 16


class Type:
    """A type with no parts, such as `void` or `label`, and the base of all others."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Type) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text

    @property
    def scalar(self) -> "Type":
        """The type of one lane; any type but a vector is its own."""
        return self.element if isinstance(self, VectorType) else self

    @property
    def lane_count(self) -> int:
        """For a scalable vector, the lanes that are sure to exist. Any type but a vector has one."""
        return self.count if isinstance(self, VectorType) else 1

    def with_scalar(self, scalar: "Type") -> "Type":
        """The same shape with other lanes: `<4 x i8>` with `i1` is `<4 x i1>`."""
        return VectorType(self.count, scalar, self.scalable) if isinstance(self, VectorType) else scalar

    def member(self, index: int) -> "Type | None":
        """The type of a struct's field or an array's element, if there is one at `index`."""
        if isinstance(self, StructType) and 0 <= index < len(self.fields):
            return self.fields[index]
        return self.element if isinstance(self, ArrayType) and 0 <= index < self.count else None

    @property
    def is_int(self) -> bool:
        """An integer or a vector of them. `is_float` and `is_pointer` count vectors too."""
        return isinstance(self.scalar, IntType)

    @property
    def is_float(self) -> bool:
        return isinstance(self.scalar, FloatType)

    @property
    def is_pointer(self) -> bool:
        return isinstance(self.scalar, PointerType)

    @property
    def width(self) -> int:
        """The bits in one integer or float lane. A pointer's width is in the data layout."""
        scalar = self.scalar
        if not isinstance(scalar, IntType | FloatType):
            raise TypeError(f"{self} is not made of integers or floats")
        return scalar.bits

    @cached_property
    def is_sized(self) -> bool:
        """Whether memory can hold a value of this type. Ask only once the parser has given each struct its fields."""
        if isinstance(self, StructType):
            return not self.opaque and all(field.is_sized for field in set(self.fields))
        if isinstance(self, ArrayType):
            return self.element.is_sized
        return not isinstance(self, FunctionType) and self.text not in ("void", "label", "metadata", "token")


class IntType(Type):
    def __init__(self, bits: int) -> None:
        super().__init__(f"i{bits}")
        self.bits = bits


class FloatType(Type):
    def __init__(self, name: str, bits: int) -> None:
        super().__init__(name)
        self.bits = bits


class PointerType(Type):
    def __init__(self, space: int = 0) -> None:
        super().__init__(f"ptr addrspace({space})" if space else "ptr")
        self.space = space


class VectorType(Type):
    """`count` lanes, or `vscale` times as many if the vector is scalable."""

    def __init__(self, count: int, element: Type, scalable: bool = False) -> None:
        super().__init__(f"<{'vscale x ' if scalable else ''}{count} x {element}>")
        self.count, self.element, self.scalable = count, element, scalable


class ArrayType(Type):
    def __init__(self, count: int, element: Type) -> None:
        super().__init__(f"[{count} x {element}]")
        self.count, self.element = count, element


class StructType(Type):
    """A named struct is made at its first mention and gets its fields at its definition."""

    def __init__(self, fields: Sequence[Type] | None, packed: bool = False, name: str = "") -> None:
        self.fields, self.opaque, self.packed = tuple(fields or ()), fields is None, packed
        super().__init__(name or self.body)

    @property
    def body(self) -> str:
        if self.opaque:
            return "opaque"
        braces = "{ " + ", ".join(map(str, self.fields)) + " }" if self.fields else "{}"
        return f"<{braces}>" if self.packed else braces


class FunctionType(Type):
    def __init__(self, result: Type, parameters: Sequence[Type], variadic: bool = False) -> None:
        listed = [*map(str, parameters), *(["..."] if variadic else [])]
        super().__init__(f"{result} ({', '.join(listed)})")
        self.result, self.parameters, self.variadic = result, tuple(parameters), variadic


VOID, LABEL, METADATA, TOKEN = Type("void"), Type("label"), Type("metadata"), Type("token")
I1, I8, I32, I64 = IntType(1), IntType(8), IntType(32), IntType(64)
PTR = PointerType()
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}
FLOATS = {name: FloatType(name, bits) for name, bits in _FLOAT_BITS.items()}
