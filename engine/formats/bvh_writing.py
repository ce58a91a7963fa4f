"""Write a clip as BVH.

Readers differ on whether position channels replace an OFFSET or add to it, so a joint that has them
gets an OFFSET of zero, which suits both.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine.animation.clip import Clip
from engine.animation.frames import Frames, from_world
from engine.animation.losses import beyond_joints
from engine.animation.skeleton import Skeleton, bare, children_of, depth_first
from engine.errors import warn
from engine.formats.output import whole_file
from engine.motion import angles, quaternions
from engine.motion.arrays import Array
from engine.progress import progress

_POSITIONS, _ROTATIONS = "Xposition Yposition Zposition", "Zrotation Xrotation Yrotation"
_ORDER, _COLUMNS = "yxz", [2, 0, 1]
_STILL = 2e-6
"""As a share of the skeleton's size, how little a joint must shift to need no position channels."""
_ROWS_AT_ONCE, _DEEPEST_INDENT = 2048, 40


def write_bvh(clip: Clip, path: Path, fps: float | None) -> None:
    given = clip.frames(fps)
    skeleton = bare(given.skeleton)
    # BVH has no rest rotations, so each joint's axes become the world's in the rest pose.
    rest = Frames(skeleton, np.zeros(1)).world_rotations[0]
    turns = quaternions.multiply(given.world_rotations, quaternions.inverse(rest))
    frames = from_world(skeleton, given.times, turns, given.world_positions)
    size = float(np.ptp(given.world_positions[0], axis=0).max()) or 1.0
    shifting = (np.ptp(frames.translations, axis=0) > _STILL * size).any(axis=1)
    shifting |= skeleton.parents < 0
    places = f"%.{max(6, 8 - math.floor(math.log10(size)))}f"
    offsets = frames.translations[0] * ~shifting[:, None]
    ends = {j: quaternions.rotate(rest[j], tips) for j, tips in skeleton.rigging.ends.items()}

    children, columns, formats = children_of(skeleton), [], []
    if len(children[-1]) > 1:
        columns, formats = [np.zeros((len(frames), 6))], ["%g"] * 6
    for joint in depth_first(children):
        if shifting[joint]:
            columns.append(frames.translations[:, joint])
            formats += [places] * 3
        degrees = angles.to_euler_degrees(frames.rotations[:, joint], _ORDER)
        columns.append(angles.unwrap_degrees(degrees)[:, _COLUMNS])
        formats += ["%.6f"] * 3
    step = frames.times[1] if len(frames) > 1 else 1 / (fps or 30)
    lines = [*_hierarchy(skeleton, offsets, shifting, ends, places), "MOTION"]
    lines += [
        f"Frames: {len(frames)}",
        f"Frame Time: {np.format_float_positional(step, 12, trim='0')}",
        "",
    ]
    rows, row = np.concatenate(columns, axis=1), " ".join(formats) + "\n"
    with whole_file(path) as file, progress("writing", len(rows), "frames") as advance:
        file.write("\n".join(lines).encode(errors="replace"))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[start : start + _ROWS_AT_ONCE]
            file.write((row * len(block) % tuple(block.ravel().tolist())).encode())
            advance(len(block))
    if lost := _losses(clip, given):
        warn(f"{path}: BVH cannot carry {', '.join(lost)}")


def _hierarchy(
    skeleton: Skeleton, offsets: Array, shifting: Array, ends: dict[int, Array], places: str
) -> Iterator[str]:
    def offset(vector: Array) -> str:
        return "OFFSET " + " ".join(places % each for each in vector)

    children = children_of(skeleton)
    # Most readers take one tree, so several get a root in common.
    pending: list[tuple[int | None, int]] = [(children[-1][0] if len(children[-1]) == 1 else -1, 0)]
    yield "HIERARCHY"
    while pending:
        joint, depth = pending.pop()
        if joint is None:
            lines = ["}"]
        else:
            moves = joint < 0 or shifting[joint]
            name = "World" if joint < 0 else _legal(skeleton.names[joint])
            lines = [f"{'JOINT' if depth else 'ROOT'} {name}", "{"]
            lines.append("\t" + offset(offsets[joint] * (joint >= 0)))
            lines.append(f"\tCHANNELS {f'6 {_POSITIONS}' if moves else 3} {_ROTATIONS}")
            for tip in ends.get(joint, np.zeros((int(not children[joint]), 3))):
                lines += ["\tEnd Site", "\t{", "\t\t" + offset(tip), "\t}"]
            pending += [(None, depth), *((child, depth + 1) for child in children[joint][::-1])]
        yield from ("\t" * min(depth, _DEEPEST_INDENT) + line for line in lines)


def _legal(name: str) -> str:
    return re.sub(r"[{}]|[^\S ]", "_", name).strip() or "_"


def _losses(clip: Clip, frames: Frames) -> list[str]:
    found = {
        "markers": clip.markers,
        **dict.fromkeys(beyond_joints(clip, with_morphs=True), True),
        "scale, beyond how it places joints": np.abs(frames.scales - 1).max() > 1e-3,
        "braces and line breaks in names": any(_legal(n) != n for n in frames.skeleton.names),
    }
    return [what for what, present in found.items() if present]
