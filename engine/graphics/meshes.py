"""Geometry on the GPU, kept for as long as the Geometry lives."""

import ctypes
from collections.abc import Sequence

import numpy as np
from OpenGL import GL

from engine.geometry.primitives import vertex_normals
from engine.geometry.vertices import Geometry
from engine.graphics.cache import GpuCache
from engine.graphics.deformers import TexelBuffer, rigging_of
from engine.graphics.instances import ATTRIBUTE_WIDTHS
from engine.motion.arrays import Array

# A position, a colour, a normal, two places on textures and a tangent. A stroke has in place of
# the last three its other end, and the numbers of the vertices at both ends.
_VERTEX_FIELDS = (3, 4, 3, 4, 4)
_STROKE_FIELDS = (3, 4, 3, 2)


def upload(target: int, buffer: int, data: Array, usage: int) -> None:
    """Bind `buffer` and replace its contents."""
    GL.glBindBuffer(target, buffer)
    GL.glBufferData(target, data.nbytes, np.ascontiguousarray(data), usage)


def point_attributes(location: int, fields: Sequence[int], first: int, divisor: int) -> None:
    """Feed the attributes from `location` on with the bound buffer's rows, from row `first`."""
    stride = 4 * sum(fields)
    offset = first * stride
    for index, size in enumerate(fields, location):
        GL.glEnableVertexAttribArray(index)
        GL.glVertexAttribPointer(index, size, GL.GL_FLOAT, False, stride, ctypes.c_void_p(offset))
        GL.glVertexAttribDivisor(index, divisor)
        offset += 4 * size


class GpuMesh:
    """The buffers of one Geometry, as triangles whatever its mode."""

    def __init__(self, geometry: Geometry) -> None:
        self._vertex_array = GL.glGenVertexArrays(1)
        self._vertices, self._indices = GL.glGenBuffers(2)
        self._rigging: TexelBuffer | None = None
        self.load(geometry, GL.GL_STATIC_DRAW)

    def load(self, geometry: Geometry, usage: int) -> None:
        """Replace what the buffers hold."""
        self._at_rest = True
        indices = _triangles(geometry)
        self.index_count = indices.size
        GL.glBindVertexArray(self._vertex_array)
        upload(GL.GL_ELEMENT_ARRAY_BUFFER, self._indices, indices, usage)
        upload(GL.GL_ARRAY_BUFFER, self._vertices, _vertices(geometry, None), usage)
        # A pooled mesh may have held another mode before.
        GL.glDisableVertexAttribArray(len(ATTRIBUTE_WIDTHS) + len(_STROKE_FIELDS))
        fields = _VERTEX_FIELDS if geometry.mode == "triangles" else _STROKE_FIELDS
        point_attributes(len(ATTRIBUTE_WIDTHS), fields, 0, divisor=0)
        if geometry.joints is not None or geometry.morphs is not None:
            self._rigging = self._rigging or TexelBuffer("rigging")
            self._rigging.load(rigging_of(geometry), usage)

    def bind(self, geometry: Geometry, positions: Array | None) -> None:
        """Make ready to draw, with `positions`, if given, in place of the geometry's own."""
        GL.glBindVertexArray(self._vertex_array)
        if positions is not None or not self._at_rest:
            vertices = _vertices(geometry, positions)
            upload(GL.GL_ARRAY_BUFFER, self._vertices, vertices, GL.GL_STREAM_DRAW)
        self._at_rest = positions is None
        if self._rigging is not None:
            self._rigging.bind()

    def delete(self) -> None:
        if self._rigging is not None:
            self._rigging.delete()
        GL.glDeleteVertexArrays(1, [self._vertex_array])
        GL.glDeleteBuffers(2, [self._vertices, self._indices])


class MeshCache:
    """One GpuMesh for each living Geometry that has been drawn, and a pool for transient ones."""

    def __init__(self) -> None:
        self._lasting = GpuCache(GpuMesh)
        self._transient: dict[Geometry, GpuMesh] = {}
        self._spare: list[GpuMesh] = []

    def mesh(self, geometry: Geometry, transient: bool = False) -> GpuMesh:
        if not transient:
            return self._lasting.of(geometry)
        if geometry not in self._transient:
            if self._spare:
                self._transient[geometry] = self._spare.pop()
                self._transient[geometry].load(geometry, GL.GL_STREAM_DRAW)
            else:
                self._transient[geometry] = GpuMesh(geometry)
        return self._transient[geometry]

    def sweep(self) -> None:
        """Between frames: free what has died or went unused, and take back what was lent."""
        self._lasting.sweep()
        for mesh in self._spare:
            mesh.delete()
        self._spare = list(self._transient.values())[::-1]
        self._transient.clear()


def _triangles(geometry: Geometry) -> Array:
    if geometry.mode == "triangles":
        return geometry.indices.astype(np.uint32, copy=False)
    firsts = 4 * np.arange(len(geometry.indices), dtype=np.uint32)
    return firsts[:, None] + np.array([0, 1, 2, 2, 1, 3], np.uint32)


def _vertices(geometry: Geometry, animated: Array | None) -> Array:
    positions = geometry.positions if animated is None else animated
    colors = np.ones((len(positions), 4)) if geometry.colors is None else geometry.colors
    if geometry.mode != "triangles":
        # Four corners per stroke, which alternate between its start and its end.
        corners = geometry.indices[:, [0, -1, 0, -1]].ravel()
        starts, ends = (np.repeat(geometry.indices[:, end], 4) for end in (0, -1))
        columns = [positions[starts], colors[corners], positions[ends], np.c_[starts, ends]]
        return np.concatenate(columns, axis=1, dtype=np.float32)
    if geometry.normals is None:
        columns = [positions, colors, np.zeros_like(positions)]  # The shader finds flat normals.
    elif animated is None:
        columns = [positions, colors, geometry.normals]
    else:
        columns = [positions, colors, vertex_normals(positions, geometry.indices)]
    none = np.zeros((len(positions), 4), np.float32)
    uvs = none[:, :2] if geometry.uvs is None else geometry.uvs
    columns += [uvs, uvs if geometry.second_uvs is None else geometry.second_uvs]
    # The shader derives tangents where there are none.
    columns.append(none if geometry.tangents is None or animated is not None else geometry.tangents)
    return np.concatenate(columns, axis=1, dtype=np.float32)
