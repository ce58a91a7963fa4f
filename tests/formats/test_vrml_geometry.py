import numpy as np
import pytest

from engine.formats.vrml.geometry import build
from engine.geometry import primitives
from engine.routes.graph import Node

SQUARE = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (0, 1, 0)]
ROOF = [(0, 0, 0), (0, 1, 0), (-1, 0, -1), (1, 0, -1)]
RGB = np.eye(3)
DEFAULTS = {
    "Extrusion": {
        "spine": [(0, 0, 0), (0, 1, 0)],
        "crossSection": [(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)],
        "scale": [(1, 1)],
        "orientation": [(0, 0, 1, 0)],
        "beginCap": True,
        "endCap": True,
        "creaseAngle": 0.0,
    },
    "ElevationGrid": {
        "xSpacing": 1.0,
        "zSpacing": 1.0,
        "colorPerVertex": True,
        "normalPerVertex": True,
        "creaseAngle": 0.0,
    },
}


def node(kind, **fields):
    fields = {**DEFAULTS.get(kind, {}), **fields}
    return Node(kind, {k: np.array(v) if isinstance(v, list) else v for k, v in fields.items()})


def built(kind, points=None, reports=None, **fields):
    if points is not None:
        fields["coord"] = node("Coordinate", point=np.array(points, dtype=float))
    return build(node(kind, **fields), pytest.fail if reports is None else reports.append)


def made(*arguments, **fields):
    return sound(built(*arguments, **fields).shape.geometry)


def sound(geometry):
    count = len(geometry.positions)
    assert (geometry.indices < count).all()
    assert geometry.uvs.shape == (count, 2)
    for array in (geometry.positions, geometry.normals, geometry.colors, geometry.uvs):
        assert array is None or (len(array) == count and np.isfinite(array).all())
    return geometry


def areas(geometry):
    a, b, c = geometry.positions[geometry.indices].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def volume(geometry):
    return np.linalg.det(geometry.positions[geometry.indices]).sum() / 6


def bounds(geometry):
    return np.array([geometry.positions.min(axis=0), geometry.positions.max(axis=0)])


def text(*strings, length=(), maxExtent=0.0, **style):
    font = node("FontStyle", **style)
    return made("Text", string=strings, length=length, maxExtent=maxExtent, fontStyle=font)


def test_whole_primitives_share_the_unit_solids():
    box = built("Box", size=[2.0, 4.0, 6.0]).shape
    assert (box.geometry, box.extent) == (primitives.unit_box(), (1, 2, 3))
    cone = built("Cone", bottomRadius=3.0, height=4.0).shape
    assert (cone.geometry, cone.extent) == (primitives.unit_cone(), (3, 2, 3))


@pytest.mark.parametrize(("off", "left"), [("side", 2), ("top", 5), ("bottom", 5)])
def test_a_cylinder_loses_the_area_of_a_part_that_is_off(off, left):
    faces = areas(made("Cylinder", radius=1.0, height=2.0, **{off: False}))
    assert np.linalg.norm(faces, axis=1).sum() == pytest.approx(left * np.pi, rel=0.01)
    assert np.sign(faces[:, 1].sum().round(3)) == {"side": 0, "top": -1, "bottom": 1}[off]


@pytest.mark.parametrize("ccw", [True, False])
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)], 3),
        ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
    ],
)
def test_concave_faces_keep_their_area_and_their_side(outline, area, way, axis, ccw):
    points = np.roll([(0, x, y) for x, y in outline], axis, axis=1)
    index = list(range(len(points)))[::way]
    faces = areas(made("IndexedFaceSet", points, coordIndex=index, ccw=ccw))[:, axis]
    assert np.abs(faces).sum() == area
    assert faces.sum() == area * way * (1 if ccw else -1)


@pytest.mark.parametrize(("crease", "x"), [(1.5, 0.5**0.5), (1.6, 0)])
def test_the_crease_angle_decides_whether_a_right_angle_is_smooth(crease, x):
    roof = made("IndexedFaceSet", ROOF, coordIndex=[0, 1, 2, -1, 1, 0, 3], creaseAngle=crease)
    ridge = roof.normals[roof.sources < 2]
    np.testing.assert_allclose(np.abs(ridge), [(x, 0, (1 - x * x) ** 0.5)] * 4, atol=1e-6)
    assert (ridge[:, 2] > 0).all()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [0, 1, 2, 0, 2, 3]),
        ({"colorIndex": [3, 3, 1, -1, 2, 0, 0]}, [3, 3, 1, 2, 0, 0]),
        ({"colorPerVertex": False}, [0, 0, 0, 1, 1, 1]),
        ({"colorPerVertex": False, "colorIndex": [2, 0]}, [2, 2, 2, 0, 0, 0]),
    ],
)
def test_colours_follow_vertices_or_faces(fields, expected):
    color = node("ColorRGBA", color=np.eye(4))
    mesh = made("IndexedFaceSet", SQUARE, coordIndex=[0, 1, 2, -1, 0, 2, 3], color=color, **fields)
    assert mesh.colors[mesh.indices.ravel()].argmax(axis=1).tolist() == expected


