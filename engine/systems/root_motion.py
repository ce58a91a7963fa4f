"""Move each root by the travel and the turning of its clips."""

import numpy as np

from engine.animation.attributes import Priority
from engine.components.root_motion import RootMotion
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.blending import Mode
from engine.kernels.rows import gather
from engine.storage.clocks import Clocks
from engine.storage.machines import Machines
from engine.storage.nodes import Nodes
from engine.storage.root_motions import RootMotions


class RootMotionSystem(System):
    """From the clocks' readings, carries (3, n) translations and (4, n) rotations on."""

    stage = "root motion"
    reads = frozenset({"clocks", "translation", "rotation", "scale"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._roots, self._machines = store[RootMotions], store[Machines]
        self._clocks, self._nodes = store[Clocks], store[Nodes]

    def run(self) -> None:
        roots, nodes = self._roots, self._nodes
        self.writes = {"translation", "rotation"} if roots.count else set()
        if not roots.count:
            return
        added, others = np.empty((roots.count, 4)), np.ones(roots.count, bool)
        for runs in self._machines.runs.values():
            if runs.graph.paths is not None:
                rows = roots.rows(runs["handle"])
                added[rows] = runs.graph.placements(runs["now"], runs.playing, runs.readings)
                others[rows] = False
        if len(rows := others.nonzero()[0]):
            readings = self._clocks.readings(roots.clocks.index(), self.store.time)
            added[rows] = roots.travelled(rows, readings[rows])

        rows = roots.targets.rows()
        scales, rotations = gather(nodes["scale"], rows), gather(nodes["rotation"], rows)
        shifts, rotations = self.store.kernels.move_roots(
            roots["origin"].T, added, roots["axes"], roots["turn"], scales, rotations
        )
        write = self.store.write
        write(Priority.PATH, Mode.ADD, "translation", nodes["translation"], rows, shifts)
        write(Priority.PATH, Mode.REPLACE, "rotation", nodes["rotation"], rows, rotations)


register(
    Feature(
        RootMotion,
        RootMotions,
        RootMotionSystem,
        listed=True,
        animates=lambda *_: ("translation", "rotation"),
    )
)
