"""Step a scene through the times of a render, and take its pictures."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple, Protocol

import numpy as np

from engine.graphics.frame import Frame, Target
from engine.graphics.offscreen import Offscreen
from engine.kernels.selection import FEWEST_TICKS
from engine.motion.arrays import Array
from engine.motion.colors import from_linear_light, to_linear_light
from engine.progress import progress
from engine.rendering.frames import FrameBuilder, drawing
from engine.rendering.staging import Staging
from engine.stopping import raise_pending_signal
from engine.view import view_of

_LIGHT = to_linear_light(np.arange(256) / 255).astype(np.float32)


Draw = Callable[[float], None]
"""Draws the scene as it is at a time."""


class Playable(Protocol):
    """What playing needs of a Scene."""

    @property
    def time(self) -> float: ...

    def seek(self, time: float) -> None: ...

    def tick(self, dt: float) -> None: ...


class Shutter(NamedTuple):
    """It opens at a frame's time, so a first frame shows nothing from before the start."""

    samples: int = 1
    seconds: float = 0.0

    def instants(self, time: float, closed_by: float) -> list[float]:
        if self.samples == 1:
            return [time]
        step = min(self.seconds, closed_by - time) / self.samples
        return [time + (index + 0.5) * step for index in range(self.samples)]


class _Gate:
    """A Target that passes frames on only while it is open."""

    def __init__(self, target: Offscreen) -> None:
        self._target, self.size, self.open = target, target.size, False
        self.latest: Frame | None = None

    def draw(self, frame: Frame) -> None:
        self.latest = frame
        if self.open:
            self._target.draw(frame)


@contextmanager
def draw_by_ticking(scene: Playable, staging: Staging, target: Target) -> Iterator[Draw]:
    """The scene plays from each time to the next, so its handlers and processors run."""
    now = math.inf

    def draw(time: float) -> None:
        nonlocal now
        if time < now:
            scene.seek(now := time)
        # Counting from the scene's time stops drift, unless the scene has changed its pace.
        scene.tick(max(time - (scene.time if abs(scene.time - now) < 1e-9 else now), 0))
        now = time

    with drawing(view_of(scene), target, staging):
        yield draw


@contextmanager
def draw_by_playing(
    scene: Playable, fps: float, staging: Staging, target: Target
) -> Iterator[Draw]:
    """For a scene that takes input: it plays all the way from 0, in ticks of a frame at most."""
    frames, now = FrameBuilder(view_of(scene), None, staging), 0.0
    scene.seek(now)

    def draw(time: float) -> None:
        nonlocal now
        if time < now:
            scene.seek(now := time)
        for _ in range(math.ceil((time - now) * fps - 1e-6) - 1):
            scene.tick(1 / fps)
            now += 1 / fps
            raise_pending_signal()
        scene.tick(time - now)
        now = time
        target.draw(frames.frame(target.size))

    yield draw


@contextmanager
def draw_by_visiting(
    scene: object, camera: int | None, staging: Staging, target: Target
) -> Iterator[Draw]:
    """The scene is only evaluated at each time, and is left as it was."""
    frames = FrameBuilder(view_of(scene), camera, staging)
    with view_of(scene).visiting() as visit:

        def draw(time: float) -> None:
            visit(time)
            target.draw(frames.frame(target.size))

        yield draw


class Film:
    """The frames at `times`, of a scene that loops every `lap` seconds, if at all. Close it.

    Frames before those that are wanted are played in just the same way, though not painted, since
    handlers and processors may depend on what went before. One that has none is `seekable`.
    """

    def __init__(
        self,
        draw_to: Callable[[Target], AbstractContextManager[Draw]],
        target: Offscreen,
        times: Array,
        shutter: Shutter,
        lap: float | None,
        seekable: bool,
    ) -> None:
        self._target, self._times, self._shutter, self._lap = target, times, shutter, lap
        self._seekable = seekable and bool((np.diff(times) >= 0).all())
        self._gate, self._stack = _Gate(target), ExitStack()
        self._draw = self._stack.enter_context(draw_to(self._gate))
        self.position = 0
        """The number of the next frame. No earlier one can be had."""

    def close(self) -> None:
        self._stack.close()

    def pictures(self, wanted: range) -> Iterator[Array]:
        if wanted:
            self.skip_to(wanted.start)
        for index in wanted:
            exposures = (self._target.pixels() for _ in self._play(index))
            (picture,) = exposures if self._shutter.samples == 1 else [_averaged(exposures)]
            yield picture

    def fingerprint(self) -> Array:
        """The second moments of the places and colours in the frame that was last played.

        They do not depend on the order of drawing, and hardly on rounding.
        """
        moments = np.zeros((17, 17))
        for batch in self._gate.latest.batches if self._gate.latest else ():
            count = len(batch.world)
            columns = np.ones(count), batch.world[:, :3].reshape(count, 12), batch.color
            rows = np.nan_to_num(np.column_stack([*columns, batch.opacity]), posinf=0, neginf=0)
            moments += rows.T @ rows
        return moments

    def skip_to(self, first: int) -> None:
        played: Sequence[int] = range(self.position, first)
        if self._seekable:
            # The opening frames settle the automatic camera and the choice of kernels. A tick
            # from the frame before lands on the very same float as it does in a full render.
            played = sorted({*range(self.position, min(first, FEWEST_TICKS)), *played[-1:]})
        self._gate.open = False
        with progress("Skipping", len(played), "frames") as advance:
            for index in played:
                for _ in self._play(index):
                    pass
                advance(1)
        self._gate.open = True

    def _play(self, index: int) -> Iterator[None]:
        times, self.position = self._times, index + 1
        closed_by = _next_cut(times, index, self._lap)
        for instant in self._shutter.instants(float(times[index]), closed_by):
            self._draw(instant)
            yield


def _next_cut(times: Array, index: int, lap: float | None) -> float:
    """An exposure runs neither into the next frame nor over a loop's seam."""
    time = float(times[index])
    seam = (math.floor(time / lap + 1e-9) + 1) * lap if lap else math.inf
    following = float(times[index + 1]) if index + 1 < len(times) else time
    return min(seam, following) if following > time else seam


def _averaged(pictures: Iterable[Array]) -> Array:
    """The mean in linear light, in which each colour counts by its alpha."""
    total, count = np.zeros(0, np.float32), 0
    for picture in pictures:
        light = _LIGHT[picture]
        if picture.shape[2] == 4:
            light[..., 3] = picture[..., 3] / np.float32(255)
            light[..., :3] *= light[..., 3:]
        total = np.add(total, light, out=total) if count else light
        count += 1
    alpha = total[..., 3:]
    mean = total[..., :3] / (np.maximum(alpha, 1e-9) if alpha.size else count)
    encoded = from_linear_light(mean)
    levels: Array = np.rint(255 * np.concatenate([encoded, alpha / count], axis=-1))
    return levels.astype(np.uint8)
