"""What `info` says of a skeleton: the body that is found in it, and how it goes onto another."""

import contextlib
from typing import Any

import numpy as np

from engine.animation.asset import Asset
from engine.animation.humanoid.body import Humanoid, find_humanoid
from engine.animation.humanoid.limbs import NoHumanoid
from engine.animation.humanoid.roles import ROLES
from engine.animation.morphs import morph_names
from engine.animation.retargeting import plan_for
from engine.commands.source import Source
from engine.motion.arrays import Array

_MOST_NODES = 20_000


def joint_facts(source: Source, asset: Asset) -> dict[str, Any]:
    """`asset` is what the source opens as, which with `onto` is the character."""
    facts: dict[str, Any] = {"humanoid": None, "morph_targets": []}
    if asset.wiring is not None or len(asset.nodes) > _MOST_NODES:
        return facts
    facts["morph_targets"] = morph_names(asset.skeleton)
    if source.options.onto is None:
        with contextlib.suppress(NoHumanoid):
            facts["humanoid"] = _described(find_humanoid(asset.skeleton, None))
        return facts
    own, numbers = source.asset(every_clip=False, edited=False)
    plan = plan_for(own.clip(numbers[0] if numbers else 0), asset, source.options.joints)
    names, targets = own.skeleton.names, asset.skeleton.names
    pairs = {names[origin]: targets[joint] for joint, origin in plan.sources.items()}
    if plan.bodies is not None:
        facts["humanoid"], facts["onto"] = found = [*map(_described, plan.bodies)]
        if plan.direct is None:
            first, second = (each["joints"] for each in found)
            pairs |= {
                first[role]: second[role] for role in ROLES if role in first and role in second
            }
    return facts | {"joint_map": pairs}


def _described(body: Humanoid) -> dict[str, Any]:
    names, parts = body.figure.skeleton.names, body.parts
    between = {"spine": parts.spine[1:-1], "neck": parts.neck[1:-1]}
    roles = {f"{n}_{k}": j for n, joints in between.items() for k, j in enumerate(joints, 1)}
    order = ["hips", *(r for r in roles if "spine" in r), "chest", *roles, *ROLES]
    roles |= body.roles
    return {
        "up": _axis(body.up),
        "forward": _axis(body.stance.forward),
        "joints": {r: names[roles[r]] for r in order if roles.get(r, len(names)) < len(names)},
    }


def _axis(direction: Array) -> str:
    nearest = int(np.abs(direction).argmax())
    return "-+"[int(direction[nearest] > 0)] + "xyz"[nearest]
