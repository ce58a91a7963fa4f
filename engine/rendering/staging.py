"""What a picture adds to a scene without changing it: a camera, a floor and ghosts."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.animation.travel import travel_of
from engine.components.environment import Floor
from engine.components.figures import Axes
from engine.components.instance import ClipPlayer, Instance
from engine.ecs.records import Record
from engine.errors import unknown, warn
from engine.graphics.frame import WorldFloor
from engine.motion.arrays import Array
from engine.rendering import framing
from engine.rendering.floor import floor_of, floor_under
from engine.rendering.ghosts import Series
from engine.rendering.subject import Subject
from engine.view import SceneView

_ELEVATION, _USUAL = math.radians(14), math.radians(20)
_FROM_THE_FRONT, _FROM_THE_SIDE = math.radians(-40), math.radians(-80)
_SECONDS_APART = 0.3


class Staging(NamedTuple):
    """Checked options of `render` and `play`. None leaves the choice to what the scene holds."""

    floor: bool | None = None
    follow: bool | str | int | None = None
    ghosts: int = 0
    ghost_seconds: float | None = None
    """For one picture: the span of its ghosts, which is then all that it frames."""
    reference_height: float | None = None


class StagedScene:
    """Decides the Staging of one scene. Each choice is made once, so that it holds all through."""

    def __init__(self, view: SceneView, staging: Staging) -> None:
        self._view, self._staging = view, staging
        self._motion = self._outline = np.zeros((0, 3))

    def _whole_motion(self) -> Array:
        """The outermost points over the scene's duration, surveyed once there are any."""
        if not len(self._motion):
            view, count, seconds = self._view, self._staging.ghosts, self._staging.ghost_seconds
            times = framing.survey_times(view)
            if count and seconds:
                times = list(view.time - np.linspace(0, seconds, count + 1))
            self._motion = np.concatenate(framing.survey(view, times))
        return self._motion if len(self._motion) else np.zeros((1, 3))

    def outline(self) -> Array:
        """What the automatic camera frames: the motion, and whatever showed when first asked."""
        if not len(self._outline):
            self._whole_motion()
            (present,) = framing.survey(self._view, [self._view.time])
            self._outline = np.concatenate([self._motion, present])
        return self._outline if len(self._outline) else np.zeros((1, 3))

    @cached_property
    def subject(self) -> Subject:
        view, entity = self._view, self._staging.follow
        if isinstance(entity, str):
            if not (named := view.named(entity)):
                names = filter(None, map(view.name_of, view.records))
                raise unknown("entity to follow", entity, dict.fromkeys(names))
            entity = min(named)
        return Subject(view, None if isinstance(entity, bool) else entity)

    @property
    def _has_characters(self) -> bool:
        self._view.evaluate()
        return any(group.skeletons for group in self._view.drawables.groups())

    @cached_property
    def _shows_a_character(self) -> bool:
        """Whether the scene was opened on a capture, or on a character that travels."""
        opened = self._view.opened
        if opened is None or not self._has_characters:
            return False
        return opened.is_capture or self.subject.travels

    @cached_property
    def follows(self) -> bool:
        follow = self._staging.follow
        if follow is None:
            return not self._staging.ghosts and self._shows_a_character and self.subject.travels
        return follow is not False

    @property
    def has_floor(self) -> bool:
        if self._staging.floor is not None:
            return self._staging.floor
        self._view.evaluate()
        return bool(self._view.holding(Floor)) or self._shows_a_character

    def floor(self, eye: Array) -> WorldFloor | None:
        """The scene's own, or else one at the height on which things stand. It may survey."""
        view = self._view
        if not self.has_floor:
            return None
        if view.holding(Floor):
            return floor_of(view, eye, self._whole_motion())
        return floor_under(self._whole_motion(), eye, view.background, self._ground)

    @cached_property
    def _ground(self) -> float:
        if self._has_characters and self.subject.is_character:
            self._warn_if_on_its_side()
            return self.subject.ground
        return float(self._whole_motion()[:, 1].min())

    def _warn_if_on_its_side(self) -> None:
        opened = self._view.opened
        if opened is None or opened.up_is_given or not opened.is_capture:
            return
        parts = self._view.record(opened.root).parts
        asset, player = parts[Instance].asset, parts.get(ClipPlayer)
        if player and travel_of(player.clip).up[2] > 0.9:
            warn(f'{asset.name} seems to have z up, so it lies down; give --up z, or up="z"')

    @cached_property
    def turn(self) -> float:
        """How far about y the automatic camera is from its usual side, in radians."""
        if self.camera() is not None or self.backward is None:
            return 0.0
        return math.atan2(self.backward[0], self.backward[2]) - _USUAL

    def camera(self) -> Record | None:
        """The scene's camera, unless the automatic one is to take its place."""
        view, camera = self._view, self._view.camera
        idle = camera is not view.chosen_camera and camera in self._idle_cameras
        return None if self._staging.follow or idle else camera

    @cached_property
    def _idle_cameras(self) -> list[Record]:
        """Those that a modelling program left in a capture's file, which seldom look at it."""
        view, opened = self._view, self._view.opened
        if opened is None or not (opened.is_capture and self._shows_a_character):
            return []
        records = (
            view.records[entity] for entity in view.family(opened.root) if entity in view.records
        )
        return [x for x in records if not view.animated(x)]

    def eye(self, aspect: float) -> Array:
        """The world matrix of the automatic camera, at present."""
        points = self.followed if self.follows else self.outline()
        eye = framing.framing_matrix(points, aspect, self.backward, self._has_axes)
        eye[:3, 3] += self.offset()
        return eye

    @cached_property
    def _has_axes(self) -> bool:
        return any(isinstance(group.shape, Axes) for group in self._view.drawables.groups())

    def offset(self) -> Array:
        """How far following has moved the camera."""
        return self.subject.center() if self.follows else np.zeros(3)

    @cached_property
    def followed(self) -> Array:
        """The points that a following camera frames, less its offset."""
        return self.subject.outline()

    @cached_property
    def backward(self) -> Array | None:
        """The direction from the scene to the automatic camera, if not the usual one."""
        if not (self.has_floor or self.follows or self._staging.ghosts):
            return None
        if not self._has_characters or not self.subject.is_character:
            return framing.OBLIQUE if self.has_floor else None
        angle, heading = _USUAL, self.subject.heading
        if heading is not None:
            # Either way it crosses the picture from left to right.
            angle = heading + (_FROM_THE_FRONT if self.follows else _FROM_THE_SIDE)
        return np.array([math.sin(angle), math.tan(_ELEVATION), math.cos(angle)])

    def ghosts(self) -> list[Series]:
        count, seconds = self._staging.ghosts, self._staging.ghost_seconds
        if not count:
            return []
        return [Series(self.subject.tops, count, seconds or _SECONDS_APART * count)]
