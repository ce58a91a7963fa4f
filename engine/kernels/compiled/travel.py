"""Add up the root motion of blended clips, one character at a time."""

import math
from typing import Annotated, Any

import numba
import numpy as np

from engine.kernels.compiled.jit import (
    Complexes,
    DoubleBlocks,
    Doubles,
    DoublesOut,
    Indices,
    Lines,
    Times,
    kernel,
    part,
)
from engine.kernels.compiled.vector_maths import (
    multiply,
    plus,
    quaternion_at,
    rotate,
    scaled,
    times,
    vector_at,
    write_quaternion,
)
from engine.kernels.travel import ACTIVE_CLIP, PARTS, Trajectories
from engine.motion.arrays import Array

_Playing = Annotated[Any, numba.types.Array(numba.from_dtype(ACTIVE_CLIP), 1, "C", readonly=True)]
_Paths = tuple[Complexes, Times, Times, Indices, Indices, Complexes]


def carry(
    paths: Trajectories, playing: Array, clips: Array, elapsed: Array, starts: Array, origins: Array
) -> Array:
    out = np.empty(origins.shape)
    _carry(tuple(paths), playing, clips, elapsed, starts, origins, out)
    return out


def move_roots(
    origins: Array, added: Array, axes: Array, turns: Array, scales: Array, rotations: Array
) -> tuple[Array, Array]:
    shifts, turned = np.empty(scales.shape), np.empty(rotations.shape)
    _move_roots(origins, added, axes, turns, scales, rotations, shifts, turned)
    return shifts, turned


@part
def _progress(own: Any, time: float) -> Any:
    progress = min(max(own.phase + own.rate * time, own.first), own.last)
    return 1 - abs(progress % 2 - 1) if own.mirrored else progress


@part
def _residual(residuals: Any, first: int, count: int, progress: float) -> Any:
    place = (progress - np.floor(progress)) * count
    # Within the clip even for NaN, which a clock that has overflowed gives.
    below = min(int(place), count - 1) if place > 0 else 0
    before, after = residuals[first + below], residuals[first + below + 1]
    return before + (after - before) * (place - below)


@part
def _heading(angle: float) -> complex:
    # Most characters go straight, and can skip the sine and cosine.
    return complex(math.cos(angle), math.sin(angle)) if angle else 1 + 0j


@kernel
def _carry(
    paths: _Paths,
    playing: _Playing,
    clips: Indices,
    elapsed: Times,
    starts: Indices,
    origins: Doubles,
    out: DoublesOut,
) -> None:
    strides, rises, turns, firsts, counts, residuals = paths
    for n in range(len(starts)):
        place, height, heading = complex(origins[n, 0], origins[n, 1]), origins[n, 2], origins[n, 3]
        facing = _heading(heading)
        for step in range(PARTS):
            turn, move, before, after = 0.0, 0j, 0j, 0j
            for m in range(starts[n], starts[n + 1] if n + 1 < len(starts) else len(clips)):
                own, clip = playing[m], clips[m]
                early, late = step / PARTS * elapsed[m], (step + 1) / PARTS * elapsed[m]
                weight = own.weight + own.slope * (early + late) / 2
                first, last = _progress(own, early), _progress(own, late)
                cycles = (last - first) * weight
                turn += cycles * turns[clip]
                move += cycles * strides[clip]
                height += cycles * rises[clip]
                before += weight * _residual(residuals, firsts[clip], counts[clip], first)
                after += weight * _residual(residuals, firsts[clip], counts[clip], last)
            half = _heading(turn / 2)
            chord = half * (half.imag / (turn / 2) if turn else 1.0)
            place += facing * (move * chord + after * half * half - before)
            facing, heading = facing * half * half, heading + turn
        out[n, 0], out[n, 1], out[n, 2], out[n, 3] = place.real, place.imag, height, heading


@kernel
def _move_roots(
    origins: Doubles,
    added: Doubles,
    axes: DoubleBlocks,
    turns: Doubles,
    scales: Lines,
    rotations: Lines,
    shifts: DoublesOut,
    turned: DoublesOut,
) -> None:
    for n in range(len(added)):
        place = complex(added[n, 0], added[n, 1]) * _heading(origins[n, 3])
        up, rotation = vector_at(axes[2], n), quaternion_at(rotations, n)
        shift = times(up, origins[n, 2] + added[n, 2])
        shift = plus(shift, vector_at(axes[0], n), origins[n, 0] + place.real)
        shift = plus(shift, vector_at(axes[1], n), origins[n, 1] + place.imag)
        shift = rotate(rotation, scaled(shift, vector_at(scales, n)))
        shifts[0, n], shifts[1, n], shifts[2, n] = shift
        half = _heading((origins[n, 3] + added[n, 3]) / 2)
        turn = multiply((times(up, half.imag), half.real), quaternion_at(turns, n))
        write_quaternion(turned, n, multiply(rotation, turn))
