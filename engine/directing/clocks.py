"""Live control of one entity's clock."""

from engine.components.playback import Playback
from engine.directing import spawning
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError, unknown
from engine.motion.arrays import finite
from engine.storage.clocks import Clocks
from engine.storage.events import markers_of


def clock_row(store: Store, record: Record) -> int:
    if (row := int(store[Clocks].rows(record.handle))) < 0:
        owner = store.registry.describe(record.entity)
        raise EngineError(f"{owner} plays nothing, so it has no clock")
    return row


def set_clock(store: Store, record: Record, time: float | str, reopen: bool) -> None:
    clock_row(store, record)
    if isinstance(time, str):
        labels = {name: at for at, name in reversed(markers_of(record.parts))}
        if time not in labels:
            raise unknown(
                f"label of {store.registry.describe(record.entity)}:", time, reversed(labels)
            )
        time = labels[time]
    store[Clocks].set_reading(record, finite(time, "time"), reopen)


def playback_of(store: Store, record: Record) -> Playback:
    if Playback not in record.parts:
        spawning.add(store, record, Playback())
        # It says what the defaults said, so the clock must not start again.
        record.had(Playback, record.parts[Playback])
    playback: Playback = record.parts[Playback]
    return playback
