"""Colour by value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion.arrays import Array, finite, numbers


def colormap(
    values: ArrayLike,
    name: str | Callable[[Array], Any] = "viridis",
    *,
    low: float | None = None,
    high: float | None = None,
) -> Array:
    """Turn numbers into colours, and return an (r, g, b, opacity) from 0 to 1 for each.

    `name` is a matplotlib colour map or its name, which needs the extra `plot`. The map runs from
    `low` to `high`, which by default are the least and the greatest value. A value of NaN is
    transparent.
    """
    given = numbers(values, "the values to colour")
    known = given[np.isfinite(given)]
    known = known if known.size else np.zeros(1)
    low = known.min() if low is None else finite(low, "the colormap's low")
    high = known.max() if high is None else finite(high, "the colormap's high")
    shares = (given - low) / (high - low) if high != low else 0.5 + 0 * given
    return np.asarray((name if callable(name) else _named(name))(shares), np.float64)


def _named(name: str) -> Callable[[Array], Any]:
    try:
        from matplotlib import colormaps
    except ImportError:
        raise EngineError('a named colour map needs matplotlib: pip install ".[plot]"') from None
    if name not in colormaps:
        raise unknown("colour map", name, colormaps)
    return colormaps[name]
