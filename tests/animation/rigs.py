"""Humanoid rigs in the manner of well-known tools, and one motion that any of them can perform.

All of it is worked out with scipy. A body is laid out in metres as a T that faces +Z. Each joint
moves with one part of it, and has axes of its own.
"""

from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from engine import Clip, Playback, Scene, Skeleton

PLACES = {
    "floor": (0, 0, 0),
    "hips": (0, 0.98, 0),
    "spine": (0, 1.08, -0.01),
    "ribs": (0, 1.2, -0.01),
    "chest": (0, 1.33, -0.01),
    "neck": (0, 1.5, -0.01),
    "head": (0, 1.6, 0),
    "crown": (0, 1.8, 0),
    "collar": (0.05, 1.45, 0),
    "arm": (0.18, 1.44, 0),
    "biceps": (0.32, 1.44, 0),
    "elbow": (0.46, 1.44, 0),
    "cuff": (0.59, 1.44, 0),
    "hand": (0.72, 1.44, 0),
    "palm": (0.8, 1.44, 0),
    "thigh": (0.09, 0.92, 0),
    "quad": (0.09, 0.71, 0),
    "knee": (0.09, 0.5, 0),
    "calf": (0.09, 0.29, 0),
    "foot": (0.09, 0.08, 0),
    "toes": (0.09, 0.01, 0.13),
    "nail": (0.09, 0.01, 0.2),
}
MOVES_WITH = {"crown": "head", "biceps": "arm", "cuff": "elbow", "palm": "hand", "quad": "thigh"}
MOVES_WITH |= {"calf": "knee", "toes": "foot", "nail": "foot"}
FINGERS = {"Thumb": 0.05, "Index": 0.03, "Middle": 0.01, "Ring": -0.01, "Pinky": -0.03}
for finger, z in FINGERS.items():
    for n in range(1, 5):
        start, spread = (0.72, 0.01 * n) if finger == "Thumb" else (0.79, 0)
        PLACES[f"{finger}{n}"] = (start + 0.028 * n, 1.44, z + spread - 0.02 * (finger == "Thumb"))

# A line is a chain of name=place. It hangs from the joint before the colon, and * is each side.
STYLES = {
    "vrm": """
        : hips=hips spine=spine chest=chest neck=neck head=head
        chest: *Shoulder=collar *UpperArm=arm *LowerArm=elbow *Hand=hand
        hips: *UpperLeg=thigh *LowerLeg=knee *Foot=foot *Toes=toes""",
    "mixamo": """
        : Hips=hips Spine=spine Spine1=ribs Spine2=chest Neck=neck Head=head HeadTop_End=crown
        Spine2: *Shoulder=collar *Arm=arm *ForeArm=elbow *Hand=hand
        Hips: *UpLeg=thigh *Leg=knee *Foot=foot *ToeBase=toes *Toe_End=nail"""
    + "".join(
        "\n*Hand: " + " ".join(f"*Hand{name}{n}={name}{n}" for n in range(1, 5)) for name in FINGERS
    ),
    "cmu": """
        : Hips=hips LowerBack=hips Spine=spine Spine1=chest Neck=chest Neck1=neck Head=head
        Spine1: *Shoulder=chest *Arm=arm *ForeArm=elbow *Hand=hand *FingerBase=palm
        Hips: *HipJoint=hips *UpLeg=thigh *Leg=knee *Foot=foot *ToeBase=toes""",
    "unreal": """
        : root=floor pelvis=hips spine_01=spine spine_02=ribs spine_03=chest neck_01=neck head=head
        spine_03: clavicle_*=collar upperarm_*=arm lowerarm_*=elbow hand_*=hand
        upperarm_*: upperarm_twist_01_*=biceps
        lowerarm_*: lowerarm_twist_01_*=cuff
        pelvis: thigh_*=thigh calf_*=knee foot_*=foot ball_*=toes
        thigh_*: thigh_twist_01_*=quad
        calf_*: calf_twist_01_*=calf
        root: ik_foot_root=floor ik_foot_*=foot
        root: ik_hand_root=floor ik_hand_*=hand""",
    "biped": """
        : Bip01=hips Bip01~Pelvis=hips Bip01~Spine=spine Bip01~Spine1=chest Bip01~Neck=neck
        Bip01~Neck: Bip01~Head=head Bip01~HeadNub=crown
        Bip01~Neck: Bip01~*~Clavicle=collar Bip01~*~UpperArm=arm Bip01~*~Forearm=elbow
        Bip01~*~Forearm: Bip01~*~Hand=hand Bip01~*~Finger0=palm
        Bip01~Spine: Bip01~*~Thigh=thigh Bip01~*~Calf=knee Bip01~*~Foot=foot Bip01~*~Toe0=toes""",
    "smpl": """
        : pelvis=hips spine1=spine spine2=ribs spine3=chest neck=neck head=head
        spine3: *_collar=collar *_shoulder=arm *_elbow=elbow *_wrist=hand *_hand=palm
        pelvis: *_hip=thigh *_knee=knee *_ankle=foot *_foot=toes""",
    "rigify": """
        : root=floor DEF-spine=hips DEF-spine.001=spine DEF-spine.002=ribs DEF-spine.003=chest
        DEF-spine.003: DEF-spine.004=neck DEF-spine.006=head
        DEF-spine.003: DEF-shoulder.*=collar DEF-upper_arm.*=arm DEF-upper_arm.*.001=biceps
        DEF-upper_arm.*.001: DEF-forearm.*=elbow DEF-forearm.*.001=cuff DEF-hand.*=hand
        DEF-spine: DEF-thigh.*=thigh DEF-thigh.*.001=quad DEF-shin.*=knee DEF-shin.*.001=calf
        DEF-shin.*.001: DEF-foot.*=foot DEF-toe.*=toes
        root: thigh_ik.*=thigh MCH-shin_ik.*=knee foot_ik.*=foot
        root: upper_arm_ik.*=arm MCH-forearm_ik.*=elbow hand_ik.*=hand""",
    "loose feet": """
        : Root=floor Body=hips Torso=chest Neck=neck Head=head
        Torso: UpperArm.*=arm LowerArm.*=elbow Hand.*=hand
        Body: UpperLeg.*=thigh LowerLeg.*=knee
        Root: Foot.*=foot Foot.*_end=toes""",
}
SIDES = {"vrm": "left right", "mixamo": "Left Right", "cmu": "Left Right", "smpl": "left right"}
SIDES["unreal"] = "l r"
LIMBS = [("arm", "elbow", "hand"), ("thigh", "knee", "foot")]
Z_UP = Rotation.from_euler("x", 90, degrees=True)
BACKWARDS = Rotation.from_euler("y", 180, degrees=True)


