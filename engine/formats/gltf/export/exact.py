"""Copy the curves that glTF can hold, with their clock's offset, speed and loops unrolled."""

from collections.abc import Callable

import numpy as np

from engine.formats.gltf.export.ports import Keys, float32_below
from engine.formats.gltf.export.survey import Driver
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.colors import to_linear_light
from engine.motion.curve import is_rotation
from engine.motion.forms import Form, evaluate

# The validator's own limit on the length of a rotation is looser than this.
_NEARLY_UNIT = 1e-4


def exact_keys(driver: Driver, duration: float, color: bool) -> Keys | None:
    """The keys from 0 to `duration`, or None if no sampler is the same. A colour's are linear."""
    curve, clock, steady = driver
    form, rotation = curve.form, is_rotation(curve)
    decoders = ("", "unit") if rotation else ("", "linear_light") if color else ("",)
    if not steady or form.warps or form.decoder not in decoders:
        return None
    key_times = clock.key_times(curve.times, duration)
    if key_times is None or (form.basis == "arc" and not rotation):
        return None
    # One cell from each time to the next, and a last one of no length.
    starts = np.unique(np.concatenate([[0, duration], key_times]))
    starts = starts[np.diff(starts, append=np.inf) > 1e-12 * duration]
    starts[0] = 0
    spans = np.diff(starts, append=starts[-1])
    middles, speeds = clock.local(starts + spans / 2)
    if form.wraps and (middles.min() < curve.times[0] or middles.max() > curve.times[-1]):
        return None

    segments = curve.segments()
    rows = np.searchsorted(segments.starts[:-1], middles, side="right") - 1
    coefficients, rates = segments.coefficients[rows].T, segments.rates[rows]
    u = (middles - segments.starts[np.maximum(rows, 1)]) * rates
    rates = rates * speeds
    ends = (u - rates * spans / 2, u + rates * spans / 2)
    first, last = (_values(form, coefficients, each) for each in ends)
    leaving, arriving = (_slopes(form, coefficients, each) * rates[:, None] for each in ends)
    held = (first == last).all() and not leaving.any() and not arriving.any()
    if color and not form.decoder:
        if not held:
            return None
        first = last = to_linear_light(first)
    if form.decoder == "unit":
        lengths = np.linalg.norm([first, last], axis=-1)
        if np.abs(lengths - 1).max() > _NEARLY_UNIT:
            return None
    if held:
        times = float32_below(starts)
        kept = np.diff(times, append=np.inf) > 0
        return Keys(times[kept], first[kept], "STEP")
    if form.basis == "arc":
        signs = np.where(quaternions.dot(first[1:], last[:-1]) < 0, -1, 1)
        signs = np.cumprod(np.concatenate([[[1]], signs]), axis=0)
        first, last = first * signs, last * signs
    times, values = _joined(starts, first, last, leaving, arriving)
    if form.basis == "cubic" and len(times) > 1:
        return Keys(times, values.reshape(-1, form.width), "CUBICSPLINE")
    return Keys(times, values[:, 1])


def converted(keys: Keys, convert: Callable[[Array], Array]) -> Keys:
    """The keys after an affine map, whose constant part tangents do not take."""
    values = np.array(convert(keys.values))
    if keys.interpolation == "CUBICSPLINE":
        values.reshape(-1, 3, values.shape[1])[:, ::2] -= convert(np.zeros_like(keys.values[:1]))
    return keys._replace(values=values)


def played(keys: Keys, times: Array, rotation: bool) -> Array:
    """(n, width): what a glTF player makes of the keys."""
    known, values = keys.times.astype(np.float64), keys.values
    before = (np.searchsorted(known, times, side="right") - 1).clip(0)
    if keys.interpolation == "STEP":
        return np.asarray(values[before])
    after = np.minimum(before + 1, len(known) - 1)
    span = (known[after] - known[before])[:, None]
    u = (times - known[before])[:, None] / np.where(span > 0, span, np.inf)
    if keys.interpolation == "LINEAR":
        return blended(values[before], values[after], u, rotation)
    first, last = values[3 * before + 1], values[3 * after + 1]
    bend = values[3 * before + 2] * (1 - u) - values[3 * after] * u
    cubic: Array = first + (last - first) * u * u * (3 - 2 * u) + bend * span * u * (1 - u)
    return quaternions.normalized(cubic) if rotation else cubic


def blended(first: Array, last: Array, u: Array, rotation: bool) -> Array:
    """glTF's LINEAR, which for rotations is a slerp by the shorter way."""
    if rotation:
        last = np.where(quaternions.dot(first, last) < 0, -last, last)
        chord = last - first
        turns = np.arcsin(np.sqrt(quaternions.dot(chord, chord)).clip(0, 1.5) / 2) * (2 / np.pi)
        early, late = (each * np.sinc(each * turns) / np.sinc(turns) for each in (1 - u, u))
        return np.asarray(first * early + last * late)
    return np.asarray(first + (last - first) * u)


def _values(form: Form, coefficients: Array, u: Array) -> Array:
    values = np.empty((form.width, len(u)))
    evaluate(form._replace(decoder=""), coefficients, u, values)
    return values.T


def _slopes(form: Form, coefficients: Array, u: Array) -> Array:
    if form.basis != "cubic":
        return np.zeros((len(u), form.width))
    _, b, c, d = coefficients[: 4 * form.width].reshape(4, form.width, -1)
    return np.asarray(b + u * (2 * c + 3 * u * d)).T


def _joined(
    starts: Array, first: Array, last: Array, leaving: Array, arriving: Array
) -> tuple[Array, Array]:
    """Float32 times and (in, value, out) rows. A jump gets a second key, one float earlier."""
    keys = np.stack([np.roll(arriving, 1, axis=0), first, leaving], axis=1)
    gaps = np.abs(first[1:] - last[:-1]).max(axis=1)
    jumps = np.flatnonzero(gaps > 1e-7 * np.abs(first).max()) + 1
    times = starts.astype(np.float32)
    times[jumps] = float32_below(starts[jumps])
    ending = np.stack([arriving[jumps - 1], last[jumps - 1], 0 * last[jumps - 1]], axis=1)
    keys[jumps, 0] = 0
    times = np.insert(times, jumps, np.nextafter(times[jumps], np.float32(0)))
    keys = np.insert(keys, jumps, ending, axis=0)
    # Of keys that float32 cannot tell apart, the last one stays.
    later = np.minimum.accumulate(np.append(times, np.inf)[::-1])[::-1][1:]
    return times[times < later], keys[times < later]
