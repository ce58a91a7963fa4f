"""All of one scene's arrays."""

from typing import Any

import numpy as np

from engine.components.camera import Camera
from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.grouping import Billboard, Levels, Switch
from engine.components.instance import Layered
from engine.components.lights import Light
from engine.components.look_at import LookAt
from engine.components.material import ClassicMaterial, Material
from engine.components.path import SplinePath
from engine.components.placement import Transform
from engine.components.shapes import Shape, VertexShape
from engine.components.skin import Morph
from engine.components.track import KeyframeTrack
from engine.errors import unknown
from engine.motion.arrays import Array, frozen
from engine.storage.channels import BankKey, ChannelBank
from engine.storage.clocks import Clocks
from engine.storage.cues import Cues
from engine.storage.drawables import (
    CLASSIC_ATTRIBUTES,
    DEFAULT_MATERIAL,
    MATERIAL_ATTRIBUTES,
    SIZE_ATTRIBUTES,
    Drawables,
)
from engine.storage.followers import Followers
from engine.storage.layers import Layers
from engine.storage.look_ats import LookAts
from engine.storage.nodes import PIVOT_ATTRIBUTES, REST, TRANSFORM_ATTRIBUTES, Nodes
from engine.storage.poses import PoseBank, PoseTable
from engine.storage.records import Location, Record
from engine.storage.registry import Registry
from engine.storage.table import KeyedTable
from engine.storage.tweens import Tweens
from engine.storage.world import World

_DESCRIBED = (Transform, Material, Light, Camera, Shape, Morph)
_DESCRIBED_SCENERY = (Backdrop, Fog, Headlight, Switch, Levels, Billboard)


class Storage:
    def __init__(self, world: str | None = None) -> None:
        self.world = World(world)
        self.registry = Registry()
        self.time = 0.0
        self.time_rounding = 0.0
        """What adding up ticks has lost from `time`, to be given back in later ones."""
        self.settled = 0
        """How many of the systems, in order, have results that are still valid."""
        self.speed, self.paused = 1.0, False
        self.advancing = False
        """Whether time last moved by a tick forwards."""
        self.revision = 0
        """Counts the times that changed entities have been packed."""
        self.caption = ""
        self.camera: int | None = None
        """The entity chosen to be looked through, which may since have gone."""
        self.background: Array = frozen(np.array([0.96, 0.96, 0.97]))

        self.nodes = Nodes()
        self.clocks = Clocks()
        self.drawables = Drawables(self.nodes, self.registry)
        self.followers = Followers(self.clocks, self.nodes)
        self.look_ats = LookAts(self.nodes)
        self.layers = Layers(self.clocks)
        self.cues = Cues(self.clocks)
        self.tweens = Tweens(self.registry, self.clocks)
        self.banks: dict[BankKey, ChannelBank] = {}
        self.poses: dict[tuple[int, PoseTable], PoseBank] = {}
        self.loose: dict[int, KeyedTable] = {}
        """By width, the values of the animated attributes that have no column of their own."""
        self.field_writers: dict[int, Record] = {}
        """The entities whose tracks write to the user's own components."""

    def active_camera(self) -> int | None:
        cameras = self.registry.holders[Camera]
        return self.camera if self.camera in cameras else min(cameras, default=None)

    def holding(self, kind: type) -> list[Record]:
        """The entities with a component of one of the held kinds."""
        return [self.registry.records[entity] for entity in self.registry.holders[kind]]

    def column_of(self, record: Record, name: str) -> KeyedTable | None:
        """The table with a column for this attribute of this entity, if there is one."""
        if name in TRANSFORM_ATTRIBUTES:
            return self.nodes
        if name in PIVOT_ATTRIBUTES and Transform in record.parts:
            self.nodes.add_pivots()
            return self.nodes
        shape = record.parts.get(Shape)
        if shape is None:
            return None
        if name in SIZE_ATTRIBUTES and name in shape.checks and not isinstance(shape, VertexShape):
            self.drawables.animate_size(name)
            return self.drawables
        if name in CLASSIC_ATTRIBUTES and isinstance(record.parts.get(Material), ClassicMaterial):
            self.drawables.add_classic()
            return self.drawables
        return self.drawables if name in MATERIAL_ATTRIBUTES else None

    def animated(self, record: Record) -> list[str]:
        """The names of an entity's animated attributes."""
        if Layered in record.parts:
            return []
        path, names = record.parts.get(SplinePath), []
        if path is not None:
            names.append("translation")
        if LookAt in record.parts or (path is not None and path.orient):
            names.append("rotation")
        if Morph in record.parts:
            names.append("weights")
        return list(dict.fromkeys([*names, *record.parts.get(KeyframeTrack, ()), *record.driven]))

    def setting(self, record: Record, kind: type, name: str) -> Any:
        """The present value of a field of one component, though another has one of that name."""
        if name in self.animated(record):
            return self.value(record, name)
        return getattr(record.parts[kind], name)

    def location(self, record: Record, name: str) -> Location | None:
        """Where an attribute is kept, unless it is only a field of a component."""
        location = record.loose.get(name) or record.driven.get(name)
        placed = self.nodes.rows(record.handle) >= 0
        if location is None and (
            name in self.animated(record) or (placed and name in TRANSFORM_ATTRIBUTES)
        ):
            table = self.column_of(record, name)
            if table is not None:
                location = Location(table, name, record.handle, table[name].shape[:-1])
        return location

    def value(self, record: Record, name: str) -> Any:
        """A float64 copy of an attribute's present value."""
        location = self.location(record, name)
        if location is not None:
            row = location.table.rows(location.handle)
            value = location.table[location.column][..., row]
            return np.array(value, np.float64).reshape(location.shape)[()]
        return self.described(record, name)

    def described(self, record: Record, name: str) -> Any:
        """The value that an entity's components give an attribute, before any animation."""
        parts = record.parts
        described = [parts.get(kind) for kind in (*_DESCRIBED_SCENERY, *_DESCRIBED)]
        described += [REST, DEFAULT_MATERIAL if Shape in parts else None]
        components = [component for component in described if component is not None]
        for component in components:
            if name in component.checks:
                value = getattr(component, name)
                return value.copy() if isinstance(value, np.ndarray) else value
        choices = [*self.animated(record), *(key for each in components for key in each.checks)]
        owner = self.registry.describe(record.entity)
        raise unknown(f"attribute of {owner}:", name, dict.fromkeys(choices))