def turn(axis, degrees):
    return Rotation.from_euler(axis, np.reshape(degrees, (-1, 1)), degrees=True)


def walk(times, arms_down=70, effort=1):
    """Each part's rotation away from the T, by (place, side). The left arm does more."""
    phase, zero = 2 * np.pi * times, 0 * times
    hips = turn("y", effort * (6 * np.sin(phase) + 15 * times))
    parts = {("floor", 0): turn("y", zero), ("hips", 0): hips}
    for share, name in enumerate(("spine", "ribs", "chest", "neck", "head"), 1):
        bend = effort * min(share, 3)
        parts[name, 0] = hips * turn("y", -3 * bend * np.sin(phase)) * turn("x", 2 * bend + zero)
    for side in (1, -1):
        own = phase + np.pi * (side < 0)
        collar = parts["chest", 0]
        arm = collar * turn("x", effort * (30 + 10 * side) * np.sin(own))
        arm *= turn("z", zero - side * arms_down)
        elbow = arm * turn("y", -side * effort * (45 - (25 + 5 * side) * np.sin(own)))
        thigh = hips * turn("x", effort * (-12 - 24 * np.sin(own)))
        knee = thigh * turn("x", effort * (8 + 50 * np.cos(own).clip(0) ** 2))
        hand = elbow * turn("x", effort * 30 * np.sin(own))
        foot = hips * turn("x", effort * 15 * np.cos(own).clip(0) ** 2)
        named = {"collar": collar, "arm": arm, "elbow": elbow, "hand": hand}
        named |= {"thigh": thigh, "knee": knee, "foot": foot}
        for name in FINGERS.keys() - {"Thumb"}:
            for n in range(1, 5):
                curl = effort * (20 if name == "Index" else 8) * min(n, 3) * (1 + np.sin(own)) / 2
                named[f"{name}{n}"] = hand * turn("z", -side * curl)
        named |= {f"Thumb{n}": hand for n in range(1, 5)}
        parts |= {(name, side): rotation for name, rotation in named.items()}
    return parts


