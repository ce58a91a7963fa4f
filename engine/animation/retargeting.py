"""Put a clip on another skeleton: key for key if it is the same rig, and otherwise as a body."""

from typing import NamedTuple

import numpy as np

from engine.animation import same_rig
from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip, JointMap, all_channels, with_channels
from engine.animation.frames import channels_of, fine_times, joint_curves, sample
from engine.animation.humanoid.body import Humanoid, find_humanoid
from engine.animation.humanoid.ground import clearances
from engine.animation.humanoid.limbs import NoHumanoid
from engine.animation.humanoid.posing import posed, turn_between
from engine.animation.humanoid.roles import LIMB_TOPS, ROLES
from engine.animation.joint_map import Overrides, overrides
from engine.animation.skeleton import Skeleton, path_to
from engine.animation.transfer import Correspondence, joint_channels, other_channels
from engine.animation.travel import shifted
from engine.errors import EngineError
from engine.motion import quaternions

_SAME_PROPORTIONS = 1e-3
_MOST_JOINTS = 0.6
"""The share of their joints that two rigs must have in common to count as one."""


class Plan(NamedTuple):
    """How a clip goes onto a target."""

    sources: dict[int, int]
    """The joints that correspond one to one, by the target's."""
    bodies: tuple[Humanoid, Humanoid] | None
    """The source and the target, if both are humanoids."""
    direct: Correspondence | None
    """For the same rig. Without it, `sources` only adds to the bodies' roles."""
    ignored: frozenset[int] = frozenset()
    """The source's joints whose motion is left out."""


def retargeted(clip: Clip, target: Asset | Skeleton, joints: JointMap) -> Clip:
    if not isinstance(target, Asset | Skeleton):
        raise EngineError(
            f"a clip is retargeted onto an Asset, as from read(path), or a Skeleton, "
            f"not {target!r:.80}"
        )
    skeleton = target if isinstance(target, Skeleton) else target.skeleton
    if skeleton is clip.skeleton and not joints:
        return with_channels(clip, all_channels(clip))
    plan = plan_for(clip, target, joints)
    if silent := set(clip.skeleton.rigging.nodes[list(plan.ignored)].tolist()):
        clip = with_channels(clip, (c for c in all_channels(clip) if c.node not in silent))
    if plan.direct is None:
        assert plan.bodies is not None
        channels = _as_a_body(clip, *plan.bodies, plan.sources)
    else:
        channels = list(joint_channels(clip, skeleton, plan.direct))
    result = with_channels(clip, [*channels, *other_channels(clip, skeleton)], made_for=skeleton)
    if plan.direct is not None and plan.bodies is not None:
        _, difference = same_rig.size_ratios(clip.skeleton, skeleton, plan.sources)
        if difference > _SAME_PROPORTIONS:
            return _grounded(result, clip, *plan.bodies)
    return result


def plan_for(clip: Clip, onto: Asset | Skeleton, joints: JointMap) -> Plan:
    source, target = clip.skeleton, onto if isinstance(onto, Skeleton) else onto.skeleton
    given = overrides(joints, source, target)
    pairs = {joint: origin for origin, joint in given.pairs.items() if joint is not None}
    ignored = frozenset(origin for origin, joint in given.pairs.items() if joint is None)
    named = same_rig.match_by_name(source, target)
    sources = {j: origin for j, origin in named.items() if origin not in pairs.values()} | pairs
    roles_given = bool(given.source_roles or given.target_roles)
    one_tree = not roles_given and _same_hierarchy(clip, target, sources)
    alike = one_tree and same_rig.same_axes(source, target, sources)
    at_rest = one_tree and same_rig.same_rest_pose(source, target, sources)
    identity = np.tile(quaternions.IDENTITY, (len(target), 1))
    axes = identity if alike else same_rig.axes_from_rest(source, target, sources)
    enough = _MOST_JOINTS * (len(source) if alike else max(len(source), len(target)))
    ratio, _ = same_rig.size_ratios(source, target, sources)
    key_for_key = Plan(sources, None, Correspondence(sources, axes, factor=ratio), ignored)
    try:
        bodies = _bodies(clip, onto, given, pairs)
    except NoHumanoid:
        if one_tree and (pairs or len(sources) >= enough):
            return key_for_key
        if roles_given or not pairs:
            raise
        ratio, _ = same_rig.size_ratios(source, target, pairs)
        match = Correspondence(pairs, same_rig.axes_from_rest(source, target, pairs), factor=ratio)
        return Plan(pairs, None, match, ignored)
    agree = all(sources.get(bodies[1].roles[r]) == bodies[0].roles[r] for r in LIMB_TOPS)
    standing = all(body.stance.authored for body in bodies)
    if at_rest and len(sources) >= enough and not (agree and standing):
        # An animal can pass for a body, but its up and its facing cannot be trusted.
        return key_for_key
    if not agree or not (alike or at_rest):
        # Names such as j0 and j1 are shared by rigs that have nothing in common.
        return Plan(sources if agree else pairs, bodies, None, ignored)
    match = Correspondence(sources, axes, turn_between(*bodies), bodies[1].leg / bodies[0].leg)
    return Plan(sources, bodies, match, ignored)


