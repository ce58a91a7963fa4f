"""Solve the limbs of a hierarchy for goals in the world, by `motion/ik.py`."""

import numpy as np

from engine.kernels.rows import gather
from engine.motion import columnwise, ik
from engine.motion.arrays import Array

_IDENTITY = np.eye(3, 4, dtype=np.float32)[..., None]


def reach(
    translation: Array,
    rotation: Array,
    scale: Array,
    world: Array,
    joints: Array,
    goals: Array,
    poles: Array | None,
    hinges: Array,
    out: Array,
) -> None:
    """Write the (4, bones * n) local rotations, bone by bone, with which n limbs reach their goals.

    `joints` is (bones + 2, n) rows of the nodes' columns: the limb's parent or -1, the joints that
    turn, and its end. `goals` and `poles` are (3, n) in the world, and NaN where there is none.
    `hinges` are as for `ik.two_bone`, in the first joint's axes.
    """
    parents, *turning, _ = joints
    above = gather(world, parents)
    if parents.min() < 0:
        above = np.where(parents < 0, _IDENTITY, above)
    rotations = [gather(rotation, rows) for rows in turning]
    start, back = gather(translation, turning[0]), columnwise.inverse(rotations[0])

    # All is solved in the first joint's axes, so no scale above the limb can distort it.
    goals = columnwise.rotate(back, into(above, goals) - start)
    lost = ~np.isfinite(goals.sum(axis=0))
    goals[:, lost] = 0
    if poles is not None:
        poles = columnwise.rotate(back, into(above, poles) - start)
        poles[:, ~np.isfinite(poles.sum(axis=0))] = 0

    # Each later joint's axes are a rotation, its frame, after a scale.
    frames: list[Array] = []
    sizes = [gather(scale, turning[0])]
    bones = [sizes[0] * gather(translation, joints[2])]
    for number in range(1, len(turning)):
        own = _mirrored(rotations[number], sizes[-1])
        frames.append(columnwise.multiply(frames[-1], own) if frames else own)
        sizes.append(sizes[-1] * gather(scale, turning[number]))
        bones.append(
            columnwise.rotate(frames[-1], sizes[-1] * gather(translation, joints[number + 2]))
        )

    if len(bones) == 1:
        turns = [ik.one_bone(bones[0], goals, hinges, poles)]
    elif len(bones) == 2:
        turns = list(ik.two_bone(bones[0], bones[1], goals, hinges, poles))
    else:
        turns = ik.chain(np.stack(bones, axis=1), goals, hinges, poles)

    solved = [columnwise.multiply(rotations[0], turns[0])]
    for number, turn in enumerate(turns[1:], 1):
        if number > 1:
            turn[:3] = columnwise.rotate(columnwise.inverse(frames[number - 2]), turn[:3])
        solved.append(columnwise.multiply(_mirrored(turn, sizes[number - 1]), rotations[number]))
    if lost.any():
        solved = [np.where(lost, *pair) for pair in zip(rotations, solved, strict=True)]
    np.concatenate(solved, axis=1, out=out)


def into(matrices: Array, points: Array) -> Array:
    """(3, n) world points in the spaces of (3, 4, n) matrices; NaN where one is singular."""
    x, y, z, origin = matrices.swapaxes(0, 1)
    rows, offsets = (
        (columnwise.cross(y, z), columnwise.cross(z, x), columnwise.cross(x, y)),
        points - origin,
    )
    volume = columnwise.dot(rows[0], x)
    local: Array = np.array([columnwise.dot(row, offsets) for row in rows])
    return local / np.where(volume == 0, np.nan, volume)


def _mirrored(rotations: Array, scales: Array) -> Array:
    """The same rotations, seen from the other side of any negative scales."""
    if scales.min() >= 0:
        return rotations
    signs = np.copysign(1, scales)
    return columnwise.quaternion(rotations[:3] * signs * signs.prod(axis=0), rotations[3])
