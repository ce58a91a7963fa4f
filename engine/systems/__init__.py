"""The esper processors that make up a tick, one in each file. Each file registers its features."""

from engine.systems import (  # noqa: F401
    binding,
    blending,
    constraints,
    fields,
    hierarchy,
    interpolation,
    overrides,
    path_following,
    rendering,
    retirement,
    stepping,
    time_advance,
)
