"""States that each play a clip, and the transitions between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from engine.animation.state_machine import FINISH
from engine.components.base import Check, Component, in_range
from engine.components.blend import Layer, as_state, clips_of, is_overlay, parameters_named
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown
from engine.motion.arrays import finite
from engine.motion.curve import Curve
from engine.motion.immutable import Immutable

ANY_STATE = "*"
COMPARISONS = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def _name(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise EngineError(f"{what} must be a state's name, not {value!r:.80}")
    return value


def _number(value: Any, what: str) -> float:
    return finite(float(value) if isinstance(value, bool | np.bool_) else value, what)


def _when(value: Any, what: str) -> object:
    """A name, or a tuple of tests."""
    if isinstance(value, str) and set(value).isdisjoint("<>="):
        return value
    sequence = isinstance(value, tuple | list) and len(value) > 0
    tests = value if sequence and not isinstance(value[0], str) else [value]
    for test in tests:
        if not (isinstance(test, tuple | list) and len(test) == 3 and isinstance(test[0], str)):
            raise EngineError(
                f"{what} must be a trigger's name, 'finish', a test such as ('speed', '>', 0.1), "
                f"or a list of tests, not {value!r:.80}"
            )
        if not isinstance(test[1], str) or test[1] not in COMPARISONS:
            raise EngineError(f"unknown comparison {test[1]!r}; use one of {' '.join(COMPARISONS)}")
    return tuple((name, sign, _number(limit, f"{what} value")) for name, sign, limit in tests)


@dataclass(eq=False)
class Transition(Component):
    """One way from the state `source` of a StateMachine to the state `target`.

    A `source` of "*" stands for any state. The change is a cross-fade of `fade` seconds. `when` is
    one of these:

    - the name of a trigger, which `scene.trigger` pulls;
    - "finish", for the end of the source's clip;
    - a test of a parameter, such as `("speed", ">", 0.1)`, or a list of tests that must all hold.
    """

    source: str
    target: str
    when: Any
    fade: float = 0.2

    checks: ClassVar[dict[str, Check]] = {
        "source": _name,
        "target": _name,
        "when": _when,
        "fade": in_range(0),
    }
    writable: ClassVar[bool] = False

    @property
    def tests(self) -> tuple[tuple[str, str, float], ...]:
        """The (parameter, comparison, value) tests of `when`. It is empty if that is a name."""
        return () if isinstance(self.when, str) else self.when


class StateMachine(Immutable):
    """A component that chooses which clip a character plays, by states and Transitions.

    `states` maps each state's name to a Clip, a clip's name, a KeyframeTrack or a Layer. The
    machine starts in the first. Each keyword declares a parameter, with its first value.

    Characters can share a machine, and each keeps its own state and parameters. Drive them with
    `scene.set_parameters` and `scene.trigger`, and read them with `scene.state_of`.
    """

    __slots__ = ("_parameters", "_states", "_transitions")

    def __init__(
        self, states: Mapping[str, Any], /, *transitions: Transition, **parameters: float
    ) -> None:
        if not isinstance(states, Mapping) or not states:
            raise EngineError(
                f"a StateMachine needs a mapping of names to clips, not {states!r:.80}"
            )
        self._parameters = {n: _number(x, f"parameter {n!r}") for n, x in parameters.items()}
        self._states = {_name(n, "a key of states"): self._state(n, x) for n, x in states.items()}
        for transition in transitions:
            self._check(transition)
        self._transitions = transitions

    @property
    def states(self) -> Mapping[str, Layer]:
        """A read-only mapping from each state's name to the Layer that it plays."""
        return MappingProxyType(self._states)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        """The Transitions in the order given. Where several apply, the first is taken."""
        return self._transitions

    @property
    def parameters(self) -> Mapping[str, float]:
        """A read-only mapping from each parameter's name to the value that it starts with."""
        return MappingProxyType(self._parameters)

    def _state(self, name: str, given: Any) -> Layer:
        if isinstance(given, Mapping):
            raise EngineError(f"state {name!r} has several clips, so it needs Layer(clips, at=...)")
        layer = given if isinstance(given, Layer) else Layer(given)
        if name == ANY_STATE:
            raise EngineError("no state can be named '*', which stands for any")
        if is_overlay(layer) or layer.weight != 1 or isinstance(layer.at, Curve):
            raise EngineError(
                f"state {name!r} is the whole pose, so its Layer cannot have a weight, a mask or a "
                "Curve, or be additive"
            )
        for parameter in parameters_named(layer):
            if parameter not in self._parameters:
                raise unknown(f"parameter in state {name!r}:", parameter, self._parameters)
        return as_state(layer)

    def _check(self, transition: object) -> None:
        if not isinstance(transition, Transition):
            raise EngineError(
                f"after its states, a StateMachine takes Transitions, not {transition!r:.80}"
            )
        for state in (transition.target, *{transition.source} - {ANY_STATE}):
            if state not in self._states:
                raise unknown("state", state, self._states)
        for name, _, _ in transition.tests:
            if name not in self._parameters:
                raise unknown("parameter", name, self._parameters)
        if (name := transition.when) in self._parameters:
            raise EngineError(f"{name!r} is a parameter, so test it, as in ({name!r}, '==', True)")

    def __repr__(self) -> str:
        return f"<StateMachine of {', '.join(self._states)}>"


def key_of(machine: StateMachine) -> object:
    """Equal for machines that are made alike, whose characters can be stepped together."""
    layers = [(n, x.clip, x.at, x.speed, x.offset, x.wrap) for n, x in machine.states.items()]
    edges = [(x.source, x.target, x.when, x.fade) for x in machine.transitions]
    # An AnimationCurve gives a new Curve after each edit.
    tracks = [x for x in clips_in(machine) if isinstance(x, KeyframeTrack) and x.editable]
    curves = [track[name] for track in tracks for name in track]
    return tuple(layers), tuple(edges), tuple(machine.parameters.items()), tuple(curves)


def clips_in(machine: StateMachine) -> list[Any]:
    return [clip for layer in machine.states.values() for clip in clips_of(layer)]


def triggers_of(machine: StateMachine) -> list[str]:
    names = (each.when for each in machine.transitions if not each.tests)
    return [name for name in dict.fromkeys(names) if name != FINISH]
