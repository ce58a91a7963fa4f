"""A Unity .anim file as an asset."""

from pathlib import Path

from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.components.placement import Transform
from engine.errors import EngineError, warn
from engine.formats.text import stem_of
from engine.formats.unity.clips import read_clip
from engine.formats.unity.document import Fields, read_documents
from engine.formats.unity.markers import mark
from engine.limits import check_limit


def read_anim(path: Path) -> Asset:
    """Every clip in the file, on one hierarchy of markers, mirrored to right-handed axes."""
    skipped: list[str] = []

    def report(place: str, message: str) -> None:
        skipped.append(f"{place}: {message}")

    documents = read_documents(path)
    found = [each.mapping("AnimationClip") for each in documents if "AnimationClip" in each]
    if not found:
        raise EngineError(f"{path}, line 1: no AnimationClip here; this is not a Unity clip")
    motions = [read_clip(clip, report) for clip in found]
    if _ends_early(found[-1]):
        last = next(reversed(found[-1]), "")
        report(found[-1].place(last), "the clip lacks its usual end; the file may be cut short")

    numbers, nodes = _hierarchy([each for motion in motions for each in motion.paths], path)
    clips = [
        Clip(
            motion.name,
            [Channel(numbers[at], name, curve) for (at, name), curve in motion.curves.items()],
            motion.duration,
            motion.wrap,
            motion.events,
        )
        for motion in motions
    ]
    nodes, clips = mark(nodes, clips)
    for message in skipped:
        warn(message)
    return Asset(stem_of(path), tuple(nodes), tuple(clips), tuple(skipped))


def _ends_early(clip: Fields) -> bool:
    """Unity ends a clip with its events, and an event with its message options."""
    events = clip.get("m_Events")
    return not isinstance(events, list) or not all("messageOptions" in each for each in events)


def _hierarchy(paths: list[str], file: Path) -> tuple[dict[str, int], list[Node]]:
    """A node for each path and its ancestors, and their numbers by path."""
    numbers, parents = {"": 0}, {}
    for path in paths:
        new = []
        while path not in numbers:
            new.append(path)
            path = path.rpartition("/")[0]
        for name in reversed(new):
            parents[name], numbers[name], path = numbers[path], len(numbers), name
        # Each object also gets a box and axes.
        check_limit("entities", 3 * len(numbers), f"{file}: the number of objects and markers")
    nodes = [Node("root", None, (Transform(),))]
    nodes += [Node(name, parent, (Transform(),)) for name, parent in parents.items()]
    # Rigs often have a bone called "root". It keeps that name unless the object itself is animated.
    if "root" in numbers:
        number, other_name = (numbers["root"], "./root") if "" in paths else (0, ".")
        nodes[number] = Node(other_name, nodes[number].parent, (Transform(),))
    return numbers, nodes
