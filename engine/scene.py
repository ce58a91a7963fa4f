"""A scene: an esper world, the arrays behind it, and the systems that run on them."""

import math
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import esper
import numpy as np
from numpy.typing import ArrayLike

from engine.animation.asset import Asset, Clip
from engine.collector import paused_collector
from engine.components.base import whole_number
from engine.components.blend import Blend, check_blend
from engine.components.bulk import stacked_tracks, varied
from engine.components.camera import Camera
from engine.components.instance import ClipPlayer, Instance, RoutePlayer
from engine.components.kinds import KINDS, check_is_component, kind_of
from engine.components.path import SplinePath
from engine.components.placement import Name
from engine.components.playback import Playback
from engine.components.timeline import Timeline
from engine.components.track import KeyframeTrack
from engine.components.tween import Tween
from engine.display import Displayable
from engine.errors import EngineError, unknown, warn
from engine.keys import key_name
from engine.motion.arrays import Array, finite, finite_array, flag, frozen, within
from engine.motion.colors import as_color
from engine.rendering.deforming import world_vertices
from engine.routes.graph import Node, Touch
from engine.routes.nodes import TouchSensor
from engine.routes.playback import RoutePlayback
from engine.storage.blending import cross_faded
from engine.storage.choreography import compile_timeline
from engine.storage.placing import spawn_nodes
from engine.storage.registry import Components
from engine.storage.store import Storage
from engine.storage.switchboard import Switchboard, send_from, touched
from engine.systems import directing
from engine.systems.base import System
from engine.systems.events import KINDS as EVENT_KINDS
from engine.systems.events import Event
from engine.systems.hierarchy import Hierarchy
from engine.systems.interpolation import Interpolation
from engine.systems.path_following import PathFollowing
from engine.systems.sampling import reader_of, visiting
from engine.systems.time_advance import Handlers, TimeAdvance
from engine.view import SceneView

# Rendering joins after these while there is something to draw to.
SYSTEM_ORDER = (TimeAdvance, Interpolation, PathFollowing, Hierarchy)


