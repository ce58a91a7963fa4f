"""Let a clip's travel carry its character."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.root_motion import Extraction
from engine.animation.travel import travel_of
from engine.components.base import Check, Component
from engine.components.instance import Instance
from engine.components.path import SplinePath
from engine.motion.arrays import flag

_ups: "weakref.WeakKeyDictionary[Asset, tuple[float, ...]]" = weakref.WeakKeyDictionary()


@dataclass(eq=False, kw_only=True)
class RootMotion(Component):
    """A component that lets a character's clips carry it, so that a looping walk goes on.

    Put it on the root of a placed asset. The travel and turning are taken out of each clip and move
    the root instead, through loops and fades. With `from_feet=True`, a clip that walks in place
    travels as far as its feet show. With a SplinePath on the same root, the distance along the path
    drives the clip instead.
    """

    from_feet: bool = False

    checks: ClassVar[dict[str, Check]] = {"from_feet": flag}
    writable: ClassVar[bool] = False


def walks_path(parts: Mapping[type, Any]) -> bool:
    return RootMotion in parts and SplinePath in parts and Instance in parts


def extraction_of(parts: Mapping[type, Any]) -> Extraction | None:
    """How an entity's clips are split, if it has root motion."""
    if RootMotion not in parts or Instance not in parts:
        return None
    asset, on_path = parts[Instance].asset, SplinePath in parts
    if asset not in _ups:
        first = asset.clips[0] if asset.clips else Clip("", (), made_for=asset.skeleton)
        _ups[asset] = tuple(travel_of(first).up.tolist())
    return Extraction(_ups[asset], on_path or parts[RootMotion].from_feet, on_path)
