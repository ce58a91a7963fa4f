"""What is made lazily for shared easings and assets comes out right on several threads."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import engine
from engine.components.surface import Surface


@pytest.fixture
def threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(interval)


def test_easings_of_one_function_keep_their_own_tables(threads):
    def line(progress, slope):
        return math.fsum([slope * progress])

    first = engine.Easing(line, slope=0)
    found = threads.map(lambda slope: engine.Easing(line, slope=slope)(0.5), range(1, 40))
    assert [first(0.5), *found] == [slope / 2 for slope in range(40)]


def test_a_shape_is_deformed_to_many_lengths_at_once(threads, tmp_path):
    (tmp_path / "dots.wrl").write_text(
        "#VRML V2.0 utf8\nShape { geometry PointSet { coord Coordinate { point [ 0 0 0 ] } } }"
    )
    nodes = engine.read(tmp_path / "dots.wrl").nodes
    (surface,) = (each for node in nodes for each in node.components if isinstance(each, Surface))
    counts = list(range(1, 30)) * 20
    made = threads.map(lambda count: surface.deform({"vertices": np.ones((count, 3))}), counts)
    assert [len(geometry.positions) for geometry in made] == counts
