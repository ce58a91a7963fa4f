import numpy as np

from engine.geometry.polygons import Creases, triangulate, unit


def test_creases_agree_with_comparing_each_pair_of_faces():
    random = np.random.default_rng(1)
    normals = unit(random.normal(size=(60, 3)))
    faces, points = np.repeat(np.arange(60), 3), random.integers(30, size=180)
    expected = []
    for face, point in zip(faces, points, strict=True):
        around = normals[faces[points == point]]
        expected.append(around[around @ normals[face] > np.cos(1.2)].sum(axis=0))
    found = Creases(points, faces, 1.2).normals(normals)
    np.testing.assert_allclose(found, unit(np.array(expected)), atol=1e-5)


def test_a_pole_with_very_many_faces_is_smooth():
    angles = np.linspace(0, 2 * np.pi, 5000, endpoint=False)
    normals = unit(np.stack([np.cos(angles), 20 + 0 * angles, np.sin(angles)], axis=1))
    found = Creases(np.zeros(5000, int), np.arange(5000), 0.5).normals(normals)
    np.testing.assert_allclose(found, [(0, 1, 0)] * 5000, atol=1e-5)


def test_mixed_polygons_keep_their_order_and_their_corners():
    ell = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    corners = np.pad(np.array(ell + ell[3:] + ell, dtype=float), ((0, 0), (0, 1)))
    triangles, faces = triangulate(corners, np.array([6, 3, 6]))
    assert faces.tolist() == [0] * 4 + [1] + [2] * 4
    assert (np.repeat([0, 1, 2], [6, 3, 6])[triangles] == faces[:, None]).all()
