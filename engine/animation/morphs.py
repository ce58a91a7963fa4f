"""The weights of morph targets, by name."""

from collections.abc import Iterator, Mapping

from engine.animation.clip import NAMED_MORPH, Channel, Clip
from engine.animation.skeleton import Skeleton
from engine.motion.curve import Curve, reshaped
from engine.motion.cutting import side_by_side


def morph_curves(clip: Clip, skeleton: Skeleton) -> dict[str, Curve]:
    """A curve for each name. Where several meshes have a name, the first speaks for all."""
    found = {name: curve for node, name, curve in clip.unplayed if node == NAMED_MORPH}
    for node, attribute, curve in clip.channels:
        if attribute == "weights" and node in skeleton.rigging.morphs:
            for column, name in enumerate(skeleton.rigging.morphs[node].names):
                if name not in found:
                    found[name] = reshaped(curve, [column], ())
    return found


def morph_names(skeleton: Skeleton) -> list[str]:
    morphs = skeleton.rigging.morphs.values()
    return list(dict.fromkeys(name for targets in morphs for name in targets.names))


def morph_channels(skeleton: Skeleton, curves: Mapping[str, Curve]) -> Iterator[Channel]:
    """Each curve drives every mesh that has its name. One that none has is kept, but not played."""
    for node, (names, rest) in skeleton.rigging.morphs.items():
        if columns := {column: curves[n] for column, n in enumerate(names) if n in curves}:
            yield Channel(node, "weights", side_by_side(rest, columns))
    known = set(morph_names(skeleton))
    yield from (Channel(NAMED_MORPH, *each) for each in curves.items() if each[0] not in known)
