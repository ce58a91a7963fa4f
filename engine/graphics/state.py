"""OpenGL's switches, held for the length of a block."""

from collections.abc import Iterator
from contextlib import contextmanager

from OpenGL import GL


@contextmanager
def enabled(*capabilities: int) -> Iterator[None]:
    """They are off again afterwards, even after an error, so that no frame affects the next."""
    for capability in capabilities:
        GL.glEnable(capability)
    try:
        yield
    finally:
        for capability in capabilities:
            GL.glDisable(capability)
