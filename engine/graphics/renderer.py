"""Draws a Frame with OpenGL 3.3 core.

Light is summed in linear units, except in VRML's classic style. Opacity and fog blend sRGB
values, as browsers and image editors do, so half-opaque white on black is mid grey.
"""

from functools import cache, cached_property, partial
from itertools import groupby

import numpy as np
from OpenGL import GL

from engine.graphics.cache import GpuCache
from engine.graphics.canvas import Canvas
from engine.graphics.deformers import Poses
from engine.graphics.frame import Batch, Frame
from engine.graphics.meshes import MeshCache, point_attributes, upload
from engine.graphics.ordering import (
    RECORD_FIELDS,
    Run,
    has_clear_texels,
    order_instances,
    overlaps_itself,
    textures_of,
)
from engine.graphics.programs import SAMPLERS, Program
from engine.graphics.sky import SkyPainter
from engine.graphics.text import TextPainter
from engine.graphics.textures import GpuTexture
from engine.graphics.uniforms import pack_uniforms


class Renderer:
    """Belongs to the context in which it was made, which must be current for every call."""

    def __init__(self) -> None:
        self.canvas = Canvas()
        self._meshes = MeshCache()
        self._text = TextPainter()
        self._textures = GpuCache(GpuTexture)
        self._solid_textures = GpuCache(partial(GpuTexture, solid=True))
        self._program = cache(Program)
        self._globals, self._falloffs, self._instances = GL.glGenBuffers(3)
        # For rectangles, whose corners the shaders work out from gl_VertexID.
        self._no_vertices = GL.glGenVertexArrays(1)
        self._stencil_mark = 0
        self._frame_defines: dict[str, bool] = {}

    def draw(
        self,
        frame: Frame,
        size: tuple[int, int],
        pixel_ratio: float = 1.0,
        *,
        transparent: bool = False,
    ) -> None:
        """Leave the finished picture in `canvas`; if `transparent`, with no background or sky."""
        self._meshes.sweep()
        self._textures.sweep()
        self._solid_textures.sweep()
        self.canvas.bind(size)
        self._clear(frame, transparent)
        if frame.sky is not None and not transparent:
            GL.glBindVertexArray(self._no_vertices)
            self._sky.draw(frame.sky, frame.view, size[0] / size[1])
        self._draw_batches(frame, size, pixel_ratio)
        self._text.draw_in_world(frame, size, pixel_ratio)
        self.canvas.resolve()
        self._text.draw_on_top(frame, size, pixel_ratio)

    @cached_property
    def _poses(self) -> Poses:
        return Poses()

    @cached_property
    def _sky(self) -> SkyPainter:
        return SkyPainter(self._textures)

    def _draw_batches(self, frame: Frame, size: tuple[int, int], pixel_ratio: float) -> None:
        records, runs = order_instances(frame, size, pixel_ratio)
        if not runs:
            return
        GL.glEnable(GL.GL_DEPTH_TEST)
        upload(GL.GL_ARRAY_BUFFER, self._instances, records, GL.GL_STREAM_DRAW)
        if deformed := [run.batch for run in runs if run.batch.is_deformed]:
            self._poses.load(deformed)
        self._frame_defines = {
            "FOGGY": frame.fog is not None,
            "LOCAL_LIGHTS": any(light.kind in ("point", "spot") for light in frame.lights),
        }
        blocks = cache(partial(pack_uniforms, frame, size))
        for lighting, alike in groupby(
            runs, lambda run: (run.batch.lights, run.batch.style.classic)
        ):
            for binding, buffer in enumerate((self._globals, self._falloffs)):
                upload(GL.GL_UNIFORM_BUFFER, buffer, blocks(*lighting)[binding], GL.GL_STREAM_DRAW)
                GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, binding, buffer)
            for run in alike:
                self._draw_run(run, pixel_ratio)

    def _program_for(self, name: str, run: Run) -> Program:
        """In use, and told the batch's cutoff and where its poses are."""
        batch, cutoff = run.batch, run.batch.style.cutoff
        defines = {
            **self._frame_defines,
            "CLASSIC": batch.style.classic,
            "DEFORMED": batch.is_deformed,
            "SOLID": cutoff is not None,
            **{f"HAS_{sampler.upper()}": True for sampler in textures_of(batch)},
        }
        program = self._program(name, *(define for define, wanted in defines.items() if wanted))
        program.use(cutoff=cutoff or 0)
        if batch.is_deformed:
            program.set_integers(**self._poses.uniforms(batch))
        return program

    def _bind_textures(self, batch: Batch, program: Program) -> None:
        style, textures = batch.style, textures_of(batch)
        if not textures:
            return
        opaque = style.cutoff is not None and style.cutoff <= 0
        for sampler, texture in reversed(textures.items()):
            solid = texture.translucent and (opaque or sampler != "picture")
            cached = self._solid_textures if solid else self._textures
            # Making a copy binds it, so the first unit is filled last.
            cached.of(texture).bind(texture.edges, SAMPLERS.index(sampler))
        mapping = np.eye(3)
        if batch.uv_transform is not None:
            mapping[:2] = batch.uv_transform
        replaces = style.classic and style.texture is not None and not style.texture.grey
        program.use(uv_transform=mapping, picture_replaces=replaces, solidity=0)

    def _clear(self, frame: Frame, transparent: bool) -> None:
        GL.glColorMask(True, True, True, True)
        GL.glDepthMask(True)
        GL.glClearColor(*((0, 0, 0, 0) if transparent else (*frame.background[:3].tolist(), 1)))
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)
        self._stencil_mark = 0
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glBlendFuncSeparate(
            GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA
        )
        GL.glPolygonOffset(-1.0, -4.0)

    def _draw_run(self, run: Run, pixel_ratio: float) -> None:
        mode = run.batch.geometry.mode
        soft_edged = run.impostors or mode == "points"
        _switch(GL.GL_BLEND, run.translucent)
        GL.glDepthMask(not run.translucent)
        _switch(GL.GL_SAMPLE_ALPHA_TO_COVERAGE, soft_edged and not run.translucent)
        _switch(GL.GL_SAMPLE_ALPHA_TO_ONE, soft_edged and not run.translucent)
        _switch(GL.GL_POLYGON_OFFSET_FILL, mode != "triangles")
        if run.impostors:
            self._draw_impostors(run)
        elif mode == "triangles":
            self._draw_triangles(run)
        else:
            self._draw_strokes(run, pixel_ratio)
        GL.glDisable(GL.GL_SAMPLE_ALPHA_TO_COVERAGE)
        GL.glDisable(GL.GL_SAMPLE_ALPHA_TO_ONE)

    def _draw_impostors(self, run: Run) -> None:
        style = run.batch.style
        # A ray meets both walls of a double-sided sphere, as it does those of the mesh.
        walls = 2 if run.translucent and style.double_sided else 1
        self._program_for("impostors", run).use(unlit=style.unlit)
        GL.glBindVertexArray(self._no_vertices)
        self._point_at_instances(run.first, walls)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, run.count * walls)

    def _draw_triangles(self, run: Run) -> None:
        style = run.batch.style
        twice = run.translucent and style.double_sided
        program = self._program_for("triangles", run)
        program.use(unlit=style.unlit, double_sided=style.double_sided, twice=twice)
        index_count, passes = self._bind_mesh(run), 2 if twice else 1
        self._bind_textures(run.batch, program)
        if has_clear_texels(run.batch):
            # The opaque parts of a cut-out hide what is behind them, even within one mesh.
            program.use(solidity=1)
            GL.glDepthMask(True)
            self._draw_mesh(index_count, run.first, run.count, passes)
            program.use(solidity=-1)
            GL.glDepthMask(False)
        self._draw_mesh(index_count, run.first, run.count, passes)

    def _draw_strokes(self, run: Run, pixel_ratio: float) -> None:
        geometry = run.batch.geometry
        radius = run.batch.style.pixels * pixel_ratio / 2
        if radius <= 0:
            return
        program = self._program_for("strokes", run)
        program.use(radius=radius, margin=0.5 if geometry.mode == "points" else 0)
        index_count = self._bind_mesh(run)
        if not (run.translucent and overlaps_itself(run.batch)):
            self._draw_mesh(index_count, run.first, run.count)
            return
        # Segments overlap at their joints; the stencil lets a line tint each sample only once.
        GL.glEnable(GL.GL_STENCIL_TEST)
        GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_REPLACE)
        if self._stencil_mark == 255:
            GL.glClear(GL.GL_STENCIL_BUFFER_BIT)
        self._stencil_mark = self._stencil_mark % 255 + 1
        GL.glStencilFunc(GL.GL_NOTEQUAL, self._stencil_mark, 255)
        self._draw_mesh(index_count, run.first, run.count)
        GL.glDisable(GL.GL_STENCIL_TEST)

    def _bind_mesh(self, run: Run) -> int:
        """Bind the run's vertices, and return how many indices they have."""
        mesh = self._meshes.mesh(run.batch.geometry, run.batch.fleeting)
        mesh.bind(run.batch.geometry, run.batch.positions)
        return mesh.index_count

    def _draw_mesh(self, index_count: int, first: int, count: int, passes: int = 1) -> None:
        self._point_at_instances(first, passes)
        GL.glDrawElementsInstanced(
            GL.GL_TRIANGLES, index_count, GL.GL_UNSIGNED_INT, None, count * passes
        )

    def _point_at_instances(self, first: int, passes: int) -> None:
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._instances)
        point_attributes(0, RECORD_FIELDS, first, divisor=passes)


def _switch(capability: int, on: bool) -> None:
    (GL.glEnable if on else GL.glDisable)(capability)
