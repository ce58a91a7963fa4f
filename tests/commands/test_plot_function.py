import numpy as np
import pytest
from matplotlib.figure import Figure

from engine import AnimationCurve, Curve, EngineError, Keyframe, Polyline, plot, read


def graphs(figure, row):
    """The times and values of the first line in a row: value, speed or acceleration."""
    return figure.axes[row].lines[0].get_data()


def test_a_scene_is_graphed_and_left_as_it_was(busy):
    figure = plot(busy, entity=busy.find("box"), attribute="translation", start=0.5, end=2)
    assert isinstance(figure, Figure)
    times, values = graphs(figure, 0)
    np.testing.assert_allclose(times[[0, -1]], (0.5, 2))
    away_from_seam = np.abs(times - 1) > 1e-6
    np.testing.assert_allclose(
        values[away_from_seam], (4 * (times % 1) - 2)[away_from_seam], atol=1e-5
    )
    with pytest.raises(EngineError, match="`compare` would change the Scene"):
        plot(busy, compare=["e"])


def test_the_file_is_the_commands(keyframe, stage, tmp_path):
    theirs, ours = tmp_path / "command.png", tmp_path / "function.png"
    assert keyframe("plot", stage, "-o", theirs, "--compare", "e,l", "--entity", "box")[0] == 0
    figure = plot(stage, ours, compare=["e", "l"], entity="box")
    assert ours.read_bytes() == theirs.read_bytes()
    times, speeds = graphs(figure, 1)
    np.testing.assert_allclose(speeds, 8 * times, atol=0.01)


def test_an_asset_takes_the_options_of_load(log):
    assert graphs(plot(read(log), duration=10), 0)[0][-1] == pytest.approx(10)


@pytest.mark.parametrize(
    "curve",
    [
        Curve([0, 1], [0, 1], "hermite", slopes=[0, 2]),
        AnimationCurve(Keyframe(0, 0), Keyframe(1, 1, in_tangent=2)),
    ],
)
def test_a_parabola_has_a_steady_acceleration(curve):
    figure = plot(curve, start=0.25)
    times, values = graphs(figure, 0)
    assert (times[0], times[-1]) == (0.25, 1)
    np.testing.assert_allclose(values, times**2, atol=1e-6)
    np.testing.assert_allclose(graphs(figure, 2)[1], 2, atol=0.01)
    with pytest.raises(EngineError, match="`smooth` does not apply"):
        plot(curve, smooth=True)


def test_a_spline_is_drawn_in_space(tmp_path):
    line = Polyline([(0, 0), (3, 4)])
    x, y = plot(line, tmp_path / "line.svg").axes[0].lines[1].get_data()
    np.testing.assert_allclose(4 * x, 3 * y, atol=1e-6)
    assert "<svg" in (tmp_path / "line.svg").read_text()
    with pytest.raises(EngineError, match="`end` does not apply"):
        plot(line, end=1)
