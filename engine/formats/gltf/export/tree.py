"""Write a scene's entities as nodes, with all that they carry."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.animation.attributes import CONSTRAINT_SETTINGS, is_built_in
from engine.components.camera import Camera
from engine.components.constraints import IK, Follow, LookAt
from engine.components.environment import Backdrop, Floor, Fog, Headlight
from engine.components.figures import Arrow, Axes
from engine.components.grouping import Billboard, Levels, Switch
from engine.components.instance import Instance
from engine.components.lights import Light
from engine.components.material import Material
from engine.components.placement import REST, Member, Name, Transform
from engine.components.shapes import Shape
from engine.components.skin import Skin
from engine.components.text import Text
from engine.components.trails import Ghosts, Trail
from engine.ecs.records import Record
from engine.formats.gltf.export.builder import Builder
from engine.formats.gltf.export.cameras_and_lights import write_camera, write_light
from engine.formats.gltf.export.document import Document, Json
from engine.formats.gltf.export.meshes import Meshes
from engine.formats.gltf.export.ports import DEFORMED, VISIBLE, Port, Rule
from engine.formats.gltf.export.survey import Survey
from engine.formats.gltf.export.texts import write_texts
from engine.motion import quaternions
from engine.routes.table import RoutePlayer
from engine.view import SceneView

_PLAIN = {name: Rule((name,), role=name) for name in ("translation", "rotation", "scale")}
_TO_CENTER = Rule(("translation", "center"), np.add, role="translation")
_FROM_CENTER = Rule(("center",), np.negative, role="translation")
_TO_AXES = Rule(("scale_orientation",), role="rotation")
_FROM_AXES = Rule(("scale_orientation",), quaternions.inverse, role="rotation")
_SCENERY = {
    Backdrop: "backdrops",
    Floor: "the floor",
    Fog: "fog",
    Billboard: "the turning of billboards",
    Levels: "levels of detail but the first",
}


def write_tree(document: Document, view: SceneView, surveys: Sequence[Survey]) -> list[Port]:
    """Write the scene as it stands. Returns the properties that the surveys saw move."""
    builder, nodes = Builder(document, view, surveys), view.nodes
    rows = np.argsort(nodes["entity"])
    records = [view.records[entity] for entity in nodes["entity"][rows].tolist()]
    parents = nodes.parent_rows()[rows]
    above = np.where(parents < 0, -1, nodes["entity"][parents]).tolist()
    poses: list[Json] = [{} for _ in records]
    for name in _PLAIN:
        values = nodes[name][:, rows].T.astype(np.float64)
        values = quaternions.normalized(values) if name == "rotation" else values
        moved = np.flatnonzero((values != getattr(REST, name)).any(axis=1))
        for number, value in zip(moved.tolist(), values[moved].tolist(), strict=True):
            poses[number][name] = value

    # The root that opening a file adds is no part of the file.
    skip = int(above.count(-1) == 1 and not poses[0] and _is_bare_root(builder, records[0]))
    records, poses, above = records[skip:], poses[skip:], above[skip:]
    document.lists["nodes"] += poses
    numbers = {record.entity: number for number, record in enumerate(records)}
    roots: list[int] = []
    for number, (record, parent) in enumerate(zip(records, above, strict=True)):
        top = _place(builder, record, number)
        if parent in numbers:
            builder.add_child(numbers[parent], top)
        else:
            roots.append(top)

    meshes = Meshes(builder, records, numbers)
    for number, record in enumerate(records):
        if Shape in record.parts:
            meshes.write(record, number)
        if Light in record.parts:
            write_light(builder, record, number)
        if Camera in record.parts:
            write_camera(builder, record, number)
    write_texts(builder, numbers)
    if _joints_lie_apart(records, dict(zip(numbers, above, strict=True))):
        roots = [document.add("nodes", {"children": roots})]
    document.add("scenes", {"nodes": roots} if roots else {})
    _note_losses(builder)
    return builder.ports


def _is_bare_root(builder: Builder, record: Record) -> bool:
    parts = record.parts
    if Instance not in parts or builder.moving(record) or any(_pivots(builder, record)):
        return False
    return not any(kind in parts for kind in (Name, Shape, Text, Light, Camera))


def _pivots(builder: Builder, record: Record) -> tuple[bool, bool]:
    """Whether the entity has a centre, and whether it has a scale orientation."""
    transform = record.parts.get(Transform)
    if transform is None or "center" not in builder.view.nodes:
        return False, False
    even = np.ptp(transform.scale) == 0 and not builder.moves(record, "scale")
    if even:
        builder.carried[record.entity].add("scale_orientation")
    turned = transform.scale_orientation[:3].any() or builder.moves(record, "scale_orientation")
    return bool(transform.center.any() or builder.moves(record, "center")), turned and not even


def _place(builder: Builder, record: Record, number: int) -> int:
    """Finish an entity's own node. Returns the topmost of the nodes that its transform needs."""
    node = builder.document.lists["nodes"][number]
    centered, skewed = _pivots(builder, record)
    top = number
    if centered or skewed:
        for path in _PLAIN:
            node.pop(path, None)
        outer = {"translation": _TO_CENTER, "rotation": _PLAIN["rotation"]}
        if skewed:
            top = builder.node(record, **outer)
            scaled = builder.node(record, rotation=_TO_AXES, scale=_PLAIN["scale"])
            builder.add_child(top, scaled)
            bottom = builder.add_child(scaled, builder.node(record, rotation=_FROM_AXES))
        else:
            top = bottom = builder.node(record, **outer, scale=_PLAIN["scale"])
        builder.add_child(bottom, number)
        node["translation"] = (0.0 - builder.view.value(record, "center")).tolist()
        builder.open(record, _FROM_CENTER, {"node": number, "path": "translation"})
    else:
        for path, rule in _PLAIN.items():
            if path in builder.moving(record):
                builder.open(record, rule, {"node": number, "path": path})
    if Name in record.parts:
        node["name"] = record.parts[Name].text
    return top


