"""A window to draw in, and the keys and clicks that it gets."""

from typing import Any

from engine.graphics.contexts import GlfwContext
from engine.graphics.frame import Frame
from engine.graphics.surface import Surface, checked_size

Point = tuple[float, float]
"""A place in the picture, from (0, 0) at its top left to (1, 1)."""


class Window(Surface):
    """A resizable Target on the screen. Use it from the main thread only."""

    def __init__(self, width: int, height: int, title: str) -> None:
        context = GlfwContext(*checked_size(width, height), title, visible=True)
        super().__init__(context)
        self.last_frame: Frame | None = None
        self._glfw, self._handle = context.glfw, context.handle
        self._title = title
        self._caption = ""
        self._keys: list[str] = []
        self._clicks: list[Point] = []
        self._pointer: Point | None = None
        self._key_names = {
            code: name.removeprefix("KEY_").removeprefix("KP_").lower()
            for name, code in vars(self._glfw).items()
            if name.startswith("KEY_") and name not in ("KEY_LAST", "KEY_UNKNOWN")
        }
        self._glfw.set_key_callback(self._handle, self._on_key)
        self._glfw.set_mouse_button_callback(self._handle, self._on_button)
        self._glfw.set_cursor_pos_callback(self._handle, self._on_move)
        self._glfw.set_cursor_enter_callback(self._handle, self._on_crossing)
        with self._current():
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

    def poll_keys(self) -> list[str]:
        """Handle the window's events, and name the keys pressed since the last call."""
        self._require_open()
        self._glfw.poll_events()
        keys, self._keys = self._keys, []
        return keys

    @property
    def pointer(self) -> Point | None:
        """Where the pointer was at the last `poll_keys`; None if outside the window."""
        return self._pointer

    def take_clicks(self) -> list[Point]:
        """The left clicks that `poll_keys` has met since the last call."""
        clicks, self._clicks = self._clicks, []
        return clicks

    def draw(self, frame: Frame) -> None:
        with self._current():
            self._renderer.draw(frame, self.size, self.pixel_ratio)
            self._renderer.canvas.present()
            self._glfw.swap_buffers(self._handle)
        self.last_frame = frame
        if frame.caption != self._caption:
            self._caption = frame.caption
            parts = (self._title, " ".join(frame.caption.split()))
            self._glfw.set_window_title(self._handle, " - ".join(filter(None, parts)))

    def _on_move(self, _window: Any, x: float, y: float) -> None:
        # The pointer is measured in the window's units, which need not be framebuffer pixels.
        width, height = self._glfw.get_window_size(self._handle)
        inside = 0 <= x < width and 0 <= y < height
        self._pointer = (x / width, y / height) if inside else None

    def _on_crossing(self, window: Any, entered: int) -> None:
        if entered:
            self._on_move(window, *self._glfw.get_cursor_pos(self._handle))
        else:
            self._pointer = None

    def _on_button(self, window: Any, button: int, action: int, _modifiers: int) -> None:
        if button != self._glfw.MOUSE_BUTTON_LEFT or action != self._glfw.PRESS:
            return
        if self._pointer is None:  # The window may have opened under a pointer at rest.
            self._on_move(window, *self._glfw.get_cursor_pos(self._handle))
        if self._pointer is not None:
            self._clicks.append(self._pointer)

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, _modifiers: int) -> None:
        if action != self._glfw.PRESS:
            return
        # Key codes are places on a US keyboard, but the user goes by what the key is labelled.
        # Digits keep their places, as some layouts put them behind Shift.
        place = self._key_names.get(key, "")
        label = None if place.isdigit() else self._glfw.get_key_name(key, scancode)
        if label and (label.isascii() or len(place) != 1):
            self._keys.append(label.lower())
        elif place:
            self._keys.append(place)
