"""One key of an editable curve."""

import dataclasses
from typing import Any

import numpy as np

from engine.errors import EngineError, unknown
from engine.motion.arrays import (
    Array,
    finite,
    finite_array,
    frozen,
    numbers,
    restore_frozen,
    within,
)
from engine.motion.keys import UNWEIGHTED

TANGENT_MODES = ("free", "auto", "clamped_auto", "linear", "constant")


@dataclasses.dataclass(frozen=True)
class Keyframe:
    """One key of an AnimationCurve: a `value` at a `time` in seconds.

    `in_tangent` and `out_tangent` are the slopes, per second, at which the curve arrives and
    leaves. They are flat by default, and an infinite one makes a step. Each weight is the fraction
    of the segment's duration that its tangent's handle covers, and 1/3 gives a plain cubic.

    A mode of "free" keeps the tangent that you give. With "auto", "clamped_auto", "linear" or
    "constant", that side's tangent is worked out, and follows later edits.
    """

    time: float
    value: Any
    in_tangent: Any = 0.0
    out_tangent: Any = 0.0
    in_weight: float = UNWEIGHTED
    out_weight: float = UNWEIGHTED
    in_mode: str = "free"
    out_mode: str = "free"

    def __post_init__(self) -> None:
        value = finite_array(self.value, "Keyframe value")
        checked = {"time": finite(self.time, "Keyframe time"), "value": _plain(value)}
        for side in ("in", "out"):
            tangent = numbers(getattr(self, f"{side}_tangent"), f"Keyframe {side}_tangent")
            if np.isnan(tangent).any() or tangent.shape not in ((), value.shape):
                raise EngineError(
                    f"Keyframe {side}_tangent must be a number, or one for each of the value's, "
                    f"not {tangent.tolist()}"
                )
            checked[f"{side}_tangent"] = _plain(tangent)
            weight = f"{side}_weight"
            checked[weight] = within(getattr(self, weight), 0, 1, f"Keyframe {weight}")
            if getattr(self, f"{side}_mode") not in TANGENT_MODES:
                raise unknown("tangent mode", getattr(self, f"{side}_mode"), TANGENT_MODES)
        vars(self).update(checked)

    __setstate__ = restore_frozen


def _plain(array: Array) -> Any:
    return frozen(array) if array.ndim else float(array)
