"""Draws runs of instances, for whichever pass asks."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from OpenGL import GL

from engine.geometry.texture import Texture
from engine.graphics.cache import GpuCache
from engine.graphics.deformers import PoseBuffer
from engine.graphics.frame import Batch
from engine.graphics.instances import ATTRIBUTE_WIDTHS
from engine.graphics.meshes import MeshCache, point_attributes, upload
from engine.graphics.ordering import Run
from engine.graphics.programs import SAMPLERS, Program
from engine.graphics.textures import GpuTexture
from engine.motion.arrays import Array


class Painter:
    """Keeps meshes and textures on the GPU. Blending, depth and stencil are the pass's to set."""

    def __init__(self, program: Callable[..., Program]) -> None:
        self.textures = GpuCache(GpuTexture)
        self._solid_textures = GpuCache(partial(GpuTexture, solid=True))
        self._meshes = MeshCache()
        self._program = program
        self._records, self._no_vertices = GL.glGenBuffers(1), GL.glGenVertexArrays(1)
        self._pixel_ratio = 1.0

    def begin(self, runs: Sequence[Run], pixel_ratio: float) -> None:
        """Start a frame that holds these runs."""
        self._meshes.sweep()
        self.textures.sweep()
        self._solid_textures.sweep()
        self._pixel_ratio = pixel_ratio
        if deformed := [run.batch for run in runs if run.batch.is_deformed]:
            self._poses.load(deformed)

    def load(self, records: Array) -> None:
        """Give the records that the next runs refer to."""
        upload(GL.GL_ARRAY_BUFFER, self._records, records, GL.GL_STREAM_DRAW)

    def draw(self, run: Run, defines: Sequence[str], *, sides: int = 1, solidity: int = 0) -> None:
        """With two `sides`, each instance comes twice: its inside, and then its outside.

        A `solidity` of 1 draws only the opaque texels, and -1 only the others.
        """
        batch, style = run.batch, run.batch.style
        if run.impostors:
            self._program_for("impostors", batch, defines)
            GL.glBindVertexArray(self._no_vertices)
            self._point_at_records(run, sides)
            GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, run.count * sides)
        elif batch.geometry.mode == "triangles":
            program = self._program_for("triangles", batch, defines)
            program.use(double_sided=style.double_sided, twice=sides == 2)
            if batch.textures:
                self._bind_textures(batch, program)
                program.use(solidity=solidity)
            self._draw_mesh(run, sides)
        elif (radius := style.pixels * self._pixel_ratio / 2) > 0:
            margin = 0.5 if batch.geometry.mode == "points" else 0
            self._program_for("strokes", batch, defines).use(radius=radius, margin=margin)
            self._draw_mesh(run, 1)

    @cached_property
    def _poses(self) -> PoseBuffer:
        return PoseBuffer()

    def _program_for(self, name: str, batch: Batch, defines: Sequence[str]) -> Program:
        """In use, and told the batch's style and where its poses are."""
        style = batch.style
        own = {
            "CLASSIC": style.classic,
            "UNLIT": style.unlit and name != "strokes",
            "DEFORMED": batch.is_deformed,
            "SOLID": style.cutoff is not None,
            "CUTS": (style.cutoff or 0) > 0,
            "SHINY": batch.is_shiny,
            "TRANSMITS": batch.transmits,
            **{f"HAS_{sampler.upper()}": True for sampler in batch.textures},
        }
        program = self._program(name, *defines, *(each for each, wanted in own.items() if wanted))
        program.use(cutoff=style.cutoff or 0, transmission=style.transmission)
        if batch.is_deformed:
            program.set_integers(**self._poses.uniforms(batch))
        return program

    def _bind_textures(self, batch: Batch, program: Program) -> None:
        style = batch.style
        opaque = style.cutoff is not None and style.cutoff <= 0
        # Making a copy binds it, so the first unit is filled last.
        for sampler, texture in reversed(batch.textures.items()):
            solid = texture.translucent and (opaque or sampler != "picture")
            cached = self._solid_textures if solid else self.textures
            cached.of(texture).bind(texture.edges, SAMPLERS.index(sampler))
            program.use(**{f"{sampler}_transform": _uv_transform(texture, batch)})
        program.use(
            picture_replaces=style.classic and style.texture is not None and not style.texture.grey,
            normal_scale=style.normal_scale,
            occlusion_strength=style.occlusion_strength,
        )

    def _draw_mesh(self, run: Run, sides: int) -> None:
        batch = run.batch
        mesh = self._meshes.mesh(batch.geometry, batch.transient)
        mesh.bind(batch.geometry, batch.positions)
        self._point_at_records(run, sides)
        GL.glDrawElementsInstanced(
            GL.GL_TRIANGLES, mesh.index_count, GL.GL_UNSIGNED_INT, None, run.count * sides
        )

    def _point_at_records(self, run: Run, sides: int) -> None:
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._records)
        point_attributes(0, ATTRIBUTE_WIDTHS, run.first, divisor=sides)


def _uv_transform(texture: Texture, batch: Batch) -> Array:
    """The texture's transform, with the number of its set of coordinates in the last corner."""
    matrix = np.diag([1.0, 1.0, texture.uv_set])
    if texture.transform is not None:
        matrix[:2] = texture.transform.matrix()
    elif batch.uv_transform is not None:
        matrix[:2] = batch.uv_transform
    return matrix
