"""Checking a file's ROUTEs, and turning each IS into routes."""

from collections import defaultdict

from engine.formats.vrml import schema
from engine.formats.vrml.schema import DeclaredNode, Field
from engine.formats.vrml.syntax import Skipped
from engine.routes.graph import Node, Route

INTERFACE = "ProtoInterface"

_End = tuple[Node, str]


def find(node: Node, written: str) -> tuple[str, Field] | None:
    """The bare name and the kind of the field or event that a file calls `written`."""
    fields = schema.fields_of(node)
    name = written if written in fields else schema.bare(written)
    if name not in fields:
        name = schema.RENAMED.get((node.type, name), name)
    return (name, fields[name]) if name in fields else None


def is_skipped(node: Node) -> bool:
    return isinstance(node, DeclaredNode) and node.type != INTERFACE


class Routing:
    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._routes: dict[Route, bool] = {}
        """True for a ROUTE and False for an IS."""

    def __len__(self) -> int:
        return len(self._routes)

    def truncate(self, count: int) -> None:
        """Forget all but the first `count` routes."""
        while len(self._routes) > count:
            self._routes.popitem()

    def route(self, source: Node, output: str, target: Node, input: str, place: str) -> None:
        if is_skipped(target):
            return
        start, end = find(source, output), find(target, input)
        if isinstance(source, DeclaredNode) and is_skipped(source):
            if end is not None and end[1].type == "SFTime":
                source.declared[schema.bare(output)] = Field("SFTime", "out")
                self._routes[Route(source, schema.bare(output), target, end[0])] = True
            return
        if start is None or start[1].access == "in":
            fault = f"{_label(source)} has no output {output}"
        elif end is None or end[1].access == "out":
            fault = f"{_label(target)} has no input {input}"
        elif start[1].type != end[1].type:
            fault = f"{output} is {start[1].type} but {input} is {end[1].type}"
        else:
            self._routes[Route(source, start[0], target, end[0])] = True
            return
        self._skipped.add(place, f"a ROUTE is skipped: {fault}")

    def link(self, interface: Node, outer: tuple[str, Field], node: Node, written: str) -> None:
        inner = find(node, written)
        if inner is None or inner[1].type != outer[1].type:
            return
        if outer[1].access in ("in", "exposed") and inner[1].access != "out":
            self._routes.setdefault(Route(interface, outer[0], node, inner[0]), False)
        if outer[1].access in ("out", "exposed") and inner[1].access != "in":
            self._routes.setdefault(Route(node, inner[0], interface, outer[0]), False)

    def finish(self) -> list[Route]:
        """The routes that matter.

        An IS that no event can reach only passes on a value, and must not make a sensor wait. A
        route from a skipped node carries nothing, and matters only if it does make one wait.
        """
        routes = self._routes
        onwards: defaultdict[_End, list[_End]] = defaultdict(list)
        backwards: defaultdict[_End, list[_End]] = defaultdict(list)
        for route, written in routes.items():
            if not written:
                onwards[route[:2]].append(route[2:])
            if route.source.type == INTERFACE or not written:
                backwards[route[2:]].append(route[:2])
        starts = _reach([route[2:] for route in routes if _starts_sensor(route)], backwards)
        kept = [route for route in routes if not is_skipped(route.source) or route[2:] in starts]
        fed = [route[2:] for route in kept if routes[route]]
        live = _reach(fed + [end for end in onwards if _sends(*end)], onwards)
        return [route for route in kept if routes[route] or route[:2] in live]


def _label(node: Node) -> str:
    return f"{node.type} {node.name}" if node.type != INTERFACE else str(node.name)


def _starts_sensor(route: Route) -> bool:
    return route.input == "startTime" and route.target.type == "TimeSensor"


def _sends(node: Node, name: str) -> bool:
    """Whether events start at this field."""
    if node.type == INTERFACE:
        return False
    return name == "toggle" or schema.fields_of(node)[name].access == "out"


def _reach(pending: list[_End], edges: dict[_End, list[_End]]) -> set[_End]:
    reached = set(pending)
    while pending:
        for end in edges.get(pending.pop(), ()):
            if end not in reached:
                reached.add(end)
                pending.append(end)
    return reached
