"""The standard workloads, for the engine and for the reference loop."""

import numpy as np
from scipy.spatial.transform import Rotation

import engine
from engine import (
    Asset,
    BSpline,
    Curve,
    Easing,
    KeyframeTrack,
    Playback,
    Scene,
    SplinePath,
    Transform,
)
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from scenes.spline_ball import POINTS
from tests import reference

DT = 1 / 60
PATH_POINTS = [(x, y, 0) for x, y in POINTS]


def track_keys(count, keys=16, duration=5.0):
    """Each attribute's uneven (count, keys) times and its values, and each entity's phase."""
    random = np.random.default_rng(0)
    rotations = random.normal(size=(count, keys, 4))
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    values = {
        "translation": random.uniform(-10, 10, (count, keys, 3)),
        "rotation": rotations,
        "scale": random.uniform(0.5, 2, (count, keys, 3)),
    }
    curves = {}
    for name in values:
        times = np.cumsum(random.uniform(0.2, 1.8, (count, keys)), axis=1)
        times -= times[:, :1]
        curves[name] = times / times[:, -1:] * duration, values[name]
    return curves, random.uniform(0, duration, count)


def spawn_one_by_one(scene, curves, phases):
    for i, phase in enumerate(phases):
        track = {name: Curve(t[i], v[i]) for name, (t, v) in curves.items()}
        scene.spawn(KeyframeTrack(**track), Playback("loop", offset=phase))
    scene.tick(0)
    return scene


def spawn_in_bulk(scene, curves, phases):
    scene.spawn_many(len(phases), Playback("loop"), track=curves, offset=phases)
    scene.tick(0)
    return scene


def tracks(count, interpolation="linear", kernels=None, **shape):
    curves, phases = track_keys(count, **shape)
    scene = Scene(kernels=kernels)
    track = {name: (*curves.pop(name), interpolation) for name in list(curves)}
    scene.spawn_many(count, Playback("loop"), track=track, offset=phases)
    del track
    scene.tick(0)
    return scene


def reference_tracks(count, only=slice(None), **shape):
    curves, phases = track_keys(count, **shape)
    return [
        reference.Entity(
            {
                name: reference.Attribute(
                    t[i].tolist(),
                    v[i].tolist(),
                    reference.slerp if name == "rotation" else reference.lerp,
                )
                for name, (t, v) in curves.items()
            },
            wrap="loop",
            offset=float(phases[i]),
        )
        for i in range(count)[only]
    ]


def path_phases(count):
    return np.random.default_rng(0).uniform(0, 5, count)


def paths(count):
    scene, path, easing = Scene(), SplinePath(BSpline(PATH_POINTS), 5.0), Easing("sinusoidal")
    scene.spawn_many(count, path, easing, Playback("loop"), offset=path_phases(count))
    scene.tick(0)
    return scene


def reference_paths(count, only=slice(None)):
    path = reference.Path(PATH_POINTS)
    return [
        reference.Entity(
            path=path, path_duration=5.0, ease=reference.sinusoidal, wrap="loop", offset=phase
        )
        for phase in path_phases(count)[only].tolist()
    ]


def tick(scene):
    scene.tick(DT)
    return scene.world_matrices()


def assert_matches(scene, fresh_references, only=slice(None)):
    """The scene's entities, in the order spawned, are where the reference loop puts them."""
    expected = reference.tick(fresh_references, scene.time)
    np.testing.assert_allclose(
        scene.world_matrices(sorted(scene.entities)[only]), expected, atol=2e-4
    )


CROWD_PARENTS = [None] + [
    0 if link == 0 else 9 * chain + link for chain in range(7) for link in range(9)
]
CROWD_TIMES = np.linspace(0, 2, 61)
BONE = (0.0, 0.1, 0.0)


def crowd_keys(seed=0):
    """(64, 61, 4) rotations of a root and seven chains of nine, and the root's (61, 3) route."""
    random = np.random.default_rng(seed)
    swing = np.sin(np.pi * CROWD_TIMES[:, None] + random.uniform(0, 6, (64, 1, 3)))
    rotations = Rotation.from_rotvec(0.5 * swing.reshape(-1, 3)).as_quat().reshape(64, 61, 4)
    return rotations, swing[0]


