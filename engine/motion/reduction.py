"""Drop the keys that a curve can do without, within a tolerance."""

import math
from itertools import pairwise

import numpy as np

from engine.motion.arrays import Array, within
from engine.motion.curve import Curve
from engine.motion.fitting import Fitter, own_slopes
from engine.motion.keys import HERMITE, LINEAR, STEP, UNWEIGHTED
from engine.motion.rekeying import held_components, modes_of, rekeyed
from engine.progress import progress

# Cells worked on at once: few enough to stay in the processor's cache.
_BLOCK = 4096
_MOST_HALVINGS = 8


def reduce_curve(curve: Curve, tolerance: float) -> tuple[Curve, float]:
    """A curve with fewer keys, and a close upper bound on its distance from this one.

    Tolerance and distance are in the values' units, or in degrees for a rotation. If no key can
    go, the result is the curve itself.
    """
    tolerance = within(tolerance, 0, math.inf, "the tolerance")
    if len(curve.times) < 3:
        return curve, 0.0
    fitter = Fitter(curve, curve.times)
    stepped, fixed, needed = _constraints(curve)
    # No other kind of key can copy a rotation spline's segment, so even one alone is fitted.
    refitted = curve.form.decoder == "turn"
    origin = np.arange(len(curve.times))
    if refitted:
        cut = _cut_until_cells_fit(curve, fixed, tolerance)
        if cut is None:
            return curve, 0.0
        fitter, origin = cut
        needed = needed[origin] & (np.diff(origin, prepend=-1) > 0)

    kept = _choose_keys(fitter, fixed[origin[:-1]], needed, tolerance)
    if len(kept) >= len(curve.times):
        return curve, 0.0
    first, last = kept[:-1], kept[1:]
    segment = origin[first]
    fitted = ~fixed[segment] & ((last - first > 1) | refitted)
    errors, _, slopes = _fit(fitter, first[fitted], last[fitted])

    details, modes = curve.details, modes_of(curve)[segment]
    straight = modes <= STEP
    copied = straight & ~fitted
    modes = np.where(copied, modes, HERMITE if fitter.cubic else LINEAR)
    modes[stepped[segment]] = STEP
    final = HERMITE if fitter.cubic else modes[-1]
    changes: dict[str, object] = {"modes": np.append(modes, final), "settings": None}
    weights = None
    if details.weights is not None:
        weights = np.stack([details.weights[:-1, 1], details.weights[1:, 0]], axis=1)
        weights[modes_of(curve)[:-1] <= STEP] = UNWEIGHTED
        sides = np.where(fitted[:, None, None], UNWEIGHTED, weights[segment])
        changes["weights"] = _at_keys(sides)
    if details.easings is not None:
        easings = details.easings
        chosen = [None if new else easings[i] for i, new in zip(segment, fitted, strict=True)]
        changes["easings"] = (*chosen, None)
    if fitter.cubic:
        sides = np.zeros((len(first), *slopes.shape[1:]))
        if not refitted:
            sides = own_slopes(curve, weights)[segment]
            sides[:, 0][held_components(curve)[segment]] = np.inf
        sides[fitted] = slopes
        changes["slopes"] = _at_keys(sides)
    reduced = rekeyed(curve, fitter.times[kept], fitter.values[kept], **changes)
    return reduced, float(errors.max(initial=0))


def _at_keys(sides: Array) -> Array:
    """Each key's (in, out), from each segment's (leaving, arriving)."""
    arriving = np.concatenate([sides[:1, 0], sides[:, 1]])
    return np.stack([arriving, np.concatenate([sides[:, 0], sides[-1:, 1]])], axis=1)


def _constraints(curve: Curve) -> tuple[Array, Array, Array]:
    """The segments that step, those that cannot be fitted, and the keys that must stay."""
    values, held = curve.values.reshape(len(curve.times), -1), held_components(curve)
    changed = values[1:] != values[:-1]
    if curve.space == "quaternion":
        changed &= (values[1:] != -values[:-1]).any(axis=1, keepdims=True)
    stepped, moves = np.asarray(held.all(axis=1)), changed.any(axis=1)
    fixed = stepped | (held & changed).any(axis=1) | (np.diff(curve.times) < 1e-37)
    easings, form = curve.details.easings, curve.form
    if easings is not None:
        # An easing is any function, so no number of probes could bound it.
        eased = np.array([easing is not None for easing in easings[:-1]])
        fixed |= eased & (moves | (form.basis == "cubic"))
    needed = np.ones(len(values), bool)
    needed[1:-1] = (fixed[:-1] | fixed[1:]) & ~(stepped[:-1] & stepped[1:] & ~moves[:-1])
    # Going straight on magnifies any change in an end's slope without limit.
    needed[1] |= form.before == "linear"
    needed[-2] |= form.after == "linear"
    return stepped, fixed, needed


