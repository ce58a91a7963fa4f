"""Tweens begun at run time. Each attribute keeps their history, so that it can be scrubbed."""

import bisect
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.animation.attributes import Priority
from engine.components.callback import Callback
from engine.components.track import KeyframeTrack
from engine.ecs.records import Parts, Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.kernels.events import SLACK
from engine.motion import splicing
from engine.motion.arrays import Array
from engine.motion.curve import shape_of
from engine.motion.splicing import Piece
from engine.storage.attributes import Attributes, Claim
from engine.storage.clocks import Clocks


class Finish(NamedTuple):
    time: float
    record: Record
    attribute: str
    instant: bool
    """Whether the tween took no time, so that no step leads up to its end."""


@dataclass
class History:
    """All the tweens that an attribute has had."""

    pieces: list[Piece]
    finishes: dict[float, tuple[Callback, ...]]
    """The times at which one came to its end without being taken over, and what to call then."""
    claim: Claim
    extended: float = 0.0
    """The scene time at which the last one was added."""
    gaps: list[float] = field(default_factory=list)
    """The scene times at which, by turns, it yields to timelines and takes over again."""

    def yields_at(self, time: float) -> bool:
        return bisect.bisect(self.gaps, time) % 2 == 1

    def set_yielding(self, time: float, yielding: bool) -> None:
        """From a scene time on."""
        del self.gaps[bisect.bisect_left(self.gaps, time) :]
        if len(self.gaps) % 2 != yielding:
            self.gaps.append(time)


@dataclass
class _Tweened:
    histories: dict[str, History]
    parts: Parts
    """The components that the tweens were made over. Any added since ends those of its fields."""
    instant: object


class Tweens:
    """By entity, the histories of its attributes, all on one clock that reads scene time."""

    def __init__(self, store: Store) -> None:
        self.clock = -1
        self.has_callbacks = False
        self.tweened: dict[Record, _Tweened] = {}
        self._store, self._attributes, self._clocks = store, store[Attributes], store[Clocks]
        self._finishes: list[Finish] = []
        self._finishes_kept = 0
        self._unfired: list[Finish] = []
        self._end = self._clock_end = -1.0
        store.registry.on_assign.append(
            lambda record, name: self.end(record, [name]) if name else None
        )

    def histories(self, record: Record) -> dict[str, History]:
        if (own := self.tweened.get(record)) is None:
            return {}
        ended = _set_since(own.parts, record.parts)
        return {name: each for name, each in own.histories.items() if name not in ended}

    def add(self, record: Record, name: str, pieces: list[Piece], *callbacks: Callback) -> None:
        """Take over from the attribute's earlier tweens. Call `end` first."""
        store, shape = self._store, shape_of(pieces[0].curve)
        own = self.tweened.get(record) or _Tweened({}, record.parts, store.instant)
        start, end, history = pieces[0].start, pieces[-1].start, own.histories.get(name)
        if history is None:
            history = History(pieces, {}, Claim(Priority.TWEEN, record.handle, shape))
            self.tweened[record], own.histories[name] = own, history
            self._attributes.add_claim(record, name, history.claim)
        elif history.claim.shape != shape:
            raise EngineError(f"the tween changes the shape of {name}")
        else:
            cut = history.pieces[splicing.playing_at(history.pieces, start) + 1 :]
            for piece in cut:
                history.finishes.pop(piece.start, None)
            history.set_yielding(start, False)
            splicing.take_over(history.pieces, pieces)
        history.finishes[end] = history.finishes.get(end, ()) + callbacks
        self.has_callbacks |= bool(callbacks)
        history.extended, self._end = store.time, max(self._end, end)
        self._note(Finish(end, record, name, end - store.time <= SLACK))
        store.registry.refresh(record)

    def end(self, record: Record, names: Any = ()) -> None:
        """End for good these attributes' tweens, and those of the components added since.

        A plain esper call is seen only by its result, so what it ends comes back if the call is
        undone within the instant. Any other edit calls this.
        """
        if (own := self.tweened.get(record)) is not None:
            self._catch_up(record, own)
            self._drop(record, own, record.parts, names)

    def _catch_up(self, record: Record, own: _Tweened) -> None:
        if own.instant != (instant := self._store.instant):
            own.instant = instant
            self._drop(record, own, record.packed, ())

    def _drop(self, record: Record, own: _Tweened, parts: Parts, names: Any) -> None:
        for name in own.histories.keys() & {*names, *_set_since(own.parts, parts)}:
            self._attributes.drop_claim(record, name, own.histories.pop(name).claim)
        own.parts = parts

    def pack(self, records: list[Record]) -> None:
        if self.tweened:
            for record in records:
                if record.edited and record in self.tweened:
                    self._catch_up(record, self.tweened[record])
        if self._clock_end != self._end:
            if self.clock < 0:
                self.clock = self._store.registry.handles.take()
            rows, self._clock_end = self._clocks.ensure([self.clock]), self._end
            self._clocks["speed"][rows] = 1
            self._clocks.shape(rows, [("clamp", None)], [self._end], [True], [None])

    def discard(self, handles: Array) -> None:
        if self.tweened:
            for record in self._store.registry.deleted:
                self.tweened.pop(record, None)

    def finishing(self, start: float, end: float, again: bool) -> list[Finish]:
        """Those that a step reaches, with those of no length at its start that have yet to fire.

        After a seek to the start, the latter fire `again`.
        """
        early, first, last = (
            bisect.bisect_right(self._finishes, time, key=_time)
            for time in (start - SLACK, start + SLACK, end + SLACK)
        )
        instants = self._finishes[early:first] if again else self._unfired
        found = [each for each in instants if each.instant and abs(each.time - start) <= SLACK]
        reached = [*found, *self._finishes[first:last]] if end > start else []
        return list({each[:3]: each for each in filter(self._stands, reached)}.values())

    def callbacks(self, finish: Finish) -> tuple[Callback, ...]:
        return self.histories(finish.record)[finish.attribute].finishes[finish.time]

    def begin_step(self) -> None:
        self._unfired.clear()

    def _stands(self, finish: Finish) -> bool:
        history = self.histories(finish.record).get(finish.attribute)
        return history is not None and finish.time in history.finishes

    def _note(self, finish: Finish) -> None:
        bisect.insort(self._finishes, finish, key=_time)
        if finish.instant:
            self._unfired.append(finish)
        if len(self._finishes) > 2 * self._finishes_kept + 64:
            known = self.tweened
            self._finishes = [
                each
                for each in self._finishes
                if each.record in known
                and (history := known[each.record].histories.get(each.attribute))
                and each.time in history.finishes
            ]
            self._finishes_kept = len(self._finishes)


def attributes_set_by(component: Any) -> Any:
    """A value given to an attribute outright replaces what tweens have made of it."""
    return component if isinstance(component, KeyframeTrack) else getattr(component, "checks", ())


def _set_since(old: Parts, new: Parts) -> list[str]:
    added = () if old is new else (part for kind, part in new.items() if old.get(kind) is not part)
    return [name for component in added for name in attributes_set_by(component)]


def _time(finish: Finish) -> float:
    return finish.time
