"""A Geometry's polygons as triangles, with one piece for each material."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.records import Record
from engine.geometry.polygons import runs, triangulate, unit
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array, frozen
from engine.motion.colors import from_linear_light

_BY_POINT = ("ByVertice", "ByVertex", "ByControlPoint")


class Polygons:
    """A *point* is one of the file's vertices, and a *corner* is a polygon's use of one."""

    def __init__(self, document: Document, source: Object) -> None:
        self._document, self._source = document, source
        self.points = source.record.floats("Vertices", 3)
        stored = source.record.integers("PolygonVertexIndex")
        # The last corner of each polygon is stored as -1 - its point.
        self._corners = np.where(stored < 0, ~stored, stored).astype(np.intp)
        ends = np.flatnonzero(stored < 0)
        ends = np.append(ends, len(stored) - 1) if len(stored) and stored[-1] >= 0 else ends
        self._counts = np.diff(ends, prepend=-1)
        if self._corners.max(initial=-1) >= len(self.points):
            raise source.error(
                f"has a polygon that uses vertex {self._corners.max()}, of only {len(self.points)}"
            )
        document.spend(len(self.points) + len(stored), source)

    def pieces(self, matrix: Array, uv_set: str) -> Iterator[tuple[int, Geometry]]:
        """Each material's number and triangles, moved by `matrix`. `sources` are the points."""
        record = self._source.record
        sets = record.all("LayerElementUV")
        uv_layer = next((each for each in sets if each.text("Name") == uv_set), None)
        layers = {
            "normals": self._layer(record.child("LayerElementNormal"), "Normals", 3),
            "uvs": self._layer(uv_layer or record.child("LayerElementUV"), "UV", 2),
            "colors": self._layer(record.child("LayerElementColor"), "Colors", 4),
        }
        present = {name: layer for name, layer in layers.items() if layer is not None}
        vertices, corners = _welded(self._corners, len(self.points), list(present.values()))
        arrays: dict[str, Any] = {name: layer[corners] for name, layer in present.items()}
        linear = matrix[:3, :3]
        handedness = np.sign(np.linalg.det(linear))
        if "normals" in arrays:
            cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]) * handedness
            arrays["normals"] = unit(arrays["normals"] @ cofactors.T)
        if "colors" in arrays:
            colors = arrays["colors"].clip(0, 1)
            arrays["colors"] = np.column_stack([from_linear_light(colors[:, :3]), colors[:, 3]])
        sources = self._corners[corners]
        arrays["positions"] = (self.points @ linear.T + matrix[:3, 3])[sources]
        if not np.abs(arrays["positions"]).max(initial=0) < 1e30:
            raise self._source.error("is too large")
        arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
        triangles, faces = self._triangles()
        indices = vertices[triangles[:, ::-1] if handedness < 0 else triangles]
        whole = Geometry("triangles", indices=indices, sources=sources, **arrays)
        materials = self._materials()[faces]
        for number in np.unique(materials).tolist():
            yield number, _part(whole, materials == number)

    def _triangles(self) -> tuple[Array, Array]:
        """(t, 3) corners, and the polygon of each."""
        if (self._counts == 3).all():
            return np.arange(len(self._corners)).reshape(-1, 3), np.arange(len(self._counts))
        if not (drawn := self._counts > 2).all():
            self._document.skip(f"the loose points and edges of {self._source} are not drawn")
        kept = np.flatnonzero(np.repeat(drawn, self._counts))
        triangles, faces = triangulate(self.points[self._corners[kept]], self._counts[drawn])
        return kept[triangles], np.flatnonzero(drawn)[faces]

    def _materials(self) -> Array:
        layer = self._source.record.child("LayerElementMaterial")
        numbers = layer.integers("Materials")
        by_polygon = layer.text("MappingInformationType") == "ByPolygon"
        if by_polygon and len(numbers) >= len(self._counts):
            return numbers
        return np.full(len(self._counts), numbers[0] if len(numbers) else 0)

    def _layer(self, layer: Record, name: str, width: int) -> Array | None:
        """(corners, width) float32, or None if it is missing or cannot be used."""
        values, mapping = layer.array(name), layer.text("MappingInformationType")
        if not len(values) or not len(self._corners):
            return None
        values = values[: len(values) // width * width].reshape(-1, width).astype(np.float32)
        if not np.isfinite(values).all():
            self._document.skip(f"the {name} of {self._source} that are not finite are read as 0")
            values = np.nan_to_num(values, posinf=0, neginf=0)
        rows = np.arange(len(self._corners))
        if mapping in _BY_POINT:
            rows = self._corners
        elif mapping != "ByPolygonVertex":
            rows = runs(self._counts)[0] * (mapping == "ByPolygon")
        lookup = layer.integers(f"{name}Index" if name != "Colors" else "ColorIndex")
        if len(lookup) and layer.text("ReferenceInformationType") != "Direct":
            # A corner without a value has the index -1.
            rows = lookup[rows].clip(0) if rows.max() < len(lookup) else np.array([len(values)])
        if rows.max() >= len(values):
            self._document.skip(f"the {name} of {self._source} are left out, as there are too few")
            return None
        return values.take(rows, axis=0)


def _welded(points: Array, count: int, layers: list[Array]) -> tuple[Array, Array]:
    """Each corner's vertex, and one corner for each vertex. Corners that are alike share one.

    Most corners are like the first at their point, so only the others need be sorted.
    """
    firsts = np.full(count, -1)
    firsts[points[::-1]] = np.arange(len(points))[::-1]
    chosen, differ = firsts[points], np.zeros(len(points), bool)
    for layer in layers:
        for column in (layer != layer.take(chosen, axis=0)).T:
            differ |= column
    if differ.any():
        others = np.flatnonzero(differ)
        labels = points[others, None].astype(np.uint32).view(np.float32)
        rows = np.hstack([labels, *(layer[others] for layer in layers)])
        keys = rows.view(f"V{rows.shape[1] * 4}").ravel()
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        chosen[others] = others[first[inverse]]
    own = chosen == np.arange(len(points))
    return (np.cumsum(own) - 1)[chosen], np.flatnonzero(own)


def _part(whole: Geometry, kept: Array) -> Geometry:
    """Some of the triangles, with only the vertices that they use."""
    indices, used = whole.indices[kept], np.zeros(len(whole.positions), bool)
    used[indices] = True
    arrays: dict[str, Any] = {
        k: frozen(x[used])
        for k, x in vars(whole).items()
        if k != "indices" and isinstance(x, np.ndarray)
    }
    return replace(
        whole, indices=frozen((np.cumsum(used) - 1)[indices].astype(np.uint32)), **arrays
    )