def _cut_until_cells_fit(
    curve: Curve, fixed: Array, tolerance: float
) -> tuple[Fitter, Array] | None:
    """A fitter whose every cell fits alone, and the source key at or before each of its times."""
    times, origin = curve.times, np.arange(len(curve.times))
    if (fixed & (np.diff(times) > 0) & (modes_of(curve)[:-1] != STEP)).any():
        return None
    cells = np.flatnonzero(~fixed)
    for _ in range(_MOST_HALVINGS):
        fitter = Fitter(curve, times)
        cells = cells[_fit(fitter, cells, cells + 1)[0] > tolerance]
        if not len(cells):
            return fitter, origin
        middles = (times[cells] + times[cells + 1]) / 2
        too_fine = (middles <= times[cells]) | (middles >= times[cells + 1])
        if too_fine.any() or len(times) + len(cells) > 2 * len(curve.times):
            break
        times = np.insert(times, cells + 1, middles)
        origin = np.insert(origin, cells + 1, origin[cells])
        cells = ((cells + np.arange(len(cells)))[:, None] + [0, 1]).ravel()
    return None


def _fit(fitter: Fitter, first: Array, last: Array) -> tuple[Array, ...]:
    """`Fitter.fit` for any number of spans, a block at a time."""
    if not len(first):
        return np.zeros(0), first, np.zeros((0, 2, fitter.values.shape[1]))
    cuts = np.flatnonzero(np.diff((np.cumsum(last - first) - 1) // _BLOCK)) + 1
    fits = map(fitter.fit, np.split(first, cuts), np.split(last, cuts))
    return tuple(map(np.concatenate, zip(*fits, strict=True)))


def _choose_keys(fitter: Fitter, fixed: Array, needed: Array, tolerance: float) -> Array:
    """Indices of the keys to keep: split each span that fails, then drop what proves spare."""
    count = len(fixed)
    borders = np.arange(0, count, _BLOCK)
    borders = np.append(borders, count)
    keep = needed.copy()
    with progress("Reducing", count, "keys") as advance:
        for start, end in pairwise(borders):
            kept = np.union1d(start + np.flatnonzero(needed[start:end]), [start, end])
            kept = _split(fitter, kept, fixed, tolerance)
            spare = ~needed[kept]
            spare[[0, -1]] = False
            keep[_prune(fitter, kept, spare, tolerance)] = True
            advance(int(end - start))
        # A border in the middle of a run of steps holds no change.
        keep[1:-1] &= needed[1:-1] | ~fixed[1:]
        kept = np.flatnonzero(keep)
        return _prune(fitter, kept, ~needed[kept] & np.isin(kept, borders), tolerance)


def _split(fitter: Fitter, kept: Array, fixed: Array, tolerance: float) -> Array:
    found = [kept]
    first, last = kept[:-1], kept[1:]
    while (wide := (last - first > 1) & ~fixed[first]).any():
        first, last = first[wide], last[wide]
        errors, at, _ = _fit(fitter, first, last)
        # Splitting off one key at a time would take quadratic time.
        margin = np.maximum((last - first) // 8, 1)
        at = np.clip(at, first + margin, last - margin)
        failed = errors > tolerance
        found.append(at[failed])
        first = np.stack([first, at], axis=1)[failed].ravel()
        last = np.stack([at, last], axis=1)[failed].ravel()
    return np.sort(np.concatenate(found))


def _prune(fitter: Fitter, kept: Array, spare: Array, tolerance: float) -> Array:
    """Try each `spare` key's removal, never two neighbours at once."""
    while spare.any():
        tried = np.flatnonzero(spare)
        alone = np.diff(tried, prepend=-2) > 1
        opening = np.maximum.accumulate(np.where(alone, tried, 0))
        tried = tried[(tried - opening) % 2 == 0]
        spare[tried] = False
        gone = tried[_fit(fitter, kept[tried - 1], kept[tried + 1])[0] <= tolerance]
        kept, spare = np.delete(kept, gone), np.delete(spare, gone)
    return kept
