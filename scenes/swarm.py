"""100,000 spheres, each at its own phase and speed on one of 200 closed splines."""

import colorsys

import numpy as np

from engine import BSpline, Material, Playback, Scene, Sphere, SplinePath

STRANDS, PER_STRAND = 200, 500


def build(scene: Scene) -> None:
    random = np.random.default_rng(1)
    scene.background = "#0b0e1a"
    sphere = Sphere(radius=0.018)
    t = np.linspace(0, 2 * np.pi, 18, endpoint=False)
    knot = np.column_stack(
        [np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    )
    for strand in range(STRANDS):
        spline = BSpline(knot + random.normal(0, 0.22, knot.shape), closed=True)
        path = SplinePath(spline, duration=12.0)
        material = Material(color=colorsys.hsv_to_rgb(0.45 + 0.55 * strand / STRANDS, 0.7, 1))
        playback, offsets = Playback("loop", 1 + strand % 2), random.uniform(0, 12, PER_STRAND)
        scene.spawn_many(PER_STRAND, sphere, material, path, playback, offset=offsets)
