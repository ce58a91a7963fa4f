"""Add up the root motion of blended clips, in closed form.

A *placement* is (..., 4): a place on the ground as two numbers, a height, and a heading in radians.
Places are worked on as complex numbers, which a heading turns by multiplying.
"""

from typing import NamedTuple

import numpy as np

from engine.motion import columnwise
from engine.motion.arrays import Array

PARTS = 4
STEPS = np.linspace(0, 1, PARTS + 1)[:, None]
"""Where a span is cut. Weights count as constant in each part, where the sum is exact."""
ACTIVE_CLIP = np.dtype(
    [
        *((name, float) for name in ("phase", "rate", "first", "last", "weight", "slope")),
        ("mirrored", bool),
    ],
    align=True,  # numpy is slow on unaligned fields.
)
"""One layer within a span. Its phase and weight, and how fast they change, are at its start."""


class Trajectories(NamedTuple):
    """For c clips. Each goes round an arc at an even pace, and strays from it by a residual."""

    strides: Array
    """(c,) complex: the arc's length in one cycle, in the direction in which it sets out."""
    rises: Array
    turns: Array
    firsts: Array
    counts: Array
    residuals: Array
    """Complex, in the turning frame. A clip has `count` + 1, evenly spaced, from its `first`."""


def compose(first: Array, second: Array) -> Array:
    """The placements `second`, as seen from `first`."""
    place = _places(second) * np.exp(1j * first[..., 3])
    return np.asarray(first + np.stack([place.real, place.imag, *second.T[2:]], axis=-1))


def inverse(placements: Array) -> Array:
    place = _places(placements) * np.exp(-1j * placements[..., 3])
    return np.asarray(-np.stack([place.real, place.imag, *placements.T[2:]], axis=-1))


def repeated(placements: Array, counts: Array) -> Array:
    """Each (n, 4) placement composed with itself so many times, which is a geometric series."""
    halves = (placements[:, 3] / 2 + np.pi / 2) % np.pi - np.pi / 2
    sums = counts * np.sinc(counts * halves / np.pi) / np.sinc(halves / np.pi)
    place = _places(placements) * sums * np.exp(1j * (counts - 1) * halves)
    return np.column_stack([place.real, place.imag, placements[:, 2:] * counts[:, None]])


def _places(placements: Array) -> Array:
    return np.asarray(placements[..., 0] + 1j * placements[..., 1])


def progress_of(phases: Array, first: Array, last: Array, mirrored: Array) -> Array:
    """How many cycles of each clip have been travelled, between its `first` and `last` phase."""
    progress = np.minimum(np.maximum(phases, first), last)
    if mirrored.any():
        return np.where(mirrored, 1 - np.abs(progress % 2 - 1), progress)
    return np.asarray(progress)


def at_steps(playing: Array, elapsed: Array) -> tuple[Array, Array]:
    """The (5, m) progress of active clips at the STEPS, and their (4, m) weights between those."""
    times = STEPS * elapsed
    phases = playing["phase"] + playing["rate"] * times
    progress = progress_of(phases, playing["first"], playing["last"], playing["mirrored"])
    return progress, playing["weight"] + playing["slope"] * (times[1:] + times[:-1]) / 2


def carry(
    paths: Trajectories, playing: Array, clips: Array, elapsed: Array, starts: Array, origins: Array
) -> Array:
    """Where m active clips have taken n characters from their (n, 4) `origins`."""
    return compose(origins, travelled(paths, clips, *at_steps(playing, elapsed), starts))


def move_roots(
    origins: Array, added: Array, axes: Array, turns: Array, scales: Array, rotations: Array
) -> tuple[Array, Array]:
    """The (3, n) shifts and (4, n) rotations of roots that go `added` on from (n, 4) `origins`.

    Placements are along each root's (3, 3, n) `axes`, of which the last is up. Its (4, n) `turns`
    come before the heading, and its own `scales` and `rotations` after.
    """
    placements = compose(origins, added).T
    shifts = np.einsum("in,ijn->jn", placements[:3], axes) * scales
    halves = placements[3] / 2
    headings = columnwise.quaternion(axes[2] * np.sin(halves), np.cos(halves))
    turned = columnwise.multiply(rotations, columnwise.multiply(headings, turns))
    return columnwise.rotate(rotations, shifts), turned


def travelled(
    paths: Trajectories, clips: Array, progress: Array, weights: Array, starts: Array
) -> Array:
    """The (n, 4) placements that n characters reach from the origin.

    They have m layers: at least one each, together from its place in `starts`. `progress`, in
    cycles, and `weights` are those of `at_steps`.
    """
    cycles = (progress[1:] - progress[:-1]) * weights
    turns = np.add.reduceat(cycles * paths.turns[clips], starts, axis=1)
    moves = np.add.reduceat(cycles * paths.strides[clips], starts, axis=1)
    turning = turns.any()
    if turning:
        halves = np.exp(0.5j * turns)
        moves *= halves * np.sinc(turns / (2 * np.pi))
    if len(paths.residuals) > 2 * len(paths.counts):
        residuals = _residuals(paths, clips, progress)
        after = np.add.reduceat(residuals[1:] * weights, starts, axis=1)
        moves += after * halves**2 if turning else after
        moves -= np.add.reduceat(residuals[:-1] * weights, starts, axis=1)
    if turning:
        moves[1:] *= np.cumprod(halves[:-1] ** 2, axis=0)
    place, rises = moves.sum(axis=0), np.add.reduceat(cycles.sum(0) * paths.rises[clips], starts)
    return np.stack([place.real, place.imag, rises, turns.sum(axis=0)], axis=-1)


def _residuals(paths: Trajectories, clips: Array, progress: Array) -> Array:
    counts = paths.counts[clips]
    places = (progress - np.floor(progress)) * counts
    below = np.minimum(np.fmax(places, 0).astype(np.intp), counts - 1)  # Even for NaN.
    before = paths.residuals.take(below + paths.firsts[clips])
    after = paths.residuals.take(below + paths.firsts[clips] + 1)
    return np.asarray(before + (after - before) * (places - below))
