from dataclasses import replace

import numpy as np

from tests.graphics.frames import batch, polyline


def test_transient_geometry_reuses_its_buffers_and_frees_them_when_idle(draw, target):
    from OpenGL import GL

    kept, buffers = [], set()
    for step in range(4):
        shapes = [polyline((x, -2, 0), (x, 2, 0)) for x in (step - 4, step + 1)]
        kept += shapes
        picture = draw(*(replace(batch(shape, pixels=2), transient=True) for shape in shapes))
        lit = np.flatnonzero(picture[50, :, 0] > 0.5) - 10 * step
        assert lit.tolist() == [9, 10, 59, 60]
        buffers |= {
            target._renderer._painter._meshes.mesh(shape, True)._vertices for shape in shapes
        }
    assert len(buffers) == 2
    draw()
    draw()
    with target.current():
        assert not any(map(GL.glIsBuffer, buffers))
