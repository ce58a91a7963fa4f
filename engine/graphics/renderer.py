"""Draws a Frame with OpenGL 3.3 core, in passes that share one list of instances.

Light is summed in linear units, except in VRML's classic style. Opacity and fog blend sRGB
values, as browsers and image editors do, so half-opaque white on black is mid grey.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import groupby

from OpenGL import GL

from engine.graphics.blocks import UniformBlocks
from engine.graphics.canvas import Canvas
from engine.graphics.cascades import plan_shadows
from engine.graphics.floor import draw_floor
from engine.graphics.frame import Frame
from engine.graphics.ordering import Run, order_instances, overlaps_itself
from engine.graphics.painter import Painter
from engine.graphics.programs import SAMPLERS, Program
from engine.graphics.shadow_filters import (
    FLOOR_FILTER,
    SURFACE_FILTER,
    ShadowFilter,
    filter_defines,
)
from engine.graphics.shadows import ShadowAtlas
from engine.graphics.sky import SkyPainter
from engine.graphics.state import enabled
from engine.graphics.studio import prefiltered_studio
from engine.graphics.text import TextPainter
from engine.graphics.textures import bind_volume


class Renderer:
    """Belongs to the context in which it was made, which must be current for every call."""

    def __init__(self) -> None:
        self.canvas = Canvas()
        self._program = cache(Program)
        self._painter = Painter(self._program)
        self._text = TextPainter()
        self._blocks = UniformBlocks()
        self._shadows = ShadowAtlas(self._painter, self._blocks)
        bind_volume(prefiltered_studio(), SAMPLERS.index("studio"))
        # For rectangles, whose corners the shaders work out from gl_VertexID.
        self._no_vertices = GL.glGenVertexArrays(1)
        self._stencil_mark = 0
        self._defines: dict[ShadowFilter, list[str]] = {}

    def draw(
        self,
        frame: Frame,
        size: tuple[int, int],
        pixel_ratio: float = 1.0,
        *,
        transparent: bool = False,
    ) -> None:
        """Leave the finished picture in `canvas`; if `transparent`, with no background or sky."""
        pixel_ratio *= frame.pixel_scale
        records, runs = order_instances(frame, size, pixel_ratio)
        self._painter.begin(runs, pixel_ratio)
        shadows = plan_shadows(frame, size[0] / size[1], records, runs)
        shared = _defines(frame) + self._shadows.draw(shadows, frame.view)
        self._defines = {
            each: [*shared, *filter_defines(each, size[1])] if shadows else shared
            for each in (FLOOR_FILTER, SURFACE_FILTER)
        }

        self.canvas.bind(size)
        self._draw_background(frame, size, transparent)
        self._painter.load(records)
        GL.glEnable(GL.GL_DEPTH_TEST)
        with self._blocks.showing(frame, size, [shadow.light for shadow in shadows]):
            self._draw_opaque([run for run in runs if not run.translucent])
            GL.glEnable(GL.GL_BLEND)
            self._draw_floor(frame, pixel_ratio, transparent)
            translucent = (run for run in runs if run.translucent)
            for group, alike in groupby(translucent, lambda run: run.fade_group):
                draw = self._draw_translucent if group is None else self._draw_faded
                draw(list(alike))
        self._text.draw_in_world(frame, size, pixel_ratio)
        self.canvas.resolve()
        self._text.draw_on_top(frame, size, pixel_ratio)

    @cached_property
    def _sky(self) -> SkyPainter:
        return SkyPainter(self._painter.textures)

    def _draw_background(self, frame: Frame, size: tuple[int, int], transparent: bool) -> None:
        GL.glColorMask(True, True, True, True)
        GL.glDepthMask(True)
        GL.glClearColor(*((0, 0, 0, 0) if transparent else (*frame.background[:3].tolist(), 1)))
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)
        self._stencil_mark = 0
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glBlendFuncSeparate(
            GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA
        )
        if frame.sky is not None and not transparent:
            GL.glBindVertexArray(self._no_vertices)
            self._sky.draw(frame.sky, frame.view, size[0] / size[1])

    def _draw_opaque(self, runs: Sequence[Run]) -> None:
        GL.glDisable(GL.GL_BLEND)
        for run in runs:
            if run.impostors or run.batch.geometry.mode == "points":
                # Their round edges come as opacity.
                with enabled(GL.GL_SAMPLE_ALPHA_TO_COVERAGE, GL.GL_SAMPLE_ALPHA_TO_ONE):
                    self._draw(run)
            else:
                self._draw(run)

    def _draw_floor(self, frame: Frame, pixel_ratio: float, transparent: bool) -> None:
        if frame.floor is not None:
            self._blocks.use_lights(None, classic=False)
            GL.glBindVertexArray(self._no_vertices)
            program = self._program("floor", *self._defines[FLOOR_FILTER])
            draw_floor(program, frame.floor, frame.view, pixel_ratio, transparent)

    def _draw_translucent(self, runs: Sequence[Run]) -> None:
        GL.glDepthMask(False)
        for run in runs:
            sides = 2 if run.batch.style.double_sided else 1
            if run.batch.has_clear_texels:
                # The opaque parts of a cut-out hide what is behind them, even within one mesh.
                GL.glDepthMask(True)
                self._draw(run, sides, solidity=1)
                GL.glDepthMask(False)
                self._draw(run, sides, solidity=-1)
            elif overlaps_itself(run.batch):
                with self._once_per_sample():
                    self._draw(run)
            else:
                self._draw(run, sides)

    def _draw_faded(self, runs: Sequence[Run]) -> None:
        """Depth first, so that only the nearest surface of them all is blended."""
        GL.glDepthMask(True)
        GL.glColorMask(False, False, False, False)
        for run in runs:
            self._draw(run)
        GL.glDepthMask(False)
        GL.glColorMask(True, True, True, True)
        with self._once_per_sample():
            for run in runs:
                self._draw(run)

    def _draw(self, run: Run, sides: int = 1, solidity: int = 0) -> None:
        self._blocks.use_lights(run.batch.lights, run.batch.style.classic)
        defines = self._defines[SURFACE_FILTER]
        if run.batch.geometry.mode == "triangles":
            self._painter.draw(run, defines, sides=sides, solidity=solidity)
            return
        # Lines and points show on the surfaces that they lie on.
        GL.glPolygonOffset(-1.0, -4.0)
        with enabled(GL.GL_POLYGON_OFFSET_FILL):
            self._painter.draw(run, defines)

    @contextmanager
    def _once_per_sample(self) -> Iterator[None]:
        """Within the block, what overlaps itself, as a line does at its joints, tints only once."""
        if self._stencil_mark == 255:
            GL.glClear(GL.GL_STENCIL_BUFFER_BIT)
        self._stencil_mark = self._stencil_mark % 255 + 1
        GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_REPLACE)
        GL.glStencilFunc(GL.GL_NOTEQUAL, self._stencil_mark, 255)
        with enabled(GL.GL_STENCIL_TEST):
            yield


def _defines(frame: Frame) -> list[str]:
    wanted = {
        "FOGGY": frame.fog is not None,
        "LOCAL_LIGHTS": any(light.kind in ("point", "spot") for light in frame.lights),
    }
    return [name for name, on in wanted.items() if on]
