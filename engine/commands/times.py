"""The options that choose which instants a command shows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.formats.messages import option
from engine.limits import check_limit
from engine.motion.arrays import Array, finite, finite_array, positive, within
from engine.scene import Scene
from engine.view import view_of

_LATEST = 1e30


class Times:
    """Checked values of `at`, `fps`, `start` and `end`; each is None if it was not given."""

    def __init__(
        self,
        at: ArrayLike | None = None,
        fps: float | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> None:
        self.fps = None if fps is None else positive(fps, option("fps"))
        self.start = None if start is None else finite(start, option("start"))
        self.end = None if end is None else finite(end, option("end"))
        self.at: Array | None = None
        self.single = False
        """Whether `at` was a number and not a list."""
        if at is not None:
            times = finite_array(at, option("at"))
            if times.ndim > 1 or not times.size:
                raise EngineError(
                    f"{option('at')} must be a time or a list of times, not {at!r:.80}"
                )
            for name in ("fps", "start", "end"):
                if getattr(self, name) is not None:
                    raise EngineError(
                        f"{option('at')} names the times, so it cannot be combined with "
                        + option(name)
                    )
            self.at, self.single = times.reshape(-1), times.ndim == 0

    def frames(self, scene: Scene, default_fps: float) -> Array:
        """A loop stops short of its end, which is its start again; all else shows its last pose."""
        if self.at is not None:
            within(self.at[np.abs(self.at).argmax()], -_LATEST, _LATEST, "scene time")
            return self.at
        fps = self.fps or default_fps
        start, end = self._span(scene)
        what = f"the number of frames in {end - start:g} s at {fps:g} fps"
        check_limit("frames", (end - start) * fps, what)
        # 1.1 s at 50 fps comes to 55.00000000000001, and must be 55 frames.
        times = start + np.arange(math.ceil((end - start) * fps - 1e-6)) / fps
        return times if loops(scene) and len(times) else np.append(times, end)

    def spread(self, scene: Scene, count: int) -> Array:
        """So many times, evenly spaced, with the same rule for the end as `frames`."""
        return np.linspace(*self._span(scene), count, endpoint=not loops(scene))

    def _span(self, scene: Scene) -> tuple[float, float]:
        start, end = self.start or 0.0, scene.duration if self.end is None else self.end
        if end < start:
            source = "the scene's end" if self.end is None else option("end")
            hint = "; times count from 0" if self.end is None else ""
            raise EngineError(f"{option('start')} ({start:g}) is after {source} ({end:g}){hint}")
        return start, end


def loops(scene: Scene) -> bool:
    """Whether the scene starts again when its duration is over."""
    duration = scene.duration
    spans, endless = view_of(scene).spans()
    return bool(endless.any() and spans[endless].max() >= duration)
