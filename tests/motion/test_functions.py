import math

import numpy as np
import pytest

from engine import Curve, EngineError

TIMES = np.linspace(-1, 3, 20_000)
CIRCLE = np.column_stack([np.cos(TIMES), np.sin(TIMES)])


@pytest.mark.parametrize(
    ("f", "exact"),
    [
        (lambda t: math.sin(9 * t), np.sin(9 * TIMES)),
        (lambda t: abs(t - 0.3), np.abs(TIMES - 0.3)),
        (lambda t: 1 if t > 0.7 else 0, TIMES > 0.7),
        (lambda t: (np.cos(t), np.sin(t)), CIRCLE),
        (lambda t: np.column_stack([np.cos(t), np.sin(t)]), CIRCLE),
        (lambda t: np.stack([np.cos(t), np.sin(t)], axis=1), CIRCLE),
        (lambda t: t[:, None] * [1, 2], np.outer(TIMES, [1, 2])),
    ],
)
def test_keys_stay_within_the_tolerance(f, exact):
    got = Curve.from_function(f, -1, 3)(TIMES)
    assert got.shape == exact.shape
    assert np.linalg.norm((got - exact).reshape(len(TIMES), -1), axis=1).max() <= 1e-4


def test_a_line_needs_two_keys():
    assert Curve.from_function(lambda t: 2 * t, 1, 5).values.tolist() == [2, 10]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 0, 1), "function of time"),
        ((math.sin, 1, 1), "end after its start"),
        ((math.sin, 0, 1, 0), "tolerance"),
        ((lambda t: math.nan if t == 0.5 else 0, 0, 1), "at 0.5 s"),
    ],
)
def test_bad_functions_are_named(arguments, message):
    with pytest.raises(EngineError, match=message):
        Curve.from_function(*arguments)
