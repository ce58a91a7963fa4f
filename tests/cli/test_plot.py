import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from engine.formats.plots import rates

SCENE = """\
from engine import *

def build(scene):
    slide = KeyframeTrack(x=Curve([0, 0.25, 1], [100, 101, 104]))
    scene.spawn(slide, Easing("quad-in"), Playback("loop", speed=0.5), name="eased")
    scene.spawn(slide, Playback("pingpong"), name="$to_and^fro^$")
    scene.spawn(KeyframeTrack(x=Curve([0, 0.5, 1], [0, 5, 2], "step")), name="stepped")
    turn = Curve([0, 1, 2], [(0, 0, 0, 1), (0, 0, -1, -1), (0, 0, 1, 0)])
    scene.spawn(KeyframeTrack(rotation=turn), name="turning")
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "scene.py").write_text(SCENE)
    return tmp_path / "scene.py"


@pytest.fixture
def plotted(keyframe, monkeypatch):
    def run(*arguments):
        traces = []
        monkeypatch.setattr("engine.formats.plots.trace_figure", lambda new, _: traces.extend(new))
        monkeypatch.setattr("engine.formats.plots.write_figure", lambda path, figure: None)
        status, _, messages = keyframe("plot", *arguments, "-o", "unwritten.png")
        assert status == 0, messages
        return traces

    return run


def test_rates_and_keys_follow_playback_and_easing(plotted, file):
    eased, mirrored, stepped, turning = plotted(file, "--end", 3.5)
    np.testing.assert_allclose(eased.key_times, [0, 1, 2, 2, 3], atol=1e-5)
    np.testing.assert_allclose(eased.key_values[:, 0], [100, 101, 104, 100, 101], atol=1e-4)
    np.testing.assert_allclose(
        rates(eased), [2 * (eased.times % 2), 2 + 0 * eased.times], atol=0.05
    )
    np.testing.assert_allclose(mirrored.key_times, [0, 0.25, 1, 1.75, 2, 2.25, 3], atol=1e-5)
    np.testing.assert_allclose(np.abs(rates(mirrored)[0]), 4, atol=0.01)
    assert not rates(mirrored)[1].any()
    assert stepped.key_values[:, 0].tolist() == [0, 5, 2]
    assert not np.any(rates(stepped))
    np.testing.assert_allclose(rates(turning)[0], 90 * (turning.times < 2), atol=0.01)


def test_the_balls_modes_are_compared(plotted):
    constant, sinusoidal, parabolic = plotted("spline_ball", "--compare", "b,c,d")
    speed, acceleration = rates(constant)
    mean, angle = speed.mean(), np.pi * constant.times / 5
    np.testing.assert_allclose(speed, mean, rtol=0.01)
    assert np.abs(acceleration).max() < 0.01 * mean
    np.testing.assert_allclose(rates(sinusoidal)[0], mean * np.pi / 2 * np.sin(angle), atol=0.1)
    assert np.median(rates(parabolic)[0]) == pytest.approx(1.2 * mean, rel=1e-3)


def test_a_big_scene_is_capped(plotted):
    assert len(plotted("easing_gallery", "--end", 0.1)) == 6


def test_both_formats_are_written(keyframe, file, tmp_path):
    for name in ("plot.png", "plot.svg"):
        assert keyframe("plot", file, "--attribute", "x", "-o", tmp_path / name)[0] == 0
    assert Image.open(tmp_path / "plot.png").format == "PNG"
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--entity", "easy"], "did you mean 'eased'"),
        (["--attribute", "rotaton"], "did you mean 'rotation'"),
        (["--compare", "q"], "unknown key"),
        (["--start", "9"], "must be before"),
        (["-o", "plot.gif"], ".png, .svg"),
    ],
)
def test_bad_choices_are_named(keyframe, file, tmp_path, flags, message):
    status, _, messages = keyframe("plot", file, "-o", tmp_path / "plot.png", *flags)
    assert (status, message in messages, (tmp_path / "plot.png").exists()) == (2, True, False)


def test_a_missing_extra_names_the_remedy(keyframe, file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in keyframe("plot", file, "-o", tmp_path / "plot.png")[2]
