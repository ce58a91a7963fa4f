"""The layers of the characters that blend the same attributes, a row for each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import space_of
from engine.animation.clip import Channel, Clip
from engine.animation.gaits import GaitTable, gait_table
from engine.animation.layers import LayerClip, Slot
from engine.kernels.blending import Mode, Plan, plan_layers
from engine.kernels.rows import Index, as_index
from engine.motion.arrays import Array
from engine.motion.curve import Curve, shape_of
from engine.motion.forms import Form
from engine.storage.channels import ChannelBank
from engine.storage.links import GridLink, Link
from engine.storage.machine_runs import Runs
from engine.storage.poses import PoseTable, split
from engine.storage.table import KeyedTable

Layout = tuple[tuple[Slot, KeyedTable, str, tuple[int, ...]], ...]
"""Each slot, with the table, the column and the shape of its values."""

# So many curves beside a clip's pose tables are cheaper as tables too than as rows for each layer.
_FEW_CURVES = 3


class Column(NamedTuple):
    """The slots of a rig that are kept in one column, and blended in one way."""

    destination: KeyedTable
    name: str
    space: str
    slots: list[Slot]
    targets: GridLink
    """Their rows, slot by slot and then by character."""
    curves: dict[Form, ChannelBank]
    """The layers' curves that are in no pose table. A `target` is the place of a slot."""


class Active(NamedTuple):
    """The layers that have weight, sorted by clip."""

    rows: Array
    places: Array
    """For each row of the layers, its place among these, or -1."""
    characters: Array
    plan: Plan
    poses: list[tuple[list[tuple[PoseTable, int, Index]], slice]]
    """For each clip: its pose tables, each with a column and its slots there; and its layers."""
    curves: Sequence[tuple[Curve, tuple[int, int], slice]] = ()
    """Other curves that the layers of a clip share, each with its column and its place there."""


