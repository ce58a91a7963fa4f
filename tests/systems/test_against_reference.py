"""The vectorised systems equal the plain loop, whatever happens to the scene."""

import esper
import numpy as np
import pytest

from engine import (
    BSpline,
    Curve,
    Easing,
    KeyframeTrack,
    Parent,
    Playback,
    Scene,
    SplinePath,
    Transform,
)
from tests import reference

EASINGS = {"linear": None, "sinusoidal": reference.sinusoidal, "parabolic": reference.parabolic}


@pytest.fixture(scope="module")
def paths():
    points = np.random.default_rng(0).uniform(-2, 2, (3, 7, 3))
    return [(BSpline(each), reference.Path(each)) for each in points]


def random_attribute(random, name):
    count = random.integers(1, 40 if random.random() < 0.2 else 6)
    times = np.sort(random.uniform(0, 3, count))
    if count > 2 and random.random() < 0.2:
        times[2] = times[1]
    width = {"rotation": 4, "heat": 1, "profile": 70}.get(name, 3)
    values = random.uniform(0.5, 1.3, (count, width)) * random.choice([-1, 1], (count, width))
    blend = reference.lerp
    if name == "rotation":
        values /= np.linalg.norm(values, axis=1, keepdims=True)
        blend = reference.slerp
    stepped = random.random() < 0.2
    return (
        Curve(times, values, "step" if stepped else "linear"),
        reference.Attribute(times, values.tolist(), reference.step if stepped else blend),
    )


def random_entity(random, paths, twins):
    names = ["translation", "rotation", "scale", "heat", "profile"]
    pairs = {name: random_attribute(random, name) for name in names if random.random() < 0.6}
    timing = {
        "wrap": str(random.choice(["clamp", "loop", "pingpong"])),
        "speed": random.uniform(0.2, 2),
        "offset": random.uniform(-1, 3),
    }
    if random.random() < 0.3:
        timing["repeats"] = int(random.integers(1, 4))
    elif random.random() < 0.3:
        timing["speed"] *= -1
    easing = str(random.choice(list(EASINGS)))
    track = KeyframeTrack(**{name: pair[0] for name, pair in pairs.items()})
    components, extras = [Transform(), track, Playback(**timing), Easing(easing)], {}
    if random.random() < 0.3:
        spline, extras["path"] = paths[random.integers(len(paths))]
        extras["path_duration"] = random.uniform(0.5, 4)
        components.append(SplinePath(spline, extras["path_duration"]))
    if twins and random.random() < 0.4:
        parent = int(random.choice(list(twins)))
        components.append(Parent(parent))
        extras["parent"] = twins[parent]
    attributes = {name: pair[1] for name, pair in pairs.items()}
    return components, reference.Entity(attributes, ease=EASINGS[easing], **timing, **extras)


def delete(scene, twins, entity, plainly):
    gone = [twins.pop(entity)]
    for other, twin in list(twins.items()):
        if twin.parent in gone:
            if plainly:
                twin.parent = None
            else:
                gone.append(twins.pop(other))
    if plainly:
        esper.delete_entity(entity)
        scene.tick(0)
    else:
        scene.despawn(entity)


@pytest.mark.parametrize("seed", range(12))
def test_random_ticks_seeks_reversals_spawns_and_deletions(seed, paths):
    random, twins = np.random.default_rng(seed), {}
    with Scene() as scene:
        for _ in range(100):
            for action in random.choice(["spawn", "delete", "reverse"], 2, p=[0.55, 0.25, 0.2]):
                plainly = random.random() < 0.5
                if action == "spawn" or not twins:
                    components, twin = random_entity(random, paths, twins)
                    twins[(esper.create_entity if plainly else scene.spawn)(*components)] = twin
                    continue
                entity = int(random.choice(list(twins)))
                if action == "delete":
                    delete(scene, twins, entity, plainly)
                elif twins[entity].wrap != "clamp" and not twins[entity].repeats:
                    esper.component_for_entity(entity, Playback).speed *= -1
                    twins[entity].speed *= -1

            before = scene.time
            if random.random() < 0.2:
                scene.seek(random.uniform(-5, 20))
            else:
                scene.tick(random.choice([1 / 60, 0.3, -0.1, 4.0, 0.0]))
            expected = reference.tick(twins.values(), scene.time - before)

            assert sorted(scene.entities) == sorted(twins)
            if twins:
                np.testing.assert_allclose(scene.world_matrices(twins), expected, 1e-4, 1e-4)
            for entity, twin in twins.items():
                for name in twin.attributes.keys() & {"heat", "profile"}:
                    assert np.abs(scene.get(entity, name) - twin.values[name]).max() < 1e-5


def test_a_large_changing_scene_takes_the_bulk_routes_to_the_same_poses(paths):
    random, twins, scene = np.random.default_rng(99), {}, Scene()
    for _ in range(3):
        for _ in range(700):
            components, twin = random_entity(random, paths, dict(list(twins.items())[:20]))
            twins[scene.spawn(*components)] = twin
        for dt in (0.01, 2.3, -7.1):
            scene.tick(dt)
            expected = reference.tick(twins.values(), dt)
            np.testing.assert_allclose(scene.world_matrices(twins), expected, 1e-4, 1e-4)
        for entity in list(twins)[20::2]:
            scene.despawn(entity)
            del twins[entity]