def _joints_lie_apart(records: Sequence[Record], above: dict[int, int]) -> bool:
    """Whether any skin's joints lack the common root that glTF asks for."""

    def root_of(entity: int) -> int:
        while above[entity] in above:
            entity = above[entity]
        return entity

    return any(
        len({root_of(j if j in above else record.entity) for j in record.parts[Skin].joints}) > 1
        for record in records
        if Skin in record.parts
    )


def _marks_lost(record: Record) -> Iterator[str]:
    """What is drawn for an entity, and has no place in glTF."""
    parts, shape = record.parts, record.parts.get(Shape)
    for kind, what in ((Trail, "trails"), (Ghosts, "ghosts")):
        if kind in parts:
            yield what
    if isinstance(shape, Arrow | Axes):
        yield "arrows" if isinstance(shape, Arrow) else "the ticks and labels of axes"
    elif getattr(shape, "dashes", None) is not None or getattr(shape, "drawn", 1) < 1:
        yield "the gaps in lines that are dashed or partly drawn"
    if Material in parts and Instance in parts and shape is None:
        yield "the Material of a placed root"


def _note_losses(builder: Builder) -> None:
    view = builder.view
    for kind, what in _SCENERY.items():
        for record in view.holding(kind):
            builder.lose(what, record)
    for record in view.records.values():
        for what in _marks_lost(record):
            builder.lose(what, record)
    if view.holding(Light) and any(each.parts[Headlight].on for each in view.holding(Headlight)):
        builder.document.lose("the headlight")
    lights = [each.parts[Light] for each in view.holding(Light)]
    if len({light.lux for light in lights if light.kind != "ambient"}) > 1:
        builder.document.lose("the balance between lights that differ in `lux`")
    for entity, names in builder.animated.items():
        if entity not in view.records:
            continue
        record = view.records[entity]
        owner = view.records.get(getattr(record.parts.get(Member), "entity", -1))
        if owner is not None and RoutePlayer in owner.parts:
            continue  # A VRML node's fields are repeated on the entities that they affect.
        lost = names - builder.carried.get(entity, set()) - {VISIBLE, DEFORMED, "visible"}
        # What a constraint's settings do is baked into the motion.
        lost -= {
            name for kind in (IK, LookAt, Follow) if kind in record.parts for name in kind.checks
        }
        if entity in builder.routed:
            # The file's own names for fields, such as "orientation", stand beside the engine's.
            lost = set(filter(is_built_in, lost - CONSTRAINT_SETTINGS))
        for name in sorted(lost - {"choice"} if Switch in record.parts else lost):
            builder.lose(f"animated {name!r}", record)
