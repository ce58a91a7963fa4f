"""One script of edits gives the same poses and events, however it is stepped and looked at."""

import os
import warnings
from dataclasses import dataclass

import esper
import numpy as np
import pytest

from engine import (
    IK,
    AnimationCurve,
    Blend,
    Box,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    Follow,
    KeyframeTrack,
    Layer,
    LookAt,
    Markers,
    Material,
    Parent,
    Playback,
    Polyline,
    PositionInterpolator,
    Scene,
    Sphere,
    SplinePath,
    Timeline,
    TimeSensor,
    TouchSensor,
    Transform,
    Tween,
)
from engine.view import view_of
from tests.seeds import seeds
from tests.systems.test_blending import ASSET

SEEDS = int(os.environ.get("PROMISE_SEEDS", "40"))
PATH = SplinePath(Polyline([(0, 0), (1, 2), (3, 0)]), 2, orient=True)
WIDTHS = {"translation": 3, "scale": 3, "color": 3, "heat": 2, "rotation": 4}
REMOVABLE = [KeyframeTrack, SplinePath, Playback, Transform, Box, Blend, Markers, LookAt, Easing]
CLIPS = ["walk", "run", "wave"]


class Script:
    """Its choices come from the seed alone, and never from what a read returns."""

    rounds = 14

    def __init__(self, seed, scene):
        self.random, self.scene = np.random.default_rng(seed), scene
        self.entities, self.joints, self.doomed = [scene.spawn(Box())], {}, set()
        self.subject, self.gait, self.stream = self.entities[0], None, AnimationCurve()
        self.log, self.reactions = [], 0

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def value(self, name):
        return 0.2 + 0.8 * self.random.random(WIDTHS[name])

    def alive(self, entities):
        return [e for e in entities if esper.entity_exists(e) and e not in self.doomed]

    def entity(self):
        """Edits in a row often reach one entity, since that is where they interfere."""
        if self.random.random() < 0.35 or not self.alive([self.subject]):
            joints = [joint for each in self.joints.values() for joint in each[:2]]
            self.subject = self.pick(self.alive(self.entities + joints) or [self.spawn(Box())])
        return self.subject

    def spawn(self, *components):
        self.entities.append(self.scene.spawn(*components))
        return self.entities[-1]

    def track(self):
        names = [name for name in WIDTHS if self.random.random() < 0.4] or ["translation"]
        times = [0, self.random.uniform(0.3, 1.5)]
        return KeyframeTrack({n: Curve(times, [self.value(n), self.value(n)]) for n in names})

    def playback(self):
        options = {"speed": self.pick([1, 1, -1, 2]), "offset": self.pick([0, 0, 0.3])}
        options["start"] = self.pick([None, None, None, 0, self.scene.time + 0.21])
        wrap = self.pick(["clamp", "loop", "pingpong"])
        return Playback(wrap, repeats=self.pick([None, 2]), **options)

    def blend(self):
        self.gait = Layer({0: self.track(), 1: self.track()}, at=0.5)
        ramp = Layer(self.track(), Curve([0, 1], [0, 1]))
        return Blend(self.pick([self.gait, ramp]), Layer(self.track(), 0.5, additive=True))

    def component(self):
        others = self.alive(self.entities) or [self.spawn(Box())]
        makers = [
            *(self.track, self.track, self.playback, self.blend, Box, Material, lambda: PATH),
            lambda: Transform(self.random.random(3), scale=self.pick([1, (1, 2, -1)])),
            lambda: Easing(self.pick(["back-out", "sinusoidal"])),
            lambda: Markers([(0, "start"), (0.3, "middle"), (0.57, "late")]),
            lambda: LookAt(self.pick([(5, 6, 7), self.pick(others), max(self.entities) + 1])),
            lambda: KeyframeTrack(translation=self.stream),
        ]
        return self.pick(makers)()

    def tween(self, entity):
        name = self.pick(list(WIDTHS))
        options = {self.pick(["to", "to", "by", "from_"]): self.value(name)}
        options |= {"duration": self.pick([0, 0.31, 0.93]), "delay": self.pick([0, 0, 0.27])}
        return (entity, name), options

    def edit(self):
        scene, entity = self.scene, self.entity()
        edits = [
            *[lambda: scene.add(entity, self.component())] * 3,
            *[lambda: self.control(scene.playback(entity))] * 3,
            *[lambda: self.plainly(entity)] * 4,
            *[lambda: self.begin_tween(entity)] * 3,
            *[lambda: self.fade(entity)] * 2,
            *[lambda: self.play(entity)] * 2,
            lambda: self.spawn(self.component(), Sphere()),
            lambda: self.place(),
            lambda: scene.add(entity, Parent(self.pick(self.alive(self.entities) or [entity]))),
            lambda: scene.remove(entity, self.pick(REMOVABLE)),
            lambda: self.random.random() < 0.5 and scene.despawn(entity),
            lambda: scene.seek(self.pick([0, 0.4]), entity),
            lambda: self.assign(entity),
            lambda: self.gait and setattr(self.gait, "at", self.random.random()),
            lambda: self.stream.add_key(0.13 * len(self.stream), self.value("translation")),
            lambda: self.route(entity),
            lambda: scene.click(entity),
        ]
        try:
            self.pick(edits)()
        except EngineError as error:
            self.log.append(("refused", str(error)[:30], None, None))

    def place(self):
        root = self.scene.place(ASSET, self.playback())
        self.entities.append(root)
        self.subject, self.joints[root] = root, [root + 1 + n for n in range(len(ASSET.nodes))]

    def begin_tween(self, entity):
        subject, options = self.tween(entity)
        self.scene.tween(*subject, **options)

    def play(self, entity):
        tweens = [Tween(*subject, **options) for subject, options in map(self.tween, [entity] * 2)]
        timeline = Timeline(self.pick([0, self.random.random() / 2]), tweens[0], "label", tweens[1])
        extras = [self.playback()] if self.random.random() < 0.3 else []
        self.entities.append(self.scene.play(timeline, *extras))

    def fade(self, entity):
        clip = self.pick(CLIPS) if entity in self.joints else self.track()
        self.scene.cross_fade(entity, clip, self.pick([0, 0.33, 1.1]))

    def control(self, playback):
        field, values = self.pick(
            [
                *[("speed", [-1, 1, 0.5, 2])] * 2,
                ("paused", [True, False]),
                ("offset", [0, 0.4]),
                ("wrap", ["clamp", "loop"]),
                ("start", [None, 0.11]),
            ]
        )
        setattr(playback, field, self.pick(values))

    def assign(self, entity):
        if (transform := esper.try_component(entity, Transform)) is not None:
            transform.translation = self.value("translation")

    def route(self, entity):
        touch, timer = TouchSensor(), TimeSensor(0.83, loop=bool(self.random.integers(2)))
        ends = [self.value("translation"), self.value("translation")]
        self.scene.add(entity, touch)
        self.scene.route(touch, (timer, "startTime"))
        self.scene.route(timer, PositionInterpolator([0, 1], ends), (entity, "translation"))

    def plainly(self, entity):
        choice, kind = self.random.random(), self.pick(REMOVABLE)
        if choice < 0.1:
            esper.delete_entity(entity, immediate=choice < 0.05)
            self.doomed.update(self.joints.get(entity, ()))
        elif choice < 0.2:
            self.entities.append(esper.create_entity(self.track()))
        elif choice < 0.55:
            esper.try_remove_component(entity, kind) if esper.has_component(entity, kind) else None
        elif not isinstance(component := self.component(), Box):
            esper.add_component(entity, component)

    def hear(self, event):
        self.log.append(tuple(event))
        if event.name in ("late", "label", "scale") and self.reactions < 12:
            self.reactions += 1
            self.edit()


