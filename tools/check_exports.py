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

from engine import EngineWarning, Playback, Scene, export, load, read
from engine.commands.export import TOLERANCE
from engine.formats.loading import is_scene_file, shipped_scenes

MOST_NODES, TIMES = 2000, 23
# The tolerance holds only while the keys fit in memory, so a huge scene is checked over less time.
CROWDED, CROWDED_SECONDS = 5000, 0.25


def poses(scene: Scene, duration: float, first: int) -> dict[str, object]:
    """World matrices by node. Nodes are in order of creation, from the entity numbered `first`."""
    entities = sorted(scene.entities)[first:]
    nodes = range(0, len(entities), 1 + len(entities) // MOST_NODES)
    times = np.random.default_rng(0).uniform(0, duration, TIMES).tolist()
    worlds = []
    for time in times:
        scene.seek(time)
        worlds.append(scene.world_matrices([entities[node] for node in nodes]).tolist())
    return {"nodes": list(nodes), "times": times, "worlds": worlds}


def export_with_poses(file: Path, output: Path) -> list[dict[str, object]]:
    if is_scene_file(file):
        scene = load(file)
        duration = CROWDED_SECONDS if len(scene.entities) > CROWDED else scene.duration
        export(scene, output, duration=duration)
        return [{"name": "scene", **poses(scene, duration, 0)}]
    asset = read(file)
    export(asset, output)
    takes = []
    for number, clip in enumerate(asset.clips):
        scene = Scene()
        scene.place(asset, Playback(), clip=number)
        takes.append({"name": clip.name, **poses(scene, clip.duration, 1)})
    if not takes:
        scene = load(file)
        takes.append({"name": "scene", **poses(scene, scene.duration, 1)})
    return takes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--no-shipped", action="store_true", help="check only the given files")
    arguments = parser.parse_args()
    files = [*arguments.files, *(() if arguments.no_shipped else shipped_scenes().values())]
    warnings.simplefilter("ignore", EngineWarning)
    command = ["node", "--max-old-space-size=4096", Path(__file__).with_name("judge_exports.js")]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as judge,
    ):
        for number, file in enumerate(files):
            output = Path(folder, f"{number}.glb")
            takes = export_with_poses(file, output)
            job = {"name": file.name, "path": str(output), "tolerance": TOLERANCE, "takes": takes}
            output.with_suffix(".json").write_text(json.dumps(job))
            print(output.with_suffix(".json"), file=judge.stdin, flush=True)
    return judge.returncode


if __name__ == "__main__":
    sys.exit(main())
