"""Six spline families on the same points: open above, closed below, all at constant speed."""

import numpy as np

from engine import (
    NURBS,
    Bezier,
    BSpline,
    CatmullRom,
    Hermite,
    Lines,
    Material,
    Playback,
    Points,
    Polyline,
    Scene,
    Sphere,
    SplinePath,
    Text,
    Transform,
)
from engine.motion.spline import Spline

POINTS = np.array([(0, 0), (-0.6, 3), (0.6, 5), (1.6, 2.6), (3, 4.6), (3.6, 1.6), (2.2, -0.4)])
COLORS = ["crimson", "darkorange", "olivedrab", "teal", "royalblue", "darkorchid"]
FOLLOWERS, SECONDS = 5, 6.0


def families(offsets: np.ndarray, closed: bool) -> list[Spline]:
    points = [POINTS + offset for offset in offsets]
    return [
        Polyline(points[0], closed=closed),
        CatmullRom(points[1], closed=closed),
        Hermite(points[2], [(3, 0)] * len(POINTS), closed=closed),
        Bezier(points[3], closed=closed),
        BSpline(points[4], clamped=not closed, closed=closed),
        NURBS(points[5], weights=[1, 1, 6, 1, 6, 1, 1], closed=closed),
    ]


def build(scene: Scene) -> None:
    for closed, height in ((False, 7.5), (True, 0)):
        offsets = np.array([(5.5 * column, height) for column in range(len(COLORS))])
        for spline, color, (x, y) in zip(families(offsets, closed), COLORS, offsets, strict=True):
            name = ("closed " if closed else "") + type(spline).__name__
            scene.spawn(Text(name, 0.5), Material(color=color), Transform((x + 1.5, y - 1.2, 0)))
            material, path = Material(color=color), SplinePath(spline, duration=SECONDS)
            scene.spawn(Lines(spline.point_at(np.linspace(0, 1, 600)), width=3), material)
            scene.spawn(Points(spline.points, size=7), Material(color="dimgray"))
            for offset in np.arange(FOLLOWERS) * SECONDS / FOLLOWERS:
                scene.spawn(Sphere(radius=0.2), material, path, Playback("loop", offset=offset))
