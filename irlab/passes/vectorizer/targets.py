"""What each target allows, as a table. The rows were measured on opt 22."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from irlab.analysis.aliasing import AddressSpaces
from irlab.ir import Function, find
from irlab.trace.steps import Role

ANY = frozenset(1 << n for n in range(33))
NEVER = frozenset[int]()
FROM_4, FROM_8, FROM_16 = (frozenset(align for align in ANY if align >= least) for least in (4, 8, 16))


@dataclass(frozen=True)
class Space:
    """The accesses that one address space allows. As a rule, one that is aligned to its own size is allowed.

    LLVM: `getLoadStoreVecRegBitWidth` and `allowsMisalignedMemoryAccesses` of `TargetTransformInfo`.
    """

    bytes: int = 16
    misaligned: frozenset[int] = NEVER  # the other alignments at which a wide access is allowed, and fast
    by_size: Mapping[int, frozenset[int]] = field(default_factory=dict)  # exceptions to that
    wide_load_bytes: int = 0  # a higher limit for loads whose elements have 32 bits or more
    by_shape: Mapping[tuple[int, int], frozenset[int]] = field(default_factory=dict)  # by size and element bits
    least_align: int = 1

    def most_bytes(self, is_load: bool, element_bits: int) -> int:
        return max(self.bytes, self.wide_load_bytes if is_load and element_bits >= 32 else 0)

    def allows(self, size: int, align: int, element_bits: int) -> bool:
        others = self.by_shape.get((size, element_bits), self.by_size.get(size, self.misaligned))
        return align >= self.least_align and (align % size == 0 or align in others)


@dataclass(frozen=True)
class Target:
    name: str
    default: Space
    spaces: Mapping[int, Space] = field(default_factory=dict)
    memory: AddressSpaces = field(default_factory=AddressSpaces)
    role: Role = "guard"  # of a refusal; "limit" if the table is only a cautious guess


def _amdgpu(name: str, local: Space, global_aligns: frozenset[int] = FROM_4, aligns: frozenset[int] = FROM_4) -> Target:
    wide, private = Space(16, global_aligns, wide_load_bytes=64), Space(4, aligns, least_align=min(aligns))
    # A buffer access must be aligned to the next power of two.
    covering = {size: frozenset(align for align in ANY if align >= size) for size in range(4, 65)}
    buffer = Space(16, NEVER, covering, wide_load_bytes=64)
    spaces = {1: wide, 4: wide, 6: wide, 2: local, 3: local, 5: private, 7: buffer, 8: buffer, 9: buffer}
    return Target(name, Space(16, aligns), spaces, AddressSpaces(separate=(1, 2, 3, 5), constant=(4, 6)))


NO_TARGET = Target("the default target", Space())
UNKNOWN = Target("irlab's stand-in for this target", Space(), role="limit")
X86 = Target("x86-64 with no CPU named", Space(16, ANY, {16: NEVER}))
X86_SSE = Target("x86-64", Space(16, ANY))
X86_AVX = Target("x86-64 with AVX", Space(32, ANY))
AARCH64 = Target("AArch64", Space(16, ANY))
AARCH64_STRICT = Target("AArch64 with strict alignment", Space())
AARCH64_SLOW_128 = Target("AArch64 with slow misaligned stores", Space(16, ANY, {16: ANY - {4, 8}}))
NVPTX = Target("NVPTX", Space(), memory=AddressSpaces(separate=(1, 3, 4, 5), constant=(4,)))
NVPTX_256 = replace(NVPTX, name="NVPTX sm_100", spaces={1: Space(32)})
AMDGPU = _amdgpu("AMDGPU with no CPU named", Space(16, NEVER, {3: FROM_4, 8: FROM_4}))
GFX6 = _amdgpu("AMDGPU gfx6", Space(16, NEVER, {3: FROM_4}))
_GFX7_LOCAL = Space(16, NEVER, {3: FROM_4, 8: FROM_4, 12: FROM_16, 16: FROM_8})
GFX7 = _amdgpu("AMDGPU gfx7", _GFX7_LOCAL, ANY)
AMDGPU_ALIGNED = _amdgpu("AMDGPU outside HSA", _GFX7_LOCAL)
# Local memory takes a badly aligned access whenever its elements would be no faster one by one.
_GFX9_LOCAL = Space(16, NEVER, {3: FROM_4, 8: ANY, 12: ANY - {4, 8}, 16: ANY - {4}}, by_shape={(4, 16): ANY - {2}})
GFX9 = _amdgpu("AMDGPU gfx9", _GFX9_LOCAL, ANY, ANY)

_AVX_CPUS = ("x86-64-v3", "x86-64-v4", "haswell", "broadwell", "skylake", "skx", "icelake", "alderlake", "znver")
_GFX6_CPUS = ("gfx6", "tahiti", "pitcairn", "verde", "oland", "hainan")


def target_of(function: Function) -> Target:
    architecture = function.module.triple.partition("-")[0]
    cpu, features = ((find(function.attributes, f'"target-{key}"') or "").strip('"') for key in ("cpu", "features"))
    if architecture == "x86_64":
        return X86_AVX if cpu.startswith(_AVX_CPUS) or "+avx" in features else X86_SSE if cpu else X86
    if architecture.startswith(("aarch64", "arm64")):
        if "+strict-align" in features:
            return AARCH64_STRICT
        return AARCH64_SLOW_128 if "+slow-misaligned-128store" in features else AARCH64
    if architecture in ("nvptx", "nvptx64"):
        return NVPTX_256 if cpu.startswith("sm_1") and len(cpu) > 5 and "+ptx88" in features else NVPTX
    if architecture != "amdgcn":
        return UNKNOWN if architecture else NO_TARGET
    is_hsa = "amdhsa" in function.module.triple
    if not cpu or cpu.startswith(_GFX6_CPUS):
        return AMDGPU if is_hsa and not cpu else GFX6
    if not is_hsa:
        return AMDGPU_ALIGNED
    return GFX9 if cpu.startswith(("gfx9", "gfx1")) else GFX7
