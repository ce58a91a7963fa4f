"""Work out each entity's own time from scene time: scale it, wrap it and ease it."""

import numpy as np

from engine.components.playback import Playback
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.clocks import wrap
from engine.kernels.rows import gather
from engine.motion.easing import Easing
from engine.storage.clocks import ClockPlan, Clocks


class TimeAdvance(System):
    """From scene time, fills the (clocks,) float64 arrays `local` and `eased` of `Clocks`.

    Clocks are computed afresh, so no error builds up in them.
    """

    stage = "time advance"
    reads = frozenset({"time"})
    writes = frozenset({"clocks"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._clocks = store[Clocks]

    def run(self) -> None:
        clocks = self._clocks
        plan, clocks.overshooting = clocks.plan(), False
        if clocks.count:
            rows, elapsed = plan.free, (self.store.time - plan.anchor) * plan.speed
            local = np.add(clocks["base"][rows], elapsed, out=clocks.local[rows])
            wrap(plan.passes, local)
            if not isinstance(rows, slice):
                clocks.local[rows] = local
            if plan.easings:
                _ease(clocks, plan)


def _ease(clocks: Clocks, plan: ClockPlan) -> None:
    if sum(group.parameters.shape[1] for group in plan.easings) < clocks.count:
        clocks.eased[:] = clocks.local
    for kernel, rows, parameters, period, duration, single in plan.easings:
        local = gather(clocks.local, rows)
        progress = np.divide(
            local, period, out=np.empty(len(local), np.float32 if single else float)
        )
        if plan.running_on or not (single or plan.passes.limit is not None):
            np.minimum(progress, 1.0, out=progress)
        eased = kernel(progress, parameters)
        clocks.overshooting |= not single and bool(eased.min() < 0 or eased.max() > 1)
        times = np.multiply(eased, duration, out=clocks.eased[rows])
        if plan.running_on:
            times += np.maximum(local - duration, 0.0)
        if not isinstance(rows, slice):
            clocks.eased[rows] = times


register(Feature(Playback, Clocks, TimeAdvance))
register(Feature(Easing))
