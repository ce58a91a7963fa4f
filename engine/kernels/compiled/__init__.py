"""The twins of the numpy kernels, compiled by numba. Importing this loads or compiles them all.

Each module has the functions of its namesake, with the same arguments. They work through tiles of
rows that stay in the processor's cache, and leave to numpy the forms that they do not know.
"""

from engine.kernels.compiled.cache import compiling

with compiling():
    from engine.kernels.compiled import (
        blending,
        channels,
        clocks,
        limbs,
        paths,
        states,
        transforms,
        travel,
    )

MODULES = blending, channels, clocks, limbs, paths, states, transforms, travel
