"""All of one scene's state: its entities, its tables and its time."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.animation.attributes import Priority, space_of
from engine.ecs.adapter import World
from engine.ecs.records import Record
from engine.ecs.registry import Registry
from engine.errors import EngineError
from engine.kernels.blending import Mode, combine
from engine.kernels.rows import Rows, gather, listed, scatter
from engine.kernels.selection import Kernels, Selection
from engine.motion.arrays import Array, frozen


class Packed:
    """A table that follows the components. It is made with the Store as its only argument.

    Tables are packed in the order in which they were made, so after those that they asked for,
    and they discard in the opposite order.
    """

    def pack(self, records: list[Record]) -> None:
        """Add, update or remove the rows of these entities, which have changed."""

    def discard(self, handles: Array) -> None:
        """Forget these handles, which are about to be reused."""


T = TypeVar("T")


class Write(NamedTuple):
    priority: Priority
    attribute: str
    column: Array
    rows: Rows
    previous: Array


class Store:
    """The registry, each table by its class, scene time, and what the pipeline notes of changes."""

    def __init__(self, world: World, selection: Selection) -> None:
        self.selection = selection
        self.world, self.registry = world, Registry(world)
        self.tables: dict[type, Any] = {}
        self.time = 0.0
        self.speed, self.paused = 1.0, False
        self.steps = 0
        """Counts the steps of time that ticks have begun."""
        self.time_changes = 0
        """Counts the times that a tick or a seek has changed `time`."""
        self.advancing = False
        """Whether time last moved by a tick forwards."""
        self.revision = 0
        """Counts the times that changed entities have been packed."""
        self.edits = 0
        """Changes whenever the motion may have changed, which mere passing of time does not do."""
        self.looking_back = False
        """Whether a system is having the scene evaluated at another time, for its own use."""
        self.changed: set[str] = set()
        """What has been written since the last whole evaluation."""
        self.writes: list[Write] = []
        self.warnings: list[str] = []
        """To be issued when the tables are whole again, since a warning can be made to raise."""
        self.caption = ""
        self.reference_height: float | None = None
        self.camera: Record | None = None
        self.background: Array = frozen(np.array([0.96, 0.96, 0.97]))

    @property
    def kernels(self) -> Kernels:
        return self.selection.kernels

    @property
    def instant(self) -> tuple[float, int]:
        """Equal for all the edits between two steps of time, which count as one."""
        return self.time, self.steps

    def warn_about(self, record: Record, what: str, problem: str) -> None:
        """Queue the warning "the `what` of the entity `problem`"."""
        self.warnings.append(f"the {what} of {self.registry.describe(record.entity)} {problem}")

    def __getitem__(self, kind: type[T]) -> T:
        """The scene's one table of this class."""
        if kind not in self.tables:
            self.tables[kind] = kind(self)  # type: ignore[call-arg]
        table: T = self.tables[kind]
        return table

    def write(
        self,
        priority: Priority,
        mode: Mode,
        attribute: str,
        column: Array,
        rows: Rows,
        values: Array,
        weights: Array | float = 1.0,
    ) -> None:
        """Combine (..., n) values with n rows of an attribute's column, for this evaluation alone.

        It is for systems from "path following" on. Rows that an earlier call has taken with a
        higher priority are left as they are.
        """
        if priority < Priority.PATH:
            raise EngineError(f"a writer of priority {priority.name} must bind a channel instead")
        for other in self.writes:
            if other.priority > priority and other.column is column:
                rows = listed(rows)
                free = ~np.isin(rows, listed(other.rows))
                rows, values = rows[free], values[..., free]
                weights = np.broadcast_to(weights, free.shape)[free]
        previous = gather(column, rows).copy()
        self.writes.append(Write(priority, attribute, column, rows, previous))
        if mode is not Mode.REPLACE:
            values, given = previous.copy(), values.astype(column.dtype)
            combine(mode, space_of(attribute), values, given, weights)
        scatter(column, rows, values)
