"""Have workers draw the frames of one film, a few at a time."""

import contextlib
import random
import secrets
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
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
from engine.parallel.tasks import IN_TURN, replies
from engine.parallel.workers import Workers
from engine.scene import Scene
from engine.view import view_of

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
    fingerprint: Array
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
    with contextlib.ExitStack() as stack:
        with noting_all_that_is_read(scene_files(source, options)) as read:
            checked = stack.enter_context(Source(source, options, command, playing=True))
            scene = stack.enter_context(checked.opened(overridden=True))
        times, wanted = job.plan(scene, ticking=True)
        setup = _Setup(
            command=command,
            source=portable(source),
            options=portable_options(options),
            files=packed(None if workers.share_files else read),
            random_states=random_states,
            fingerprint=_fingerprint(scene),
            job=job,
            times=times,
            wanted=wanted,
        )
        frames = stack.enter_context(contextlib.closing(_frames(workers, setup)))
        return job.deliver(frames, times, wanted)


def _frames(workers: Workers, setup: _Setup) -> Generator[Any, None, None]:
    token, count, wanted = secrets.token_hex(8), workers.count(), setup.wanted
    # Small tasks keep all the workers busy to the end, and the frames in memory few.
    most = min(_MOST_FRAMES, _MOST_BYTES // setup.job.picture_bytes)
    step = max(1, min(most, len(wanted) // (8 * count)))
    tasks = (
        _Task(token, setup, wanted[first : first + step], with_setup=first < 2 * count * step)
        for first in range(0, len(wanted), step)
    )
    told: set[str] = set()
    try:
        with contextlib.closing(replies(workers, tasks, _TASKS_AHEAD)) as answers:
            for _, reply in answers:
                with IN_TURN:
                    Reply(warnings=tuple(x for x in reply.warnings if x not in told)).tell()
                told.update(reply.warnings)
                if reply.error is not None:
                    raise EngineError(reply.error)
                yield from reply.value
    finally:
        # The workers may have been threads of this process.
        with IN_TURN:
            _close_films(token)


def _fingerprint(scene: Scene) -> Array:
    """A few numbers that differ if entities are placed or move differently."""
    view = view_of(scene)
    with view.visiting() as visit:
        visit(scene.time + 0.37 * min(scene.duration, 1e6))
        sizes = np.abs(np.nan_to_num(scene.world_matrices().astype(np.float64)))
    return np.append(sizes.sum(axis=0), len(sizes))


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

    def accepts(self, reply: Reply) -> bool:
        self.with_setup = True
        return reply.value is not None or reply.error is not None


class _Work(NamedTuple):
    token: str
    setup: _Setup | None
    frames: range
    for_command: bool

    def run(self) -> Reply:
        """The encoded frames; or no value, if the setup is needed first."""
        film = _open_films.get(self.token)
        if film is None or film.has_passed(self.frames.start):
            setup = self.setup if film is None else film.setup
            if setup is None:
                return Reply()
            _close_films(*_open_films)
            film = _open_films[self.token] = _WorkersFilm(setup)
        reply = film.draw(self.frames, self.for_command)
        if reply.error is not None or self.frames.stop == film.setup.wanted.stop:
            _close_films(self.token)
        return reply


class _WorkersFilm:
    """A scene and its OpenGL context, which a worker keeps from one task to the next."""

    def __init__(self, setup: _Setup) -> None:
        self.setup, self._stack, self._position = setup, contextlib.ExitStack(), 0
        self._workspace = self._stack.enter_context(contextlib.closing(Workspace(setup.files)))
        self._pictures: Callable[[range], Iterator[Array]] | None = None

    def has_passed(self, frame: int) -> bool:
        return frame < self._position

    def draw(self, frames: range, for_command: bool) -> Reply:
        self._position = frames.stop
        with self._workspace.entered(), limited(self.setup.options.get("limits")):
            reply = Reply()
            if self._pictures is None:
                # Its warnings are left out, since the sender has opened the scene too.
                reply = Reply(error=reply_of(self._open, for_command).error)
            if reply.error is None:
                reply = reply_of(partial(self._draw, frames), for_command)
        return reply.reworded(self._workspace.with_senders_paths)

    def _open(self) -> None:
        setup, enter = self.setup, self._stack.enter_context
        enter(forgetting_neighbours(scene_files(setup.source, setup.options)))
        random.setstate(setup.random_states[0])
        np.random.set_state(setup.random_states[1])  # noqa: NPY002
        source = Source(setup.source, setup.options, setup.command, playing=True)
        self._scene = scene = enter(contextlib.closing(source.open()))
        if not np.allclose(_fingerprint(scene), setup.fingerprint, rtol=1e-4, atol=1e-3):
            raise EngineError(
                f"{source.name} builds another scene each time, so workers would draw different "
                "films; give its random numbers a seed, as in default_rng(0)"
            )
        target = enter(setup.job.target())
        film = setup.job.film(scene, target, setup.times, setup.wanted, ticking=True)
        self._pictures = enter(contextlib.closing(film)).pictures

    def _draw(self, frames: range) -> list[Any]:
        assert self._pictures is not None
        encoded = [self.setup.job.encoded(picture) for picture in self._pictures(frames)]
        if frames.stop == self.setup.wanted.stop:
            warn_of_unused_keys(self._scene)
        return encoded

    def close(self) -> None:
        self._stack.close()


_open_films: dict[str, _WorkersFilm] = {}
"""One at most, by the token of its render."""


def _close_films(*tokens: str) -> None:
    for token in tokens:
        if (film := _open_films.pop(token, None)) is not None:
            film.close()
