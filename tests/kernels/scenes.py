"""Seeded scenes that between them reach every kernel, with values of about 1."""

import numpy as np
from scipy.spatial.transform import Rotation

from engine import (
    IK,
    Asset,
    Blend,
    BSpline,
    CatmullRom,
    Curve,
    Easing,
    KeyframeTrack,
    Layer,
    Parent,
    Playback,
    Polyline,
    RootMotion,
    Sphere,
    SplinePath,
    StateMachine,
    Timeline,
    Transform,
    Transition,
    Tween,
)
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.motion.easing_kernels import PENNER
from tests.systems.test_root_motion import stick

EASINGS = [
    *(f"{family}-{way}" for family in PENNER for way in ("in", "out", "in-out")),
    *("sinusoidal", "parabolic", "smoothstep", "smootherstep", "ease", "ease-in-out", "spring"),
]
MODES = ["linear", "step", "catmull_rom", "monotone", "natural", "auto", "clamped_auto"]
WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "color": 3, "heat": 2, "wide": 40}
ATTRIBUTES = ("color", "heat", "wide")


def pick(random, choices):
    return choices[random.integers(len(choices))]


def key_times(random, *shape):
    """Uneven, and now and then with a jump."""
    gaps = random.uniform(0.2, 1, shape) * (random.random(shape) > 0.1)
    return np.cumsum(gaps, axis=-1) - pick(random, [0, 1]) * gaps[..., :1]


def key_values(random, name, *shape):
    size = (*shape, WIDTHS[name])
    return random.normal(size=size) if name == "rotation" else random.uniform(0.3, 1, size)


def curve(random, name):
    count, options = pick(random, [1, 2, 5, 40]), {}
    if random.random() < 0.3:
        options["easing"] = pick(random, EASINGS)
    if random.random() < 0.3:
        options |= {
            side: pick(random, ["clamp", "loop", "pingpong"]) for side in ("before", "after")
        }
    if name == "color":
        options["space"] = pick(random, [None, "oklab"])
    keys = key_times(random, count), key_values(random, name, count)
    return Curve(*keys, pick(random, MODES), **options)


def timing(random):
    wrap, speed = (
        pick(random, ["clamp", "loop", "loop", "pingpong"]),
        pick(random, [1, 1, -1, 0.37]),
    )
    playback = Playback(wrap, speed, random.random(), pick(random, [None, None, 3]))
    return [playback, *([Easing(pick(random, EASINGS))] if random.random() < 0.4 else [])]


def tracks(scene, random):
    entities = []
    for _ in range(40):
        names = [name for name in WIDTHS if random.random() < 0.5]
        parts = [KeyframeTrack({name: curve(random, name) for name in names}), *timing(random)]
        if entities and random.random() < 0.5:
            parts.append(Parent(pick(random, entities)))
        entities.append(scene.spawn(Sphere(), *parts))


def stacks(scene, random):
    root = scene.spawn(Transform((0, 1, 0), (0, 1, 0, 1)))
    for count in (1, 15, 17, 1100):
        track, keys = {}, pick(random, [1, 2, 9])
        for name in ("translation", "rotation", "scale", "color"):
            times = key_times(random, *pick(random, [(count, keys), (keys,)]))
            values = key_values(random, name, count, keys).astype(pick(random, ["f4", "f8"]))
            track[name] = times, values, pick(random, ["linear", *MODES])
        parent = [Parent(root)] * pick(random, [0, 1])
        scene.spawn_many(
            count, Sphere(), *timing(random), *parent, track=track, offset=random.random(count)
        )


def paths(scene, random):
    points = random.uniform(-1, 1, (3, 7, 3))
    splines = BSpline(points[0], closed=True), CatmullRom(points[1]), Polyline(points[2])
    for spline in splines:
        for count in (1, 600):
            path = SplinePath(spline, random.uniform(1, 4), orient=spline is splines[0])
            scene.spawn_many(count, path, *timing(random), offset=random.random(count))
    scene.spawn(SplinePath(splines[0], distance=Curve([0, 3], [0, 5])), *timing(random))


def many_followers(scene, random):
    path = SplinePath(BSpline(random.uniform(-1, 1, (6, 3))), 5)
    easing, offsets = Easing(pick(random, ["sinusoidal", "back-out"])), random.uniform(0, 5, 17_000)
    scene.spawn_many(len(offsets), path, easing, Playback("loop"), offset=offsets)


