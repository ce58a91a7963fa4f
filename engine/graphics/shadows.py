"""The shadow pass: every cascade of every light, drawn side by side into one atlas.

Opaque casters leave their depth. The others leave, in a second picture, the greatest opacity on
each ray of light and how near the light it is. shaders/shadows.glsl reads both.
"""

from collections.abc import Sequence

import numpy as np
from OpenGL import GL

from engine.errors import EngineError
from engine.graphics.blocks import UniformBlocks
from engine.graphics.cascades import (
    BORDER,
    MAX_CASCADES,
    MAX_SHADOWS,
    Cascade,
    Shadow,
    view_heights,
)
from engine.graphics.frame import View
from engine.graphics.painter import Painter
from engine.graphics.programs import SAMPLERS
from engine.graphics.state import enabled
from engine.graphics.uniforms import pack_camera
from engine.motion.arrays import Array

_RECTANGLE = GL.GL_TEXTURE_RECTANGLE
_ROW_WIDTH = 8192
_GROWTH = 256
# As the structures of shaders/shadows.glsl.
_CASCADE = np.dtype([("scale", "f4", 4), ("offset", "f4", 4), ("bounds", "f4", 4)])
_SHADOW = np.dtype([("to_light", "f4", (4, 4)), ("numbers", "f4", 4)])
_BLOCK = np.dtype(
    [
        ("view_heights", "f4", 4),
        ("shadows", _SHADOW, MAX_SHADOWS),
        ("cascades", _CASCADE, (MAX_SHADOWS, MAX_CASCADES)),
    ]
)


