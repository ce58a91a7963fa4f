"""Pose rows: many curves of one clip, with the same key times, played by many characters.

Such keys are dense, so caching each channel's segment would not pay. Instead each character finds
its segment once, and gathers the whole pose.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import Channel, Clip
from engine.kernels.channels import PoseRows
from engine.kernels.pools import Pool
from engine.kernels.rows import blocks
from engine.motion.arrays import Array
from engine.motion.curve import Curve, is_rotation, pack
from engine.motion.keys import MODES, PLAIN, STEP
from engine.storage.links import GridLink, Link
from engine.storage.table import KeyedTable, Table

# With fewer curves, the numpy calls of one more bank cost more than its gathers save.
_FEWEST_CURVES = 4
# How far resampling onto shared times may multiply a clip's keys, beyond a small allowance.
_MOST_GROWTH, _FREE_KEYS = 4, 100_000
_CURVES_AT_ONCE = 1 << 18


class PoseTable(PoseRows):
    """The segments of one attribute of several nodes, side by side."""

    def __init__(self, attribute: str, nodes: Sequence[int], curves: Sequence[Curve]) -> None:
        self.attribute, self.nodes = attribute, tuple(nodes)
        form, rows = curves[0].form, len(curves[0].times) + 2
        coefficients = np.empty((form.size, len(curves), rows), np.float32)
        for some in blocks(len(curves), max(1, _CURVES_AT_ONCE // rows)):
            packed = pack(curves[some])
            block = packed.coefficients.reshape(-1, rows, form.size)
            coefficients[:, some] = block.transpose(2, 0, 1)
        keys = Pool(packed.starts[:rows].copy(), packed.rates[:rows, None].copy(), rows)
        super().__init__(form, keys, coefficients)
        self.fingerprint = keys.starts.tobytes() + keys.records.tobytes()
        """Equal for tables with the same key times, for which one search will do."""


class Split(NamedTuple):
    tables: list[PoseTable]
    others: list[Channel]
    """The channels that share too little to be worth a table."""


def split(clip: Clip, spare: int = 0) -> Split:
    """A clip's pose tables, which all scenes share. Up to `spare` other curves get one each."""
    tables, others = found = clip.derived("pose tables", _split)
    if not 0 < len(others) <= spare or not all(map(_can_be_posed, others)):
        return found
    singles = clip.derived("single tables", lambda _: [_table(c.attribute, [c]) for c in others])
    return Split(tables + singles, [])


def _can_be_posed(channel: Channel) -> bool:
    return channel.attribute in TRANSFORM_ATTRIBUTES and not channel.curve.form.wraps


def _table(attribute: str, channels: list[Channel]) -> PoseTable:
    return PoseTable(attribute, [c.node for c in channels], [c.curve for c in channels])


def _split(clip: Clip) -> Split:
    kinds: dict[Any, list[Channel]] = defaultdict(list)
    others = []
    # Of two channels for one attribute the later wins, as it would among ordinary ones.
    for channel in {(c.node, c.attribute): c for c in clip.channels}.values():
        curve = channel.curve
        if not _can_be_posed(channel):
            others.append(channel)
        elif curve.details.slopes is None and (curve.values == curve.values[0]).all():
            still = _resampled(curve, np.zeros(1), "step")
            kinds[channel.attribute, still.form, "still"].append(channel._replace(curve=still))
        elif curve.details.modes is None:
            kinds[channel.attribute, curve.form, curve.mode].append(channel)
        else:
            others.append(channel)

    tables = []
    for (attribute, *_), members in kinds.items():
        groups: dict[bytes, list[Channel]] = defaultdict(list)
        for channel in _on_shared_times(members):
            groups[channel.curve.times.tobytes()].append(channel)
        for group in groups.values():
            if len(group) < _FEWEST_CURVES:
                others += group
            else:
                tables.append(_table(attribute, group))
    return Split(tables, others)


def _on_shared_times(channels: list[Channel]) -> list[Channel]:
    """Exporters drop different keys from each curve. Lines, arcs and steps can have them back."""
    curves = [channel.curve for channel in channels]
    exact = all(
        curve.mode <= STEP
        and curve.details is PLAIN
        and not curve.form.decoder
        and np.diff(curve.times).all()
        for curve in curves
    )
    if not exact or len(curves) < _FEWEST_CURVES:
        return channels
    if all(np.array_equal(curve.times, curves[0].times) for curve in curves):
        return channels
    keys = np.concatenate([curve.times for curve in curves])
    times = np.unique(keys)
    if len(times) * len(curves) > _MOST_GROWTH * len(keys) + _FREE_KEYS:
        return channels
    return [c._replace(curve=_resampled(c.curve, times, MODES[c.curve.mode])) for c in channels]


def _resampled(curve: Curve, times: Array, mode: str) -> Curve:
    return Curve(times, curve(times), mode, space="quaternion" if is_rotation(curve) else None)


class PoseBank(Table):
    """The characters that play one table: each has a `clock`, and a (curves,) `target` of nodes."""

    def __init__(self, table: PoseTable, clocks: KeyedTable, nodes: KeyedTable) -> None:
        super().__init__()
        self.add_column("clock", np.intp)
        self.add_column("target", np.intp, (len(table.nodes),))
        self.table, self.clocks = table, Link(self, "clock", clocks)
        self.targets = GridLink(self, "target", nodes)
