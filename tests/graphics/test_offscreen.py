import pytest

from engine import EngineError
from engine.graphics.offscreen import Offscreen
from tests.display import python, require_opengl
from tests.graphics.frames import GREEN, RED, batch, frame, square

DRAW = """
from engine.graphics.offscreen import Offscreen
from tests.graphics.frames import RED, batch, frame, square
with Offscreen(40, 30) as target:
    target.draw(frame(batch(square(), color=RED)))
    print(target.pixels().shape, target.pixels()[15, 20].tolist())
"""


@pytest.mark.parametrize("first", ["", "import OpenGL.GL"])
def test_a_fresh_process_draws_with_no_display(first):
    require_opengl()
    done = python("-c", first + DRAW)
    assert (done.stdout.strip(), done.stderr) == ("(30, 40, 3) [255, 0, 0]", "")


def test_two_targets_take_turns_and_outlive_each_other():
    require_opengl()
    shape = square()
    with Offscreen(20, 20) as first:
        with Offscreen(30, 30) as second:
            first.draw(frame(batch(shape, color=RED)))
            second.draw(frame(batch(shape, color=GREEN)))
            assert second.pixels()[15, 15].tolist() == [0, 255, 0]
        assert first.pixels()[10, 10].tolist() == [255, 0, 0]
    with pytest.raises(EngineError, match="closed"):
        first.draw(frame())


@pytest.mark.parametrize("size", [(0, 10), (10, -1), (1.5, 10)])
def test_a_size_must_be_whole_pixels(size):
    with pytest.raises(EngineError, match="at least 1x1"):
        Offscreen(*size)


def test_a_size_beyond_the_driver_is_named():
    require_opengl()
    with Offscreen(10**6, 1) as target, pytest.raises(EngineError, match="1000000x1 is too large"):
        target.draw(frame())


def test_importing_the_target_loads_no_opengl():
    done = python("-c", "import sys, engine.graphics.offscreen; print('OpenGL' in sys.modules)")
    assert done.stdout.strip() == "False"
