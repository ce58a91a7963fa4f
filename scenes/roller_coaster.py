"""A roller coaster, slow uphill and fast down. Press r to ride it and w to watch from the side."""

import numpy as np

from engine import (
    AmbientLight,
    Box,
    BSpline,
    Camera,
    Cone,
    Curve,
    Cylinder,
    DirectionalLight,
    LookAt,
    Material,
    Mesh,
    Parent,
    Playback,
    Scene,
    SplinePath,
    Transform,
)  # fmt: skip
from engine.motion.arrays import Array
from engine.motion.quaternions import rotate

POINTS = [
    (-30, 3, 22), (-14, 5, 24), (2, 13, 24), (18, 21, 22), (32, 20, 12), (36, 8, -4),
    (30, 1, -20), (14, 8, -26), (0, 16, -20), (-6, 12, -6), (2, 5, 6), (14, 3, 2),
    (14, 3, -12), (-2, 3, -16), (-18, 11, -20), (-34, 12, -16), (-42, 5, -2), (-40, 2, 14),
]  # fmt: skip
GRAVITY, SPEED_AT_TOP = 9.8, 4.0


def tube(path: SplinePath, x: float, y: float, radius: float) -> Mesh:
    """A pipe that runs beside the path, at (x, y) in a rider's frame."""
    along, angles = np.arange(700) / 700, np.arange(8) * np.pi / 4
    ring = np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles), 0 * angles])
    vertices = path.spline.point_at(along)[:, None] + rotate(path.rotation_at(along)[:, None], ring)
    a = np.arange(700 * 8).reshape(700, 8)
    b = np.roll(a, -1, axis=0)
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    return Mesh(vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def coasting(spline: BSpline) -> tuple[Array, Array]:
    """Times and distances for one lap, trading height for speed."""
    distances = np.linspace(0, spline.length, 1500)
    heights = spline.point_at((distances[1:] + distances[:-1]) / 2 / spline.length)[:, 1]
    speeds = np.sqrt(SPEED_AT_TOP**2 + 2 * GRAVITY * (heights.max() - heights))
    return np.append(0, np.cumsum(np.diff(distances) / speeds)), distances


def lay_track(scene: Scene, path: SplinePath) -> None:
    steel, red = Material(color="#e8e8ee", roughness=0.3), Material(color="#d62f2f", roughness=0.35)
    for x in (-0.6, 0.6):
        scene.spawn(tube(path, x, 0, 0.08), red)
    scene.spawn(tube(path, 0, -0.35, 0.2), red)
    along = np.arange(300) / 300
    rotations = path.rotation_at(along)
    ties = path.spline.point_at(along) + rotate(rotations, np.array([0, -0.11, 0]))
    for place, rotation in zip(ties, rotations, strict=True):
        scene.spawn(Box((1.3, 0.08, 0.16)), Transform(place, rotation), Material(color="#f2c14e"))
    for x, y, z in (ties + rotate(rotations, np.array([0, -0.24, 0])))[::6]:
        below = ties[ties[:, 1] < y - 3]
        if np.hypot(below[:, 0] - x, below[:, 2] - z).min(initial=np.inf) > 2:
            scene.spawn(Cylinder(0.17, y), Transform((x, y / 2, z)), steel)
            scene.spawn(Box((1, 0.4, 1)), Transform((x, 0.2, z)), Material(color="#a9a9a4"))


def plant_park(scene: Scene, track: Array) -> None:
    scene.background = "#a8d4f5"
    scene.spawn(AmbientLight(intensity=0.45))
    scene.spawn(DirectionalLight(direction=(-0.4, -1, -0.5), intensity=0.7, shadows=True))
    scene.spawn(Cylinder(400, 1), Transform((0, -0.5, 0)), Material(color="#79b45c", roughness=1))
    for x, z, size in np.random.default_rng(4).uniform((-90, -80, 3), (90, 80, 7), (220, 3)):
        if np.hypot(track[:, 0] - x, track[:, 2] - z).min() > 5:
            leaves = Material(color=(0.12, 0.3 + size / 35, 0.22), roughness=1)
            scene.spawn(Cone(size / 3, size), Transform((x, 1 + size / 2, z)), leaves)
            scene.spawn(Cylinder(0.25, 1), Transform((x, 0.5, z)), Material(color="#6b4a2f"))


def build(scene: Scene) -> None:
    spline = BSpline(POINTS, closed=True)
    times, distances = coasting(spline)

    def ride(ahead: float) -> SplinePath:
        distance = Curve(times, distances + ahead)
        return SplinePath(spline, distance=distance, orient=True, up=(0, 1, 0), banking=9.0)

    lay_track(scene, ride(0))
    plant_park(scene, spline.point_at(np.linspace(0, 1, 300)))
    cars = [scene.spawn(ride(2.1 * i), Playback(wrap="loop"), name=f"car {i}") for i in range(3)]
    blue, dark = Material(color="#2563c9", roughness=0.25), Material(color="#22262e")
    for car in cars:
        scene.spawn(Parent(car), Box((1.2, 0.4, 1.8)), Transform((0, 0.3, 0)), blue)
        for z in (-0.1, 0.7):
            scene.spawn(Parent(car), Box((1, 0.35, 0.12)), Transform((0, 0.65, z)), dark)
    seat = scene.spawn(Parent(cars[0]), Transform((0, 2.1, 0.9), (-0.08, 0, 0, 1)), name="seat")
    tower = scene.spawn(Transform((-8, 36, 84)), LookAt(cars[1]), name="tower")
    camera = scene.spawn(Camera(near=0.3, far=900), name="camera")

    def mount(place: int, fov_degrees: float) -> None:
        scene.add(camera, Parent(place))
        scene.add(camera, Camera(fov_degrees, near=0.3, far=900))

    scene.on_key("r", lambda: mount(seat, 70))
    scene.on_key("w", lambda: mount(tower, 40))
    scene.caption = "r: ride   w: watch"
    mount(seat, 70)
