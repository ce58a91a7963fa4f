"""Velocity and acceleration of packed segments."""

import numpy as np

from engine.motion import quaternions, segments
from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate
from engine.motion.segments import Segments

_STEP = 5e-4
_STENCIL = np.arange(-2.0, 3.0)
_QUARTIC_THROUGH_STENCIL = np.linalg.inv(np.vander(_STENCIL, increasing=True))


def differentiate(form: Form, packed: Segments, times: Array, order: int, angular: bool) -> Array:
    """The first or second derivative at each time, (n, width); (n, 3) if `angular`.

    Polynomials are differentiated exactly. Anything else is fitted by a quartic over a small
    part of its own segment, so a key next door never smears the result.
    """
    rows, u, instants = segments.find(form, packed, times)
    if form.after == "clamp":
        at_end = (times == packed.starts[-2]) & (rows > 1)
        rows, u = rows - at_end, np.where(at_end, 1.0, u)
    coefficients, scale = packed.coefficients[rows].T, packed.rates[rows]
    if instants is not None:
        scale = np.where(instants.mirrored, -scale, scale)

    if form.basis != "arc" and not form.decoder and not form.warps and not form.spliced:
        degree = 3 if form.basis == "cubic" else 1
        terms = coefficients[: (degree + 1) * form.width].reshape(degree + 1, form.width, -1)
        return np.transpose(_polynomial(terms, u, order) * scale**order)

    inside = (u >= 0) & (u <= 1)
    middle = np.where(inside, np.clip(u, 2 * _STEP, 1 - 2 * _STEP), u)
    values = np.empty((len(_STENCIL), form.value_width, len(u)))
    for offset, out in zip(_STENCIL, values, strict=True):
        evaluate(form, coefficients, middle + offset * _STEP, out, instants and instants.cycles)
    terms = np.tensordot(_QUARTIC_THROUGH_STENCIL, values - values[2], 1)
    at = (u - middle) / _STEP
    rates: Array = (_polynomial(terms, at, order) * (scale / _STEP) ** order).T
    if angular:
        rotations = (_polynomial(terms, at, 0) + values[2]).T
        return 2 * quaternions.multiply(rates, quaternions.inverse(rotations))[:, :3]
    return rates


def _polynomial(terms: Array, at: Array, order: int) -> Array:
    derived = np.polynomial.polynomial.polyder(terms, order)
    values: Array = np.polynomial.polynomial.polyval(at, derived, tensor=False)
    return values
