"""Several clips at once on one entity or character."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.components.base import Check, Component, Watched, one_of, optional
from engine.components.instance import placed_asset
from engine.components.playback import WRAPS
from engine.components.root_motion import walks_path
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown, warn
from engine.motion.arrays import finite, flag, vector, within
from engine.motion.blend_space import MOST_SAMPLES
from engine.motion.curve import Curve, shape_of
from engine.motion.immutable import Immutable


def _clip(value: Any, what: str) -> Any:
    if isinstance(value, tuple) and all(isinstance(x, tuple) and len(x) == 2 for x in value):
        value = dict(value)  # Another layer's `clip`.
    if isinstance(value, Mapping) and value:
        pairs = [(_position(at, f"{what} position"), _one_clip(x, what)) for at, x in value.items()]
        in_plane = {isinstance(position, tuple) for position, _ in pairs}
        if len(in_plane) > 1 or (True in in_plane and len(pairs) > MOST_SAMPLES):
            raise EngineError(
                f"{what} positions must all be numbers, or be at most {MOST_SAMPLES} pairs"
            )
        return tuple(sorted(pairs, key=lambda pair: pair[0]))
    return _one_clip(value, what)


def _position(value: Any, what: str) -> Any:
    if isinstance(value, tuple):
        return tuple(vector(value, 2, what).tolist())
    return finite(value, what)


def _at(value: Any, what: str) -> Any:
    """A position or a Curve of them. A parameter's name may stand for a number."""
    if isinstance(value, tuple | list | np.ndarray) and np.ndim(value) == 1:
        return tuple(each if isinstance(each, str) else finite(each, what) for each in value)
    return value if isinstance(value, str | Curve) else finite(value, what)


def _one_clip(value: Any, what: str) -> Any:
    if not isinstance(value, KeyframeTrack | Clip | str | int):
        raise EngineError(
            f"{what} must be a Clip, a clip's name or number, or a KeyframeTrack, not {value!r}"
        )
    if isinstance(value, KeyframeTrack) and value.fields:
        warn(
            f"a track in a Blend, a StateMachine or a cross-fade cannot write to "
            f"{', '.join(name for name, _, _ in value.fields)}; give the entity a track of its own "
            "for that, or use a tween"
        )
    return value


def _keyed(least: float) -> Check:
    def check(value: Any, what: str) -> Any:
        if not isinstance(value, Curve):
            return within(value, least, math.inf, what)
        if shape_of(value) != ():
            raise EngineError(f"{what} needs one number per key, not shape {shape_of(value)}")
        return value

    return check


def _names(value: Any, what: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) or not hasattr(value, "__iter__") else tuple(value)
    if not all(isinstance(name, str) for name in names):
        raise EngineError(f"{what} must be names of joints, not {value!r}")
    return names


@dataclass(eq=False)
class Layer(Component):
    """One weighted clip of a Blend, or one state of a StateMachine.

    - `clip` is a Clip, the name or number of one of the asset's clips, or a KeyframeTrack. It may
      also map positions to clips, as in `{0: "idle", 1.1: "walk"}`, with numbers or pairs as
      positions.
    - `at` is the position in such a mapping. The clips around it are blended and kept in step. In a
      StateMachine it may name a parameter.
    - `mask` names the joints that the layer moves, each with its descendants.
    - `additive` adds the clip's change since its first frame to the other layers' pose.
    - `speed` and `offset` make the layer's time `offset + speed * t`, where t is the entity's time
      in seconds. `wrap` is "clamp", "loop" or "pingpong", and by default is the entity's.

    Only `weight` and `at` can be assigned later, and not in a StateMachine. Either may be a Curve
    against the entity's time.
    """

    clip: Any
    weight: Any = 1.0
    _: KW_ONLY
    at: Any = None
    mask: Any = None
    additive: bool = False
    speed: float = 1.0
    offset: float = 0.0
    wrap: str | None = None

    checks: ClassVar[dict[str, Check]] = {
        "clip": _clip,
        "weight": _keyed(0),
        "at": optional(_at),
        "mask": optional(_names),
        "additive": flag,
        "speed": finite,
        "offset": finite,
        "wrap": optional(one_of(*WRAPS)),
    }

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) and "_is_state" in vars(self):
            raise EngineError(
                f"Layer.{name} cannot be changed in a StateMachine; use scene.set_parameters, or "
                "add a new StateMachine"
            )
        if name in vars(self) and name not in ("weight", "at"):
            raise EngineError(f"Layer.{name} cannot be changed; add a new Blend instead")
        if name == "at" and (value is None) == isinstance(self.clip, tuple):
            raise EngineError("a Layer takes `at` if, and only if, it maps positions to clips")
        if (
            isinstance(value, Curve)
            and value.form.wraps
            and isinstance(vars(self).get("clip"), tuple)
        ):
            raise EngineError(f"with several clips, a Layer's {name} curve cannot wrap")
        if name == "at" and value is not None:
            self._check_position(_at(value, "Layer at"))
        super().__setattr__(name, value)

    def _check_position(self, at: Any) -> None:
        wanted = np.shape(self.clip[0][0])
        if (shape_of(at) if isinstance(at, Curve) else np.shape(at)) != wanted:
            needs = "a pair of numbers" if wanted else "one number"
            raise EngineError(f"Layer at needs {needs} per key, as its positions are, not {at!r}")
        if "at" in vars(self) and (parameters_named(self) or _names_in(at)):
            raise EngineError("a Layer's parameter cannot be changed; use scene.set_parameters")


