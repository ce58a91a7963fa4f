"""Arc length and easing: an easing says how far along its curve the ball is at each time."""

import engine as e

POINTS = [(0, 0), (1, 3.5), (4.8, 1.8), (6.5, 7), (9, 3.5), (13, 0), (16, 3), (17, 8)]
FORMULA = r"$s(t) = \frac{L}{2}\left(1 - \cos\frac{\pi t}{T}\right)$"


def build(scene: e.Scene) -> None:
    scene.reference_height = 720
    spline, ease, clock = (
        e.BSpline(POINTS, clamped=True),
        e.Easing("sine-in-out"),
        e.Playback(start=3),
    )
    title = scene.spawn(e.Text("Arc length and easing", 40, mode="screen", anchor="top"))
    formula = scene.spawn(e.Text(FORMULA, 0.7), e.Transform((-6, 8.6, 0)))
    curve = scene.spawn(e.Lines.along(spline, width=4), e.Material("lightsteelblue"))

    distance = e.KeyframeTrack(s=e.Curve.between(0, spline.length, 6))
    path, red = e.SplinePath(spline, 6), e.Material("tomato")
    ball = scene.spawn(e.Sphere(0.35), red, path, distance, ease, clock, e.Trail(1, width=6))
    scene.spawn(e.Arrow(ball, velocity_seconds=0.45), e.Material("seagreen"))
    scene.spawn(e.Text("ball", 22, mode="label", pixel_offset=(0, 36)), e.Follow(ball))
    scene.spawn(e.Text("s = {s:.1f} m", 30, mode="screen", anchor="bottom", source=ball))

    axes = scene.spawn(e.Axes(labels=("t / T", "s / L")), e.Transform((-9, 0, 0), scale=6))
    graph = scene.spawn(e.Lines.along(ease, width=3), e.Material("royalblue"), e.Parent(axes))
    point = e.Curve.from_function(lambda t: (t / 6, ease(t / 6)), 0, 6)
    scene.spawn(e.Sphere(0.03), red, e.KeyframeTrack(translation=point), clock, e.Parent(axes))

    camera = scene.spawn(e.Camera(30), e.Transform((-4.5, 4.6, 27)))
    parts = (title, axes, graph, formula, curve)
    scene.play(e.Timeline(*(e.Tween(each, "drawn", from_=0, duration=0.6) for each in parts), 7))
    scene.tween(camera, "translation", (3.8, 4.6, 33), 1.5, delay=1.8, easing="sine-in-out")
