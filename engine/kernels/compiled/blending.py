"""Combine layers with the poses so far."""

from functools import partial
from typing import Any

import numpy as np

from engine.kernels import blending
from engine.kernels.blending import Mode, Plan
from engine.kernels.compiled.jit import (
    TILE,
    Blocks,
    BlocksOut,
    FlagLines,
    Indices,
    Line,
    Times,
    gather_lines,
    inline,
    kernel,
    line,
    scratch,
)
from engine.kernels.compiled.maths import ONE, ZERO, arccosine, arccosine_32, sine_32
from engine.kernels.rows import listed
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array

_MOST_AVERAGED = TILE - 2
_NEARLY_ONE = np.float32(0.9999999)


def blend(
    space: str, plan: Plan, weights: Array, shares: Array, samples: Array, keyed: Array
) -> Array:
    rotating, slots = space == "rotation", samples.shape[1]
    for members in plan.averages:
        if rotating and len(members) <= _MOST_AVERAGED:
            parts = weights[members] / weights[members].sum(axis=0)
            work = partial(_average, members.T.ravel(), parts.T.ravel(), len(members), samples)
            share_rows(work, slots, 4 * members.size)
        else:
            mean = blending.average(space, samples[..., members], weights[members])
            samples[..., members[0]] = mean
    for step in plan.steps:
        if step.mode == Mode.ADD:
            blending.apply_step(space, step, shares, samples, keyed)
            continue
        layers, bases = listed(step.layers), listed(step.bases)
        work = partial(_mix, layers, bases, samples, shares, keyed, step.partial, rotating)
        share_rows(work, slots, len(layers))
    if isinstance(plan.bases, slice):
        return samples[..., plan.bases]
    poses = np.empty((*samples.shape[:2], len(plan.bases)), np.float32)
    _gather(samples, plan.bases, poses)
    return poses


@kernel
def _gather(samples: Blocks, layers: Indices, out: BlocksOut) -> None:
    for axis in range(len(samples)):
        gather_lines(samples[axis], layers, len(layers), out[axis])


@kernel
def _mix(
    layers: Indices,
    bases: Indices,
    samples: BlocksOut,
    shares: Line,
    keyed: FlagLines,
    is_partial: bool,
    rotating: bool,
    first: int,
    last: int,
) -> None:
    work = scratch(np.float32, 4)
    kept, taken, cosines, pulls = work[0], work[1], work[2], work[3]
    for begin in range(0, len(layers), TILE):
        sources, targets = layers[begin : begin + TILE], bases[begin : begin + TILE]
        count = len(sources)
        for i in range(count):
            pulls[i] = shares[np.uintp(sources[i])]
        for slot in range(first, last):
            for i in range(count):
                taken[i] = pulls[i] if not is_partial or keyed[slot, sources[i]] else ZERO
                kept[i] = ONE - taken[i]
            values = samples[:, slot]
            if rotating:
                x, y, z, w = line(values, 0), line(values, 1), line(values, 2), line(values, 3)
                for i in range(count):
                    a, b = np.uintp(targets[i]), np.uintp(sources[i])
                    cosines[i] = x[a] * x[b] + y[a] * y[b] + z[a] * z[b] + w[a] * w[b]
                for i in range(count):
                    # Below this angle, the weights are as good as linear.
                    angle = arccosine_32(min(abs(cosines[i]), _NEARLY_ONE))
                    scale = ONE / sine_32(angle)
                    kept[i] = sine_32(angle * kept[i]) * scale
                    taken[i] = sine_32(angle * taken[i]) * np.copysign(scale, cosines[i])
            for axis in range(len(values)):
                own = line(values, axis)
                for i in range(count):
                    base = np.uintp(targets[i])
                    own[base] = own[base] * kept[i] + own[np.uintp(sources[i])] * taken[i]


@inline
def _dot(rotations: Any, a: int, b: int) -> Any:
    total = 0.0
    for axis in range(4):
        total += rotations[axis, a] * rotations[axis, b]
    return total


@kernel
def _average(
    layers: Indices, weights: Times, size: int, samples: BlocksOut, first: int, last: int
) -> None:
    """The mean of each `size` rotations in turn, by weights that add up to 1."""
    q = scratch(np.float64, 4)
    mean, step = size, size + 1
    for slot in range(first, last):
        for begin in range(0, len(layers), size):
            own, parts = layers[begin : begin + size], weights[begin : begin + size]
            for axis in range(4):
                q[axis, mean] = q[axis, step] = 0
                for k in range(size):
                    q[axis, k] = samples[axis, slot, own[k]]
            central, best = 0, -1.0
            for j in range(size):
                score = 0.0
                for k in range(size):
                    score += _dot(q, j, k) ** 2 * parts[k]
                if score * parts[j] > best:
                    central, best = j, score * parts[j]
            for k in range(size):
                sign = np.copysign(1.0, _dot(q, central, k))
                for axis in range(4):
                    q[axis, k] *= sign
                    q[axis, mean] += q[axis, k] * parts[k]
            length = np.sqrt(_dot(q, mean, mean))
            for axis in range(4):
                q[axis, mean] /= length
            for k in range(size):
                cosine = min(max(_dot(q, k, mean), -0.999), 1.0)
                angle = arccosine(cosine) if cosine >= 0 else np.pi - arccosine(-cosine)
                stretch = angle / np.sqrt(1 - cosine * cosine) if cosine < 1 else 1.0
                for axis in range(4):
                    q[axis, step] += (q[axis, k] - cosine * q[axis, mean]) * stretch * parts[k]
            angle = np.sqrt(_dot(q, step, step))
            along, across = np.cos(angle), np.sin(angle) / angle if angle else 1.0
            for axis in range(4):
                samples[axis, slot, own[0]] = q[axis, mean] * along + q[axis, step] * across
