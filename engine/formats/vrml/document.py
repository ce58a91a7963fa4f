"""A VRML97 or X3D file as a graph of nodes and routes."""

import sys
from dataclasses import dataclass
from pathlib import Path

from engine.errors import EngineError
from engine.formats.vrml.expansion import Expansion
from engine.formats.vrml.files import Files
from engine.formats.vrml.routing import INTERFACE, is_skipped
from engine.formats.vrml.syntax import Skipped, check_depth, check_nodes
from engine.limits import limit
from engine.routes.graph import Node, Route

# A humanoid lists again what its skeleton already holds.
_LISTED_AGAIN = ("joints", "segments", "sites")
_CALLS_PER_LEVEL = 8


@dataclass(eq=False)
class Document:
    roots: list[Node]
    nodes: list[Node]
    """Every node, drawn or not."""
    routes: list[Route]
    skipped: list[str]
    """One line for each kind of thing that was left out."""


def parse(path: Path) -> Document:
    """Read a file in either encoding, gzipped or not, with its PROTOs and Inlines expanded.

    No node contains itself, and the graph is within the limits on depth and entities even when
    every USE is counted as a copy.
    """
    skipped = Skipped()
    files = Files(skipped)
    expansion = Expansion(files, skipped)
    # Python's own limit on recursion must not come before ours on depth.
    calls = sys.getrecursionlimit()
    sys.setrecursionlimit(calls + _CALLS_PER_LEVEL * min(limit("depth"), 100_000))
    try:
        roots = expansion.world(files.read(path))
        sizes: dict[Node, tuple[int, int] | None] = {}
        for node in expansion.nodes:
            if node.type != INTERFACE:
                _measure(node, sizes, 1)
        _measure(Node("Group", {"children": roots}, place=path.name), sizes, 0)
    except RecursionError:
        raise EngineError(f"{path.name}: its nodes, PROTOs or files nest too deeply") from None
    finally:
        sys.setrecursionlimit(calls)
    routes = expansion.routing.finish()
    senders = dict.fromkeys(route.source for route in routes if is_skipped(route.source))
    return Document(roots, [*expansion.nodes, *senders], routes, skipped.lines())


def _measure(node: Node, sizes: dict[Node, tuple[int, int] | None], depth: int) -> tuple[int, int]:
    """The height and the node count of the tree that `node` unfolds to."""
    if node in sizes:
        if (size := sizes[node]) is None:
            raise EngineError(f"{node.place}: {node.type} {node.name!r} contains itself")
        return size
    check_depth(depth, node.place)
    sizes[node] = None
    height = count = 1
    for name, value in node.fields.items():
        if isinstance(value, Node):
            value = [value]
        elif not isinstance(value, list):
            continue
        for child in value:
            below, many = _measure(child, sizes, depth + 1)
            height = max(height, below + 1)
            count += 0 if name in _LISTED_AGAIN else many
    check_depth(height + depth - 1, node.place)
    check_nodes(count, node.place, "that USE multiplies the world to")
    sizes[node] = height, count
    return height, count
