"""What each target allows, as a table. The rows were measured on opt 22."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from irlab.ir.attributes import find
from irlab.ir.function import Function

ANY = frozenset(1 << n for n in range(33))
NEVER = frozenset[int]()
FROM_4 = ANY - {1, 2}


@dataclass(frozen=True)
class Space:
    """The accesses that one address space allows. One that is aligned to its own size is always allowed."""

    bytes: int = 16
    misaligned: frozenset[int] = NEVER  # the other alignments at which a wide access is allowed, and fast
    by_size: Mapping[int, frozenset[int]] = field(default_factory=dict)  # exceptions to that
    wide_load_bytes: int = 0  # a higher limit for loads whose elements have 32 bits or more

    def most_bytes(self, is_load: bool, element_bits: int) -> int:
        return max(self.bytes, self.wide_load_bytes if is_load and element_bits >= 32 else 0)

    def allows(self, size: int, align: int) -> bool:
        return align % size == 0 or align in self.by_size.get(size, self.misaligned)


@dataclass(frozen=True)
class Target:
    name: str
    default: Space
    spaces: Mapping[int, Space] = field(default_factory=dict)
    separate_spaces: tuple[int, ...] = ()  # no two of these share memory

    def __getitem__(self, space: int) -> Space:
        return self.spaces.get(space, self.default)


def _amdgpu(name: str, misaligned: frozenset[int], local: Space) -> Target:
    wide = Space(16, misaligned, wide_load_bytes=64)
    buffer = Space(16, NEVER, wide_load_bytes=64)
    spaces = {1: wide, 4: wide, 6: wide, 7: buffer, 3: local, 2: local, 5: Space(4, misaligned)}
    return Target(name, Space(16, misaligned), spaces, separate_spaces=(1, 2, 3, 5))


NO_TARGET = Target("no target", Space())
X86 = Target("x86-64 with no CPU named", Space(16, ANY, {16: NEVER}))
X86_SSE = Target("x86-64", Space(16, ANY))
X86_AVX = Target("x86-64 with AVX", Space(32, ANY))
NVPTX = Target("NVPTX", Space(), separate_spaces=(1, 3, 4, 5))
NVPTX_256 = replace(NVPTX, name="NVPTX sm_100", spaces={1: Space(32)})
AMDGPU = _amdgpu("AMDGPU with no CPU named", FROM_4, Space(8, NEVER, {8: FROM_4}))
GFX9 = _amdgpu("AMDGPU gfx9", ANY, Space(16, ANY, {16: ANY - {4}, 12: ANY - {4, 8}, 3: FROM_4, 4: ANY - {2}}))

_AVX_CPUS = ("x86-64-v3", "x86-64-v4", "haswell", "broadwell", "skylake", "skx", "icelake", "alderlake", "znver")


def target_of(function: Function) -> Target | None:
    """None for a triple that the table lacks."""
    architecture = function.module.triple.partition("-")[0]
    cpu, features = ((find(function.attributes, f'"target-{key}"') or "").strip('"') for key in ("cpu", "features"))
    if architecture == "x86_64":
        return X86_AVX if cpu.startswith(_AVX_CPUS) or "+avx" in features else X86_SSE if cpu else X86
    if architecture in ("nvptx", "nvptx64"):
        return NVPTX_256 if cpu.startswith("sm_1") and len(cpu) > 5 and "+ptx88" in features else NVPTX
    if architecture == "amdgcn":
        return GFX9 if cpu.startswith(("gfx9", "gfx1")) and "amdhsa" in function.module.triple else AMDGPU
    return None if architecture else NO_TARGET
