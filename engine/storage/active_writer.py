"""Which tween, timeline or track one attribute shows now, and where in its curves."""

import math
from typing import NamedTuple

from engine.animation.attributes import Priority
from engine.components.instance import TimelinePlayer
from engine.components.track import KeyframeTrack
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion.splicing import SAME_TIME, Piece
from engine.storage.clocks import Clocks
from engine.storage.tweens import Tweens


class ActiveWriter(NamedTuple):
    pieces: list[Piece]
    """Empty for the entity's own track."""
    time: float
    """Among the pieces."""
    writer: int
    """A timeline's entity, or else 0."""
    begun: bool
    """If not, its first value shows only because there is nothing below it."""
    ends: float
    """The scene time from which nothing that is playing changes the attribute."""


def active_writer(store: Store, record: Record, name: str) -> ActiveWriter | None:
    """By the rule that `TweenChannels` binds by. Timelines need their clocks evaluated."""
    now, clocks, ends, found = store.time, store[Clocks], -math.inf, None
    claims = record.claims.get(name, ())
    if (history := store[Tweens].histories(record).get(name)) is not None:
        pieces = history.pieces
        ends = max([pieces[-1].start, *history.gaps[-1:]])
        found = ActiveWriter(pieces, max(now, 0.0), 0, now + SAME_TIME >= pieces[0].start, ends)
        if found.begun and not history.yields_at(now):
            return found
    for claim in reversed(claims):
        if claim.priority == Priority.TIMELINE:
            rows = clocks.rows([claim.writer])
            entity, time = int(clocks["entity"][rows[0]]), float(clocks.eased[rows[0]])
            pieces = (
                store.registry.records[entity].parts[TimelinePlayer].pieces[record.entity, name]
            )
            ends = max(ends, float(clocks.ends(rows)[0]))
            begun = now >= clocks["start_time"][rows[0]] and time + SAME_TIME >= pieces[0].start
            found = ActiveWriter(pieces, time, entity, bool(begun), ends)
            if begun:
                return found
    if name in getattr(record.parts.get(KeyframeTrack), "attributes", ()):
        return ActiveWriter([], now, 0, True, math.inf)
    return found
