"""Geometry that follows a skeleton, or blends between shapes."""

from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, whole_number
from engine.errors import EngineError
from engine.motion.arrays import Array, finite_array


@dataclass(eq=False)
class Skin(Component):
    """Moves each vertex with its joints, and not with the entity's own world matrix.

    `joints` are entities, or in an Asset the numbers of nodes. `inverse_binds`, (j, 4, 4), take
    the geometry into each joint's own space.
    """

    joints: tuple[int, ...]
    inverse_binds: Any

    checks: ClassVar[dict[str, Check]] = {
        "joints": lambda value, what: tuple(whole_number(0)(joint, what) for joint in value),
        "inverse_binds": finite_array,
    }
    writable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        wanted = (len(self.joints), 4, 4)
        if self.inverse_binds.shape != wanted:
            raise EngineError(
                f"Skin inverse_binds must have shape {wanted}, not {self.inverse_binds.shape}"
            )


def _weights(value: object, what: str) -> Array:
    weights = finite_array(value, what)
    if weights.ndim > 1:
        raise EngineError(f"{what} must be a list of numbers, not of shape {weights.shape}")
    return weights.reshape(-1)


def _names(value: Any, what: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise EngineError(f"{what} must be a list of names, not {value!r}")
    return tuple(value)


@dataclass(eq=False)
class Morph(Component):
    """A component that says how much of each morph target, or blend shape, a loaded mesh shows.

    `weights` has one number for each target, usually from 0 to 1, and a track can animate it.
    `names` are the targets' names in the same order, where a file gives them. It applies to the
    entity's shape, and to those of its children that have no Morph of their own.
    """

    weights: Any
    names: tuple[str, ...] = ()

    checks: ClassVar[dict[str, Check]] = {"weights": _weights, "names": _names}
