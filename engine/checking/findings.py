"""Check a whole scene, and put each fault at an entity, an attribute and a scene time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.checking.faults import Faults, find_faults, seam_faults
from engine.checking.limits import Profile, easing_rates, profile
from engine.checking.motion import Motion
from engine.checking.plays import Play, Player, first_meetings, plays_of
from engine.checking.report import LIMITS, Finding, message_for
from engine.motion import easing_kernels
from engine.motion.arrays import Array
from engine.scene import Scene
from engine.view import view_of

# The eye follows the pace of things that move, but hardly that of a fade.
_FADES = frozenset(
    ("color", "emissive", "opacity", "intensity", "ambient", "roughness", "metallic", "weights")
) | {"surface_normals"}
_REPEATS_EVERY = {"texture_offset": 1.0, "texture_rotation": 2 * np.pi}


def check_scene(
    scene: Scene, limits: Mapping[str, float], ignored: Collection[str] = ()
) -> list[Finding]:
    """The scene's faults in order of time."""
    folded: dict[tuple[str, int, str], Finding] = {}
    for play, players in plays_of(scene).items():
        for finding in _Inspection(play, players).findings(limits):
            key = finding.kind, finding.entity, finding.attribute
            if (earlier := folded.get(key)) is not None:
                finding = replace(
                    max(earlier, finding, key=lambda each: each.size),
                    times=sorted({*earlier.times, *finding.times}),
                    shared_with=sorted({*earlier.shared_with, *finding.shared_with}),
                )
            if finding.kind not in ignored:
                folded[key] = finding
    named = [replace(each, name=view_of(scene).name_of(each.entity)) for each in folded.values()]
    return sorted(named, key=lambda each: (each.time, each.entity, each.attribute))


class _Inspection:
    def __init__(self, play: Play, players: list[Player]) -> None:
        self.play, self.players, self.motion = play, players, Motion(play.curves)
        self.speed = abs(players[0].clock.speed)

    def findings(self, limits: Mapping[str, float]) -> Iterator[Finding]:
        play, motion = self.play, self.motion
        if not len(motion.spans) or self._steps():
            return
        for kind, times, sizes in self._faults():
            if len(times) and self._matters(kind):
                yield from self._placed(Faults(kind, self._uneased(times), sizes), self.players)
        if play.loops:
            for faults in self._seam():
                if self._matters(faults.kind):
                    at_end = faults._replace(times=np.array([play.period]))
                    yield from self._placed(at_end, self.players, seam=True)
        for kind, limit in limits.items():
            if LIMITS[kind][0] == play.attribute:
                yield from self._excesses(kind, limit)

    def _steps(self) -> bool:
        """Whether the clock or a path's distance moves in steps, whatever the keys do."""
        easing, path = self.play.easing, self.play.path
        if easing is not None and easing.recipe[0] is easing_kernels.steps:
            return True
        return bool(path and path.distance and Motion([path.distance]).stepped.any())

    def _matters(self, kind: str) -> bool:
        name = self.play.attribute
        if kind == "velocity":
            # A follower's turning rate changes with the curvature, which splines let jump.
            return name not in _FADES and not (self.play.path and name == "rotation")
        if kind == "seam" and name in _REPEATS_EVERY:
            repeats = (self.motion.last[-1] - self.motion.first[0]) / _REPEATS_EVERY[name]
            return not np.allclose(repeats, repeats.round(), atol=1e-3)
        return True

    def _faults(self) -> Iterator[Faults]:
        motion = self.motion
        yield from find_faults(motion, self.speed, keyed=self.play.path is None)
        if motion.curves[0].form.after == "loop" and self.play.limit > motion.keys[-1]:
            yield from seam_faults(motion, motion.keys[0], motion.keys[-1], self.speed)

    def _seam(self) -> Iterator[Faults]:
        easing, period = self.play.easing, self.play.period
        if easing is None:
            return seam_faults(self.motion, 0, period, self.speed)
        ends = np.array([0.0, 1.0])
        (start, end), (early, late) = easing(ends) * period, easing_rates(easing, ends)[0]
        return seam_faults(self.motion, start, end, self.speed, (early, late))

    def _uneased(self, times: Array) -> Array:
        """The clock's readings at which its easing first reaches these times."""
        if self.play.easing is None:
            return times
        progress, period = np.linspace(0, 1, 4097), self.play.period
        reached = np.maximum.accumulate(self.play.easing(progress))
        return np.asarray(np.interp(times / period, reached, progress, -1, -1) * period)

    @cached_property
    def _profile(self) -> Profile:
        return profile(self.motion, self.play.easing, self.play.period)

    def _excesses(self, kind: str, limit: float) -> Iterator[Finding]:
        order = LIMITS[kind][1]
        top = (self._profile.speeds if order == 1 else self._profile.accelerations).max()
        guilty = defaultdict(list)
        for player in self.players:
            if top * (factor := abs(player.clock.speed) ** order) > limit * (1 + 1e-4):
                guilty[factor].append(player)
        if guilty:
            players = [each for factor in sorted(guilty, reverse=True) for each in guilty[factor]]
            times, rates = self._profile.peaks(order, limit / max(guilty))
            yield from self._placed(Faults(kind, times, rates * max(guilty)), players)

    def _placed(
        self, faults: Faults, players: list[Player], seam: bool = False
    ) -> Iterator[Finding]:
        for number, (entity, clock) in enumerate(players):
            times = first_meetings(clock, faults.times, seam)
            if (met := np.isfinite(times)).any():
                times, sizes = times[met], faults.sizes[met]
                sizes = sizes * (abs(clock.speed) if faults.kind == "velocity" else 1)
                worst = np.where(sizes >= sizes.max() * (1 - 1e-6), times, np.inf).argmin()
                others = {player.entity for player in players[number + 1 :]} - {entity}
                yield Finding(
                    kind=faults.kind,
                    entity=entity,
                    name=None,
                    attribute=self.play.attribute,
                    time=round(float(times[worst]), 9),
                    size=float(sizes[worst]),
                    message=message_for(faults.kind, sizes[worst], self.motion.rotation),
                    times=np.unique(times.round(9)).tolist(),
                    shared_with=sorted(others),
                )
                return
