"""The curves of many entities, from arrays."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.kernels.pools import Keys
from engine.kernels.rows import BLOCK, blocks
from engine.motion.arrays import LARGEST, Array, finite_array, frozen
from engine.motion.building import build_segments, slopes_at_keys
from engine.motion.curve import Curve, shape_of, with_keys
from engine.motion.keys import PLAIN, STEP
from engine.motion.quaternions import check_rotations
from engine.motion.segments import LONG_AGO, Segments


class CurveStack:
    """One curve for each of many entities, all with as many keys. Float32 values stay float32."""

    def __init__(self, name: str, count: int, keys: Any) -> None:
        if not isinstance(keys, tuple) or len(keys) not in (2, 3):
            raise EngineError(
                f"track {name!r} must be (times, values) or (times, values, interpolation)"
            )
        times, values = _finite(keys[0], f"{name} times"), _finite(keys[1], f"{name} values")
        if (
            values.ndim < 2
            or len(values) != count
            or times.shape not in (values.shape[:2], values.shape[1:2])
        ):
            raise EngineError(
                f"track {name!r} needs values of shape ({count}, keys, ...) and times of shape "
                f"(keys,) or ({count}, keys), not {values.shape} and {times.shape}"
            )
        times = np.atleast_2d(times)
        if (decreasing := times[:, 1:] < times[:, :-1]).any():
            row, key = np.argwhere(decreasing)[0]
            raise EngineError(f"{name} times[{row}][{key + 1}] is less than the one before it")
        if len(keys) == 3 and not isinstance(keys[2], str):
            raise EngineError(f"track {name!r} takes one interpolation for all its keys")
        self.first = KeyframeTrack(**{name: Curve(times[0], values[0], *keys[2:])})[name]
        if self.first.space == "quaternion":
            check_rotations(values, f"{name} values")
        self.shape, length = shape_of(self.first), times.shape[1]

        # The one copy that is kept is laid out as `Keys`, so that it can be played as it is.
        self._times = np.empty((len(times), length + 2))
        self._times[:, 0], self._times[:, 1:-1], self._times[:, -1] = LONG_AGO, times, np.inf
        self._values = np.zeros((count, length + 2, self.first.values[0].size), values.dtype)
        # Two-dimensional points lack z, and one number stands for a uniform scale.
        given = slice(values.shape[2] if name == "translation" else None)
        self._values[:, 1:-1, given] = values.reshape(count, length, -1)
        self._values[:, 0], self._values[:, -1] = self._values[:, 1], self._values[:, -2]
        self.times = np.broadcast_to(self._times[:, 1:-1], (count, length))
        self.values = frozen(self._values[:, 1:-1].reshape(count, *self.first.values.shape))
        self._curves: dict[int, Curve] = {}

    def curve(self, row: int) -> Curve:
        """One entity's curve, which is the same object each time."""
        return self._curves.get(row) or self._curves.setdefault(
            row, with_keys(self.first, self.times[row], np.asarray(self.values[row], np.float64))
        )

    def pack(self, rows: Array) -> Segments:
        counts = np.full(len(rows), self.times.shape[1])
        modes = np.full(len(rows), self.first.mode)
        keys = self.times[rows].ravel(), np.asarray(self.values[rows], np.float64)
        return build_segments(self.first.form, counts, *keys, modes, [PLAIN])

    @cached_property
    def keys(self) -> Keys | None:
        """The curves as they are, unless their form has to be packed."""
        form, mode, width = self.first.form, self.first.mode, self._values.shape[2]
        if form.decoder or (form.basis == "arc" and (width != 4 or mode == STEP)):
            return None
        slopes = np.zeros(self._values.shape if mode > STEP else (0, width), np.float32)
        for rows in blocks(len(slopes), max(BLOCK // self.times.shape[1], 1)):
            values = np.asarray(self._values[rows, 1:-1], np.float64)
            slopes[rows, 1:-1] = slopes_at_keys(form, self.times[rows], values, mode)
        arrays = self._times.ravel(), self._values.reshape(-1, width), slopes.reshape(-1, width)
        return Keys(*arrays, "step" if mode == STEP else form.basis)


def _finite(given: Any, what: str) -> Array:
    """As `finite_array`, but an array of floats is not copied."""
    floats = type(given) is np.ndarray and given.dtype in (np.float32, np.float64)
    sound = floats and -LARGEST <= given.min(initial=0) <= given.max(initial=0) <= LARGEST
    return np.asarray(given) if sound else finite_array(given, what)
