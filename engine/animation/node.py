"""The entities of an asset, before it is placed."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Node:
    """One entity of an asset."""

    name: str | None = None
    parent: int | None = None
    """The number of an earlier node, or None for a child of the root."""
    components: tuple[object, ...] = ()
    """Each placement gets its own copies of the writable ones. Without any, it has no place."""
    index: int | None = None
    """Its number in the file, for formats that number things."""


@dataclass(frozen=True, slots=True)
class Bone(Node):
    """A joint with no body. Any shape that it carries is only a drawing of the skeleton."""

    ends: tuple[tuple[float, ...], ...] = ()
    """The tips of its bones that lead to no joint, as a BVH file's End Sites."""
