"""Read an FBX file as an Asset, in metres with Y up."""

from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.node import Bone, Node
from engine.components.bones import with_drawing
from engine.components.surface import Surface
from engine.errors import EngineError
from engine.formats.fbx.animations import clip_of
from engine.formats.fbx.curves import Keys
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.entities import Entities
from engine.formats.fbx.takes import Take
from engine.formats.messages import warn_of_skipped
from engine.formats.reach import check_reach
from engine.formats.text import stem_of

_LIMBS, _NULLS = ("LimbNode", "Limb", "Root"), ("Null", "Marker", "OpticalMarker")


def read_fbx(path: Path) -> Asset:
    """All its models, and a clip for each take that is not empty."""
    try:
        # Whatever overflows is caught by the checks for finite numbers.
        with np.errstate(all="ignore"):
            document = Document(path)
            curves: dict[Object, Keys] = {}
            takes = [Take(document, stack, curves) for stack in document.of_kind("AnimationStack")]
            takes = [take for take in takes if take.tracks]
            entities = Entities(document, takes)
            found = (clip_of(document, take, entities.attributes) for take in takes)
            # One that only holds a pose should not be the first to play.
            clips = tuple(
                sorted(found, key=lambda x: all(len(c.curve.times) < 2 for c in x.channels))
            )
            check_reach(entities.nodes, clips)
            nodes = _with_bones_drawn(entities, clips)
    except EngineError as error:
        raise type(error)(f"{path}: {error}") from None
    if document.of_kind("Constraint"):
        document.skip("constraints are not played; bake the animation when exporting it")
    if not nodes:
        document.skip("it has no models")
    warn_of_skipped(path, list(document.skipped))
    return Asset(stem_of(path), nodes, clips, tuple(document.skipped))


def _with_bones_drawn(entities: Entities, clips: tuple[Clip, ...]) -> tuple[Node, ...]:
    """A file with no mesh shows its skeleton, or failing that its markers and other nulls."""
    nodes, models = entities.nodes, entities.numbers
    if any(isinstance(each, Surface) for node in nodes for each in node.components):
        return tuple(nodes)
    drawn = {number for model, number in models.items() if model.subclass in _LIMBS}
    drawn = drawn or {number for model, number in models.items() if model.subclass in _NULLS}
    if not drawn:
        return tuple(nodes)
    for number, node in enumerate(nodes):
        if node.parent in drawn and len(node.components) == 1:
            drawn.add(number)
    # 3ds Max hangs this marker on the floor from a Biped's hips.
    drawn -= {n for n in sorted(drawn)[1:] if (nodes[n].name or "").endswith(" Footsteps")}
    bones = [Bone(x.name, x.parent, x.components) if n in drawn else x for n, x in enumerate(nodes)]
    return with_drawing(bones, clips[0].channels if clips else ())
