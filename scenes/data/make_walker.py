"""Writes walker.glb: a small skinned character that faces -Z, with four looping clips.

It also writes stout.glb and lanky.glb, which are of other builds and have no clips.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine import Asset, Curve, Material, Transform, export
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.geometry.primitives import vertex_normals
from engine.geometry.vertices import Geometry
from engine.motion.angles import from_euler_degrees
from engine.motion.arrays import Array

SIDES = {"left": -1, "right": 1}
BONE, ANKLE = 0.41, 0.08  # The length of a thigh or shin, and the ankle's height.
JOINTS: dict[str, tuple[str | None, tuple[float, float, float]]] = {
    "hips": (None, (0, 0.9, 0)),
    "spine": ("hips", (0, 1.02, 0)),
    "chest": ("spine", (0, 1.2, 0)),
    "head": ("chest", (0, 1.45, 0)),
}
for side, x in SIDES.items():
    JOINTS |= {
        f"arm_{side}": ("chest", (0.2 * x, 1.34, 0)),
        f"forearm_{side}": (f"arm_{side}", (0.215 * x, 1.09, 0)),
        f"hand_{side}": (f"forearm_{side}", (0.215 * x, 0.86, 0)),
        f"thigh_{side}": ("hips", (0.085 * x, ANKLE + 2 * BONE, 0)),
        f"shin_{side}": (f"thigh_{side}", (0.085 * x, ANKLE + BONE, 0)),
        f"foot_{side}": (f"shin_{side}", (0.085 * x, ANKLE, 0)),
    }
NUMBERS = {name: number for number, name in enumerate(JOINTS)}
SKIN, HAIR, CLOTH = (0.93, 0.72, 0.58), (0.3, 0.19, 0.13), (1.0, 1.0, 1.0)
TROUSERS, SHOES = (0.2, 0.26, 0.4), (0.95, 0.94, 0.9)

Part = tuple[Array, Array, Array, Array]
Pose = tuple[Array, dict[str, tuple[Any, Any, Any]]]
"""The hips' height, and each joint's angles in degrees, through one cycle."""


def loft(
    rings: Any, color: Sequence[float], joints: dict[str, float], x: float = 0, sides: int = 10
) -> Part:
    """A tube through rings of (y, half width, half depth, z), from the bottom up.

    `joints` gives, from the top down, the height below which each takes over from the last.
    """
    y, width, depth, z = np.array(rings, float).T[..., None]
    turn = np.arange(sides) * 2 * np.pi / sides
    parts = np.broadcast_arrays(x + width * np.sin(turn), y, z + depth * np.cos(turn))
    points = np.stack(parts, axis=-1).reshape(-1, 3)
    grid = np.arange(len(points)).reshape(-1, sides)
    a, b, c, d = grid[:-1], np.roll(grid[:-1], -1, 1), np.roll(grid[1:], -1, 1), grid[1:]
    caps = [
        (ring[0], *ring[k : k + 2]) for ring in (a[0, ::-1], d[-1]) for k in range(1, sides - 1)
    ]
    faces = np.concatenate([np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), caps])
    weights = np.zeros((len(points), len(JOINTS)))
    for name, height in joints.items():
        share = np.clip(0.5 + (height - points[:, 1]) / 0.14, 0, 1)
        weights *= 1 - share[:, None]
        weights[:, NUMBERS[name]] += share
    return points, faces, np.tile([*color, 1], (len(points), 1)), weights


def egg(y: float, z: float, width: float, height: float, depth: float, count: int = 6) -> Array:
    angles = np.linspace(0.25, np.pi - 0.25, count)
    girth = np.sin(angles)
    return np.column_stack(
        [y - height * np.cos(angles), width * girth, depth * girth, z + 0 * girth]
    )


def body() -> list[Part]:
    head = {"head": np.inf}
    seat = [(0.8, 0.07, 0.05, 0), (0.86, 0.158, 0.1, 0.005), (0.98, 0.14, 0.092, 0)]
    neck = [(1.38, 0.05, 0.05, 0), (1.5, 0.045, 0.045, 0)]
    parts = [
        loft(seat, TROUSERS, {"hips": np.inf}),
        loft(neck, SKIN, head | {"chest": 1.44}, sides=6),
        loft(egg(1.585, -0.01, 0.12, 0.14, 0.125, 8), SKIN, head),
        loft(egg(1.635, 0.018, 0.131, 0.12, 0.135, 7), HAIR, head),
        loft(egg(1.56, -0.13, 0.018, 0.022, 0.022, 4), SKIN, head, sides=5),
    ]
    leg = [(0.09, 0.048), (0.3, 0.06), (0.42, 0.06), (0.49, 0.063), (0.56, 0.068), (0.8, 0.082)]
    leg_rings = [(y, r, r * 1.1, 0) for y, r in [*leg, (0.93, 0.06)]]
    arm = [(0.85, 0.027), (1.02, 0.04), (1.09, 0.038), (1.16, 0.042), (1.24, 0.042)]
    shoe = [(0, 0.055, 0.125, -0.045), (0.045, 0.058, 0.125, -0.045), (0.11, 0.04, 0.05, 0)]
    for side, x in SIDES.items():
        knee = {"hips": np.inf, f"thigh_{side}": 0.89, f"shin_{side}": ANKLE + BONE}
        elbow = {f"arm_{side}": np.inf, f"forearm_{side}": 1.09}
        hand = {f"hand_{side}": np.inf}
        parts += [
            loft(egg(1.597, -0.122, 0.013, 0.02, 0.012, 4), HAIR, head, 0.047 * x, 5),
            loft(leg_rings, TROUSERS, knee, 0.085 * x, 8),
            loft(shoe, SHOES, {f"foot_{side}": np.inf}, 0.085 * x, 8),
            loft([(y, r, r, 0) for y, r in arm], SKIN, elbow, 0.215 * x, 8),
            loft(egg(0.81, 0, 0.032, 0.065, 0.045, 5), SKIN, hand, 0.215 * x, 6),
        ]
    return parts


def shirt() -> list[Part]:
    trunk = [(0.93, 0.166, 0.112), (1.05, 0.15, 0.104), (1.2, 0.168, 0.116), (1.32, 0.19, 0.108)]
    trunk += [(1.39, 0.17, 0.08), (1.425, 0.06, 0.055)]
    back = {"chest": np.inf, "spine": 1.18, "hips": 1.0}
    parts = [loft([(*ring, 0) for ring in trunk], CLOTH, back, sides=12)]
    sleeve = [
        (y, r, r, 0) for y, r in [(1.18, 0.058), (1.33, 0.064), (1.375, 0.048), (1.395, 0.02)]
    ]
    for side, x in SIDES.items():
        parts.append(loft(sleeve, CLOTH, {f"arm_{side}": np.inf}, 0.205 * x, 8))
    return parts


class Build(NamedTuple):
    """The walker's proportions, multiplied."""

    shirt: str = "#2f9e8f"
    legs: float = 1
    torso: float = 1
    head: float = 1
    girth: float = 1

    def reshaped(self, points: Any) -> Array:
        x, y, z = np.moveaxis(np.array(points, float), -1, 0)
        heights = np.array([0, ANKLE, 0.9, 1.45, 2])
        stretched = np.cumsum([0, *np.diff(heights) * (1, self.legs, self.torso, self.head)])
        width = np.interp(y, heights[3] + (-0.05, 0), (self.girth, self.head))
        return np.stack([x * width, np.interp(y, heights, stretched), z * width], axis=-1)


