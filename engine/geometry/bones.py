"""A skeleton as one skinned shape: a knob at each joint, and a double pyramid along each bone."""

from itertools import combinations

import numpy as np

from engine.geometry.vertices import Geometry
from engine.motion import quaternions
from engine.motion.arrays import Array

_BONE_COLOR, _KNOB_COLOR = (0.42, 0.56, 0.76, 1.0), (0.95, 0.45, 0.16, 1.0)


def bones_geometry(places: Array, links: Array, along: Array) -> Geometry:
    """`places` are the joints'. Each bone runs `along` a vector, and `links` two joints.

    Its tip belongs to the second, so that it stretches to it.
    """
    count, (bases, tips) = len(places), links.T
    lengths = np.linalg.norm(along, axis=1)
    size = float(np.ptp(np.concatenate([places, places[bases] + along]), axis=0).max()) or 1.0
    girths = np.clip(lengths * 0.13, size * 0.003, size * 0.024)

    direction = np.where(lengths[:, None] > 0, quaternions.normalized(along), (0.0, 1.0, 0.0))
    across = quaternions.normalized(np.cross(direction, np.eye(3)[abs(direction).argmin(axis=1)]))
    around = np.cross(direction, across)
    waist = np.stack([across, around, -across, -around], axis=1) * girths[:, None, None]
    bones = np.concatenate([0 * along[:, None], along[:, None], waist + 0.2 * along[:, None]], 1)
    bone_faces = np.array(
        [face for a, b in ((2, 3), (3, 4), (4, 5), (5, 2)) for face in ((0, b, a), (1, a, b))]
    )
    bone_owners = np.column_stack([bases, tips, bases, bases, bases, bases])

    radii = np.full(count, size * (0.004 if len(links) else 0.1))
    np.maximum.at(radii, np.concatenate([bases, tips]), np.tile(girths * 0.7, 2))
    ball, ball_faces = _icosahedron()
    knobs = places[:, None] + radii[:, None, None] * ball

    positions = np.concatenate([knobs, places[bases, None] + bones], axis=None).reshape(-1, 3)
    faces = [
        ball_faces + 12 * np.arange(count)[:, None, None],
        bone_faces + 6 * np.arange(len(links))[:, None, None] + 12 * count,
    ]
    owners = np.zeros((len(positions), 4), np.int32)
    owners[:, 0] = np.concatenate([np.repeat(np.arange(count), 12), bone_owners], axis=None)
    colors = np.array([_KNOB_COLOR, _BONE_COLOR], np.float32)
    return Geometry(
        "triangles",
        positions.astype(np.float32),
        np.concatenate(faces, axis=None).reshape(-1, 3).astype(np.uint32),
        colors=np.repeat(colors, [12 * count, 6 * len(links)], axis=0),
        joints=owners,
        weights=np.tile(np.array([1, 0, 0, 0], np.float32), (len(positions), 1)),
    )


def _icosahedron() -> tuple[Array, Array]:
    golden = (1 + 5**0.5) / 2
    points = np.array(
        [np.roll((0, a, b), k) for k in range(3) for a in (1, -1) for b in (golden, -golden)]
    )
    triples = np.array(list(combinations(range(12), 3)))
    sides = np.linalg.norm(points[triples] - points[np.roll(triples, 1, axis=1)], axis=-1)
    faces = triples[sides.max(axis=1) < 2.1]
    inward = np.linalg.det(points[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return quaternions.normalized(points), faces
