"""A platform moves to and fro; its passenger rides along and fades on a clock of its own."""

from engine import (
    Box,
    Curve,
    Easing,
    KeyframeTrack,
    Material,
    Parent,
    Playback,
    Scene,
    Sphere,
    Transform,
)


def build(scene: Scene) -> None:
    for x in (-4.6, 4.6):
        scene.spawn(Box((1, 3, 2)), Material(color="slategray"), Transform((x, -1.35, 0)))
    platform = scene.spawn(
        Box((2.2, 0.3, 2)),
        Material(color="steelblue"),
        KeyframeTrack(translation=Curve.between((-3, 0, 0), (3, 0, 0), duration=3)),
        Easing("sinusoidal"),
        Playback(wrap="pingpong"),
        name="platform",
    )
    scene.spawn(
        Sphere(0.7),
        Material(color="tomato"),
        Parent(platform),
        Transform((0, 0.85, 0)),
        KeyframeTrack(opacity=Curve.between(1, 0, duration=1.5)),
        Playback(wrap="pingpong"),
        name="passenger",
    )
