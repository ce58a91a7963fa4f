"""What the viewer calls an entity."""

import functools
import re

from engine.components.camera import Camera
from engine.components.instance import FileIndex, Instance, TimelinePlayer
from engine.components.lights import Light
from engine.components.material import Material
from engine.components.placement import Member, Name, Parent, Transform
from engine.components.playback import Playback
from engine.components.shapes import Shape
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.components.target import Target
from engine.components.track import KeyframeTrack
from engine.motion.easing import Easing
from engine.view import SceneView

_TELLING: tuple[type, ...] = (Skin, Shape, Camera, Light, Instance, TimelinePlayer, Target)
"""The components that say most about what an entity is, in that order."""
_COMMON = (Name, Parent, Member, Transform, FileIndex, Material, KeyframeTrack, Playback, Easing)
_WORDS = {
    Skin: "skinned mesh",
    Surface: "mesh",
    Instance: "model",
    TimelinePlayer: "timeline",
    Target: "tweened object",
}


def label_of(view: SceneView, entity: int) -> str:
    """Its name, or else what it is and its number."""
    if entity not in view.records:
        return f"entity {entity}"
    return view.name_of(entity) or f"{kind_of(view, entity) or 'entity'} {entity}"


def kind_of(view: SceneView, entity: int) -> str:
    """Such as "sphere", "spot light" or "group"; empty if nothing tells."""
    kind = _kind(tuple(view.components(entity)))
    if kind == _WORDS[Instance]:
        return f"{view.records[entity].parts[Instance].asset.name} {kind}".strip()
    return kind or ("group" if entity in view.children else "")


@functools.lru_cache(maxsize=1024)
def _kind(types: tuple[type, ...]) -> str:
    telling = [each for base in _TELLING for each in types if issubclass(each, base)]
    if not (kinds := telling or [each for each in types if not issubclass(each, _COMMON)]):
        return ""
    return _WORDS.get(kinds[0]) or re.sub("(?<=[a-z])(?=[A-Z])", " ", kinds[0].__name__).lower()
