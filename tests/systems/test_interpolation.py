"""Every kind of curve gives in a tick what it gives when called."""

import numpy as np
import pytest

from engine import Curve, KeyframeTrack, Playback, Scene

KINDS = [
    *[{"interpolation": mode} for mode in ("monotone", "natural", "kochanek_bartels")],
    {"interpolation": ["step", "auto", "linear", "clamped_auto"]},
    {"interpolation": "hermite", "slopes": 0.5, "out_weights": 0.7},
    {"easing": ["bounce-out", None, "back-in", "sinusoidal"]},
    {"before": "linear", "after": "pingpong"},
    {"interpolation": "auto", "before": "loop", "after": "linear"},
]


def curves(random, options):
    times = 1 + np.cumsum(random.uniform(0.2, 1, 5))
    triples = random.uniform(0.1, 0.9, (5, 3))
    made = {
        name: Curve(times, triples, space=name, **options) for name in ("hsv", "oklab", "direction")
    }
    return made | {
        "translation": Curve(times, triples[:, :2], **options),
        "scale": Curve(times, triples[:, 0], **{**options, "after": "loop_offset"}),
        "rotation": Curve(times, random.normal(size=(5, 4)), **options),
        "gimbal": Curve.from_euler_degrees(times, 400 * triples, **options),
        "normals": Curve(times, random.normal(size=(5, 30, 3)), space="direction", **options),
    }


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_packed_curves_equal_called_ones(options):
    random, scene = np.random.default_rng(0), Scene()
    tracks = [KeyframeTrack(**curves(random, options)) for _ in range(4)]
    entities = [scene.spawn(track, Playback()) for track in tracks]
    for time in [*np.arange(0, 9, 0.31), *random.uniform(0, 20, 10)]:
        scene.seek(time)
        for entity, track in zip(entities, tracks, strict=True):
            for name in track:
                got = scene.get(entity, name)
                np.testing.assert_allclose(got, track[name](time), 1e-5, 5e-5, err_msg=name)
