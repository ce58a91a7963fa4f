"""Turn keys into packed segments, for many curves at once."""

from collections.abc import Sequence

import numpy as np

from engine.motion import colors, quaternions, rotation_spline, segments, tangents
from engine.motion.arrays import Array
from engine.motion.easing import PARAMETERS
from engine.motion.forms import Form
from engine.motion.keys import (
    HERMITE,
    KOCHANEK_BARTELS,
    LINEAR,
    MODES,
    PLAIN,
    STEP,
    UNWEIGHTED,
    Details,
)
from engine.motion.quaternions import dot, normalized
from engine.motion.segments import Segments
from engine.motion.tangents import Neighbours, ratio

_TO_COLOR_SPACE = {
    "linear_light": colors.to_linear_light,
    "hsv": colors.to_hsv,
    "oklab": colors.to_oklab,
}


def build_segments(
    form: Form,
    counts: Array,
    key_times: Array,
    values: Array,
    modes: Array,
    details: Sequence[Details],
) -> Segments:
    """The rows of curves of one form, end to end, from all their keys end to end.

    `counts`, `modes` and `details` have an entry for each curve; one PLAIN stands for all.
    """
    key_values = values.reshape(len(key_times), -1)
    key_modes = _per_key([each.modes for each in details], counts, np.repeat(modes, counts))
    successors, spans = _spans(key_times, counts)
    moving = spans * (key_modes != STEP)[:, None]
    weights = _weights(form, details, counts, successors, key_modes) if form.warps else None

    if form.basis == "arc":
        units = normalized(key_values.reshape(len(key_times), form.vectors, -1))
        columns = [segments.arc_coefficients(units, units[successors])]
    else:
        first, second = _ends(form, key_values, successors, key_modes)
        if form.basis == "linear":
            columns = [segments.line_coefficients(first, second)]
            leaving = arriving = ratio(second - first, moving) if form.wraps else first
        else:
            leaving, arriving = _slopes(form, first, second, spans, key_modes, details, counts)
            # A step is a property of each component: Unity marks it with an infinite slope.
            held = np.isinf(leaving) | np.isinf(arriving)
            second = np.where(held, first, second)
            leaving, arriving = np.where(held, 0.0, leaving), np.where(held, 0.0, arriving)
            turned = form.decoder == "turn"
            rate = rotation_spline.vector_rate(second, arriving) if turned else arriving
            out_reach, in_reach = (spans, spans) if weights is None else 3 * weights * spans
            columns = [
                segments.hermite_coefficients(first, second, leaving * out_reach, rate * in_reach)
            ]
            if turned:
                columns.append(_continuous(normalized(key_values), counts))
        if form.offsets:
            lasts = np.cumsum(counts) - 1
            columns.append(np.repeat(first[lasts] - first[lasts - counts + 1], counts, axis=0))
    if form.warps:
        columns.append(_warps(form, details, weights, spans))

    coefficients = columns[0] if len(columns) == 1 else np.concatenate(columns, axis=1)
    packed = segments.lay_out(key_times, moving[:, 0], coefficients, counts)
    if "linear" in (form.before, form.after):
        ends = None if form.basis == "arc" else (leaving * (moving > 0), arriving * (moving > 0))
        _extrapolate(form, packed, counts, ends)
    return packed


def slopes_at_keys(form: Form, times: Array, values: Array, mode: int) -> Array:
    """The slopes that a rule gives to plain (curves, k, width) values at (curves, k) times."""
    counts, first = np.full(len(times), times.shape[1]), values.reshape(times.size, -1)
    successors, spans = _spans(times.ravel(), counts)
    modes = np.full(times.size, mode)
    leaving, arriving = _slopes(form, first, first[successors], spans, modes, [PLAIN], counts)
    # A key that ends a curve, or a run before a jump, is only arrived at.
    return np.where(spans > 0, leaving, np.roll(arriving, 1, axis=0)).reshape(values.shape)


def _spans(times: Array, counts: Array) -> tuple[Array, Array]:
    """Each key's successor, and the (k, 1) time until it."""
    successors = segments.following(counts)
    spans = (times[successors] - times)[:, None]
    spans[spans < 1e-37] = 0
    return successors, spans


def _per_key(given: Sequence[Array | None], counts: Array, default: Array) -> Array:
    """`default`, with the keys of those curves that have an array of their own written over."""
    present = [each for each in given if each is not None]
    if present:
        default[np.repeat([each is not None for each in given], counts)] = np.concatenate(present)
    return default


def _continuous(rotations: Array, counts: Array) -> Array:
    """The same rotations with consistent signs, starting from that of each curve's first key."""
    signs = quaternions.consistent_signs(rotations)
    signed: Array = rotations * signs * np.repeat(signs[np.cumsum(counts) - counts], counts, axis=0)
    return signed


