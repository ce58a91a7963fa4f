import gc
import pickle
import weakref
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import NamedTuple

import esper
import numpy as np
import pygame
import pytest
from pygame import Color, Rect, Vector2

from engine import (
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Layer,
    Playback,
    Scene,
    StateMachine,
    Timeline,
    Transform,
    Tween,
)
from engine.storage.channels import Channels
from engine.storage.fields import FieldTable


class Sprite(pygame.sprite.Sprite):
    def __init__(self, **fields):
        super().__init__()
        self.rect, self.x = Rect(0, 0, 10, 10), 0.0
        vars(self).update(fields)


class Slot(NamedTuple):
    count: int
    weight: float


@dataclass
class Health:
    points: float = 100
    lives: int = 0
    bar: Rect = field(default_factory=lambda: Rect(0, 0, 10, 10))


@pytest.mark.parametrize(
    ("first", "last", "quarter"),
    [
        (0, 7, 2),
        (0, 0.5, 0.125),
        (0.0, 1, 0.25),
        (False, True, False),
        (2**40, 2**40 + 4, 2**40 + 1),
        (np.float32(0), 1, np.float32(0.25)),
        ((0, 0), (7, -7), (2, -2)),
        ([0.0, 1], [1, 5], [0.25, 2]),
        ([(0, 0), (4, 4)], [(4, 4), (0, 0)], [(1, 1), (3, 3)]),
        (Slot(0, 0), Slot(7, 1), Slot(2, 0.25)),
        (Vector2(0, 0), Vector2(1, 2), Vector2(0.25, 0.5)),
        (Rect(0, 0, 4, 4), Rect(7, 0, 8, 8), Rect(2, 0, 5, 5)),
        (Color(0, 0, 0, 255), "red", Color(64, 0, 0, 255)),
        (Color(0, 0, 0, 9), (8, 0, 4), Color(2, 0, 1, 9)),
        ((0, 0, 0), "blue", (0, 0, 64)),
        (np.zeros((2, 2), np.uint8), np.full((2, 2), 7), np.full((2, 2), 2, np.uint8)),
    ],
)
@pytest.mark.parametrize("name", ["value", "rotation"])
def test_a_field_keeps_its_type(name, first, last, quarter):
    scene, sprite = Scene(), Sprite(**{name: first})
    scene.tween(sprite, name, last)
    scene.tick(0.25)
    assert repr(getattr(sprite, name)) == repr(quarter)


def test_paths_lead_through_keys_indices_tuples_and_copies():
    class Body:
        _at = Vector2()
        at = property(lambda self: self._at.copy(), lambda self, at: setattr(self, "_at", at))

    scene, sprite = Scene(), Sprite(stats={"hp": 0}, slots=[Slot(0, 0.0)], body=Body(), pair=(0, 0))
    for path in ("stats.hp", "slots.0.count", "body.at.y", "pair.1", "rect.left"):
        scene.tween(sprite, path, 8)
    scene.tick(0.5)
    assert (sprite.stats, sprite.slots, sprite.pair) == ({"hp": 4}, [Slot(4, 0)], (0, 4))
    assert (sprite.body.at, sprite.rect.x, scene.entities) == ((0, 4), 4, [])


def test_an_overshoot_stays_within_a_colours_range_and_the_end_is_exact():
    scene, sprite = Scene(), Sprite(color=Color("black"), tint=Color("black"), x=0.7)
    for path, to in (("color", "white"), ("tint.r", 255), ("x", 0.1)):
        scene.tween(sprite, path, to, easing="back-out")
    scene.tick(0.7)
    assert (sprite.color, sprite.tint) == (Color("white"), Color("red"))
    scene.tick(0.3)
    assert sprite.x == 0.1


def test_tweens_tracks_and_timelines_reach_components_and_objects():
    scene, health, sprites = Scene(), Health(), [Sprite() for _ in range(3)]
    ramp = Curve([0, 1], [0, 7])
    track = KeyframeTrack({(Health, "bar.x"): ramp})
    entity = scene.spawn(health, pickle.loads(pickle.dumps(track)))
    scene.tween(entity, "Health.points", 99)
    scene.play(Tween(entity, (Health, "lives"), 7.2))
    scene.play(Timeline((sprites[0], KeyframeTrack({"rect.x": ramp}))))
    scene.spawn(KeyframeTrack({(each, "rect.x"): ramp for each in sprites[1:]}))
    scene.tick(0.25)
    assert (health.points, health.lives, health.bar.x) == (99.75, 2, 2)
    assert [each.rect.x for each in sprites] == [2, 2, 2]
    assert scene.sample([0, 1], "rect.x", sprites[:1]).tolist() == [[0], [7]]
    assert scene.get(sprites[0], "rect.x") == sprites[0].rect.x == 2


def test_the_engines_components_are_objects_too():
    scene, transform = Scene(), Transform()
    entity = scene.spawn(transform)
    scene.tween(transform, "translation", (4, 0, 0))
    assert scene.sample([0.25, 2], "translation", [entity])[:, 0, 0].tolist() == [1, 4]
    scene.tick(0.5)
    assert transform.translation[0] == scene.world_matrices()[0, 0, 3] == 2


