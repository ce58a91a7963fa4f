"""List the clips that state machines play, one segment at a time."""

from typing import Annotated, Any

import numba
import numpy as np

from engine.kernels.compiled.jit import (
    DoubleBlocks,
    Doubles,
    Flags,
    IndexLines,
    IndexLinesOut,
    Indices,
    IndicesOut,
    Times,
    kernel,
)
from engine.kernels.states import ActiveClips
from engine.kernels.travel import ACTIVE_CLIP
from engine.motion.arrays import Array

_PlayingOut = Annotated[Any, numba.types.Array(numba.from_dtype(ACTIVE_CLIP), 1, "C")]
_SLOT_FIELDS = ("state", "phase", "rate", "weight", "shares")
_Slots = tuple[IndexLines, Doubles, Doubles, Doubles, DoubleBlocks]


def active_clips(segments: Array, clips: Array, loops: Array, mirrored: Array) -> ActiveClips:
    most, starts = segments["shares"].size, np.empty(len(segments), np.intp)
    found, motion = np.empty((3, most), np.intp), np.empty(most, ACTIVE_CLIP)
    fades = segments["current"].copy(), segments["fade_end"] - segments["begin"]
    slots = tuple(segments[name] for name in _SLOT_FIELDS)
    count = _list_clips(slots, *fades, clips, loops, mirrored, found, motion, starts)
    return ActiveClips(found[0, :count], found[1, :count], found[2, :count], motion[:count], starts)


@kernel
def _list_clips(
    slots: _Slots,
    current: Indices,
    left: Times,
    clips: IndexLines,
    loops: Flags,
    mirrored: Flags,
    found: IndexLinesOut,
    motion: _PlayingOut,
    starts: IndicesOut,
) -> int:
    states, phases, rates, weights, shares = slots
    count = 0
    for n in range(len(starts)):
        starts[n], pace = count, 1 / left[n] if left[n] > 0 else 0.0
        for slot in range(weights.shape[1]):
            state, weight = states[n, slot], weights[n, slot]
            slope = ((slot == current[n]) - weight) * pace
            if not (weight > 0 or slope > 0):
                continue
            for member in range(shares.shape[2]):
                share = shares[n, slot, member]
                if share > 0:
                    found[0, count], found[1, count] = n, slot
                    found[2, count] = clips[state, member]
                    own = motion[count]
                    own.phase, own.rate = phases[n, slot], rates[n, slot]
                    own.first = -np.inf if loops[state] else 0.0
                    own.last = np.inf if loops[state] else 1.0
                    own.weight, own.slope = weight * share, slope * share
                    own.mirrored = mirrored[state]
                    count += 1
    return count
