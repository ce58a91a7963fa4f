"""A scene: the public face of an esper world, the tables behind it and the systems that run."""

import contextlib
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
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
    """A world of entities that you can animate, play, scrub and draw.

    An entity is a whole number that stands for a set of components. Create entities with `spawn` or
    `place`, move time with `tick` or `seek`, and read results with `get` or `sample`. A pose
    depends on time alone, so playing and seeking agree. Times are in seconds, and Y is up.

    Each scene has an esper world of its own, which plain esper calls reach inside `with scene:`,
    processors and handlers. With `world`, it joins your esper world of that name instead, and your
    own `esper.process(dt)` ticks it.

    `kernels` chooses the code that evaluates it: "numpy", "compiled" or "auto". The default is the
    environment variable KEYFRAME_KERNELS, or else "auto".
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
        """Free the scene's esper world now, after which the scene cannot be used.

        This is needed only if a processor, a component or an `on_finish` of yours refers to the
        scene, or to leave a world that the scene joined. Such a world keeps its entities and loses
        only the scene's processors.
        """
        if not self._world.owned:
            for system in self._pipeline.systems:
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
        """The kind of code that evaluates the scene now: "numpy" or "compiled"."""
        return self._store.kernels.kind

    # Structure

    def spawn(self, *components: object, name: str | None = None) -> int:
        """Create an entity with these components, and return its number.

        It can have one component of each type, including types of your own. `name` is what `find`
        looks for, and need not be unique.
        """
        return spawning.spawn(self._registry, components, name)

    def spawn_many(
        self,
        count: int,
        *components: object,
        track: Mapping[str, tuple[Any, ...]] | None = None,
        **fields: Any,
    ) -> list[int]:
        """Create `count` entities at once from arrays, and return their numbers.

        They all share `components`. Each other keyword names a field of a component, such as
        `translation`, `color` or `offset`, and gives one value for each entity.

        `track` animates them. It maps attributes to `(times, values)` or
        `(times, values, interpolation)`, with values of shape (count, keys, ...) and times of shape
        (keys,) or (count, keys).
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
        """Add an asset to the scene under a new root entity, and return that root.

        The root gets `components` and `name`. Its Transform moves the whole asset, and its Playback
        and Easing govern the clip. `clip` is the name or number of one of the asset's clips, any
        other Clip, which is retargeted to fit, or None for the rest pose. By default the first clip
        plays.

        A Clip in place of the asset is drawn as its bones.
        """
        return spawning.place(self._registry, asset, components, clip, name)

    def despawn(self, entity: int) -> None:
        """Delete an entity and all its descendants."""
        registry = self._registry
        registry.delete(registry.record(entity).entity)

    def add(self, entity: int, component: object) -> None:
        """Give an entity a component, in place of any that it has of the same type.

        A shape replaces any other shape, and a light any other light. Adding a track, a path or a
        Playback restarts the entity's clock.
        """
        spawning.add(self._store, self._registry.record(entity), component)

    def remove(self, entity: int, component_type: type) -> None:
        """Remove an entity's component of this type. Whatever it animated goes back to rest.

        Raises EngineError if the entity has no such component.
        """
        spawning.remove(self._store, self._registry.record(entity), component_type)

    def find(self, name: str, under: int | None = None) -> int:
        """Return the first entity with this name, or raise EngineError if there is none.

        With `under`, only the descendants of that entity are searched, which tells apart the joints
        of two placed characters.
        """
        return self._registry.find(name, under)

    def name_of(self, e: int) -> str | None:
        """Return an entity's name, or None if it has none."""
        return self._registry.name_of(e)

    def parent_of(self, e: int) -> int | None:
        """Return an entity's parent, or None if it has none.

        The parent of a placed asset's top nodes is the root that `place` returned.
        """
        parts = self._registry.record(e).parts
        link = parts.get(Parent) or parts.get(Member)
        return None if link is None else int(link.entity)

    def children_of(self, e: int) -> list[int]:
        """Return an entity's children, in the order in which they were created."""
        registry = self._registry
        return sorted(registry.children.get(registry.record(e).entity, ()))

    # Time

    @property
    def time(self) -> float:
        """The scene's present time in seconds. Move it with `tick` or `seek`."""
        return self._store.time

    @property
    def duration(self) -> float:
        """The time in seconds by which everything has finished, or has looped once."""
        return float(self._view.spans()[0].max(initial=0.0))

    def tick(self, dt: float) -> None:
        """Advance the scene by `dt` seconds, firing events and running every processor.

        Time moves by `dt` times `speed`, or not at all while `paused`. A negative `dt` plays
        backwards.
        """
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
        """Jump to a time in seconds, without firing events or running your processors.

        With `entity`, only that entity's clock jumps, and `time` may then be the name of one of its
        markers or of a timeline's label.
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
        """The factor by which each tick's `dt` is multiplied. A negative one plays backwards."""
        return self._store.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._store.speed = finite(speed, "the scene's speed")

    @property
    def paused(self) -> bool:
        """Whether time stands still. Ticks still run the processors, and `seek` still works."""
        return self._store.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._store.paused = flag(paused, "paused")

    def playback(self, entity: int) -> Playback:
        """Return an entity's Playback, whose fields pause, reverse or speed up that entity alone.

        An entity that has none is given one, without restarting its clock.
        """
        return clocks.playback_of(self._store, self._registry.record(entity))

    def time_of(self, entity: int) -> float:
        """Return the time on an entity's own clock, in seconds, after looping and before easing.

        Raises EngineError if the entity plays nothing, and so has no clock.
        """
        row = clocks.clock_row(self._store, self._evaluated(entity))
        return float(self._view.clocks.local[row])

    # Directing

    def tween(
        self, entity: Any, attribute: Any, to: Any = None, duration: float = 1.0, **options: Any
    ) -> None:
        """Start moving an attribute from its present value `to` another, over `duration` seconds.

        `entity` may also be any Python object, with a dotted path to one of its fields as
        `attribute`. `options` are those of Tween: `from_`, `by`, `delay`, `easing`, `space` and
        `on_finish`. A new tween takes over from any earlier one of the same attribute.
        """
        moves.begin_tween(self._pipeline, Tween(entity, attribute, to, duration, **options))

    def play(self, timeline: Timeline | Tween, *components: object, name: str | None = None) -> int:
        """Start a Timeline or a Tween now, and return a new entity that holds its clock.

        That entity gets `components`, such as `Playback("loop")`, and `name`. Pass it to `playback`
        or `seek` to control the timeline, and despawn it to undo the timeline.
        """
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
        """Fade from what an entity plays into `clip`, which starts now, over `duration` seconds.

        On the root of a placed asset, `clip` is a Clip, or the name or number of one of the
        asset's. On any entity it may be a KeyframeTrack. It plays at `speed` times the entity's own
        speed. `wrap` is "clamp", "loop" or "pingpong", and by default is the entity's own.
        """
        fades.cross_fade(self._pipeline, self._registry.record(entity), clip, duration, wrap, speed)

    def set_parameters(self, entities: int | Iterable[int], /, **values: ArrayLike) -> None:
        """Set parameters of state machines by name, as in `set_parameters(hero, speed=2)`.

        `entities` is one entity or many. Each value is one number for them all, or one for each.
        Transitions whose tests now hold are taken at once.
        """
        machines.set_parameters(self._pipeline, self._registry.select(entities), values)

    def trigger(self, entities: int | Iterable[int], name: str) -> None:
        """Pull the named trigger of the state machine of one entity, or of many.

        Each takes the transition that waits for that trigger. If its present state has none,
        nothing happens.
        """
        machines.trigger(self._pipeline, self._registry.select(entities), name)

    def state_of(self, e: int) -> str:
        """Return the name of the state that an entity's StateMachine is in, or is fading into."""
        return machines.state_of(self._pipeline, self._registry.record(e))

    def override(self, entities: int | Iterable[int], attribute: str, values: Any) -> None:
        """Set an attribute by hand, over everything that animates it, until time next moves.

        `entities` is one entity or many, by number or by name. `values` is one value for them all,
        or one for each. The components keep their own values.
        """
        overriding.override(self._pipeline, self._registry.select(entities), attribute, values)

    def on(self, kind: str, handler: Callable[[Event], object]) -> None:
        """Call `handler(event)` with an Event whenever something of this kind happens in a tick.

        - "marker": a clock crosses a marker or a timeline's label.
        - "loop": a clock begins another pass.
        - "finish": a clock or a tween reaches its end.
        - "enter": a state machine enters a state.
        - "tick": a tick begins, before time moves. `event.dt` is the tick's `dt`.
        """
        self._dispatcher.listen(kind, handler)

    # Results

    def get(self, entity: Any, attribute: str) -> Any:
        """Return a copy of an attribute's present, animated value, as a number or an array.

        `attribute` is a name such as "translation", "euler_degrees" or "opacity". Transforms are
        relative to the parent; `world_matrices` gives them in the world. `entity` is a number or a
        name. It may also be any Python object, with a dotted path to one of its fields.
        """
        if isinstance(entity, str):
            entity = self.find(entity)
        if reading.is_derived([entity], attribute):
            return reading.derived(self._pipeline, entity, attribute)
        return self._view.value(self._evaluated(entity), attribute)

    @property
    def entities(self) -> list[int]:
        """The entities that have a place in the world, in the order of `world_matrices()`.

        That order can change when entities or their components are added or removed.
        """
        self._pipeline.evaluate()
        entities: list[int] = self._nodes["entity"].tolist()
        return entities

    def world_matrices(self, entities: Iterable[int] | None = None) -> Array:
        """Return the world matrices of a list of entities, as an (n, 4, 4) float32 array.

        They act on column vectors, so `[:, :3, 3]` holds the positions. With no argument, the
        result covers all of `scene.entities`, and is a read-only view that the next tick
        overwrites.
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
        """Return an attribute's values at many times, as a (times, entities, ...) float32 array.

        `times` are in seconds. The default attribute, "world", gives 4 by 4 world matrices.
        `entities` are numbers or names, and by default are `scene.entities`. The scene is left as
        it was, and no events fire.
        """
        if not isinstance(attribute, str):
            raise EngineError(f"{attribute!r} names no attribute; give entities as `entities=`")
        chosen = self.entities if entities is None else entities
        return reading.sample(
            self._pipeline, self._view, finite_array(times, "times"), attribute, chosen
        )

    def vertices(self, entity: int) -> Array:
        """Return the (n, 3) world positions of an entity's vertices, morphed and skinned."""
        return world_vertices(self._view, self._evaluated(entity))

    # Routes

    def route(self, *stops: object) -> None:
        """Connect stops so that each sends its output to the next, as VRML's routes do.

        An example is `route(sensor, interpolator, (box, "scale"))`. A stop is a sensor, an
        interpolator, a Curve, a function of one number, or an `(entity, attribute)` pair. Pair any
        of the others with a field's name to choose its input or output, as in
        `(timer, "startTime")`.
        """
        self._routes.connect(stops)

    def send(self, node: object, field: str, value: object) -> None:
        """Send a value now to an input of a routed sensor or interpolator, such as "startTime"."""
        self._routes.send(node, field, value)

    def click(self, entity: int | None) -> None:
        """Act as if an entity were clicked, which fires the nearest TouchSensors at or above it.

        None stands for a click on nothing.
        """
        self._pipeline.evaluate()
        self._routes.point(entity, clicking=True)

    def hover(self, entity: int | None) -> None:
        """Act as if the pointer had moved onto an entity, or with None, off all of them.

        The TouchSensors that it enters and leaves send `isOver`.
        """
        self._pipeline.evaluate()
        self._routes.point(entity, clicking=False)

    # Input

    def on_key(self, key: str, handler: Callable[[], object], release: bool = False) -> None:
        """Call `handler()` whenever a key is pressed, or with `release=True`, when it is let go.

        `key` is a character, or a name such as "space", "left", "shift" or "mouse_left".
        """
        self._view.keyboard.listen(key, handler, release)

    def press(self, key: str) -> bool:
        """Act as if a key were pressed, and hold it until `release`.

        Returns whether any handler was called.
        """
        return self._view.keyboard.press(key)

    def release(self, key: str) -> bool:
        """Let go of a key, if it is held. Returns whether any handler was called."""
        return self._view.keyboard.release(key)

    def held(self, key: str) -> bool:
        """Return whether a key such as "a" or "space", or a button such as "mouse_left", is down.

        Once a scene has asked about a key, the viewer gives up its own use of that key.
        """
        return self._view.keyboard.held(key)

    @property
    def pointer(self) -> tuple[float, float] | None:
        """The mouse pointer's place, from (0, 0) at the picture's top left to (1, 1).

        It is None while the pointer is outside the picture. You can assign to it.
        """
        return self._view.pointer.place

    @pointer.setter
    def pointer(self, place: tuple[float, float] | None) -> None:
        self._view.pointer.move(place)

    def pointer_ray(self) -> Ray | None:
        """Return the line of sight under the pointer, or None if there is no pointer.

        The ray has an `origin` and a unit `direction` in the world. Its `ground(height=0)` gives
        the point where it meets that level plane, or None.
        """
        from engine.rendering.picking import pointer_ray

        return pointer_ray(self._view)

    # Viewing

    @property
    def camera(self) -> int | None:
        """The entity that the scene is seen through, or None if no entity has a Camera.

        It is the first that has one, unless you assign another.
        """
        self._pipeline.evaluate()
        return None if (camera := self._view.camera) is None else camera.entity

    @camera.setter
    def camera(self, entity: int) -> None:
        if Camera not in (record := self._registry.record(entity)).parts:
            raise EngineError(f"{self._view.describe(entity)} has no Camera")
        self._store.camera = record

    @property
    def caption(self) -> str:
        """The text that is shown in a corner of the picture and in the window's title."""
        return self._store.caption

    @caption.setter
    def caption(self, text: str) -> None:
        self._store.caption = str(text)

    @property
    def background(self) -> Any:
        """The colour behind everything. Assign a CSS name, "#rrggbb", or (r, g, b) from 0 to 1."""
        return self._store.background

    @background.setter
    def background(self, color: Any) -> None:
        self._store.background = as_color(color, "background")

    @property
    def reference_height(self) -> float | None:
        """The height in pixels of the picture that sizes in pixels are meant for, or None.

        When it is set, lines, points and labels scale with a picture of any other height.
        """
        return self._store.reference_height

    @reference_height.setter
    def reference_height(self, pixels: float | None) -> None:
        self._store.reference_height = optional(positive)(pixels, "reference_height")


@contextlib.contextmanager
def closed_on_error(scene: Scene) -> Iterator[None]:
    """For a scene that nobody else has yet, which one of its processors may keep alive."""
    try:
        yield
    except BaseException:
        # A scene that is still entered cannot be closed, and that must not hide the first error.
        with contextlib.suppress(EngineError):
            scene.close()
        raise