class _RenderTexture:
    """A texture to draw into, which grows as needed. It stays bound to its sampler's unit."""

    def __init__(self, sampler: str, depth: bool) -> None:
        self._unit, self._depth = GL.GL_TEXTURE0 + SAMPLERS.index(sampler), depth
        self._texture, self._framebuffer = GL.glGenTextures(1), GL.glGenFramebuffers(1)
        self._size = np.zeros(2, int)

    def clear(self, size: Array) -> None:
        """Send drawing here, with this much of it empty."""
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        if (size > self._size).any():
            self._allocate(np.maximum(self._size, -(-size // _GROWTH) * _GROWTH))
        GL.glClearColor(0, 0, 0, 0)
        GL.glScissor(0, 0, *size.tolist())
        with enabled(GL.GL_SCISSOR_TEST):
            GL.glClear(GL.GL_DEPTH_BUFFER_BIT if self._depth else GL.GL_COLOR_BUFFER_BIT)

    def _allocate(self, size: Array) -> None:
        largest = int(GL.glGetIntegerv(GL.GL_MAX_RECTANGLE_TEXTURE_SIZE))
        if size.max() > largest:
            raise EngineError(
                f"the shadows need a texture of {size[0]}x{size[1]}, but this OpenGL driver "
                f"allows {largest} pixels a side; give fewer lights shadows"
            )
        GL.glActiveTexture(self._unit)
        GL.glBindTexture(_RECTANGLE, self._texture)
        if self._depth:
            stored, layout = GL.GL_DEPTH_COMPONENT32F, GL.GL_DEPTH_COMPONENT
            GL.glTexParameteri(_RECTANGLE, GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE)
            GL.glDrawBuffer(GL.GL_NONE)
            GL.glReadBuffer(GL.GL_NONE)
        else:
            stored, layout = GL.GL_RG32F, GL.GL_RG
        width, height = size.tolist()
        GL.glTexImage2D(_RECTANGLE, 0, stored, width, height, 0, layout, GL.GL_FLOAT, None)
        GL.glActiveTexture(GL.GL_TEXTURE0)
        slot = GL.GL_DEPTH_ATTACHMENT if self._depth else GL.GL_COLOR_ATTACHMENT0
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, slot, _RECTANGLE, self._texture, 0)
        self._size = size


class ShadowAtlas:
    def __init__(self, painter: Painter, blocks: UniformBlocks) -> None:
        self._painter, self._blocks = painter, blocks
        self._depths = _RenderTexture("shadow_depths", depth=True)
        self._opacities = _RenderTexture("shadow_opacities", depth=False)

    def draw(self, shadows: Sequence[Shadow], view: View) -> list[str]:
        """Returns the defines with which a shader takes them, besides those of its filter."""
        if not shadows:
            return []
        maps = [(shadow, each) for shadow in shadows for each in shadow.cascades if each]
        sizes = np.array([cascade.size for _, cascade in maps])
        corners = _shelved(sizes)
        extent = (corners + sizes).max(axis=0)
        spots = sum(1 << number for number, each in enumerate(shadows) if not each.is_parallel)
        defines = [f"SHADOWS {len(shadows)}", f"SPOTS {spots}"]
        GL.glDepthMask(True)
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glDisable(GL.GL_BLEND)
        # A lookup compares four texels with one depth, so a slope is set back by over a texel.
        GL.glPolygonOffset(1.25, 4.0)
        with enabled(GL.GL_DEPTH_TEST, GL.GL_DEPTH_CLAMP, GL.GL_POLYGON_OFFSET_FILL):
            self._depths.clear(extent)
            for (shadow, cascade), corner in zip(maps, corners, strict=True):
                self._cast(shadow, cascade, corner, translucent=False)
            if any(run.translucent for _, cascade in maps for run in cascade.runs):
                defines.append("TRANSLUCENT_SHADOWS")
                self._opacities.clear(extent)
                GL.glEnable(GL.GL_BLEND)
                GL.glBlendEquation(GL.GL_MAX)
                try:
                    for (shadow, cascade), corner in zip(maps, corners, strict=True):
                        self._cast(shadow, cascade, corner, translucent=True)
                finally:
                    GL.glBlendEquation(GL.GL_FUNC_ADD)
        self._blocks.load("Shadows", _pack(shadows, corners, view))
        return defines

    def _cast(self, shadow: Shadow, cascade: Cascade, corner: Array, translucent: bool) -> None:
        runs = [run for run in cascade.runs if run.translucent == translucent]
        if not runs:
            return
        low, high = cascade.box
        crop = np.diag([*(2 / (high - low)), 1])
        crop[:3, 3] = (low + high) / (low - high)
        lens = crop @ shadow.projection
        camera = pack_camera(lens, shadow.to_light, cascade.size, shadow.is_parallel)
        self._blocks.load("Globals", camera)
        self._painter.load(cascade.records)
        x, y = corner.tolist()
        GL.glViewport(x, y, *cascade.size)
        defines = ["CASTING", "BOTH_SIDES"] if shadow.is_parallel else ["CASTING"]
        for run in runs:
            self._painter.draw(run, defines)


def _shelved(sizes: Array) -> Array:
    """The (n, 2) corners of rectangles laid out in rows."""
    corners, x, y, top = [], 0, 0, 0
    for width, height in sizes.tolist():
        if x + width > _ROW_WIDTH:
            x, y = 0, top
        corners.append((x, y))
        x, top = x + width, max(top, y + height)
    return np.array(corners)


def _pack(shadows: Sequence[Shadow], corners: Array, view: View) -> Array:
    """The Shadows block."""
    block = np.zeros(1, _BLOCK)
    block["view_heights"][0, :2] = view_heights(view)
    from_view, places = np.eye(4), iter(corners)
    from_view[:3, :3] = view.world[:3, :3]
    for number, shadow in enumerate(shadows):
        near = -shadow.projection[2, 3]
        numbers = shadow.first_level, len(shadow.cascades) - 1, shadow.slack, near
        block["shadows"][0, number] = (shadow.to_light @ from_view).T, numbers
        for slot, cascade in zip(block["cascades"][0, number], shadow.cascades, strict=False):
            slot["scale"] = 1
            if cascade is not None:
                (low, high), corner = cascade.box, next(places)
                slot["scale"][:3] = scale = (*cascade.size, 1) / (high - low)
                slot["offset"][:3] = (*corner, 0) - low * scale
                slot["bounds"] = *(corner + BORDER), *(corner + cascade.size - BORDER)
    return block.view(np.float32)
