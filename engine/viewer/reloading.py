"""Open a scene again whenever a file that went into it is saved."""

import linecache
import sys
import time
from collections.abc import Callable
from pathlib import Path

from engine.formats.scene_file import is_users, with_users_line
from engine.formats.scene_sources import note_what_scenes_open
from engine.scene import Scene, closed_on_error
from engine.sources import Stamp, note_source, noting_sources, stamp_of
from engine.stopping import interruptible

_SECONDS_BETWEEN_LOOKS = 0.1


class Reloader:
    """Holds the last good scene. `error` says why the latest save or dropped file did not open."""

    def __init__(self, open_scene: Callable[[], Scene]) -> None:
        note_what_scenes_open()
        self.error: str | None = None
        self._open, self._next_look = open_scene, 0.0
        self._modules: set[str] = set()
        self._seen: dict[Path, Stamp] = {}
        self._changing: dict[Path, Stamp] | None = None
        self.scene = self._load(open_scene)

    def poll(self) -> bool:
        """Whether `scene` has just been replaced. It keeps the playhead."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        stamps = {path: stamp_of(path) for path in self._seen}
        # An editor may write in several steps, so a change must hold still for one look.
        steady, self._changing = stamps == self._changing, stamps
        if stamps == self._seen or not steady:
            return False
        self._seen = stamps
        return self._replace(self._open, self.scene.time)

    def switch(self, open_scene: Callable[[], Scene]) -> bool:
        """Open something else, from its start."""
        watched = dict(self._seen)
        if not self._replace(open_scene, 0.0):
            self._seen = watched
            return False
        self._open = open_scene
        return True

    def _replace(self, open_scene: Callable[[], Scene], playhead: float) -> bool:
        try:
            with interruptible():
                scene = self._load(open_scene)
                with closed_on_error(scene):
                    scene.seek(playhead)
        except (Exception, SystemExit) as error:
            self.error = with_users_line(error) or str(error) or type(error).__name__
            return False
        scene.paused, scene.speed = self.scene.paused, self.scene.speed
        self.scene.close()
        self.scene, self.error = scene, None
        return True

    def _load(self, open_scene: Callable[[], Scene]) -> Scene:
        # The modules that a scene imports from beside itself are part of it.
        for name in self._modules:
            sys.modules.pop(name, None)
        linecache.checkcache()
        before, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
        # Cached bytecode is told from its source by whole seconds, which a quick edit beats.
        sys.dont_write_bytecode = True
        with noting_sources() as noted:
            try:
                scene = open_scene()
                self._seen = {}
                return scene
            finally:
                sys.dont_write_bytecode = writes_bytecode
                self._modules = set()
                for name in set(sys.modules) - before:
                    if is_users(file := getattr(sys.modules[name], "__file__", None) or "<none>"):
                        self._modules.add(name)
                        note_source(Path(file))
                self._seen |= noted
