"""Turn the ports that move into glTF animations: copied where possible, and otherwise baked."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.formats.gltf.export.document import Document, Json
from engine.formats.gltf.export.error_budget import sensitivities
from engine.formats.gltf.export.exact import converted, exact_keys, played
from engine.formats.gltf.export.morphing import MorphTargets
from engine.formats.gltf.export.ports import (
    COLORS,
    DEFORMED,
    VISIBLE,
    Keys,
    Port,
    reader,
    same,
    source_of,
)
from engine.formats.gltf.export.sampling import Bundle, Fill, by_visiting, sample
from engine.formats.gltf.export.survey import Driver, Survey
from engine.formats.gltf.export.thinning import thinned
from engine.motion.arrays import Array
from engine.progress import progress
from engine.view import SceneView

# Colours, angles and the like are no distances, so a loose tolerance must not coarsen them.
_LOOSEST_SETTING = 0.001
_TIME_ROUNDING = 2.0**-23
# Many short curves are quicker to read from the scene, which evaluates them all at once.
_MANY_KEYS = 256
# A cubic that bends both ways crosses its chord in the middle, and strays most here.
_PROBES = (0.21, 0.79)

Groups = list[tuple[list[int], Bundle]]
"""Bundles, each with the numbers of its ports."""


class Animations:
    def __init__(
        self, document: Document, view: SceneView, ports: Sequence[Port], tolerance: float
    ) -> None:
        self._document, self._view = document, view
        self._ports, self._tolerance = ports, tolerance
        self._morphs: dict[int, MorphTargets] = {}
        self._deformations: list[tuple[Json, Port, Keys]] = []
        self.shortfall = 0.0
        """How far off the motion may be, if there was too much to hold within the tolerance."""

    def add(self, name: str, found: Survey) -> None:
        """Add what the scene now plays."""
        self._view.visit(0)
        ports = [
            port
            for port in self._ports
            if not found.animated.get(port.record.entity, set()).isdisjoint(port.rule.sources)
        ]
        if not ports:
            if name != "scene":
                self._document.lose("clips that move nothing it has", repr(name))
            return
        animation: Json = {"name": name, "channels": [], "samplers": []}
        self._document.add("animations", animation)
        copies = self._copied(ports, found)
        for number in sorted(copies):
            self._channel(animation, ports[number], copies[number])
        for port, keys in self._baked([p for i, p in enumerate(ports) if i not in copies], found):
            if DEFORMED in port.rule.sources:
                morphs = self._morphs.setdefault(port.record.entity, MorphTargets(port))
                self._deformations.append((animation, port, morphs.take(self._view, keys)))
            else:
                self._channel(animation, port, keys)

    def finish(self) -> None:
        """Make morph targets of the poses that vertices took in all the animations."""
        weights = {entity: each.write(self._document) for entity, each in self._morphs.items()}
        for animation, port, keys in self._deformations:
            values = weights[port.record.entity][keys.values]
            self._channel(animation, port, keys._replace(values=values))

    def _channel(self, animation: Json, port: Port, keys: Keys) -> None:
        document, path = self._document, port.target["path"]
        if path == "pointer":
            document.extensions.add("KHR_animation_pointer")
        sampler: Json = {
            "input": document.accessor(keys.times, bounds=True),
            "output": document.accessor(keys.values.ravel() if path == "weights" else keys.values),
        }
        if keys.interpolation != "LINEAR":
            sampler["interpolation"] = keys.interpolation
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": port.target})
        animation["samplers"].append(sampler)

    def _copied(self, ports: Sequence[Port], found: Survey) -> dict[int, Keys]:
        """By number, the ports whose curves glTF can hold and nothing else overrules."""
        unrolled = functools.cache(exact_keys)
        copies = {}
        for number, (record, rule, _) in enumerate(ports):
            name, *others = found.animated[record.entity].intersection(rule.sources)
            drivers = found.drivers.get((record.entity, name))
            if others or not drivers or not rule.affine or name in (VISIBLE, DEFORMED):
                continue
            if name in self._view.constrained(record):
                continue
            if (keys := unrolled(drivers[-1], found.duration, name in COLORS)) is None:
                continue
            if rule.convert is not same:
                keys = converted(keys, functools.partial(self._convert, ports[number], name))
            copies[number] = keys
        copied = [ports[number] for number in copies]
        allowances = dict(zip(copies, self._allowances(copied, found), strict=True))
        return self._confirmed(copies, self._bundles(ports, allowances), found)

    def _confirmed(self, keys: dict[int, Keys], groups: Groups, found: Survey) -> dict[int, Keys]:
        """The scene has the last word, so a path or any other driver is noticed."""
        copies = dict(keys)
        seen: list[list[Array]] = [[] for _ in groups]
        for time in found.times if groups else ():
            self._view.visit(time)
            for (_, bundle), values in zip(groups, seen, strict=True):
                values.append(bundle.read())
        for (members, bundle), values in zip(groups, seen, strict=True):
            actual = np.array(values)
            # Late in a long clip, float32 moves the keys in time, and baking could do no better.
            expected, early, late = (
                np.stack([played(copies[n], times, bundle.rotation) for n in members], axis=1)
                for times in np.outer(1 + np.array([0, -1, 1]) * _TIME_ROUNDING, found.times)
            )
            rounding = bundle.distance(early, expected) + bundle.distance(late, expected)
            errors = (bundle.distance(expected, actual) - rounding).max(axis=0)
            limits = np.maximum(bundle.allowances, 1e-5 * np.abs(actual).max(axis=(0, 2)))
            for member in np.flatnonzero(errors > limits):
                del copies[members[member]]
        return copies

    def _convert(self, port: Port, name: str, values: Array) -> Array:
        """A port's values for these of one source, while its others stay as they are."""
        sources = (
            values
            if each == name
            else source_of(self._view, port.record, each).repeat(len(values), axis=0)
            for each in port.rule.sources
        )
        return port.rule.convert(*sources)

    def _baked(self, ports: Sequence[Port], found: Survey) -> Iterator[tuple[Port, Keys]]:
        """From their curves where the scene agrees, and otherwise by visiting each time."""
        allowances = dict(enumerate(self._allowances(ports, found)))
        curves = {n: f for n, port in enumerate(ports) if (f := self._long_curve(port, found))}
        groups = self._bundles(ports, {number: allowances[number] for number in curves})

        def from_curves(times: Array, values: list[Array]) -> None:
            for (members, _), taken in zip(groups, values, strict=True):
                for column, member in enumerate(members):
                    taken[:, column] = curves[member](times)

        direct = self._sampled(ports, groups, from_curves, found, _PROBES)
        direct = self._confirmed(direct, groups, found)
        yield from ((ports[number], keys) for number, keys in direct.items())
        rest = self._bundles(ports, {n: each for n, each in allowances.items() if n not in direct})
        with progress("Sampling", 0, "poses") as advance:
            fill = by_visiting(self._view, [bundle for _, bundle in rest], advance)
            visited = self._sampled(ports, rest, fill, found)
        yield from ((ports[number], keys) for number, keys in visited.items())

    def _long_curve(self, port: Port, found: Survey) -> Callable[[Array], Array] | None:
        """A port's values at any times, if it places a node by one long, steady curve."""
        name, *others = found.animated[port.record.entity].intersection(port.rule.sources)
        drivers = found.drivers.get((port.record.entity, name), ())
        if others or len(drivers) != 1 or name not in TRANSFORM_ATTRIBUTES:
            return None
        curve, clock, steady = drivers[0]
        if not steady or len(curve.times) < _MANY_KEYS:
            return None
        return lambda t: self._convert(port, name, curve(clock.local(t)[0]).reshape(len(t), -1))

    def _sampled(
        self,
        ports: Sequence[Port],
        groups: Groups,
        fill: Fill,
        found: Survey,
        probes: Sequence[float] = (),
    ) -> dict[int, Keys]:
        if not groups:
            return {}
        drivers: set[Driver] = {
            driver
            for record, rule, _ in (ports[member] for members, _ in groups for member in members)
            for name in rule.sources
            for driver in found.drivers.get((record.entity, name), ())
        }
        key_times = [clock.key_times(curve.times, found.duration) for curve, clock, _ in drivers]
        known = np.concatenate([[], *(times for times in key_times if times is not None)])
        samples = sample(fill, [bundle for _, bundle in groups], found.duration, known, probes)
        self.shortfall = max(self.shortfall, samples.excess * self._tolerance)
        return {
            member: keys
            for (members, bundle), values in zip(groups, samples.values, strict=True)
            for member, keys in zip(members, thinned(bundle, samples.times, values), strict=True)
        }

    def _allowances(self, ports: Sequence[Port], found: Survey) -> Array:
        return self._tolerance / sensitivities(self._view, found, ports) if ports else np.empty(0)

    def _bundles(self, ports: Sequence[Port], allowances: dict[int, float]) -> Groups:
        """Of the ports whose numbers have an allowance."""
        groups: dict[object, list[int]] = defaultdict(list)
        for number in allowances:
            record, rule, target = ports[number]
            listed = target["path"] == "weights"
            width = source_of(self._view, record, rule.sources[0]).size if listed else 0
            groups[rule, width].append(number)
        bundles = []
        for members in groups.values():
            rule, limits = ports[members[0]].rule, np.array([allowances[n] for n in members])
            read = reader(self._view, [ports[member].record for member in members], rule)
            limits = limits if rule.role else np.minimum(limits, _LOOSEST_SETTING)
            bundle = Bundle(read, limits, rule.role == "rotation", DEFORMED in rule.sources)
            bundles.append((members, bundle))
        return bundles