def character(random, joints=9):
    clips = []
    for number, mode in enumerate(["linear", "linear", "step", "catmull_rom"]):
        times = np.linspace(0, random.uniform(0.5, 2), 8)
        turns = Rotation.from_rotvec(random.normal(0, 0.4, (joints * 8, 3))).as_quat()
        channels = [
            Channel(joint, "rotation", Curve(times, keys, mode))
            for joint, keys in enumerate(turns.reshape(joints, 8, 4))
            if joint != number + 3
        ]
        channels += [
            Channel(joint, "translation", Curve(times, random.uniform(0, 0.2, (8, 3)), mode))
            for joint in range(1 if number % 2 else 5)
        ]
        clips.append(Clip(f"clip {number}", channels, wrap="loop"))
    parents = [None, *(int(random.integers(joint)) for joint in range(1, joints))]
    nodes = [Node(f"j{j}", parent, (Transform((0, 0.1, 0)),)) for j, parent in enumerate(parents)]
    return Asset("character", tuple(nodes), tuple(clips))


def crowd(scene, random):
    asset = character(random)
    blends = [
        [],
        [Blend(Layer(0, 0.6), Layer(1, 0.4))],
        [Blend(Layer(0, 0.2), Layer(1, 0.3), Layer(3, Curve([0, 2], [0, 0.4])))],
        [Blend(Layer(0), Layer(1, 0.7, mask="j2"), Layer(3, 0.5, additive=True))],
        [Blend(Layer({0: 0, 1: 1}, at=0.3))],
    ]
    for _ in range(pick(random, [3, 300])):
        parts = *timing(random), *pick(random, blends)
        root = scene.place(asset, *parts, clip=int(random.integers(4)))
        if random.random() < 0.2:
            scene.cross_fade(root, int(random.integers(4)), 2)


def tweens(scene, random):
    entities = [scene.spawn(Sphere()) for _ in range(12)]
    moves = [
        Tween(e, name, key_values(random, name), 0.9, easing=pick(random, EASINGS))
        for e in entities
        for name in ("translation", "rotation", "color")
    ]
    scene.play(Timeline.stagger(moves, 0.1), *timing(random))
    scene.tween(entities[0], "scale", 2, 3, easing="back-out")


def chain(scene, random):
    entity = scene.spawn(Transform(center=pick(random, [(0, 0, 0), (0.1, 0.2, 0)])))
    sway = Curve.from_euler_degrees([0, 1], [(0, 0, -1), (0, 0, 1)])
    for _ in range(pick(random, [5, 70])):
        parts = Transform((0, 0.01, 0)), KeyframeTrack(rotation=sway), Parent(entity)
        entity = scene.spawn(*parts, *timing(random))


def limbs(scene, random):
    """Bent far enough, and clear enough of their poles, that rounding is not magnified."""
    sway = KeyframeTrack(rotation=Curve.from_euler_degrees([0, 1], [(0, 0, 50), (20, 0, 90)]))
    for _ in range(pick(random, [3, 40])):
        base = Transform(rotation=random.normal(size=4), scale=pick(random, [1, (1, 1, -1)]))
        joint = scene.spawn(base)
        for _ in range(pick(random, [2, 3, 4])):
            joint = scene.spawn(Transform((0, 0.4, 0)), Parent(joint), sway, *timing(random))
        target, pole = random.uniform(0.1, 0.6, 3), pick(random, [None, (-9, 9, 0)])
        scene.add(joint, IK(target, pole=pole, weight=pick(random, [1, 0.7])))
        scene.spawn(Transform((0, 0.1, 0)), Parent(joint))


def machines(scene, random):
    """Clips that turn, rise and change pace, in every wrap, with fades that cut others short."""
    asset = stick()
    machine = StateMachine(
        {
            "move": Layer({0: "walk", 1: "arc"}, at="x"),
            "lunge": Layer("lunge", speed=pick(random, [1.3, -0.6]), wrap="pingpong"),
            "climb": Layer("stairs", speed=1.7),
            "rest": Layer("arc", wrap="clamp"),
        },
        Transition("move", "lunge", "finish", 0.4),
        Transition("lunge", "climb", "finish", 0.9),
        Transition("climb", "rest", "finish", 0.3),
        x=random.random(),
    )
    for _ in range(pick(random, [1, 30])):
        pose = Transform(rotation=random.normal(size=4), scale=random.uniform(0.5, 2, 3))
        scene.place(asset, pose, machine, RootMotion(), Playback(speed=random.uniform(0.5, 2)))


def walkers(scene, random):
    """On a path, a clip that does not travel forwards is turned so that it does."""
    for clip in ("walk", "lunge", "arc"):
        path = SplinePath(Polyline(random.normal(size=(4, 3))), 3)
        scene.place(stick(), RootMotion(), path, Playback("loop"), clip=clip)


def nothing(scene, random):
    scene.despawn(scene.spawn(KeyframeTrack(translation=curve(random, "translation"))))


BUILDERS = [tracks, stacks, paths, many_followers, crowd, tweens, chain, limbs, machines]
BUILDERS += [walkers, nothing]
