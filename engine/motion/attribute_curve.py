"""An editable curve as one attribute reads it."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.errors import EngineError
from engine.motion.curve import Curve, is_rotation, shape_of
from engine.motion.key_list import KeyList, Run
from engine.motion.keyframe import Keyframe


class AttributeCurve:
    """Makes Curves of the keys as they are now, which every track with this attribute shares.

    `suit` gives a curve the shape and space that the attribute needs, or raises EngineError.
    """

    def __init__(self, keys: KeyList, suit: Callable[[Curve], Curve]) -> None:
        self._keys, self._convert = keys, suit
        self._required: tuple[int, ...] | None = None
        self._models: dict[object, Curve | None] = {}
        if keys.shape is not None:
            self.check(keys.keys, keys.before, keys.after)

    @property
    def shape(self) -> tuple[int, ...] | None:
        """Of its values; None while there is no curve."""
        model = self._model()
        return None if model is None else shape_of(model)

    @property
    def duration(self) -> float:
        keys = self._keys.keys
        return keys[-1].time if keys else 0.0

    @property
    def endless(self) -> bool:
        return self._keys.after != "clamp"

    def require(self, shape: tuple[int, ...]) -> None:
        """Take only keys of the shape that an entity's component gives the attribute."""
        self._required, self._models = shape, {}

    def _suit(self, curve: Curve) -> Curve:
        suited = self._convert(curve)
        if self._required not in (None, shape_of(suited)):
            raise EngineError(f"its attribute has shape {self._required}, not {shape_of(suited)}")
        return suited

    def check(self, keys: Sequence[Keyframe], before: str, after: str) -> None:
        """Raise unless these keys, of the list's shape if it has one, and these wraps suit."""
        if keys:
            values = np.array([key.value for key in keys])
        elif self._keys.shape is not None:
            values = np.ones((1, *self._keys.shape))
        else:
            return
        self._suit(Curve(np.zeros(len(values)), values, before=before, after=after))

    def whole(self) -> Curve | None:
        """None if there are no keys, and the attribute cannot be 0."""
        return self._keys.cache.get(self) or self._curve(self._keys.whole())

    def near(self, time: float) -> tuple[Curve | None, float, float]:
        """A curve that equals the whole in [low, high), where `time` lies; then low and high."""
        if replacement := self._keys.cache.get(self):
            return replacement, -np.inf, np.inf
        run = self._keys.run_at(time)
        return self._curve(run), run.low, run.high

    def replace(self, curve: Curve) -> None:
        """Give this curve in place of the keys, until they are next edited."""
        self._keys.cache[self] = curve

    def _curve(self, run: Run) -> Curve | None:
        cache, model = self._keys.cache, self._model()
        if model is None:
            return None
        return cache.get((self, run)) or cache.setdefault(
            (self, run), self._suit(self._keys.curve(run, rotation=is_rotation(model)))
        )

    def _model(self) -> Curve | None:
        """One key made to suit, which tells what the attribute makes of all of them."""
        state = shape, filled = self._keys.shape or (), bool(self._keys.keys)
        if state not in self._models:
            try:
                model = self._suit(Curve([0], np.full((1, *shape), float(filled))))
            except EngineError:
                model = None
            self._models[state] = model
        return self._models[state]