def test_the_default_mapping_follows_the_two_longest_sides():
    mesh = made("IndexedFaceSet", np.array(SQUARE)[:, ::-1], coordIndex=[0, 1, 2, 3])
    assert mesh.uvs.tolist() == [[0, 0], [1, 0], [1, 0.5], [0, 0.5]]


def test_faces_with_stray_indices_are_reported_once_and_the_rest_keep_their_colours():
    reports = []
    mesh = made(
        "IndexedFaceSet",
        SQUARE,
        reports,
        coordIndex=[0, 1, 9, -1, 7, 1, 2, -1, 0, 2, 3],
        color=node("Color", color=RGB),
        colorPerVertex=False,
    )
    assert mesh.colors.tolist() == [[0, 0, 1, 1]] * 3
    assert len(reports) == 1
    assert "2 of its faces" in reports[0]


def test_an_empty_coordinate_draws_once_points_arrive():
    shape = built("IndexedFaceSet", [], coordIndex=[0, 1, 2, 3]).shape
    assert len(shape.geometry.indices) == 0
    assert areas(shape.deform({"vertices": np.array(SQUARE)}))[:, 2].sum() == 2


def test_deforming_turns_the_normals():
    shape = built("IndexedFaceSet", SQUARE, coordIndex=[0, 1, 2, 3], creaseAngle=1.0).shape
    turned = shape.deform({"vertices": np.roll(SQUARE, 1, axis=1)})
    assert turned.normals.tolist() == [[1, 0, 0]] * 4


KINDS = ["TriangleSet", "TriangleStripSet", "TriangleFanSet", "QuadSet", "LineSet"]
KINDS += ["Indexed" + kind for kind in KINDS]


@pytest.mark.parametrize(
    "kind", [*KINDS, "IndexedFaceSet", "PointSet", "Extrusion", "ElevationGrid"]
)
def test_nonsense_never_reaches_a_geometry(kind):
    random = np.random.default_rng(5)

    def numbers(width):
        choices = [0, 1, -1, 2, 0.5, np.nan, np.inf, 1e300, 1e18, 1e-300]
        odds = [0.19] * 5 + [0.01] * 5
        return random.choice(choices, (random.integers(12), width), p=odds)

    drawn = 0
    for _ in range(25):
        lists = ("coordIndex", "index", "colorIndex", "normalIndex", "texCoordIndex")
        lists += ("stripCount", "fanCount", "vertexCount")
        fields = {name: random.integers(-1, 7, random.integers(20)) for name in lists}
        fields |= {name: random.random() < 0.5 for name in ("colorPerVertex", "normalPerVertex")}
        fields |= {"xDimension": 2, "zDimension": 3, "height": numbers(1).ravel()}
        fields |= {"creaseAngle": random.choice([0.0, 1.0, 4.0]), "spine": numbers(3)}
        fields["color"] = node("Color", color=numbers(3))
        fields["normal"] = node("Normal", vector=numbers(3))
        fields["texCoord"] = node("TextureCoordinate", point=numbers(2))
        shape = built(kind, numbers(3), [], **fields).shape
        drawn += len(sound(shape.geometry).indices)
        sound(shape.deform({name: numbers(3) for name in shape.inputs}))
    assert drawn


@pytest.mark.parametrize(
    ("kind", "order", "fields"),
    [
        ("TriangleSet", [0, 1, 2, 0, 2, 3], {}),
        ("QuadSet", [0, 1, 2, 3], {}),
        ("TriangleFanSet", [0, 1, 2, 3], {"fanCount": [4]}),
        ("TriangleStripSet", [0, 1, 3, 2], {"stripCount": [4]}),
    ],
)
def test_every_regular_set_can_make_a_rectangle(kind, order, fields):
    plain = made(kind, np.array(SQUARE)[order], **fields)
    for mesh in (plain, made("Indexed" + kind, SQUARE, index=order)):
        assert areas(mesh).tolist() == [[0, 0, 1]] * 2


def test_lines_break_where_the_file_says():
    indexed = made("IndexedLineSet", SQUARE, coordIndex=[0, 1, 2, -1, 3, 0])
    assert indexed.sources[indexed.indices].tolist() == [[0, 1], [1, 2], [3, 0]]
    counted = made("LineSet", SQUARE, vertexCount=[2, 2])
    assert counted.sources[counted.indices].tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("end", [(0, 3, 0), (0, -3, 0), (3, 0, 0), (1, 2, -2)])
