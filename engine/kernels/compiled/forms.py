"""Evaluate the linear, cubic and arc forms over one tile."""

import functools
from typing import Any

import numpy as np

from engine.kernels.compiled.easings import NUMBERS, eased
from engine.kernels.compiled.jit import line, part
from engine.kernels.compiled.maths import cosine_and_sine_32
from engine.motion.arrays import Array
from engine.motion.forms import Form

BASES = {"linear": 0, "cubic": 1, "arc": 2, "step": 3}
LINEAR, CUBIC, ARC, STEP = BASES.values()


@functools.cache
def layout_of(form: Form) -> Array:
    """Its basis, whether it is spliced, and each warp's easing. Empty if only numpy knows it."""
    rare = form.decoder or form.offsets or form.before == "linear"
    if rare or max(form.vectors, form.warp_width) > 1 or not NUMBERS.keys() >= set(form.warps):
        return np.empty(0, np.intp)
    return np.array([BASES[form.basis], form.spliced, *map(NUMBERS.get, form.warps)], np.intp)


@part
def evaluate(layout: Any, coefficients: Any, work: Any, out: Any) -> None:
    """Write (width, n) values from (size, n) coefficients. `work` is (3, TILE), with u first."""
    (width, count), u = out.shape, work[0]
    if layout[1]:
        origins, coefficients = line(coefficients, 0), coefficients[2:]
        for i in range(count):
            u[i] += origins[i]
    if len(layout) > 2:
        warp = coefficients[-5:]
        for i in range(count):
            if warp[0, i]:
                inside, p = min(max(np.float64(u[i]), 0.0), 1.0), warp[1:, i]
                p0, p1, p2, p3 = (
                    np.float64(p[0]),
                    np.float64(p[1]),
                    np.float64(p[2]),
                    np.float64(p[3]),
                )
                u[i] += eased(layout[1 + int(warp[0, i])], inside, p0, p1, p2, p3) - inside
    cosines, sines = work[1], work[2]
    if layout[0] == ARC:
        angles = line(coefficients, 2 * width)
        for i in range(count):
            cosines[i], sines[i] = cosine_and_sine_32(angles[i] * u[i])
    for axis in range(width):
        values, a, b = line(out, axis), line(coefficients, axis), line(coefficients, width + axis)
        if layout[0] == LINEAR:
            for i in range(count):
                values[i] = b[i] * u[i] + a[i]
        elif layout[0] == ARC:
            for i in range(count):
                values[i] = a[i] * cosines[i] + b[i] * sines[i]
        else:
            c, d = line(coefficients, 2 * width + axis), line(coefficients, 3 * width + axis)
            for i in range(count):
                values[i] = ((d[i] * u[i] + c[i]) * u[i] + b[i]) * u[i] + a[i]
