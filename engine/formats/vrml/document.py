"""A VRML97 or X3D file as a graph of nodes and routes."""

import sys
from dataclasses import dataclass
from pathlib import Path

from engine.errors import EngineError
from engine.formats.vrml.expansion import Expansion
from engine.formats.vrml.files import Files
from engine.formats.vrml.routing import is_skipped
from engine.formats.vrml.syntax import Skipped
from engine.limits import limit
from engine.routes.graph import Node, Route

_CALLS_PER_LEVEL = 10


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
    except RecursionError:
        raise EngineError(f"{path.name}: its nodes, PROTOs or files nest too deeply") from None
    finally:
        sys.setrecursionlimit(calls)
    routes = expansion.routing.finish()
    senders = dict.fromkeys(route.source for route in routes if is_skipped(route.source))
    return Document(roots, [*expansion.nodes, *senders], routes, skipped.lines())
