"""From files as written to a graph of nodes: USE, PROTO, IS, Inline and IMPORT."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.formats.vrml import routing, schema
from engine.formats.vrml.files import Files
from engine.formats.vrml.measuring import TreeSizes
from engine.formats.vrml.routing import INTERFACE, Routing, is_skipped
from engine.formats.vrml.schema import DeclaredNode, Field
from engine.formats.vrml.syntax import (
    Child,
    Element,
    Import,
    Proto,
    Reference,
    Scope,
    Skipped,
    check_depth,
    check_nodes,
)
from engine.limits import OverLimit
from engine.routes.graph import Node

_NOT_PLAYED = {
    "Script": "Script nodes are not run",
    "Sound": "Sound nodes are not played",
    "AudioClip": "AudioClip nodes are not played",
    "MovieTexture": "MovieTexture nodes are not played",
}


@dataclass(eq=False, slots=True)
class _Instance:
    """One copy of a scope."""

    scope: Scope
    prefix: str = ""
    metres: float = 1.0
    """The unit of length in force."""
    interface: Node | None = None
    outer: "_Instance | None" = None
    """Where a PROTO is instantiated."""
    given: dict[str, Any] = field(default_factory=dict)
    """The interface's values, with the skipped nodes that a Switch has to count."""
    built: dict[Element, Node] = field(default_factory=dict)
    inner: dict[Element, "_Instance"] = field(default_factory=dict)
    unnamed: Counter[str] = field(default_factory=Counter)

    def name(self, element: Element) -> str | None:
        return None if element.name is None else self.prefix + element.name

    def prefix_within(self, element: Element) -> str:
        if element.name is not None:
            return f"{self.prefix}{element.name}/"
        self.unnamed[element.type] += 1
        return f"{self.prefix}{element.type}{self.unnamed[element.type]}/"


