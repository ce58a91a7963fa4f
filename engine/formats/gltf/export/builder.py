"""What the writers of nodes, materials, cameras and lights share."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from engine.components.placement import Name
from engine.ecs.records import Record
from engine.formats.gltf.export.document import Document, Json
from engine.formats.gltf.export.ports import Port, Rule, pointer, present
from engine.formats.gltf.export.survey import Survey
from engine.view import SceneView

_NOTHING: frozenset[str] = frozenset()


class Builder:
    """Writes properties at their present values, and opens a port for each that ever moves."""

    def __init__(self, document: Document, view: SceneView, surveys: Sequence[Survey]) -> None:
        self.document, self.view = document, view
        self.ports: list[Port] = []
        self.animated: dict[int, set[str]] = defaultdict(set)
        for found in surveys:
            for entity, names in found.animated.items():
                self.animated[entity] |= names
        self.routed = set().union(*(found.routed for found in surveys))
        self.carried: dict[int, set[str]] = defaultdict(set)

    def moving(self, record: Record) -> set[str] | frozenset[str]:
        return self.animated.get(record.entity, _NOTHING)

    def moves(self, record: Record, *names: str) -> bool:
        return not self.moving(record).isdisjoint(names)

    def open(self, record: Record, rule: Rule, target: Json) -> None:
        if self.moves(record, *rule.sources):
            self.ports.append(Port(record, rule, target))
            self.carried[record.entity].update(rule.sources)

    def setting(self, record: Record, rule: Rule, path: str) -> Any:
        """The value, as JSON, of the property that a pointer would name."""
        self.open(record, rule, pointer(path))
        value = present(self.view, record, rule).tolist()
        return value if len(value) > 1 else value[0]

    def node(self, record: Record, **rules: Rule) -> int:
        """A new node whose translation, rotation and scale follow these rules."""
        node: Json = {}
        number = self.document.add("nodes", node)
        for path, rule in rules.items():
            node[path] = present(self.view, record, rule).tolist()
            self.open(record, rule, {"node": number, "path": path})
        return number

    def add_child(self, parent: int, child: int) -> int:
        self.document.lists["nodes"][parent].setdefault("children", []).append(child)
        return child

    def lose(self, what: str, record: Record) -> None:
        name = record.parts.get(Name)
        self.document.lose(what, None if name is None else repr(name.text))
