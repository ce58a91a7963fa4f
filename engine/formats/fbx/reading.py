"""Read an FBX file as an Asset, in metres with Y up."""

from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.node import Bone, Node
from engine.components.bones import with_drawing
from engine.components.camera import Camera
from engine.components.surface import Surface
from engine.errors import EngineError
from engine.formats.fbx.animations import clip_of
from engine.formats.fbx.curves import Keys
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.entities import Entities
from engine.formats.fbx.takes import Take
from engine.formats.messages import warn_of_skipped
from engine.formats.reach import check_reach


def read_fbx(path: Path) -> Asset:
    """All its models, and a clip for each take that is not empty."""
    try:
        # Whatever overflows is caught by the checks for finite numbers.
        with np.errstate(all="ignore"):
            document = Document(path)
            curves: dict[Object, Keys] = {}
            takes = [Take(document, stack, curves) for stack in document.of_kind("AnimationStack")]
            # One without keys still holds a pose, but should not be the first to play.
            takes = sorted((x for x in takes if x.tracks), key=lambda take: not take.has_keys)
            entities = Entities(document, takes)
            clips = tuple(clip_of(document, take, entities.attributes) for take in takes)
            check_reach(entities.nodes, clips)
            nodes = _with_bones_drawn(document, entities.nodes, clips)
    except EngineError as error:
        raise type(error)(f"{path}: {error}") from None
    if document.of_kind("Constraint"):
        document.skip("constraints are not played; bake the animation when exporting it")
    if not nodes:
        document.skip("it has no models")
    warn_of_skipped(path, list(document.skipped))
    return Asset(path.stem, nodes, clips, tuple(document.skipped))


def _with_bones_drawn(
    document: Document, nodes: list[Node], clips: tuple[Clip, ...]
) -> tuple[Node, ...]:
    """A file with no mesh shows its skeleton, unless all that it has is a camera."""
    kinds = {type(component) for node in nodes for component in node.components}
    limbs = any(model.subclass in ("LimbNode", "Limb") for model in document.of_kind("Model"))
    if not nodes or Surface in kinds or (Camera in kinds and not limbs):
        return tuple(nodes)
    bones = [Bone(node.name, node.parent, node.components) for node in nodes]
    return with_drawing(bones, clips[0].channels if clips else ())
