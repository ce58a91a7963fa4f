"""Keyframed attributes in a hierarchy: joints turn their children, and a lamp changes colour."""

import numpy as np

from engine import (
    Box,
    Curve,
    Cylinder,
    Floor,
    KeyframeTrack,
    Material,
    Parent,
    Playback,
    Scene,
    Sphere,
    Transform,
)  # fmt: skip

TIMES = [0, 1.5, 2.5, 4.5, 6]


def turns(axis: tuple[float, float, float], degrees: list[float]) -> Curve:
    return Curve.from_euler_degrees(TIMES, np.outer(degrees, axis), "clamped_auto")


def build(scene: Scene) -> None:
    loop = Playback(wrap="loop")
    scene.spawn(Cylinder(1.6, 0.2), Material(color="slategray"), Transform((0, -0.1, 0)))
    scene.spawn(Floor(), Transform((0, -0.2, 0)))
    swivel = KeyframeTrack(rotation=turns((0, 1, 0), [0, 90, 90, -60, 0]))
    joint = scene.spawn(Cylinder(0.7, 0.6), Material(color="dimgray"), swivel, loop, name="base")

    reach = 0.4
    for name, length, angles in [
        ("shoulder", 2.0, [20, -30, -45, 10, 20]),
        ("elbow", 1.6, [-80, -40, -70, -20, -80]),
        ("wrist", 0.8, [-30, 20, -40, -70, -30]),
    ]:
        joint = scene.spawn(
            Sphere(0.28), Material(color="dimgray"), Parent(joint), Transform((0, reach, 0)),
            KeyframeTrack(rotation=turns((0, 0, 1), angles)), loop,
            name=name,
        )  # fmt: skip
        middle = Transform((0, length / 2, 0))
        scene.spawn(Box((0.3, length, 0.3)), Material(color="darkorange"), middle, Parent(joint))
        reach = length

    glow = KeyframeTrack(
        color=Curve([0, 2, 4, 6], ["crimson", "gold", "dodgerblue", "crimson"]),
        scale=Curve([0, 3, 6], [1, 1.6, 1]),
    )
    scene.spawn(Sphere(0.25), Transform((0, reach, 0)), Parent(joint), glow, loop, name="lamp")
