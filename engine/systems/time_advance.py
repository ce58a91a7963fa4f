"""Work out each entity's own time from scene time: scale it, wrap it and ease it."""

from engine.components.playback import Playback
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.rows import gather
from engine.motion.easing import Easing
from engine.storage.clocks import Clocks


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
        if not clocks.count:
            return
        kernels, local = self.store.kernels, clocks.local[plan.free]
        base = clocks["base"][plan.free]
        kernels.advance(base, plan.anchor, plan.speed, plan.passes, self.store.time, local)
        if not isinstance(plan.free, slice):
            clocks.local[plan.free] = local
        if 0 < sum(group.parameters.shape[1] for group in plan.easings) < clocks.count:
            clocks.eased[:] = clocks.local
        for group in plan.easings:
            times, eased = gather(clocks.local, group.rows), clocks.eased[group.rows]
            clocks.overshooting |= kernels.ease(group, times, plan.running_on, eased)
            if not isinstance(group.rows, slice):
                clocks.eased[group.rows] = eased


register(Feature(Playback, Clocks, TimeAdvance))
register(Feature(Easing))