def _ends(form: Form, values: Array, successors: Array, modes: Array) -> tuple[Array, Array]:
    """Each segment's first and second value, in the space in which they are blended."""
    if form.decoder == "turn":
        units = normalized(values)
        turns = quaternions.multiply(quaternions.inverse(units), units[successors])
        return np.zeros((len(values), 3)), quaternions.to_rotation_vector(turns)
    if form.decoder == "unit" and form.width == 4:
        second = values[successors]
        far = (dot(values, second) < 0) & (modes == LINEAR)[:, None]
        return values, np.where(far, -second, second)
    if form.decoder == "unit":
        values = normalized(values.reshape(-1, 3)).reshape(values.shape)
    elif form.decoder in _TO_COLOR_SPACE:
        values = _TO_COLOR_SPACE[form.decoder](values.reshape(-1, 3).T).T.reshape(values.shape)
    first, second = values, values[successors]
    if form.decoder == "hsv":
        # A grey has no hue, so it borrows the other end's. Hue then goes the shorter way round.
        hues, next_hues = first[:, ::3], second[:, ::3]
        hues[:] = np.where(first[:, 1::3] == 0, next_hues, hues)
        turn = np.where(second[:, 1::3] == 0, 0.0, next_hues - hues)
        next_hues[:] = hues + turn - np.round(turn)
    return first, second


def _slopes(
    form: Form,
    first: Array,
    second: Array,
    spans: Array,
    modes: Array,
    details: Sequence[Details],
    counts: Array,
) -> tuple[Array, Array]:
    """Each segment's slope as it leaves its first key and as it arrives at its second."""
    secants = ratio(second - first, spans)
    neighbours = Neighbours.of(spans, secants)
    leaving = arriving = secants
    for mode in np.flatnonzero(np.bincount(modes)):
        if mode <= STEP:
            continue
        if mode == HERMITE:
            blank = np.zeros((len(modes), 2, form.width))
            into, out_of = _per_key([d.slopes for d in details], counts, blank).swapaxes(0, 1)
        elif mode == KOCHANEK_BARTELS:
            settings = _per_key([d.settings for d in details], counts, np.zeros((len(modes), 3)))
            into, out_of = tangents.kochanek_bartels(neighbours, settings)
        elif MODES[mode] == "natural" and form.decoder == "turn":
            into = out_of = rotation_spline.natural_velocities(neighbours)
        else:
            into = out_of = tangents.RULES[MODES[mode]](neighbours)
        mine = (modes == mode)[:, None] & (spans > 0)
        leaving = np.where(mine, out_of, leaving)
        arriving = np.where(mine, np.roll(into, -1, axis=0), arriving)
    return leaving, arriving


def _weights(
    form: Form, details: Sequence[Details], counts: Array, successors: Array, modes: Array
) -> Array | None:
    """(2, k, warp width): each segment's weight as it leaves and as it arrives."""
    if all(each.weights is None for each in details):
        return None
    blank = np.full((len(modes), 2, form.warp_width), UNWEIGHTED)
    weights = _per_key([each.weights for each in details], counts, blank)
    sides = np.stack([weights[:, 1], weights[successors, 0]])
    return np.where((modes > STEP)[:, None], sides, UNWEIGHTED)


def _warps(form: Form, details: Sequence[Details], weights: Array | None, spans: Array) -> Array:
    warps = np.zeros((len(spans), 1 + PARAMETERS, form.warp_width))
    if weights is not None:
        warps[:, 0] = (weights != UNWEIGHTED).any(axis=0)
        warps[:, 1], warps[:, 2] = weights[0], 1 - weights[1]
    else:
        easings = [easing for each in details for easing in each.easings or ()]
        rows = {None: (0.0,) * (1 + PARAMETERS)} | {
            easing: (form.warps.index(easing.recipe[0]) + 1.0, *easing.recipe[1])
            for easing in set(easings)
            if easing is not None
        }
        warps[..., 0] = [rows[easing] for easing in easings]
    warps[spans[:, 0] == 0] = 0
    return warps.reshape(len(spans), -1)


def _extrapolate(
    form: Form, packed: Segments, counts: Array, slopes: tuple[Array, Array] | None
) -> None:
    """Make the rows outside the keys go straight on at the end keys' slopes."""
    _, rates, rows = packed
    width = form.width
    last_keys = (np.cumsum(counts) - 1)[counts > 1]
    after = (np.cumsum(counts + 2) - 2)[counts > 1]
    counts = counts[counts > 1]
    for wrap, outer, inner, key, side in (
        (form.before, after - counts, after - counts + 1, last_keys - counts + 1, 0),
        (form.after, after, after - 1, last_keys - 1, 1),
    ):
        if wrap != "linear":
            continue
        rows[outer, form.size - form.warp_size :] = 0
        if slopes is not None:
            rows[outer, width : (4 if form.basis == "cubic" else 2) * width] = 0
            rows[outer, width : 2 * width] = slopes[side][key]
            rates[outer] = 1
            continue
        moving = rates[inner] > 0
        outer, inner = outer[moving], inner[moving]
        start, across = rows[inner, :width], rows[inner, width : 2 * width]
        angles = rows[inner, 2 * width : 2 * width + form.vectors]
        turned = np.repeat(angles * side, width // form.vectors, axis=1)
        cosine, sine = np.cos(turned), np.sin(turned)
        onward = [start * cosine + across * sine, across * cosine - start * sine, angles]
        rows[outer, : 2 * width + form.vectors] = np.concatenate(onward, axis=1)
        rates[outer] = rates[inner]
