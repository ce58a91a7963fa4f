"""What the keys and the pointer do."""

import math
from collections.abc import Callable
from typing import NamedTuple

from engine.view import view_of
from engine.viewer.session import Session
from engine.viewer.window import Event, Point

_DRAG_PIXELS = 4
_REPEATING = {"left", "right"}


class Binding(NamedTuple):
    keys: tuple[str, ...]
    meaning: str
    action: Callable[[Session], object]


def _flip(name: str) -> Callable[[Session], None]:
    return lambda session: setattr(session, name, not getattr(session, name))


def _flip_looping(session: Session) -> None:
    session.transport.looping = not session.transport.looping


def _rewind(session: Session) -> None:
    session.scene.seek(0.0)


BINDINGS = (
    Binding(("space",), "Play or pause", lambda s: s.transport.toggle()),
    Binding(("left",), "One frame back", lambda s: s.transport.step(-1)),
    Binding(("right",), "One frame on", lambda s: s.transport.step(1)),
    Binding(("home",), "Go to the start", _rewind),
    Binding(("-",), "Slower", lambda s: s.transport.shift_pace(-1)),
    Binding(("=", "+"), "Faster", lambda s: s.transport.shift_pace(1)),
    Binding(("r",), "Reverse", lambda s: s.transport.reverse()),
    Binding(("l",), "Loop", _flip_looping),
    Binding(("n",), "Next clip", Session.next_clip),
    Binding(("v",), "The scene's cameras, in turn", Session.next_camera),
    Binding(("f",), "Frame everything", Session.frame_all),
    Binding(("g",), "Ground grid", _flip("grid")),
    Binding(("t",), "Motion trail", _flip("trails")),
    Binding(("s", "f12"), "Save a screenshot", _flip("wants_screenshot")),
    Binding(("tab",), "Panels", _flip("panels")),
    Binding(("h", "f1"), "Help", _flip("helping")),
)
GESTURES = (
    ("click", "Select"),
    ("drag", "Orbit"),
    ("right or shift drag", "Pan"),
    ("wheel", "Zoom"),
)


class Controls:
    def __init__(self, session: Session) -> None:
        self.quitting = False
        self._session = session
        self._press: Event | None = None
        self._dragged_to: Point | None = None

    def press(self, key: str) -> None:
        session = self._session
        with session.guarded():
            if session.scene.press(key):
                return
            if key == "escape":
                self.quitting, session.helping = not session.helping, False
            for binding in BINDINGS:
                if key in binding.keys:
                    binding.action(session)

    def handle(self, events: list[Event], pixels: tuple[float, float], covered: bool) -> None:
        """Events with points in a picture of this size. If it is `covered`, presses miss it."""
        session, clicked = self._session, []
        with session.guarded():
            moves = [each for each in events if each.kind in ("move", "leave")]
            hovering = bool(moves) and view_of(session.scene).has_touch_sensors
            # All picking comes first, as whatever changes the scene spoils the last frame.
            over = hovering and moves[-1].kind == "move" and _is_inside(moves[-1].point)
            hovered = session.entity_at(moves[-1].point if over else None)
            for event in events:
                if (point := self._follow(event, pixels, covered)) is not None:
                    clicked.append(session.entity_at(point))
            if hovering:
                session.scene.hover(hovered)
            for entity in clicked:
                session.select(entity)
                session.scene.click(entity)
        scene_keys = view_of(session.scene).keys
        for event in events:
            if event.kind == "drop" and event.value:
                session.open(event.value[0])
            elif event.kind == "repeat" and event.value in _REPEATING - {*scene_keys}:
                self.press(event.value)

    def _follow(self, event: Event, pixels: tuple[float, float], covered: bool) -> Point | None:
        """Move the camera, or give the place of a click."""
        press, reaches = self._press, _is_inside(event.point) and not covered
        if event.kind == "wheel" and reaches and (orbit := self._session.take_camera()):
            orbit.zoom(event.value)
        elif event.kind == "press" and reaches:
            self._press, self._dragged_to = event, None
        elif event.kind == "release" and press is not None and press.value == event.value:
            self._press = None
            return press.point if press.value == 0 and self._dragged_to is None else None
        elif event.kind == "move" and press is not None:
            origin = self._dragged_to or press.point
            right, down = ((event.point[axis] - origin[axis]) * pixels[axis] for axis in (0, 1))
            dragging = self._dragged_to or math.hypot(right, down) >= _DRAG_PIXELS
            if dragging and (orbit := self._session.take_camera()):
                self._dragged_to = event.point
                move = orbit.pan if press.value or press.shifted else orbit.turn
                move(right / pixels[1], down / pixels[1])
        return None


def _is_inside(point: Point) -> bool:
    return 0 <= point[0] < 1 and 0 <= point[1] < 1
