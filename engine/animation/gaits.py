"""Let the distance along a path drive a walk: which gait shows, and where it is in its cycle."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.blend_space import BlendSpace
from engine.motion.curve import Curve
from engine.motion.easing import Easing

_RATE, _FEWEST, _MOST = 240, 512, 65_536


class Gait(NamedTuple):
    """For one clip, at evenly spaced times through one pass of the path."""

    phases: Array
    shares: Array
    resting: tuple[float, float]
    """Its share and its phase's rate after the path has ended; NaN if that goes on by itself."""


class PathDistance(NamedTuple):
    """How far along a path a character is at each time."""

    length: float
    closed: bool
    duration: float
    distance: Curve | None
    easing: Easing | None
    size: float
    """The character's scale, in whose units distances are given."""

    def __call__(self, times: Array) -> Array:
        duration = self.duration or 1
        times = self.easing(times / duration) * duration if self.easing else times
        if self.distance is None:
            return np.asarray(times / duration * self.length / self.size)
        distances = self.distance(times)
        return np.asarray(
            (distances if self.closed else distances.clip(0, self.length)) / self.size
        )


@functools.lru_cache(maxsize=64)
def gaits_along(
    route: PathDistance,
    pace: float,
    speeds: tuple[float, ...],
    strides: tuple[float, ...],
    cycles: tuple[float, ...],
) -> list[Gait]:
    """One for each of the clips that suit these `speeds`, with their strides and their seconds.

    The route's time runs at `pace` times the scene's.
    """
    count = int(np.clip(route.duration * _RATE, _FEWEST, _MOST))
    times = np.linspace(0, route.duration or 1, count + 1)
    distances, step = route(times), times[1]
    space, moves = BlendSpace(speeds), np.diff(distances)
    shares = space.weights(np.abs(np.gradient(distances, step)) * pace)
    between = space.weights(np.abs(moves) / step * pace)
    stride, cycle = between @ np.array(strides), between @ np.array(cycles)
    # Where it stands still, an idle clip goes on at its own pace.
    steps = np.divide(moves, stride, out=step / pace / cycle, where=stride > 0)
    phases = np.append(0, np.cumsum(steps))
    (still,) = space.weights(np.zeros(1))
    rate = 0.0 if still @ strides else 1 / pace / (still @ cycles)
    if route.distance is not None and route.distance.form.after != "clamp":
        rate = np.nan
    return [Gait(phases, each, (rest, rate)) for each, rest in zip(shares.T, still, strict=True)]


class GaitTable(NamedTuple):
    """The gaits in some `rows`. Each has `count` + 1 of the (2, n) `samples`, from its `first`."""

    rows: Array
    firsts: Array
    counts: Array
    samples: Array
    resting: Array


def gait_table(gaits: Sequence[Gait | None] | Array) -> GaitTable | None:
    if not (rows := [row for row, gait in enumerate(gaits) if gait is not None]):
        return None
    distinct = {id(gait): gait for gait in gaits if gait is not None}
    numbers = {key: number for number, key in enumerate(distinct)}
    own = np.array([numbers[id(gaits[row])] for row in rows])
    sizes = np.array([len(gait.phases) for gait in distinct.values()])
    firsts, samples = np.cumsum(sizes) - sizes, np.hstack([x[:2] for x in distinct.values()])
    resting = np.array([gait.resting for gait in distinct.values()])[own].T
    return GaitTable(np.array(rows), firsts[own], sizes[own] - 1, samples, resting)