class Rig(KeyedTable):
    """A row for each character, with the handle and the rest value of each slot of each column.

    `layers` has a row for each LayerClip, under the handle of its clock. Its `phase` is NaN unless
    a channel writes it, and its `clip` is -1 unless that has pose tables. A rig whose characters
    have a state machine takes its layers from their `runs` instead.
    """

    def __init__(self, layout: Layout, runs: Runs | None, clocks: KeyedTable) -> None:
        super().__init__()
        self.runs = runs
        self.layers = layers = KeyedTable()
        for name in ("root", "depth", "group", "mode", "partial", "clip"):
            layers.add_column(name, np.intp)
        layers.add_column("weight", np.float64)
        layers.add_column("share", np.float64, default=1)
        layers.add_column("gait", object, default=None)
        layers.add_column("fade", np.float64, (4,))
        layers.add_column("phase", np.float32, default=np.nan)
        self.clocks = Link(self, "handle", clocks)
        self.layout, self.columns = layout, []
        self._walks = False
        self.disorder = 0
        """How many characters have been placed since the rows were last sorted."""
        self._shapes = {slot: shape for slot, _, _, shape in layout}
        self._places: dict[Slot, tuple[int, int]] = {}
        groups: dict[tuple[KeyedTable, str, str], list[Slot]] = defaultdict(list)
        for slot, table, column, _ in layout:
            groups[table, column, space_of(slot[1])].append(slot)
        for number, ((table, column, space), slots) in enumerate(groups.items()):
            width = int(np.prod(self._shapes[slots[0]]))
            self.add_column(f"target {number}", np.intp, (len(slots),))
            self.add_column(f"rest {number}", np.float32, (width, len(slots)))
            targets = GridLink(self, f"target {number}", table)
            self.columns.append(Column(table, column, space, slots, targets, {}))
            self._places |= {slot: (number, place) for place, slot in enumerate(slots)}
        self._clips: dict[Clip, tuple[int, Sequence[Channel]]] = {}
        self.poses: list[list[tuple[PoseTable, int, Index]]] = []
        self._active: tuple[object, Active] | None = None
        self._gaits: tuple[int, GaitTable | None] = (-1, None)

    def remove(self, rows: Array, in_order: bool = True) -> Index:
        """The characters stay in the order of their nodes."""
        return super().remove(rows, in_order)

    def set_characters(self, characters: Mapping[int, Mapping[Slot, tuple[int, Array]]]) -> None:
        """Give each character, by its handle, the handle and the rest value of each slot."""
        rows, self.disorder = self.ensure(list(characters)), self.disorder + len(characters)
        for number, column in enumerate(self.columns):
            pairs = [targets[slot] for targets in characters.values() for slot in column.slots]
            handles, rests = zip(*pairs, strict=True)
            shape = len(rows), len(column.slots)
            self[f"target {number}"][:, rows] = np.reshape(handles, shape).T
            self[f"rest {number}"][..., rows] = np.concatenate(rests, None).reshape(*shape, -1).T
        self.version += 1

    def set_layers(
        self, rows: Sequence[tuple[int, int, int, LayerClip]], new: set[int]
    ) -> list[Slot]:
        """Add or update layers, each given with its own handle, its root's and its depth.

        `new` are the handles that stand for another layer than before. Returns the slots for
        which a new layer's curve has the wrong shape.
        """
        table, misfits, singles = self.layers, [], defaultdict(list)
        handles, roots, depths, layers = zip(*rows, strict=True)
        numbers, others = zip(*(self.split(x.clip, x.shared) for x in layers), strict=True)
        if banks := [bank for column in self.columns for bank in column.curves.values()]:
            reused = np.zeros(table.count + 1, bool)
            reused[table.rows(np.fromiter(new, np.intp))] = True
            for bank in banks:
                bank.remove(reused[bank.clocks.rows()].nonzero()[0])
        for handle, row, channels in zip(
            handles, table.rows(handles).tolist(), others, strict=True
        ):
            for channel in channels if row < 0 or handle in new else ():
                if (found := self.place_of(channel)) is not None:
                    singles[found[0], channel.curve.form].append((channel.curve, handle, found[1]))
                elif channel[:2] in self._shapes:
                    misfits.append(channel[:2])
        at, self._active = table.ensure(handles), None
        table["root"][at], table["depth"][at], table["clip"][at] = roots, depths, numbers
        plain = [
            (x.group, x.mode, x.partial, 0 if isinstance(x.weight, Curve) else x.weight)
            for x in layers
        ]
        for name, values in zip(
            ("group", "mode", "partial", "weight"), zip(*plain, strict=True), strict=True
        ):
            table[name][at] = values
        table["fade"][:, at], table["phase"][at] = np.array([x.fade for x in layers]).T, np.nan
        for row, layer in zip(at.tolist(), layers, strict=True):
            table["gait"][row] = layer.gait
        table["share"][at] = 1
        self._walks |= any(layer.gait for layer in layers)
        self._gaits = (-1, None)
        for (number, form), members in singles.items():
            column, (curves, clocks, places) = self.columns[number], zip(*members, strict=True)
            if form not in column.curves:
                column.curves[form] = ChannelBank(form, table, column.destination, column.name)
            column.curves[form].add(curves, clock=clocks, target=places)
        return misfits

    def gaits(self) -> GaitTable | None:
        """The layers that walk a path, if any do."""
        if self._walks and self._gaits[0] != self.layers.version:
            self._gaits = self.layers.version, gait_table(self.layers["gait"])
        return self._gaits[1]

    def place_of(self, channel: Channel) -> tuple[int, int] | None:
        """The number of a channel's column and its place there, if the rig has room for it."""
        fits = self._shapes.get(channel[:2]) == shape_of(channel.curve)
        return self._places[channel[:2]] if fits else None

    def split(self, clip: Clip, shared: bool = True) -> tuple[int, Sequence[Channel]]:
        """The number of the clip's entry in `poses`, and its other channels."""
        if shared and clip not in self._clips:
            (tables, others), poses = split(clip, _FEW_CURVES), []
            for table in tables:
                places = [self._places.get((node, table.attribute)) for node in table.nodes]
                if None in places or len({place[0] for place in places if place}) > 1:
                    self._clips[clip] = -1, clip.channels
                    break
                numbers, slots = np.array(places).T
                poses.append((table, int(numbers[0]), as_index(slots)))
            else:
                self._clips[clip] = len(self.poses), others
                self.poses.append(poses)
        return self._clips.get(clip, (-1, clip.channels))

    def discard_layers(self, handles: Array) -> None:
        count = self.layers.count
        self.layers.discard(handles)
        if self.layers.count < count:
            for column in self.columns:
                for form, bank in list(column.curves.items()):
                    bank.remove(np.flatnonzero(bank.clocks.rows() < 0))
                    if not bank.count:
                        del column.curves[form]

    def active(self, weighed: Array, characters: Array) -> Active:
        """The plan for the layers that a mask picks, which is kept while it picks the same.

        `characters` are the rows of all the layers' characters.
        """
        layers, key = self.layers, (self.version, self.layers.version, weighed.tobytes())
        if self._active is None or self._active[0] != key:
            rows = weighed.nonzero()[0]
            clips, depths = layers["clip"][rows], layers["depth"][rows]
            # By clip, depth and character, in one key, which sorts far more quickly than three.
            order = (clips * 2**44 + depths * 2**28 + characters[rows]).argsort()
            rows, depths = rows[order], depths[order]
            edges = clips[order].searchsorted(np.arange(len(self.poses) + 1)).tolist()
            spans = zip(self.poses, map(slice, edges, edges[1:]), strict=True)
            poses = [(tables, some) for tables, some in spans if some.stop > some.start]
            own, columns = characters[rows], (layers[n][rows] for n in ("group", "mode", "partial"))
            places = np.full(layers.count, -1)
            places[rows] = np.arange(len(rows))
            self._active = key, Active(rows, places, own, plan_layers(own, depths, *columns), poses)
        return self._active[1]

    def active_clips(
        self, clips: Sequence[Clip], numbers: Array, characters: Array, depths: Array
    ) -> Active:
        """The plan for plain layers that have no rows, sorted by their `numbers` among `clips`."""
        edges = numbers.searchsorted(np.arange(len(clips) + 1)).tolist()
        poses, curves = [], []
        for clip, some in zip(clips, map(slice, edges, edges[1:]), strict=True):
            if some.stop > some.start:
                number, others = self.split(clip)
                poses += [(self.poses[number], some)] if number >= 0 else []
                curves += [(x.curve, at, some) for x in others if (at := self.place_of(x))]
        plain = np.zeros(len(numbers), np.intp)
        plan = plan_layers(characters, depths, plain, plain + Mode.MIX, plain)
        return Active(depths, depths, characters, plan, poses, curves)