@dataclass(eq=False, kw_only=True)
class Fade(Layer):
    """Takes over from the layers before it, from a reading of the entity's clock on.

    The next Fade interrupts it: its share then stays as it is, while the two fade out together.
    """

    begin: float = 0.0
    duration: float = 0.0

    @classmethod
    def into(cls, clip: Any, begin: float, duration: float, wrap: Any, speed: Any) -> "Fade":
        """A fade whose clip starts as it begins. Only what the user gave is checked, for speed."""
        fade = object.__new__(cls)
        clip = _clip(clip, "Layer clip")
        if isinstance(clip, tuple):
            raise EngineError("a cross-fade takes one clip; for several, add a Blend")
        wrap = cls.checks["wrap"](wrap, "a cross-fade's wrap")
        speed = finite(speed, "a cross-fade's speed")
        vars(fade).update(_FADE_FIELDS, clip=clip, begin=begin, duration=duration)
        vars(fade).update(wrap=wrap, speed=speed, offset=-begin * speed)
        return fade

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "weight" and name in vars(self):
            raise EngineError("the weight of a cross-fade cannot be changed; begin another")
        super().__setattr__(name, value)


_FADE_FIELDS = vars(Fade(0))


class Baked(Layer):
    """Earlier layers, sampled into one clip. It has their easing in it already, and no events."""


def clips_of(layer: Layer) -> list[Any]:
    return [clip for _, clip in layer.clip] if isinstance(layer.clip, tuple) else [layer.clip]


def _names_in(at: Any) -> list[str]:
    return [each for each in (at if isinstance(at, tuple) else [at]) if isinstance(each, str)]


def parameters_named(layer: Layer) -> list[str]:
    return _names_in(layer.at)


def as_state(layer: Layer) -> Layer:
    """Make it refuse edits, since a StateMachine has worked out its past from them as they are."""
    vars(layer)["_is_state"] = True
    return layer


def curves_to_watch(clips: Iterable[Any]) -> list[Watched]:
    """The AnimationCurves of the tracks among these clips."""
    return [curve for x in clips if isinstance(x, KeyframeTrack) for _, curve in x.editable]


def is_overlay(layer: Layer) -> bool:
    """Whether it applies on top of the plain layers and the fades."""
    return layer.mask is not None or layer.additive


class Blend(Immutable):
    """A component that plays several Layers at once, in place of the entity's clip.

    Plain layers are averaged by weight, and the rest pose makes up any shortfall below 1. Then, in
    order, each masked layer takes over its joints by its weight, and each additive one is added.
    Replacing a Blend does not restart the entity's clock.
    """

    __slots__ = ("_layers",)

    def __init__(self, *layers: Layer) -> None:
        if not layers or not all(issubclass(kind, Layer) for kind in set(map(type, layers))):
            raise EngineError(f"a Blend takes one or more Layers, not {layers!r}")
        self._layers = layers

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The Layers, in the order in which they were given."""
        return self._layers

    @property
    def clips(self) -> list[Any]:
        """The clips, tracks and names of clips that the layers play."""
        given = dict.fromkeys([layer.clip for layer in self._layers])
        pairs = (each if isinstance(each, tuple) else [(0, each)] for each in given)
        return [clip for each in pairs for _, clip in each]

    @property
    def editable_layers(self) -> list[Layer]:
        """For the engine's use: all the layers but cross-fades, whose weights cannot be changed."""
        return [layer for layer in self._layers if type(layer) is not Fade]

    def __repr__(self) -> str:
        return f"<Blend of {len(self._layers)} layers>"


def clip_named(asset: Asset | None, clip: Clip | int | str) -> Clip:
    if asset is None:
        # One that was baked from the entity's own layers has no skeleton.
        if isinstance(clip, Clip) and clip.made_for is None:
            return clip
        raise EngineError(
            f"clip {clip!r} needs the root of a placed asset; here, use a KeyframeTrack"
        )
    return asset.clip(clip)


def masked_nodes(asset: Asset | None, mask: tuple[str, ...]) -> frozenset[int]:
    """The named nodes and all below them."""
    nodes = () if asset is None else asset.nodes
    names = dict.fromkeys(node.name for node in nodes if node.name is not None)
    for name in mask:
        if name not in names:
            raise unknown("joint", name, names)
    chosen: set[int | None] = set()
    for number, node in enumerate(nodes):
        if node.name in mask or node.parent in chosen:
            chosen.add(number)
    return frozenset(number for number in chosen if number is not None)


def check_blend(blend: Blend, parts: Mapping[type, Any]) -> None:
    asset = placed_asset(parts)
    for clip in blend.clips:
        if not isinstance(clip, KeyframeTrack):
            clip_named(asset, clip)
    for layer in blend.editable_layers:
        if layer.mask is not None:
            masked_nodes(asset, layer.mask)
        if parameters_named(layer) and not (walks_path(parts) and layer.at == "speed"):
            raise EngineError(
                f"a Layer's at={layer.at!r} names a parameter, which needs a StateMachine; a root "
                "that has RootMotion and a SplinePath has one parameter, 'speed'"
            )
