"""Playing a scene in a window, in real time."""

import itertools
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from engine.view import view_of
from engine.viewer.controls import Controls
from engine.viewer.session import Session
from engine.viewer.terminal import TerminalOverlay
from engine.viewer.window import Event, Window

if TYPE_CHECKING:
    from engine.viewer.overlay import Overlay

# Hidden windows and virtual screens do not wait for a refresh, and would take a whole core.
_SHORTEST_FRAME = 1 / 250
_SECONDS_BETWEEN_WAKINGS = 0.1
# The panels take one press or release a frame, and a few frames more to settle.
_FRAMES_TO_SETTLE = 3
_SECONDS_FOR_A_TOOLTIP = 0.6


def play(session: Session, window: Window) -> None:
    """Tick by the time that really passes, until the window is closed or Escape is pressed."""
    with closing(Player(session, window)) as player:
        while not (window.should_close or player.controls.quitting):
            player.step()


class Player:
    def __init__(self, session: Session, window: Window) -> None:
        self.session, self.window = session, window
        self.controls, self.overlay = Controls(session), _make_overlay(session, window)
        window.prefers_sign = self.controls.prefers
        self._owed_frames, self._awake_until = _FRAMES_TO_SETTLE, 0.0
        self._shown: object = None
        session.advance(0)
        self.draw(0)  # The first frame compiles shaders, which is no part of the scene's time.
        self._previous = time.perf_counter()

    def close(self) -> None:
        self.controls.close()
        self.overlay.close()

    def step(self) -> None:
        """Take input, move time on and draw; or if nothing is happening, wait a little."""
        session, window = self.session, self.window
        if self._is_idle():
            window.wait(_SECONDS_BETWEEN_WAKINGS)
        else:
            time.sleep(max(0, self._previous + _SHORTEST_FRAME - time.perf_counter()))
        scene, was_paused = session.scene, session.scene.paused
        now = time.perf_counter()
        dt, self._previous = now - self._previous, now
        self._take_input()
        if session.poll() or session.scene is not scene:
            dt, self._previous = 0.0, time.perf_counter()
        session.advance(0.0 if was_paused and not session.scene.paused else dt)
        if not self._is_idle() or now < self._awake_until:
            self._owed_frames = max(self._owed_frames - 1, 0)
            scene = session.scene
            self.draw(dt)
            if session.scene is not scene:
                self._previous = time.perf_counter()

    def draw(self, dt: float) -> None:
        session, window = self.session, self.window
        if (state := self._state()) != self._shown:
            self._shown, self._owed_frames = state, max(self._owed_frames, _FRAMES_TO_SETTLE)
        began = time.perf_counter()
        size = self.overlay.picture_pixels
        frame = session.build_frame(size)
        window.title = Path(session.file).stem
        window.show(frame, size, lambda: self._paint(dt, began))
        if session.wants_screenshot:
            session.wants_screenshot = False
            session.notify(_save_screenshot(window))

    def _paint(self, dt: float, began: float) -> None:
        # The panels can change the scene, so they come after its frame has been drawn.
        self.session.transport.note_cost("Rendering", time.perf_counter() - began)
        self.overlay.lay_out(dt)
        self.overlay.paint()

    def _take_input(self) -> None:
        self.window.poll()
        events = self.window.take_events()
        if not (events or self.controls.postponed):
            return
        presses = sum(each.kind in ("press", "release", "key_down", "key_up") for each in events)
        self._owed_frames = max(self._owed_frames, _FRAMES_TO_SETTLE) + 2 * presses
        self._awake_until = time.perf_counter() + _SECONDS_FOR_A_TOOLTIP
        events = self.overlay.feed(events)
        (width, height), picture = self.overlay.size, self.overlay.picture
        in_picture = [
            Event(kind, (x * width / picture[0], y * height / picture[1]), value, shifted)
            for kind, (x, y), value, shifted in events
        ]
        self.controls.handle(in_picture, picture, self.overlay.covering)

    def _state(self) -> object:
        session, view = self.session, view_of(self.session.scene)
        messages = (view.caption, session.error, session.notice)
        return view, view.time, view.revision, messages

    def _is_idle(self) -> bool:
        session = self.session
        sampling = session.selection is not None and session.selection.busy and not session.fault
        listing = session.panels and session.tree.busy and not session.fault
        if sampling or listing or self._owed_frames or not session.scene.paused:
            return False
        return self._state() == self._shown


def _make_overlay(session: Session, window: Window) -> "Overlay | TerminalOverlay":
    try:
        # Only once there is a window is it certain that OpenGL can be imported.
        from engine.viewer.overlay import Overlay
    except ImportError as error:
        if "slimgui" not in (error.name or ""):
            raise
        return TerminalOverlay(session, window)
    return Overlay(session, window)


def _save_screenshot(window: Window) -> str:
    """Write the picture beside any earlier ones, and say how that went."""
    from PIL import Image

    paths = (Path(f"{window.title}-{number:03}.png") for number in itertools.count(1))
    path = next(path for path in paths if not (path.is_symlink() or path.exists()))
    try:
        Image.fromarray(window.pixels()).save(path)
    except OSError as error:
        return f"{path} was not saved: {error.strerror or error}"
    print(f"Wrote {path}")
    return f"Saved {path}"
