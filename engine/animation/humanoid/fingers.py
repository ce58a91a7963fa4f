"""Find the fingers of a hand."""

import numpy as np

from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.roles import FINGERS
from engine.motion.quaternions import inverse, normalized, rotate

_HINTS = (
    "thumb",
    "index|pointer",
    "middle|mid$",
    "ring",
    "pinky|pinkie|little|small",
)


def is_palm_bone(figure: Figure, hand: int) -> bool:
    """Whether there is no wrist joint, so that `hand` is one of several that lie in its place."""
    near = 0.02 * figure.lengths[hand]
    siblings = (joint for joint in figure.children[figure.parents[hand]] if joint != hand)
    return len(figure.children[hand]) == 1 and any(
        figure.children[joint] and figure.distance(joint, hand) < near for joint in siblings
    )


def find_fingers(figure: Figure, hand: int) -> dict[str, int]:
    """By role, without the side. Captures with fewer than three fingers only mark the hand."""
    wrist = figure.parents[hand] if is_palm_bone(figure, hand) else hand
    chains = [chain for chain in _chains(figure, wrist) if len(chain) > 1]
    if not 3 <= len(chains) <= len(FINGERS):
        return {}
    found: dict[str, int] = {}
    for finger, chain in _identified(figure, hand, chains).items():
        # A bone of the palm starts near the wrist, and a finger at its knuckle.
        if finger != "thumb" and figure.distance(hand, chain[0]) < figure.lengths[chain[1]]:
            chain = chain[1:]
        joints = [joint for joint in chain if not figure.is_tip(joint)][:3]
        found |= {f"{finger}_{number}": joint for number, joint in enumerate(joints, 1)}
    return found


def _chains(figure: Figure, wrist: int) -> list[list[int]]:
    """From the last branching to each leaf."""
    chains = []
    for leaf in (joint for joint in figure.below(wrist) if not figure.children[joint]):
        chain = [leaf]
        while (parent := figure.parents[chain[0]]) != wrist and len(figure.children[parent]) == 1:
            chain.insert(0, parent)
        chains.append(chain)
    return chains


def _identified(figure: Figure, hand: int, chains: list[list[int]]) -> dict[str, list[int]]:
    named = {
        finger: chain
        for finger, hint in zip(FINGERS, _HINTS, strict=True)
        for chain in chains
        if any(figure.names[joint].has(hint) for joint in chain)
    }
    if len(named) == len(chains) == len({chain[0] for chain in named.values()}):
        return named
    back = inverse(figure.poses.world_rotations[:, hand, None])
    seconds = figure.places[:, [chain[1] for chain in chains]] - figure.places[:, hand, None]
    places = rotate(back, seconds).mean(axis=0)
    # The thumb stands apart, and the others follow in order away from it.
    offsets = normalized(places) - normalized(places.mean(axis=0))
    thumb = int((np.linalg.norm(offsets, axis=1) / np.linalg.norm(places, axis=1) ** 2).argmax())
    order = sorted(range(len(chains)), key=lambda n: (n != thumb, -offsets[n] @ offsets[thumb]))
    return {finger: chains[number] for finger, number in zip(FINGERS, order, strict=False)}
