"""Drop the samples that each channel can do without, for many channels at once."""

from collections.abc import Iterator

import numpy as np

from engine.formats.gltf.export.exact import blended
from engine.formats.gltf.export.ports import Keys
from engine.formats.gltf.export.sampling import SAMPLING_SHARE, Bundle, narrowest
from engine.motion import quaternions
from engine.motion.arrays import Array

_SHARE = 0.95 - SAMPLING_SHARE
_NUMBERS_AT_ONCE = 1 << 18
# A channel that needs this many of the samples is smaller with all, whose times are stored once.
_DENSE = 0.7
_PATIENT_ROUNDS = 12


def thinned(bundle: Bundle, times: Array, values: Array) -> Iterator[Keys]:
    """Keys for each channel of (times, channels, width) samples."""
    allowed = bundle.allowed(values) * _SHARE
    jumps = np.diff(times) <= narrowest(times)
    step = 1 + _NUMBERS_AT_ONCE // values[:, 0].size
    for begin in range(0, values.shape[1], step):
        block = np.ascontiguousarray(values[:, begin : begin + step].swapaxes(0, 1))
        if bundle.rotation:
            block = quaternions.normalized(block)
            flips = np.where(quaternions.dot(block[:, 1:], block[:, :-1]) < 0, -1, 1)
            block[:, 1:] *= np.cumprod(flips, axis=1)
        changes = (block[:, 1:] != block[:, :-1]).any(axis=2)
        stepped = ~(changes & ~jumps).any(axis=1)
        keep = np.ones(block.shape[:2], bool)
        keep[stepped, 1:-1] = changes[stepped, :-1]
        if not stepped.all():
            limits = allowed[begin : begin + step][~stepped]
            keep[~stepped] = _needed(bundle, times, block[~stepped], limits)
        for samples, kept, steps in zip(block, keep, stepped, strict=True):
            mode = "STEP" if steps else "LINEAR"
            yield Keys(times[kept], samples[kept], mode)


def _needed(bundle: Bundle, times: Array, block: Array, limits: Array) -> Array:
    """(channels, times): split each span at its worst sample until all are within their limit."""
    count = len(times)
    keep = np.ones(block.shape[:2], bool)
    u = ((times[1:-1] - times[:-2]) / (times[2:] - times[:-2]))[:, None]
    guess = blended(block[:, :-2], block[:, 2:], u, bundle.rotation)
    keep[:, 1:-1] = bundle.distance(guess, block[:, 1:-1]) > limits[:, None]
    keep[keep.mean(axis=1) > _DENSE] = True

    flat, values = keep.reshape(-1), block.reshape(keep.size, -1)
    kept = np.flatnonzero(flat)
    first, last, rounds = kept[:-1], kept[1:], 0
    while (wide := last - first > 1).any():
        first, last = first[wide], last[wide]
        sizes = last - first - 1
        starts, span = np.cumsum(sizes) - sizes, np.arange(len(sizes)).repeat(sizes)
        inner = np.arange(len(span)) + (first + 1 - starts)[span]
        early, late = times[first % count][span], times[last % count][span]
        u = ((times[inner % count] - early) / (late - early))[:, None]
        guess = blended(values[first[span]], values[last[span]], u, bundle.rotation)
        errors = bundle.distance(guess, values[inner])
        worst = np.maximum.reduceat(errors, starts)
        at = np.maximum.reduceat(np.where(errors == worst[span], inner, 0), starts)
        if (rounds := rounds + 1) > _PATIENT_ROUNDS and rounds % 2:
            # Splitting one cycle at a time off a long loop would take quadratic time.
            at = np.where(sizes > 512, (first + last) // 2, at)
        failed = worst > limits[first // count]
        flat[at[failed]] = True
        first = np.concatenate([first[failed], at[failed]])
        last = np.concatenate([at[failed], last[failed]])
    return keep
