"""One render: its checked options, the frames that they choose, and where the pictures go."""

import contextlib
import copy
from collections.abc import Generator, Iterable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from engine.commands.batch_items import is_up_to_date
from engine.commands.pixels import gather_pixels
from engine.commands.times import Times, loops
from engine.components.camera import Camera
from engine.errors import EngineError, unknown, warn
from engine.formats.messages import option
from engine.formats.numbered import is_numbered, numbered_path, write_numbered
from engine.formats.pictures import png_of, write_gif, write_png
from engine.formats.video import check_mp4, write_mp4, write_webm
from engine.formats.webp import write_webp
from engine.graphics.offscreen import Offscreen
from engine.limits import check_limit
from engine.motion.arrays import Array, flag
from engine.progress import progress
from engine.rendering.film import Film, Shutter, draw_by_playing, draw_by_ticking, draw_by_visiting
from engine.rendering.staging import Staging
from engine.scene import Scene
from engine.stopping import interruptible
from engine.view import view_of

Pair = tuple[int, int]

PICTURE_SIZE, SMALL_SIZE, _CELL_SIZE = (1280, 720), (640, 360), (320, 180)
_VIDEO_FPS, _GIF_FPS = 30.0, 25.0
DEFAULTS = {
    ".png": (PICTURE_SIZE, _VIDEO_FPS),
    ".gif": (SMALL_SIZE, _GIF_FPS),
    ".webp": (SMALL_SIZE, _GIF_FPS),
    ".mp4": (PICTURE_SIZE, _VIDEO_FPS),
    ".webm": (PICTURE_SIZE, _VIDEO_FPS),
}
"""The size and the frame rate for each ending."""
_WRITERS = {".gif": write_gif, ".webp": write_webp, ".mp4": write_mp4, ".webm": write_webm}
_LONGEST_SIDE = 16384
_MOST_SAMPLES = 1024
_OPEN_FRACTION = 0.5
"""How much of a frame's time the shutter is open for: a film camera's 180 degrees."""
_SECONDS_AFTER_PRESSES = 1.0


