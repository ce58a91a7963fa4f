import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from engine import EngineError, EngineWarning, Poses, load


def turned(quaternions):
    return np.degrees(Rotation.from_quat(quaternions).magnitude())


@pytest.mark.parametrize("kind", [None, "quaternion"])
@pytest.mark.parametrize("recorded", [(350, 10), (10, 350)])
@pytest.mark.parametrize("axis", range(3))
def test_an_angle_passes_through_zero_and_never_near_180(axis, recorded, kind):
    degrees = np.outer(recorded, np.eye(3)[axis])
    angles = turned(Poses([0, 1], euler_degrees=degrees, rotation=kind).subdivide(20).rotations)
    np.testing.assert_allclose(angles, np.abs(np.linspace(-10, 10, 21)), atol=1e-9)


@pytest.mark.parametrize("kind", [None, "euler"])
def test_sign_flips_do_not_disturb_a_steady_turn(kind):
    times = np.array([0, 0.5, 0.7, 2, 3, 4.5, 6])
    keys = Rotation.from_euler("y", 70 * times[:, None], degrees=True).as_quat()
    keys[[1, 2, 5]] *= -1
    at, _, rotations = Poses(times, quaternions=keys, rotation=kind).subdivide(7)
    expected = Rotation.from_euler("y", 70 * at[:, None], degrees=True)
    assert (Rotation.from_quat(rotations) * expected.inv()).magnitude().max() < 1e-9


def test_positions_take_the_mean_of_their_secants():
    times, x = [0, 1, 4], np.array([0, 1, 10])
    at, positions, _ = Poses(times, np.outer(x, (1, 0, 0))).subdivide(5)
    np.testing.assert_allclose(positions[:, 0], CubicHermiteSpline(times, x, [1, 2, 3])(at))


def test_a_follow_pose_is_a_second_entity_and_unity_axes_are_mirrored(tmp_path):
    (tmp_path / "log.csv").write_text("t,x,y,z,ry,fx,fy,fz\n0,1,2,3,90,4,5,6\n1,1,2,3,90,6,5,6\n")
    scene = load(tmp_path / "log.csv", columns="t,x,y,z,ry,fx,fy,fz", axes="unity")
    scene.seek(0.5)
    pose, follow = scene.world_matrices([scene.find("pose"), scene.find("follow")])
    np.testing.assert_allclose(pose[:3, 2:], [(-1, -1), (0, 2), (0, 3)], atol=1e-6)
    assert follow[:3, 3].tolist() == [-5, 5, 6]


def test_positions_that_float32_would_blur_get_a_warning(tmp_path):
    (tmp_path / "utm.csv").write_text("t,x,y,z\n0,5000000,0,0\n1,5000001,0,0\n")
    with pytest.warns(EngineWarning, match="steps of 0.5"):
        load(tmp_path / "utm.csv")


def test_mismatched_poses_are_named():
    with pytest.raises(EngineError, match="2 times but 3 values"):
        Poses([0, 1], np.eye(3))
