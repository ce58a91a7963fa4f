import numpy as np
import pytest

from engine.geometry.primitives import (
    unit_box,
    unit_cone,
    unit_cylinder,
    unit_sphere,
    vertex_normals,
)

VOLUMES = {
    unit_sphere: 4 * np.pi / 3,
    unit_box: 8,
    unit_cylinder: 2 * np.pi,
    unit_cone: 2 * np.pi / 3,
}


@pytest.mark.parametrize("solid", VOLUMES)
def test_a_solid_is_shared_and_reaches_its_extremes(solid):
    assert solid() is solid()
    assert solid().positions.min(axis=0).tolist() == [-1, -1, -1]
    assert solid().positions.max(axis=0).tolist() == [1, 1, 1]


@pytest.mark.parametrize("solid", VOLUMES)
def test_faces_wind_outwards_around_the_right_volume(solid):
    signed = np.linalg.det(solid().positions[solid().indices]) / 6
    assert (signed > 0).all()
    assert signed.sum() == pytest.approx(VOLUMES[solid], rel=0.01)


@pytest.mark.parametrize("solid", VOLUMES)
def test_normals_agree_with_the_faces(solid):
    used = np.unique(solid().indices)
    measured = vertex_normals(solid().positions, solid().indices)
    assert np.sum(measured * solid().normals, axis=1)[used].min() > 0.99


def test_larger_faces_weigh_more_and_unused_vertices_get_no_normal():
    positions = np.array([(0, 0, 0), (4, 0, 0), (0, 1, 0), (0, 0, 3), (9, 9, 9)])
    normals = vertex_normals(positions, np.array([(0, 1, 2), (0, 2, 3)]))
    np.testing.assert_allclose(normals[[0, 4]], [(0.6, 0, 0.8), (0, 0, 0)], atol=1e-7)


@pytest.mark.parametrize("solid", VOLUMES)
def test_no_face_shows_a_texture_mirrored(solid):
    a, b, c = solid().uvs[solid().indices].transpose(1, 2, 0)
    assert ((b - a)[0] * (c - a)[1] > (b - a)[1] * (c - a)[0]).all()


@pytest.mark.parametrize(
    ("solid", "position", "normal", "uv"),
    [
        (unit_sphere, (0, 0, 1), (0, 0, 1), (0.5, 0.5)),
        (unit_sphere, (1, 0, 0), (1, 0, 0), (0.75, 0.5)),
        (unit_box, (1, 1, 1), (0, 0, 1), (1, 1)),
        (unit_box, (1, 1, 1), (0, 1, 0), (1, 0)),
        (unit_box, (1, 1, 1), (1, 0, 0), (0, 1)),
        (unit_cylinder, (0, 1, -1), (0, 1, 0), (0.5, 1)),
        (unit_cone, (0, -1, 1), (0, -1, 0), (0.5, 1)),
    ],
)
def test_textures_lie_as_in_vrml(solid, position, normal, uv):
    vertices = np.hstack([solid().positions, solid().normals])
    found = solid().uvs[np.abs(vertices - (*position, *normal)).max(axis=1) < 1e-6]
    np.testing.assert_allclose(found, [uv] * max(len(found), 1), atol=1e-6)
