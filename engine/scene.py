"""A scene: the public face of an esper world, the tables behind it and the systems that run."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, Self

import esper
from numpy.typing import ArrayLike

# These register their features.
import engine.routes.system
import engine.systems  # noqa: F401
from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.components.base import optional, whole_number
from engine.components.camera import Camera
from engine.components.placement import Member, Parent
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.directing import clocks, fades, machines, moves, overriding, reading, spawning
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween
from engine.display import Displayable
from engine.ecs.adapter import World, delete_world
from engine.ecs.dispatch import Dispatcher, Event
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.ecs.registry import Registry
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.input.pointer import Ray
from engine.kernels.selection import Selection
from engine.motion.arrays import Array, finite, finite_array, flag, frozen, positive
from engine.motion.colors import as_color
from engine.rendering.deforming import world_vertices
from engine.routes.builder import RouteBuilder
from engine.storage.nodes import Nodes
from engine.systems.stepping import Stepping
from engine.view import SceneView


class Scene(Displayable):
    """Entities whose pose depends on time alone.

    Its methods work whichever esper world is current. Inside `with scene:`, and in processors and
    handlers, plain esper calls reach it too. With `world`, it joins that esper world of yours
    instead of making one, and your own `esper.process(dt)` ticks it.

    `kernels` is "auto", "numpy" or "compiled"; by default it is KEYFRAME_KERNELS, or else "auto".
    """

    def __init__(self, *, world: str | None = None, kernels: str | None = None) -> None:
        selection = Selection(kernels)
        self._world = World(world)
        if self._world.owned:
            weakref.finalize(self, delete_world, self._world.name)
        self._store = Store(self._world, selection)
        self._pipeline = Pipeline(self._store)
        self._dispatcher = dispatcher = Dispatcher(self._world)
        self._stepping = next(x for x in self._pipeline.systems if isinstance(x, Stepping))
        self._stepping.dispatcher = weakref.ref(dispatcher) if world is None else lambda: dispatcher
        self._routes, self._nodes = RouteBuilder(self._store), self._store[Nodes]
        self._view = SceneView(self, self._pipeline, dispatcher)

    def __enter__(self) -> Self:
        self._world.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._world.__exit__()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise EngineError("a Scene cannot be copied or pickled; build it again from its assets")

    def close(self) -> None:
        """Free the esper world now. Needed only if a processor of yours refers to the scene.

        A world that it joined keeps its entities and loses only the scene's processors.
        """
        for system in () if self._world.owned else self._pipeline.systems:
            self._world.remove_processor(system)
        self._world.close()

    @property
    def _registry(self) -> Registry:
        """The registry, once it has taken in any plain esper calls."""
        self._store.registry.reconcile()
        return self._store.registry

    def _evaluated(self, entity: int) -> Record:
        self._pipeline.evaluate()
        return self._store.registry.record(entity)

    @property
    def kernels(self) -> str:
        """The kind of kernel in use now: "numpy" or "compiled"."""
        return self._store.kernels.kind

    # Structure

    def spawn(self, *components: object, name: str | None = None) -> int:
        """Create an entity. The same as `esper.create_entity`, but checked and in constant time."""
        return spawning.spawn(self._registry, components, name)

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
        count = whole_number(0)(count, "count")
        return spawning.spawn_many(self._registry, count, components, track, fields)

    def place(
        self,
        asset: Asset | Clip,
        *components: object,
        clip: Clip | int | str | None = 0,
        name: str | None = None,
    ) -> int:
        """Add an asset under a new root entity, which gets `components` and is returned.

        The root's Playback and Easing govern the whole asset. `clip=None` plays nothing.
        A Clip in place of the asset is drawn as its bones.
        """
        return spawning.place(self._registry, asset, components, clip, name)

    def despawn(self, entity: int) -> None:
        """Delete an entity and all its descendants."""
        registry = self._registry
        registry.delete(registry.record(entity).entity)

    def add(self, entity: int, component: object) -> None:
        """Add a component, in place of any of its type. A shape or light replaces any other."""
        spawning.add(self._store, self._registry.record(entity), component)

    def remove(self, entity: int, component_type: type) -> None:
        """Remove a component. What it animated goes back to rest."""
        spawning.remove(self._store, self._registry.record(entity), component_type)

    def find(self, name: str, under: int | None = None) -> int:
        """The first entity with this name, optionally among the descendants of `under`."""
        return self._registry.find(name, under)

    def name_of(self, e: int) -> str | None:
        """An entity's name, or None if it has none."""
        return self._registry.name_of(e)

    def parent_of(self, e: int) -> int | None:
        """An entity's parent, or None if it has none. An asset's top nodes have its root."""
        parts = self._registry.record(e).parts
        link = parts.get(Parent) or parts.get(Member)
        return None if link is None else int(link.entity)

    def children_of(self, e: int) -> list[int]:
        """The entities whose parent this is, in the order in which they were created."""
        registry = self._registry
        return sorted(registry.children.get(registry.record(e).entity, ()))

    # Time

    @property
    def time(self) -> float:
        """Seconds since the scene began."""
        return self._store.time

    @property
    def duration(self) -> float:
        """The time by which everything has finished, or has played through once if it loops."""
        return float(self._view.spans()[0].max(initial=0.0))

    def tick(self, dt: float) -> None:
        """Advance by `dt` seconds, which may be negative, and run every processor."""
        for part in self._view.schedule.split(dt):
            if self._view.has_user_processors:
                with self._world:
                    esper.process(part)
            else:
                # With no processor of the user's, other threads need not wait for this one.
                self._world.clear_dead()
                self._stepping.advance(part)
                self._pipeline.evaluate()

    def seek(self, time: float | str, entity: int | None = None) -> None:
        """Jump to a time. Runs none of your processors, and fires no events.

        With `entity`, only its clock jumps, and `time` may be the name of a label or marker.
        """
        self._world.clear_dead()
        if entity is None:
            self._stepping.seek(finite(time, "scene time"))
        else:
            clocks.set_clock(
                self._store, self._evaluated(entity), time, not self._dispatcher.firing
            )
        self._pipeline.evaluate()

    @property
    def speed(self) -> float:
        """What each tick's `dt` is multiplied by. A negative one plays the scene backwards."""
        return self._store.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._store.speed = finite(speed, "the scene's speed")

    @property
    def paused(self) -> bool:
        """While true, ticks still run the processors but time stands still."""
        return self._store.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._store.paused = flag(paused, "paused")

    def playback(self, entity: int) -> Playback:
        """An entity's Playback, to pause, reverse or speed it. If it has none, it gets one."""
        return clocks.playback_of(self._store, self._registry.record(entity))

    def time_of(self, entity: int) -> float:
        """An entity's own time: wrapped, but not eased."""
        row = clocks.clock_row(self._store, self._evaluated(entity))
        return float(self._view.clocks.local[row])

    # Directing

    def tween(
        self, entity: Any, attribute: Any, to: Any = None, duration: float = 1.0, **options: Any
    ) -> None:
        """Begin a Tween now, of an entity or any object. It takes over from earlier ones."""
        moves.begin_tween(self._pipeline, Tween(entity, attribute, to, duration, **options))

    def play(self, timeline: Timeline | Tween, *components: object, name: str | None = None) -> int:
        """Begin a timeline now. The entity returned has its clock, and gets `components`."""
        return moves.play(self._pipeline, timeline, components, name)

    def cross_fade(
        self,
        entity: int,
        clip: Clip | int | str | KeyframeTrack,
        duration: float = 0.3,
        *,
        wrap: str | None = None,
        speed: float = 1.0,
    ) -> None:
        """Fade from what an entity's clip, track or Blend plays into `clip`, which starts now.

        It plays at `speed` times the entity's, and wraps by `wrap` or else as the entity does.
        """
        fades.cross_fade(self._pipeline, self._registry.record(entity), clip, duration, wrap, speed)

    def set_parameters(self, entities: int | Iterable[int], /, **values: ArrayLike) -> None:
        """Set parameters of state machines: one value for all the entities, or one for each."""
        machines.set_parameters(self._pipeline, self._registry.select(entities), values)

    def trigger(self, entities: int | Iterable[int], name: str) -> None:
        """Take each state machine's transition for a trigger, if its present state has one."""
        machines.trigger(self._pipeline, self._registry.select(entities), name)

    def state_of(self, e: int) -> str:
        """The state that an entity's machine is in, or is fading into."""
        return machines.state_of(self._pipeline, self._registry.record(e))

    def override(self, entities: int | Iterable[int], attribute: str, values: Any) -> None:
        """Set present values over everything that animates them, until time next moves.

        It takes one entity or many, and one value for all or one for each.
        """
        overriding.override(self._pipeline, self._registry.select(entities), attribute, values)

    def on(self, kind: str, handler: Callable[[Event], object]) -> None:
        """Call `handler(event)` for each "marker", "loop", "finish" or "enter" in a tick.

        A handler of "tick" is called as each tick begins, before time moves, and gets `event.dt`.
        """
        self._dispatcher.listen(kind, handler)

    # Results

    def get(self, entity: Any, attribute: str) -> Any:
        """A copy of an attribute's present value. Transforms are relative to the parent."""
        if reading.is_derived([entity], attribute):
            return reading.derived(self._pipeline, entity, attribute)
        return self._view.value(self._evaluated(entity), attribute)

    @property
    def entities(self) -> list[int]:
        """The entities that have a place. Their order can change when the structure does."""
        self._pipeline.evaluate()
        entities: list[int] = self._nodes["entity"].tolist()
        return entities

    def world_matrices(self, entities: Iterable[int] | None = None) -> Array:
        """(n, 4, 4) float32 matrices for column vectors.

        With no argument: a read-only view, in the order of `entities`, valid until the next tick.
        """
        self._pipeline.evaluate()
        if entities is None:
            return frozen(self._nodes["world"].transpose(2, 0, 1))
        if not isinstance(entities, Iterable):
            raise EngineError(f"world_matrices takes a list of entities, such as [{entities!r}]")
        return self._view.values(list(map(self._view.record, entities)), "world")

    def sample(
        self,
        times: ArrayLike,
        attribute: str = "world",
        entities: Iterable[Any] | None = None,
    ) -> Array:
        """(times, entities, ...) float32 values of an attribute, or "world" matrices.

        `entities` may be names, and by default are `scene.entities`. The scene is left as it was,
        and no events fire.
        """
        if not isinstance(attribute, str):
            raise EngineError(f"{attribute!r} names no attribute; give entities as `entities=`")
        chosen = self.entities if entities is None else entities
        return reading.sample(
            self._pipeline, self._view, finite_array(times, "times"), attribute, chosen
        )

    def vertices(self, entity: int) -> Array:
        """(v, 3): the world positions of a shape's vertices, after morphing and skinning."""
        return world_vertices(self._view, self._evaluated(entity))

    # Routes

    def route(self, *stops: object) -> None:
        """Send each stop's output to the next, as in `route(sensor, interpolator, (e, "scale"))`.

        A stop is a sensor, an interpolator, a Curve or a function of the fraction, alone or paired
        with a field's name; or an entity paired with an attribute's.
        """
        self._routes.connect(stops)

    def send(self, node: object, field: str, value: object) -> None:
        """Send an event now to an input of a routed sensor or interpolator."""
        self._routes.send(node, field, value)

    def click(self, entity: int | None) -> None:
        """Act as if an entity were clicked, firing the nearest TouchSensors at or above it."""
        self._pipeline.evaluate()
        self._routes.point(entity, clicking=True)

    def hover(self, entity: int | None) -> None:
        """Act as if the pointer had moved onto an entity, or with None, off all of them."""
        self._pipeline.evaluate()
        self._routes.point(entity, clicking=False)

    # Input

    def on_key(self, key: str, handler: Callable[[], object], release: bool = False) -> None:
        """Call `handler()` when a key such as "b", "space" or "shift" is pressed, or released."""
        self._view.keyboard.listen(key, handler, release)

    def press(self, key: str) -> bool:
        """Act as if a key were pressed, and hold it. Returns whether a handler was called."""
        return self._view.keyboard.press(key)

    def release(self, key: str) -> bool:
        """Let go of a key, if it is held. Returns whether a handler was called."""
        return self._view.keyboard.release(key)

    def held(self, key: str) -> bool:
        """Whether a key, or a button such as "mouse_left", is down."""
        return self._view.keyboard.held(key)

    @property
    def pointer(self) -> tuple[float, float] | None:
        """Its place, from (0, 0) at the picture's top left to (1, 1); None if it is elsewhere."""
        return self._view.pointer.place

    @pointer.setter
    def pointer(self, place: tuple[float, float] | None) -> None:
        self._view.pointer.move(place)

    def pointer_ray(self) -> Ray | None:
        """The line of sight under the pointer, with `origin`, `direction` and `ground(height)`."""
        from engine.rendering.picking import pointer_ray

        return pointer_ray(self._view)

    # Viewing

    @property
    def camera(self) -> int | None:
        """The entity looked through: the one assigned here, or else the first with a Camera."""
        self._pipeline.evaluate()
        return None if (camera := self._view.camera) is None else camera.entity

    @camera.setter
    def camera(self, entity: int) -> None:
        if Camera not in (record := self._registry.record(entity)).parts:
            raise EngineError(f"{self._view.describe(entity)} has no Camera")
        self._store.camera = record

    @property
    def caption(self) -> str:
        """Text shown in a corner of the picture and in the window's title."""
        return self._store.caption

    @caption.setter
    def caption(self, text: str) -> None:
        self._store.caption = str(text)

    @property
    def background(self) -> Any:
        """The colour behind everything."""
        return self._store.background

    @background.setter
    def background(self, color: Any) -> None:
        self._store.background = as_color(color, "background")

    @property
    def reference_height(self) -> float | None:
        """If set, sizes in pixels are for a picture this high, and scale with any other."""
        return self._store.reference_height

    @reference_height.setter
    def reference_height(self, pixels: float | None) -> None:
        self._store.reference_height = optional(positive)(pixels, "reference_height")
