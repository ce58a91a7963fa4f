import numpy as np
from scipy.spatial.transform import Rotation

from engine.motion import quaternions

A, B = (Rotation.from_quat(q) for q in np.random.default_rng(3).normal(size=(2, 50, 4)))


def assert_same_rotation(got, expected):
    np.testing.assert_allclose(np.abs((got * expected.as_quat()).sum(axis=-1)), 1, atol=1e-12)


def test_products_and_inverses_match_scipy():
    product = quaternions.multiply(A.as_quat(), quaternions.inverse(B.as_quat()))
    assert_same_rotation(product, A * B.inv())


def test_matrices_match_scipy():
    np.testing.assert_allclose(quaternions.to_matrix(A.as_quat()), A.as_matrix(), atol=1e-12)
    assert_same_rotation(quaternions.from_matrix(A.as_matrix()), A)


def test_rotation_vectors_match_scipy():
    np.testing.assert_allclose(quaternions.to_rotation_vector(A.as_quat()), A.as_rotvec())
    assert_same_rotation(quaternions.from_rotation_vector(A.as_rotvec()), A)
