"""A few hundred people round a park, all from one small file. One of them waves a flag."""

from pathlib import Path

import numpy as np

from engine import (
    AmbientLight,
    Box,
    BSpline,
    Camera,
    Cylinder,
    DirectionalLight,
    LookAt,
    Material,
    Parent,
    Playback,
    Scene,
    SplinePath,
    Transform,
    read,
)

PACES = {"walk": 1.1, "run": 3.0}  # Metres a second at which each clip's feet do not slide.
SHIRTS = ("#e4572e", "#f3a712", "#2f9e8f", "#3a7bd5", "#9b5de5", "#f15b8d", "#f4f1e8")
LANES = ("walk", "walk", "walk", "run", "walk", "walk", "walk", "run")


def lane(radius: float) -> BSpline:
    angles = np.arange(12) * np.pi / 6
    radii = radius + 0.8 * np.cos(3 * angles)
    points = np.column_stack([radii * np.cos(angles), 0 * angles, radii * np.sin(angles)])
    return BSpline(points, closed=True)


def build(scene: Scene) -> None:
    walker = read(Path(__file__).parent / "data" / "walker.glb")
    random = np.random.default_rng(2)

    def person(clip: str, speed: float, *components: object) -> int:
        phase = random.uniform(0, walker.clip(clip).duration)
        root = scene.place(walker, Playback("loop", speed, phase), *components, clip=clip)
        shirt = Material(SHIRTS[random.integers(len(SHIRTS))], roughness=0.85)
        scene.add(scene.find("shirt", under=root), shirt)
        return root

    for number, clip in enumerate(LANES):
        spline, speed = lane(6 + 1.1 * number), PACES[clip] * random.uniform(0.9, 1.2)
        path, count = SplinePath(spline, speed=speed, orient=True), int(spline.length / 2.2)
        for place in np.arange(count) + random.uniform(0, 0.55, count):
            follower = scene.spawn(path, Playback("loop", offset=path.duration * place / count))
            # Shorter legs take quicker steps to keep up with their lane.
            size = random.uniform(0.8, 1.1)
            person(clip, speed / (PACES[clip] * size), Parent(follower), Transform(scale=size))

    for number, angle in enumerate(np.arange(12) * np.pi / 6):
        outwards = (0, np.cos(angle / 2), 0, -np.sin(angle / 2))
        spot = Transform((3.2 * np.sin(angle), 0, 3.2 * np.cos(angle)), outwards)
        person("idle" if number % 3 else "wave", random.uniform(0.8, 1.2), spot)

    scene.spawn(Cylinder(1, 1), Transform((0, 0.5, 0)), Material("#b9b4aa"))
    leader = person("wave", 0.7, Transform((0, 1, 0), (0, 1, 0, 0), 1.2))
    hand = Parent(scene.find("hand_right", under=leader))
    scene.spawn(hand, Cylinder(0.015, 1.1), Transform((0, -0.45, 0)), Material("#6b4a2f"))
    scene.spawn(hand, Box((0.65, 0.42, 0.01)), Transform((-0.33, -0.78, 0)), Material("#e02f2f"))

    scene.background = "#b5dcf7"
    for radius, top, color in (
        (400, -0.04, "#79b45c"),
        (15, -0.02, "#d8cbb0"),
        (4.2, 0, "#79b45c"),
    ):
        scene.spawn(Cylinder(radius, 1), Transform((0, top - 0.5, 0)), Material(color, roughness=1))
    scene.spawn(AmbientLight(intensity=0.5))
    scene.spawn(DirectionalLight(direction=(-0.4, -1, -0.6), intensity=0.7, shadows=True))
    scene.spawn(Camera(42, near=0.5, far=900), Transform((4, 5.5, 19.5)), LookAt((0, 0, 3)))
