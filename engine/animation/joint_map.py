"""What a user says about which joint is which: the `joints` of `retargeted`, or a file of them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from engine.animation.clip import JointMap
from engine.animation.humanoid.roles import ROLES
from engine.animation.joint_names import parse
from engine.animation.skeleton import Skeleton
from engine.errors import EngineError, unknown
from engine.sources import source_file


class Overrides(NamedTuple):
    pairs: dict[int, int | None]
    """The target's joint for one of the source's, or None to leave that out."""
    source_roles: dict[str, int]
    target_roles: dict[str, int]


def overrides(joints: JointMap, source: Skeleton, target: Skeleton) -> Overrides:
    """Each key is a joint of the source, or a role. A role takes a joint of either, or a pair."""
    found = Overrides({}, {}, {})
    for key, value in read_joint_map(joints).items():
        if key in ROLES and isinstance(value, list | tuple) and len(value) == 2:
            sides = (source, "source", found.source_roles), (target, "target", found.target_roles)
            for name, (skeleton, which, roles) in zip(value, sides, strict=True):
                if name is not None:
                    roles[key] = _joint(skeleton, name, f"joint of the {which} for {key!r}:")
        elif key in ROLES and key not in source.names:
            own = value in source.names and (value not in target.names or source is target)
            roles, skeleton = (found.source_roles, source) if own else (found.target_roles, target)
            roles[key] = _joint(skeleton, value, f"joint for {key!r}:")
        else:
            origin = _joint(source, key, "joint of the source, or role,", ROLES)
            what = f"joint of the target for {key!r}:"
            found.pairs[origin] = None if value is None else _joint(target, value, what)
    for named in (found.pairs, found.source_roles, found.target_roles):
        chosen = [joint for joint in named.values() if joint is not None]
        for joint in (joint for joint in chosen if chosen.count(joint) > 1):
            name = (source if named is found.source_roles else target).names[joint]
            raise EngineError(f"`joints` gives the joint {name!r} more than one part to play")
    return found


def read_joint_map(joints: JointMap) -> Mapping[str, Any]:
    if isinstance(joints, str | os.PathLike):
        try:
            data = source_file(Path(joints)).read_bytes()
            mapping = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
        except OSError as error:
            raise EngineError(f"{joints}: {error.strerror or error}") from None
        except (ValueError, RecursionError) as error:
            raise EngineError(f"{joints}: a joint map must be JSON: {error}") from None
        if not isinstance(mapping, dict):
            raise EngineError(
                f'{joints}: a joint map must be an object such as {{"Hips": "pelvis"}}'
            )
        return mapping
    if not isinstance(joints, Mapping | None):
        raise EngineError(f"`joints` must be a mapping of names, or a path, not {joints!r:.80}")
    return joints or {}


def _joint(skeleton: Skeleton, name: Any, what: str, others: tuple[str, ...] = ()) -> int:
    """By its name, which may be given without its namespace."""
    if name in skeleton.names:
        return skeleton.names.index(name)
    alike = [
        j
        for j, own in enumerate(skeleton.names)
        if isinstance(name, str) and parse(own) == parse(name)
    ]
    if len(alike) != 1:
        raise unknown(what, name, (*skeleton.names, *others))
    return alike[0]
