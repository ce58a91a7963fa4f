"""The esper processors that make up a tick, one in each file. Each file registers its features."""

from engine.systems import (  # noqa: F401
    binding,
    blending,
    constraints,
    fields,
    gaits,
    hierarchy,
    interpolation,
    overrides,
    path_following,
    rendering,
    retirement,
    root_motion,
    state_machines,
    stepping,
    time_advance,
)
