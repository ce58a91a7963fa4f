"""What all geometry nodes share: from corners and lists of values to a Geometry.

A node is planned once for the lengths of its lists, which settles every index. The resulting
Maker then only gathers values, so it can run on every frame. An asset keeps its Makers, so they
are no closures, which could not be pickled.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from engine.geometry.polygons import Creases, face_normals, runs, triangulate, unit
from engine.geometry.vertices import Geometry, Mode
from engine.motion.arrays import Array, frozen

POINTS, NORMALS, COLORS, UVS = "vertices", "surface_normals", "surface_colors", "surface_uvs"
_NOUNS = {NORMALS: "normals", COLORS: "colours", UVS: "texture coordinates"}

Fields = Mapping[str, Any]
Values = Mapping[str, Array]
Report = Callable[[str], None]
Maker = Callable[[Values], Geometry]


@dataclass(eq=False)
class _Gather:
    """A Maker that gives each vertex its row of each list of values."""

    mode: Mode
    corners: Array
    indices: Array
    rows: dict[str, Array]
    uvs: Array | None
    sources: Array | None
    _latest: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """By name, a list and what was gathered from it, since most lists never change."""

    def __call__(self, values: Values, normals: Array | None = None) -> Geometry:
        return Geometry(
            self.mode,
            frozen(_single(values[POINTS]).take(self.corners, axis=0)),
            self.indices,
            self._spread(values, NORMALS, unit) if normals is None else _single(normals),
            self._spread(values, COLORS, _rgba),
            self._spread(values, UVS, np.asarray) if UVS in self.rows else self.uvs,
            self.sources,
        )

    def _spread(self, values: Values, name: str, convert: Callable[[Array], Array]) -> Array | None:
        if name not in self.rows:
            return None
        given, latest = values[name], self._latest.get(name)
        if latest is None or latest[0] is not given:
            gathered = frozen(_single(convert(given)).take(self.rows[name], 0))
            latest = self._latest[name] = given, gathered
        return latest[1]


def nothing(values: Values) -> Geometry:
    return geometry("triangles", np.zeros((0, 3)), np.zeros((0, 3)), np.zeros((0, 2)))


def geometry(mode: Mode, positions: Array, indices: Array, uvs: Array) -> Geometry:
    return Geometry(mode, _single(positions), frozen(indices.astype(np.uint32)), uvs=_single(uvs))


def default_uvs(points: Array) -> Array:
    """s runs from 0 to 1 along the longest side of the bounds, and t along the next, in scale."""
    low = points.min(axis=0)
    size = points.max(axis=0) - low
    axes = np.argsort(-size, kind="stable")[:2]
    uvs: Array = (points - low)[:, axes] / (size.max() or 1.0)
    return uvs


def checked_rows(rows: dict[str, Array], values: Values, report: Report) -> dict[str, Array]:
    """Of each corner's rows in the lists of normals, colours and uvs, those that can be used."""
    usable = {}
    for name, wanted in rows.items():
        count = len(values.get(name, ()))
        if not count:
            continue
        missing = (wanted < 0) | (wanted >= count)
        if not missing.any():
            usable[name] = wanted
        elif name == NORMALS:
            report(f"its {count} normals do not cover every face, so new ones are computed")
        else:
            report(f"its {count} {_NOUNS[name]} do not cover every vertex; the last one fills in")
            usable[name] = np.where(missing, count - 1, wanted)
    return usable


def plan_polygons(
    fields: Fields,
    points: Array,
    corners: Array,
    counts: Array,
    rows: dict[str, Array],
    crease: float,
    *,
    uvs: Array | None = None,
    welds: Array | None = None,
    sourced: bool = True,
) -> Maker:
    """`corners` are rows of `points`. `uvs` (the default mapping) is per corner, and so is
    `welds`, which is equal for corners that are shaded as one point."""
    if not len(counts):
        return nothing
    triangles, faces = triangulate(points.take(corners, axis=0), counts)
    if not fields.get("ccw", True):
        triangles = triangles[:, ::-1]
    smooth = NORMALS not in rows and crease > 0
    gather = _plan_vertices("triangles", points, corners, triangles, rows, uvs, sourced, smooth)
    if not smooth:
        return gather
    creases = Creases(corners if welds is None else welds, runs(counts)[0], crease)
    spans = np.asfortranarray(corners[triangles])
    return partial(_smooth_shaded, gather, creases, spans, faces, len(counts))


def _smooth_shaded(
    gather: _Gather, creases: Creases, spans: Array, faces: Array, count: int, values: Values
) -> Geometry:
    return gather(values, creases.normals(face_normals(values[POINTS], spans, faces, count)))


def plan_marks(
    mode: Mode, points: Array, corners: Array, indices: Array, rows: dict[str, Array]
) -> Maker:
    """Lines or points, whose `indices` are corner numbers."""
    if not len(indices):
        return nothing
    return _plan_vertices(mode, points, corners, indices, rows, None, True, False)


def _plan_vertices(
    mode: Mode,
    points: Array,
    corners: Array,
    indices: Array,
    rows: dict[str, Array],
    uvs: Array | None,
    sourced: bool,
    split: bool,
) -> _Gather:
    """One vertex per point if its corners agree in everything, or else one per corner."""
    if not split:
        example = np.full(len(points), -1)
        example[corners] = np.arange(len(corners))
        twins = example[corners]
        traits = [*rows.values(), *([] if uvs is None else [uvs])]
        if all(np.array_equal(trait[twins], trait) for trait in traits):
            used = example >= 0
            indices = (np.cumsum(used) - 1)[corners][indices]
            kept = example[used]
            corners, uvs = corners[kept], None if uvs is None else uvs[kept]
            rows = {name: each[kept] for name, each in rows.items()}
    indices = frozen(np.ascontiguousarray(indices, dtype=np.uint32))
    sources = frozen(corners.copy()) if sourced else None
    if UVS not in rows:
        uvs = _single(default_uvs(points).take(corners, axis=0) if uvs is None else uvs)
    return _Gather(mode, corners, indices, rows, uvs, sources)


def _rgba(colors: Array) -> Array:
    result = np.ones((len(colors), 4))
    result[:, : colors.shape[1]] = np.clip(colors, 0, 1)
    return result


def _single(array: Array) -> Array:
    return frozen(np.array(array, dtype=np.float32, order="C"))