class RenderJob:
    """The arguments are those of `render`. Making one checks all that needs no scene."""

    def __init__(
        self,
        path: Path | None,
        times: Times,
        staging: Staging,
        *,
        size: object = None,
        frames: object = None,
        camera: object = None,
        transparent: bool = False,
        motion_blur: int = 1,
        sheet: object = None,
        skip_existing: bool = False,
    ) -> None:
        self.is_numbered = path is not None and is_numbered(path)
        self._skip_existing = skip_existing
        self._source: object = None
        self._path, self._times, self._camera = path, times, camera
        self._staging = staging
        if staging.follow and camera is not None:
            raise EngineError(f"give {option('follow')} or {option('camera')}, not both")
        self._transparent = flag(transparent, option("transparent"))
        self._frames = None if frames is None else _checked_frames(frames)
        if path is None:
            self._one_picture = times.single or sheet is not None
            usual_size, fps = PICTURE_SIZE if times.single else SMALL_SIZE, _VIDEO_FPS
        elif (ending := path.suffix.lower()) in DEFAULTS:
            self._one_picture = ending == ".png" and not is_numbered(path)
            usual_size, fps = DEFAULTS[ending]
        else:
            raise unknown(f"ending of {path}:", ending, DEFAULTS)
        self._size = picture_size(size, usual_size if sheet is None else _CELL_SIZE)
        self.picture_bytes = self._size[0] * self._size[1] * 4
        self._fps = times.fps or fps
        if path is not None:
            _check_output(path, self._size, self._transparent)
        self._grid = None if sheet is None else self._checked_grid(sheet)
        if not isinstance(motion_blur, Integral) or not 1 <= int(motion_blur) <= _MOST_SAMPLES:
            raise EngineError(
                f"{option('motion_blur')} is from 1 to {_MOST_SAMPLES}, not {motion_blur!r}"
            )
        self._shutter: Shutter = Shutter(int(motion_blur), _OPEN_FRACTION / self._fps)

    def writing_to(self, path: Path | None, source: object = None) -> "RenderJob":
        """The same job for another path of the same kind, or with none, to send to a worker.

        `skip_existing` keeps no frame that is older than `source`.
        """
        job = copy.copy(self)
        job._path, job._source = path, source  # noqa: SLF001
        return job

    def target(self) -> Offscreen:
        return Offscreen(*self._size, transparent=self._transparent)

    def run(self, scene: Scene, target: Offscreen, ticking: bool) -> Array | None:
        """Write the file, or with no path give the pixels. Only `ticking` changes the scene."""
        times, wanted = self.plan(scene, ticking)
        with contextlib.closing(self.film(scene, target, times, wanted, ticking)) as film:
            pixels = self.deliver(map(self.encoded, film.pictures(wanted)), times, wanted)
        if ticking and wanted:
            warn_of_unused_keys(scene)
        return pixels

    def plan(self, scene: Scene, ticking: bool) -> tuple[Array, range]:
        """The times of the full render, and the numbers of the frames to paint."""
        strokes = list(view_of(scene).schedule.pending) if ticking else []
        times = self._all_times(scene, strokes[-1].time if strokes else None)
        wanted = self._wanted(len(times))
        if self._skip_existing and (path := self._path) is not None and self.is_numbered:
            missing = (
                n for n in wanted if not is_up_to_date(numbered_path(path, n), [self._source])
            )
            wanted = range(next(missing, wanted.stop), wanted.stop)
        return times, wanted

    def film(
        self, scene: Scene, target: Offscreen, times: Array, wanted: range, ticking: bool
    ) -> Film:
        camera = None if self._camera is None else _find_camera(scene, self._camera)
        if ticking and camera is not None:
            scene.camera = camera
        view, staging = view_of(scene), self._staging
        if self._one_picture and self._grid is None:
            # The ghosts of a figure stop short of the start, which in a capture may be a T-pose.
            time = float(times[wanted.start])
            staging = staging._replace(ghost_seconds=time - min(0.1, time / 20))
        if not ticking:
            draw_to, seekable = partial(draw_by_visiting, scene, camera, staging), True
        elif view.schedule.pending or view.has_tick_handlers or view.keyboard.polled:
            _check_playable(times, self._fps, bool(view.schedule.pending))
            draw_to, seekable = partial(draw_by_playing, scene, self._fps, staging), False
        else:
            draw_to = partial(draw_by_ticking, scene, staging)
            seekable = not (view.has_user_processors or view.event_kinds())
        lap = scene.duration if loops(scene) else None
        return Film(draw_to, target, times, self._shutter, lap, seekable)

    def encoded(self, picture: Array) -> Any:
        """As much of the writing as can be done for one frame alone, and so by a worker."""
        return png_of(picture) if self.is_numbered else picture

    def deliver(self, frames: Iterable[Any], times: Array, wanted: range) -> Array | None:
        """Write the `encoded` frames, or with no path give the pixels."""
        with interruptible(), contextlib.closing(_with_progress(frames, len(wanted))) as counted:
            return self._deliver(counted, times, wanted)

    def _deliver(self, pictures: Iterable[Any], times: Array, wanted: range) -> Array | None:
        path = self._path
        if self._grid is not None:
            from engine.formats.sheets import contact_sheet

            pictures = [contact_sheet(pictures, times.tolist(), self._grid[0])]
        if path is None:
            return gather_pixels(pictures, None if self._one_picture else len(wanted), self._fps)
        if self._one_picture:
            (picture,) = pictures
            write_png(path, picture)
        elif self.is_numbered:
            write_numbered(path, pictures, wanted.start)
            if (stale := numbered_path(path, len(times))).exists():
                warn(f"{stale} is not from this render, which has {len(times)} frames")
        else:
            _WRITERS[path.suffix.lower()](path, pictures, self._fps)
        return None

    def _checked_grid(self, sheet: object) -> Pair:
        from engine.formats.sheets import sheet_size

        name, at = option("sheet"), self._times.at
        columns, rows = _pair(sheet, f"{name} must be columns and rows such as (4, 3)")
        if not self._one_picture:
            raise EngineError(f"{name} makes one .png, not {self._path}")
        if self._frames is not None:
            raise EngineError(
                f"{name} takes its times from {option('start')} and {option('end')} or "
                f"{option('at')}, not {option('frames')}"
            )
        if at is not None and len(at) > columns * rows:
            raise EngineError(f"{name} {columns}x{rows} has no room for {len(at)} times")
        _check_size(sheet_size(self._size, columns, rows), "a sheet")
        return columns, rows

    def _all_times(self, scene: Scene, last_press: float | None) -> Array:
        times, what = self._times, self._path or "a sheet"
        if last_press is not None and times.at is None and times.end is None:
            if self._frames is not None or self._grid is not None or not self._one_picture:
                end = max(scene.duration, last_press + _SECONDS_AFTER_PRESSES)
                times = Times(None, times.fps, times.start, end)
            elif times.start is None and last_press > 0:
                warn(f"{what} shows time 0, before the timed presses; give {option('at')}")
        if times.at is not None or self._frames is not None or not self._one_picture:
            return times.frames(scene, self._fps)
        if times.fps is not None and self._shutter.samples == 1:
            warn(f"{what} is one picture, so {option('fps')} does not apply")
        if self._grid is not None:
            return times.spread(scene, self._grid[0] * self._grid[1])
        if self._staging.ghosts and times.start is None:
            # Just before the end, which in a loop is the start again.
            return np.array([scene.duration * (1 - 1e-9) if times.end is None else times.end])
        if times.end is not None:
            warn(f"{what} is one picture, so {option('end')} does not apply")
        return np.array([times.start or 0.0])

    def _wanted(self, count: int) -> range:
        """The numbers of the frames to paint, out of `count`."""
        wanted, path = range(count), self._path
        if self._frames is not None:
            first, stop = self._frames
            asked = f"{option('frames')} {first}:{'' if stop is None else stop}"
            if not (wanted := wanted[first:stop]):
                raise EngineError(f"{asked} holds no frame; the full render is 0:{count}")
            if stop is not None and stop > count:
                warn(f"{asked} stops early, as the full render is 0:{count}")
        if path is not None and self._one_picture and self._grid is None and len(wanted) != 1:
            raise EngineError(
                f"{path} is one picture, but {option('at' if self._frames is None else 'frames')} "
                f"gives {len(wanted)} times; number the files, as in {path.stem}-%04d.png, "
                f"or use {option('sheet')}"
            )
        return wanted


