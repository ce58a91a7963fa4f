"""The buffers behind the shaders' uniform blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from OpenGL import GL

from engine.graphics.frame import Frame
from engine.graphics.meshes import upload
from engine.graphics.programs import BLOCKS
from engine.graphics.uniforms import pack_uniforms
from engine.motion.arrays import Array


class UniformBlocks:
    def __init__(self) -> None:
        self._buffers = GL.glGenBuffers(len(BLOCKS))
        self._pack: Callable[..., tuple[Array, Array]]
        self._lighting: object = None

    def load(self, name: str, rows: Array) -> None:
        binding = BLOCKS.index(name)
        upload(GL.GL_UNIFORM_BUFFER, self._buffers[binding], rows, GL.GL_STREAM_DRAW)
        GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, binding, self._buffers[binding])

    @contextmanager
    def showing(
        self, frame: Frame, size: tuple[int, int], casting: Sequence[int]
    ) -> Iterator[None]:
        """Within the block, lights are this frame's. Those numbered in `casting` have shadows."""
        self._pack, self._lighting = cache(partial(pack_uniforms, frame, size, casting)), None
        try:
            yield
        finally:
            del self._pack  # Or the frame's geometry would outlive it.

    def use_lights(self, reaching: tuple[int, ...] | None, classic: bool) -> None:
        """Load the camera and these of the frame's lights, unless they are loaded already."""
        if self._lighting != (reaching, classic):
            self._lighting = reaching, classic
            camera_and_lights, falloffs = self._pack(reaching, classic)
            self.load("Globals", camera_and_lights)
            self.load("Falloffs", falloffs)
