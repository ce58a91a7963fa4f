"""Remove jitter with a penalised spline (Eilers and Marx, 1996), fitted in time and not by index.

Its knots follow the window and not the keys, so the equations are banded and stay well conditioned
at any sampling rate. Only jerk is penalised, so steady motion and acceleration pass unchanged.
"""

from collections.abc import Callable

import numpy as np

from engine.errors import EngineError
from engine.motion import angles, quaternions, tangents
from engine.motion.arrays import Array, positive
from engine.motion.curve import Curve, is_rotation
from engine.motion.rekeying import held_components, rekeyed

Solver = Callable[[Array, Array], Array]

_CELLS_PER_WINDOW = 6
# A wave of 0.75 cycles per window keeps half its height.
_STIFFNESS = (_CELLS_PER_WINDOW / (2 * np.pi * 0.75)) ** 6
_JERK = (-1.0, 3.0, -3.0, 1.0)
_CUBIC_B_SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


def smooth_curve(curve: Curve, window: float) -> Curve:
    window = positive(window, "the smoothing window")
    try:
        from scipy.linalg import solveh_banded
    except ImportError:
        raise EngineError('smoothing needs scipy: pip install ".[smooth]"') from None

    times, space = curve.times, curve.space
    spans = np.diff(times)
    joined = (spans > 1e-37) & (spans <= window) & ~held_components(curve).any(axis=1)
    runs = np.concatenate([[0], np.cumsum(~joined)])
    # A parabola passes through any three keys, so they show no jitter.
    free = np.bincount(runs)[runs] > 3
    if not free.any():
        return curve

    def correction(series: Array) -> Array:
        return _correction(times[free], series, runs[free], window, solveh_banded)

    original = curve.values.reshape(len(times), -1)
    values = original.copy()
    if space in angles.ORDERS:
        turned = _turned(angles.from_euler_degrees(values[free], space), correction)
        values[free] = _nearest_angles(turned, space, values[free])
    elif is_rotation(curve):
        values[free] = _turned(quaternions.normalized(values[free]), correction)
    elif space == "direction":
        units = quaternions.normalized(curve.values[free])
        units += correction(units.reshape(len(units), -1)).reshape(units.shape)
        values[free] = quaternions.normalized(units).reshape(len(units), -1)
    else:
        values[free] += correction(values[free])
        if space is not None:
            values = np.clip(values, min(0, original.min()), max(1, original.max()))
    form = curve.form
    if "loop" in (form.before, form.after) and (original[0] == original[-1]).all():
        values[[0, -1]] = original[0]

    slopes = curve.details.slopes
    if slopes is not None:
        if space == "quaternion":
            signs = quaternions.consistent_signs(values)
            values, slopes = values * signs, slopes * signs[..., None]
        # Given slopes hold the jitter too.
        widths = np.append(spans * joined, 0)[:, None]
        secants = tangents.ratio(np.roll(values, -1, axis=0) - values, widths)
        fresh = tangents.catmull_rom(tangents.Neighbours.of(widths, secants))
        slopes = np.where(free[:, None, None] & np.isfinite(slopes), fresh[:, None], slopes)
    return rekeyed(curve, times, values, slopes=slopes)


def _turned(rotations: Array, correction: Callable[[Array], Array]) -> Array:
    """Smooth the running sum of the turns between keys, which knows no signs and no full circle."""
    turns = quaternions.multiply(quaternions.inverse(rotations[:-1]), rotations[1:])
    total = np.concatenate([np.zeros((1, 3)), quaternions.to_rotation_vector(turns).cumsum(axis=0)])
    return quaternions.multiply(rotations, quaternions.from_rotation_vector(correction(total)))


def _nearest_angles(rotations: Array, order: str, near: Array) -> Array:
    """Of all the Euler angles that give each rotation, those closest to `near`."""
    first = angles.to_euler_degrees(rotations, order)
    second = 180 + first * [-1 if axis == order[1] else 1 for axis in "xyz"]
    one, other = ((each - near + 180) % 360 - 180 for each in (first, second))
    closer = quaternions.dot(one, one) <= quaternions.dot(other, other)
    nearest: Array = near + np.where(closer, one, other)
    return nearest


def _correction(times: Array, series: Array, runs: Array, window: float, solve: Solver) -> Array:
    """What to add to a (k, width) series to smooth it. Each run of keys is fitted by itself."""
    _, firsts, run, counts = np.unique(
        runs, return_index=True, return_inverse=True, return_counts=True
    )
    lasts = firsts + counts - 1
    durations = times[lasts] - times[firsts]
    along = (times - times[firsts][run]) / durations[run]
    # Without its chord, a run far from the origin is fitted as exactly as one near it.
    series = series - series[firsts][run] - along[:, None] * (series[lasts] - series[firsts])[run]

    cells = np.ceil(durations / window * _CELLS_PER_WINDOW).astype(np.intp)
    ends = np.cumsum(cells + 3)
    size = int(ends[-1])
    place = along * cells[run]
    cell = np.minimum(place.astype(np.intp), cells[run] - 1)
    basis = _CUBIC_B_SPLINE @ np.vander(place - cell, 4, increasing=True).T
    column = cell + (ends - cells - 3)[run]

    # A key counts for the cells around it, so the window means the same at every rate.
    steps = np.maximum(np.diff(place, prepend=0, append=0), 0)
    reach = np.convolve(steps[:-1] + steps[1:], np.full(5, 0.1))[2:-2]
    penalty = np.full(size, _STIFFNESS)
    penalty[(ends[:, None] - [1, 2, 3]).ravel()] = 0
    bands, right = np.zeros((4, size)), np.zeros((size, series.shape[1]))
    for i in range(4):
        weighted = reach * basis[i]
        for j in range(i, 4):
            bands[3 + i - j] += np.bincount(column + j, weighted * basis[j], size)
            bands[3 + i - j, j:] += _JERK[i] * _JERK[j] * penalty[: size - j]
        for component, values in enumerate(series.T):
            right[:, component] += np.bincount(column + i, weighted * values, size)
    # Keys bunched at two instants would leave the parabola between them undecided.
    bands[3] += 1e-11
    fitted = solve(bands, right)
    change: Array = sum(basis[i, :, None] * fitted[column + i] for i in range(4)) - series
    return change
