"""A VRML97 or X3D file as an asset."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.errors import warn
from engine.formats.vrml.assembly import Assembly
from engine.formats.vrml.document import parse
from engine.formats.vrml.draft import LARGEST, Draft, Link
from engine.formats.vrml.schema import field_type
from engine.limits import OverLimit
from engine.routes.graph import Node, Route
from engine.routes.interpolators import is_interpolator
from engine.routes.network import EVENT_NODES, Network

_SMALLEST = 1e-30
_NOT_NUMBERS = ("Node", "String", "Image")
_SILENT_SENSORS = tuple(
    f"{kind}Sensor" for kind in ("Cylinder", "Plane", "Sphere", "Proximity", "Visibility")
)
# These are messages to a node, and no part of its state.
_SIGNALS = ("fraction", "bind", "next", "previous", "boolean", "triggerTime")


def read_vrml(path: Path, trigger: bool = False) -> Asset:
    """The world and its wiring. `trigger` starts at time 0 every sensor that waits."""
    try:
        return _read(path, trigger)
    except OverLimit as fault:
        if str(fault).startswith((path.name, str(path))):
            raise
        raise OverLimit(f"{path.name}: {fault}") from None  # As from an Inline.


def _read(path: Path, trigger: bool) -> Asset:
    document = parse(path)
    driven = _driven(document.routes)
    written = [
        (route.target, route.input)
        for route in document.routes
        if "ProtoInterface" not in (route.source.type, route.target.type)
    ]
    draft = Draft([*driven, *written])
    for node in dict.fromkeys(end for it in document.routes for end in (it.source, it.target)):
        _clamp_fields(draft, node)
    assembly = Assembly(draft)
    assembly.place(document.roots, str(path))
    for node, field in driven:
        shows = (node, field) in draft.bindings or (node, field) in assembly.appearances.hidden
        if field == "bind" or (node in assembly.seen and not shows):
            draft.report(node, f"does not follow routes to its {field}")
    for sender in dict.fromkeys(route.source for route in document.routes):
        if sender.type in _SILENT_SENSORS:
            draft.report(sender, "senses nothing, so its routes stay silent")
    _publish(draft)
    wiring = Network(document.nodes, document.routes, draft.bindings, trigger)
    skipped = tuple(dict.fromkeys([*document.skipped, *draft.skipped, *wiring.skipped]))
    for line in skipped:
        warn(line)
    return Asset(path.stem, tuple(draft.entities), skipped=skipped, wiring=wiring)


def _clamp_fields(draft: Draft, node: Node) -> None:
    """Bring the numbers that routes may carry into the range that curves can hold."""
    for name, value in node.fields.items():
        if isinstance(value, float) and node.type == "TimeSensor":
            # Authors write huge times for "never", and this one is never too.
            node.fields[name] = min(max(value, -LARGEST), LARGEST)
        elif isinstance(value, float):
            node.fields[name] = draft.number(node, name)
        elif isinstance(value, np.ndarray) and value.dtype.kind == "f":
            numbers = draft.array(node, name)
            if name in ("key", "keyValue"):
                # Dividing by the gap between such numbers would overflow.
                numbers = np.where(np.abs(numbers) < _SMALLEST, 0.0, numbers)
            node.fields[name] = numbers


def _publish(draft: Draft) -> None:
    """Let each routed-to field of a named node be read under the file's own names."""
    for node, fields in draft.routed.items():
        if node.name is None:
            continue
        for field in fields:
            kind = field_type(node, field)
            if field in _SIGNALS or kind.endswith(_NOT_NUMBERS):
                continue
            entity = draft.named[node] if node in draft.named else draft.add(None, node=node)
            bound = draft.bindings.get((node, field), ())
            if not any(each.node == entity and each.attribute == field for each in bound):
                draft.bind(entity, [Link(node, field, field)])


def _driven(routes: list[Route]) -> list[tuple[Node, str]]:
    """The fields that an event can reach. Most of the routes that IS makes never carry one."""
    onward: dict[tuple[Node, str], list[tuple[Node, str]]] = defaultdict(list)
    for source, output, target, field in routes:
        onward[source, output].append((target, field))
    pending = [end for end in onward if end[0].type in EVENT_NODES or is_interpolator(end[0])]
    reached: dict[tuple[Node, str], None] = {}
    while pending:
        for end in onward.pop(pending.pop(), ()):
            reached[end] = None
            pending.append(end)
    return list(reached)
