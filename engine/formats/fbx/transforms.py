"""A model's many transform properties, as one translation, rotation and scale.

FBX applies, from the right, T Roff Rp Rpre R Rpost⁻¹ Rp⁻¹ Soff Sp S Sp⁻¹. The pivots (p) and the
offsets only ever move the result, so they are all taken into the translation.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from engine.formats.fbx.document import Object
from engine.motion import angles, quaternions
from engine.motion.arrays import Array

Values = Callable[[Object, str, tuple[float, ...]], Array]
"""(n, width): a property's values at some instants, given its value where the file has none."""

_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx")
ZERO, ONE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
ROTATION = ("Lcl Rotation", "PreRotation", "PostRotation")
PIVOTS = ("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")
# Of a parent's scale, a model may take each axis along its own axis, or the whole, or nothing.
_BY_AXIS, _WHOLE, _NONE = 0, 1, 2


def at_rest(owner: Object, name: str, default: tuple[float, ...]) -> Array:
    return np.array([owner.numbers(name, default)], np.float64)


def rotation_order(model: Object) -> str:
    number = int(model.number("RotationOrder"))
    return _ORDERS[number] if 0 <= number < len(_ORDERS) else "xyz"


def geometric_matrix(model: Object) -> Array:
    """It moves a model's own mesh, and not its children."""
    matrix = np.eye(4)
    turn = angles.from_euler_degrees(at_rest(model, "GeometricRotation", ZERO), "xyz")[0]
    matrix[:3, :3] = quaternions.to_matrix(turn) * model.numbers("GeometricScaling", ONE)
    matrix[:3, 3] = model.numbers("GeometricTranslation", ZERO)
    return matrix


class Pose:
    """One model's transform relative to its parent's, in metres."""

    def __init__(self, model: Object, parent: "Pose | None", metres: float) -> None:
        self.model, self.parent, self._metres = model, parent, metres
        kind = model.number("InheritType", _WHOLE)
        self.compensates = parent is not None and kind in (_BY_AXIS, _NONE)
        """Whether it undoes its parent's scale, to apply all or none of it in its own way."""
        self.scaled_by: Pose | None = None
        """The nearest above it whose scale it takes along its own axes."""
        if parent is not None and self.compensates:
            self.scaled_by = parent if kind == _BY_AXIS else parent.scaled_by

    def translation(self, values: Values) -> Array:
        place = values(self.model, "Lcl Translation", ZERO)
        if self.has_pivots:
            offset, pivot, scaling_offset, centre = (values(self.model, x, ZERO) for x in PIVOTS)
            origin = scaling_offset + centre * (1 - values(self.model, "Lcl Scaling", ONE))
            place = (
                place + offset + pivot + quaternions.rotate(self.rotation(values), origin - pivot)
            )
        return place * self._metres

    def rotation(self, values: Values) -> Array:
        own, before, after = (values(self.model, name, ZERO) for name in ROTATION)
        turn = angles.from_euler_degrees(own, rotation_order(self.model))
        if before.any():
            turn = quaternions.multiply(angles.from_euler_degrees(before, "xyz"), turn)
        if after.any():
            undone = quaternions.inverse(angles.from_euler_degrees(after, "xyz"))
            turn = quaternions.multiply(turn, undone)
        return turn

    def scale(self, values: Values) -> Array:
        """With whatever it takes from above along its own axes."""
        scale = np.ones((1, 3))
        for model in self.scaling_models:
            scale = scale * values(model, "Lcl Scaling", ONE)
        return scale

    def compensation(self, values: Values) -> Array:
        """The inverse of its parent's scale."""
        assert self.parent is not None
        scale = self.parent.scale(values)
        return np.asarray(1 / np.where(np.abs(scale) > 1e-12, scale, np.inf))

    @cached_property
    def has_pivots(self) -> bool:
        fed = {into for _, into in self.model.sources}
        return any(name in fed or any(self.model.numbers(name, ZERO)) for name in PIVOTS)

    @cached_property
    def scaling_models(self) -> tuple[Object, ...]:
        """Those whose scales multiply to give `scale`, but for any that are always 1."""
        above = () if self.scaled_by is None else self.scaled_by.scaling_models
        fed = any(into == "Lcl Scaling" for _, into in self.model.sources)
        own = fed or self.model.numbers("Lcl Scaling", ONE) != ONE
        return (*above, self.model) if own else above
