"""A window to draw in, and the keys and clicks that it gets."""

from collections.abc import Callable
from typing import Any, NamedTuple

from engine.graphics.contexts import GlfwContext
from engine.graphics.frame import Frame
from engine.graphics.surface import Surface, checked_size
from engine.keys import key_name
from engine.motion.arrays import Array

Point = tuple[float, float]
"""A place in the window or the picture, from (0, 0) at its top left to (1, 1)."""


class Event(NamedTuple):
    kind: str
    """One of move, leave, press, release, wheel, key_down, key_up, repeat, text, drop, redraw."""
    point: Point
    value: Any = None
    """The button (0 is the left), the wheel's notches, the key, a letter or the paths."""
    shifted: bool = False


class Window(Surface):
    """A resizable Target on the screen. Use it from the main thread only."""

    def __init__(self, width: int, height: int, title: str) -> None:
        context = GlfwContext(*checked_size(width, height), title, visible=True)
        super().__init__(context)
        self._glfw, self._handle = context.glfw, context.handle
        self.title = self._shown_title = title
        self.prefers_sign: Callable[[str, str], bool] = lambda sign, digit: False
        """Chooses the name of a key that gives a sign, and a digit with Shift."""
        self._held: dict[int, str] = {}
        """The names of the keys that are down, by their scancodes."""
        self._events: list[Event] = []
        self._place: Point = (0.0, 0.0)
        self._pointer: Point | None = None
        self._key_names = {
            code: name.removeprefix("KEY_").removeprefix("KP_").lower()
            for name, code in vars(self._glfw).items()
            if name.startswith("KEY_") and name not in ("KEY_LAST", "KEY_UNKNOWN")
        }
        self._glfw.set_key_callback(self._handle, self._on_key)
        self._glfw.set_char_callback(self._handle, lambda _, code: self._note("text", chr(code)))
        self._glfw.set_window_focus_callback(self._handle, self._on_focus)
        self._glfw.set_mouse_button_callback(self._handle, self._on_button)
        self._glfw.set_cursor_pos_callback(self._handle, self._on_move)
        self._glfw.set_cursor_enter_callback(self._handle, self._on_crossing)
        self._glfw.set_scroll_callback(self._handle, lambda _, x, y: self._note("wheel", y))
        self._glfw.set_drop_callback(self._handle, lambda _, paths: self._note("drop", paths))
        self._glfw.set_window_refresh_callback(self._handle, lambda _: self._note("redraw"))
        self._glfw.set_framebuffer_size_callback(self._handle, lambda *_: self._note("redraw"))
        with self.current():
            self._glfw.swap_interval(1)

    @property
    def size(self) -> tuple[int, int]:
        self._require_open()
        width, height = self._glfw.get_framebuffer_size(self._handle)
        return max(width, 1), max(height, 1)  # A minimised window may report no size.

    @property
    def pixel_ratio(self) -> float:
        """Framebuffer pixels to one nominal pixel: 2 on most HiDPI screens."""
        # macOS and Wayland enlarge the framebuffer; Windows and X11 report a scale instead.
        enlarged = self.size[0] / max(self._glfw.get_window_size(self._handle)[0], 1)
        return float(max(enlarged, self._glfw.get_window_content_scale(self._handle)[0]))

    @property
    def should_close(self) -> bool:
        """Whether the user has asked to close the window."""
        return self._closed or bool(self._glfw.window_should_close(self._handle))

    def poll(self) -> None:
        """Handle the window's events."""
        self._require_open()
        self._glfw.poll_events()

    @property
    def pointer(self) -> Point | None:
        """Where the pointer was at the last `poll`; None if outside the window."""
        return self._pointer

    def take_events(self) -> list[Event]:
        """What `poll` has met since the last call, in order."""
        events, self._events = self._events, []
        return events

    def wait(self, seconds: float) -> None:
        """Sleep until something happens to the window, or for this long."""
        self._glfw.wait_events_timeout(seconds)

    def draw(self, frame: Frame) -> None:
        self.show(frame, self.size)

    def show(
        self, frame: Frame, size: tuple[int, int], paint: Callable[[], None] | None = None
    ) -> None:
        """Draw a picture of this size at the top left, and let `paint` draw over the window."""
        from OpenGL import GL

        with self.current():
            self._renderer.draw(frame, size, self.pixel_ratio)
            picture, top = GL.glGetIntegerv(GL.GL_DRAW_FRAMEBUFFER_BINDING), self.size[1]
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, int(picture))
            GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
            place = (0, top - size[1], size[0], top)
            GL.glBlitFramebuffer(0, 0, *size, *place, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
            if paint is not None:
                paint()
            self._glfw.swap_buffers(self._handle)
        title = " - ".join(filter(None, (self.title, " ".join(frame.caption.split()))))
        if title != self._shown_title:
            self._shown_title = title
            self._glfw.set_window_title(self._handle, title)

    def pixels(self) -> Array:
        """The last picture, without what was painted over it."""
        with self.current():
            return self._renderer.canvas.pixels()

    def _note(self, kind: str, value: Any = None) -> None:
        self._events.append(Event(kind, self._place, value))

    def _on_move(self, _window: Any, x: float, y: float) -> None:
        # The pointer is measured in the window's units, which need not be framebuffer pixels.
        width, height = self._glfw.get_window_size(self._handle)
        self._place = (x / max(width, 1), y / max(height, 1))
        self._pointer = self._place if 0 <= x < width and 0 <= y < height else None
        self._note("move")

    def _on_crossing(self, window: Any, entered: int) -> None:
        if entered:
            self._on_move(window, *self._glfw.get_cursor_pos(self._handle))
        else:
            self._pointer = None
            self._note("leave")

    def _on_button(self, window: Any, button: int, action: int, modifiers: int) -> None:
        pressed = action == self._glfw.PRESS
        if pressed and self._pointer is None:  # It may have opened under a pointer at rest.
            self._on_move(window, *self._glfw.get_cursor_pos(self._handle))
        shifted = bool(modifiers & self._glfw.MOD_SHIFT)
        self._events.append(Event("press" if pressed else "release", self._place, button, shifted))

    def _on_focus(self, _window: Any, focused: int) -> None:
        # Their releases will go to another window. GLFW itself lets go of the pointer's buttons.
        for scancode in () if focused else list(self._held):
            self._let_go(scancode)

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == self._glfw.RELEASE:
            self._let_go(scancode)
        elif scancode in self._held:
            self._note("repeat", self._held[scancode])
        elif name := self._name_of(key, scancode, bool(modifiers & self._glfw.MOD_SHIFT)):
            self._held[scancode] = name
            self._note("key_down", name)

    def _let_go(self, scancode: int) -> None:
        # The keypad's keys share their names with others.
        if (name := self._held.pop(scancode, None)) and name not in self._held.values():
            self._note("key_up", name)

    def _name_of(self, key: int, scancode: int, shifted: bool) -> str:
        # Key codes are places on a US keyboard, but the user goes by what the key is labelled.
        place, label = self._key_names.get(key, ""), self._glfw.get_key_name(key, scancode)
        if place.isdigit():  # Some layouts put the digits behind Shift.
            labelled = label and not shifted and self.prefers_sign(label, place)
        else:  # Letters of other scripts go by their places, or no Latin key could be pressed.
            labelled = label and (label.isascii() or len(place) != 1)
        return key_name(label if labelled else place, strict=False)