@pytest.mark.parametrize("begin", [Scene.tween, lambda scene, *a: scene.play(Tween(*a))])
def test_an_assignment_after_the_end_stands_through_ticks_and_looks(begin):
    scene, sprite = Scene(), Sprite(at=Vector2())
    begin(scene, sprite, "at", (8, 0))
    scene.tick(1)
    sprite.at.y = 5
    mine = sprite.at
    scene.tick(1)
    assert not scene._store[FieldTable].active
    assert not scene._store[Channels].banks
    scene.sample([0, 0.5])
    scene.seek(0.5)
    assert sprite.at == (4, 0)
    scene.seek(2)
    assert sprite.at is mine
    begin(scene, sprite, "at", (8, 7))
    scene.tick(0.5)
    assert sprite.at == (8, 6)
    scene.seek(0)
    scene.tick(1.5)
    assert sprite.at == (8, 0)


def test_fields_that_overlap_scrub_together():
    scene, sprite = Scene(), Sprite()
    scene.tween(sprite, "rect.x", 10)
    scene.tick(2)
    scene.tween(sprite, "rect.center", (35, 25))
    scene.tick(2)
    for time, corner in [(1.5, (10, 0)), (4, (30, 20)), (0.5, (5, 0)), (2.5, (20, 10))] * 2:
        scene.seek(time)
        assert sprite.rect.topleft == corner


def test_tweens_and_timelines_take_turns():
    scene, sprite = Scene(), Sprite()
    for number in range(4):
        scene.play(Tween(sprite, "x", by=2)) if number % 2 else scene.tween(sprite, "x", by=2)
        scene.tick(1)
    times = np.arange(0, 4.5, 0.5)
    assert scene.sample(times, "x", [sprite]).ravel().tolist() == (2 * times).tolist()


@pytest.mark.parametrize("make", [Sprite, lambda **fields: SimpleNamespace(x=0.0, **fields)])
def test_finished_tweens_let_their_objects_go(make):
    def fire():
        thing = make(picture=Sprite())
        scene.tween(thing, "x", 1, 0.1, on_finish=lambda: calls.append(thing.x))
        return weakref.ref(thing.picture)

    calls = []
    with Scene() as scene:
        pictures = []
        for _ in range(50):
            pictures.append(fire())
            scene.tick(0.05)
        for _ in range(3):
            scene.tick(1)
            gc.collect(0)
        assert calls == [1] * 50
        assert not any(picture() for picture in pictures)
        assert list(esper.get_entities()) == []
        scene.seek(0)


def test_a_finished_timeline_lets_its_sprite_go():
    scene, sprite = Scene(), Sprite()
    scene.play(Tween(sprite, "x", 1, on_finish=sprite.kill))
    scene.tick(2)
    sprite = weakref.ref(sprite)
    assert sprite() is None
    scene.seek(0)
    scene.tick(2)


def test_on_finish_sees_the_end_and_is_not_called_by_seeks_or_after_a_takeover():
    scene, sprite, calls = Scene(), Sprite(), []

    def go_back(event):
        calls.append((event.name, event.time, sprite.x))
        scene.tween(sprite, "x", 0)

    scene.tween(sprite, "x", 9, on_finish=lambda: calls.append("taken over"))
    scene.tween(sprite, "x", 4, on_finish=go_back)
    scene.seek(5)
    scene.seek(0)
    scene.tick(1.25)
    assert (calls, sprite.x) == ([("x", 1, 4)], 3)


@pytest.mark.parametrize(
    ("options", "wrap", "times"),
    [
        ({"repeats": 3}, "clamp", [1, 2, 3]),
        ({"pingpong": True}, "loop", [1, 3]),
        ({}, "pingpong", [1, 3]),
    ],
)
def test_a_timeline_calls_on_finish_in_each_forward_pass(options, wrap, times):
    scene, calls = Scene(), []
    scene.on("marker", calls.append)
    tween = Tween(scene.spawn(Transform()), "scale", 2, on_finish=lambda e: calls.append(e.time))
    scene.play(Timeline(tween, **options), Playback(wrap))
    scene.tick(4.5)
    assert calls == times


@pytest.mark.parametrize(
    ("target", "path", "options", "message"),
    [
        (Sprite(), "rect.centre", {}, "did you mean 'center'"),
        (Sprite(), "rect.center", {}, "shapes"),
        (Sprite(name="a"), "name", {}, "not numbers"),
        (Slot(0, 0), "count", {}, "read-only"),
        (Sprite(), "x", {"on_finish": 3}, "on_finish must be"),
        (Playback(), "speed", {}, "time alone"),
        (Sprite, "x", {}, "is a class"),
        (1, "points", {}, "write 'Health.points'"),
        (1, (Sprite, "x"), {}, "has no Sprite"),
    ],
)
def test_bad_fields_are_named(target, path, options, message):
    scene = Scene()
    scene.spawn(Health())
    with pytest.raises(EngineError, match=message):
        scene.tween(target, path, 1, **options)
    scene.tick(1)


def test_a_track_that_is_blended_warns_that_it_cannot_write_to_a_field():
    track, scene = KeyframeTrack({(Health, "points"): Curve([0, 1], [0, 1])}), Scene()
    entity = scene.spawn(Health())
    for use in (Layer, lambda x: StateMachine({"a": x}), lambda x: scene.cross_fade(entity, x)):
        with pytest.warns(EngineWarning, match=r"cannot write to Health\.points"):
            use(track)
