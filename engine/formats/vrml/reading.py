"""A VRML97 or X3D file as an asset."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from engine.components.asset import Asset
from engine.components.track import is_built_in, suited
from engine.errors import EngineError, warn
from engine.formats.vrml.assembly import Assembly
from engine.formats.vrml.document import parse
from engine.formats.vrml.draft import Draft, Link
from engine.formats.vrml.schema import field_type
from engine.motion.curve import Curve
from engine.wiring.graph import Node, Route
from engine.wiring.interpolators import is_interpolator
from engine.wiring.network import EVENT_NODES, Wiring

_NOT_NUMBERS = ("Node", "String", "Image")
_WIDTHS = {"Vec2": 2, "Vec3": 3, "Vec4": 4, "RGBA": 4, "Color": 3, "Rotation": 4}
_SILENT_SENSORS = tuple(
    f"{kind}Sensor" for kind in ("Cylinder", "Plane", "Sphere", "Proximity", "Visibility")
)
# These are messages to a node, and no part of its state.
_SIGNALS = ("fraction", "bind", "next", "previous", "boolean", "triggerTime")


def read_vrml(path: Path, trigger: bool = False) -> Asset:
    """The world and its wiring. `trigger` starts at time 0 every sensor that waits."""
    document = parse(path)
    driven = _driven(document.routes)
    written = [
        (route.target, route.input)
        for route in document.routes
        if "ProtoInterface" not in (route.source.type, route.target.type)
    ]
    draft = Draft([*driven, *written])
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
    wiring = Wiring(document.nodes, document.routes, draft.bindings, trigger)
    skipped = tuple(dict.fromkeys([*document.skipped, *draft.skipped, *wiring.skipped]))
    for line in skipped:
        warn(line)
    return Asset(path.stem, tuple(draft.entities), skipped=skipped, wiring=wiring)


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
            name = _attribute_for(field, kind)
            bound = draft.bindings.get((node, field), ())
            if not any(each.node == entity and each.attribute == name for each in bound):
                draft.bind(entity, [Link(node, field, name)])


@cache
def _attribute_for(field: str, kind: str) -> str:
    """The field's own name, unless the engine keeps that for values of another shape."""
    if is_built_in(field):
        widths = [(width,) for word, width in _WIDTHS.items() if word in kind]
        shape = (5,) * kind.startswith("MF") + (widths[0] if widths else ())
        try:
            suited(field, Curve([0], np.ones((1, *shape))))
        except EngineError:
            return f"{field}_"
    return field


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