def target_roles(clip: Clip, onto: Asset, joints: JointMap) -> dict[str, list[str]] | None:
    """The roles that `joints` leads to on the target, as the `joints` of a later edit there."""
    bodies = plan_for(clip, onto, joints).bodies if joints else None
    if bodies is None:
        return None
    names = onto.skeleton.names
    return {role: [names[j]] * 2 for role, j in bodies[1].roles.items() if j < len(names)}


def _same_hierarchy(clip: Clip, target: Skeleton, sources: dict[int, int]) -> bool:
    """Whether the trees agree, and no joint that the target lacks moves those that it has."""
    source, matched = clip.skeleton, set(sources.values())
    moving = {j for (j, _), curve in joint_curves(clip).items() if np.ptp(curve.values, 0).any()}
    above = {joint for origin in matched for joint in path_to(source, origin)}
    return same_rig.same_tree(source, target, sources) and moving & above <= matched


def _bodies(
    clip: Clip, onto: Asset | Skeleton, given: Overrides, pairs: dict[int, int]
) -> tuple[Humanoid, Humanoid]:
    """A pair of joints that the user names passes the role of one on to the other."""
    target, owner = (
        (onto, "the target") if isinstance(onto, Skeleton) else (onto.skeleton, repr(onto.name))
    )

    def passed_on(body: Humanoid, to: dict[int, int]) -> dict[str, int]:
        return {role: to[j] for role, j in body.roles.items() if j in to and role in ROLES}

    try:
        source = find_humanoid(clip.skeleton, clip, given.source_roles)
    except NoHumanoid as failure:
        if not pairs:
            raise failure.about(f"clip {clip.name!r}", clip.skeleton) from None
        source = None
    roles = {} if source is None else passed_on(source, {v: k for k, v in pairs.items()})
    try:
        body = find_humanoid(target, None, roles | given.target_roles)
    except NoHumanoid as failure:
        raise failure.about(owner, target) from None
    try:
        roles = passed_on(body, pairs) | given.source_roles
        return source or find_humanoid(clip.skeleton, clip, roles), body
    except NoHumanoid as failure:
        raise failure.about(f"clip {clip.name!r}", clip.skeleton) from None


def _as_a_body(
    clip: Clip, source: Humanoid, target: Humanoid, extras: dict[int, int]
) -> list[Channel]:
    frames, driven = posed(
        source, sample(clip, fine_times(clip)), target, extras, clip.wrap == "loop"
    )
    keyed = [(joint, "rotation") for joint in driven]
    return list(channels_of(frames, [*keyed, (target.roles["hips"], "translation")]))


def _grounded(result: Clip, clip: Clip, source: Humanoid, target: Humanoid) -> Clip:
    """Legs of other proportions reach elsewhere at the same angles."""
    times = fine_times(clip)
    frames = source.figure.posed(sample(clip, times))
    wanted = clearances(source, frames, clip.wrap == "loop") * target.leg / source.leg
    heights = target.sole_heights(target.figure.posed(sample(result, times))).min(axis=1)
    return shifted(result, times, np.outer(target.floor + wanted - heights, target.up))
