"""Parsing VRML, against the least that any parser has to do."""

import numpy as np
import pytest

from engine.formats.vrml.document import parse

LAYOUTS = {
    "classic": "#VRML V2.0 utf8\nShape {{ geometry IndexedFaceSet {{\n"
    "coord Coordinate {{ point [{}] }} coordIndex [{}] }} }}",
    "XML": "<X3D><Scene><Shape><IndexedFaceSet coordIndex='{1}'><Coordinate point='{0}'/>"
    "</IndexedFaceSet></Shape></Scene></X3D>",
}


@pytest.mark.parametrize("encoding", LAYOUTS)
def test_a_large_mesh(race, tmp_path, encoding):
    random = np.random.default_rng(0)
    points = ",\n".join(f"{x:.6f} {y:.6f} {z:.6f}" for x, y, z in random.normal(size=(70_000, 3)))
    faces = ",\n".join(f"{a} {b} {c} -1" for a, b, c in random.integers(70_000, size=(140_000, 3)))
    path = tmp_path / "mesh"
    path.write_text(LAYOUTS[encoding].format(points, faces))
    assert path.stat().st_size > 5_000_000
    points, faces = points.replace(",", ""), faces.replace(",", "")

    document, (vertices, indices) = race(
        f"5 MB {encoding} mesh / numpy converting its numbers",
        lambda: parse(path),
        lambda: (np.fromstring(points, sep=" "), np.fromstring(faces, dtype=np.int64, sep=" ")),
        "at most 5",
    )
    mesh = document.roots[0].fields["geometry"].fields
    assert np.array_equal(mesh["coord"].fields["point"].ravel(), vertices)
    assert np.array_equal(mesh["coordIndex"], indices)


def test_many_small_nodes(benchmark, tmp_path):
    shape = "Shape { appearance Appearance {} geometry Sphere { radius 0.5 } }"
    lines = (f"Transform {{ translation {n} 0 0 children {shape} }}" for n in range(10_000))
    path = tmp_path / "many.wrl"
    path.write_text("#VRML V2.0 utf8\n" + "\n".join(lines))
    document = benchmark.pedantic(parse, (path,), rounds=3)
    assert len(document.nodes) == 40_000
    assert document.roots[-1].fields["translation"].tolist() == [9999, 0, 0]