class ConstraintScript(Script):
    """Half of its edits are to constraints."""

    rounds = 5

    def edit(self):
        if self.random.random() < 0.5:
            return super().edit()
        scene, entity, other = self.scene, self.entity(), self.entity()
        place, weight = self.pick([other, self.value("translation")]), self.pick([1, 1, 0.4])
        pole, smoothing = self.pick([None, (3, -2, 5)]), self.pick([0, 0, 0, 0.3])
        fading = Curve([0, 1], self.random.random(2))
        edits = [
            *[lambda: self.limb(IK(place, self.pick([1, 2, 2, 3]), pole, weight))] * 2,
            lambda: scene.add(entity, IK(place, self.pick([1, 2]), pole, weight)),
            lambda: scene.add(entity, LookAt(place, weight=weight, max_degrees=50)),
            lambda: scene.add(entity, Follow(other, (1, 2, 3), smoothing, orient=weight < 1)),
            lambda: self.spawn(Follow(other, (1, 2, 3), smoothing)),
            lambda: scene.add(entity, KeyframeTrack(weight=fading)),
            lambda: scene.tween(entity, "weight", self.random.random(), 0.6),
            lambda: scene.tween(entity, self.pick(["target", "offset"]), self.value("translation")),
            lambda: scene.remove(entity, self.pick([IK, Follow])),
        ]
        try:
            return self.pick(edits)()
        except EngineError as error:
            return self.log.append(("refused", str(error)[:30], None, None))

    def limb(self, ik):
        joint = self.spawn(self.track(), self.playback())
        for _ in range(ik.bones):
            joint = self.spawn(Transform((0, 0.6, 0), self.value("rotation")), Parent(joint))
        self.scene.add(joint, ik)
        self.subject = joint


