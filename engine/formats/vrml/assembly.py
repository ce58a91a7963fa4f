"""The nodes of a world as entities. A node that is USEd gets an entity for each appearance."""

from typing import NamedTuple

from engine.components.grouping import Switch
from engine.components.placement import Transform
from engine.errors import EngineError
from engine.formats.vrml import environment
from engine.formats.vrml.appearance import Appearances, GeometryTraits
from engine.formats.vrml.draft import LARGEST, Draft, Link, nodes_in
from engine.formats.vrml.environment import LIGHTS, SURROUNDINGS, VIEWPOINTS, NodeComponents
from engine.formats.vrml.geometry import Built, build, corners_of
from engine.formats.vrml.groups import CHOOSERS, GROUPS, children_and_size, group
from engine.formats.vrml.humanoid import Rig, displaced
from engine.formats.vrml.textures import Textures
from engine.limits import OverLimit, check_limit, limit
from engine.motion.arrays import Array
from engine.routes.graph import Node

_FARTHEST = 1e37  # World matrices are float32.
# Whatever the wiring runs, or reports that it cannot, and what only describes the world.
_UNDRAWN_ENDINGS = ("Sensor", "Trigger", "Filter", "Toggle", "Info")


class TraversalState(NamedTuple):
    """Where a node appears."""

    parent: int | None
    counted: bool = False
    """Whether the parent chooses among its children by number."""
    leading: bool = True
    """False within an Inline or an inactive layer, which set neither view nor surroundings."""
    rig: Rig | None = None
    scale: float = 1.0
    """The most that its ancestors can magnify it."""
    inlined: bool = False


def _choice(visible: Array) -> Array:
    return visible - 1


def _magnified(node: Node, outer: float) -> float:
    if "scale" not in node.fields:
        return outer
    scale, shift, centre = (
        min(max(map(abs, map(float, node.fields[name]))), LARGEST)
        for name in ("scale", "translation", "center")
    )
    if outer * max(scale, shift, centre * (1 + scale)) > _FARTHEST:
        raise EngineError(f"{node.place}: the scales of nested transforms multiply beyond range")
    return outer * scale


