"""Faults that a motion has on any clock. Thresholds are shares of the motion's own scale."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.checking.motion import Motion, lengths
from engine.motion import angles
from engine.motion.arrays import Array

_FRAME, _DENSE = 1 / 20, 1 / 8
"""Seconds: the longest single frame, and the widest spacing of keys that are samples."""
_MANY_KEYS = 20
_VISIBLE = 0.01
_TELEPORT_RATIO, _CORNER_RATIO = 8.0, 5.0
_CORNER, _AT_REST = 0.5, 0.02
_OVERSHOOT_ALONG, _OVERSHOOT_ASIDE = 0.03, 0.05


class Faults(NamedTuple):
    """Every place in a motion that has one kind of fault."""

    kind: str
    times: Array
    """On the curve's own time."""
    sizes: Array


def find_faults(motion: Motion, speed: float, keyed: bool) -> Iterator[Faults]:
    """`speed` tells how long a segment lasts on screen. A path is not `keyed`."""
    if not len(motion.spans):
        return
    turns = _long_ways(motion, speed) if motion.rotation and keyed else 0 * motion.spans
    yield Faults("long-way", motion.keys[:-1][turns > 0], turns[turns > 0])

    gaps, leaps = _gaps(motion), _teleports(motion, speed) * (turns == 0)
    sizes = np.maximum(gaps, leaps)
    yield Faults("jump", motion.keys[:-1][sizes > 0], sizes[sizes > 0])

    # One fault bends its neighbours too, and is reported once.
    explained = _neighbours((sizes > 0) | (turns > 0), 1).any(axis=1) | (sizes + turns > 0)
    if keyed:
        yield _overshoots(motion, motion.cubic & ~(motion.eased | motion.stepped | explained))
    changes = lengths(motion.leaving - np.roll(motion.arriving, 1, axis=0))
    changes[0] = 0
    sharp = _corners(motion, changes, speed) & ~explained
    yield Faults("velocity", motion.keys[:-1][sharp], changes[sharp])


def seam_faults(
    motion: Motion, start: float, end: float, speed: float, slopes: tuple[float, float] = (1, 1)
) -> Iterator[Faults]:
    """What happens on going from `end` back to `start`, where an easing has these `slopes`."""
    first, last = motion.value(start), motion.value(end)
    if first is None or last is None or not len(motion.spans) or motion.stepped.all():
        return
    ends = np.searchsorted(motion.keys, start, "right"), np.searchsorted(motion.keys, end)
    opening, closing = np.clip(np.array(ends) - 1, 0, len(motion.spans) - 1)
    gap = float(lengths(motion.difference(last, first))[0])
    if gap > max(_VISIBLE * motion.extent, motion.noise):
        if motion.spliced:
            before = motion.value(start - 1e-6)
            meant = before is not None and lengths(motion.difference(before, first))[0] > gap / 2
        else:
            meant = motion.stepped[closing]
        # Sampled loops often leave out the frame that would repeat the first.
        sampled = _dense(motion, speed)[closing] and len(motion.spans) > 4
        frame = lengths(motion.chords[[opening, closing]]).max() if sampled else 0
        if not meant and gap > 1.5 * frame:
            yield Faults("seam", np.array([end]), np.array([gap]))
    elif np.allclose(motion.keys[[0, -1]], [start, end], rtol=1e-6, atol=1e-9):
        leaving, arriving = motion.leaving[0] * slopes[0], motion.arriving[-1] * slopes[1]
        changes = lengths(motion.leaving - np.roll(motion.arriving, 1, axis=0))
        changes[0] = lengths(leaving - arriving)
        if min(map(abs, slopes)) > _AT_REST and _corners(motion, changes, speed)[0]:
            yield Faults("velocity", np.array([end]), changes[:1])


def _neighbours(values: Array, reach: int) -> Array:
    """(n, 2 reach): the entries on either side of each, with zeros beyond the ends."""
    windows = sliding_window_view(np.pad(values, reach), 2 * reach + 1)
    return np.delete(windows, reach, axis=1)


def _dense(motion: Motion, speed: float) -> Array:
    """Whether each segment lies between samples, rather than between poses."""
    dense: Array = motion.spans <= max(_DENSE * speed, motion.spans.sum() / 100)
    return dense


def _gaps(motion: Motion) -> Array:
    """By segment, how far its start is from where the one before ended."""
    gaps = np.zeros(len(motion.spans))
    # A tween leaps only if told to, by `from_` or by having no duration.
    if not motion.spliced:
        gaps[1:] = lengths(motion.difference(motion.last[:-1], motion.first[1:]))
        gaps[1:] *= ~(motion.stepped[:-1] | (motion.stepped & motion.eased)[1:])
    return np.where(gaps > max(_VISIBLE * motion.extent, motion.noise), gaps, 0)


