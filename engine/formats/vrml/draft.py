"""An asset in the making: its entities, where routed fields show, and what was left out."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.animation.node import Node as Entity
from engine.motion.arrays import Array
from engine.routes.graph import Binding, Node

# Its square still fits the float32 in which values are stored.
LARGEST = 1e18


class Link(NamedTuple):
    """A field of a node, and the attribute that shows it."""

    node: Node
    field: str
    attribute: str
    convert: Callable[[Array], Array] | None = None


class Draft:
    def __init__(self, routed: Iterable[tuple[Node, str]]) -> None:
        self.entities: list[Entity] = []
        self.bindings: dict[tuple[Node, str], list[Binding]] = {}
        self.named: dict[Node, int] = {}
        """The one entity that carries each node's DEF name."""
        self.routed: dict[Node, dict[str, None]] = defaultdict(dict)
        for node, field in routed:
            self.routed[node][field] = None
        self._notes: dict[object, str] = {}

    @property
    def skipped(self) -> list[str]:
        return list(self._notes.values())

    def add(self, parent: int | None, *components: object, node: Node | None = None) -> int:
        """A new entity, which takes the name of `node` if this is its first appearance."""
        number, name = len(self.entities), None
        if node is not None and node.name is not None and node not in self.named:
            self.named[node], name = number, node.name
        self.entities.append(Entity(name, parent, components))
        return number

    def is_routed(self, node: Node, field: str) -> bool:
        return field in self.routed.get(node, ())

    def bind(self, entity: int, links: Iterable[Link]) -> None:
        """Show on this entity those of the fields that a route leads to."""
        for node, field, attribute, convert in links:
            if self.is_routed(node, field):
                binding = Binding(entity, attribute, convert)
                self.bindings.setdefault((node, field), []).append(binding)

    def note(self, line: str) -> None:
        self._notes.setdefault(line, line)

    def report(self, node: Node, problem: str) -> None:
        """One line for each problem of each type of node, at the first place where it arises."""
        place = f"{node.place}: " if node.place else ""
        self._notes.setdefault((node.type, problem), f"{place}{node.type} {problem}")

    def array(self, node: Node, field: str, low: float = -LARGEST, high: float = LARGEST) -> Array:
        """A field's numbers, brought into range."""
        given = np.asarray(node.fields[field], dtype=float)
        if ((given >= low) & (given <= high)).all():
            return given
        self.report(node, f"{field} is out of range; the nearest valid value is used")
        clamped: Array = np.clip(np.nan_to_num(given), low, high)
        return clamped

    def number(self, node: Node, field: str, low: float = -LARGEST, high: float = LARGEST) -> float:
        return float(self.array(node, field, low, high))

    def color(self, node: Node, field: str) -> Any:
        return tuple(self.array(node, field, 0, 1).tolist())

    def rotation(self, node: Node, field: str) -> tuple[float, ...]:
        """An axis and angle as a quaternion."""
        axis_angle = self.array(node, field).tolist()
        if axis_angle[3] and not any(axis_angle[:3]):
            self.report(node, f"{field} has no axis; it is read as no rotation")
        return quaternion(*axis_angle)


def quaternion(x: float, y: float, z: float, angle: float) -> tuple[float, ...]:
    length = math.hypot(x, y, z)
    if length == 0:
        return (0.0, 0.0, 0.0, 1.0)
    sine = math.sin(angle / 2)
    return (x / length * sine, y / length * sine, z / length * sine, math.cos(angle / 2))


def links_of(node: Node, **attributes: str) -> list[Link]:
    """Links that need no conversion, given as field=attribute."""
    return [Link(node, field, attribute) for field, attribute in attributes.items()]


def nodes_in(node: Node, *fields: str) -> list[Node]:
    """What these SFNode and MFNode fields hold. A type may lack some of the fields."""
    found: list[Node] = []
    for field in fields:
        value = node.fields.get(field)
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, list):
            found += [each for each in value if each is not None]
    return found
