"""Turn look-ats to face their targets, starting from the animated pose."""

import numpy as np

from engine.animation.attributes import Priority
from engine.components.look_at import LookAt
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.aiming import aim
from engine.kernels.blending import Mode
from engine.kernels.rows import gather
from engine.storage.look_ats import LookAts, Wave
from engine.storage.nodes import Nodes
from engine.systems.hierarchy import update_subtree


class Constraints(System):
    """From the world matrices, writes (4, n) rotations and the matrices of the nodes below them."""

    stage = "constraints"
    reads = frozenset({"world"})
    writes = frozenset({"rotation", "world"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._look_ats, self._nodes = store[LookAts], store[Nodes]

    def run(self) -> None:
        for wave in self._look_ats.waves() if self._look_ats.count else ():
            self._aim(wave)
            update_subtree(self._nodes, wave.below)

    def _aim(self, wave: Wave) -> None:
        look_ats, nodes, world = self._look_ats, self._nodes, self._nodes["world"]
        points, ups, turns = (gather(look_ats[name], wave.rows) for name in ("point", "up", "turn"))
        eyes = gather(world[:3, 3], wave.nodes)
        # One whose target has gone looks at its own place, and so does not turn.
        points = np.where(look_ats["target"][wave.rows] == 0, points, eyes)
        targets = np.where(wave.targets >= 0, world[:3, 3, wave.targets], points)
        scales, parents = gather(nodes["scale"], wave.nodes), None
        if (children := wave.parents >= 0).any():
            parents = np.where(children, world[:3, :3, wave.parents], np.eye(3)[..., None])
        seeing, rotations = aim(eyes, targets, ups, parents, turns, scales)
        rows = wave.nodes[seeing]
        self.store.write(
            Priority.CONSTRAINT, Mode.REPLACE, "rotation", nodes["rotation"], rows, rotations
        )


register(Feature(LookAt, LookAts, Constraints, places=True, animates=lambda *_: ("rotation",)))