def _teleports(motion: Motion, speed: float) -> Array:
    """By segment, the distance that it covers if it lasts a frame and far outruns the rest."""
    distances = lengths(motion.chords) * ~motion.stepped
    paces = distances / motion.spans
    # The fastest neighbour is left out, since a stray sample makes two leaps.
    usual = np.sort(_neighbours(paces, 3), axis=1)[:, -2]
    frame = _FRAME * speed
    if len(paces) >= _MANY_KEYS:
        usual = np.maximum(usual, np.quantile(paces, 0.9) / 2)
        if _dense(motion, speed).mean() > 0.9:
            frame = max(frame, 1.5 * float(np.median(motion.spans)))
    else:
        usual = np.maximum(usual, _neighbours(paces * (motion.spans > frame), 1).max(axis=1))
    visible = distances > max(_VISIBLE * motion.extent, 10 * motion.noise)
    leaps = visible & (motion.spans <= frame) & (paces > _TELEPORT_RATIO * usual) & ~motion.eased
    return np.where(leaps, distances, 0)


def _corners(motion: Motion, changes: Array, speed: float) -> Array:
    """By segment, whether the change of velocity at its start is a corner."""
    after, before = lengths(motion.leaving), np.roll(lengths(motion.arriving), 1)
    paces = lengths(motion.chords) * ~motion.stepped / motion.spans
    top = np.quantile(paces, 0.95, method="higher")
    faster = np.maximum(before, after)
    sharp = (changes > _CORNER * np.maximum(faster, top)) & (
        np.minimum(before, after) > _AT_REST * np.maximum(faster, top)
    )
    spans = np.minimum(motion.spans, np.roll(motion.spans, 1))
    sharp &= (changes * spans > motion.noise) & (motion.extent > 10 * motion.noise)
    # Between samples, velocity always changes a little; a corner stands out from that.
    dense = _dense(motion, speed)
    usual = np.sort(_neighbours(changes, 4), axis=1)[:, -2]
    corners: Array = sharp & (~(dense & np.roll(dense, 1)) | (changes > _CORNER_RATIO * usual))
    return corners


def _overshoots(motion: Motion, candidates: Array) -> Faults:
    which = np.flatnonzero(candidates)
    first, chords = motion.first[which], motion.chords[which]
    reach = lengths(chords)
    heading = chords / np.maximum(reach, 1e-300)[:, None]
    worst, where = np.zeros((2, len(which)))
    for fraction in np.arange(1, 12) / 12 if len(which) else ():
        offsets = motion.difference(first, motion.at(which, fraction))
        along = (offsets * heading).sum(axis=1)
        past = np.where(reach > motion.noise, np.maximum(-along, along - reach), lengths(offsets))
        past *= past > _OVERSHOOT_ALONG * motion.extent
        if not motion.rotation:
            # A rounded route bulges a little on each axis, so more is allowed there.
            aside = np.maximum(offsets - chords.clip(min=0), chords.clip(max=0) - offsets).max(1)
            past = np.maximum(past, aside * (aside > _OVERSHOOT_ASIDE * motion.extent))
        where[past > worst] = fraction
        worst = np.maximum(worst, past)
    found = worst > 5 * motion.noise
    if motion.rotation:
        found &= _turned(motion, which).sum(axis=0) < 175
    times = motion.keys[which] + where * motion.spans[which]
    return Faults("overshoot", times[found], worst[found])


def _turned(motion: Motion, which: Array) -> Array:
    """(16, n): the degrees turned in each part of each segment."""
    poses = np.array([motion.at(which, fraction) for fraction in np.linspace(0, 1, 17)])
    return lengths(motion.difference(poses[:-1], poses[1:]))


def _long_ways(motion: Motion, speed: float) -> Array:
    """By segment, the degrees that it turns if a shorter way was probably meant."""
    turns = np.zeros(len(motion.spans))
    for number, curve in enumerate(motion.curves):
        which = np.flatnonzero((motion.owners == number) & ~motion.stepped)
        if len(which) and curve.form.decoder in angles.ORDERS:
            turns[which] = _wrapped_angles(motion, which, speed)
        elif curve.form.decoder == "unit":
            cosines = (motion.first[which] * motion.last[which]).sum(axis=1)
            flipped = cosines < -0.01
            parts = _turned(motion, which[flipped])
            steady = parts.max(axis=0) < 2 * parts.min(axis=0)
            turns[which[flipped]] = np.degrees(2 * np.arccos(cosines[flipped].clip(-1))) * ~steady
    return turns


def _wrapped_angles(motion: Motion, which: Array, speed: float) -> Array:
    changes = motion.at(which, 1.0, as_angles=True) - motion.at(which, 0.0, as_angles=True)
    sizes, spans = np.abs(changes), motion.spans[which, None]
    whole = np.abs(sizes - 360) < 1e-3
    suspect = (sizes > 180.5) & np.where(whole, spans <= _FRAME * speed, sizes < 360)
    paces = changes / spans
    alike = np.abs(np.diff(paces, axis=0)) < 0.25 * np.abs(paces[1:])
    suspect[1:] &= ~alike
    suspect[:-1] &= ~alike
    total = np.abs(changes.sum(axis=0))
    one_way = np.isclose(total, sizes.sum(axis=0)) & (len(which) > 1)
    suspect &= ~(one_way & (np.abs(total - 360 * np.round(total / 360)) < 1e-3))
    turns: Array = (sizes * suspect).max(axis=1)
    return turns
