"""From the limbs, find the rest of a body: hips, spine, neck, head, shoulders, toes and fingers."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.fingers import find_fingers
from engine.animation.humanoid.limbs import NoHumanoid, find_limbs
from engine.animation.humanoid.roles import ARM, FINGERS, LEG, SIDES, both_sides
from engine.motion.arrays import Array
from engine.motion.quaternions import dot


class Parts(NamedTuple):
    roles: dict[str, int]
    spine: list[int]
    """From the hips to the chest, with both."""
    neck: list[int]
    """From the chest to any head, with both."""
    pelvis: int
    """The joint that turns the legs. It is the hips, unless the spine branches off above it."""
    leaders: dict[int, int]
    """For each of these joints but the hips, the one that it hangs from in a body."""


def find_parts(figure: Figure, given: Mapping[str, int]) -> Parts:
    roles = find_limbs(figure, given)
    pelvis, chest = (
        figure.meeting(*(roles[role] for role in both_sides(limb[0]))) for limb in (LEG, ARM)
    )
    hips, spine = _spine(figure, roles, pelvis, chest)
    roles |= {"hips": given.get("hips", hips)}
    roles["chest"] = given.get("chest", spine[-1] if spine else roles["hips"])
    if roles["hips"] < 0:
        raise NoHumanoid("has no joint that joins its limbs", ("hips", "chest"))
    above = set(figure.path(roles["hips"]))
    spine = [roles["hips"], *(j for j in figure.path(roles["chest"]) if j not in above)]
    head = given.get("head", _head(figure, roles["chest"], set(roles.values())))
    neck = [roles["chest"]]
    if head is not None:
        roles["head"] = head
        neck += [j for j in figure.path(head) if j not in figure.path(roles["chest"])]
    for side in SIDES:
        roles |= _limb_extras(figure, roles, side, {*above, *spine, *neck})
    roles = {
        role: j for role, j in roles.items() if given.get(role) == j or j not in given.values()
    }
    roles |= given
    if missing := tuple(r for r in ("hips", "chest", *both_sides(*LEG, *ARM)) if r not in roles):
        raise NoHumanoid("has a joint that was named for another role than it had", missing)
    separate = pelvis >= 0 and pelvis not in spine and roles["hips"] in figure.path(pelvis)
    leaders = _leaders(roles, spine, neck)
    return Parts(roles, spine, neck, pelvis if separate else roles["hips"], leaders)


def _spine(figure: Figure, roles: dict[str, int], pelvis: int, chest: int) -> tuple[int, list[int]]:
    """The hips, and the joints from there up to the chest."""
    thighs = middle(figure.places, roles, "upper_leg")
    torso = middle(figure.places, roles, "upper_arm") - thighs

    def away(joint: int) -> float:
        """Its distance from between the thighs, in lengths of the torso."""
        offsets = figure.places[:, joint] - thighs
        return float(np.sqrt(np.median(dot(offsets, offsets) / dot(torso, torso))))

    if chest < 0 or chest in figure.path(pelvis):
        # The arms do not hang from the spine, so it is the longest chain up the middle.
        central = [joint for joint in figure.children[chest] if figure.partner[joint] == joint]
        top = max(central, key=lambda joint: figure.chain_score(joint, "spine"), default=None)
        chain = [] if top is None else figure.longest_chain(top, "head", central=True)
        chain = [j for j in (chest, *chain) if j >= 0 and not figure.is_tip(j)]
        hips = min(chain, key=away, default=-1)
        rising = chain[chain.index(hips) + 1 :] if chain else []
        return hips, [joint for joint in rising if away(joint) < 0.95]
    hips = figure.meeting(pelvis, chest)
    if hips < 0 or away(hips) > max(0.7, away(pelvis) if pelvis >= 0 else 0):
        hips = pelvis if pelvis >= 0 else min(figure.path(chest), key=away)
    # Biped hangs the legs from the spine's first joint, and the arms from the neck.
    while (parent := figure.parents[hips]) >= 0 and away(parent) < 0.4:
        own, above = (figure.names[joint].has("pelvis|hip") for joint in (hips, parent))
        if own or not (above or parent in figure.hulls):
            break
        hips = parent
    if figure.names[chest].has("neck") and figure.parents[chest] != hips:
        chest = figure.parents[chest]
    return hips, [chest]


def _head(figure: Figure, chest: int, taken: set[int]) -> int | None:
    tops = [
        joint
        for joint in figure.children[chest]
        if figure.partner[joint] == joint and not figure.is_tip(joint) and joint not in taken
    ]
    if not tops:
        return None
    top = max(tops, key=lambda joint: figure.chain_score(joint, "head"))
    chain = [j for j in figure.longest_chain(top, "head", central=True) if not figure.is_tip(j)]
    for joint in chain:
        if figure.names[joint].has("head") and not figure.names[joint].has("fbx"):
            return joint
    # Eyes and a jaw branch from the head.
    for joint in chain:
        if len([c for c in figure.children[joint] if not taken & {c, *figure.below(c)}]) > 1:
            return joint
    return chain[-2] if len(chain) > 1 and _marks_the_crown(figure, chain) else chain[-1]


def _marks_the_crown(figure: Figure, chain: list[int]) -> bool:
    """Whether the last joint of a neck only shows where the head ends."""
    if figure.hulls.keys() & set(chain):
        return chain[-1] not in figure.hulls
    if len(chain) < 3 or figure.children[chain[-1]]:
        return False
    return bool(figure.lengths[chain[-1]] > 1.3 * figure.lengths[chain[1:-1]].max())


def _limb_extras(
    figure: Figure, roles: dict[str, int], side: str, trunk: set[int]
) -> dict[str, int]:
    found = {f"{side}_{role}": j for role, j in find_fingers(figure, roles[f"{side}_hand"]).items()}
    arm, other = (roles[role] for role in sorted(both_sides(ARM[0]), key=lambda r: side not in r))
    collar = [j for j in figure.path(arm)[:-1] if j not in trunk and j not in figure.path(other)]
    if collar and (joint := figure.last_in_place(collar[0])) != arm:
        found[f"{side}_shoulder"] = joint
    toes = [j for j in figure.children[roles[f"{side}_foot"]] if not figure.names[j].has("heel")]
    if len(toes) == 1 and not figure.is_tip(toes[0]):
        found[f"{side}_toes"] = figure.last_in_place(toes[0])
    return found


def _leaders(roles: dict[str, int], spine: list[int], neck: list[int]) -> dict[int, int]:
    chains = [spine, neck]
    for side in SIDES:
        named: list[tuple[str, ...]] = [("chest", "shoulder", *ARM), ("hips", *LEG, "toes")]
        named += [("hand", *(f"{finger}_{number}" for number in (1, 2, 3))) for finger in FINGERS]
        for names in named:
            joints = (roles.get(f"{side}_{name}", roles.get(name)) for name in names)
            chains.append([joint for joint in joints if joint is not None])
    return {joint: leader for chain in chains for leader, joint in pairwise(chain)}


def middle(places: Array, roles: Mapping[str, int], part: str) -> Array:
    """Halfway between the left and the right joint of a part, in each pose."""
    return np.asarray(places[:, [roles[role] for role in both_sides(part)]].mean(axis=1))
