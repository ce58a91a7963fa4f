import pytest

from engine.graphics.offscreen import Offscreen
from tests.display import require_opengl
from tests.graphics.frames import frame


@pytest.fixture(scope="package")
def target():
    require_opengl()
    with Offscreen(100, 100) as offscreen:
        yield offscreen


@pytest.fixture
def draw(target):
    def pixels(*batches, **settings):
        target.draw(frame(*batches, **settings))
        return target.pixels() / 255

    return pixels
