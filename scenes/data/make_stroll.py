"""Writes stroll.bvh: a walk round a circle, on a skeleton unlike the walker's.

As in many captures, it is in centimetres and its rest pose is a T that faces +Z.
"""

from pathlib import Path
from typing import Any

import numpy as np
from make_walker import ANKLE, BONE, WALK

from engine import Clip, Skeleton, export
from engine.motion.angles import from_euler_degrees

SECONDS, FPS = 6, 30
JOINTS: dict[str, tuple[str, tuple[float, float, float]]] = {
    "Hips": ("", (0, 100 * (ANKLE + 2 * BONE), 0)),
    "Spine": ("Hips", (0, 12, 0)),
    "Spine1": ("Spine", (0, 13, 0)),
    "Spine2": ("Spine1", (0, 13, 0)),
    "Neck": ("Spine2", (0, 16, 0)),
    "Head": ("Neck", (0, 9, 0)),
    "HeadTop": ("Head", (0, 20, 0)),
}
SIDES = {"Left": 1, "Right": -1}
for side, x in SIDES.items():
    JOINTS |= {
        f"{side}Shoulder": ("Spine2", (5 * x, 11, 0)),
        f"{side}Arm": (f"{side}Shoulder", (13 * x, 0, 0)),
        f"{side}ForeArm": (f"{side}Arm", (28 * x, 0, 0)),
        f"{side}Hand": (f"{side}ForeArm", (25 * x, 0, 0)),
        f"{side}UpLeg": ("Hips", (9 * x, 0, 0)),
        f"{side}Leg": (f"{side}UpLeg", (0, -100 * BONE, 0)),
        f"{side}Foot": (f"{side}Leg", (0, -100 * BONE, 0)),
        f"{side}ToeBase": (f"{side}Foot", (0, -100 * ANKLE, 13)),
    }


def stroll() -> Clip:
    times = np.arange(SECONDS * FPS + 1) / FPS
    heading, sway = 2 * np.pi * times / SECONDS, np.cos(2 * np.pi * times)
    height, gait = WALK.pose(times % 1)
    waving = (1.6 - np.abs(times - SECONDS / 2)).clip(0, 0.6) / 0.6
    waving = waving**2 * (3 - 2 * waving)
    # Degrees about X, Y and Z, which apply in the order Y, Z, X.
    angles: dict[str, tuple[Any, Any, Any]] = {
        "Hips": (0, np.degrees(heading), 0),
        "Spine": (3, 3 * sway, 0),
        "Spine2": (0, 3 * sway, 0),
        "Head": (-2, -6 * sway - 25 * waving, 0),
    }
    for side, x in SIDES.items():
        for joint, part in (("UpLeg", "thigh"), ("Leg", "shin"), ("Foot", "foot")):
            angles[side + joint] = (-gait[f"{part}_{side.lower()}"][0], 0, 0)
        up = waving * (x < 0)
        swing = (1 - up) * 24 * x * sway - 80 * up
        angles[f"{side}Arm"] = (swing, 0, -x * (78 - 70 * up))
        angles[f"{side}ForeArm"] = (0, -x * (22 + up * (50 + 22 * np.sin(4 * np.pi * times))), 0)

    names, degrees = list(JOINTS), np.zeros((len(times), len(JOINTS), 3))
    for name, turns in angles.items():
        degrees[:, names.index(name)] = np.column_stack([each + 0 * times for each in turns])
    parents = [names.index(parent) if parent else -1 for parent, _ in JOINTS.values()]
    skeleton = Skeleton(names, parents, [offset for _, offset in JOINTS.values()])
    radius = WALK.pace * SECONDS / (2 * np.pi)
    places = np.column_stack([radius * (1 - np.cos(heading)), height, radius * np.sin(heading)])
    return Clip.from_frames(skeleton, from_euler_degrees(degrees, "yzx"), 100 * places, fps=FPS)


if __name__ == "__main__":
    export(stroll(), Path(__file__).with_name("stroll.bvh"))
