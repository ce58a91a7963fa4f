"""Solve Follows, LookAts and IKs, starting from the animated pose."""

import numpy as np

from engine.animation.attributes import Priority
from engine.components.constraints import IK, Follow, LookAt
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.aiming import aim, limited
from engine.kernels.blending import Mode
from engine.kernels.following import follow
from engine.kernels.rows import Rows, gather
from engine.motion import columnwise
from engine.motion.arrays import Array
from engine.storage.constraint_order import Batch, ConstraintOrder, Wave
from engine.storage.constraints import Follows, Limbs, LookAts
from engine.storage.nodes import Nodes
from engine.storage.smoothing import TargetSamples, spacing_of
from engine.systems.hierarchy import update_subtree

_IDENTITY = np.eye(3, 4)[..., None]


class Constraints(System):
    """From the world matrices, writes local transforms and the matrices of the nodes below them.

    A smoothed Follow needs its target's past. The scene is evaluated at earlier times for that.
    """

    stage = "constraints"
    reads = frozenset({"time", "world"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._order, self._nodes = store[ConstraintOrder], store[Nodes]
        self._solvers = {Follow: self._follow, LookAt: self._aim, IK: self._reach}
        self._past, self._edits = TargetSamples(), -1

    def run(self) -> None:
        waves = self._order.waves()
        self.writes = {"translation", "rotation", "world"} if waves else set()
        if self._edits != self.store.edits:
            self._past.clear()
        if waves and (missing := self._past.missing(waves, self.store.time)):
            self._look_back(missing)
        self._edits = self.store.edits
        for number, wave in enumerate(self._order.waves()):
            self._solve(wave, number)

    def _look_back(self, missing: list[tuple[float, int]]) -> None:
        with self.pipeline.looking_back(self) as visit:
            for time, last in missing:
                visit(time)
                for number, wave in enumerate(self._order.waves()[: last + 1]):
                    self._past.take(number, wave, time, self._nodes["world"][:3])
                    if number < last:
                        self._solve(wave, number)

    def _solve(self, wave: Wave, number: int) -> None:
        for batch in wave.batches:
            self._solvers[batch.table.kind](batch, number)
        update_subtree(self.store.kernels, self._nodes, wave.below)

    def _write(self, name: str, rows: Rows, values: Array, weights: Array | None = None) -> None:
        column = self._nodes[name]
        if weights is None or weights.min(initial=1) >= 1:
            self.store.write(Priority.CONSTRAINT, Mode.REPLACE, name, column, rows, values)
        else:
            weights = weights.clip(0, 1).astype(np.float32)
            self.store.write(Priority.CONSTRAINT, Mode.MIX, name, column, rows, values, weights)

    def _parents(self, batch: Batch) -> Array:
        parents = batch.joints[0]
        return np.where(parents < 0, _IDENTITY, gather(self._nodes["world"][:3], parents))

    def _reach(self, batch: Batch, wave: int) -> None:
        limbs, rows, joints, moved, targets = batch
        nodes, bones = self._nodes, len(joints) - 2
        goals, poles = (limbs.present(name, rows, targets.get(name)) for name in limbs.targets)
        translation, world = nodes["translation"], nodes["world"][:3]
        if "center" in nodes:
            translation = _between_centers(nodes, joints)
        out = np.empty((4, bones * joints.shape[1]), np.float32)
        self.store.kernels.reach(
            *(translation, nodes["rotation"], nodes["scale"], world, joints, goals),
            *(None if np.isnan(poles[0]).all() else poles, gather(limbs["hinge"], rows), out),
        )
        self._write("rotation", moved, out, np.concatenate([limbs.present("weight", rows)] * bones))

    def _aim(self, batch: Batch, wave: int) -> None:
        look_ats, rows, (parents, own), _, targets = batch
        nodes = self._nodes
        eyes = gather(nodes["world"][:3, 3], own)
        points = look_ats.present("target", rows, targets.get("target"))
        # One whose target has gone looks at its own place, and so does not turn.
        points = np.where(np.isnan(points), eyes, points)
        above = self._parents(batch)[:, :3] if parents.max() >= 0 else None
        ups, turns = (gather(look_ats[name], rows) for name in ("up", "turn"))
        seeing, rotations = aim(eyes, points, ups, above, turns, gather(nodes["scale"], own))
        own, limits = own[seeing], look_ats.present("max_degrees", rows)[seeing]
        if not np.isnan(limits).all():
            rotations = limited(gather(nodes["rotation"], own), rotations, np.radians(limits))
        self._write("rotation", own, rotations, look_ats.present("weight", rows)[seeing])

    def _follow(self, batch: Batch, wave: int) -> None:
        follows, rows, (_, own), _, targets = batch
        if spacing_of(batch):
            followed = self._past.mean(wave, batch, self.store.time)
        else:
            followed = gather(self._nodes["world"][:3], targets["entity"])
        oriented, offsets = follows["orient"][rows], follows.present("offset", rows)
        places, turns = follow(followed, offsets, oriented, self._parents(batch))
        placed = np.isfinite(places[0])
        self._write("translation", own[placed], places[:, placed])
        if oriented.any():
            turned = own[oriented]
            self._write(
                "rotation", turned, columnwise.multiply(turns, self._nodes["rotation"][:, turned])
            )


def _between_centers(nodes: Nodes, joints: Array) -> Array:
    """Translations for limbs whose joints turn about a `center`, from each of those to the next."""
    translation: Array = nodes["translation"] + nodes["center"]
    translation[:, joints[2:]] -= nodes["center"][:, joints[1:-1]]
    return translation


register(Feature(IK, Limbs, Constraints, places=True, attributes=True))
register(Feature(LookAt, LookAts, places=True, attributes=True, animates=lambda *_: ("rotation",)))
register(Feature(Follow, Follows, places=True, attributes=True))
register(Feature(table=ConstraintOrder))