OTHER_BUILDS = {
    "stout": Build("#e0703a", legs=0.55, torso=0.85, head=1.35, girth=1.4),
    "lanky": Build("#7a5fc7", legs=1.3, torso=1.15, head=0.9, girth=0.85),
}


def surface(parts: list[Part], build: Build) -> Surface:
    points, _, colors, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
    points = build.reshaped(points)
    starts = np.cumsum([0, *(len(part[0]) for part in parts[:-1])])
    faces = np.concatenate([part[1] + start for part, start in zip(parts, starts, strict=True)])
    strongest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(weights, strongest, axis=1)
    return Surface(
        Geometry(
            "triangles",
            points.astype(np.float32),
            faces.astype(np.uint32),
            vertex_normals(points, faces),
            colors.astype(np.float32),
            joints=np.where(weights > 0, strongest, 0).astype(np.int32),
            weights=weights.astype(np.float32),
        )
    )


def reach(side: str, ahead: Any, drop: Array, pitch: Any = 0) -> dict[str, tuple[Any, Any, Any]]:
    """The leg's angles that put its ankle this far ahead of and below the hip."""
    bend = np.degrees(np.arccos(np.minimum(np.hypot(ahead, drop) / (2 * BONE), 1)))
    aim = np.degrees(np.arctan2(ahead, drop))
    return {
        f"thigh_{side}": (aim + bend, 0, 0),
        f"shin_{side}": (-2 * bend, 0, 0),
        f"foot_{side}": (bend - aim + pitch, 0, 0),
    }