def crowd_asset():
    clips = []
    for seed in range(2):
        rotations, route = crowd_keys(seed)
        channels = [Channel(j, "rotation", Curve(CROWD_TIMES, q)) for j, q in enumerate(rotations)]
        clips.append(
            Clip(f"clip {seed}", [*channels, Channel(0, "translation", Curve(CROWD_TIMES, route))])
        )
    nodes = [Node(f"j{j}", parent, (Transform(BONE),)) for j, parent in enumerate(CROWD_PARENTS)]
    return Asset("character", tuple(nodes), tuple(clips))


def crowd_phases(count):
    return np.random.default_rng(0).uniform(0, 2, count)


def crowd(count, *components):
    scene, asset = Scene(), crowd_asset()
    for phase in crowd_phases(count):
        scene.place(asset, Playback("loop", offset=phase), *components)
    scene.tick(0)
    return scene


def reference_character(phase, seed=0):
    (rotations, route), joints = crowd_keys(seed), []
    for keys, parent in zip(rotations.tolist(), CROWD_PARENTS, strict=True):
        attributes = {"rotation": reference.Attribute(CROWD_TIMES, keys, reference.slerp)}
        if parent is None:
            attributes["translation"] = reference.Attribute(CROWD_TIMES, route.tolist())
        above = None if parent is None else joints[parent]
        joints.append(reference.Entity(attributes, parent=above, wrap="loop", offset=phase))
        joints[-1].values["translation"] = BONE
    return joints


def limb_keys(count):
    """(count, 3) places of limbs, the (count, 5, 3) loops of their targets over 2 s, and phases."""
    random = np.random.default_rng(0)
    roots, loops = random.uniform(-5, 5, (count, 3)), random.uniform(0.55, 1, (count, 5, 3))
    loops[:, -1] = loops[:, 0]
    return roots, roots[:, None] + loops, random.uniform(0, 2, count)


def limbs(count):
    """Two bones of length 1, at rest in a right angle, that reach for a moving target."""
    scene, (roots, loops, phases) = Scene(), limb_keys(count)
    track = {"translation": (np.linspace(0, 2, 5), loops)}
    targets = scene.spawn_many(count, Playback("loop"), track=track, offset=phases)
    joints = scene.spawn_many(count, translation=roots)
    joints = [scene.spawn(Transform((0, 1, 0)), engine.Parent(each)) for each in joints]
    for joint, target in zip(joints, targets, strict=True):
        # The first release, which also runs this file, has no IK to import.
        scene.spawn(Transform((1, 0, 0)), engine.Parent(joint), engine.IK(target))
    scene.tick(0)
    return scene


def animal_asset():
    """26 nodes with three clips, of the build of Khronos's fox: 20 joints turn, and one moves.

    Two joints swing so widely that some fades meet opposite rotations, and need correcting.
    """
    random, clips = np.random.default_rng(0), []
    parents = [None, 0, 1, 2, 3, 4, 5, 4, 7, 8, 4, 10, 11, 2, 13, 14, 2, 16, 17, 18, 2, 20, 21, 22]
    for number, (keys, reach) in enumerate([(83, 0.3), (18, 1.55), (25, 1.7)]):
        times, reaches = np.arange(keys) / 24, np.full((20, 1, 3), 0.25)
        reaches[[7, 10]] = reach, 0, 0
        cycle = np.linspace(0, 2 * np.pi, keys)[:, None]
        swing = reaches * np.sin(cycle + random.uniform(0, 6, (20, 1, 3)))
        rotations = Rotation.from_rotvec(swing.reshape(-1, 3)).as_quat().reshape(20, keys, 4)
        channels = [Channel(j, "rotation", Curve(times, q)) for j, q in enumerate(rotations, 2)]
        clips.append(
            Clip(f"clip {number}", [*channels, Channel(2, "translation", Curve(times, swing[0]))])
        )
    nodes = [
        Node(f"j{j}", above, (Transform(BONE),)) for j, above in enumerate([*parents, None, 0])
    ]
    return Asset("animal", tuple(nodes), tuple(clips))
