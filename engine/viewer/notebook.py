"""Scenes as animations, and curves and splines as plots, for Jupyter."""

import base64
import html
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import esper
import numpy as np

from engine.components.animation_curve import AnimationCurve
from engine.errors import EngineError
from engine.formats.pictures import write_gif
from engine.formats.plots import Trace, check_can_plot, write_plot
from engine.graphics.offscreen import Offscreen
from engine.motion.arrays import Array
from engine.motion.curve import Curve, is_rotation
from engine.motion.spline import Spline
from engine.rendering.frames import Rendering, drawing
from engine.scene import Scene
from engine.systems.sampling import visiting
from engine.view import view_of

_SIZE, _FPS = (640, 360), 25
# A notebook holds its pictures, so a longer scene is shown at a lower frame rate.
_MOST_FRAMES = 250


def html_of(thing: object) -> str:
    """An image, or the reason why there can be none here."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / ("picture.gif" if isinstance(thing, Scene) else "picture.png")
        try:
            if isinstance(thing, Scene):
                _animate(thing, file)
            elif isinstance(thing, Spline):
                _plot_spline(thing, file)
            elif isinstance(thing, Curve | AnimationCurve):
                _plot_curve(thing if isinstance(thing, Curve) else thing.to_curve(), file)
        except EngineError as error:
            return f"<pre>{html.escape(f'{thing!r} cannot be shown: {error}')}</pre>"
        source = (
            f"data:image/{file.suffix[1:]};base64,{base64.b64encode(file.read_bytes()).decode()}"
        )
    label = (thing.caption or "scene") if isinstance(thing, Scene) else repr(thing)
    return f'<img src="{source}" alt="{html.escape(label)}" style="max-width: min(100%, 640px)">'


def _animate(scene: Scene, file: Path) -> None:
    """It seeks and does not tick, so the scene is left as it was and no handler runs."""
    duration = scene.duration
    fps = min(_FPS, _MOST_FRAMES / duration) if duration > 0 else _FPS
    times = np.arange(max(math.ceil(duration * fps - 1e-6), 1)) / fps

    def pictures(target: Offscreen) -> Iterator[Array]:
        with scene, drawing(view_of(scene), target), visiting(scene._evaluation) as visit:
            rendering: Any = esper.get_processor(Rendering)
            for time in times:
                visit(time)
                rendering.process()
                yield target.pixels()

    with Offscreen(*_SIZE) as target:
        write_gif(file, pictures(target), fps)


def _plot_curve(curve: Curve, file: Path) -> None:
    first, last = curve.times[0], curve.times[-1]
    margin = (last - first) * curve.form.wraps if last > first else 0.5
    times = np.linspace(first - margin, last + margin, 1001)
    values, keys = (curve(at).reshape(len(at), -1) for at in (times, curve.times))
    write_plot(
        file, [Trace("curve", "value", times, values, curve.times, keys, is_rotation(curve))]
    )


def _plot_spline(spline: Spline, file: Path) -> None:
    check_can_plot(file)
    from matplotlib.figure import Figure

    line, marks = (spline.point_at(np.linspace(0, 1, count)) for count in (2001, 41))
    axes_shown = 3 if np.ptp(spline.points[:, 2]) else 2
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes: Any = figure.add_subplot(projection="3d" if axes_shown == 3 else None)
    axes.plot(*spline.points.T[:axes_shown], "o:", color="0.45", label="points")
    axes.plot(*line.T[:axes_shown], color="C0", label=f"length {spline.length:.6g}")
    axes.plot(*marks.T[:axes_shown], ".", color="C1", label="equal distances")
    axes.set(title=type(spline).__name__, xlabel="x", ylabel="y")
    axes.set_aspect("equal")
    if axes_shown == 3:
        axes.view_init(vertical_axis="y")
    axes.legend()
    figure.savefig(file)