class Rig:
    """`rest` is "T", "A", or "line" for bones that all run along Y with no rotations."""

    def __init__(self, style, rest="T", *, unit=1, legs=1, world=None, rename=None, rolled=True):
        self.unit, self.legs, self.world = unit, legs, world or Rotation.identity()
        self.names, self.parents, self.parts = [], [], []
        for line in STYLES[style].strip().splitlines():
            for word, side in zip(SIDES.get(style, "L R").split(), (1, -1), strict=True):
                above, *chain = line.replace("*", word).split()
                above = above[:-1]
                for name, place in (each.split("=") for each in chain):
                    if name not in self.names:
                        self.parents.append(self.names.index(above) if above else -1)
                        self.names.append(name)
                        self.parts.append((place, side * (PLACES[place][0] > 0)))
                    above = name
        self.axes = [
            self._axes(joint, rolled or rest == "line") for joint in range(len(self.names))
        ]
        rotations, offsets = self.local(walk(np.zeros(1), 45 * (rest == "A"), 0), np.zeros((1, 3)))
        names = [name.replace("~", " ") for name in self.names]
        names = [rename(name, n) for n, name in enumerate(names)] if rename else names
        turns = None if rest == "line" else rotations[0]
        self.skeleton = Skeleton(names, self.parents, offsets[0], turns)

    def place(self, name, side):
        x, y, z = PLACES[name]
        return np.array([x * side, y + (self.legs - 1) * (np.clip(y, 0.08, 0.92) - 0.08), z])

    def _axes(self, joint, rolled):
        """Y runs along the bone, with a roll that differs from joint to joint."""
        if not rolled:
            return Rotation.identity()
        children = [n for n, parent in enumerate(self.parents) if parent == joint]
        bone = self.place(*self.parts[[*children, joint][0]]) - self.place(*self.parts[joint])
        along = Rotation.align_vectors([bone], [(0, 1, 0)])[0] if bone.any() else BACKWARDS
        return along * Rotation.from_euler("y", 2.4 * joint)

    def body(self, parts):
        """Where each place of the body is, with its hips left where they are in the T."""
        found = {("hips", 0): self.place("hips", 0) + np.zeros((len(parts["hips", 0]), 3))}
        chains = [
            "hips spine ribs chest neck head crown",
            "hips thigh quad knee calf foot toes nail",
        ]
        chains += ["chest collar arm biceps elbow cuff hand palm"]
        chains += [" ".join(["hand", *(f"{name}{n}" for n in range(1, 5))]) for name in FINGERS]
        for side in (1, -1):
            for chain in chains:
                keys = [(name, side * (PLACES[name][0] > 0)) for name in chain.split()]
                for a, b in pairwise(keys):
                    moving = parts[MOVES_WITH.get(a[0], a[0]), a[1]]
                    found[b] = found[a] + moving.apply(self.place(*b) - self.place(*a))
        return found

    def local(self, parts, shifts):
        """(frames, joints, ...) local rotations and translations."""
        body, rotations, offsets = self.body(parts), [], []
        worlds = [
            self.world * parts[MOVES_WITH.get(name, name), side] * axes
            for (name, side), axes in zip(self.parts, self.axes, strict=True)
        ]
        places = [
            self.unit * self.world.apply(body[part] + shifts if part in body else 0 * shifts)
            for part in self.parts
        ]
        for joint, parent in enumerate(self.parents):
            back = worlds[parent].inv() if parent >= 0 else Rotation.identity()
            rotations.append((back * worlds[joint]).as_quat())
            offsets.append(back.apply(places[joint] - (places[parent] if parent >= 0 else 0)))
        return np.stack(rotations, axis=1), np.stack(offsets, axis=1)

    def arrays(self, seconds=2, fps=30, pace=1.3):
        """It walks along a gentle bend, with its lower foot on the ground."""
        times = np.arange(round(seconds * fps) + 1) / fps
        parts, heading = walk(times), np.radians(15) * times
        shifts = np.column_stack([1 - np.cos(heading), 0 * times, np.sin(heading)])
        shifts *= pace * self.legs / np.radians(15)
        body = self.body(parts)
        shifts[:, 1] = 0.01 - np.minimum(body["toes", 1], body["toes", -1])[:, 1]
        return self.local(parts, shifts)

    def capture(self, **keywords):
        """For rigs whose root is all that travels."""
        rotations, offsets = self.arrays(**keywords)
        fps = keywords.get("fps", 30)
        return Clip.from_frames(self.skeleton, rotations, offsets[:, 0], fps=fps, name="walk")

    def joint(self, name, side=0):
        """The first that lies at a place. A control never comes before its bone."""
        return self.parts.index((name, side))

    def positions(self, frames, name, side=0):
        """In the body's metres and axes."""
        return self.world.inv().apply(frames.world_positions[:, self.joint(name, side)]) / self.unit

    def turned(self, frames, name, side=0):
        """How a part has turned from the T, in the body's axes."""
        joint = self.joint(name, side)
        rotations = Rotation.from_quat(frames.world_rotations[:, joint])
        return self.world.inv() * rotations * self.axes[joint].inv()

    def bones(self, frames):
        """(8, frames, 3): the upper arms, forearms, thighs and shins."""
        return np.array(
            [
                self.positions(frames, end, side) - self.positions(frames, start, side)
                for limb in LIMBS
                for start, end in pairwise(limb)
                for side in (1, -1)
            ]
        )


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def numbered(name, number):
    return f"j{number}"


def written(rig, path, **keywords):
    """The rig's walk as an NPZ file, which can move joints other than the root."""
    rotations, translations = rig.arrays(**keywords)
    skeleton = {name: getattr(rig.skeleton, name) for name in ("names", "parents", "offsets")}
    arrays = {"rotations": rotations, "translations": translations, "fps": keywords.get("fps", 30)}
    np.savez(path, version=1, rest_rotations=rig.skeleton.rotations, **skeleton, **arrays)
    return path


def played(asset, clip, times, names):
    """(times, names, 3): where a scene puts these entities."""
    scene, places = Scene(), []
    scene.place(asset, Playback(), clip=clip)
    for time in times:
        scene.seek(time)
        places.append(scene.world_matrices([scene.find(name) for name in names])[:, :3, 3].copy())
    return np.array(places)