class Expansion:
    def __init__(self, files: Files, skipped: Skipped) -> None:
        self.nodes: list[Node] = []
        self.routing = Routing(skipped)
        self._files, self._skipped = files, skipped
        self._open: list[Scope] = []
        self._sizes: dict[Scope, int] = {}
        self._in_radians: set[Node] = set()
        self._trees = TreeSizes()
        self._stand_ins: dict[Node, bool] = {}
        """One for each PROTO instance that is being built, and whether anything has used it."""
        self._count = self._depth = 0

    def world(self, scope: Scope) -> list[Node]:
        """The roots of a file."""
        name = scope.source.path.name
        check_nodes(self._size(scope, 0), name)
        roots = self._file(_Instance(scope, metres=scope.source.metres), 1.0, "")
        self._trees.check(self.nodes)
        self._trees.check([Node("Group", {"children": roots}, place=name)], 0)
        return roots

    def _size(self, scope: Scope, depth: int) -> int:
        """How many nodes a scope expands to, as far as can be told without expanding it."""
        if scope not in self._sizes:
            self._sizes[scope] = total = len(scope.elements) + scope.uses - len(scope.routes)
            self._open.append(scope)
            for element in scope.elements:
                check_depth(depth, element.place)
                inner = None
                if element.proto is not None:
                    proto = self._files.definition(element.proto)
                    inner = proto.body if proto else None
                elif element.type == "Inline" and element.fields.get("load", True):
                    urls = element.fields.get("url", ())
                    found = self._files.readable(urls, scope.source.folder, element.place, [])
                    inner = next((file for _, file in found if file not in self._open), None)
                total += self._size(inner, depth + 1) if inner else 0
            self._open.pop()
            self._sizes[scope] = total
        return self._sizes[scope]

    def _file(self, instance: _Instance, outer_metres: float, place: str) -> list[Node]:
        name = instance.scope.source.path.name
        roots = [node for node in self._body(instance, name, place) if not is_skipped(node)]
        if instance.metres == outer_metres:
            return roots
        scale = np.full(3, instance.metres / outer_metres)
        if not 0 < scale[0] < np.inf:
            raise EngineError(f"{name}: its unit of length is out of range")
        return [self._plain("Transform", name, children=roots, scale=scale)]

    def _body(self, instance: _Instance, label: str, place: str) -> list[Node]:
        if instance.scope in self._open:
            raise EngineError(f"{place}: {label} contains itself")
        self._open.append(instance.scope)
        roots = self._all(instance.scope.roots, instance)
        for start, output, end, input in instance.scope.routes:
            source, target = self._end(start, instance), self._end(end, instance)
            if source is not None and target is not None:
                self.routing.route(source, output, target, input, start.place)
                if schema.bare(input) in schema.ANGLES.get(target.type, ()):
                    self._keys_to_radians(source, instance)
        self._open.pop()
        return roots

    def _keys_to_radians(self, node: Node, instance: _Instance) -> None:
        if node.type.endswith("ScalarInterpolator") and node not in self._in_radians:
            self._in_radians.add(node)
            for name in node.fields.keys() & {"keyValue", "keyVelocity"}:
                node.fields[name] = _angle(node.fields[name], node, instance)

    def _all(self, children: list[Child], instance: _Instance) -> list[Node]:
        nodes = []
        for child in children:
            if isinstance(child, Element):
                nodes.append(self._node(child, instance))
            elif (found := self._follow(child, instance)) is not None:
                nodes.append(self._node(*found))
            else:
                nodes.append(_declared("USE", child.name, child.place))
        return nodes

    def _follow(self, used: Reference, instance: _Instance) -> tuple[Element, _Instance] | None:
        target = used.target
        if isinstance(target, Element):
            return target, instance
        if isinstance(target, Import) and isinstance(inline := target.inline.target, Element):
            self._node(inline, instance)
            if (inner := instance.inner.get(inline)) is None:
                return None
            if target.exported in inner.scope.exports:
                return self._follow(inner.scope.exports[target.exported], inner)
            return self._follow(inner.scope.refer(target.exported, used.place), inner)
        # Some browsers let a PROTO use the names around its declaration.
        if target is None and (around := used.scope.outer) is not None:
            outer = instance.outer
            while outer is not None and outer.scope is not around:
                outer = outer.outer
            if outer is not None:
                return self._follow(around.refer(used.name, used.place), outer)
        self._skipped.add(used.place, f"no node is called {used.name!r}, so its uses are skipped")
        return None

    def _end(self, used: Reference, instance: _Instance) -> Node | None:
        """The node at one end of a ROUTE."""
        if (found := self._follow(used, instance)) is None:
            return None
        node = self._node(*found)
        inner = found[1].inner.get(found[0])
        return inner.interface if inner and inner.interface else node

    def _node(self, element: Element, instance: _Instance) -> Node:
        if (node := instance.built.get(element)) is not None:
            if node in self._stand_ins:
                self._stand_ins[node] = True
            return node
        self._count += 1
        self._depth += 1
        check_nodes(self._count, element.place)
        check_depth(self._depth, element.place)
        if element.proto is None and element.type in schema.node_types():
            node = self._standard(element, instance)
        elif element.proto and (proto := self._files.definition(element.proto)):
            node = instance.built[element] = self._instance(element, proto, instance)
        else:
            node = instance.built[element] = self._skip(element, instance)
        self._depth -= 1
        return node

    def _plain(self, type: str, place: str, **given: Any) -> Node:
        defaults, lists = schema.defaults(type)
        node = Node(type, defaults.copy(), None, place)
        for name in lists:
            node.fields[name] = []
        node.fields.update(given)
        self.nodes.append(node)
        return node

    def _standard(self, element: Element, instance: _Instance) -> Node:
        node = instance.built[element] = self._plain(element.type, element.place)
        node.name, node.folder = instance.name(element), instance.scope.source.folder
        declared = schema.node_types()[element.type]
        given = self._given(element, declared, instance)
        for child in self._all(element.loose, instance) if element.loose else ():
            name = schema.container(node.type, child.type)
            if name in declared:
                given[name] = [*given.get(name, ()), child]
            elif not is_skipped(child):
                self._skipped.add(child.place, f"a {child.type} inside a {node.type} is skipped")
        for name, value in given.items():
            if isinstance(value, list):
                value = self._held(value, declared[name].type, node)
            elif name in schema.ANGLES.get(node.type, ()):
                value = _angle(value, node, instance)
            node.fields[name] = value
        if element.links:
            self._link(element, node, instance)
        if node.type == "Inline":
            self._inline(element, node, instance)
        return node

    def _given(
        self, element: Element, declared: dict[str, Field], instance: _Instance
    ) -> dict[str, Any]:
        """The values that an element gives its fields, with nodes always in lists."""
        given = element.fields.copy()
        for name, value in given.items():
            if isinstance(value, list):
                given[name] = self._all(value, instance)
        if element.aside:
            self._all(element.aside, instance)
        for written, outer_name in element.links:
            outer = instance.interface and routing.find(instance.interface, outer_name)
            renamed = schema.RENAMED.get((element.type, written), written)
            name = written if element.proto else renamed
            inner = declared.get(name) or declared.get(schema.bare(name))
            if inner is None:
                element.step_over(written, self._skipped)
            elif not outer:
                self._skipped.add(element.place, f"IS is skipped: no PROTO field {outer_name}")
            elif inner.type != outer[1].type and not (
                inner.type[2:] == outer[1].type[2:] == "Node"
            ):
                fault = f"{written} is {inner.type} but {outer_name} is {outer[1].type}"
                self._skipped.add(element.place, f"IS is skipped: {fault}")
            elif name in declared and not inner.is_event and outer[0] in instance.given:
                given[name] = instance.given[outer[0]]
        return given

    def _link(self, element: Element, node: Node, instance: _Instance) -> None:
        for written, outer_name in element.links:
            if instance.interface and (outer := routing.find(instance.interface, outer_name)):
                self.routing.link(instance.interface, outer, node, written)

    def _held(self, nodes: list[Node], type: str, holder: Node) -> Node | list[Node] | None:
        """The value of a node field."""
        if holder.type in ("Switch", "LOD"):
            # These choose by number, so a skipped child has to keep its place.
            return [
                self._plain("Group", each.place) if is_skipped(each) else each for each in nodes
            ]
        kept = [each for each in nodes if not is_skipped(each)]
        if type == "MFNode":
            return kept
        if len(kept) > 1:
            self._skipped.add(kept[0].place, f"a {kept[0].type} is replaced by a later node")
        return kept[-1] if kept else None

    def _inline(self, element: Element, node: Node, instance: _Instance) -> None:
        urls, folder = node.fields["url"], instance.scope.source.folder
        if not node.fields["load"]:
            self._skipped.add(node.place, f"an Inline with load FALSE is skipped: {list(urls)}")
            return
        faults: list[str] = []
        prefix = None
        for _, scope in self._files.readable(urls, folder, node.place, faults):
            prefix = prefix or instance.prefix_within(element)
            inner = _Instance(scope, prefix, scope.source.metres)
            try:
                node.fields["children"] = self._whole_file(inner, instance.metres, node.place)
            except OverLimit:
                raise
            except EngineError as fault:
                faults.append(str(fault).removeprefix(f"{node.place}: "))
            else:
                instance.inner[element] = inner
                return
        if faults:
            self._skipped.add(node.place, f"an Inline is skipped: {'; '.join(faults)}")

    def _whole_file(self, instance: _Instance, outer_metres: float, place: str) -> list[Node]:
        """As `_file`, but a file with a fault leaves none of its nodes and routes behind."""
        nodes, routes, depth = len(self.nodes), len(self.routing), self._depth
        opened = len(self._open)
        try:
            roots = self._file(instance, outer_metres, place)
            self._trees.check(self.nodes[nodes:])
        except EngineError:
            del self.nodes[nodes:], self._open[opened:]
            self.routing.truncate(routes)
            self._depth = depth
            raise
        return roots

    def _instance(self, element: Element, proto: Proto, outer: _Instance) -> Node:
        """Its own fields may USE it, before it is known which node it is."""
        stand_in = outer.built[element] = Node(element.type, {}, element.name, element.place)
        # Should the instance turn out to be nothing but itself, this shows up as a loop.
        stand_in.fields["children"] = [stand_in]
        self._stand_ins[stand_in], first = False, len(self.nodes)
        root = self._expand(element, proto, outer)
        if self._stand_ins.pop(stand_in):
            for node in self.nodes[first:]:
                _replace_child(node, stand_in, root)
        return root

    def _expand(self, element: Element, proto: Proto, outer: _Instance) -> Node:
        interface = _declared(INTERFACE, outer.name(element), element.place)
        interface.folder = outer.scope.source.folder
        inner = _Instance(proto.body, outer.prefix_within(element), outer.metres, interface, outer)
        outer.inner[element] = inner
        self.nodes.append(interface)
        written = element.declared() or {}
        given = self._given(element, written, outer)
        self._all(element.loose, outer)
        for name in given.keys() - proto.fields.keys():
            element.step_over(name, self._skipped)
        uses = Counter(map(schema.bare, proto.fields))
        for name, kind in proto.fields.items():
            # set_x and x_changed may be two unrelated events, which then keep their full names.
            key = schema.bare(name) if uses[schema.bare(name)] == 1 else name
            interface.declared[key] = kind
            if kind.is_event:
                continue
            if name in given and written[name].type != kind.type:
                fault = f"{name} of {proto.name} is {kind.type}, not {written[name].type}"
                self._skipped.add(element.place, f"{fault}; it keeps its default")
                del given[name]
            value = given.get(name, kind.default)
            if kind.type.endswith("Node"):
                value = inner.given[key] = value if name in given else self._all(value or [], inner)
                interface.fields[key] = self._held(value, kind.type, interface)
            else:
                inner.given[key] = interface.fields[key] = value
        self._link(element, interface, outer)
        roots = self._body(inner, f"PROTO {proto.name}", element.place)
        return roots[0] if roots else _declared("PROTO", interface.name, element.place)

    def _skip(self, element: Element, instance: _Instance) -> Node:
        # A missing EXTERNPROTO must not pass for the standard node whose name it took.
        taken = element.type == INTERFACE or element.type in schema.node_types()
        type = "Unknown" if taken else element.type
        node = _declared(type, instance.name(element), element.place)
        instance.built[element] = node
        if element.proto is None and not schema.is_metadata(element.type):
            unknown = f"unknown node {element.type} is skipped"
            self._skipped.add(element.place, _NOT_PLAYED.get(element.type, unknown))
        for value in (*element.fields.values(), element.aside, element.loose):
            if isinstance(value, list):
                self._all(value, instance)
        return node


def _declared(type: str, name: str | None, place: str) -> DeclaredNode:
    node = DeclaredNode(type, {}, name, place)
    node.declared = {}
    return node


def _replace_child(node: Node, old: Node, new: Node) -> None:
    for name, value in node.fields.items():
        if value is old:
            node.fields[name] = None if is_skipped(new) else new
        elif isinstance(value, list):
            node.fields[name] = [new if each is old else each for each in value]


def _angle(value: Any, node: Node, instance: _Instance) -> Any:
    try:
        return instance.scope.source.angle(value)
    except ValueError as fault:
        raise EngineError(f"{node.place}: {fault}") from None
