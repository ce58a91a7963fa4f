"""Replace stretches of a curve by single segments, and bound the error of doing so."""

import numpy as np

from engine.motion import angles
from engine.motion.arrays import Array
from engine.motion.building import build_segments
from engine.motion.curve import Curve
from engine.motion.forms import Form, evaluate
from engine.motion.keys import HERMITE, LINEAR, Details
from engine.motion.quaternions import consistent_signs, normalized
from engine.motion.tangents import ratio


class Fitter:
    """A curve cut into cells at `times`, which include its keys.

    A span runs from one of those times to a later one. Its segment is straight if the curve's are,
    and otherwise the cubic through both ends that is nearest by least squares.
    """

    def __init__(self, curve: Curve, times: Array) -> None:
        form, self.space = curve.form, curve.space
        self._packed, self.times = curve.segments(), times
        self._rows = np.searchsorted(curve.times, times, side="right")
        self.values = curve.values.reshape(len(curve.times), -1)
        if form.decoder == "turn":
            self.values = normalized(self.values) * consistent_signs(self.values)
            if len(times) > len(curve.times):
                added = ~np.isin(times, curve.times)
                values = curve(times)
                values[~added] = self.values
                self.values = values
        if form.decoder in angles.ORDERS:
            form = form._replace(decoder="")
        self._source = form
        self.form = Form(form.basis, form.width, form.decoder, form.vectors)
        if form.decoder == "turn":
            self.form = Form("cubic", 4, "unit")
        self.cubic = form.basis == "cubic"
        self._polynomial = not (form.decoder or form.warps or form.basis == "arc")
        if self._polynomial:
            pieces = 4 if self.cubic else 1
        elif form.decoder in ("oklab", "linear_light"):
            # sRGB rises very steeply out of black, and is cut off there.
            pieces = 96
        elif form.warps or (self.space != "quaternion" and form.decoder):
            pieces = 24
        else:
            pieces = 6 if self.cubic else 4
        self._probes = np.linspace(0, 1, pieces + 1)[:, None]

    def fit(self, first: Array, last: Array) -> tuple[Array, Array, Array]:
        """Each span's greatest error, the index to split it at, and its (2, width) end slopes."""
        times, counts = self.times, last - first
        starts = np.cumsum(counts) - counts
        span = np.repeat(np.arange(len(first)), counts)
        cell = np.arange(len(span)) + (first - starts)[span]
        durations = times[last] - times[first]
        offsets = (times[cell + 1] - times[cell]) * self._probes
        u = (times[cell] - times[first][span] + offsets) / durations[span]

        rows = self._rows[cell]
        source = self._packed.coefficients[rows].T[:, None]
        source_u = (times[cell] - self._packed.starts[rows] + offsets) * self._packed.rates[rows]
        truth = _values(self._source, source, source_u)

        slopes = np.zeros((len(first), 2, self.form.width))
        if self.cubic:
            blended = truth
            if self._source.decoder not in ("", "turn"):
                blended = _values(self._source._replace(decoder=""), source, source_u)
            slopes = _nearest_slopes(blended, u, starts, span) / durations[:, None, None]
        ends = np.stack([first, last], axis=1).ravel()
        packed = build_segments(
            self.form,
            np.array([len(ends)]),
            times[ends],
            self.values[ends],
            np.array([HERMITE if self.cubic else LINEAR]),
            [Details(slopes=np.repeat(slopes.reshape(len(ends), 1, -1), 2, axis=1))],
        )
        fitted = _values(self.form, packed.coefficients[1:-1:2][span].T[:, None], u)

        errors, later = self._bound(fitted, truth)
        worst = np.maximum.reduceat(errors, starts)
        split = np.maximum.reduceat(np.where(errors == worst[span], cell + later, 0), starts)
        return worst, split, slopes

    def _bound(self, fitted: Array, truth: Array) -> tuple[Array, Array]:
        """Each cell's greatest error, between probes too, and whether its end is the worse."""
        if self.space == "quaternion":
            truth = truth * np.where((fitted[:, 0] * truth[:, 0]).sum(axis=0) < 0, -1, 1)
        misses = fitted - truth
        lean: Array | None = None
        if self.space in angles.ORDERS:
            # The outer axes lean towards each other by the sine of the middle angle.
            middle = "xyz".index(self.space[1])
            both = np.radians(np.concatenate([truth[middle], fitted[middle]]))
            lean = np.minimum(1, np.abs(np.sin(both[0])) + 2 * np.ptp(both, axis=0))

        def lengths(vectors: Array) -> Array:
            squares: Array = np.einsum("i...,i...->...", vectors, vectors)
            if lean is not None:
                squares += 2 * lean * np.abs(vectors[middle - 1] * vectors[middle - 2])
            return np.sqrt(squares)

        sizes = lengths(misses)
        errors = sizes.max(axis=0)
        if len(sizes) > 2:
            # Between probes a cubic strays by at most a quarter of its largest second difference,
            # and a lone kink by half. Other shapes get twice that.
            bends = lengths(np.diff(misses, 2, axis=1)).max(axis=0)
            errors += bends * (0.25 if self._polynomial else 1)
        if self.space == "quaternion":
            errors = np.degrees(4 * np.arcsin(np.minimum(errors / 2, 1)))
        return errors, sizes[-1] > sizes[0]


def _values(form: Form, coefficients: Array, u: Array) -> Array:
    """(width, probes, cells)."""
    out = np.empty((form.value_width, *u.shape))
    if form.warps:
        coefficients = np.broadcast_to(coefficients, (len(coefficients), *u.shape))
    evaluate(form, coefficients, u, out)
    return out


def _nearest_slopes(values: Array, u: Array, starts: Array, span: Array) -> Array:
    """(spans, 2, width) derivatives by u, leaving and arriving, that bring a cubic nearest."""
    first = values[:, 0, starts]
    rise = values[:, -1, np.append(starts[1:], len(span)) - 1] - first
    rest = values - first[:, None, span] - rise[:, None, span] * u
    leaving, arriving = u * (1 - u) ** 2, u**2 * (u - 1)
    widths = u[-1] - u[0]

    def total(products: Array) -> Array:
        return np.add.reduceat(products.sum(axis=-2) * widths, starts, axis=-1)

    a, b, c = total(leaving**2), total(leaving * arriving), total(arriving**2)
    p, q = total(rest * leaving), total(rest * arriving)
    slopes: Array = rise + ratio(np.stack([c * p - b * q, a * q - b * p]), a * c - b * b)
    return slopes.transpose(2, 0, 1)


def own_slopes(curve: Curve, weights: Array | None) -> Array:
    """(segments, 2, width): the slopes with which a cubic curve's segments leave and arrive."""
    width = curve.form.width
    rows = curve.segments().coefficients[1:-2, width : 4 * width]
    b, c, d = np.split(rows, 3, axis=1)
    reach = np.diff(curve.times)[:, None, None]
    if weights is not None:
        reach = 3 * reach * weights
    return ratio(np.stack([b, b + 2 * c + 3 * d], axis=1), reach)