class Gait(NamedTuple):
    """A cycle starts as the left foot lands. It stays down for the fraction `contact`."""

    seconds: float
    pace: float
    contact: float
    height: float
    bounce: float
    lift: float
    lean: float
    swing: float
    elbow: float

    def pose(self, phase: Array) -> Pose:
        stride = self.pace * self.seconds
        height = self.height + self.bounce * np.cos(4 * np.pi * (phase - self.contact / 2))
        sway = np.cos(2 * np.pi * phase)
        angles: dict[str, tuple[Any, Any, Any]] = {
            "spine": (-self.lean, 0, 0),
            "chest": (0, self.swing / 4 * sway, 0),
            "head": (self.lean * 0.7, -self.swing / 4 * sway, 0),
        }
        for side, x in SIDES.items():
            own = (phase + (x + 1) / 4) % 1
            air = np.maximum(own - self.contact, 0) / (1 - self.contact)
            # Against the ground the foot rests, then eases forward by one stride.
            ahead = stride * (self.contact / 2 - own + air**2 * (3 - 2 * air))
            raised = self.lift * np.sin(np.pi * air**0.8)
            pitch = -200 * raised * np.cos(np.pi * air * 0.7)
            angles |= reach(side, ahead, height - ANKLE - raised, pitch)
            angles[f"arm_{side}"] = (x * self.swing * sway - self.lean, 0, 7 * x)
            angles[f"forearm_{side}"] = (self.elbow + 10 * x * sway, 0, 0)
        return height, angles


def idle(phase: Array) -> Pose:
    breath, glance = np.cos(2 * np.pi * phase), np.sin(2 * np.pi * phase)
    height = 0.893 + 0.004 * breath
    angles: dict[str, tuple[Any, Any, Any]] = {
        "chest": (1.5 * breath, 3 * glance, 0),
        "head": (0, 14 * glance, 0),
    }
    for side, x in SIDES.items():
        angles |= reach(side, 0, height - ANKLE)
        angles[f"arm_{side}"] = (0, 0, x * (7 + breath))
        angles[f"forearm_{side}"] = (12 + 2 * breath, 0, 0)
    return height, angles


def wave(phase: Array) -> Pose:
    height, angles = idle(phase)
    beat = np.sin(4 * np.pi * phase)
    return height, angles | {
        "chest": (0, 0, 4 + beat),
        "head": (4, 0, -5),
        "arm_right": (12, 0, 115 + 6 * beat),
        "forearm_right": (0, 0, 42 + 22 * beat),
        "hand_right": (0, 0, 10 * beat),
    }


def clip(name: str, seconds: float, pose: Callable[[Array], Pose], keys: int) -> Clip:
    phase = np.linspace(0, 1, keys + 1)
    times, (height, angles) = phase * seconds, pose(phase % 1)
    channels = [Channel(0, "translation", Curve(times, np.outer(height, (0, 1, 0))))]
    for joint, xyz in angles.items():
        degrees = np.column_stack([angle + 0 * phase for angle in xyz])
        curve = Curve(times, from_euler_degrees(degrees, "xyz"), "slerp")
        channels.append(Channel(NUMBERS[joint], "rotation", curve))
    return Clip(name, channels)


WALK = Gait(1.0, 1.1, 0.6, height=0.855, bounce=0.033, lift=0.09, lean=3, swing=24, elbow=20)
RUN = Gait(0.7, 3.0, 0.3, height=0.845, bounce=-0.03, lift=0.28, lean=11, swing=40, elbow=85)


def character(build: Build) -> tuple[Node, ...]:
    nodes, places = [], build.reshaped([place for _, place in JOINTS.values()])
    for place, (name, (parent, _)) in zip(places, JOINTS.items(), strict=True):
        offset = place - (places[NUMBERS[parent]] if parent else 0)
        nodes.append(Node(name, NUMBERS[parent] if parent else None, (Transform(offset),)))
    inverse_binds = np.tile(np.eye(4), (len(JOINTS), 1, 1))
    inverse_binds[:, :3, 3] -= places
    skin = Skin(tuple(NUMBERS.values()), inverse_binds)
    for name, parts, color in (("body", body(), "white"), ("shirt", shirt(), build.shirt)):
        material = Material(color, roughness=0.85)
        nodes.append(Node(name, None, (Transform(), surface(parts, build), skin, material)))
    return tuple(nodes)


def walker() -> Asset:
    clips = (
        clip("idle", 4.0, idle, 16),
        clip("walk", WALK.seconds, WALK.pose, 30),
        clip("run", RUN.seconds, RUN.pose, 30),
        clip("wave", 1.6, wave, 24),
    )
    return Asset("walker", character(Build()), clips)


if __name__ == "__main__":
    others = (Asset(name, character(build)) for name, build in OTHER_BUILDS.items())
    for asset in (walker(), *others):
        export(asset, Path(__file__).with_name(f"{asset.name}.glb"))
