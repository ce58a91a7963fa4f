"""The multisampled framebuffer that every picture is drawn into."""

import numpy as np
from OpenGL import GL
from OpenGL.error import GLError

from engine.errors import EngineError
from engine.motion.arrays import Array

_SAMPLES = 4


class Canvas:
    """Windows draw here too, so that they show exactly what a file would hold."""

    def __init__(self) -> None:
        self._size = (0, 0)
        self._sampled, self._resolved = GL.glGenFramebuffers(2)
        self._renderbuffers = GL.glGenRenderbuffers(3)

    def bind(self, size: tuple[int, int]) -> None:
        """Send drawing here, at this size."""
        if size != self._size:
            self._allocate(*size)
            self._size = size
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._sampled)
        GL.glViewport(0, 0, *size)

    def resolve(self) -> None:
        """Average the samples into pixels, and send further drawing on top of those."""
        self._copy(self._sampled, self._resolved)

    def present(self) -> None:
        """Copy the resolved picture to the window."""
        self._copy(self._resolved, 0)

    def pixels(self, alpha: bool = False) -> Array:
        """The resolved picture: (height, width, 3) uint8 sRGB, top row first.

        With `alpha` there is a fourth channel, straight: the colours are not multiplied by it.
        """
        width, height = self._size
        rgba = np.empty((height, width, 4), np.uint8)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._resolved)
        GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, rgba.data)
        if alpha:
            partial = (rgba[..., 3] > 0) & (rgba[..., 3] < 255)
            edges = rgba[partial]
            edges[:, :3] = np.minimum(np.rint(edges[:, :3] * (255 / edges[:, 3:])), 255)
            rgba[partial] = edges
            return rgba[::-1].copy()
        return np.stack([rgba[::-1, :, channel] for channel in range(3)], axis=-1)

    def _copy(self, source: int, destination: int) -> None:
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, destination)
        whole = (0, 0, *self._size)
        GL.glBlitFramebuffer(*whole, *whole, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)

    def _allocate(self, width: int, height: int) -> None:
        largest = int(GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE))
        if max(width, height) > largest:
            raise EngineError(
                f"a picture of {width}x{height} is too large: "
                f"this OpenGL driver allows {largest} pixels a side"
            )
        samples = min(_SAMPLES, int(GL.glGetIntegerv(GL.GL_MAX_SAMPLES)))
        attachments = (
            (self._sampled, GL.GL_COLOR_ATTACHMENT0, samples, GL.GL_RGBA8),
            (self._sampled, GL.GL_DEPTH_STENCIL_ATTACHMENT, samples, GL.GL_DEPTH24_STENCIL8),
            (self._resolved, GL.GL_COLOR_ATTACHMENT0, 0, GL.GL_RGBA8),
        )
        no_memory = EngineError(f"OpenGL has no room for a picture of {width}x{height}")
        for buffer, attachment in zip(self._renderbuffers, attachments, strict=True):
            framebuffer, slot, count, layout = attachment
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
            try:
                GL.glRenderbufferStorageMultisample(
                    GL.GL_RENDERBUFFER, count, layout, width, height
                )
            except GLError as error:
                raise no_memory from error
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, slot, GL.GL_RENDERBUFFER, buffer)
        for framebuffer in (self._sampled, self._resolved):
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
            if GL.glCheckFramebufferStatus(GL.GL_FRAMEBUFFER) != GL.GL_FRAMEBUFFER_COMPLETE:
                raise no_memory