def warn_of_unused_keys(scene: Scene) -> None:
    view = view_of(scene)
    for key in sorted(view.schedule.pressed):
        if not view.keyboard.uses(key):
            warn(f"the key {key!r} was pressed, but the scene neither handled nor polled it")


def _with_progress(frames: Iterable[Any], count: int) -> Generator[Any, None, None]:
    with progress("Rendering", count, "frames") as advance:
        for frame in frames:
            yield frame
            if count > 1:
                advance(1)


def picture_size(size: object, default: Pair) -> Pair:
    """The checked width and height that the option `size` gives."""
    if size is None:
        return default
    pair = _pair(size, f"{option('size')} must be a width and a height such as (1280, 720)")
    _check_size(pair, "a picture")
    return pair


def _pair(value: Any, rule: str) -> Pair:
    match value.tolist() if isinstance(value, np.ndarray) else value:
        case (Integral() as first, Integral() as second) if min(int(first), int(second)) > 0:
            return int(first), int(second)
    raise EngineError(f"{rule}, not {value!r:.80}")


def _checked_frames(frames: object) -> tuple[int, int | None]:
    match (frames.start, frames.stop) if isinstance(frames, range) and frames.step == 1 else frames:
        case range():
            pass
        case (Integral() | None as first, Integral() | None as stop):
            if all(each is None or int(each) >= 0 for each in (first, stop)):
                return int(first or 0), None if stop is None else int(stop)
    raise EngineError(
        f"{option('frames')} must be consecutive frames from 0 up, such as range(50), (10, 50) "
        f"or (10, None), not {frames!r:.80}"
    )


def _check_size(size: Pair, what: str) -> None:
    what = f"{what} of {size[0]}x{size[1]} is too large"
    if max(size) > _LONGEST_SIDE:
        raise EngineError(f"{what}: the most is {_LONGEST_SIDE} pixels a side")
    check_limit("output_pixels", size[0] * size[1], f"{what}: its number of pixels")


def _check_output(path: Path, size: Pair, transparent: bool) -> None:
    if is_numbered(path) and path.suffix.lower() != ".png":
        raise EngineError(f"{path} has a place for a frame's number, so it must end in .png")
    if path.suffix.lower() == ".mp4":
        check_mp4(path, size, transparent)


def _check_playable(times: Array, fps: float, timed_presses: bool) -> None:
    last = float(times.max())
    check_limit("frames", last * fps, f"the number of ticks to play {last:g} s at {fps:g} fps")
    if timed_presses and (np.diff(times, prepend=0.0) < 0).any():
        raise EngineError(
            f"a scene with timed presses is played forwards from 0, so {option('at')} and "
            f"{option('start')} cannot go back in time"
        )


def _cameras(scene: Scene) -> list[int]:
    view = view_of(scene)
    view.evaluate()
    return sorted(record.entity for record in view.holding(Camera))


def _find_camera(scene: Scene, camera: object) -> int:
    view, cameras, text = view_of(scene), _cameras(scene), str(camera)
    numbers = [str(number) for number in range(len(cameras))]
    names = [view.name_of(each) or number for each, number in zip(cameras, numbers, strict=True)]
    for choices in (names, numbers) if isinstance(camera, str) else (numbers,):
        if text in choices:
            return cameras[choices.index(text)]
    # A file may hang a camera below the node that bears the name.
    for holder in view.named(text):
        if below := set(view.family(holder)).intersection(cameras):
            return int(min(below))
    raise unknown("camera", camera, names if isinstance(camera, str) else numbers)
