"""Have workers draw the frames of one film, a few at a time."""

import contextlib
import random
import secrets
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.commands.render_job import RenderJob, warn_of_unused_keys
from engine.commands.sending import noting_all_that_is_read, portable, portable_options, scene_files
from engine.commands.source import Source, SourceLike
from engine.errors import EngineError
from engine.formats.messages import is_for_command
from engine.formats.scene_sources import forgetting_neighbours
from engine.limits import limited
from engine.motion.arrays import Array
from engine.parallel.files import Files, Workspace, packed
from engine.parallel.replies import Reply, reply_of
from engine.parallel.tasks import PROCESS_LOCK, kept, release, replies
from engine.parallel.workers import Workers
from engine.rendering.film import Film
from engine.scene import Scene

_MOST_FRAMES, _MOST_BYTES = 8, 16 << 20
"""In one task."""
_TASKS_AHEAD = 3


class _Setup(NamedTuple):
    """All that a worker needs in order to build the same scene, and film it in the same way."""

    command: Callable[..., Any]
    source: SourceLike
    options: Mapping[str, Any]
    files: Files
    random_states: tuple[Any, Any]
    job: RenderJob
    times: Array
    wanted: range


def render_on(
    workers: Workers,
    job: RenderJob,
    source: SourceLike,
    options: Mapping[str, Any],
    command: Callable[..., Any],
) -> Array | None:
    """What `job.run` does. The scene is opened here too, for its length and its files."""
    if isinstance(source, Scene):
        raise EngineError("a Scene cannot be sent to workers; pass its file, an Asset or a Clip")
    random_states = random.getstate(), np.random.get_state()  # noqa: NPY002
    programs = scene_files(source, options)
    with Source(source, options, command, playing=True) as checked:
        with (
            forgetting_neighbours(programs),
            noting_all_that_is_read([] if workers.share_files else programs) as read,
            checked.opened(overridden=True) as scene,
        ):
            times, wanted = job.plan(scene, ticking=True)
        setup = _Setup(
            command=command,
            source=portable(source),
            options=portable_options(options),
            files=packed(None if workers.share_files else read),
            random_states=random_states,
            job=job.writing_to(None),
            times=times,
            wanted=wanted,
        )
        with contextlib.closing(_frames(workers, setup, checked.name)) as frames:
            return job.deliver(frames, times, wanted)


def _frames(workers: Workers, setup: _Setup, name: str) -> Generator[Any, None, None]:
    token, count, wanted = secrets.token_hex(8), workers.count(), setup.wanted
    # Small tasks keep all the workers busy to the end, and the frames in memory few.
    most = min(_MOST_FRAMES, _MOST_BYTES // setup.job.picture_bytes)
    step = max(1, min(most, len(wanted) // (8 * count)))
    tasks = (
        _Task(token, setup, wanted[first : first + step], with_setup=first < 2 * count * step)
        for first in range(0, len(wanted), step)
    )
    warned: set[str] = set()
    previous = None
    try:
        with contextlib.closing(replies(workers, tasks, _TASKS_AHEAD)) as answers:
            for task, reply in answers:
                with PROCESS_LOCK:
                    Reply(warnings=tuple(x for x in reply.warnings if x not in warned)).report()
                warned.update(reply.warnings)
                place = f"{name}, at frame {task.frames.start}"
                if reply.error is not None:
                    raise EngineError(f"{place}: {reply.error}")
                if previous is not None and not _agree(previous.after, reply.value.before):
                    raise EngineError(
                        f"{place}: two workers have different scenes; give the scene's random "
                        "numbers a seed, as in default_rng(0), and sort any set that it uses"
                    )
                previous = reply.value
                yield from previous.frames
    finally:
        # The workers may have been threads of this process.
        release(token)


def _agree(first: Array, second: Array) -> bool:
    sizes = np.sqrt(np.diag(first)) + 1e-3 * np.sqrt(first.max())
    return bool((np.abs(first - second) <= 1e-3 * np.outer(sizes, sizes)).all())


class _Drawn(NamedTuple):
    frames: list[Any]
    before: Array
    """The fingerprint of the frame before them, which another worker may have drawn."""
    after: Array


@dataclass
class _Task:
    token: str
    setup: _Setup
    frames: range
    with_setup: bool
    """The setup may be large, and a worker keeps it, so most tasks go without."""

    def work(self) -> "_Work":
        setup = self.setup if self.with_setup else None
        return _Work(self.token, setup, self.frames, is_for_command())

    def needs_resending(self, reply: Reply) -> bool:
        self.with_setup = True
        return reply.value is None and reply.error is None


class _Work(NamedTuple):
    token: str
    setup: _Setup | None
    frames: range
    for_command: bool

    def run(self) -> Reply:
        """Its value is a _Drawn, or None if the setup is needed first."""
        film: _WorkersFilm | None = kept.get(self.token)
        if film is None or film.has_passed(self.frames.start):
            setup = self.setup if film is None else film.setup
            if setup is None:
                return Reply()
            release(self.token)
            film = kept[self.token] = _WorkersFilm(setup)
        reply = film.draw(self.frames, self.for_command)
        if reply.error is not None or self.frames.stop == film.setup.wanted.stop:
            release(self.token)
        return reply


class _WorkersFilm:
    """A scene and its OpenGL context, which a worker keeps from one task to the next."""

    def __init__(self, setup: _Setup) -> None:
        self.setup, self._stack = setup, contextlib.ExitStack()
        self._workspace = self._stack.enter_context(contextlib.closing(Workspace(setup.files)))
        self._film: Film | None = None

    def has_passed(self, frame: int) -> bool:
        return self._film is not None and frame < self._film.position

    def draw(self, frames: range, for_command: bool) -> Reply:
        with self._workspace.entered(), limited(self.setup.options.get("limits")):
            # The warnings of opening are left out, since the sender has opened the scene too.
            error = None if self._film else reply_of(self._open, for_command).error
            reply = (
                Reply(error=error) if error else reply_of(lambda: self._draw(frames), for_command)
            )
        return reply.reworded(self._workspace.with_senders_paths)

    def _open(self) -> None:
        setup, enter = self.setup, self._stack.enter_context
        enter(forgetting_neighbours(scene_files(setup.source, setup.options)))
        random.setstate(setup.random_states[0])
        np.random.set_state(setup.random_states[1])  # noqa: NPY002
        source = Source(setup.source, setup.options, setup.command, playing=True)
        self._scene = enter(contextlib.closing(source.open()))
        target = enter(setup.job.target())
        film = setup.job.film(self._scene, target, setup.times, setup.wanted, ticking=True)
        self._film = enter(contextlib.closing(film))

    def _draw(self, frames: range) -> _Drawn:
        assert self._film is not None
        self._film.skip_to(frames.start)
        before = self._film.fingerprint()
        encoded = [self.setup.job.encoded(picture) for picture in self._film.pictures(frames)]
        if frames.stop == self.setup.wanted.stop:
            warn_of_unused_keys(self._scene)
        return _Drawn(encoded, before, self._film.fingerprint())

    def close(self) -> None:
        self._stack.close()
