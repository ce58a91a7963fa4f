"""An AnimationCurve, which holds the keys of one number."""

from functools import cached_property

import numpy as np

from engine.formats.fbx.document import Document, Object
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.keys import UNWEIGHTED

# The flags of a key, which govern the segment that it starts.
_CONSTANT, _CUBIC, _NEXT_VALUE = 0x2, 0x8, 0x100
_TCB, _USER = 0x200, 0x400
_FLAT_BY_EQUALS, _TIME_INDEPENDENT, _NO_OVERSHOOT = 0x1000, 0x2000, 0x4000
_WEIGHTED_OUT, _WEIGHTED_IN = 0x1000000, 0x2000000
_WRAPS = {"K": "linear", "M": "pingpong", "R": "loop", "A": "loop_offset"}
_INSTANT = 1e-7
"""Seconds. A time this near to a key is the key's, since printed times are rounded."""


class Keys:
    """Called with times in the file's seconds, it gives values."""

    def __init__(self, document: Document, source: Object) -> None:
        self._document, self._source, record = document, source, source.record
        self.times = record.integers("KeyTime") / document.ticks
        self.values = record.floats("KeyValueFloat")[:, 0].astype(np.float64)
        if len(self.times) != len(self.values):
            raise source.error(f"has {len(self.times)} times but {len(self.values)} values")
        if (self.times[1:] < self.times[:-1]).any():
            raise source.error("has a key that is earlier than the one before it")
        self._flags = record.integers("KeyAttrFlags")
        self.steps = len(self.times) > 1 and bool((self._flags & _CONSTANT).any())
        self.wraps = any(each.name.endswith("-Extrapolation") for each in record.children)

    def __call__(self, times: Array) -> Array:
        if len(self.times) == 1:
            return np.full(len(times), self.values[0])
        if len(times) == len(self.times) and (times == self.times).all():
            return self.values
        curve, (first, last) = self._curve, self._span
        return np.asarray(curve(times.clip(first, last)))

    @cached_property
    def knots(self) -> Array:
        """The times between which it is smooth."""
        if not self.steps:
            return self.times
        flags = self._attributes[0][:-1]
        held, early = flags & _CONSTANT > 0, flags & _NEXT_VALUE > 0
        jumps = np.where(early, self.times[:-1] + 2 * _INSTANT, self.times[1:] - 2 * _INSTANT)
        return np.unique(np.concatenate([self.times, self.times[1:][held] - _INSTANT, jumps[held]]))

    @cached_property
    def _attributes(self) -> tuple[Array, Array]:
        """For each key, its flags and four float32 numbers. Runs of keys share them."""
        record, document = self._source.record, self._document
        runs, data = record.integers("KeyAttrRefCount"), record.array("KeyAttrDataFloat")
        if not len(self._flags):
            return np.zeros(len(self.times), int), np.zeros((len(self.times), 4), np.float32)
        if not document.binary and document.version >= 7200:
            # Text holds the bits of each float, as a whole number.
            data = record.integers("KeyAttrDataFloat").astype(np.int32).view(np.float32)
        if not len(self._flags) == len(runs) == len(data) / 4 or runs.min() < 0:
            raise self._source.error("has key attributes of different lengths")
        rows = np.searchsorted(np.cumsum(runs), np.arange(len(self.times)), side="right")
        rows = rows.clip(None, len(runs) - 1)
        return self._flags[rows], data.astype(np.float32).reshape(-1, 4)[rows]

    @cached_property
    def _extrapolations(self) -> list[tuple[str, float]]:
        """Before and after its keys: the wrap, and how many times it repeats."""
        found = []
        for side in ("Pre", "Post"):
            record = self._source.record.child(f"{side}-Extrapolation")
            letter = record.text("Type") or chr(int(np.clip(record.number("Type", 0), 0, 127)))
            count = record.number("Repetition", -1)
            found.append((_WRAPS.get(letter, "clamp"), count if count >= 0 else np.inf))
        return found

    @cached_property
    def _span(self) -> tuple[float, float]:
        length = self.times[-1] - self.times[0]
        before, after = (
            max(count * length - _INSTANT, 0) if wrap != "linear" and length else np.inf
            for wrap, count in self._extrapolations
        )
        return self.times[0] - before, self.times[-1] + after

    @cached_property
    def _curve(self) -> Curve:
        times, values, (flags, data) = self.times, self.values, self._attributes
        (before, _), (after, _) = self._extrapolations
        held = flags & _CONSTANT > 0
        cubic = (flags & _CUBIC > 0) & ~held
        if not held.any() and not cubic[:-1].any():
            return Curve(times, values, before=before, after=after)
        bits = data[:, 2].view(np.uint32)
        # A weight is in ten-thousandths, and two of them share the bits of one float.
        weights_out = np.where(cubic & (flags & _WEIGHTED_OUT > 0), bits % 65536 / 1e4, UNWEIGHTED)
        weights_in = np.where(cubic & (flags & _WEIGHTED_IN > 0), bits // 65536 / 1e4, UNWEIGHTED)
        weights = np.array([np.roll(weights_in, 1), weights_out]).clip(0, 1)
        slopes = _slopes(times, values, flags, np.nan_to_num(data.astype(float)), weights)
        slopes = np.nan_to_num(slopes).clip(-1e30, 1e30)
        # A held segment becomes a flat one, and one more key makes its jump.
        starts = np.flatnonzero(held[:-1] & (np.diff(times) > 4 * _INSTANT))
        early = flags[starts] & _NEXT_VALUE > 0
        ends = np.where(early, times[starts] + _INSTANT, times[starts + 1] - 1.5 * _INSTANT)
        order = np.argsort(np.concatenate([times, ends, ends]), kind="stable")
        extra = np.zeros((2, 2 * len(starts)))
        slopes, weights = np.hstack([slopes, extra]), np.hstack([weights, extra + UNWEIGHTED])
        weighted = {"in_weights": weights[0, order], "out_weights": weights[1, order]}
        return Curve(
            np.concatenate([times, ends, ends])[order],
            np.concatenate([values, values[starts], values[starts + 1]])[order],
            "hermite",
            in_slopes=slopes[0, order],
            out_slopes=slopes[1, order],
            before=before,
            after=after,
            **(weighted if (weights != UNWEIGHTED).any() else {}),
        )


def _slopes(times: Array, values: Array, flags: Array, data: Array, weights: Array) -> Array:
    """(2, keys): in, then out. A key stores its own outgoing slope, and the next's incoming."""
    spans = np.diff(times)
    chords = np.diff(values) / np.where(spans > 0, spans, np.inf)
    behind, ahead = np.append(0, chords), np.append(chords, 0)
    held = flags & _CONSTANT > 0
    cubic = (flags & _CUBIC > 0) & ~held
    tcb = cubic & (flags & _TCB > 0)
    leaving = np.select([held, cubic], [0, data[:, 0]], ahead)
    arriving = np.append(0, np.select([held | tcb, cubic], [0, data[:, 1]], ahead)[:-1])
    slopes = np.array([arriving, leaving])

    # An automatic key stores a bias in place of each slope.
    biases = np.array([-arriving, leaving])
    automatic = _automatic(times, flags, biases, weights, behind, ahead)
    slopes = np.where(cubic & (flags & _USER == 0), automatic, slopes)

    tension, continuity, bias = data[:, :3].T
    share = (1 - tension) * np.where(np.isin(np.arange(len(times)), (0, len(times) - 1)), 1, 0.5)
    turn = continuity * np.array([[-1], [1]])
    kochanek = share * ((1 + bias) * (1 + turn) * behind + (1 - bias) * (1 - turn) * ahead)
    slopes = np.where(tcb, kochanek, slopes)
    # A key's own rule for its arriving slope gives way to a straight or held segment before it.
    slopes[0, 1:] = np.where(cubic[:-1], slopes[0, 1:], arriving[1:])
    return slopes


def _automatic(
    times: Array, flags: Array, biases: Array, weights: Array, behind: Array, ahead: Array
) -> Array:
    """Autodesk's automatic slopes, from the chords `behind` and `ahead` of each key."""
    before, after = np.diff(times, prepend=times[0]), np.diff(times, append=times[-1])
    share = before / np.where(before + after > 0, before + after, 1)
    across = share * behind + (1 - share) * ahead
    inner = (before > 0) & (after > 0)
    # Unless it is independent of time, it leans towards the nearer neighbour, and then by its bias.
    leaning = (across + (1 - share) * behind + share * ahead) / 2
    leaning = leaning + np.abs(biases) / 100 * (np.where(biases > 0, ahead, behind) - leaning)
    slopes = np.where(inner & (flags & _TIME_INDEPENDENT == 0), leaning, across)
    rooms = np.sign(slopes)[:, None] * np.array([behind, ahead]) / weights.clip(1e-9)
    limited = np.sign(slopes) * np.minimum(np.abs(slopes), rooms.min(axis=1).clip(0))
    slopes = np.where(flags & _NO_OVERSHOOT > 0, limited, slopes)
    level = ((behind == 0) & (before > 0)) | ((ahead == 0) & (after > 0))
    return np.where(level & (flags & _FLAT_BY_EQUALS > 0), 0, slopes)
