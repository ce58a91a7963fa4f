"""Draws text as one instanced rectangle for each glyph, which the shader fills from its outline."""

from functools import cached_property

import numpy as np
from OpenGL import GL

from engine.graphics.caption import Caption
from engine.graphics.frame import Frame, View
from engine.graphics.meshes import point_attributes, upload
from engine.graphics.outlines import OutlineBuffer
from engine.graphics.programs import Program
from engine.graphics.state import enabled
from engine.graphics.text_batch import TextBatch
from engine.graphics.uniforms import projection
from engine.motion.arrays import Array

# As shaders/text.vert.glsl takes them: an origin, two axes, a colour, a box, an outline, and
# whether it has a halo.
_FIELDS = (4, 4, 4, 4, 4, 1, 1)
_HALO_EMS = 0.08


class TextPainter:
    """Text in the world takes one draw call, text on top another, and all their halos a third."""

    def __init__(self) -> None:
        self._caption, self._outlines = Caption(), OutlineBuffer()
        self._vertex_array, self._instances = GL.glGenVertexArrays(1), GL.glGenBuffers(1)

    @cached_property
    def _program(self) -> Program:
        return Program("text")

    def draw_in_world(self, frame: Frame, size: tuple[int, int], pixel_ratio: float) -> None:
        """World text, which what is nearer hides."""
        if batches := [batch for batch in frame.texts if batch.mode == "world"]:
            GL.glEnable(GL.GL_DEPTH_TEST)
            GL.glDepthMask(False)
            # Text wins over a surface in its own plane.
            GL.glPolygonOffset(-1.0, -4.0)
            with enabled(GL.GL_POLYGON_OFFSET_FILL):
                self._draw(batches, frame, size, pixel_ratio)

    def draw_on_top(self, frame: Frame, size: tuple[int, int], pixel: float) -> None:
        """Labels, then screen text, and then the caption."""
        batches = [x for mode in ("label", "screen") for x in frame.texts if x.mode == mode]
        if batches := batches + self._caption.batches(frame.caption, size, pixel):
            GL.glDisable(GL.GL_DEPTH_TEST)
            self._draw(batches, frame, size, pixel)

    def _draw(
        self, batches: list[TextBatch], frame: Frame, size: tuple[int, int], pixel: float
    ) -> None:
        """A nominal pixel is `pixel` of the picture's."""
        self._outlines.trim()
        records = np.concatenate(
            [self._records(batch, _to_clip(batch, frame.view, size, pixel)) for batch in batches]
        )
        if not len(records):
            return
        self._outlines.bind()
        GL.glBindVertexArray(self._vertex_array)
        upload(GL.GL_ARRAY_BUFFER, self._instances, records, GL.GL_STREAM_DRAW)
        point_attributes(0, _FIELDS, 0, divisor=1)
        GL.glEnable(GL.GL_BLEND)
        self._program.use(picture_size=np.array(size))
        if records[:, -1].any():
            self._program.use(halo_width=_HALO_EMS, halo_color=frame.background[:3])
            # Where a transparent picture is empty, it stays so.
            GL.glBlendFuncSeparate(
                GL.GL_DST_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE
            )
            GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, len(records))
        self._program.use(halo_width=0)
        GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, len(records))

    def _records(self, batch: TextBatch, clip: Array) -> Array:
        """A row for each glyph that shows, from the farthest text to the nearest."""
        letters, depths = batch.letters, clip[:, 0, 2].copy()
        opacity = batch.opacity
        if batch.mode != "world":
            # A label shows at any distance, so long as it is in front of the eye.
            opacity, clip[:, 0, 2] = opacity * (clip[:, 0, 3] > 0), 0
        # Each letter fades in during its own share of the reveal.
        revealed = (batch.drawn * letters.counts)[letters.owners] - letters.ranks
        opacity = opacity[letters.owners] * revealed.clip(0, 1)
        shown = np.flatnonzero(opacity > 0)
        shown = shown[np.lexsort((letters.owners[shown], -depths[letters.owners[shown]]))]
        owners, places = letters.owners[shown], letters.places[shown]
        origins, across, up = clip[owners].transpose(1, 0, 2)
        x, y, scale = places.T[..., None]
        columns = [origins + x * across + y * up, scale * across, scale * up, batch.color[owners]]
        outlines = self._outlines.locate(letters.glyphs)[letters.indices[shown]]
        halos = np.broadcast_to(batch.halo, len(clip))[owners, None]
        return np.hstack([*columns, opacity[shown, None], outlines, halos], dtype=np.float32)


def _to_clip(batch: TextBatch, view: View, size: tuple[int, int], pixel: float) -> Array:
    """(n, 3, 4): each text's anchor and its two axes, in clip space."""
    clip = np.zeros((len(batch.origins), 3, 4))
    to_clip = (projection(view, size[0] / size[1]) @ np.linalg.inv(view.world)).T
    if batch.mode == "screen":
        clip[:, 0, :2], clip[:, 0, 3] = (2 * batch.origins[:, :2] - 1) * (1, -1), 1
    else:
        clip[:, 0] = batch.origins @ to_clip[:3] + to_clip[3]
    per_pixel = clip[:, 0, 3:] * (2 * pixel / np.array(size))
    clip[:, 0, :2] += batch.offsets * per_pixel
    if batch.mode == "world":
        clip[:, 1:] = batch.axes @ to_clip[:3]
    else:
        clip[:, 1:, :2] = batch.axes[..., :2] * per_pixel[:, None]
    return clip
