"""Seeds for the tests that run on random input."""

import pytest


def seeds(count):
    """All but the first quarter count as slow."""
    return [
        pytest.param(n, marks=[pytest.mark.slow] if 4 * n >= count else []) for n in range(count)
    ]
