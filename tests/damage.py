"""What must hold for any bytes in a data file. The fuzzer and the quick tests both use it."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

from engine import EngineError, EngineWarning, load
from engine.rendering.batches import batches_of
from engine.view import view_of
from tests.display import PATIENCE, environment

SUFFIXES = {
    "vrml": ".wrl",
    "x3d": ".x3d",
    "gltf": ".gltf",
    "fbx_binary": ".fbx",
    "fbx_text": ".fbx",
    "bvh": ".bvh",
    "npz": ".npz",
    "unity": ".anim",
    "poses": ".csv",
}


def seeds_of(name):
    return sorted((Path(__file__).parent / "seeds" / name).iterdir())


def run_capped(*arguments):
    """Run the command; on Linux, within a gigabyte and five seconds of processor time."""
    command = [sys.executable, "-m", "engine", *arguments]
    if sys.platform == "linux":
        command = ["sh", "-c", 'ulimit -v 1048576 && ulimit -t 5 && exec "$@"', "sh", *command]
    env = environment(OPENBLAS_NUM_THREADS="1")
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=3 * PATIENCE)


def assert_handled(file):
    """It opens as a sound scene or is refused by name. Gives the messages either way."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("always", EngineWarning)
        refusal = None
        try:
            scene = load(file, trigger=True)
        except EngineError as error:
            refusal = str(error)
        if refusal is not None:
            assert file.name in refusal, refusal
            return [refusal]
        for fraction in (0.0, 0.37, 1.0):
            scene.seek(fraction * min(scene.duration, 100.0))
            assert np.isfinite(scene.world_matrices()).all(), "a pose is not finite"
            for batch in batches_of(view_of(scene)):
                _assert_drawable(batch)
        scene.close()
    return [str(each.message) for each in caught]


def _assert_drawable(batch):
    geometry = batch.geometry
    count = len(geometry.positions)
    assert np.isfinite(geometry.positions).all(), "a vertex is not finite"
    assert not geometry.indices.size or geometry.indices.max() < count, "an index is out of range"
    for each in (batch.positions, geometry.normals, geometry.colors, geometry.uvs):
        assert each is None or len(each) == count, "a vertex array has the wrong length"
    if batch.palettes is not None and geometry.joints is not None and count:
        assert 0 <= geometry.joints.min() <= geometry.joints.max() < batch.palettes.shape[1]
