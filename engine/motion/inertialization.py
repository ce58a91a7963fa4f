"""Let an offset die away smoothly, from its value and its speed at one instant."""

import numpy as np

from engine.motion.arrays import Array


def faded(offset: Array, speed: Array, since: Array, window: float, speed_window: float) -> Array:
    """The offset at times `since` that instant, later or earlier. It is 0 beyond the windows."""
    far, farther = (np.minimum(np.abs(since) / each, 1) for each in (window, speed_window))
    return np.asarray(offset * (1 - far) ** 2 * (1 + 2 * far) + speed * since * (1 - farther) ** 2)
