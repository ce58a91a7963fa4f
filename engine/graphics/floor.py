"""Draws the floor, as one square that reaches to where it has faded away."""

import numpy as np
from OpenGL import GL

from engine.graphics.frame import View, WorldFloor
from engine.graphics.programs import Program
from engine.graphics.state import enabled

_CELLS_PER_BOLD_LINE = 5


def draw_floor(
    program: Program, floor: WorldFloor, view: View, pixel_ratio: float, transparent: bool
) -> None:
    """From below only its grid shows, and in a `transparent` picture its grid and shadows."""
    eye = view.world[:3, 3].astype(np.float64)
    center = np.array([floor.center[0], floor.height, floor.center[1]]) - eye
    from_above = center[1] < 0 if view.height is None else view.world[1, 2] > 0
    program.use(
        center=center,
        radius=floor.radius,
        spacing=floor.spacing,
        bold_every=_CELLS_PER_BOLD_LINE,
        # Whole cells are taken off here, in double precision, for a floor far from the origin.
        eye_cell=(eye[::2] - floor.origin) / floor.spacing % _CELLS_PER_BOLD_LINE,
        color=np.asarray(floor.color),
        line_width=pixel_ratio,
        solid=from_above and not transparent,
        shaded_side=from_above,
    )
    GL.glDepthMask(bool(from_above and not transparent))
    # It yields to whatever lies on it, and the near and far planes do not cut it.
    GL.glPolygonOffset(1.0, 4.0)
    with enabled(GL.GL_POLYGON_OFFSET_FILL, GL.GL_DEPTH_CLAMP):
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
