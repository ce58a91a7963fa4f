"""Geometry made of a Coordinate node's points: faces, lines and dots."""

import math

import numpy as np

from engine.formats.vrml.meshes import (
    COLORS,
    NORMALS,
    POINTS,
    UVS,
    Fields,
    Maker,
    Report,
    Values,
    checked_rows,
    plan_marks,
    plan_polygons,
)
from engine.geometry.polygons import runs, starts_of
from engine.motion.arrays import Array

_INDEXING = {
    COLORS: ("colorIndex", "colorPerVertex"),
    NORMALS: ("normalIndex", "normalPerVertex"),
    UVS: ("texCoordIndex", ""),
}


def plan_face_set(fields: Fields, values: Values, report: Report) -> Maker:
    corners, counts, rows = _indexed(fields, values, report, 3, "faces")
    # Explicit normals that turn out unusable leave the crease angle in charge.
    crease = fields.get("creaseAngle", 0.0)
    return plan_polygons(fields, values[POINTS], corners, counts, rows, crease)


def plan_indexed_lines(fields: Fields, values: Values, report: Report) -> Maker:
    corners, counts, rows = _indexed(fields, values, report, 2, "lines")
    return plan_marks("lines", values[POINTS], corners, _segments(counts), rows)


def plan_lines(fields: Fields, values: Values, report: Report) -> Maker:
    counts = _counted(fields, "vertexCount", len(values[POINTS]), report)
    corners = np.arange(counts.sum())
    rows = checked_rows({COLORS: corners}, values, report)
    return plan_marks("lines", values[POINTS], corners, _segments(counts), rows)


def plan_points(fields: Fields, values: Values, report: Report) -> Maker:
    corners = np.arange(len(values[POINTS]))
    rows = checked_rows({COLORS: corners}, values, report)
    return plan_marks("points", values[POINTS], corners, corners[:, None], rows)


def plan_regular(kind: str, fields: Fields, values: Values, report: Report) -> Maker:
    """X3D's sets of triangles, quads, strips and fans, where `kind` is the node's type."""
    points = values[POINTS]
    indexed = kind.startswith("Indexed")
    index = _integers(fields, "index") if indexed else np.arange(len(points))
    if "Strip" in kind or "Fan" in kind:
        if indexed:
            places, counts = _split(index)
            index = index[places]
        else:
            field = "stripCount" if "Strip" in kind else "fanCount"
            counts = _counted(fields, field, len(points), report)
        groups, step = runs(np.maximum(counts - 2, 0))
        if "Fan" in kind:
            offsets = [0 * step, step + 1, step + 2]
        else:
            offsets = [step + step % 2, step + 1 - step % 2, step + 2]
        polygons = index[starts_of(counts)[groups, None] + np.stack(offsets, axis=1)]
    else:
        sides = 4 if "Quad" in kind else 3
        if len(index) % sides:
            report(f"its {len(index)} vertices are no multiple of {sides}; the last are left out")
        polygons = index[: len(index) // sides * sides].reshape(-1, sides)
        groups = np.arange(len(polygons))

    sound = ((polygons >= 0) & (polygons < len(points))).all(axis=1)
    _report_strays(~sound, "faces", len(points), report)
    corners, sides = polygons[sound].ravel(), polygons.shape[1]
    rows = {}
    for name, (_, per_vertex) in _INDEXING.items():
        if fields.get(per_vertex, True):
            rows[name] = corners
        else:
            # Files give one value per triangle, or one for a whole strip or fan.
            each = len(values.get(name, ())) >= len(polygons)
            rows[name] = np.repeat(np.flatnonzero(sound) if each else groups[sound], sides)
    crease = math.pi if fields.get("normalPerVertex", True) else 0.0
    rows = checked_rows(rows, values, report)
    return plan_polygons(fields, points, corners, np.full(sound.sum(), sides), rows, crease)


def _indexed(
    fields: Fields, values: Values, report: Report, least: int, noun: str
) -> tuple[Array, Array, dict[str, Array]]:
    """The corners, counts and rows of the runs of coordIndex that can be drawn."""
    index = _integers(fields, "coordIndex")
    places, counts = _split(index)
    owners = runs(counts)[0]
    strays = np.bincount(owners[index[places] >= len(values[POINTS])], minlength=len(counts)) > 0
    _report_strays(strays, noun, len(values[POINTS]), report)
    sound = ~strays & (counts >= least)
    places, owners = places[sound[owners]], owners[sound[owners]]
    corners = index[places]
    rows = {}
    for name, (field, per_vertex) in _INDEXING.items():
        if name in values and (name == COLORS or noun == "faces"):
            own, by_vertex = _integers(fields, field), fields.get(per_vertex, True)
            if len(own):
                rows[name] = np.append(own, -1).take(places if by_vertex else owners, mode="clip")
            else:
                rows[name] = corners if by_vertex else owners
    return corners, counts[sound], checked_rows(rows, values, report)


def _split(index: Array) -> tuple[Array, Array]:
    """Where the items between the -1s stand, and the length of each run that has any."""
    ends = np.append(np.flatnonzero(index < 0), len(index))
    counts = np.diff(ends, prepend=-1) - 1
    return np.flatnonzero(index >= 0), counts[counts > 0]


def _counted(fields: Fields, field: str, available: int, report: Report) -> Array:
    """The run lengths in `field`, cut to the points that there are."""
    asked = _integers(fields, field)
    ends = np.minimum(np.cumsum(np.clip(asked, 0, available)), available)
    counts = np.diff(ends, prepend=0)
    if available and not np.array_equal(counts, asked):
        report(f"{field} does not fit its {available} points; what they cover is drawn")
    return np.asarray(counts)


def _report_strays(strays: Array, noun: str, available: int, report: Report) -> None:
    # An empty Coordinate is normal: an interpolator fills it.
    if available and strays.any():
        report(
            f"{strays.sum()} of its {noun} use more than its {available} points and are left out"
        )


def _segments(counts: Array) -> Array:
    later = np.flatnonzero(runs(counts)[1])
    return np.stack([later - 1, later], axis=1)


def _integers(fields: Fields, field: str) -> Array:
    return np.asarray(fields.get(field, ()), dtype=np.int64).ravel()
