"""The few ways in which a row of coefficients becomes a value, and their one evaluator."""

from typing import Literal, NamedTuple

import numpy as np

from engine.motion import angles, colors
from engine.motion.arrays import Array
from engine.motion.easing import PARAMETERS, Kernel

_FROM_COLOR_SPACE = {
    "linear_light": colors.from_linear_light,
    "hsv": colors.from_hsv,
    "oklab": colors.from_oklab,
}


class Form(NamedTuple):
    """The layout of a row: terms, then what the decoder needs, a cycle's offset, and the warp.

    linear: a + b u.  cubic: a + b u + c u² + d u³.  arc: a cos(θ u) + b sin(θ u), then each θ.
    """

    basis: Literal["linear", "cubic", "arc"]
    width: int
    """Numbers in each term."""
    decoder: str = ""
    """What turns the sum into a value: "unit", "turn", an Euler order, or a colour space."""
    vectors: int = 1
    """How many unit vectors or colours the width is made of."""
    warps: tuple[Kernel, ...] = ()
    """Kernels that reshape u. A row names one by its number from 1, or none by 0."""
    warp_width: int = 1
    """1 if all components share a warp, or else `width`."""
    before: str = "clamp"
    after: str = "clamp"
    spliced: bool = False
    """Whether a row begins with two more numbers: u at its start, and 0 if it is silent."""
    masked: bool = False
    """Whether any row is silent, and so leaves its attribute to others."""

    @property
    def wraps(self) -> bool:
        return self.before != "clamp" or self.after != "clamp"

    @property
    def offsets(self) -> bool:
        return "loop_offset" in (self.before, self.after)

    @property
    def value_width(self) -> int:
        return 4 if self.decoder == "turn" or self.decoder in angles.ORDERS else self.width

    @property
    def warp_size(self) -> int:
        return (1 + PARAMETERS) * self.warp_width if self.warps else 0

    @property
    def size(self) -> int:
        """The number of coefficients."""
        terms = (4 if self.basis == "cubic" else 2) * self.width
        extras = self.vectors * (self.basis == "arc") + 4 * (self.decoder == "turn")
        return terms + extras + self.width * self.offsets + self.warp_size + 2 * self.spliced


def evaluate(
    form: Form, coefficients: Array, u: Array, out: Array, cycles: Array | None = None
) -> None:
    """Write values into `out`, (value width, ...), from `coefficients`, (size, ...).

    Components come first so that each numpy call runs along a long contiguous row.
    """
    if form.spliced:
        u, coefficients = u + coefficients[0], coefficients[2:]
    if form.warps:
        u = _warp(form, coefficients[-form.warp_size :], u)
    width = form.width
    total = np.empty_like(out[:width]) if form.decoder else out
    if form.basis == "arc":
        _along_arcs(form, coefficients, u, total)
    else:
        if form.basis == "cubic":
            np.multiply(coefficients[3 * width : 4 * width], u, out=total)
            total += coefficients[2 * width : 3 * width]
            total *= u
            total += coefficients[width : 2 * width]
            total *= u
        else:
            np.multiply(coefficients[width : 2 * width], u, out=total)
        total += coefficients[:width]
    if cycles is not None and form.offsets:
        total += cycles * coefficients[: form.size - form.warp_size][-width:]
    if form.decoder:
        _decode(form, total, coefficients, out)


def _along_arcs(form: Form, coefficients: Array, u: Array, out: Array) -> None:
    width = form.width
    angle = coefficients[2 * width : 2 * width + form.vectors] * u
    cosine, sine = np.cos(angle), np.sin(angle, out=angle)
    if form.vectors > 1:
        cosine, sine = (np.repeat(each, width // form.vectors, axis=0) for each in (cosine, sine))
    np.multiply(coefficients[:width], cosine, out=out)
    out += coefficients[width : 2 * width] * sine


def _warp(form: Form, rows: Array, u: Array) -> Array:
    chosen, *parameters = rows.reshape(1 + PARAMETERS, form.warp_width, *rows.shape[1:])
    warped = np.broadcast_to(u, chosen.shape).copy()
    for number, kernel in enumerate(form.warps, 1):
        mine = chosen == number
        given = warped[mine]
        if len(given):
            # An overshoot of the whole entity's easing goes on beyond the warp.
            inside = np.clip(given, 0, 1)
            warped[mine] = kernel(inside, [each[mine] for each in parameters]) + (given - inside)
    return warped


def _decode(form: Form, total: Array, coefficients: Array, out: Array) -> None:
    if form.decoder == "turn":
        _turn(coefficients[12:16], total, out)
    elif form.decoder in angles.ORDERS:
        angles.write_quaternions(form.decoder, total, out)
    else:
        vectors = total.reshape(form.vectors, -1, *total.shape[1:]).swapaxes(0, 1)
        if form.decoder == "unit":
            squares = np.einsum("i...,i...->...", vectors, vectors)
            if not squares.all():
                # A cubic between opposite keys passes through zero, which points nowhere.
                vectors[-1] += squares == 0
                squares = np.where(squares == 0, 1, squares)
            decoded = vectors / np.sqrt(squares)
        else:
            decoded = _FROM_COLOR_SPACE[form.decoder](vectors)
        out[...] = decoded.swapaxes(0, 1).reshape(out.shape)


def _turn(base: Array, vector: Array, out: Array) -> None:
    """`base` times the exponential of a rotation vector."""
    angle = np.sqrt(np.einsum("i...,i...->...", vector, vector))
    angle += 1e-30
    half = angle * 0.5
    vector *= np.sin(half) / angle
    np.multiply(base, np.cos(half), out=out)
    out[:3] += base[3] * vector
    out[3] -= np.einsum("i...,i...->...", base[:3], vector)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        out[i] += base[j] * vector[k] - base[k] * vector[j]
