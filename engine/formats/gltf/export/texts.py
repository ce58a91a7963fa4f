"""Write texts as triangles."""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine.components.shapes import Shape
from engine.components.text import Text
from engine.ecs.records import Record
from engine.formats.gltf.export.builder import Builder
from engine.formats.gltf.export.document import VERTICES, Json
from engine.formats.gltf.export.materials import BASE_COLOR
from engine.formats.gltf.export.ports import VISIBLE, Rule
from engine.graphics.frame import Frame
from engine.graphics.text_batch import TextBatch
from engine.motion.arrays import Array
from engine.motion.colors import to_linear_light
from engine.rendering.frames import FrameBuilder
from engine.rendering.texts import texts_of
from engine.storage.texts import is_texts_own
from engine.typography.markup import fields_of, parse

# What is measured in pixels gets the size that it has in a picture this large.
_PICTURE = (1280, 720)
_SMALL_PIXELS = 360
_SIZE = Rule(("size", VISIBLE), lambda size, on: (size * on).repeat(3, axis=1))


def write_texts(builder: Builder, nodes: dict[int, int]) -> None:
    """Give the node of each entity that has a Text a child with its letters, all revealed."""
    # Only what is measured in pixels needs a picture.
    frame = cache(lambda: FrameBuilder(builder.view).frame(_PICTURE))
    for batch in texts_of(builder.view):
        assert batch.entities is not None
        for number, entity in enumerate(batch.entities.tolist()):
            record = builder.view.records[entity]
            _note_losses(builder, record)
            if batch.mode != "screen" and batch.letters.counts[number]:
                builder.add_child(nodes[entity], _node(builder, record, batch, number, frame))


def _note_losses(builder: Builder, record: Record) -> None:
    text, carried = record.parts[Text], builder.carried[record.entity]
    if text.mode == "screen":
        builder.lose("text that is fixed to the screen", record)
        carried.update(name for name in (*Text.checks, "color") if is_texts_own(record, name))
        return
    if text.mode == "label":
        builder.lose("the turning of labels to the camera", record)
    if fields_of(parse(text.text)):
        builder.lose("the changing of numbers in text", record)
    if text.drawn < 1 or builder.moves(record, "drawn"):
        builder.lose("the revealing of text", record)
        if Shape not in record.parts:
            carried.add("drawn")


def _node(
    builder: Builder, record: Record, batch: TextBatch, number: int, frame: Callable[[], Frame]
) -> int:
    document, size = builder.document, record.parts[Text].size
    rule = _SIZE
    if not is_texts_own(record, "size"):
        rule = Rule((VISIBLE,), lambda on: (size * on).repeat(3, axis=1))
    index = builder.node(record, scale=rule)
    node, axes = document.lists["nodes"][index], np.eye(2, 3)
    if batch.mode == "label" or batch.offsets[number].any():
        world = builder.view.values([record], "world")[0].astype(np.float64)
        # An entity that grows from nothing has no axes yet.
        to_local = np.linalg.inv(world[:3, :3]).T if np.linalg.det(world[:3, :3]) else np.eye(3)
        pixels = _pixel_axes(frame(), world[:3, 3]) @ to_local
        shift = batch.offsets[number] @ pixels
        if batch.mode == "label":
            axes, shift = pixels, shift + _clearance(frame(), world[:3, 3]) @ to_local
        node["translation"] = shift.tolist()
    points, triangles = batch.letters.triangles(batch.letters.owners == number)
    primitive = {
        "attributes": {"POSITION": document.accessor(points @ axes, VERTICES, bounds=True)},
        "indices": document.indices(triangles, len(points)),
        "material": _material(builder, record, batch.color[number]),
    }
    node["mesh"] = document.shared("meshes", {"primitives": [primitive]})
    return index


def _pixel_axes(frame: Frame, place: Array) -> Array:
    """(2, 3): a pixel to the right and a pixel up, at a place in the world."""
    camera = frame.view
    distance = max(abs((camera.world[:3, 3] - place) @ camera.world[:3, 2]), camera.near)
    height = camera.height or camera.spread * distance
    axes: Array = camera.world[:3, :2].T * (height / _PICTURE[1])
    return axes


def _clearance(frame: Frame, place: Array) -> Array:
    """The step towards the camera that takes a label out of any small solid that it is in."""
    backward, step = frame.view.world[:3, 2], 0.0
    largest = _SMALL_PIXELS * np.linalg.norm(_pixel_axes(frame, place)[0])
    for batch in frame.batches:
        if batch.geometry.mode == "triangles" and len(batch.geometry.indices):
            linear, (middles, halves) = batch.world[:, :3, :3], batch.boxes
            apart = (linear @ middles[..., None])[..., 0] + batch.world[:, :3, 3] - place
            radii = np.linalg.norm(linear * halves[:, None], axis=(1, 2))
            around = (np.linalg.norm(apart, axis=1) < radii) & (radii < largest)
            step = (apart @ backward + radii)[around].max(initial=step)
    clearance: Array = step * backward
    return clearance


def _material(builder: Builder, record: Record, color: Array) -> int:
    document, rule = builder.document, BASE_COLOR
    if not (is_texts_own(record, "color") and builder.moves(record, "color")):
        fixed = to_linear_light(color)
        rule = Rule(("opacity",), lambda a: np.hstack([np.tile(fixed, (len(a), 1)), a]))
    path = f"/materials/{len(document.lists['materials'])}/pbrMetallicRoughness/baseColorFactor"
    factor = np.clip(builder.setting(record, rule, path), 0, 1).tolist()
    document.extensions.add("KHR_materials_unlit")
    item: Json = {
        "pbrMetallicRoughness": {"baseColorFactor": factor, "metallicFactor": 0},
        "doubleSided": True,
        "extensions": {"KHR_materials_unlit": {}},
    }
    if factor[3] < 1 or builder.moves(record, "opacity"):
        item["alphaMode"] = "BLEND"
    add = document.add if builder.moves(record, *rule.sources) else document.shared
    return add("materials", item)
