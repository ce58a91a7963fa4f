"""Check a cross-fade between two clips of a glTF character against scipy, in float64.

Usage: check_cross_fade.py FILE FIRST_CLIP SECOND_CLIP
"""

import sys

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from engine import Playback, Scene, Transform, read
from engine.components.instance import Instance
from engine.view import view_of

BEGIN, DURATION, TOLERANCE = 0.4, 0.6, 1e-5


def local_poses(asset, name, time):
    """Each node's translation, rotation and scale, from the clip's linear keys."""
    clip = asset.clip(name)
    poses = []
    for node in asset.nodes:
        rest = next((each for each in node.components if isinstance(each, Transform)), Transform())
        turn = Rotation.from_quat(rest.rotation.copy())
        poses.append({"translation": rest.translation, "rotation": turn, "scale": rest.scale})
    for node, attribute, curve in clip.channels:
        times, values = curve.times.copy(), curve.values.copy()
        at = np.clip(time % clip.duration, times[0], times[-1])
        if attribute == "rotation":
            poses[node][attribute] = Slerp(times, Rotation.from_quat(values))(at)
        else:
            poses[node][attribute] = np.array([np.interp(at, times, each) for each in values.T])
    return poses


def faded_worlds(asset, first, second, time):
    share, worlds = np.clip((time - BEGIN) / DURATION, 0, 1), []
    pairs = local_poses(asset, first, time), local_poses(asset, second, time - BEGIN)
    for node, a, b in zip(asset.nodes, *pairs, strict=True):
        turn = Slerp([0, 1], Rotation.concatenate([a["rotation"], b["rotation"]]))(share)
        local = np.eye(4)
        local[:3, :3] = turn.as_matrix() * ((1 - share) * a["scale"] + share * b["scale"])
        local[:3, 3] = (1 - share) * a["translation"] + share * b["translation"]
        worlds.append(local if node.parent is None else worlds[node.parent] @ local)
    return np.array(worlds)


def main(file, first, second):
    asset, scene = read(file), Scene()
    root = scene.place(asset, Playback("loop"), clip=first)
    scene.tick(BEGIN)
    scene.cross_fade(root, second, DURATION)
    times = np.arange(0, 1.5, 1 / 59)
    got = scene.sample(times, entities=view_of(scene).record(root).parts[Instance].entities)
    expected = np.array([faded_worlds(asset, first, second, time) for time in times])
    misses = np.abs(got - expected)
    error = max(misses[..., :3].max(), misses[..., 3].max() / np.abs(expected[..., 3]).max())
    print(f"the cross-fade is within {error:.2g} of the reference, relative to the model's size")
    return int(error > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