def test_a_straight_extrusion_is_a_closed_prism(end):
    spine = np.outer([0, 0.3, 0.3, 1], end)
    assert volume(made("Extrusion", spine=spine)) == pytest.approx(12)


def test_a_closed_spine_makes_a_smooth_torus():
    angles = np.linspace(0, 2 * np.pi, 65)
    circle = np.stack([np.cos(angles), -np.sin(angles)], axis=1)
    spine = 3 * np.insert(circle, 1, 0, axis=1)
    fields = {"beginCap": False, "endCap": False, "creaseAngle": 1.0}
    torus = made("Extrusion", spine=spine, crossSection=circle, **fields)
    assert volume(torus) == pytest.approx(6 * np.pi**2, rel=0.01)
    level = torus.positions * (1, 0, 1)
    outward = torus.positions - 3 * level / np.linalg.norm(level, axis=1, keepdims=True)
    np.testing.assert_allclose(torus.normals, outward, atol=2e-3)


def test_an_extrusion_scales_and_then_turns_its_section():
    quarter = built("Extrusion", scale=[(3, 1)], orientation=[(0, 2, 0, np.pi / 2)]).shape
    np.testing.assert_allclose(bounds(quarter.geometry)[1], (1, 1, 3), atol=1e-6)
    back = quarter.deform({"surface_orientation": np.array([(0, 0, 0, 1)])})
    np.testing.assert_allclose(bounds(back)[1], (3, 1, 1), atol=1e-6)


def test_an_elevation_grid_runs_along_x_first_and_faces_up():
    grid = made("ElevationGrid", xDimension=3, zDimension=2, zSpacing=4.0, height=list(range(6)))
    x, y, z = grid.positions.T
    assert (y == x + 3 * z / 4).all()
    assert (grid.uvs == np.stack([x / 2, z / 4], axis=1)).all()
    assert areas(grid)[:, 1].sum() == 8


def test_a_grid_is_no_larger_than_its_heights():
    reports = []
    grid = made("ElevationGrid", None, reports, xDimension=2, zDimension=2**31, height=[0.0] * 7)
    assert (len(grid.positions), len(reports)) == (6, 1)


@pytest.mark.parametrize(
    ("kind", "fields", "area"),
    [
        ("Rectangle2D", {"size": [2.0, 3.0]}, 6),
        ("Disk2D", {"innerRadius": 0.0, "outerRadius": 2.0}, 4 * np.pi),
        ("Disk2D", {"innerRadius": 1.0, "outerRadius": 2.0}, 3 * np.pi),
        ("ArcClose2D", {"closureType": "PIE"}, np.pi),
        ("ArcClose2D", {"closureType": "CHORD"}, np.pi - 2),
        ("TriangleSet2D", {"vertices": [(0, 0), (2, 0), (0, 1)]}, 1),
    ],
)
def test_flat_shapes_have_their_areas(kind, fields, area):
    mesh = made(kind, radius=2.0, startAngle=0.0, endAngle=np.pi / 2, **fields)
    assert areas(mesh)[:, 2].sum() == pytest.approx(area, rel=0.01)


def test_text_is_justified_about_the_origin():
    assert bounds(text("HH"))[0, :2] == pytest.approx((0.05, 0), abs=0.05)
    assert bounds(text("HH", justify=("END",)))[1, 0] == pytest.approx(-0.05, abs=0.05)
    middle = text("HH", "HH", justify=("MIDDLE", "MIDDLE"))
    # A line has 0.2 below its baseline, and 0.8 - 0.729 above its capitals.
    assert bounds(middle).mean(axis=0) == pytest.approx((0, (0.2 - 0.071) / 2, 0), abs=0.005)


def test_size_and_spacing_set_the_distance_between_baselines():
    assert bounds(text("H", "", "H", size=2.0, spacing=1.5))[0, 1] == pytest.approx(-6, abs=0.02)


def test_length_stretches_and_max_extent_only_compresses():
    word = "H" * 20
    assert bounds(text(word, length=[30.0]))[1, 0] == pytest.approx(30, rel=0.01)
    assert bounds(text(word, maxExtent=2.0))[1, 0] == pytest.approx(2, rel=0.01)
    np.testing.assert_allclose(bounds(text(word, maxExtent=99.0)), bounds(text(word)))


def test_bold_text_has_more_ink():
    assert areas(text("a", style="BOLD")).sum() > 1.2 * areas(text("a")).sum()
