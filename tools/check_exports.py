"""Export the shipped scenes and the given files, and have the Khronos validator and three.js judge.

Run `npm install` in this folder first.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from engine import Asset, EngineWarning, Playback, Scene, export, load, read
from engine.commands.export import TOLERANCE
from engine.formats.loading import is_scene_file, shipped_scenes

MOST_NODES, TIMES = 2000, 23
# The tolerance holds only while the keys fit in memory, so a huge scene is checked over less time.
CROWDED, CROWDED_SECONDS = 5000, 0.25


def poses(scene: Scene, duration: float, first: int, asset: Asset | None = None) -> dict:
    """World matrices by node. Nodes are in order of creation, from the entity numbered `first`.

    Those of a glTF `asset` keep the numbers that they had.
    """
    entities = dict(enumerate(sorted(scene.entities)[first:]))
    if asset is not None and asset.original is not None:
        entities = {n.index: entities[k] for k, n in enumerate(asset.nodes) if n.index is not None}
    nodes = sorted(entities)[:: 1 + len(entities) // MOST_NODES]
    times = np.random.default_rng(0).uniform(0, duration, TIMES).tolist()
    worlds = []
    for time in times:
        scene.seek(time)
        worlds.append(scene.world_matrices([entities[node] for node in nodes]).tolist())
    return {"nodes": list(nodes), "times": times, "worlds": worlds}


def bvh_with_poses(file: Path, output: Path) -> dict:
    """The world positions in some frames of the source, in the order of the written joints."""
    clip = read(file).clip(0)
    export(clip, output)
    frames = clip.frames(None)
    joints = [clip.skeleton.names.index(name) for name in read(output).skeleton.names]
    rows = np.linspace(0, len(frames) - 1, TIMES).astype(int)
    places = frames.world_positions[rows][:, joints]
    tolerance = 1e-4 * np.ptp(places[0], axis=0).max()
    return {"tolerance": tolerance, "times": frames.times[rows].tolist(), "places": places.tolist()}


def export_with_poses(file: Path, output: Path, reduce: bool) -> list[dict]:
    if is_scene_file(file):
        scene = load(file)
        duration = CROWDED_SECONDS if len(scene.entities) > CROWDED else scene.duration
        export(scene, output, duration=duration)
        return [{"name": "scene", **poses(scene, duration, 0)}]
    asset = read(file, reduce=reduce)
    export(file if reduce else asset, output, reduce=reduce)
    if reduce:
        assert output.stat().st_size <= file.stat().st_size, f"{file} has grown"
    takes = []
    for number, clip in enumerate(asset.clips):
        scene = Scene()
        scene.place(asset, Playback(), clip=number)
        takes.append({"name": clip.name, **poses(scene, clip.duration, 1, asset)})
    if not takes:
        scene = load(file)
        takes.append({"name": "scene", **poses(scene, scene.duration, 1, asset)})
    return takes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--no-shipped", action="store_true", help="check only the given files")
    parser.add_argument("--reduce", action="store_true", help="drop keys, and check the size")
    parser.add_argument("--bvh", action="store_true", help="write BVH, and not glTF")
    arguments = parser.parse_args()
    files = [*arguments.files, *(() if arguments.no_shipped else shipped_scenes().values())]
    warnings.simplefilter("ignore", EngineWarning)
    command = ["node", "--max-old-space-size=4096", Path(__file__).with_name("judge_exports.js")]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as judge,
    ):
        for number, file in enumerate(files):
            output = Path(folder, f"{number}.{'bvh' if arguments.bvh else 'glb'}")
            job = {"name": file.name, "path": str(output), "tolerance": TOLERANCE}
            if arguments.bvh:
                job |= bvh_with_poses(file, output)
            else:
                job["takes"] = export_with_poses(file, output, arguments.reduce)
            output.with_suffix(".json").write_text(json.dumps(job))
            print(output.with_suffix(".json"), file=judge.stdin, flush=True)
    return judge.returncode


if __name__ == "__main__":
    sys.exit(main())
