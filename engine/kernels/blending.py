"""Combine values. A `space` is "linear", "rotation" or "scale", and the width is the first axis."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.kernels.rows import BLOCK, Index, as_index, blocks, gather, scatter
from engine.motion.arrays import Array
from engine.motion.quaternions import multiply

NEGLIGIBLE = 1e-6
"""A weight that float32 rounding could account for."""


class Mode(IntEnum):
    """What a writer does with the value so far."""

    REPLACE = 0
    MIX = 1
    ADD = 2


def combine(mode: Mode, space: str, pose: Array, values: Array, shares: Array | float) -> None:
    """Change `pose` in place. `values`, of the same shape, are used up."""
    if mode == Mode.REPLACE:
        pose[...] = values
    elif space == "rotation" and mode == Mode.ADD:
        turn = np.zeros_like(values)
        turn[3] = 1
        _slerp(turn, values, shares)
        pose[...] = np.moveaxis(multiply(np.moveaxis(pose, 0, -1), np.moveaxis(turn, 0, -1)), -1, 0)
    elif space == "rotation":
        _slerp(pose, values, shares)
    elif space == "scale" and mode == Mode.ADD:
        pose *= 1 + (values - 1) * shares
    else:
        if mode == Mode.MIX:
            pose *= 1 - shares
        values *= shares
        pose += values


def _slerp(pose: Array, values: Array, shares: Array | float) -> None:
    cosine = np.einsum("i...,i...->...", pose, values)
    # Below this angle, the weights are as good as linear.
    angle = np.arccos(np.minimum(np.abs(cosine), np.float32(0.9999999)))
    scale = 1 / np.sin(angle)
    turned = angle * shares
    angle -= turned
    pose *= np.sin(angle, out=angle) * scale
    values *= np.sin(turned, out=turned) * np.copysign(scale, cosine)
    pose += values


def average(space: str, values: Array, weights: Array) -> Array:
    """The mean of (width, slots, k, n) values by (k, n) weights, whatever the order of the k.

    For rotations it is one step from their normalised sum towards their mean on the sphere, which
    for two of them is exactly their slerp.
    """
    weights = weights / weights.sum(axis=0)
    if space != "rotation":
        return np.asarray(np.einsum("wskn,kn->wsn", values, weights))
    # Signs are taken from the most central rotation, which does not depend on the order.
    dots = np.einsum("wsjn,wskn->sjkn", values, values)
    central = (np.einsum("sjkn,kn->sjn", dots * dots, weights) * weights).argmax(axis=1)
    values = values * np.copysign(1, np.take_along_axis(dots, central[:, None, None], 1)[:, 0])
    mean = np.einsum("wskn,kn->wsn", values, weights)
    mean /= np.sqrt(np.einsum("wsn,wsn->sn", mean, mean))
    cosines = np.einsum("wskn,wsn->skn", values, mean).clip(-0.999, 1)
    tangents = (values - cosines * mean[:, :, None]) / np.sinc(np.arccos(cosines) / np.pi)
    step = np.einsum("wskn,kn->wsn", tangents, weights)
    angle = np.sqrt(np.einsum("wsn,wsn->sn", step, step))
    return np.asarray(mean * np.cos(angle) + step * np.sinc(angle / np.pi))


def fade_weights(readings: Array, weights: Array, fades: Array) -> Array:
    """The (n,) weights of layers at the readings of their clocks.

    `fades` is (4, n): the reading at which each begins to rise, how long it takes, the reading at
    which it is interrupted, and that from which later fades hide it.
    """
    begin, duration, interrupted, hidden = fades
    risen = ((np.minimum(readings, interrupted) - begin) / duration).clip(0, 1)
    return np.asarray(np.where(readings < hidden, np.maximum(weights, 0) * risen, 0))


def fill_to_one(weights: Array, characters: Array, groups: Array, rests: Array) -> None:
    """Scale the weights in the rows `rests` by what the others of group 0 leave of 1."""
    others = np.where(groups == 0, weights, 0)
    others[rests] = 0
    left = 1 - np.bincount(characters, others)[characters[rests]]
    weights[rests] *= np.where(left < NEGLIGIBLE, 0, left)


class BlendStep(NamedTuple):
    """Combine some layers, each of another character, into the `bases` of those characters."""

    mode: Mode
    layers: Index
    bases: Index
    partial: bool
    """Whether they leave alone what their clips do not animate."""


class Plan(NamedTuple):
    """How to blend n layers that have weight."""

    order: Array
    """The layers by character, and in order within each."""
    groups: Array
    firsts: Array
    """In that order: the number of each layer's group, and the first layer of each group."""
    added: Array
    averages: list[Array]
    """(k, m) layers that are averaged into the first of the k, where k is 3 or more."""
    steps: list[BlendStep]
    bases: Index
    """Each character's first layer, in which its pose ends up."""


