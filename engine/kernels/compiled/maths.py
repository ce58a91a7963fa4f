"""Polynomials in place of the library's trigonometry, whose calls cannot be vectorised."""

import math
from typing import Any

import numba
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from engine.kernels.compiled.jit import inline

# Taylor's series, highest power first: to within rounding over a quarter turn.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(11)))
_SINE_32 = tuple(map(np.float32, _SINE[-7:]))
_COSINE_32 = tuple(np.float32((-1) ** n / math.factorial(2 * n)) for n in reversed(range(7)))
# arccos x has a square root at 1, and what is left of it is smooth.
_FIT = Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 9, [0, 1])
_ARCCOSINE = tuple(_FIT.convert(kind=Polynomial, domain=[-1, 1]).coef[::-1].tolist())
_ARCCOSINE_32 = tuple(map(np.float32, _ARCCOSINE))
ZERO, HALF, ONE, TWO = map(np.float32, (0, 0.5, 1, 2))
_PI, _PER_PI = np.float32(math.pi), np.float32(1 / math.pi)


def _polynomial(terms: Any, x: Any) -> Any:
    total = terms[0]
    for term in terms[1:]:
        total = total * x + term
    return total


_horner = numba.njit(_polynomial, fastmath={"contract"}, forceinline=True)


@inline
def sine(angle: float) -> Any:
    """In float64, for an angle within a quarter turn of 0."""
    return angle * _horner(_SINE, angle * angle)


@inline
def sine_32(angle: Any) -> Any:
    return angle * _horner(_SINE_32, angle * angle)


@inline
def cosine_and_sine_32(angle: Any) -> Any:
    """For any float32 angle."""
    turns = np.floor(angle * _PER_PI + HALF)
    sign = ONE - TWO * (turns - TWO * np.floor(turns * HALF))
    angle -= turns * _PI
    return sign * _horner(_COSINE_32, angle * angle), sign * sine_32(angle)


@inline
def arccosine(x: float) -> Any:
    """For x from 0 to 1, to within 1e-8."""
    return np.sqrt(max(1 - x, 0.0)) * _horner(_ARCCOSINE, x)


@inline
def arccosine_32(x: Any) -> Any:
    return np.sqrt(ONE - x) * _horner(_ARCCOSINE_32, x)
