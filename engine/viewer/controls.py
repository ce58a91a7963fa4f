"""What the keys and the pointer do."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from engine.keys import BUTTONS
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
    Binding(("k",), "Skeletons", _flip("skeletons")),
    Binding(("i",), "IK targets and poles", _flip("limbs")),
    Binding(("m",), "States of state machines", _flip("states")),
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


def help_rows(taken: Collection[str]) -> list[tuple[str, str]]:
    """The viewer's keys and gestures with their meanings, less the keys that a scene has taken."""
    rows = [
        (" or ".join(key for key in keys if key not in taken), meaning)
        for keys, meaning, _ in (*BINDINGS, (("escape",), "Close", None))
    ]
    return [(keys, meaning) for keys, meaning in (*rows, *GESTURES) if keys]


class Controls:
    def __init__(self, session: Session) -> None:
        self.quitting = False
        self.postponed: list[Event] = []
        """Input that waits for the scene to have had a tick."""
        self._session = session
        self._held: set[str] = set()
        self._press: Event | None = None
        self._dragged_to: Point | None = None

    def close(self) -> None:
        """A scene that outlives the window is left with nothing held, and no pointer."""
        for key in sorted(self._held):
            self.release(key)
        pointer = view_of(self._session.scene).pointer
        pointer.place = pointer.picture = None

    def release(self, key: str) -> None:
        if key in self._held:
            self._held.remove(key)
            with self._session.guarded():
                view_of(self._session.scene).keyboard.release(key, strict=False)

    def press(self, key: str) -> None:
        """Every key reaches the scene. Those that it neither handles nor polls are ours too."""
        session = self._session
        self._held.add(key)
        with session.guarded():
            if session.scene.press(key) or self._is_the_scenes(key):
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
                if not self._is_the_scenes(BUTTONS[0]):
                    session.select(entity)
                session.scene.click(entity)
        self._pass_on(events, covered)

    def prefers(self, sign: str, digit: str) -> bool:
        """Whether a key that has both, as on a French keyboard, is to stand for its sign."""
        ours = any(sign in binding.keys for binding in BINDINGS)
        return self._is_the_scenes(sign) or (ours and not self._is_the_scenes(digit))

    def _is_the_scenes(self, key: str) -> bool:
        return view_of(self._session.scene).keyboard.uses(key)

    def _pass_on(self, events: list[Event], covered: bool) -> None:
        """Give the keys and the pointer to the scene, in the order in which they came."""
        events, self.postponed = [*self.postponed, *events], []
        fresh: set[str] = set()
        for index, event in enumerate(events):
            kind, key, reaches = event.kind, _key_of(event), _is_inside(event.point) and not covered
            view = view_of(self._session.scene)
            if kind in ("move", "leave", "press"):
                dragging = not self._held.isdisjoint(BUTTONS)
                if kind != "leave" or not dragging:
                    seen = dragging or (reaches and kind != "leave")
                    view.pointer.place = event.point if seen else None
            if kind == "drop" and event.value:
                self._session.open(event.value[0])
            elif key is None:
                continue
            elif kind == "key_down" or (kind == "press" and reaches):
                self.press(key)
                fresh.add(key)
            elif kind in ("key_up", "release"):
                if key in fresh and view.keyboard.polled and self._is_the_scenes(key):
                    # A tap within one frame would otherwise never be seen by `held`.
                    self.postponed = events[index:]
                    return
                self.release(key)
            elif kind == "repeat" and key in _REPEATING and not self._is_the_scenes(key):
                self.press(key)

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
            if dragging:
                self._dragged_to = event.point
                ours = not self._is_the_scenes(_key_of(press) or "")
                if ours and (orbit := self._session.take_camera()):
                    move = orbit.pan if press.value or press.shifted else orbit.turn
                    move(right / pixels[1], down / pixels[1])
        return None


def _key_of(event: Event) -> str | None:
    """The name of the key or button that an event is about."""
    if event.kind in ("press", "release"):
        return BUTTONS[event.value] if event.value < len(BUTTONS) else None
    return event.value if event.kind in ("key_down", "key_up", "repeat") else None


def _is_inside(point: Point) -> bool:
    return 0 <= point[0] < 1 and 0 <= point[1] < 1
