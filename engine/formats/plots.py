"""Figures of value, speed and acceleration against time, from even samples, and of splines."""

import functools
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.errors import EngineError, printable, unknown
from engine.formats.output import whole_file
from engine.motion.arrays import Array
from engine.motion.quaternions import dot, normalized
from engine.motion.spline import Spline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENDINGS = (".png", ".svg")

_FLOAT32_ERROR = 2.5e-7
_DASHES: Any = ("-", "--", ":", "-.")
# Windows as (samples, degree, places in it to read at), those that smooth the most first.
_WINDOWS = (
    *((size, 4, (size // 2, size // 4, size - 1 - size // 4)) for size in (65, 33, 17)),
    *((size, 4, (size // 8, size - 1 - size // 8, 0, size - 1)) for size in (65, 33)),
    (9, 4, (4,)),
    (17, 4, (2, 14, 0, 16)),
    (7, 4, (3,)),
    (7, 2, (1, 5, 0, 6)),
)


class Trace(NamedTuple):
    """One attribute at evenly spaced times. Traces of one attribute share a column."""

    label: str
    attribute: str
    times: Array
    values: Array
    """(times, width)."""
    key_times: Array
    key_values: Array
    rotation: bool = False
    error: float = 0.0
    """How far off the values may be, beyond the rounding of float32."""


def rates(trace: Trace) -> tuple[Array, Array]:
    """Speed and its rate of change: signed for one number, and in degrees for a rotation."""
    values, step = trace.values, (trace.times[-1] - trace.times[0]) / (len(trace.times) - 1)
    noise = _FLOAT32_ERROR * float(np.linalg.norm(values, axis=1).max()) + trace.error
    if values.shape[1] == 1:
        travelled = values[:, 0]
    elif trace.rotation:
        q = normalized(values)
        chords = np.linalg.norm(q[1:] - np.where(dot(q[1:], q[:-1]) < 0, -q[:-1], q[:-1]), axis=1)
        travelled = np.cumsum(np.append(0, np.degrees(4 * np.arcsin(chords / 2))))
        noise = float(np.degrees(4 * noise))
    else:
        travelled = np.cumsum(np.append(0, np.linalg.norm(np.diff(values, axis=0), axis=1)))
    first, second = _derivatives(travelled, noise)
    return first / step, second / step**2


def _derivatives(y: Array, noise: float) -> tuple[Array, Array]:
    """Per sample, from the widest window that a polynomial fits to within the noise.

    No polynomial fits across a jump or a corner, so a sample beside one is read from its side.
    """
    count = len(y)
    # Where nothing fits, the straightest three samples are the least likely to span a jump.
    bends = np.diff(y, 2)
    nearby = np.clip(np.arange(count) - np.array([[1], [0], [2]]), 0, count - 3)
    start = nearby[np.abs(bends[nearby]).argmin(axis=0), np.arange(count)]
    second = bends[start]
    first = (y[start + 2] - y[start]) / 2 + second * (np.arange(count) - start - 1)
    second[np.abs(second) < noise] = 0

    pending = np.ones(count, bool)
    for size, degree, places in _WINDOWS:
        if size > count:
            continue
        windows = sliding_window_view(y, size)
        windows = windows - windows[:, :1]
        for place in places:
            powers, fit = _least_squares(size, degree, place)
            rows = np.flatnonzero(pending[place : place + len(windows)])
            terms = windows[rows] @ fit.T
            good = np.abs(terms @ powers.T - windows[rows]).max(axis=1) <= noise
            terms, rows = terms[good], rows[good] + place
            # What rounding alone could produce is no acceleration.
            real = np.abs(terms[:, 2]) > noise * np.abs(fit[2]).sum()
            first[rows], second[rows] = terms[:, 1] / size, 2 * terms[:, 2] * real / size**2
            pending[rows] = False
    return first, second


@functools.cache
def _least_squares(size: int, degree: int, place: int) -> tuple[Array, Array]:
    powers = np.vander((np.arange(size) - place) / size, degree + 1, increasing=True)
    return powers, np.linalg.pinv(powers)


def check_can_plot(path: str | os.PathLike[str] | None) -> None:
    """Raise unless matplotlib is installed, and the ending of any path is known."""
    if path is not None and (ending := Path(path).suffix.lower()) not in ENDINGS:
        raise unknown(f"ending of {path}:", ending, ENDINGS)
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise EngineError('plotting needs matplotlib: pip install ".[plot]"') from None


def write_figure(path: str | os.PathLike[str], figure: "Figure") -> None:
    with whole_file(path) as file:
        figure.savefig(file, format=Path(path).suffix.lower()[1:], dpi=110)


def png_of(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


def spline_figure(spline: Spline) -> "Figure":
    """The spline in space, with its control points and marks at equal distances."""
    line, marks = (spline.point_at(np.linspace(0, 1, count)) for count in (2001, 41))
    axes_shown = 3 if np.ptp(spline.points[:, 2]) else 2
    figure = _new_figure(6.4, 4.2)
    axes: Any = figure.add_subplot(projection="3d" if axes_shown == 3 else None)
    axes.plot(*spline.points.T[:axes_shown], "o:", color="0.45", label="points")
    axes.plot(*line.T[:axes_shown], color="C0", label=f"length {spline.length:.6g}")
    axes.plot(*marks.T[:axes_shown], ".", color="C1", label="equal distances")
    axes.set(title=type(spline).__name__, xlabel="x", ylabel="y")
    axes.set_aspect("equal")
    if axes_shown == 3:
        axes.view_init(vertical_axis="y")
    axes.legend()
    return figure


def trace_figure(traces: Sequence[Trace], title: str = "") -> "Figure":
    """A column for each attribute, and a colour for each label."""
    from matplotlib import rc_context
    from matplotlib.lines import Line2D

    traces = [
        t._replace(label=printable(t.label), attribute=printable(t.attribute)) for t in traces
    ]
    attributes = list(dict.fromkeys(trace.attribute for trace in traces))
    colors = {label: f"C{i}" for i, label in enumerate(dict.fromkeys(t.label for t in traces))}
    # Names come from files, and a dollar sign in one is not mathematics.
    with rc_context({"text.parse_math": False, "axes.formatter.useoffset": False}):
        figure = _new_figure(4 + 5 * len(attributes), 8)
        grid = figure.subplots(3, len(attributes), sharex=True, squeeze=False)
        for attribute, column in zip(attributes, grid.T, strict=True):
            _draw_column(column, [t for t in traces if t.attribute == attribute], colors)
        lines = [Line2D([], [], color=color) for color in colors.values()]
        figure.legend(lines, list(colors), loc="outside lower center", ncols=min(len(lines), 4))
        figure.suptitle(printable(title))
    return figure


def _new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    # Jupyter knows how to show a Figure only once pyplot has been used.
    vars(figure)["_repr_png_"] = functools.partial(png_of, figure)
    return figure


def _draw_column(column: Any, traces: list[Trace], colors: dict[str, str]) -> None:
    from matplotlib.lines import Line2D

    value_axes, speed_axes, acceleration_axes = column
    shown: set[int] = set()
    for trace in traces:
        color, width = colors[trace.label], trace.values.shape[1]
        ranges = np.ptp(trace.values, axis=0)
        moving = min(max(np.count_nonzero(ranges), 1), len(_DASHES))
        parts = np.argsort(-ranges, kind="stable")[:moving].tolist()
        shown.update(parts)
        dots = {"color": color, "marker": "o", "linestyle": "", "markersize": 4}
        for part in parts:
            value_axes.plot(trace.times, trace.values[:, part], _DASHES[part % 4], color=color)
            value_axes.plot(trace.key_times, trace.key_values[:, part], **dots)
        for axes, rate in zip(column[1:], rates(trace), strict=True):
            axes.plot(trace.times, rate, color=color)
        speed_axes.plot(
            trace.key_times,
            np.full(len(trace.key_times), 0.02),
            "|",
            color=color,
            transform=speed_axes.get_xaxis_transform(),
        )

    attribute, width = traces[0].attribute, max(trace.values.shape[1] for trace in traces)
    if width > 1:
        letters = "rgba" if attribute in ("color", "emissive") else "xyzw"
        value_axes.legend(
            [Line2D([], [], color="gray", linestyle=_DASHES[part % 4]) for part in sorted(shown)],
            [letters[part] if width <= 4 else f"[{part}]" for part in sorted(shown)],
            loc="upper left",
        )
    angular, unit = ("angular ", "°/s") if traces[0].rotation else ("", "per s")
    value_axes.set(title=attribute, ylabel="value")
    speed_axes.set_ylabel(f"{angular}{'speed' if width > 1 else 'velocity'} ({unit})")
    acceleration_axes.set(xlabel="time (s)", ylabel=f"{angular}acceleration ({unit}²)")
    for axes in column:
        axes.grid(alpha=0.3)
    # With zero in view, a constant is a flat line and not magnified rounding.
    for axes in column[1:]:
        axes.axhline(0, color="gray", linewidth=0.6, zorder=1)
