"""Join parts of curves, cut, shifted, stretched or reversed, without changing their shape."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.curve import Curve, degrees_at, from_parts, is_rotation, shape_of
from engine.motion.forms import Form
from engine.motion.keys import HERMITE, Details
from engine.motion.segments import LONG_AGO, Segments

SAME_TIME = 1e-9
"""Two ways of adding up the same durations may differ by this much."""


class Piece(NamedTuple):
    """From `start` until the next piece, play `curve` from its time `source` at `speed`."""

    start: float
    curve: Curve
    source: float
    speed: float


def played(curve: Curve, start: float, duration: float, length: float) -> list[Piece]:
    """The curve's first `length` seconds, taking `duration`, and then its value there held."""
    held = Piece(start + duration, curve, length, 0.0)
    return [Piece(start, curve, 0.0, length / duration), held] if duration > 0 else [held]


def playing_at(pieces: Sequence[Piece], time: float) -> int:
    """The number of the piece that plays at a time, or -1 before the first."""
    return bisect.bisect_right(pieces, time + SAME_TIME, key=lambda piece: piece.start) - 1


def value_at(pieces: Sequence[Piece], time: float, degrees: bool = False) -> Array:
    """With `degrees`, a rotation is given as angles."""
    start, curve, source, speed = pieces[max(playing_at(pieces, time), 0)]
    time = source + speed * max(time - start, 0.0)
    return degrees_at(curve, time) if degrees else np.asarray(curve(time))


def take_over(pieces: list[Piece], newer: Sequence[Piece]) -> None:
    """Cut `pieces` off where `newer` begins, and go on with that.

    Each begins with a hold of its first value, which shows only before everything else.
    """
    _cut(pieces, newer[0].start)
    pieces += newer[1:] if pieces else newer


def _cut(pieces: list[Piece], time: float) -> None:
    del pieces[playing_at(pieces, time - 2 * SAME_TIME) + 1 :]


def repeated(
    pieces: list[Piece], start: float, length: float, passes: int, pingpong: bool
) -> list[Piece]:
    """Pieces that lie within `length` seconds of `start`, played `passes` times over.

    The first must be a hold of the value that they begin from.
    """
    first = pieces[0]
    forward = [first._replace(start=start), *pieces[1:]]
    ends = [piece.start for piece in forward[1:]] + [start + length]
    backward = [
        Piece(2 * start + length - end, curve, source + speed * (end - begin), -speed)
        for (begin, curve, source, speed), end in zip(forward[::-1], ends[::-1], strict=True)
    ]
    whole = list(pieces)
    for number in range(1, passes):
        template = backward if pingpong and number % 2 else forward
        _cut(whole, start + number * length)
        whole += [piece._replace(start=piece.start + number * length) for piece in template]
    return whole


def splice(pieces: Sequence[Piece], silent_before: bool) -> list[Curve]:
    """The pieces as one curve for each form among them; the last piece must be a hold.

    Where there are several, or if the first is `silent_before` it starts, they are masked: each
    writes its attribute only while one of its own pieces plays.
    """
    forms = list(dict.fromkeys(piece.curve.form for piece in pieces))
    ends = [piece.start for piece in pieces[1:]] + [np.inf]
    parts = [_rows(piece, end) for piece, end in zip(pieces, ends, strict=True)]
    curves = []
    for form in forms:
        silence = np.zeros((1, 2 + form.size))
        own = [
            part if piece.curve.form == form else Segments(part.starts[:1], np.zeros(1), silence)
            for piece, part in zip(pieces, parts, strict=True)
        ]
        starts, rates, rows = map(np.concatenate, zip(*own, strict=True))
        before = silence if silent_before else rows[:1]
        packed = Segments(
            np.concatenate([[LONG_AGO], np.maximum.accumulate(starts), [np.inf]]),
            np.concatenate([[0.0], rates, [0.0]]),
            np.concatenate([before, rows, silence]),
        )
        spliced = form._replace(spliced=True, masked=silent_before or len(forms) > 1)
        curves.append(_curve(spliced, packed, pieces[0].curve))
    return curves


def _rows(piece: Piece, end: float) -> Segments:
    """Each row starts with u at its start, and a 1 to say that it is not silent."""
    start, curve, source, speed = piece
    starts, rates, coefficients = curve.segments()
    if speed == 0:
        rows, entries = np.searchsorted(starts, [source], "right") - 1, np.array([source])
    elif speed > 0:
        first, last = np.searchsorted(starts, [source, source + speed * (end - start)], "right") - 1
        rows = np.arange(first, last + 1)
        entries = np.maximum(starts[rows], source)
    else:
        first, last = np.searchsorted(starts, [source, source + speed * (end - start)]) - 1
        rows = np.arange(first, last - 1, -1)
        entries = np.minimum(starts[rows + 1], source)
    packed = np.ones((len(rows), 2 + coefficients.shape[1]))
    packed[:, 0], packed[:, 2:] = (entries - starts[rows]) * rates[rows], coefficients[rows]
    times = np.minimum(start + (entries - source) / (speed or 1.0), end)
    return Segments(times, rates[rows] * speed, packed)


def _curve(form: Form, packed: Segments, like: Curve) -> Curve:
    times = packed.starts[1:-1]
    values = segments.sample(form, packed, times).reshape(-1, *shape_of(like))
    details = Details(np.full(len(values), HERMITE))
    space = "quaternion" if is_rotation(like) else None
    return from_parts(times, values, HERMITE, details, space, form, packed)
