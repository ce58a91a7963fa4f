"""Geometry whose points form rows and columns: Extrusion and ElevationGrid."""

from functools import partial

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
    nothing,
    plan_polygons,
)
from engine.geometry.sweeps import is_closed, sweep
from engine.geometry.vertices import Geometry
from engine.limits import check_limit
from engine.motion.arrays import Array

HEIGHT, SPINE, SECTION = "surface_height", "surface_spine", "surface_cross_section"
SCALE, ORIENTATION = "surface_scale", "surface_orientation"

CORNERS_PER_POINT = 6


def plan_elevation(fields: Fields, values: Values, report: Report) -> Maker:
    columns, declared = int(fields["xDimension"]), int(fields["zDimension"])
    if columns < 2 or declared < 2:
        return nothing
    count = len(values[HEIGHT])
    rows = min(declared, count // columns)
    if 0 < count < columns * declared:
        report(f"{count} heights are too few for {columns} by {declared}; full rows are drawn")
    if rows < 2:
        return nothing
    z, x = np.divmod(np.arange(rows * columns), columns)
    spacing = np.clip([fields["xSpacing"], 0, fields["zSpacing"]], -1e18, 1e18)
    level = np.stack([x, 0 * x, z], axis=1) * np.nan_to_num(spacing)
    corners = _quads(rows, columns)[:, [0, 3, 2, 1]].ravel()
    faces = np.arange(len(corners)) // 4
    lists = {
        COLORS: corners if fields["colorPerVertex"] else faces,
        NORMALS: corners if fields["normalPerVertex"] else faces,
        UVS: corners,
    }
    polygons = plan_polygons(
        fields,
        level,
        corners,
        np.full(len(corners) // 4, 4),
        checked_rows(lists, values, report),
        fields["creaseAngle"],
        uvs=np.stack([x / (columns - 1), z / (declared - 1)], axis=1)[corners],
        sourced=False,
    )
    return partial(_elevated, polygons, level)


def _elevated(polygons: Maker, level: Array, values: Values) -> Geometry:
    points = level.copy()
    points[:, 1] = values[HEIGHT][: len(points)]
    return polygons({**values, POINTS: points})


def plan_extrusion(fields: Fields, values: Values, report: Report) -> Maker:
    spine, section = values[SPINE], values[SECTION]
    rows, columns = len(spine), len(section)
    if rows < 2 or columns < 2:
        return nothing
    # Routes can lengthen both lists after the file has been read.
    what = f"{fields['place']}: an Extrusion of {rows} sections of {columns} points"
    check_limit("elements", CORNERS_PER_POINT * rows * columns, what)
    for name, field in ((SCALE, "scale"), (ORIENTATION, "orientation")):
        if 1 < len(values[name]) < rows:
            report(f"{field} has too few values for {rows} spine points; the last one fills in")

    row, column = np.divmod(np.arange(rows * columns), columns)
    sides = _quads(rows, columns).ravel()
    seams = np.arange(rows * columns).reshape(rows, columns)
    if is_closed(section):
        seams[:, -1] = seams[:, 0]
    rings = _swept(values)
    if is_closed(spine) and np.allclose(rings[0], rings[-1], 0, 1e-4 * np.ptp(rings)):
        seams[-1] = seams[0]
    corners, welds, counts = [sides], [seams.ravel()[sides]], [4] * (len(sides) // 4)
    uvs = [np.stack([_progress(section)[column], _progress(spine)[row]], axis=1)[sides]]

    rim = np.arange(columns - is_closed(section))
    flat = (section - section.min(axis=0)) / (np.ptp(section, axis=0).max() or 1.0)
    for cap, order, first in (("beginCap", rim[::-1], 0), ("endCap", rim, (rows - 1) * columns)):
        if fields[cap] and len(rim) > 2:
            corners.append(first + order)
            welds.append(rows * columns + first + order)
            uvs.append(flat[order])
            counts.append(len(rim))

    # Faces are cut up on a straight copy, which no scale of zero or later bend can spoil.
    straight = np.stack([section[column, 0], row, section[column, 1]], axis=1)
    polygons = plan_polygons(
        fields,
        straight,
        np.concatenate(corners),
        np.array(counts),
        {},
        fields["creaseAngle"],
        uvs=np.concatenate(uvs),
        welds=np.concatenate(welds),
        sourced=False,
    )
    return partial(_extruded, polygons)


def _extruded(polygons: Maker, values: Values) -> Geometry:
    return polygons({POINTS: _swept(values).reshape(-1, 3)})


def _swept(values: Values) -> Array:
    rows = len(values[SPINE])
    scales = _per_row(values[SCALE], rows, (1, 1))
    turns = _per_row(values[ORIENTATION], rows, (0, 0, 0, 1))
    return sweep(values[SPINE], values[SECTION], scales, turns)


def _quads(rows: int, columns: int) -> Array:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    corners: Array = first + np.array([0, 1, columns + 1, columns])
    return corners


def _per_row(given: Array, rows: int, default: tuple[int, ...]) -> Array:
    listed = given if len(given) else np.array([default], dtype=np.float64)
    return listed.take(np.arange(rows), axis=0, mode="clip")


def _progress(points: Array) -> Array:
    """How far along a polyline each point lies, from 0 to 1."""
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    return lengths / lengths[-1] if lengths[-1] else np.linspace(0, 1, len(points))
