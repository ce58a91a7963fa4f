"""X3D's 2D geometry, which lies in the plane z = 0 and faces +Z."""

import math

import numpy as np

from engine.formats.vrml.meshes import Fields, geometry
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array

_SIDES = 64
_TURN = 2 * math.pi


def arc(fields: Fields) -> Geometry:
    return _line(fields["radius"] * _arc(fields["startAngle"], fields["endAngle"]))


def closed_arc(fields: Fields) -> Geometry:
    rim = _arc(fields["startAngle"], fields["endAngle"])
    if fields["closureType"].upper() != "CHORD":
        rim = np.concatenate([np.zeros((1, 2)), rim])
    return _face(fields["radius"] * rim, _fan(len(rim)), (rim + 1) / 2)


def circle(fields: Fields) -> Geometry:
    return _line(fields["radius"] * _arc(0, 0))


def disk(fields: Fields) -> Geometry:
    inner, outer = sorted((abs(fields["innerRadius"]), abs(fields["outerRadius"])))
    rim = _arc(0, 0)[:-1]
    if inner == outer:
        return _line(outer * _arc(0, 0))
    if inner == 0:
        return _face(outer * rim, _fan(_SIDES), (rim + 1) / 2)
    points = np.concatenate([inner * rim, outer * rim])
    this = np.arange(_SIDES)
    beside = np.roll(this, -1)
    halves = [this, this + _SIDES, beside + _SIDES, this, beside + _SIDES, beside]
    return _face(points, np.stack(halves, axis=1).reshape(-1, 3), (points / outer + 1) / 2)


def polyline(fields: Fields) -> Geometry:
    return _line(np.reshape(fields["lineSegments"], (-1, 2)))


def dots(fields: Fields) -> Geometry:
    points = np.reshape(fields["point"], (-1, 2))
    return geometry("points", _in_space(points), np.arange(len(points))[:, None], 0 * points)


def rectangle(fields: Fields) -> Geometry:
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    return _face((uvs - 0.5) * np.abs(fields["size"]), _fan(4), uvs)


def triangles(fields: Fields) -> Geometry:
    points = np.reshape(fields["vertices"], (-1, 2))
    points = points[: len(points) // 3 * 3]
    uvs = points
    if len(points):
        uvs = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1.0)
    return _face(points, np.arange(len(points)).reshape(-1, 3), uvs)


def _arc(start: float, end: float) -> Array:
    """Points of the unit circle, counter-clockwise. Equal angles give all of it."""
    span = (end - start) % _TURN
    if span < 1e-4:
        span = _TURN
    angles = start + np.linspace(0, span, max(math.ceil(_SIDES * span / _TURN), 2) + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _fan(count: int) -> Array:
    later = np.arange(2, count)
    return np.stack([0 * later, later - 1, later], axis=1)


def _line(points: Array) -> Geometry:
    later = np.arange(1, len(points))
    return geometry("lines", _in_space(points), np.stack([later - 1, later], axis=1), 0 * points)


def _face(points: Array, indices: Array, uvs: Array) -> Geometry:
    return geometry("triangles", _in_space(points), indices, uvs)


def _in_space(points: Array) -> Array:
    return np.pad(points, ((0, 0), (0, 1)))
