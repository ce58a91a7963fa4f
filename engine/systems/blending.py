"""Blend the layers of each character into one pose."""

import numpy as np

from engine.components.blend import Blend, check_blend, curves_to_watch
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels import blending, channels, pools
from engine.kernels.selection import Kernels
from engine.kernels.travel import progress_of
from engine.motion.arrays import Array
from engine.storage.blends import Blends
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.layers import Active, Column, Rig
from engine.systems.interpolation import interpolate

Weighed = tuple[Active, Array, Array, Array | None]
"""The layers that have weight; their weights and times; and beyond what times they overshoot."""


class Blending(System):
    """Samples the n layers that have weight into (width, slots, n) arrays, and blends those into
    (width, slots, characters) poses. Writers that win over layers are then applied on top."""

    stage = "blending"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._rigs = store[Blends].rigs
        self._clocks = store[Clocks]
        self._channels = store[Channels]

    def run(self) -> None:
        if self._rigs or self.writes:
            for rig in self._rigs.values():
                weighed = self._weigh_layers(rig) if rig.runs is None else self._weigh_states(rig)
                self._blend(rig, *weighed)
            for bank in self._channels.over_layers:
                interpolate(bank, self._clocks, self.store.kernels)
            self.writes = {column.name for rig in self._rigs.values() for column in rig.columns}

    def _weigh_layers(self, rig: Rig) -> Weighed:
        layers, clocks = rig.layers, self._clocks
        characters = rig.rows(layers["root"])
        readings = clocks.readings(rig.clocks.index(), self.store.time).take(characters)
        weights = blending.fade_weights(
            readings, layers["weight"] * layers["share"], layers["fade"]
        )
        rests = (layers["depth"] == 0).nonzero()[0]
        blending.fill_to_one(weights, characters, layers["group"], rests)
        active = rig.active(weights > 0, characters)
        own = clocks.rows(layers["handle"][active.rows])
        times, phases = clocks.eased[own], layers["phase"][active.rows]
        if len(phased := np.isfinite(phases).nonzero()[0]):
            times[phased] = phases[phased] % 1 * clocks["duration"][own[phased]]
        return active, weights[active.rows], times, clocks.overshoot_beyond(own)

    def _weigh_states(self, rig: Rig) -> Weighed:
        assert rig.runs is not None
        runs, playing = rig.runs, rig.runs.playing
        elapsed = (runs.readings - runs["now"]["begin"])[playing.owners]
        weights = playing.motion["weight"] + playing.motion["slope"] * np.maximum(elapsed, 0)
        characters = rig.rows(runs["handle"])[playing.owners]
        rows = ((weights > 0) & (characters >= 0)).nonzero()[0]
        rows = rows[(playing.clips[rows] * rig.count + characters[rows]).argsort()]
        # `take` copies whole records, where an index copies them field by field.
        clips, motion = playing.clips[rows], playing.motion.take(rows)
        phases = motion["phase"] + motion["rate"] * elapsed[rows]
        phases = progress_of(phases, motion["first"], motion["last"], motion["mirrored"])
        phases -= np.floor(phases) * (np.isinf(motion["last"]) & ~motion["mirrored"])
        active = rig.active_clips(runs.graph.clips, clips, characters[rows], rows)
        return active, weights[rows], phases * runs.graph.durations[clips], None

    def _blend(
        self, rig: Rig, active: Active, weights: Array, times: Array, durations: Array | None
    ) -> None:
        kernels, shares = self.store.kernels, blending.shares_of(active.plan, weights)
        arrays = [_blank(rig[f"rest {n}"].shape[:2], len(times)) for n in range(len(rig.columns))]
        _sample_poses(kernels, active, times, durations, arrays)
        for curve, (number, place), some in active.curves:
            samples, keyed = arrays[number]
            samples[:, place, some] = curve(times[some]).reshape(some.stop - some.start, -1).T
            keyed[place, some] = True
        for number, (column, (samples, keyed)) in enumerate(zip(rig.columns, arrays, strict=True)):
            _sample_curves(column, active, times, durations, samples, keyed)
            if not keyed.all():
                slots, idle = np.divmod((~keyed).ravel().nonzero()[0], len(times))
                samples[:, slots, idle] = rig[f"rest {number}"][:, slots, active.characters[idle]]
            pose = kernels.blend(column.space, active.plan, weights, shares, samples, keyed)
            column.targets.grid().write(column.destination[column.name], pose)


def _blank(shape: tuple[int, ...], count: int) -> tuple[Array, Array]:
    """Room for (width, slots, layers) samples, and for which of them the layers' clips animate."""
    return np.empty((*shape, count), np.float32), np.zeros((shape[1], count), bool)


def _sample_poses(
    kernels: Kernels,
    active: Active,
    times: Array,
    durations: Array | None,
    arrays: list[tuple[Array, Array]],
) -> None:
    for tables, some in active.poses:
        beyond, last = None if durations is None else durations[some], None
        for table, column, slots in tables:
            if table.fingerprint != last:
                found, last = kernels.find_poses(table.keys, times[some], beyond), table.fingerprint
            samples, keyed = arrays[column]
            kernels.evaluate_poses(table, *found, samples[..., some], slots)
            keyed[slots, some] = True


def _sample_curves(
    column: Column,
    active: Active,
    times: Array,
    durations: Array | None,
    samples: Array,
    keyed: Array,
) -> None:
    for form, bank in column.curves.items():
        layers = active.places[bank.clocks.rows()]
        if len(rows := (layers >= 0).nonzero()[0]):
            pool, layers, slots = bank.pool.arrays(), layers[rows], bank["target"][rows]
            first, last = bank["first"][rows], bank["last"][rows]
            at, cycles = channels.wrap(form, pool, first, last, times[layers])
            found = pools.search(pool, first, last, at)
            if durations is not None:
                found = channels.extend_ends(pool, first, last, found, at, durations[layers])
            samples[:, slots, layers] = channels.evaluate_segments(form, pool, found, at, cycles)
            keyed[slots, layers] = True


register(
    Feature(
        Blend,
        Blends,
        Blending,
        plays=lambda *_: (0.0, True),
        check=lambda blend, parts, _: check_blend(blend, parts),
        watches=lambda blend: [*blend.editable_layers, *curves_to_watch(blend.clips)],
    )
)
