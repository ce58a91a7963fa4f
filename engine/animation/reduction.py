"""Drop keys from a clip, within a tolerance that holds at every joint in the world."""

import math
from typing import NamedTuple

import numpy as np

from engine.animation.clip import Clip, all_channels, each_curve
from engine.animation.frames import Frames, joint_curves, sample, with_ends
from engine.animation.skeleton import children_of, reaches
from engine.motion.arrays import Array, within
from engine.motion.curve import Curve, is_rotation
from engine.motion.reduction import reduce_curve

_PROBE_RATE, _MOST_PROBES = 120, 200_000
# The errors of a chain are measured at the probes, and may be a little larger between them.
_MARGIN = 0.96
_MOST_ROUNDS = 12
# A tolerance in centimetres would otherwise flatten these.
_LOOSEST = {"scale": 0.01, "weights": 0.01}


class Reduction(NamedTuple):
    clip: Clip
    distance: float
    """The farthest that a joint strays in the world, or any other number from its own value."""
    degrees: float
    """The most that one curve's rotation strays."""


def reduced(clip: Clip, tolerance: float, degrees: float) -> Reduction:
    """Errors along a chain partly cancel, so each curve first gets more than a safe share.

    Those above a joint that then strays too far get less, until none does.
    """
    tolerance = within(tolerance, 0, math.inf, "the tolerance")
    degrees = within(degrees, 0, math.inf, "the tolerance in degrees")
    curves = {key: curve for key, curve in joint_curves(clip).items() if len(curve.times) > 2}
    times = _probes(clip)
    truth = with_ends(sample(clip, times))
    chains = _chain_lengths(truth, curves)
    allowed = _first_allowances(
        clip, truth, curves, tolerance / np.sqrt(chains), tolerance, degrees
    )
    rounding = 1e-12 * np.abs(truth.world_positions).max(initial=0)
    limits = tolerance * np.where(chains > 1, _MARGIN, 1) + rounding
    results: dict[Curve, tuple[Curve, float]] = {}
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        for curve in allowed.keys() - results.keys():
            results[curve] = reduce_curve(curve, allowed[curve])
        result = each_curve(clip, lambda curve: results[curve][0])
        misses = with_ends(sample(result, times)).world_positions - truth.world_positions
        errors = np.linalg.norm(misses, axis=-1).max(axis=0, initial=0)
        excess = _largest_below(truth, errors / np.maximum(limits, 1e-300))
        straying = {
            curve: excess[joint] for (joint, _), curve in curves.items() if excess[joint] > 1
        }
        if not straying:
            break
        for curve, ratio in straying.items():
            # The last round must succeed, so there these curves may not stray at all.
            allowed[curve] *= 0.9 / ratio if rounds_left > 1 else 0
            del results[curve]
    posing = set(joint_curves(clip).values())
    turns = [error for curve, (_, error) in results.items() if is_rotation(curve)]
    others = [e for c, (_, e) in results.items() if not is_rotation(c) and c not in posing]
    return Reduction(result, max([errors.max(initial=0), *others]), max(turns, default=0))


def _probes(clip: Clip) -> Array:
    keys = {curve.times.tobytes(): curve.times for curve in joint_curves(clip).values()}
    times = np.unique(np.concatenate([[0, clip.duration], *keys.values()]))
    if np.diff(times).max(initial=0) > 1.2 / _PROBE_RATE:
        count = np.clip(clip.duration * _PROBE_RATE, 64, _MOST_PROBES)
        times = np.union1d(times, np.linspace(0, clip.duration, int(count)))
    return times


def _first_allowances(
    clip: Clip,
    truth: Frames,
    curves: dict[tuple[int, str], Curve],
    shares: Array,
    tolerance: float,
    degrees: float,
) -> dict[Curve, float]:
    """For each curve, in its own units. `shares` is how far each joint's curves may move things."""
    allowed: dict[Curve, float] = {}
    for _, attribute, curve in all_channels(clip):
        own = degrees if is_rotation(curve) else min(tolerance, _LOOSEST.get(attribute, math.inf))
        allowed[curve] = min(allowed.get(curve, math.inf), own)
    rigging, reach = clip.skeleton.rigging, _reaches(truth)
    for (joint, attribute), curve in curves.items():
        if attribute == "translation":
            allowed[curve] = shares[joint] / rigging.units[joint]
        elif reach[joint]:
            unit = 180 / math.pi if attribute == "rotation" else rigging.sizes[joint]
            allowed[curve] = min(allowed[curve], unit * shares[joint] / reach[joint])
    return allowed


def _reaches(frames: Frames) -> Array:
    """The farthest that anything below each joint can lie from it."""
    lengths = np.linalg.norm(frames.translations, axis=-1).max(axis=0)
    return np.array(reaches(children_of(frames.skeleton), lengths))


def _chain_lengths(frames: Frames, curves: dict[tuple[int, str], Curve]) -> Array:
    """For each joint, the most curves that move any one joint at or below it; at least 1."""
    skeleton = frames.skeleton
    own, inherited = np.zeros(len(skeleton)), np.zeros(len(skeleton) + 1)
    for joint, attribute in curves:
        (own if attribute == "translation" else inherited)[joint] += 1
    for joint in skeleton.order:
        above = inherited[skeleton.parents[joint]]
        inherited[joint] += above + own[joint]
        own[joint] += above
    return np.maximum(_largest_below(frames, own), 1)


def _largest_below(frames: Frames, values: Array) -> Array:
    """For each joint, the largest of its own value and its descendants'."""
    largest = np.append(values, 0)
    for joint in reversed(frames.skeleton.order):
        parent = frames.skeleton.parents[joint]
        largest[parent] = max(largest[parent], largest[joint])
    return largest[:-1]
