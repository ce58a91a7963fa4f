"""A character in binary FBX, against the same as GLB and against a tenth of its size."""

import tracemalloc

import numpy as np
import pytest

from engine import export, load
from tests.formats.fbx_files import Fbx, layer

JOINTS, AROUND = 64, 100


def character(path, vertices, frames):
    """A tube of quads along a chain, with normals and UVs by corner, as exporters write them."""
    fbx, rings = Fbx(UnitScaleFactor=1), vertices // AROUND
    v, u = np.divmod(np.arange(vertices), AROUND) / np.array([[rings], [AROUND]])
    normals = np.column_stack([np.sin(2 * np.pi * u), 0 * u, np.cos(2 * np.pi * u)])
    grid = np.arange(vertices).reshape(rings, AROUND)
    beside = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1).reshape(-1, 4)
    mesh = fbx.mesh(
        fbx.model("skin", 0, "Mesh"),
        10 * normals + np.outer(v, (0, 3 * JOINTS, 0)),
        quads,
        layer("Normal", "Normals", normals[quads]),
        layer("UV", "UV", np.column_stack([u, v]), indices=quads),
    )
    skin, parent = fbx.add("Deformer", "", "Skin", to=mesh), 0
    times, base = np.arange(frames) / 30, fbx.take(stop=(frames - 1) / 30)[1]
    for joint in range(JOINTS):
        offset = (0, 3 * bool(joint), 0)
        parent = fbx.model(f"j{joint}", parent, Lcl_Translation=offset, PreRotation=(0, 5, 0))
        weights, bind = 2 - np.abs(v * JOINTS - joint), np.eye(4)
        bind[1, 3] = -3 * joint
        fbx.cluster(skin, parent, np.flatnonzero(weights > 0), weights[weights > 0], bind)
        sway = np.sin(np.outer(times, (1, 2, 3)) + joint)
        for name, values in (("Rotation", 5 * sway), ("Translation", offset + sway / 9)):
            fbx.animate(base, parent, f"Lcl {name}", times, values)
    path.write_bytes(fbx.binary())
    return path


def opening(path):
    def tip():
        scene = load(path)
        scene.seek(1)
        place = scene.world_matrices([scene.find(f"j{JOINTS - 1}")])[0, :3, 3].copy()
        scene.close()
        return place

    return tip


def test_against_the_same_as_glb(race, tmp_path):
    fbx = character(tmp_path / "tube.fbx", 30_000, 600)
    export(fbx, glb := tmp_path / "tube.glb")
    title = "Opening 30,000 vertices and 600 frames, FBX over GLB"
    ours, theirs = race(title, opening(fbx), opening(glb), "at most 3")
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_ten_times_the_size(race, report, tmp_path):
    large = opening(character(tmp_path / "large.fbx", 300_000, 6000))
    small = opening(character(tmp_path / "small.fbx", 30_000, 600))
    ours, theirs = race("FBX, time for ten times the size", large, small, "about 10", bursts=3)
    assert ours == pytest.approx(theirs, abs=1e-4)
    peaks = []
    for function in (large, small):
        tracemalloc.start()
        function()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    report("FBX, memory for ten times the size", *peaks, "about 10", "MB", 1e-6)
