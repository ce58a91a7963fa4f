"""A SplinePath as the curves of a track."""

import numpy as np

from engine.components.path import SplinePath
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve
from engine.motion.segments import Segments

_TOLERANCE = 1e-5


def path_curves(path: SplinePath) -> dict[str, Curve]:
    spline, distance = path.spline, path.distance
    if distance is None:
        curves = {"translation": _from_cells(spline.arc_length_table.cells, path.duration, None)}
        if path.frames is not None:
            curves["rotation"] = _from_cells(path.frames.cells, path.duration, "quaternion")
        return curves
    times = np.union1d(np.linspace(0, path.duration, 257), np.maximum(distance.times, 0))
    size = _TOLERANCE * spline.length
    curves = {
        "translation": bake(lambda t: spline.point_at(distance(t) / spline.length), times, size)
    }
    if path.orient:
        curves["rotation"] = bake(
            lambda t: path.rotation_at(distance(t) / spline.length), times, _TOLERANCE, "quaternion"
        )
    return curves


def _from_cells(cells: Segments, duration: float, space: str | None) -> Curve:
    """At constant speed a path's cells are cubics in time. Each has two keys, for the corners."""
    edges, rates = cells.starts[1:-1] * duration, cells.rates[1:-2, None] / duration
    a, b, c, d = cells.coefficients[1:-2].reshape(len(rates), 4, -1).swapaxes(0, 1)

    def paired(first: Array, second: Array) -> Array:
        return np.stack([first, second], axis=1).reshape(-1, *first.shape[1:])

    slopes = paired(b * rates, (b + 2 * c + 3 * d) * rates)
    times, values = paired(edges[:-1], edges[1:]), paired(a, a + b + c + d)
    return Curve(times, values, "hermite", slopes=slopes, space=space)


def progress_of(path: SplinePath) -> Curve:
    """Distance against time, with the keys that the path was written with."""
    return path.distance or Curve([0, path.duration], [0, path.spline.length])
