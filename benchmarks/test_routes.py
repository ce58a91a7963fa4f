"""A VRML world's routes against the same motion built as tracks."""

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import workloads
from engine import load

COUNT = 10_000


def world_text():
    curves, phases = workloads.track_keys(COUNT)
    times, rotations = curves["rotation"]
    vectors = Rotation.from_quat(rotations.reshape(-1, 4)).as_rotvec()
    axis_angles = np.column_stack([vectors, np.linalg.norm(vectors, axis=1)])
    curves["rotation"] = times, axis_angles.reshape(rotations.shape)
    yield "#VRML V2.0 utf8"
    for i, phase in enumerate(phases):
        yield f"DEF T{i} Transform {{}}"
        yield f"DEF C{i} TimeSensor {{ cycleInterval 5 loop TRUE startTime {5 - phase} }}"
        for field, (times, values) in curves.items():
            kind = "Orientation" if field == "rotation" else "Position"
            keys, key_values = (times[i] / 5).tolist(), values[i].ravel().tolist()
            yield f"DEF I {kind}Interpolator {{ key {keys} keyValue {key_values} }}"
            yield f"ROUTE C{i}.fraction_changed TO I.set_fraction"
            yield f"ROUTE I.value_changed TO T{i}.{field}"


def test_routed_transforms_against_tracks(race, tmp_path):
    (tmp_path / "many.wrl").write_text("\n".join(world_text()))
    routed, tracks = load(tmp_path / "many.wrl"), workloads.tracks(COUNT)
    race(
        "10,000 routed transforms over the same as tracks",
        lambda: workloads.tick(routed),
        lambda: workloads.tick(tracks),
        "at most 1.5",
    )
    tracks.seek(routed.time)
    moved = routed.world_matrices([routed.find(f"T{i}") for i in range(COUNT)])
    np.testing.assert_allclose(moved, tracks.world_matrices(sorted(tracks.entities)), atol=1e-4)