def look(scene, random):
    """Anything that must change nothing."""
    now, choice = scene.time, random.integers(6)
    if choice == 0:
        scene.world_matrices()
    elif choice == 1:
        scene.sample(random.uniform(-1, now + 3, 2))
    elif choice == 2:
        scene.seek(random.choice([0, random.uniform(-1, now + 3)]))
        scene.seek(now)
    elif choice == 3:
        _ = scene.duration, scene.camera
    elif choice == 4 and scene.entities:
        scene.get(scene.entities[0], "rotation")


def poses(scene):
    view, entities = view_of(scene), scene.entities
    found = {(e, "world"): m for e, m in zip(entities, scene.world_matrices().copy(), strict=True)}
    for entity, record in view.records.items():
        for name in {"color", "heat"}.intersection(view.animated(record)):
            found[entity, name] = scene.get(entity, name)
    return found


def perform(seed, looking, pieces, writer=Script):
    """The poses after each round of edits, and all the events."""
    aside, seen = np.random.default_rng(seed + 1), []
    with Scene() as scene, warnings.catch_warnings():
        warnings.simplefilter("ignore", EngineWarning)
        script = writer(seed, scene)
        for kind in ("marker", "loop", "finish", "enter"):
            scene.on(kind, script.hear)
            if looking:
                scene.on(kind, lambda event: look(scene, aside))
        for _ in range(script.rounds):
            for _ in range(script.random.integers(1, 8)):
                script.edit()
                if looking:
                    look(scene, aside)
            step = script.random.uniform(0.05, 0.9) * script.pick([1, 1, 1, 1, -0.6])
            for share in np.diff([0, *np.sort(aside.random(pieces - 1)), 1]):
                scene.tick(step * share)
                if looking:
                    look(scene, aside)
            scene.tick(0)  # A handler's deferred deletion waits for the next tick.
            seen.append(poses(scene))
    return seen, script.log


def assert_nothing_changes(seed, writer):
    plain, events = perform(seed, looking=False, pieces=1, writer=writer)
    for looking, pieces in ((True, 1), (False, 5), (True, 3)):
        other, heard = perform(seed, looking, pieces, writer)
        for number, (got, expected) in enumerate(zip(other, plain, strict=True)):
            assert got.keys() == expected.keys(), (looking, pieces, number)
            for key, value in expected.items():
                where = str((looking, pieces, number, key))
                np.testing.assert_allclose(got[key], value, 1e-4, 1e-4, err_msg=where)
        assert [event[:3] for event in heard] == [event[:3] for event in events]
        times = [[event[3] or 0 for event in log] for log in (heard, events)]
        np.testing.assert_allclose(*times, atol=1e-7)


