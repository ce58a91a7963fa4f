"""Name the channels that a skeleton alone has no place for, so that none is dropped silently."""

from collections.abc import Sequence

from engine.animation.clip import FILE_TARGET, NAMED_MORPH, Channel, Clip, all_channels
from engine.animation.frames import joint_curves

_MOST_NAMED = 8


def beyond_joints(clip: Clip, with_morphs: bool) -> list[str]:
    """All that poses no joint. Morph targets that have names count only `with_morphs`."""
    rigging, posing = clip.skeleton.rigging, set(joint_curves(clip).values())
    named = {node for node, targets in rigging.morphs.items() if targets.names}
    others = [
        channel
        for channel in all_channels(clip)
        if channel.curve not in posing
        and (with_morphs or channel.node != NAMED_MORPH)
        and (with_morphs or channel.attribute != "weights" or channel.node not in named)
    ]
    return described(clip, others)


def described(clip: Clip, channels: Sequence[Channel]) -> list[str]:
    """Nodes without names only draw what named ones do, as a pose log's marker does."""
    names = clip.skeleton.rigging.node_names
    found: dict[str, None] = {}
    for node, attribute, _ in channels:
        if node == NAMED_MORPH:
            found[f"the morph target {attribute!r}"] = None
        elif node == FILE_TARGET:
            found["its glTF animation pointers"] = None
        elif names[node] or attribute == "weights":
            found[f"the {attribute} of {names[node] or 'a mesh'!r}"] = None
    listed = list(found)
    return listed if len(listed) <= _MOST_NAMED else [*listed[:_MOST_NAMED], "more"]
