"""Clips to and from arrays."""

import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Clip, EngineError, Scene, Skeleton

# The elbow comes before its parent.
ARM = Skeleton(["elbow", "shoulder", "wrist"], [1, -1, 0], [(2, 0, 0), (0, 5, 0), (0, 0, 1)])
TURNS = Rotation.from_rotvec(np.random.default_rng(0).normal(0, 1, (12, 3)))
MATRICES = TURNS.as_matrix().reshape(4, 3, 3, 3)
ROOTS = np.arange(12.0).reshape(4, 3)
FORMS = {
    "quaternions": TURNS.as_quat().reshape(4, 3, 4),
    "matrices": MATRICES,
    "axis-angles": TURNS.as_rotvec().reshape(4, 3, 3),
    "flat axis-angles": TURNS.as_rotvec().reshape(4, 9),
    "6D": np.concatenate([2 * MATRICES[..., 0], MATRICES[..., 1] + MATRICES[..., 0]], axis=-1),
    "two columns": MATRICES[..., :2],
}


def wrists():
    elbow, shoulder = MATRICES[:, 0], MATRICES[:, 1]
    return ROOTS + shoulder @ (2, 0, 0) + shoulder @ elbow @ (0, 0, 1)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_rotation_gives_the_same_poses(form):
    clip = Clip.from_frames(ARM, FORMS[form], ROOTS, fps=2)
    frames = pickle.loads(pickle.dumps(clip)).frames(2)
    assert (clip.duration, frames.times.tolist()) == (1.5, [0, 0.5, 1, 1.5])
    assert np.allclose(frames.world_positions[:, 2], wrists())
    elbows = Rotation.from_quat(frames.world_rotations[:, 0]).as_matrix()
    assert np.allclose(elbows, MATRICES[:, 1] @ MATRICES[:, 0])


def test_a_placed_clip_is_its_bones():
    scene = Scene()
    scene.place(Clip.from_frames(ARM, MATRICES, ROOTS, fps=2))
    scene.tick(1)
    assert np.allclose(scene.world_matrices([scene.find("wrist")])[0, :3, 3], wrists()[2])
    assert len(scene.vertices(scene.find("shoulder"))) > 0


def test_frames_between_keys_turn_by_the_shortest_arc():
    clip = Clip.from_frames(ARM, MATRICES, fps=1)
    first, second = TURNS[0], TURNS[3]
    halfway = first * Rotation.from_rotvec((first.inv() * second).as_rotvec() / 2)
    assert Rotation.from_quat(clip.frames(2).rotations[1, 0]).approx_equal(halfway, 1e-6)
    assert len(clip.frames(None)) == 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Skeleton(["a", "b"], [1, 0], np.zeros((2, 3))), "cycle"),
        (lambda: Skeleton(["a", "b"], [-1, 2], np.zeros((2, 3))), "parent of joint 'b' is 2"),
        (lambda: Skeleton(["a", "b"], [-1, 0], np.zeros((3, 3))), r"shape \(2, 3\)"),
        (lambda: Clip.from_frames(ARM, np.ones((4, 5, 4))), "has 3 joints"),
        (lambda: Clip.from_frames(ARM, np.zeros((4, 3, 4))), "rotations"),
        (lambda: Clip.from_frames(ARM, -MATRICES), r"rotations\[0\]\[0\] is no rotation"),
        (lambda: Clip.from_frames(ARM, MATRICES, ROOTS[1:]), "root_positions must have shape"),
        (lambda: Clip.from_frames(ARM, MATRICES, ROOTS * np.nan), "root_positions"),
        (lambda: Clip.from_frames(ARM, MATRICES, fps=0), "fps"),
        (lambda: Clip.from_frames(ARM, MATRICES, markers=[(9, "late")]), "marker 'late'"),
    ],
)
def test_bad_arrays_are_named(make, message):
    with pytest.raises(EngineError, match=message):
        make()