class Scene(Displayable):
    """Entities whose pose depends on time alone.

    Its methods work whichever esper world is current. Inside `with scene:`, and in processors and
    handlers, plain esper calls reach it too. With `world`, it joins that esper world of yours
    instead of making one, and your own `esper.process(dt)` ticks it.
    """

    def __init__(self, *, world: str | None = None) -> None:
        self._storage = Storage(world)
        self._handlers = handlers = Handlers()
        self._world, self._registry = self._storage.world, self._storage.registry
        self._key_handlers: dict[str, list[Callable[[], object]]] = {}
        self._switchboard = Switchboard(self._registry)
        self._routes_root: int | None = None
        self._hovered: list[tuple[int, Node]] = []
        systems: list[System] = []
        with self._world:
            if esper.get_processor(TimeAdvance) is not None:
                raise EngineError(f"esper world {world!r} already has a scene")
            for system_type in SYSTEM_ORDER:
                systems.append(system_type(self._storage, systems))
                esper.add_processor(systems[-1], system_type.priority)
        assert isinstance(systems[0], TimeAdvance)
        self._time_advance, self._evaluation = systems[0], systems[-1]
        self._time_advance.handlers = weakref.ref(handlers) if world is None else lambda: handlers
        self._view = SceneView(self, self._evaluation, self._key_handlers)
        weakref.finalize(self, self._world.delete)

    def __enter__(self) -> Self:
        self._world.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._world.__exit__()

    def close(self) -> None:
        """Free the esper world now. Needed only if a processor of yours refers to the scene.

        A world that it joined keeps its entities and loses only the scene's processors.
        """
        if not self._world.owned:
            with self._world:
                for system_type in SYSTEM_ORDER:
                    esper.remove_processor(system_type)
        self._world.close()

    # Structure

    def spawn(self, *components: object, name: str | None = None) -> int:
        """Create an entity. The same as `esper.create_entity`, but checked and in constant time."""
        by_type = _by_type(components)
        if name is not None:
            if not isinstance(name, str):
                raise EngineError(f"an entity's name must be a string, not {name!r}")
            by_type[Name] = Name(name)
        registry = self._registry
        with self._world:
            registry.reconcile()
            parts = registry.check(None, by_type)
            _check_has_fields(parts.get(KeyframeTrack), by_type)
            entity = esper.create_entity(*by_type.values())
            registry.update(entity, by_type, parts)
            registry.acknowledge()
        return entity

    def spawn_many(
        self,
        count: int,
        *components: object,
        track: Mapping[str, tuple[Any, ...]] | None = None,
        **fields: Any,
    ) -> list[int]:
        """Create many entities from arrays, and return them. They share `components`.

        Each of `fields`, such as `translation`, `color` or `offset`, gives one value per entity.
        `track` maps attributes to `(times, values)` or `(times, values, interpolation)`, with
        values of shape (count, keys, ...) and times of shape (keys,) or (count, keys).
        """
        shared = _by_type(components)
        if not whole_number(0)(count, "count"):
            return []
        with self._world, paused_collector():
            own = varied(int(count), components, fields)
            if track is not None:
                if KeyframeTrack in shared:
                    raise EngineError("give spawn_many a KeyframeTrack or `track`, not both")
                own[KeyframeTrack] = stacked_tracks(int(count), track)
            _check_has_fields(shared.get(KeyframeTrack), shared)
            self._registry.reconcile()
            return self._registry.create_alike(int(count), shared, own)

    def place(
        self, asset: Asset, *components: object, clip: int | str | None = 0, name: str | None = None
    ) -> int:
        """Add an asset under a new root entity, which gets `components` and is returned.

        The root's Playback and Easing govern the whole asset. `clip=None` plays nothing.
        """
        if not isinstance(asset, Asset):
            raise EngineError(f"place takes an Asset, as from read(path), not {asset!r}")
        chosen = None if clip is None or (clip == 0 and not asset.clips) else asset.clip(clip)
        if chosen is not None and not any(isinstance(each, Playback) for each in components):
            components = (*components, Playback(chosen.wrap))
        if chosen is not None:
            _warn_if_held_up(chosen, _by_type(components))
        blends = [each for each in components if isinstance(each, Blend)]
        for blend in blends:
            check_blend(blend, asset)
        with self._world:
            root = self.spawn(*(c for c in components if not isinstance(c, Blend)), name=name)
            cast = spawn_nodes(self._registry, asset, root)
            self.add(root, Instance(asset, cast))
            if chosen is not None:
                self.add(root, ClipPlayer(chosen, cast, shared=True))
            if (wiring := asset.wiring) is not None and clip is not None:
                self.add(root, RoutePlayer(RoutePlayback(lambda: wiring), cast))
            for blend in blends:
                self.add(root, blend)
        return root

    def despawn(self, entity: int) -> None:
        """Delete an entity and all its descendants."""
        with self._world:
            self._registry.reconcile()
            self._registry.delete(self._registry.record(entity).entity)
            self._registry.acknowledge()

    def add(self, entity: int, component: object) -> None:
        """Add a component, in place of any of its type. A shape or light replaces any other."""
        check_is_component(component)
        kind = kind_of(type(component))
        with self._world:
            self._registry.reconcile()
            components = {
                other_type: other
                for other_type, other in self._registry.components(entity).items()
                if kind is None or kind_of(type(other)) is not kind
            }
            components[type(component)] = component
            if isinstance(component, KeyframeTrack):
                _check_has_fields(component, components)
            self._registry.replace(entity, components, added=kind)

    def remove(self, entity: int, component_type: type) -> None:
        """Remove a component. What it animated goes back to rest."""
        with self._world:
            self._registry.reconcile()
            components = self._registry.components(entity).copy()
            if components.pop(component_type, None) is None:
                name = getattr(component_type, "__name__", repr(component_type))
                raise EngineError(f"{self._registry.describe(entity)} has no {name} to remove")
            self._registry.replace(entity, components)

    def find(self, name: str, under: int | None = None) -> int:
        """The first entity with this name, optionally among the descendants of `under`."""
        registry = self._registry
        with self._world:
            registry.reconcile()
        if under is None:
            if name in registry.named:
                return next(iter(registry.named[name]))
            raise unknown("entity", name, registry.named)
        names = []
        for entity in registry.family(registry.record(under).entity):
            label = registry.records[entity].parts.get(Name)
            if label is not None and entity != under:
                if label.text == name:
                    return entity
                names.append(label.text)
        raise unknown(f"entity under {registry.describe(under)}:", name, names)

    # Time

    @property
    def time(self) -> float:
        """Seconds since the scene began."""
        return self._storage.time

    @property
    def duration(self) -> float:
        """The time by which everything has finished, or has played through once if it loops."""
        self._settle()
        return float(self._storage.clocks.spans()[0].max(initial=0.0))

    def tick(self, dt: float) -> None:
        """Advance by `dt` seconds, which may be negative, and run every processor."""
        with self._world:
            esper.process(dt)

    def seek(self, time: float | str, entity: int | None = None) -> None:
        """Jump to a time. Runs none of your processors, and fires no events.

        With `entity`, only its clock jumps, and `time` may be the name of a label or marker.
        """
        with self._world:
            esper.clear_dead_entities()
            if entity is None:
                self._time_advance.jump(finite(time, "scene time"))
            else:
                self._settle()
                directing.set_clock(self._storage, entity, time)
            if not self._time_advance.dispatching:
                directing.reopen(self._storage, entity)
            self._evaluation.catch_up()

    @property
    def speed(self) -> float:
        """What each tick's `dt` is multiplied by. A negative one plays the scene backwards."""
        return self._storage.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._storage.speed = finite(speed, "the scene's speed")

    @property
    def paused(self) -> bool:
        """While true, ticks still run the processors but time stands still."""
        return self._storage.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._storage.paused = flag(paused, "paused")

    def playback(self, entity: int) -> Playback:
        """An entity's Playback, to pause, reverse or speed it. If it has none, it gets one."""
        with self._world:
            self._registry.reconcile()
            record = self._registry.record(entity)
            if Playback not in record.parts:
                self.add(entity, Playback())
                if record.packed:
                    # It says what the defaults said, so the clock must not start again.
                    record.packed = {**record.packed, Playback: record.parts[Playback]}
        playback: Playback = record.parts[Playback]
        return playback

    def time_of(self, entity: int) -> float:
        """An entity's own time: wrapped, but not eased."""
        self._settle()
        return float(self._storage.clocks.local[directing.clock_row(self._storage, entity)])

    # Directing

    def tween(
        self, entity: int, attribute: str, to: Any = None, duration: float = 1.0, **options: Any
    ) -> None:
        """Begin a Tween now. It takes over from any earlier tween of the attribute."""
        tween = Tween(entity, attribute, to, duration, **options)
        with self._world:
            self._registry.reconcile()
            peek = partial(directing.value_when, self._evaluation, entity, attribute)
            self._storage.tweens.add(tween, self.time, peek)

    def play(self, timeline: Timeline | Tween, *components: object, name: str | None = None) -> int:
        """Begin a timeline now. The entity returned has its clock, and gets `components`."""
        if not isinstance(timeline, Timeline | Tween):
            raise EngineError(f"play takes a Timeline or a Tween, not {timeline!r}")
        with self._world:
            self._registry.reconcile()
            present = partial(directing.value_when, self._evaluation, time=self.time)
            performance = compile_timeline(self._registry, Timeline(timeline), present)
            return self.spawn(performance, *components, name=name)

    def cross_fade(
        self, entity: int, clip: int | str | KeyframeTrack, duration: float = 0.3
    ) -> None:
        """Fade from what an entity's clip, track or Blend plays into `clip`, which starts now."""
        duration = within(duration, 0, math.inf, "a cross-fade's duration")
        self._settle()
        record, clocks = self._registry.record(entity), self._storage.clocks
        running = clocks.rows(record.handle) >= 0
        reading = clocks.reading(record.handle, self.time) if running else 0.0
        # The entity's own track would win over the Blend, so it becomes the layer that fades out.
        own = None if Instance in record.parts else record.parts.get(KeyframeTrack)
        self.add(entity, cross_faded(record, own, clip, duration, reading))
        if own is not None:
            self.remove(entity, type(own))

    def on(self, kind: str, handler: Callable[[Event], object]) -> None:
        """Call `handler(event)` for each "marker", "loop" or "finish" that a tick crosses."""
        if kind not in EVENT_KINDS:
            raise unknown("kind of event", kind, EVENT_KINDS)
        if not callable(handler):
            raise EngineError(f"the handler for {kind!r} must be callable, not {handler!r}")
        self._handlers.setdefault(kind, []).append(handler)

    # Results

    def get(self, entity: int, attribute: str) -> Any:
        """A copy of an attribute's present value. Transforms are relative to the parent."""
        self._settle()
        return self._storage.value(self._registry.record(entity), attribute)

    @property
    def entities(self) -> list[int]:
        """The entities that have a place. Their order can change when the structure does."""
        self._settle()
        entities: list[int] = self._storage.nodes["entity"].tolist()
        return entities

    def world_matrices(self, entities: Iterable[int] | None = None) -> Array:
        """(n, 4, 4) float32 matrices for column vectors.

        With no argument: a read-only view, in the order of `entities`, valid until the next tick.
        """
        self._settle()
        nodes = self._storage.nodes
        matrices = nodes["world"].transpose(2, 0, 1)
        if entities is None:
            return frozen(matrices)
        if not isinstance(entities, Iterable):
            raise EngineError(f"world_matrices takes a list of entities, such as [{entities!r}]")
        records = [self._registry.record(entity) for entity in entities]
        return reader_of(self._storage, records, "world")()

    def sample(
        self, times: ArrayLike, attribute: str = "world", entities: Iterable[int] | None = None
    ) -> Array:
        """(times, entities, ...) float32 values of an attribute, or "world" matrices.

        By default it covers `scene.entities`. The scene is left as it was, and no events fire.
        """
        instants = finite_array(times, "times")
        chosen = self.entities if entities is None else list(entities)
        with self._world, visiting(self._evaluation) as visit:
            records = [self._registry.record(entity) for entity in chosen]
            read = reader_of(self._storage, records, attribute)
            first = read()
            samples = np.empty((instants.size, *first.shape), np.float32)
            for sample, time in zip(samples, instants.ravel(), strict=True):
                visit(time)
                sample[...] = read()
        return samples.reshape(instants.shape + first.shape)

    def vertices(self, entity: int) -> Array:
        """(v, 3): the world positions of a shape's vertices, after morphing and skinning."""
        self._settle()
        return world_vertices(self._storage, self._registry.record(entity))

    def _settle(self) -> None:
        with self._world:
            self._evaluation.catch_up()

    # Routes

    def route(self, *stops: object) -> None:
        """Send each stop's output to the next, as in `route(sensor, interpolator, (e, "scale"))`.

        A stop is a sensor, an interpolator, a Curve or a function of the fraction, alone or paired
        with a field's name; or an entity paired with an attribute's.
        """
        board = self._switchboard
        with self._world:
            self._registry.reconcile()
            board.connect(stops)
            if self._routes_root not in self._registry.records:
                self._routes_root = self.spawn(
                    RoutePlayer(board.show, board.entities), Playback(start=0)
                )
            assert self._routes_root is not None
            self._registry.edited(self._routes_root, board)

    def send(self, node: object, field: str, value: object) -> None:
        """Send an event now to an input of a routed sensor or interpolator."""
        self._switchboard.send(max(self.time, 0.0), node, field, value)
        self._storage.settled = 0

    def click(self, entity: int | None) -> None:
        """Act as if an entity were clicked, firing the nearest TouchSensors at or above it."""
        self.hover(entity)
        for root, sensor in self._hovered:
            for output, value in (("isActive", True), ("isActive", False), ("touchTime", None)):
                send_from(self._storage, root, sensor, output, value)

    def hover(self, entity: int | None) -> None:
        """Act as if the pointer had moved onto an entity, or with None, off all of them."""
        self._settle()
        before, self._hovered = self._hovered, touched(self._storage, entity, self._routes_root)
        for over, these, those in ((False, before, self._hovered), (True, self._hovered, before)):
            for root, sensor in these:
                if (root, sensor) not in those:
                    send_from(self._storage, root, sensor, "isOver", over)

    def _has_touch_sensors(self) -> bool:
        return bool(self._registry.holders[Touch] or self._registry.holders[TouchSensor])

    # Viewing

    def on_key(self, key: str, handler: Callable[[], object]) -> None:
        """Call `handler()` when a key such as "b", "1", "space" or "left" is pressed."""
        if not callable(handler):
            raise EngineError(f"the handler for key {key!r} must be callable, not {handler!r}")
        self._key_handlers.setdefault(key_name(key), []).append(handler)

    def press(self, key: str) -> bool:
        """Act as if a key were pressed. Returns whether the scene has a handler for it."""
        handlers = list(self._key_handlers.get(key_name(key, strict=False), ()))
        with self._world:
            for handler in handlers:
                handler()
        return bool(handlers)

    @property
    def camera(self) -> int | None:
        """The entity looked through: the one assigned here, or else the first with a Camera."""
        self._settle()
        return self._storage.active_camera()

    @camera.setter
    def camera(self, entity: int) -> None:
        self._settle()
        if Camera not in self._registry.record(entity).parts:
            raise EngineError(f"{self._registry.describe(entity)} has no Camera")
        self._storage.camera = entity

    @property
    def caption(self) -> str:
        """Text shown in a corner of the picture and in the window's title."""
        return self._storage.caption

    @caption.setter
    def caption(self, text: str) -> None:
        self._storage.caption = str(text)

    @property
    def background(self) -> Any:
        """The colour behind everything."""
        return self._storage.background

    @background.setter
    def background(self, color: Any) -> None:
        self._storage.background = as_color(color, "background")


def _check_has_fields(track: KeyframeTrack | None, components: Components) -> None:
    for name, owner, _ in () if track is None else track._fields:
        if owner not in components:
            raise EngineError(f"the track animates {name}, but the entity has no {owner.__name__}")


def _by_type(components: tuple[object, ...]) -> Components:
    by_type: Components = {type(component): component for component in components}
    if len(by_type) < len(components):
        types = [type(component) for component in components]
        twice = next(each for each in types if types.count(each) > 1)
        raise EngineError(f"an entity can have only one {twice.__name__}, but two were given")
    for component_type, component in by_type.items():
        if component_type not in KINDS and kind_of(component_type) is None:
            check_is_component(component)
    return by_type


def _warn_if_held_up(clip: Clip, components: Components) -> None:
    path, playback = components.get(SplinePath), components.get(Playback)
    if path and playback and playback.wrap != "clamp" and path.duration > clip.duration > 0:
        warn(
            f"clip {clip.name!r} shares its root's clock with a longer path, so it will hold its "
            "last pose until that ends; put the SplinePath on a Parent to let the clip loop"
        )
