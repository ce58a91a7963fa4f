"""Feet that slide by a known amount are held still."""

from pathlib import Path

import numpy as np
import pytest

from engine import Clip, EngineError, Skeleton, read
from tests.animation.rigs import degrees_between

DATA = Path(__file__).parents[2] / "scenes" / "data"


def sliding_walk(pace):
    """The walker's feet grip at 1.1 m/s. Its left one is down for the first 0.6 s of a second."""
    cycle = read(DATA / "walker.glb").clip("walk")
    frames = cycle.frames(60)
    repeated = np.arange(241) % 60
    roots = frames.translations[repeated, 0] + np.outer(np.arange(241) / 60, (0, 0, -pace))
    return Clip.from_frames(cycle.skeleton, frames.rotations[repeated], roots, fps=60)


def left_leg(clip):
    joints = [clip.skeleton.names.index(f"{part}_left") for part in ("thigh", "shin", "foot")]
    return clip.frames(60).world_positions[:, joints].swapaxes(0, 1)


def sliding(clip):
    steps = np.linalg.norm(np.diff(left_leg(clip)[2], axis=0), axis=1).reshape(4, 60)
    return steps[:, 2:34].sum()


def knee_angles(clip):
    hip, knee, ankle = left_leg(clip)
    return degrees_between(knee - hip, ankle - knee)


@pytest.mark.parametrize("pace", [0.9, 1.25])
def test_sliding_goes_and_the_knee_does_not_pop(pace):
    clip = sliding_walk(pace)
    planted = clip.planted()
    assert sliding(clip) == pytest.approx(abs(pace - 1.1) * 128 / 60, rel=0.02)
    assert sliding(planted) < 0.2 * sliding(clip)
    before, after = (np.abs(np.diff(knee_angles(each))).max() for each in (clip, planted))
    assert after < 1.3 * before
    assert np.allclose(np.linalg.norm(np.diff(left_leg(planted), axis=0), axis=-1), 0.41)


def test_a_walk_that_grips_stays_as_it_is():
    clip = sliding_walk(1.1)
    assert np.abs(left_leg(clip.planted()) - left_leg(clip)).max() < 0.02


def test_a_skeleton_without_legs_is_refused():
    stick = Skeleton(["a", "b"], [-1, 0], [(0, 0, 0), (0, 1, 0)])
    with pytest.raises(EngineError, match="name its joints for left_upper_leg"):
        Clip.from_frames(stick, np.zeros((3, 2, 3))).planted()


def test_a_cycle_is_planted_across_its_seam():
    cycle = sliding_walk(1.25).trimmed(0.3, 1.3).looped().planted()
    legs = left_leg(cycle)
    assert cycle.wrap == "loop"
    assert np.allclose(legs[:, -1] - legs[:, 0], (0, 0, -1.25), atol=1e-5)
    steps = np.linalg.norm(np.diff(legs[2], axis=0), axis=1)
    assert np.roll(steps, 18)[2:34].sum() < 0.2 * 0.15 * 32 / 60


@pytest.mark.parametrize("last", range(90, 120, 5))
def test_a_cut_just_after_a_frame_leaves_no_jump(last):
    clip = sliding_walk(0.8).trimmed(0, last / 60 + 1e-5)
    for each in (clip, clip.then(clip)):
        # The character travels at 0.8 m/s, and sinking for its feet is slower still.
        for channel in each.planted().channels:
            if channel.attribute == "translation":
                steps = np.linalg.norm(np.diff(channel.curve.values, axis=0), axis=1)
                # A join leaves a gap of under a millionth of the travel as it is.
                assert (steps <= 2 * np.diff(channel.curve.times) + 2e-6).all()


def test_pairs_of_joints_are_refused():
    with pytest.raises(EngineError, match="takes roles"):
        sliding_walk(1).planted({"foot_left": "hand_right"})
