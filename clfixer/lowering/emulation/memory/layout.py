"""Decides which groups become arrays of words, and in what steps their offsets count."""

from collections import Counter
from dataclasses import dataclass

from clfixer.frontend import TypeKind
from clfixer.lowering.emulation.memory.groups import Group, Groups, Root, Use
from clfixer.lowering.ir import features
from clfixer.lowering.ir.nodes import Function, Unsupported, Variable
from clfixer.lowering.ir.types import PAIR, UINT, VOID, Type, vector
from clfixer.targets import Target

_NEEDS_WORDS = frozenset({Use.PUNNED, Use.COMPUTED, Use.EXPOSED})
OFFSET_BIAS = 1 << 12
"""Added to a packed offset, so that it is not 0, and may lie a little before its object."""
_LARGEST_BUFFER = 1 << 30
"""A packed pointer must reach this many bytes, less the bias. It is a Pi's `maxStorageBufferRange`."""
_LARGEST_OFFSET = 1 << 31
"""In bytes. No lowered program reaches further."""


@dataclass(eq=False)
class Layout:
    group: Group
    step: int
    """The bytes that an offset of one stands for."""
    is_spread: bool = False
    """Each 8- or 16-bit lane has a word to itself, so that stores need no atomics."""

    @property
    def unit(self) -> Type:
        """What the arrays hold."""
        return vector(UINT, max(1, self.step // 4))

    @property
    def pointer(self) -> Type:
        """The type that replaces a pointer: an offset, and the number of the root if there are several."""
        return PAIR if len(self.group.roots) > 1 else UINT

    @property
    def offset_bits(self) -> int:
        """Those of a packed pointer that the root's number leaves."""
        return 32 - (len(self.group.roots) - 1).bit_length()

    def root(self, variable: Variable) -> Root:
        return next(root for root in self.group.roots if root.variable is variable)

    def length(self, root: Root) -> int:
        return max(1, -(-root.type.size // (self.step if self.is_spread else self.unit.size)))


def needs_words(group: Group, target: Target, private_too: bool) -> bool:
    if any(map(_is_troublesome, group.roots)):
        return True
    if Use.ADDRESSED not in group.uses:
        return False
    if not group.uses.isdisjoint(_NEEDS_WORDS):
        return True
    parts = parts_of(group)
    if any(part.kind == TypeKind.OTHER and not part.size for part in parts):
        return False
    if any(root.space == "constant" and features.holds_pointer(root.type) for root in group.roots):
        return False  # Outside words, its pointers may point into any number of objects.
    if all(root.space == "private" for root in group.roots):
        # Of private objects, clspv can index only a plain array.
        is_nested = any(part.definition or (part.inner and part.inner.is_aggregate) for part in parts)
        return Use.INDEXED in group.uses and (is_nested or private_too)
    # clspv may misplace the small members of a struct. If it fills whole words, those need no padding.
    fills_words = any(root.type.innermost.definition and root.type.size % 4 == 0 for root in group.roots)
    is_native = features.has_small_integers(target) and not (fills_words or _has_packed_record(parts))
    return not is_native or all(part.scalar.size >= 4 for part in parts)


def layouts(groups: Groups, target: Target, private_too: bool) -> dict[Group | None, Layout]:
    found: dict[Group | None, Layout] = {}
    used = Counter[Function | None]()
    packed = _packed_groups(groups, target, private_too)
    for group in groups.all():
        if needs_words(group, target, private_too):
            found[group] = Layout(group, _step(group))
        for root in group.roots:
            if root.space == "local" and not root.is_buffer:
                used[root.owner] += root.type.size
    for layout in found.values():
        sizes = (_LARGEST_BUFFER if root.is_buffer else 2 * root.type.size for root in layout.group.roots)
        if layout.group in packed and max(sizes, default=0) > layout.step << layout.offset_bits:
            raise Unsupported("a pointer that is kept in memory and may point into so many objects")
        if Use.TOLD_APART in layout.group.uses:
            raise Unsupported("a comparison of addresses in two objects, which Vulkan cannot tell apart")
        _spread_if_it_fits(layout, used, target.local_memory_bytes)
    return found


def limits_buffers(layout: Layout) -> bool:
    """Whether its pointers reach less of a buffer when they are packed."""
    has_buffer = any(root.is_buffer and root.space != "local" for root in layout.group.roots)
    return has_buffer and layout.step << layout.offset_bits < _LARGEST_OFFSET


def _is_troublesome(root: Root) -> bool:
    """clspv can hang on a constant struct's padding, and crash on the vectors that it splits or widens."""
    if root.is_buffer or root.space not in ("constant", "local") or root.type.innermost.is_pointer:
        return False
    if root.space == "local" and features.holds_pointer(root.type):
        return False
    parts = [*root.type.parts()]
    has_struct = any(part.definition for part in parts)
    has_odd_vector = any(part.is_vector and (part.count not in (2, 4) or part.size > 16) for part in parts)
    return features.is_long_vector(root.type) or (has_struct and (root.space == "constant" or has_odd_vector))


def _has_packed_record(parts: set[Type]) -> bool:
    return any(part.definition and part.record.is_packed for part in parts)


def _packed_groups(groups: Groups, target: Target, private_too: bool) -> set[Group]:
    """Those whose pointers are kept in words. Their own objects must then be words too."""
    has_addresses = any(Use.EXPOSED in group.uses for group in groups.all())
    packed: set[Group] = set()
    pending = [group for group in groups.all() if needs_words(group, target, private_too)]
    for holder in pending:
        for space in sorted({part.space for part in parts_of(holder) if part.is_pointer}):
            group = groups.target(space)
            if Use.PUNNED in holder.uses:
                if has_addresses:
                    raise Unsupported("a pointer in punned memory, where an integer may take its place")
                group.types.add(VOID)  # Its bits may be read, so it counts in bytes.
            if group not in packed:
                group.uses |= {Use.ADDRESSED, Use.COMPUTED}
                packed.add(group)
                pending.append(group)
    return packed


def parts_of(group: Group) -> set[Type]:
    return {part for type in {*group.types, *(root.type for root in group.roots)} for part in type.parts()}


def _step(group: Group) -> int:
    parts = parts_of(group) - {VOID}
    has_bytes = VOID in group.types or any(part.scalar.size < 4 for part in parts)
    if _has_packed_record(parts) or has_bytes or Use.EXPOSED in group.uses:
        return 1
    if Use.BY_LANE in group.uses or any(part.definition for part in parts):
        return 4
    return min([16, *(part.innermost.size or 4 for part in parts)])


def _spread_if_it_fits(layout: Layout, used: dict[Function | None, int], limit: int) -> None:
    """`used` has the bytes of local memory that each kernel takes, and `limit` what the device has."""
    group = layout.group
    lanes = {part.scalar for part in parts_of(group) if part.kind != TypeKind.ARRAY}
    if (
        len(lanes) != 1
        or len(group.roots) != 1
        or group.uses & {Use.PUNNED, Use.EXPOSED}
        or VOID in group.types
    ):
        return
    [lane], [root] = lanes, group.roots
    if not 0 < lane.bits < 32 or root.is_buffer or root.space == "constant" or not root.owner:
        return
    if root.space == "local":
        grown = used[root.owner] + root.type.size * (4 // lane.size - 1)
        # The host sizes local arguments, so with one of them the free local memory is unknown.
        if grown > limit or any(each.type.space == "local" for each in root.owner.parameters):
            return
        used[root.owner] = grown
    layout.step, layout.is_spread = lane.size, True
