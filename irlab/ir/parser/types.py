"""Reading types, and the attributes that stand around them."""

import re

from irlab.ir import types
from irlab.ir.attributes import Attributes, find, numbers
from irlab.ir.module import Module
from irlab.ir.names import quote, unquote
from irlab.ir.parser.tokens import Tokens
from irlab.ir.types import ArrayType, FunctionType, IntType, PointerType, StructType, Type, VectorType

_ATTRIBUTES = """
    private internal available_externally linkonce weak common appending extern_weak linkonce_odr weak_odr
    external dso_local dso_preemptable default hidden protected dllimport dllexport thread_local unnamed_addr
    local_unnamed_addr externally_initialized addrspace section partition comdat gc code_model prefalign
    no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit
    cc ptx_kernel ptx_device spir_func spir_kernel amdgpu_kernel amdgpu_vs amdgpu_gs amdgpu_ps amdgpu_cs
    amdgpu_hs amdgpu_ls amdgpu_es amdgpu_gfx amdgpu_cs_chain amdgpu_cs_chain_preserve amdgpu_gfx_whole_wave
    aarch64_vector_pcs aarch64_sve_vector_pcs
    align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref byval
    captures cold convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind
    dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation elementtype fn_ret_thunk_extern
    hot hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly inalloca initializes
    inlinehint inreg jumptable memory minsize mustprogress naked nest noalias nobuiltin nocallback nocapture
    nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat
    noinline nomerge nonlazybind nonnull noprofile norecurse noredzone noreturn nosanitize_bounds
    nosanitize_coverage nosync noundef nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize
    preallocated presplitcoroutine range readnone readonly returned returns_twice safestack sanitize_address
    sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability
    sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack signext
    skipprofile speculatable speculative_load_hardening sret ssp sspreq sspstrong strictfp swiftasync
    swifterror swiftself uwtable vscale_range willreturn writable writeonly zeroext
"""
ATTRIBUTES = frozenset(_ATTRIBUTES.split())
_TAKE_A_WORD = frozenset({"align", "cc", "section", "partition", "gc", "code_model"})
_OTHER_ATTRIBUTE = re.compile(r'#\d+|"[^"]*"|[a-z]\w*cc|cc\d+')  # groups, strings, calling conventions
_INTEGER = re.compile(r"i[0-9]{1,9}")
_SUFFIXES = frozenset({"*", "(", "addrspace"})


class TypeReader(Tokens):
    def __init__(self, text: str, source: str, module: Module) -> None:
        super().__init__(text, source)
        self.module = module
        plain = [types.VOID, types.LABEL, types.METADATA, types.TOKEN, types.PTR, Type("x86_amx")]
        self.known_types: dict[str, Type] = {type.text: type for type in plain} | types.FLOATS | module.types
        self.undefined_types: dict[str, int] = {}  # where each was first mentioned
        self.aggregates: dict[str, tuple[Type, int]] = {}  # with a place each; measured once every name is known

    def type(self) -> Type:
        type = self.known_types.get(self.tokens[self.at])
        if type is None:
            type = self._compound_type()
        else:
            self.at += 1
        while self.tokens[self.at] in _SUFFIXES:
            if self.accept("("):
                type = self._function_type(type)
            elif type is types.PTR and self.peek() == "addrspace":
                type = PointerType(self.address_space(0))
            else:  # a typed pointer, such as `i32*`, is read as `ptr`, as LLVM reads it
                type = PointerType(self.address_space(0))
                self.expect("*", "after the address space")
        return type

    def address_space(self, default: int) -> int:
        if not self.accept("addrspace"):
            return default
        self.expect("(")
        named = self.module.layout.spaces.get(self.peek().strip('"'))
        space = self.number("an address space") if named is None else named
        self.at += named is not None
        self.expect(")")
        return space

    def pointer_type(self, attributes: Attributes, default_space: int) -> PointerType:
        """The type of the address of a global or callee that is written with these attributes."""
        space = find(attributes, "addrspace") or ""
        named = self.module.layout.spaces.get(space.strip('"'), default_space)
        return PointerType(next(iter(numbers(space)), named))

    def named_type(self, token: str) -> Type:
        name = token if token[1:].isdigit() else "%" + quote(unquote(token[1:]))
        if name not in self.known_types:
            self.known_types[name] = StructType(None, name=name)
            self.undefined_types[name] = self.at
        return self.known_types[name]

    def _compound_type(self) -> Type:
        start, token = self.at, self.peek()
        type: Type
        self.descend()
        if _INTEGER.fullmatch(token):
            if not 0 < int(token[1:]) <= types.MAX_INTEGER_BITS:
                self.fail(f"irlab reads integer types of 1 to {types.MAX_INTEGER_BITS} bits")
            type = self.known_types[self.take()] = IntType(int(token[1:]))
        elif token[:1] == "%" and len(token) > 1:
            type = self.named_type(token)
            self.at += 1
        elif token == "{" or (token == "<" and self.peek(1) == "{"):
            type = self.struct_body()
            self.aggregates.setdefault(type.text, (type, start))
        elif self.accept("["):
            count = self.number("the array's length")
            self.expect("x", "after the array's length")
            type = ArrayType(count, self.type())
            self.expect("]", "to close the array type")
            self.aggregates.setdefault(type.text, (type, start))
        elif self.accept("<"):
            type = self._vector_type()
        elif token == "target" and self.peek(1) == "(":
            self.at += 1
            self.skip_group()
            type = Type(self.since(start))
        else:
            self.expected("a type")
        self.nesting -= 1
        return type

    def struct_body(self) -> StructType:
        packed = self.accept("<")
        self.expect("{")
        fields = [self.type() for _ in self.each("}")]
        if packed:
            self.expect(">", "to close the packed struct")
        return StructType(fields, packed)

    def _vector_type(self) -> Type:
        scalable = self.accept("vscale")
        if scalable:
            self.expect("x", "after 'vscale'")
        count = self.number("the number of lanes")
        if not 0 < count <= types.MAX_LANES:
            self.fail(f"irlab reads vectors of 1 to {types.MAX_LANES} lanes", self.at - 1)
        self.expect("x", "after the number of lanes")
        start, element = self.at, self.type()
        if not isinstance(element, IntType | types.FloatType | PointerType):
            self.fail(f"a vector's lanes are integers, floats or pointers, not {element}", start)
        self.expect(">", "to close the vector type")
        return VectorType(count, element, scalable)

    def _function_type(self, result: Type) -> Type:
        if isinstance(result, FunctionType):
            self.fail("a function cannot return a function", self.at - 1)
        self.descend()
        parameters, variadic = [], False
        for _ in self.each(")"):
            if not (variadic := self.accept_ellipsis()):
                parameters.append(self.type())
        self.nesting -= 1
        return FunctionType(result, parameters, variadic)

    def attributes(self) -> Attributes:
        """Attributes, and the words on linkage and calling convention that stand among them."""
        found = []
        while (word := self.tokens[self.at]) in ATTRIBUTES or _OTHER_ATTRIBUTE.fullmatch(word):
            start = self.at
            self.at += 1
            if self.accept("="):
                word += "=" + self.take()
            elif self.peek() == "(":
                self.skip_group()
                word = self.since(start)
            elif word in _TAKE_A_WORD:
                word += f" {self.number('a number') if word in ('align', 'cc') else self.string('a name')}"
            found.append(word)
        return tuple(found)
