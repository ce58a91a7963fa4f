"""What a window and an offscreen picture have in common."""

from contextlib import AbstractContextManager
from numbers import Integral
from typing import Self

from engine.errors import EngineError
from engine.graphics.contexts import Context


def checked_size(width: int, height: int) -> tuple[int, int]:
    """The size of a picture, as two whole numbers above zero."""
    if not all(isinstance(side, Integral) and 0 < int(side) < 2**31 for side in (width, height)):
        raise EngineError(f"a size must be whole pixels, at least 1x1, not {width}x{height}")
    return int(width), int(height)


class Surface:
    """A context with a renderer in it. Close it, or use it in a `with` block."""

    def __init__(self, context: Context) -> None:
        # Only once there is a context is it certain that OpenGL can be imported.
        from engine.graphics.renderer import Renderer

        self._context = context
        self._closed = False
        with context.current():
            self._renderer = Renderer()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def current(self) -> AbstractContextManager[None]:
        """Within the block, OpenGL calls go to this surface's context."""
        self._require_open()
        return self._context.current()

    def _require_open(self) -> None:
        if self._closed:
            raise EngineError(f"this {type(self).__name__} has been closed")
