"""What a command works on: a Scene of the caller's, or one that is made for the occasion."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.components.bones import asset_of
from engine.components.instance import Instance
from engine.errors import EngineError, warn
from engine.formats.loading import is_log, is_scene_file, locate, open_asset, open_scene
from engine.formats.messages import option
from engine.formats.options import EDITING_OPTIONS, LOAD_OPTIONS, FilePath, Options, check_options
from engine.limits import limited
from engine.scene import Scene
from engine.sources import is_noting, note_unchanged
from engine.view import view_of

SourceLike = Scene | Asset | Clip | FilePath


class Source:
    """A source with the options for opening it. Within `with`, its `limits` hold."""

    def __init__(
        self,
        source: SourceLike,
        options: Mapping[str, Any],
        command: Callable[..., Any],
        playing: bool = False,
    ):
        """`options` are the keywords that `command` does not name itself.

        `playing` says whether the command ticks the scenes that it opens.
        """
        self.options = checked_options(options, command)
        self.given: Scene | None = None
        """The caller's own scene, which must be neither edited nor closed."""
        if isinstance(source, Clip):
            source = asset_of(source)
        if isinstance(source, Scene):
            self.given, self.name = source, "scene"
            for name in self.options.given(name for name in LOAD_OPTIONS if name != "limits"):
                self.refuse_to_edit(name, "give it to load, or pass a path or an Asset")
        elif isinstance(source, Asset):
            self.name = source.name
        elif isinstance(source, str | os.PathLike):
            self.name = os.fspath(source)
        else:
            raise EngineError(
                f"{command.__name__} takes a Scene, an Asset, a Clip or a path, not {source!r:.80}"
            )
        self._source, self._playing = source, playing
        self._limits = limited(self.options.limits)

    def __enter__(self) -> "Source":
        if is_noting():
            self._note_earlier_reads()
        self._limits.__enter__()
        return self

    def _note_earlier_reads(self) -> None:
        options = self.options
        given = [self._source, options.onto, options.with_, options.model, options.clip]
        if self.given is not None:
            given += {placed.asset for placed in _instances(self.given)}
        clips = [clip for each in given if isinstance(each, Asset) for clip in each.clips]
        inputs = [x for x in (*given, *options.then, *clips) if isinstance(x, Asset | Clip)]
        note_unchanged(tuple(dict.fromkeys(file for each in inputs for file in each.sources)))

    def __exit__(self, *exception: Any) -> None:
        self._limits.__exit__(*exception)

    @property
    def is_data(self) -> bool:
        """Whether it is an asset or a data file, which is the last thing placed in its scene."""
        if isinstance(self._source, Scene | Asset):
            return self.given is None
        return not is_scene_file(locate(self._source))

    @property
    def is_log(self) -> bool:
        return not isinstance(self._source, Scene) and is_log(self._source)

    @property
    def is_only_clips(self) -> bool:
        """Whether it is data with no option that makes more play than its own clips."""
        return self.is_data and not self.options.given(
            ("with_", "ride", "model", "forward", "wrap", "press")
        )

    def asset(self, every_clip: bool, edited: bool = True) -> tuple[Asset, list[int]]:
        """For data, what `open_asset` gives."""
        assert not isinstance(self._source, Scene)
        unedited = (
            {} if edited else {name: Options._field_defaults[name] for name in EDITING_OPTIONS}
        )
        return open_asset(self._source, self.options._replace(**unedited), every_clip)

    def refuse_to_edit(self, keyword: str, remedy: str) -> None:
        if self.given is not None:
            raise EngineError(f"{option(keyword)} would change the Scene that was passed; {remedy}")

    def open(self, **changes: Any) -> Scene:
        """The caller's scene, or a new one with these changes to the options."""
        if isinstance(self._source, Scene):
            return self._source
        return open_scene(self._source, self.options._replace(**changes), self._playing)

    @contextlib.contextmanager
    def opened(self, overridden: bool = False, **changes: Any) -> Iterator[Scene]:
        """The scene, which is closed afterwards unless it is the caller's.

        An override is of one instant, and no part of the motion, so only pictures are `overridden`.
        """
        scene = self.open(**changes)
        if self.given is not None and view_of(scene).schedule.pending:
            warn("a Scene is only evaluated, so its timed presses still to come are left out")
        try:
            with contextlib.nullcontext() if overridden else view_of(scene).without_overrides():
                yield scene
        finally:
            if self.given is None:
                scene.close()


def checked_options(options: Mapping[str, Any], command: Callable[..., Any]) -> Options:
    known = dict.fromkeys([*(command.__kwdefaults__ or ()), *LOAD_OPTIONS])
    return check_options(command.__name__, options, known)


def _instances(scene: Scene) -> list[Instance]:
    records = view_of(scene).records.values()
    return [record.parts[Instance] for record in records if Instance in record.parts]


def output_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise EngineError(f"the file to write must be given by its path, not as {path!r:.80}")
    return Path(path)


def find_entity(scene: Scene, entity: str | int) -> int:
    """An entity from its name or its number, which on a command line is text too."""
    view = view_of(scene)
    view.evaluate()
    if isinstance(entity, str) and not view.named(entity):
        for placed in _instances(scene):
            if placed.asset.pose_name == entity:
                return int(placed.entities[0])
    if isinstance(entity, str) and (view.named(entity) or not entity.isdecimal()):
        return scene.find(entity)
    return int(view.record(int(entity) if isinstance(entity, str) else entity).entity)
