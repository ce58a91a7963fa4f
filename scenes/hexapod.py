"""Inverse kinematics: only the body and six footfalls are keyed, and IK bends the legs between."""

import numpy as np

from engine import (
    IK,
    Box,
    Camera,
    Curve,
    Follow,
    KeyframeTrack,
    LookAt,
    Material,
    Mesh,
    Parent,
    Playback,
    Scene,
    Sphere,
    Transform,
)

LAP, STEPS, RADIUS = 24.0, 30, 5.0
STEP = LAP / STEPS
BONES, FOOT = (0.8, 1.15), 0.07


def height(x, z):
    return 0.3 * np.sin(0.9 * x) * np.cos(0.7 * z) + 0.12 * np.sin(1.7 * x + 2.1 * z)


def on_ground(times, right=0.0, ahead=0.0):
    """The ground under a place that keeps beside the body as it walks its circle."""
    angle = 2 * np.pi * times / LAP
    x = (RADIUS + right) * np.cos(angle) - ahead * np.sin(angle)
    z = -(RADIUS + right) * np.sin(angle) - ahead * np.cos(angle)
    return np.stack([x, height(x, z), z], axis=-1)


def footfalls(right, ahead, phase):
    """A foot stands for half of each step, and then arcs to its next hold."""
    times = np.linspace(0, LAP, 16 * STEPS + 1)
    step, part = np.divmod(times / STEP + phase, 1)
    swing = np.clip(2 * part - 1, 0, 1)
    eased = (1 - np.cos(np.pi * swing)) / 2
    places = on_ground((step + eased + 0.25 - phase) * STEP, right, ahead)
    places[:, 1] += FOOT + 0.3 * np.sin(np.pi * swing)
    return Curve(times, places)


def ground(size=70):
    x, z = np.meshgrid(*[np.linspace(-11, 11, size)] * 2)
    corners = np.arange(size * size).reshape(size, size)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array([0, size, 1, 1, size, size + 1])).reshape(-1, 3)
    return Mesh(np.stack([x, height(x, z), z], axis=-1).reshape(-1, 3), faces)


def build(scene: Scene) -> None:
    loop, dark, shell = Playback("loop"), Material(color="dimgray"), Material(color="darkorange")
    scene.spawn(ground(), Material(color="darkseagreen"), name="ground")

    # The body faces a point over the ground ahead, and so pitches with the slope.
    times = np.linspace(0, LAP, 121)
    here, beyond = (
        KeyframeTrack(translation=Curve(times, on_ground(times, 0, ahead) + np.array([0, 0.75, 0])))
        for ahead in (0, 1.5)
    )
    lead = scene.spawn(beyond, loop, name="lead")
    body = scene.spawn(Box((0.7, 0.3, 1.6)), shell, here, loop, LookAt(lead), name="body")
    scene.spawn(Sphere(0.22), dark, Transform((0, 0.1, -0.9)), Parent(body), name="head")

    for leg in range(6):
        side, row = (-1, 1)[leg % 2], leg // 2 - 1
        joint = scene.spawn(
            Sphere(0.12), dark, Transform((0.38 * side, 0, -0.6 * row)), Parent(body)
        )
        for length, size in zip(BONES, (0.1, FOOT), strict=True):
            middle, end = (Transform((side * length * share, 0, 0)) for share in (0.5, 1))
            scene.spawn(Box((length, size, size)), shell, middle, Parent(joint))
            joint = scene.spawn(Sphere(size), dark, end, Parent(joint))
        # Two tripods take turns, and each knee keeps towards a pole above the body.
        steps = footfalls(1.4 * side, 1.1 * row, phase=(leg + leg // 2) % 2 / 2)
        pole = scene.spawn(Transform((side, 3, -row)), Parent(body))
        scene.add(joint, IK(steps(0), pole=pole))
        scene.add(joint, KeyframeTrack(target=steps))
        scene.add(joint, loop)

    scene.spawn(Camera(40), Follow(body, (3.5, 2.8, 4.5), smoothing=0.6), LookAt(body))
