"""Write a scene or an asset as glTF 2.0."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.animation.clip import Clip
from engine.components.instance import ClipPlayer, Instance
from engine.components.playback import Playback
from engine.errors import warn
from engine.formats.output import whole_file
from engine.scene import Scene
from engine.view import view_of

SUFFIXES = (".glb", ".gltf")


def export_clips(
    scene: Scene,
    root: int | None,
    clips: Sequence[Clip],
    path: str | os.PathLike[str],
    tolerance: float,
    duration: float | None,
) -> None:
    """One animation for each clip, which `root` is made to play; with none, the scene as it is."""
    # Imported here, since every program imports `export` and few call it.
    from engine.formats.gltf.export.animations import Animations
    from engine.formats.gltf.export.document import Document
    from engine.formats.gltf.export.survey import survey
    from engine.formats.gltf.export.tree import write_tree

    view, document = view_of(scene), Document()
    placed = (
        each.parts[Instance].asset for each in view.records.values() if Instance in each.parts
    )
    credits = (asset.original.copyright for asset in placed if asset.original is not None)
    document.copyright = "; ".join(dict.fromkeys(filter(None, credits)))
    for clip in (clip for clip in clips if clip.markers):
        document.lose("the markers of clips", repr(clip.name))
    with whole_file(path) as file:
        with view.visiting():
            surveys = [survey(view, length) for _, length in _takes(scene, root, clips, duration)]
            if root is not None and clips:
                scene.remove(root, ClipPlayer)
            view.visit(0)
            animations = Animations(document, view, write_tree(document, view, surveys), tolerance)
            for (name, _), found in zip(_takes(scene, root, clips, duration), surveys, strict=True):
                animations.add(name, found)
            animations.finish()
        document.write(file, binary=Path(path).suffix.lower() == ".glb")
    if animations.shortfall > tolerance:
        warn(
            f"{path}: there is too much motion to hold within {tolerance:g}, so it is within about "
            f"{_rounded_up(animations.shortfall):g}; a shorter export would be closer"
        )
    if losses := document.losses():
        warn(f"{path}: glTF cannot carry {losses}")


def _takes(
    scene: Scene, root: int | None, clips: Sequence[Clip], duration: float | None
) -> Iterator[tuple[str, float]]:
    """Set the scene to play each animation in turn, and give its name and length."""
    view_of(scene).visit(0)
    if root is None or not clips:
        yield "scene", scene.duration if duration is None else duration
        return
    entities = view_of(scene).record(root).parts[Instance].entities
    for clip in clips:
        scene.add(root, ClipPlayer(clip, entities))
        scene.add(root, Playback("clamp" if duration is None else clip.wrap, start=0))
        yield clip.name, clip.duration if duration is None else duration


def _rounded_up(number: float) -> float:
    step = 10.0 ** (math.floor(math.log10(number)) - 1)
    return math.ceil(number / step) * step
