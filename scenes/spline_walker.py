"""The walker on the ball's spline, laid on the ground. Press b, c or d to change its easing."""

from functools import partial
from pathlib import Path

from engine import (
    Blend,
    BSpline,
    Camera,
    Easing,
    Floor,
    Follow,
    Layer,
    Lines,
    LookAt,
    Material,
    Playback,
    RootMotion,
    Scene,
    SplinePath,
    Transform,
    read,
)

POINTS = [
    (0, 0), (1, 3.5), (4.8, 1.8), (6.5, 7), (9, 3.5), (32.5, 4.8),
    (33.2, 2.6), (36.8, 7), (37.8, 5), (41.2, 20.5), (41.5, 21.5),
]  # fmt: skip
MODES = {"b": "linear", "c": "sinusoidal", "d": "parabolic"}


def build(scene: Scene) -> None:
    spline = BSpline([(x, 0, -y) for x, y in POINTS])
    scene.spawn(Lines.along(spline, width=3), Material("blue"))
    scene.spawn(Floor(spacing=1))
    gaits = Blend(Layer({0: "idle", 1.1: "walk", 3: "run"}, at="speed"))
    walker = read(Path(__file__).parent / "data" / "walker.glb")
    path = SplinePath(spline, duration=25)
    person = scene.place(walker, RootMotion(), path, gaits, Playback("loop"), name="person")
    middle = scene.spawn(Transform(), Follow(person, (0, 0.9, 0)))
    scene.spawn(Camera(35), Follow(person, (1.5, 2.2, 5.5), smoothing=0.3), LookAt(middle))

    def choose(key: str) -> None:
        scene.add(person, Easing(MODES[key]))
        scene.caption = f"{key}: {MODES[key]}   (keys b, c, d)"

    for key in MODES:
        scene.on_key(key, partial(choose, key))
    choose("c")