def plan_layers(
    characters: Array, depths: Array, groups: Array, modes: Array, partial: Array
) -> Plan:
    """Arrays are (n,). A character's layers apply by depth; those of its group 0 are averaged."""
    order = ((characters << 32) + depths).argsort()
    begins, ordered = _changes(characters[order]), groups[order]
    opens = begins | _changes(ordered)
    firsts, numbers = opens.nonzero()[0], opens.cumsum() - 1
    bases, later, averages = order[begins], (~begins).nonzero()[0], []
    if (ordered[later] == 0).any():
        sizes, stepped = np.bincount(numbers) * (ordered[firsts] == 0), ~begins
        for size in np.unique(sizes[sizes > 2]):
            members = firsts[sizes == size] + np.arange(size)[:, None]
            averages.append(order[members])
            stepped[members[1:]] = False
        later = stepped.nonzero()[0]
    layers = order[later]
    places = begins.nonzero()[0]
    owners = places.searchsorted(later) - 1
    ranks = later - places[owners]
    # A step takes the layers of one rank that agree in their mode and in being partial.
    kinds, steps = (ranks * len(Mode) + modes[layers]) * 2 + partial[layers], []
    for kind in np.bincount(kinds).nonzero()[0].tolist():
        some, mode = kinds == kind, Mode(kind // 2 % len(Mode))
        pairs = as_index(layers[some]), as_index(bases[owners[some]])
        steps.append(BlendStep(mode, *pairs, kind % 2 == 1))
    return Plan(order, numbers, firsts, modes == Mode.ADD, averages, steps, as_index(bases))


def _changes(values: Array) -> Array:
    """Where each differs from the one before it; the first does."""
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def shares_of(plan: Plan, weights: Array) -> Array:
    """How far each of (n,) layers pulls the pose so far towards its own, in float32.

    Pulling by each weight over its group's running total leaves the group's weighted mean.
    """
    ordered = weights[plan.order]
    running = np.cumsum(ordered)
    running -= (running - ordered)[plan.firsts][plan.groups]
    running += np.maximum(1 - np.add.reduceat(ordered, plan.firsts), 0)[plan.groups]
    shares = np.empty(len(weights), np.float32)
    shares[plan.order] = ordered / np.maximum(running, 1e-30)
    return np.where(plan.added, weights, shares).astype(np.float32)


def blend(
    space: str, plan: Plan, weights: Array, shares: Array, samples: Array, keyed: Array
) -> Array:
    """(width, slots, characters) poses from the (width, slots, n) samples of n layers.

    `keyed`, (slots, n), says which slots each layer's clip animates. The samples are used up.
    """
    for members in plan.averages:
        samples[..., members[0]] = average(space, samples[..., members], weights[members])
    for step in plan.steps:
        apply_step(space, step, shares, samples, keyed)
    return gather(samples, plan.bases)


def apply_step(space: str, step: BlendStep, shares: Array, samples: Array, keyed: Array) -> None:
    mode, layers, bases, partial = step
    if partial and not keyed[:, layers].any():
        return
    own = shares[layers]
    for slots in blocks(samples.shape[1], max(BLOCK // len(own), 1)):
        some = samples if slots.stop - slots.start == samples.shape[1] else samples[:, slots]
        poses, pulls = gather(some, bases), own * gather(keyed[slots], layers) if partial else own
        combine(mode, space, poses, gather(some, layers), pulls)
        if not isinstance(bases, slice):
            scatter(some, bases, poses)
