"""Drawing into memory, with or without a display."""

from engine.errors import EngineError
from engine.graphics.contexts import headless_context
from engine.graphics.frame import Frame
from engine.graphics.surface import Surface, checked_size
from engine.motion.arrays import Array


class Offscreen(Surface):
    """A Target that keeps the last frame drawn on it.

    A `transparent` one leaves out the background and the sky.
    """

    def __init__(self, width: int, height: int, *, transparent: bool = False) -> None:
        self._transparent = transparent
        self._size = checked_size(width, height)
        self._drawn = False
        super().__init__(headless_context())

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def draw(self, frame: Frame) -> None:
        with self.current():
            self._renderer.draw(frame, self._size, transparent=self._transparent)
        self._drawn = True

    def pixels(self) -> Array:
        """A new (height, width, 3) uint8 sRGB array of the last frame, top row first.

        If transparent, it has straight alpha as a fourth channel.
        """
        if not self._drawn:
            raise EngineError("there are no pixels yet: nothing has been drawn")
        with self.current():
            return self._renderer.canvas.pixels(self._transparent)
