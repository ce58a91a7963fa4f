"""A ball on a B-spline. Press b for constant speed, c for sinusoidal and d for parabolic easing."""

from functools import partial

from engine import BSpline, Easing, Lines, Material, Playback, Points, Scene, Sphere, SplinePath

POINTS = [
    (0, 0), (1, 3.5), (4.8, 1.8), (6.5, 7), (9, 3.5), (32.5, 4.8),
    (33.2, 2.6), (36.8, 7), (37.8, 5), (41.2, 20.5), (41.5, 21.5),
]  # fmt: skip
MODES = {
    "b": ("constant speed", Easing("linear")),
    "c": ("sinusoidal", Easing("sinusoidal")),
    "d": ("parabolic", Easing("parabolic")),
}


def build(scene: Scene) -> None:
    spline = BSpline(POINTS)
    scene.spawn(Lines.along(spline, width=3), Material(color="blue"))
    scene.spawn(Points(POINTS, size=9), Material(color="black"))
    ball = scene.spawn(
        Sphere(radius=0.8), Material(color="yellow"),
        SplinePath(spline, duration=5.0), Playback(wrap="loop"),
        name="ball",
    )  # fmt: skip

    def choose(key: str) -> None:
        title, easing = MODES[key]
        scene.add(ball, easing)
        scene.caption = f"{key}: {title}   (keys b, c, d)"

    for key in MODES:
        scene.on_key(key, partial(choose, key))
    choose("b")