class Assembly:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._textures = Textures(draft)
        self.appearances = Appearances(draft, self._textures)
        self._components: dict[Node, NodeComponents] = {}
        self._built: dict[Node, Built | None] = {}
        self._displacers: dict[Node, dict[Node, None]] = {}
        self._surroundings: set[str] = set()
        self._has_camera = False
        self._later_cameras: list[tuple[Node, int]] = []
        self.seen: set[Node] = set()
        """The nodes that have a part in the picture."""

    def place(self, roots: list[Node], file: str) -> None:
        """Add the entities of a whole world to the draft, parents first."""
        draft, top = self._draft, Node("Group", {"children": roots})
        children, size = children_and_size(draft, top, limit("entities"))
        check_limit("entities", size, f"{file}: with every USE expanded, the number of entities")
        shapes = (each for held in children.values() for each in held if each.type == "Shape")
        corners = 0
        for geometry in dict.fromkeys(each for it in shapes for each in nodes_in(it, "geometry")):
            corners += corners_of(geometry)
            check_limit("elements", corners, f"{geometry.place or file}: the number of vertices")
        touched = any(root.type == "TouchSensor" for root in roots)
        stack = [
            (node, TraversalState(None)) for node in reversed([top] if touched else children[top])
        ]
        while stack:
            node, state = stack.pop()
            before = len(draft.entities)
            state = self._under_visibility_switch(node, state)
            try:
                if node.type in GROUPS:
                    stack += reversed(self._group(node, children[node], state))
                else:
                    self._leaf(node, state)
            except EngineError as fault:
                if isinstance(fault, OverLimit) or not state.inlined:
                    raise
                draft.note(f"{fault}; this part of an Inline is skipped")
            if state.counted and len(draft.entities) == before:
                draft.add(state.parent)
        self._complete()

    def _under_visibility_switch(self, node: Node, state: TraversalState) -> TraversalState:
        """X3D's `visible` is a switch round the node."""
        visible = node.fields.get("visible", True)
        if visible and not self._draft.is_routed(node, "visible"):
            return state
        switch = self._draft.add(state.parent, Transform(), Switch(int(visible) - 1))
        self._draft.bind(switch, [Link(node, "visible", "choice", _choice)])
        return state._replace(parent=switch)

    def _group(
        self, node: Node, children: list[Node], state: TraversalState
    ) -> list[tuple[Node, TraversalState]]:
        scale, inline = _magnified(node, state.scale), node.type == "Inline"
        if node not in self._components:
            self._components[node] = group(self._draft, node, children)
        entity, rig = self._add(node, self._components[node], state.parent), state.rig
        if node.type == "HAnimHumanoid":
            rig = Rig(self._draft, node, entity)
        elif node.type == "HAnimJoint" and rig is not None:
            rig.joints.setdefault(node, entity)
        for displacer in nodes_in(node, "displacers"):
            skin = rig.coordinates if rig is not None and node.type == "HAnimJoint" else []
            for coordinate in skin or nodes_in(node, "coord"):
                if displacer.type == "HAnimDisplacer":
                    self._displacers.setdefault(coordinate, {})[displacer] = None
        leading, inlined = state.leading and not inline, state.inlined or inline
        inside = TraversalState(entity, node.type in CHOOSERS, leading, rig, scale, inlined)
        if node.type == "LayerSet" and len(children) > 1:
            number = node.fields["activeLayer"]
            active = nodes_in(node, "layers")[max(number - 1, 0) :][:1]
            aside = inside._replace(leading=False)
            return [(child, inside if child in active else aside) for child in children]
        return [(child, inside) for child in children]

    def _leaf(self, node: Node, state: TraversalState) -> None:
        draft = self._draft
        if node.type == "Shape":
            self._shape(node, state)
        elif node.type in LIGHTS:
            if node not in self._components:
                self._components[node] = environment.light(draft, node)
            self._add(node, self._components[node], state.parent)
        elif node.type in VIEWPOINTS:
            if state.leading:
                self._add(node, environment.viewpoint(draft, node), state.parent)
                self._has_camera = True
            else:
                self._later_cameras.append((node, draft.add(state.parent, Transform())))
        elif node.type in SURROUNDINGS:
            if state.leading and SURROUNDINGS[node.type] not in self._surroundings:
                self._surroundings.add(SURROUNDINGS[node.type])
                own = environment.surrounding(draft, self._textures, node)
                self._add(
                    node,
                    NodeComponents((Transform(), *own.components), own.links),
                    state.parent,
                )
        elif not (node.type.endswith(_UNDRAWN_ENDINGS) or "key" in node.fields):
            draft.report(node, "cannot be a child of a group, so it is skipped")

    def _shape(self, node: Node, state: TraversalState) -> None:
        geometry = node.fields["geometry"]
        if geometry is None:
            return
        if geometry not in self._built:
            self._built[geometry] = self._build(geometry)
        built = self._built[geometry]
        if built is None:
            return
        if node not in self._components:
            vertices = built.shape.geometry
            traits = GeometryTraits(
                built.solid, vertices.colors is not None, vertices.mode == "triangles"
            )
            linked = self.appearances.material(node.fields["appearance"], traits)
            inputs = [Link(*source, attribute) for source, attribute in built.inputs.items()]
            links = [*linked.links, *inputs]
            self.seen.update([geometry, *(link.node for link in links)])
            links = [link for link in links if self._draft.is_routed(link.node, link.field)]
            self._components[node] = NodeComponents((built.shape, linked.material), links)
        own = self._components[node]
        if state.rig is not None:
            skinned = state.rig.skinned(geometry, built.shape)
            own = NodeComponents((*skinned, *own.components[1:]), own.links)
        self._add(node, own, state.parent)

    def _build(self, geometry: Node) -> Built | None:
        built = build(geometry, self._draft.note)
        for coordinate in nodes_in(geometry, "coord"):
            if built is not None and coordinate in self._displacers:
                displacers = list(self._displacers[coordinate])
                built = displaced(self._draft, built, coordinate, displacers)
        return built

    def _add(self, node: Node, own: NodeComponents, parent: int | None) -> int:
        entity = self._draft.add(parent, *own.components, node=node)
        self._draft.bind(entity, own.links)
        self.seen.add(node)
        return entity

    def _complete(self) -> None:
        """Supply the standard's defaults. The first camera is the one in use, so order matters."""
        draft = self._draft
        if not self._has_camera:
            draft.add(None, *environment.default_viewpoint())
        for node, parent in self._later_cameras:
            self._add(node, environment.viewpoint(draft, node), parent)
        for kind, component in environment.default_surroundings().items():
            if kind not in self._surroundings:
                draft.add(None, Transform(), component)
