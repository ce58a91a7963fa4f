"""Put every humanoid capture on every character, with and without their names, and measure it.

Usage: python tools/check_retargeting.py [--sheets FOLDER] CAPTURE.bvh... CHARACTER.glb...

The limbs are found for measuring by the names in LIMBS, and not by the engine's own guess.
"""

import argparse
import contextlib
import itertools
import json
import re
import struct
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from engine import Clip, EngineError, EngineWarning, Playback, Scene, export, read, render

MOST_DEGREES, MOST_GAP, TIMES = 6, 0.03, 40
LIMBS = [
    ("Left Right", "*Arm *ForeArm *Hand *UpLeg *Leg *Foot"),
    ("Left Right", "*Shoulder *Elbow *Wrist *Hip *Knee *Ankle"),
    ("L R", "upperarm01.* lowerarm01.* wrist.* upperleg01.* lowerleg01.* foot.*"),
    ("L R", "UpperArm.* LowerArm.* Palm2.* UpperLeg.* LowerLeg.* Foot.*"),
    ("left right", "arm_* forearm_* hand_* thigh_* shin_* foot_*"),
    (
        "",
        "Skeleton_arm_joint_L__4_ Skeleton_arm_joint_L__3_ Skeleton_arm_joint_L__2_ "
        "leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 Skeleton_arm_joint_R Skeleton_arm_joint_R__2_ "
        "Skeleton_arm_joint_R__3_ leg_joint_R_1 leg_joint_R_2 leg_joint_R_3",
    ),
]


def limb_joints(file):
    """(2, 6) joint numbers: the arm's three and the leg's three, left and then right."""
    names = read(file).skeleton.names
    for sides, pattern in LIMBS:
        wanted = " ".join(pattern.replace("*", side) for side in sides.split() or [""]).split()
        if set(wanted) <= set(names):
            return np.reshape([names.index(name) for name in wanted], (2, 6))
    return None


def numbered(file, folder):
    """A copy whose joints are j0, j1 and so on."""
    data, numbers = file.read_bytes(), itertools.count()
    if file.suffix == ".bvh":
        data = re.sub(rb"(ROOT|JOINT) [^\r\n]*", lambda m: m[1] + b" j%d" % next(numbers), data)
    else:
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        root = json.loads(data[20:end])
        for node in root["nodes"]:
            node["name"] = f"j{next(numbers)}"
        text = json.dumps(root).encode()
        text += b" " * (-len(text) % 4)
        sizes = struct.pack("<II", 20 + len(text) + len(data) - end, len(text))
        data = data[:8] + sizes + b"JSON" + text + data[end:]
    (folder / file.name).write_bytes(data)
    return folder / file.name


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def bones(limbs):
    """(frames, 8, 3) from (frames, 2, 6, 3), in the frame of the hips and the torso."""
    across = unit(limbs[:, 0, 3] - limbs[:, 1, 3])
    forward = unit(np.cross(across, (limbs[:, :, 0] - limbs[:, :, 3]).mean(axis=1)))
    axes = np.stack([across, np.cross(forward, across), forward], axis=-1)
    return np.diff(limbs, axis=2)[:, :, [0, 1, 3, 4]].reshape(-1, 8, 3) @ axes


def source_limbs(clip, joints, fps):
    frames = clip.frames(fps)
    if np.linalg.norm(frames.translations[0, joints[0, 4]]) == 0:
        # Its position channels are meant to add to its offsets.
        frames = Clip.from_frames(clip.skeleton, frames.rotations, fps=fps).frames(fps)
    return frames.world_positions[:, joints]


def sole_heights(asset, joints, times):
    """The lowest vertex of the feet at each time, in heights of the character."""

    def vertices(clip, instants):
        scene = Scene()
        scene.place(asset, Playback(), clip=clip)
        shapes = [e for e in sorted(scene.entities) if has_vertices(scene, e)]
        for time in instants:
            scene.seek(time)
            yield np.concatenate([scene.vertices(shape) for shape in shapes])

    (rest,) = vertices(None, [0])
    pose = Clip.from_frames(asset.skeleton, asset.skeleton.rotations[None]).frames()
    ends = pose.world_positions[0, joints[:, [2, 5]].T.ravel()]
    # Long arms hang as low as the ankles.
    feet = np.linalg.norm(rest[:, None, ::2] - ends[:, ::2], axis=-1).argmin(axis=1) >= 2
    floor, height = rest[:, 1].min(), np.ptp(rest[:, 1])
    feet &= rest[:, 1] < floor + 0.08 * height
    lowest = np.array([each[feet, 1].min() for each in vertices(len(asset.clips) - 1, times)])
    return (lowest - floor) / height


def standing(limbs):
    """The frames in which the source's lower ankle is near its lowest. In others it may jump."""
    torso = (limbs[:, :, 0] - limbs[:, :, 3]).mean(axis=(0, 1))
    ankles = limbs[:, :, 5, np.abs(torso).argmax()].min(axis=1)
    leg = np.linalg.norm(np.diff(limbs[0, 0, 3:], axis=0), axis=1).sum()
    return ankles < np.quantile(ankles, 0.2) + 0.03 * leg


def has_vertices(scene, entity):
    with contextlib.suppress(EngineError):
        return len(scene.vertices(entity)) > 0
    return False


def measure(capture, character, joints, output):
    export(capture, output, onto=character)
    clip, asset = read(capture).clip(0), read(output)
    fps = TIMES / (clip.duration or 1)
    frames, limbs = asset.clips[-1].frames(fps), source_limbs(clip, joints[0], fps)
    theirs, ours = bones(limbs), bones(frames.world_positions[:, joints[1]])
    cosines = (unit(theirs) * unit(ours)).sum(axis=-1).clip(-1, 1)
    lengths = np.linalg.norm(ours, axis=-1)
    soles = sole_heights(asset, joints[1], frames.times)
    return {
        "degrees": np.degrees(np.arccos(cosines)).mean(),
        "stretch": (np.ptp(lengths, axis=0) / lengths.mean(axis=0)).max(),
        "sinking": max(-soles.min(), 0),
        "floating": max(soles[standing(limbs)].max(), 0),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sheets", type=Path, help="a folder for a contact sheet of each pair")
    arguments, failed = parser.parse_args(), False
    warnings.simplefilter("ignore", EngineWarning)
    joints = {file: found for file in arguments.files if (found := limb_joints(file)) is not None}
    captures, characters = ([f for f in joints if f.suffix == each] for each in (".bvh", ".glb"))
    limits = {"degrees": MOST_DEGREES, "stretch": 0.01, "sinking": MOST_GAP, "floating": MOST_GAP}
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name), Path(name, "out.glb")
        for pair, named in itertools.product(itertools.product(captures, characters), (0, 1)):
            files = pair if named else [numbered(file, folder) for file in pair]
            found = measure(*files, [joints[file] for file in pair], output)
            good = all(found[key] <= limit for key, limit in limits.items())
            failed |= not good
            figures = ", ".join(f"{key} {value:.3f}" for key, value in found.items())
            title = f"{pair[0].stem} on {pair[1].stem}{'' if named else ', numbered'}"
            print(f"{'ok  ' if good else 'FAIL'} {title}: {figures}", flush=True)
            if named and arguments.sheets:
                sheet = arguments.sheets / f"{title}.png"
                render(pair[0], sheet, onto=pair[1], in_place=True, sheet=(6, 1), size=(200, 240))
    return int(failed or not captures or not characters)


if __name__ == "__main__":
    sys.exit(main())
