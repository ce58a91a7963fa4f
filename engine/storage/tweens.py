"""Tweens begun at run time. Each attribute keeps their history, so that it can be scrubbed."""

import bisect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.components.look_at import LookAt
from engine.components.playback import Playback
from engine.components.tween import Tween
from engine.errors import EngineError
from engine.motion import splicing
from engine.motion.curve import Curve, shape_of
from engine.storage.channels import TWEEN_RANK, BankKey, ChannelBank
from engine.storage.choreography import check_can_direct, is_contested
from engine.storage.clocks import Clocks
from engine.storage.records import NOTHING, History, Record
from engine.storage.registry import Registry

# Finished channels are cleared out once they are this share of a bank, which keeps it cheap.
_SLEEPY_SHARE = 0.25


class Finish(NamedTuple):
    time: float
    entity: int
    attribute: str


class Tweens:
    """Only the part of a history from the present on is packed, and a finished one not at all."""

    def __init__(self, registry: Registry, clocks: Clocks) -> None:
        self.clock = -1
        """The handle of the one clock, which reads scene time."""
        self.packed_from = -math.inf
        """Before this time, some history is missing from the arrays."""
        self.rewound = False
        self._registry, self._clocks = registry, clocks
        self._finishes: list[Finish] = []
        self._finishes_kept = 0
        self._end = 0.0

    def add(self, tween: Tween, now: float, peek: Callable[[float], Any]) -> None:
        """`peek` gives the attribute's value at a time, for one that no tween has reached."""
        record, name = self._registry.record(tween._entity), tween._attribute
        check_can_direct(self._registry, record.entity, name)
        start = max(now, 0.0) + tween._delay
        history, present = record.tweens.get(name), None
        if tween._needs_present:
            begun = history is not None and (
                history.pieces[0].start <= start or not self._is_contested(record, name)
            )
            present = splicing.value_at(history.pieces, start) if history and begun else peek(start)
        pieces = tween._pieces(present, start, tween._duration)
        if history is None:
            if record.tweens is NOTHING:
                record.tweens = {}
            history = record.tweens[name] = History(pieces, set())
        elif shape_of(history.pieces[0].curve) != shape_of(pieces[0].curve):
            raise EngineError(f"the tween changes the shape of {name}")
        else:
            cut = history.pieces[splicing.playing_at(history.pieces, start) + 1 :]
            history.finishes.difference_update(piece.start for piece in cut)
            splicing.take_over(history.pieces, pieces)
        end = pieces[-1].start
        history.finishes.add(end)
        self._note(Finish(end, record.entity, name))
        self._end = max(self._end, end)
        self._registry.pending[record.entity] = record

    def curves(self, record: Record, now: float) -> list[tuple[int, str, Curve]]:
        """The rank, attribute and curve of each channel that an entity's tweens need."""
        channels = []
        for name, history in record.tweens.items():
            contested = self._is_contested(record, name)
            first = 0 if self.rewound else max(splicing.playing_at(history.pieces, now - 1e-8), 0)
            if first:
                self.packed_from = max(self.packed_from, history.pieces[first].start)
            curves = splicing.splice(history.pieces[first:], contested)
            channels += [(TWEEN_RANK + contested, name, curve) for curve in curves]
        return channels

    def wind_clock(self) -> None:
        if self.clock < 0:
            self.clock = self._registry.handles.take()
            self._clocks.restart([self.clock], [0], [Playback()], np.zeros(1))
        self._clocks.shape([self.clock], [Playback()], [self._end], [True], [None])

    def rewind(self) -> None:
        """Have every history packed whole."""
        self.rewound, self.packed_from = True, -math.inf
        for entity, record in self._registry.records.items():
            if record.tweens:
                self._registry.pending[entity] = record

    def sleep(self, banks: dict[BankKey, ChannelBank]) -> None:
        """Drop finished channels. Nothing else writes their attributes, so the values stay."""
        for key in [key for key in banks if key[0] == TWEEN_RANK]:
            bank = banks[key]
            finished = np.flatnonzero(bank["end"] == np.inf)
            if len(finished) >= _SLEEPY_SHARE * bank.count:
                self.packed_from = max(self.packed_from, float(bank["start"][finished].max()))
                bank.remove(finished)
                if not bank.count:
                    del banks[key]

    def finishing(self, after: float, until: float) -> list[Finish]:
        first, last = (bisect.bisect_right(self._finishes, t, key=_time) for t in (after, until))
        return list(dict.fromkeys(filter(self._stands, self._finishes[first:last])))

    def _is_contested(self, record: Record, name: str) -> bool:
        aimed = name == "rotation" and LookAt in record.parts
        return aimed or is_contested(self._registry, record.entity, name)

    def _stands(self, finish: Finish) -> bool:
        record = self._registry.records.get(finish.entity)
        history = None if record is None else record.tweens.get(finish.attribute)
        return history is not None and finish.time in history.finishes

    def _note(self, finish: Finish) -> None:
        bisect.insort(self._finishes, finish, key=_time)
        if len(self._finishes) > 2 * self._finishes_kept + 64:
            self._finishes = list(filter(self._stands, self._finishes))
            self._finishes_kept = len(self._finishes)


def _time(finish: Finish) -> float:
    return finish.time
