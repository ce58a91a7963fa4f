"""Bring each state machine to the segment that its clock is in."""

from engine.components.blend import Blend, clip_named, curves_to_watch
from engine.components.instance import placed_asset
from engine.components.root_motion import walks_path
from engine.components.state_machine import StateMachine, clips_in
from engine.components.track import KeyframeTrack
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.records import Parts
from engine.ecs.store import Store
from engine.errors import EngineError, warn
from engine.storage.clocks import Clocks
from engine.storage.machines import Machines


class StateMachines(System):
    """From the clocks' readings, sets the `now` of each table of runs, which blending plays."""

    stage = "state machines"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._runs, self._clocks = store[Machines].runs, store[Clocks]
        self._warned = False

    def run(self) -> None:
        for runs in self._runs.values():
            readings = self._clocks.readings(runs.clocks.index(), self.store.time)
            runs.reach(readings)
            if not self._warned and (readings < runs.readings).any():
                self._warned = True
                warn(
                    "a state machine has had too many edits since then to be scrubbed that far "
                    "back, so it shows the earliest pose that it remembers"
                )


def _durations(machine: StateMachine, parts: Parts) -> list[float]:
    asset = placed_asset(parts)
    clips = (x if isinstance(x, KeyframeTrack) else clip_named(asset, x) for x in clips_in(machine))
    return [clip.duration for clip in clips]


def _check(machine: StateMachine, parts: Parts, _: object) -> None:
    if Blend in parts:
        raise EngineError("one entity cannot have both a Blend and a StateMachine")
    if walks_path(parts):
        raise EngineError(
            "a path with RootMotion drives a clip or a Blend, and not a StateMachine; remove the "
            "RootMotion to let the machine play as the path moves it"
        )
    _durations(machine, parts)


register(
    Feature(
        StateMachine,
        Machines,
        StateMachines,
        plays=lambda machine, parts: (max(_durations(machine, parts)), True),
        restarts=True,
        check=_check,
        watches=lambda machine: curves_to_watch(clips_in(machine)),
    )
)
