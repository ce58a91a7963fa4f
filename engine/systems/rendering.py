"""Describe the scene as a Frame, and hand it to a window or an offscreen target."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import esper

from engine.components.camera import Camera
from engine.components.environment import Backdrop, Floor, Fog, Headlight
from engine.components.grouping import Billboard, Levels, Switch
from engine.components.lights import Light
from engine.components.material import Material
from engine.components.shapes import Shape
from engine.components.skin import Morph, Skin
from engine.components.text import Text
from engine.components.trails import Ghosts, Trail
from engine.ecs.features import STAGES, Feature, register
from engine.storage.annotations import Arrows, Ghosted, Trails
from engine.storage.appearances import Appearances
from engine.storage.drawables import Drawables
from engine.storage.texts import Texts

if TYPE_CHECKING:
    from engine.graphics.frame import Frame, Target


class Rendering(esper.Processor):
    """Reads everything and writes nothing. It joins a scene only while there is a target.

    It runs after processors of esper's default priority, so that it shows what they did.
    """

    priority = STAGES["rendering"]

    def __init__(self, build_frame: Callable[[tuple[int, int]], "Frame"], target: "Target") -> None:
        self._build_frame, self._target = build_frame, target

    def process(self, *args: Any, **kwargs: Any) -> None:
        self._target.draw(self._build_frame(self._target.size))


# Where two components have a field of one name, the earlier gives the attribute its rest value.
for _kind in (Backdrop, Floor, Fog, Switch, Levels, Billboard):
    register(Feature(_kind, places=True, attributes=True, listed=True))
register(Feature(Headlight, attributes=True, listed=True))
register(Feature(Material, attributes=True))
register(Feature(Light, places=True, attributes=True, listed=True))
register(Feature(Camera, places=True, attributes=True, listed=True))
register(Feature(Shape, Drawables, places=True, attributes=True))
register(Feature(Text, Texts, places=True, attributes=True))
register(Feature(table=Appearances))
register(Feature(table=Arrows))
register(Feature(Trail, Trails, places=True))
register(Feature(Ghosts, Ghosted, places=True))
register(Feature(Morph, attributes=True, animates=lambda *_: ("weights",)))
register(Feature(Skin))
