"""Cleaning up, riding and converting, through the command."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import read

TIMES = np.arange(0, 6, 0.01)


def spin(times):
    return Rotation.from_euler("z", 50 * times[:, None], degrees=True)


def route(times):
    return np.column_stack([np.cos(times**2 / 9), np.sin(times**2 / 9), 0.1 * times])


def save(path, times, positions, quaternions):
    np.savetxt(path, np.column_stack([times + 1.3e9, positions, quaternions]), "%.6f")
    return path


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "log.txt", TIMES, route(TIMES), spin(TIMES).as_quat())


@pytest.fixture
def convert(keyframe, tmp_path):
    def run(file, *flags):
        status, _, messages = keyframe("convert", file, "-o", tmp_path / "out.txt", *flags)
        assert status == 0, messages
        return np.loadtxt(tmp_path / "out.txt"), messages

    return run


def test_smoothing_halves_the_error_of_a_noisy_turn(convert, tmp_path):
    random, times = np.random.default_rng(0), TIMES[(TIMES < 2) | (TIMES > 3)]
    noise = Rotation.from_rotvec(random.normal(0, 1, (len(times), 3)), degrees=True)
    noisy = (noise * spin(times)).as_quat() * random.choice([-1, 1], (len(times), 1))
    rows, _ = convert(save(tmp_path / "noisy.txt", times, route(times), noisy), "--smooth")
    errors = (Rotation.from_quat(rows[:, 4:]) * spin(times).inv()).magnitude()
    assert np.linalg.norm(errors) < 0.5 * np.linalg.norm(noise.magnitude())


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_reduced_log_reads_back_within_tolerance_between_its_keys(convert, tmp_path, noise):
    jitter = np.random.default_rng(0).normal(0, noise, (len(TIMES), 3))
    log = save(tmp_path / "log.txt", TIMES, route(TIMES) + jitter, spin(TIMES).as_quat())
    rows, messages = convert(log, "--reduce", "0.005,1")
    assert len(rows) < len(TIMES) / (1 if noise else 5)
    assert "worst error" in messages
    assert "in the data's own units" in messages
    at = np.linspace(0, TIMES[-1], 50_000)
    (p0, q0), (p1, q1) = (
        [channel.curve(at) for channel in read(file).clips[0].channels]
        for file in (log, tmp_path / "out.txt")
    )
    assert np.linalg.norm(p1 - p0, axis=1).max() <= 0.005
    assert (
        np.degrees((Rotation.from_quat(q0) * Rotation.from_quat(q1).inv()).magnitude()).max() <= 1
    )


def test_retiming_gives_even_steps_over_the_new_duration(convert, log):
    rows, _ = convert(log, "--constant-speed", "--duration", 2, "--fps", 200)
    steps = np.linalg.norm(np.diff(rows[:, 1:4], axis=0), axis=1)
    assert rows[-1, 0] == 2
    np.testing.assert_allclose(steps, steps.mean(), rtol=5e-3)


def test_up_z_turns_the_data_upright(convert, log):
    rows, _ = convert(log, "--up", "z")
    np.testing.assert_allclose(rows[:, 1:4], route(TIMES)[:, [0, 2, 1]] * (1, 1, -1), atol=1e-6)


@pytest.mark.parametrize(("flags", "facing"), [([], (1, 0, 0)), (["--forward", "-y"], (0, 0, 1))])
def test_a_ride_faces_forward_and_upright_inside_another_scene(sample, log, flags, facing):
    entities = sample(log, 0, "--up", "z", "--ride", "--with", "spline_ball", *flags)
    camera = np.reshape(entities["ride"]["world"], (4, 4))[:3]
    np.testing.assert_allclose(
        camera[:, 1:].T, [(0, 1, 0), np.negative(facing), (1, 0, 0)], atol=1e-6
    )
    assert "ball" in entities


def test_a_ride_with_no_orientation_faces_the_way_of_travel(sample, tmp_path):
    (tmp_path / "walk.csv").write_text("t,x,y,z\n0,0,0,0\n4,8,0,0\n")
    camera = np.reshape(sample(tmp_path / "walk.csv", 1, "--ride")["ride"]["world"], (4, 4))
    np.testing.assert_allclose(camera[:3, 2:].T, [(-1, 0, 0), (2, 0, 0)], atol=1e-6)


def test_any_scene_converts_and_reduces(convert, keyframe, tmp_path):
    exact, _ = convert("robot_arm", "--entity", "base", "--fps", 10)
    reduced, messages = convert("robot_arm", "--entity", "base", "--fps", 10, "--reduce", "0.01,2")
    assert len(exact) == 60
    assert "worst error" in messages
    apart = Rotation.from_quat(exact[:, 4:]) * Rotation.from_quat(reduced[:, 4:]).inv()
    assert np.degrees(apart.magnitude()).max() <= 2
    status, _, messages = keyframe("convert", "robot_arm", "-o", tmp_path / "arm.csv")
    assert (status, "--entity: base, shoulder" in messages) == (2, True)
