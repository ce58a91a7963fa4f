"""Clips are worked on as whole arrays, so long ones cost little more for each frame."""

from pathlib import Path

import numpy as np
import pytest

from engine import Clip, export, read

DATA = Path(__file__).parents[1] / "scenes" / "data"
FPS = 120


def capture(count):
    """The shipped stroll, over and over, with the noise of a real capture."""
    stroll = read(DATA / "stroll.bvh").clip(0)
    frames = stroll.frames(FPS)
    rows = np.arange(count) % (len(frames) - 1)
    rotations = frames.rotations[rows]
    rotations += np.random.default_rng(0).normal(0, 1e-3, rotations.shape)
    return Clip.from_frames(stroll.skeleton, rotations, frames.translations[rows, 0], fps=FPS)


@pytest.mark.parametrize("job", ["frames", "retargeted"])
def test_ten_minutes_against_reading_them(race, tmp_path, job):
    file, walker = tmp_path / "long.bvh", read(DATA / "walker.glb")
    export(capture(600 * FPS + 1), file)
    clip = read(file).clip(0)
    jobs = {
        "frames": lambda: len(clip.frames(FPS).world_positions) // FPS,
        "retargeted": lambda: clip.retargeted(walker).duration,
    }
    title = f"Ten minutes, {job}, over reading them"
    seconds, _ = race(title, jobs[job], lambda: read(file), "at most 10", bursts=3)
    assert seconds == pytest.approx(600)


@pytest.mark.parametrize("output", ["bvh", "npz", "glb", "character.glb"])
def test_a_hundred_times_the_frames(race, tmp_path, output):
    def writing(count):
        export(capture(count), tmp_path / f"{count}.bvh")
        asset, path = read(tmp_path / f"{count}.bvh"), tmp_path / f"{count}.out.{output}"
        if output == "character.glb":
            asset = read(DATA / "stout.glb").with_clips(*asset.clips)
        return lambda: export(asset, path) or path

    title = f"Writing {output}, 100,000 frames over 1,000"
    path, _ = race(title, writing(100_000), writing(1000), "at most about 100", bursts=3)
    assert read(path).clip(0).duration == pytest.approx(99_999 / FPS)