@pytest.mark.parametrize("seed", seeds(SEEDS))
def test_reads_seeks_and_step_sizes_change_nothing(seed):
    assert_nothing_changes(seed, Script)


@pytest.mark.parametrize("seed", seeds(SEEDS // 10))
def test_nor_do_they_with_constraints(seed):
    assert_nothing_changes(seed, ConstraintScript)


# The user's own objects, `on_finish`, and turns in degrees.


@dataclass
class Body:
    mass: float = 1.0
    cell: tuple = (0, 0)


class FieldScript(Script):
    def __init__(self, seed, scene):
        super().__init__(seed, scene)
        self.bodies = [Body(), Body(), Body()]
        self.carrier = scene.spawn(self.bodies[0], Transform())

    def move(self):
        target, name, value = self.pick(
            [
                (self.pick(self.bodies[1:]), "mass", self.random.random()),
                (self.pick(self.bodies[1:]), "cell", self.random.integers(0, 99, 2)),
                (self.carrier, "Body.mass", self.random.random()),
                (self.carrier, "euler_degrees", self.random.uniform(-800, 800, 3)),
            ]
        )
        options = {self.pick(["to", "to", "by", "from_"]): value, "on_finish": self.finished}
        options |= {"duration": self.pick([0, 0.31, 0.93]), "delay": self.pick([0, 0, 0.27])}
        return (target, name), options

    def edit(self):
        choice, (subject, options) = self.random.random(), self.move()
        if choice < 0.5:
            self.scene.tween(*subject, **options)
        elif choice < 0.7:
            timeline = Timeline(0.1, Tween(*subject, **options), repeats=self.pick([1, 2]))
            self.scene.play(timeline, Playback(self.pick(["clamp", "clamp", "pingpong"])))
        elif choice < 0.73:
            curve = Curve.from_function(np.sin, 0, 2, 0.01)
            self.scene.add(self.carrier, KeyframeTrack({(Body, "mass"): curve}))
            self.scene.world_matrices()  # A new track writes when the scene is next evaluated.
        else:
            self.pick(self.bodies).mass = self.random.random()

    def finished(self, event):
        self.log.append((event.name, round(event.time, 6)))
        if self.reactions < 12:
            self.reactions += 1
            self.edit()


def perform_on_fields(seed, looking, pieces):
    aside, seen, scene = np.random.default_rng(seed + 1), [], Scene()
    script = FieldScript(seed, scene)
    for _ in range(10):
        for _ in range(script.random.integers(1, 4)):
            script.edit()
            if looking:
                look(scene, aside)
        step = script.random.uniform(0.05, 0.9) * script.pick([1, 1, 1, 1, -0.6])
        for share in np.diff([0, *np.sort(aside.random(pieces - 1)), 1]):
            scene.tick(step * share)
            if looking:
                look(scene, aside)
        assert {type(x) for body in script.bodies for x in body.cell} == {int}
        fields = [x for body in script.bodies for x in (body.mass, *body.cell)]
        seen.append([*fields, *scene.world_matrices([script.carrier]).ravel()])
    return seen, script.log


@pytest.mark.parametrize("seed", seeds(SEEDS // 4))
def test_reads_seeks_and_step_sizes_change_no_field_of_the_users(seed):
    plain, calls = perform_on_fields(seed, looking=False, pieces=1)
    for looking, pieces in ((True, 1), (False, 5), (True, 3)):
        other, heard = perform_on_fields(seed, looking, pieces)
        np.testing.assert_allclose(other, plain, 1e-4, 1e-4, err_msg=str((looking, pieces)))
        assert heard == calls
