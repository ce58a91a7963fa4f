"""Combine layers with the poses so far."""

from functools import partial

import numpy as np

from engine.kernels import blending
from engine.kernels.blending import BlendStep, Mode
from engine.kernels.compiled.jit import (
    TILE,
    Blocks,
    BlocksOut,
    FlagLines,
    Indices,
    Line,
    kernel,
    scratch,
)
from engine.kernels.compiled.maths import ONE, ZERO, arccosine_32, sine_32
from engine.kernels.rows import listed
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array

_NEARLY_ONE = np.float32(0.9999999)


def blend_step(
    space: str, step: BlendStep, shares: Array, samples: Array, keyed: Array, out: Array
) -> None:
    if step.mode == Mode.ADD or out.dtype != np.float32:
        blending.blend_step(space, step, shares, samples, keyed, out)
        return
    layers, characters = listed(step.layers), listed(step.characters)
    if step.mode == Mode.REPLACE:
        work = partial(_replace, layers, characters, samples, out)
    else:
        rotating = space == "rotation"
        work = partial(
            _mix, layers, characters, samples, out, shares, keyed, step.partial, rotating
        )
    share_rows(work, out.shape[1], len(layers))


@kernel
def _replace(
    layers: Indices, characters: Indices, samples: Blocks, out: BlocksOut, first: int, last: int
) -> None:
    for slot in range(first, last):
        for axis in range(len(out)):
            values, poses = samples[axis, slot], out[axis, slot]
            for i in range(len(layers)):
                poses[np.uintp(characters[i])] = values[np.uintp(layers[i])]


@kernel
def _mix(
    layers: Indices,
    characters: Indices,
    samples: Blocks,
    out: BlocksOut,
    shares: Line,
    keyed: FlagLines,
    is_partial: bool,
    rotating: bool,
    first: int,
    last: int,
) -> None:
    work = scratch(np.float32, 3)
    kept, taken, cosines = work[0], work[1], work[2]
    for slot in range(first, last):
        for begin in range(0, len(layers), TILE):
            sources, targets = layers[begin : begin + TILE], characters[begin : begin + TILE]
            for i in range(len(sources)):
                layer = np.uintp(sources[i])
                taken[i] = shares[layer] if not is_partial or keyed[slot, layer] else ZERO
                kept[i], cosines[i] = ONE - taken[i], ZERO
            for axis in range(4 if rotating else 0):
                values, poses = samples[axis, slot], out[axis, slot]
                for i in range(len(sources)):
                    cosines[i] += poses[np.uintp(targets[i])] * values[np.uintp(sources[i])]
            for i in range(len(sources) if rotating else 0):
                # Below this angle, the weights are as good as linear.
                angle = arccosine_32(min(abs(cosines[i]), _NEARLY_ONE))
                scale = ONE / sine_32(angle)
                kept[i] = sine_32(angle * kept[i]) * scale
                taken[i] = sine_32(angle * taken[i]) * np.copysign(scale, cosines[i])
            for axis in range(len(out)):
                values, poses = samples[axis, slot], out[axis, slot]
                for i in range(len(sources)):
                    character = np.uintp(targets[i])
                    poses[character] = (
                        poses[character] * kept[i] + values[np.uintp(sources[i])] * taken[i]
                    )
