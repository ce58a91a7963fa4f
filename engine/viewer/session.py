"""What the viewer is showing, and all that can be done to it. It needs no window."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from engine.components.camera import Camera
from engine.components.instance import ClipPlayer, Instance
from engine.components.placement import Name
from engine.errors import EngineError, printable
from engine.formats.loading import is_scene_file, shipped_scenes
from engine.formats.scene_file import with_users_line
from engine.graphics.frame import Batch, Frame, View
from engine.motion.arrays import Array
from engine.rendering import framing
from engine.rendering.frames import FrameBuilder
from engine.rendering.picking import pick
from engine.rendering.staging import Staging
from engine.scene import Scene
from engine.stopping import interruptible
from engine.view import view_of
from engine.viewer import guides, rigs
from engine.viewer.entity_names import label_of
from engine.viewer.orbit import Orbit
from engine.viewer.reloading import Reloader
from engine.viewer.selection import Selection
from engine.viewer.transport import Transport
from engine.viewer.tree import Tree
from engine.viewer.window import Point

_NOTICE_SECONDS = 2.5


class Session:
    transport: Transport
    tree: Tree
    frame: Frame | None
    fault: str | None
    """The exception that stopped the scene."""
    _interrupted: bool
    _chosen_camera: int | None
    _grid: list[Batch]

    def __init__(
        self,
        reloader: Reloader,
        file: str,
        open_file: Callable[[str, int | None], Scene],
        staging: Staging | None = None,
    ) -> None:
        """`open_file(file, clip)` makes the scene for a dropped file or another clip."""
        self.file, self._staging = file, staging
        self.orbit: Orbit | None = None
        """The user's own camera, once they have moved it."""
        self.selection: Selection | None = None
        self.panels: bool | None = None
        """None leaves it to the size of the window."""
        self.trails, self.helping = True, False
        self.skeletons = self.limbs = self.states = False
        self.wants_screenshot = False
        self._reloader, self._open_file = reloader, open_file
        self._notice = ("", 0.0)
        self.transport = Transport(reloader.scene)
        self._adopt()
        self.grid = self._suits_a_grid()

    @property
    def error(self) -> str | None:
        return self._reloader.error or self.fault

    @property
    def notice(self) -> str:
        text, until = self._notice
        return text if time.monotonic() < until else ""

    def notify(self, text: str) -> None:
        self._notice = (text, time.monotonic() + _NOTICE_SECONDS)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """An exception from the scene pauses it and is shown, so that a save can mend it."""
        try:
            with interruptible():
                yield
        except Exception as error:
            plain = str(error) if isinstance(error, EngineError) else repr(error)
            message = with_users_line(error) or plain
            if message != self.fault:
                _print_error(message)
            self._interrupted |= not self.scene.paused
            self.fault = message
            self.transport.pause()

    def dismiss_error(self) -> None:
        self._reloader.error = None
        self.fault = None

    def advance(self, dt: float) -> None:
        if not self.scene.paused:
            self.fault, self._interrupted = None, False
        with self.guarded():
            if self.fault is None:
                self.transport.advance(dt)
        if self.selection and self.selection.record.entity not in view_of(self.scene).records:
            self.selection = None
        with self.guarded():
            if self.selection is not None:
                self.selection.work(self.transport.span)

    def build_frame(self, size: tuple[int, int]) -> Frame:
        """The scene now; or if it cannot be evaluated, its background."""
        self.frame = None
        with self.guarded(), self.scene:
            shown: list[Batch] = []
            if self.grid:
                self._grid = self._grid or guides.grid(self._outline(), self.scene.background)
                shown += self._grid
            if self.trails and self.selection and self.selection.graphs:
                shown += self.selection.graphs.trail
            if self.orbit:
                view_of(self.scene).evaluate()
                self.orbit.keep_up(self._frames.staged.offset())
            view = self.orbit.view if self.orbit else None
            frame = self._frames.frame(size, view, shown)
            self.frame = rigs.with_rigs(view_of(self.scene), frame, self.skeletons, self.limbs)
            view_of(self.scene).pointer.picture = self.frame.view, self.frame.size
        blank = View(np.eye(4), framing.FOV_DEGREES, 0.1, 1.0)
        return self.frame or Frame(blank, [], [], self.scene.background, size=size)

    # Selecting

    def entity_at(self, point: Point | None) -> int | None:
        return None if point is None or self.frame is None else pick(self.frame, *point)

    def select(self, entity: int | None) -> None:
        if entity is None or entity not in view_of(self.scene).records:
            self.selection = None
            return
        if self.selection is None or self.selection.record.entity != entity:
            self.selection = Selection(self.scene, entity)
        self.tree.reveal(entity)

    def label(self, entity: int) -> str:
        return label_of(view_of(self.scene), entity)

    # Cameras

    @property
    def cameras(self) -> list[int]:
        return sorted(each.entity for each in view_of(self.scene).holding(Camera))

    def look_through(self, camera: int | None) -> None:
        self.orbit = None
        if camera is not None:
            self.scene.camera = self._chosen_camera = camera

    def next_camera(self) -> None:
        cameras, camera = self.cameras, self.scene.camera
        if camera is not None and self.orbit is None:
            camera = cameras[(cameras.index(camera) + 1) % len(cameras)]
        self.look_through(camera)

    def take_camera(self) -> Orbit | None:
        """None if the scene keeps its own camera."""
        camera = view_of(self.scene).camera
        allowed = camera is None or camera.parts[Camera].orbit
        if self.orbit is None and self.frame is not None and allowed:
            staged = self._frames.staged
            if staged.follows and staged.camera() is None:
                self.orbit = Orbit(
                    self.frame.view, staged.followed + staged.offset(), staged.offset()
                )
            else:
                self.orbit = Orbit(self.frame.view, self._outline())
        return self.orbit

    def frame_all(self) -> None:
        if self.frame is not None:
            self._frames = FrameBuilder(view_of(self.scene), None, self._staging)
            points, (width, height) = self._outline(), self.frame.size
            eye = framing.framing_matrix(points, width / height)
            self.orbit = Orbit(View(eye, framing.FOV_DEGREES, 0.1, 1.0), points)

    # Files

    def poll(self) -> bool:
        """Whether a save has replaced the scene."""
        before = self._reloader.error
        if self._reloader.poll():
            self._carry_over()
            self.notify("Reloaded")
            return True
        if self._reloader.error not in (None, before):
            _print_error(str(self._reloader.error))
        return False

    def open(self, file: str) -> None:
        if self._reloader.switch(partial(self._open_file, file, None)):
            self.file, self.orbit, self.selection = file, None, None
            self._adopt()
            self.grid = self._suits_a_grid()
        else:
            _print_error(str(self._reloader.error))

    def choose_clip(self, clip: int) -> None:
        if self._reloader.switch(partial(self._open_file, self.file, clip)):
            self._carry_over()
        else:
            _print_error(str(self._reloader.error))

    def next_clip(self) -> None:
        if len(self.clips) > 1:
            self.choose_clip((self.clip + 1) % len(self.clips))

    def _carry_over(self) -> None:
        before, selection, camera = self.scene, self.selection, self._chosen_camera
        if self._interrupted:
            self._reloader.scene.paused = False
        query = self.tree.query
        self._adopt()
        self.tree.search(query)
        self.selection = None
        if selection is not None:
            self.select(_counterpart(before, selection.record.entity, self.scene))
            if self.selection is not None:
                self.selection.choose(selection.attribute)
        same = None if camera is None else _counterpart(before, camera, self.scene)
        if same in self.cameras:
            self.scene.camera = self._chosen_camera = same

    def _adopt(self) -> None:
        self.scene = scene = self._reloader.scene
        looping, self.transport = self.transport.looping, Transport(scene)
        self.transport.looping = looping
        self.frame = self.fault = self._chosen_camera = None
        self._interrupted = False
        self._frames = FrameBuilder(view_of(scene), None, self._staging)
        self._grid, self.tree = [], Tree(view_of(scene))
        self.clips: list[str] = []
        self.clip = 0
        # A scene file chooses its own clips. A data file is the last thing placed in its scene.
        placed = (r for r in reversed(list(view_of(scene).records.values())) if Instance in r.parts)
        root = None if self._is_scene_file() else next(placed, None)
        if root is not None and ClipPlayer in root.parts:
            clips, playing = root.parts[Instance].asset.clips, root.parts[ClipPlayer].clip
            self.clips = [each.name or f"clip {n}" for n, each in enumerate(clips)]
            self.clip = clips.index(playing) if playing in clips else 0

    def _is_scene_file(self) -> bool:
        return is_scene_file(shipped_scenes().get(self.file, Path(self.file)))

    def _outline(self) -> Array:
        with self.scene:
            return self._frames.staged.outline()

    def _suits_a_grid(self) -> bool:
        records = view_of(self.scene).records.values()
        formats = (each.parts[Instance].asset.format for each in records if Instance in each.parts)
        if self.cameras or self._frames.staged.has_floor or any("VRML" in each for each in formats):
            return False
        return not framing.is_flat(self._outline())


def _print_error(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def _counterpart(before: Scene, entity: int, after: Scene) -> int | None:
    """The entity of the same name, or if it had none, the nameless one of the same number."""
    old, new = view_of(before).records.get(entity), view_of(after).records.get(entity)
    if old is None or Name not in old.parts:
        return entity if old and new and Name not in new.parts else None
    namesakes = view_of(after).named(old.parts[Name].text)
    return entity if entity in namesakes else next(iter(namesakes), None)
