"""Ten times the file takes about ten times the memory to open."""

import tracemalloc
from functools import partial

import pytest

from benchmarks.test_model_scaling import bvh, gltf
from benchmarks.test_world_scaling import unity, vrml, x3d
from engine import load

WRITERS = {
    ".wrl": vrml,
    ".x3d": x3d,
    ".anim": unity,
    ".gltf": partial(gltf, deep=False),
    ".bvh": partial(bvh, deep=False),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_peak_memory(benchmark, report, tmp_path, suffix):
    def peak(count):
        path = tmp_path / f"{count}{suffix}"
        path.write_text(WRITERS[suffix](count))
        tracemalloc.start()
        entities = load(path).entities
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(entities) >= count
        return most

    peak(2)  # The reader's own modules are no part of it.
    small, large = peak(100), benchmark.pedantic(peak, (1000,), rounds=1)
    report(f"memory for ten times the {suffix} file", large, small, "about 10", "MB", 1e-6)
