"""Checking that a graph of nodes unfolds to a tree within the limits."""

from collections.abc import Iterable

from engine.errors import EngineError
from engine.formats.vrml.routing import INTERFACE
from engine.formats.vrml.syntax import check_depth, check_nodes
from engine.routes.graph import Node

# A humanoid lists again what its skeleton already holds.
_LISTED_AGAIN = ("joints", "segments", "sites")


class TreeSizes:
    """The height and the node count of the tree that each node unfolds to, measured once."""

    def __init__(self) -> None:
        self._sizes: dict[Node, tuple[int, int] | None] = {}

    def check(self, nodes: Iterable[Node], depth: int = 1) -> None:
        """Raise if any of these finished nodes contains itself or is too large."""
        for node in nodes:
            # A PROTO's fields may refer to anything. Only what its body does with them counts.
            if node.type != INTERFACE:
                self._measure(node, depth)

    def _measure(self, node: Node, depth: int) -> tuple[int, int]:
        if node in self._sizes:
            if (size := self._sizes[node]) is None:
                raise EngineError(f"{node.place}: {node.type} {node.name!r} contains itself")
            return size
        check_depth(depth, node.place)
        self._sizes[node] = None
        height = count = 1
        for name, value in node.fields.items():
            if isinstance(value, Node):
                value = [value]
            elif not isinstance(value, list):
                continue
            for child in value:
                below, many = self._measure(child, depth + 1)
                height = max(height, below + 1)
                count += 0 if name in _LISTED_AGAIN else many
        check_depth(height + depth - 1, node.place)
        check_nodes(count, node.place, "that USE multiplies the world to")
        self._sizes[node] = height, count
        return height, count
