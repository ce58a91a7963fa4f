"""Graph value, speed and acceleration against time."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.commands.source import Source, SourceLike, output_path
from engine.commands.times import Times
from engine.components.animation_curve import AnimationCurve
from engine.errors import EngineError
from engine.formats.messages import option
from engine.formats.options import FilePath
from engine.motion.curve import Curve
from engine.motion.spline import Spline
from engine.sources import noting_sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    source: SourceLike | Curve | AnimationCurve | Spline,
    path: FilePath | None = None,
    *,
    entity: str | int | Iterable[str | int] | None = None,
    attribute: str | Iterable[str] | None = None,
    start: float | None = None,
    end: float | None = None,
    compare: str | Iterable[str] | None = None,
    **options: Any,
) -> "Figure":
    """A matplotlib Figure, which is also written to `path` if there is one: a .png or .svg.

    `entity` and `attribute` take one or a list, and by default the first few that are animated.
    `compare` lists keys, and overlays the scene as it is after each. `options` are those of `load`.
    A Scene is left as it was. A curve takes only `start` and `end`; a spline is drawn in space.
    """
    from engine.commands.traces import curve_trace, scene_traces
    from engine.formats import plots

    file = None if path is None else output_path(path)
    plots.check_can_plot(file)
    times = Times(start=start, end=end)
    choices = {"entity": entity, "attribute": attribute, "compare": compare, **options}
    with noting_sources():
        if isinstance(source, Spline):
            _refuse(source, {**choices, "start": start, "end": end})
            figure = plots.spline_figure(source)
        elif isinstance(source, Curve | AnimationCurve):
            _refuse(source, choices)
            curve = source if isinstance(source, Curve) else source.to_curve()
            figure = plots.trace_figure([curve_trace(curve, times)])
        else:
            with Source(source, options, plot) as checked:
                traces = scene_traces(checked, entity, attribute, compare, times)
            figure = plots.trace_figure(traces, Path(checked.name).name)
        if file is not None:
            plots.write_figure(file, figure)
    return figure


def _refuse(source: object, keywords: dict[str, object]) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise EngineError(
                f"{option(name)} does not apply to a plot of a {type(source).__name__}"
            )
