"""One attribute's motion on its own clock, as segments that can be measured from either end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.motion import easing_kernels, quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve, is_rotation
from engine.motion.easing import Kernel, bezier_parameter
from engine.motion.forms import Form, evaluate
from engine.motion.splicing import SAME_TIME

_STEP = 1e-4
_FLOAT32_NOISE, _BAKING_NOISE, _UNSEEN_LENGTH = 1e-6, 2e-5, 1e-4
_UNSEEN_DEGREES = 0.1


def lengths(vectors: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return norms


class Motion:
    """A curve, or the masked curves that make up one timeline. Rotations are measured in degrees.

    Segment `i` runs from `keys[i]` to `keys[i + 1]`; keys at one time count as one.
    """

    def __init__(self, curves: Sequence[Curve]) -> None:
        self.curves, self.rotation = curves, is_rotation(curves[0])
        self.spliced = curves[0].form.spliced
        times = np.unique(np.concatenate([curve.times for curve in curves]))
        self.keys = times[np.diff(times, prepend=-np.inf) > 4 * SAME_TIME]
        self.spans = np.diff(self.keys)
        self.every = np.arange(len(self.spans))
        middles = self.keys[:-1] + self.spans / 2
        self._rows = [np.searchsorted(c.segments().starts, middles, "right") - 1 for c in curves]
        self.owners = np.full(len(middles), -1)
        """Which curve plays each segment; -1 where none does."""
        self.stepped, self.eased, self.cubic = np.zeros((3, len(middles)), bool)
        for number, (curve, rows) in enumerate(zip(curves, self._rows, strict=True)):
            self._classify(number, curve, rows)
        self.stepped |= self.owners < 0
        self.first, self.last = self.at(self.every, 0.0), self.at(self.every, 1.0)
        self.chords = self.difference(self.first, self.last)

    def _classify(self, number: int, curve: Curve, rows: Array) -> None:
        form, packed = curve.form, curve.segments()
        mine = packed.coefficients[rows, 1] != 0 if form.spliced else np.ones(len(rows), bool)
        stepped, eased = packed.rates[rows] == 0, np.zeros(len(rows), bool)
        kernel: Kernel
        for warp, kernel in enumerate(form.warps, 1):
            warped = packed.coefficients[rows, -form.warp_size] == warp
            eased |= warped & (kernel is not bezier_parameter)
            stepped |= warped & (kernel is easing_kernels.steps)
        if (slopes := curve.details.slopes) is not None:
            stepped |= (np.isinf(slopes[rows - 1, 1]) | np.isinf(slopes[rows, 0])).any(axis=1)
        self.owners[mine], self.cubic[mine] = number, form.basis == "cubic"
        self.stepped[mine], self.eased[mine] = stepped[mine], eased[mine]

    def at(self, which: Array, fraction: Array | float, as_angles: bool = False) -> Array:
        """(n, width) values at a fraction of each segment; `as_angles` is for Euler segments."""
        elapsed = self.spans[which] * fraction
        values = np.zeros((len(which), 3 if as_angles else self.curves[0].form.value_width))
        values[:, -1] = self.rotation
        for number, curve in enumerate(self.curves):
            mine = np.flatnonzero(self.owners[which] == number)
            if not len(mine):
                continue
            form: Form = curve.form._replace(decoder="") if as_angles else curve.form
            packed, rows = curve.segments(), self._rows[number][which[mine]]
            since = self.keys[which[mine]] - packed.starts[np.maximum(rows, 1)] + elapsed[mine]
            out = np.empty((values.shape[1], len(mine)))
            evaluate(form, packed.coefficients[rows].T, since * packed.rates[rows], out)
            values[mine] = out.T
        return values

    def value(self, time: float) -> Array | None:
        """The value at any time, wrapping included; None where the motion is silent."""
        for curve in self.curves:
            packed = curve.segments()
            row = np.searchsorted(packed.starts, time, "right") - 1
            if not curve.form.masked or packed.coefficients[row, 1]:
                return np.reshape(curve(time), (1, -1))
        return None

    def difference(self, first: Array, second: Array) -> Array:
        if not self.rotation:
            change: Array = second - first
        else:
            turn = quaternions.multiply(second, quaternions.inverse(first))
            change = np.degrees(quaternions.to_rotation_vector(turn))
        return change

    def rates(self, which: Array, fraction: Array | float) -> tuple[Array, Array]:
        """Velocity and acceleration, from within each segment alone. A step has neither."""
        middle = np.clip(fraction, _STEP, 1 - _STEP)
        before, here, after = (self.at(which, middle + side * _STEP) for side in (-1, 0, 1))
        step = np.where(self.stepped[which], np.inf, self.spans[which] * _STEP)[:, None]
        early, late = self.difference(before, here) / step, self.difference(here, after) / step
        beyond = np.reshape((fraction - middle) / _STEP, (-1, 1))
        return (early + late) / 2 + (late - early) * beyond, (late - early) / step

    @cached_property
    def leaving(self) -> Array:
        return self.rates(self.every, 0.0)[0]

    @cached_property
    def arriving(self) -> Array:
        return self.rates(self.every, 1.0)[0]

    @cached_property
    def extent(self) -> float:
        """The size of the whole motion."""
        played = self.every[self.owners >= 0]
        if not len(played):
            return 0.0
        values = np.concatenate([self.first[played], self.at(played, 0.37), self.last[played]])
        if self.rotation:
            return float(lengths(self.difference(values[:1], values)).max())
        return float(lengths(np.ptp(values, axis=0)))

    @cached_property
    def noise(self) -> float:
        """A change no greater than this is rounding, or too small to see."""
        if self.rotation:
            return _UNSEEN_DEGREES
        size = float(lengths(self.first).max(initial=0))
        return max(_FLOAT32_NOISE * max(size, 1), min(_BAKING_NOISE * size, _UNSEEN_LENGTH))
