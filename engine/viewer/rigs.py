"""Skeletons, IK targets and states, placed in the picture for whole crowds at once."""

from dataclasses import replace

import numpy as np

from engine.geometry.vertices import Mode
from engine.graphics.frame import Batch, Frame, View
from engine.motion.arrays import Array
from engine.rendering.layout import Layout, lay_out
from engine.view import SceneView
from engine.viewer.guides import strokes
from engine.viewer.orbit import project_many

_EDGE, _BONE, _JOINT = (0.07, 0.08, 0.11), (0.35, 0.85, 1.0), (1.0, 1.0, 1.0)
_LIMB, _TARGET, _POLE = (1.0, 0.85, 0.3), (1.0, 0.25, 0.45), (0.45, 0.9, 0.4)
_SHORTEST_BOLD_BONE = 16
"""In pixels. Outlines and joints would blot out a skeleton whose bones are shorter."""
_LABEL_CELL, _MOST_LABELS = (64, 26), 300

Stroke = tuple[Array, tuple[float, ...], float]
"""(n, 2, 3) lines or (n, 1, 3) points in the world, with their colour and their width in pixels."""


def with_rigs(view: SceneView, frame: Frame, skeletons: bool, limbs: bool) -> Frame:
    """The frame with these drawn over everything in it."""
    if not (skeletons or limbs):
        return frame
    layout = lay_out(view, frame.view.world)
    layers = _skeleton_strokes(bones(view, layout), frame) if skeletons else []
    layers += _limb_strokes(view, layout) if limbs else []
    eye = frame.view
    depths = np.concatenate([[], *(project_many(eye, 1, x[:, 0])[1] for x, _, _ in layers)])
    if not len(depths := depths[depths > eye.near]):
        return frame
    # Right at a very close near plane, float32 would misplace them by whole pixels.
    nearest = max(eye.near, float(depths.min()) / 50)
    step = max(nearest / 500, 0 if eye.height is None else (eye.far - eye.near) / 1e5)
    batches = (_in_front(eye, x, nearest + step * (len(layers) - n)) for n, x in enumerate(layers))
    return replace(frame, batches=[*frame.batches, *filter(None, batches)])


def bones(view: SceneView, layout: Layout) -> Array:
    """(n, 2, 3): from each joint of a skin that shows to its parent, or to itself at a root."""
    # The last entry answers for row -1.
    is_joint = np.zeros(view.nodes.count + 1, bool)
    for group in view.drawables.groups():
        if group.skeletons is not None:
            is_joint[group.skeletons.rows[:, layout.shows(np.r_[group.nodes])]] = True
    joints = np.flatnonzero(is_joint)
    parents = view.nodes.parent_rows()[joints]
    return _places(layout, np.column_stack([joints, np.where(is_joint[parents], parents, joints)]))


def state_labels(view: SceneView, eye: View, size: tuple[float, float]) -> list[tuple[Array, str]]:
    """The pixel over each character, and its state. Where they would overlap, the nearest wins."""
    handles, names = view.states()
    rows = view.nodes.rows(handles)
    if not (rows >= 0).any():
        return []
    layout = lay_out(view, eye.world)
    showing = (rows >= 0) & layout.shows(rows)
    tops, names = _tops(view, layout, rows[showing]), names[showing]
    places, depths = project_many(eye, size[0] / size[1], tops)
    order = np.argsort(depths)
    order = order[np.abs(places[order] - 0.5).max(axis=1) <= 0.5]
    pixels = places[order] * size
    cells = (pixels // _LABEL_CELL) @ (1, 1 << 16)
    firsts = np.sort(np.unique(cells, return_index=True)[1])[:_MOST_LABELS]
    overlaps = np.abs((pixels[firsts, None] - pixels[firsts]) / _LABEL_CELL).max(axis=2) < 1
    shown = np.zeros(len(firsts), bool)
    for number, others in enumerate(overlaps):
        shown[number] = not shown[others].any()
    clear = firsts[shown]
    return list(zip(pixels[clear], names[order[clear]].tolist(), strict=True))


def _tops(view: SceneView, layout: Layout, roots: Array) -> Array:
    """(n, 3): over the middle of the nodes below each root, as high as the highest."""
    owners = view.nodes.nearest_above(roots)
    places, owners = layout.world[:3, 3][:, owners >= 0], owners[owners >= 0]
    sums = [np.bincount(owners, each, len(roots)) for each in places]
    tops: Array = (np.array(sums) / np.bincount(owners, minlength=len(roots))).T
    np.maximum.at(tops[:, 1], owners, places[1].astype(np.float64))
    return tops


def _skeleton_strokes(lines: Array, frame: Frame) -> list[Stroke]:
    lengths = np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1)
    usual = np.median(lengths[lengths > 0]) if (lengths > 0).any() else np.inf
    _, depths = project_many(frame.view, 1, lines[:, 0])
    heights = frame.view.height or frame.view.spread * depths
    near = np.broadcast_to(usual * frame.size[1] >= _SHORTEST_BOLD_BONE * heights, len(lines))
    bold, joints = lines[near], lines[near, :1]
    return [
        (lines[~near], _BONE, 1.5),
        *((bold, _EDGE, 4), (joints, _EDGE, 7), (bold, _BONE, 2), (joints, _JOINT, 4.5)),
    ]


def _limb_strokes(view: SceneView, layout: Layout) -> list[Stroke]:
    chains, reaches, bends = [], [], []
    for rows, targets, poles in view.limbs():
        showing = layout.shows(rows[:, -1])
        joints = _places(layout, rows[showing])
        chains.append(np.stack([joints[:, :-1], joints[:, 1:]], 2).reshape(-1, 2, 3))
        reaches.append(np.stack([targets[showing], joints[:, -1]], 1))
        bends.append(np.stack([poles[showing], joints[:, rows.shape[1] // 2]], 1))
    if not chains:
        return []
    chain, reach, bend = map(np.concatenate, (chains, reaches, bends))
    return [
        *((chain, _EDGE, 4), (chain, _LIMB, 2)),
        *((bend, _POLE, 1.5), (bend[:, :1], _EDGE, 10), (bend[:, :1], _POLE, 7)),
        *((reach, _TARGET, 1.5), (reach[:, :1], _EDGE, 13), (reach[:, :1], _TARGET, 10)),
    ]


def _places(layout: Layout, rows: Array) -> Array:
    return np.moveaxis(layout.world[:3, 3][:, rows], 0, -1)


def _in_front(eye: View, stroke: Stroke, depth: float) -> Batch | None:
    """Slid towards the eye along the lines of sight, which leaves them in the same pixels."""
    points, color, pixels = stroke
    local = (points - eye.world[:3, 3]) @ eye.world[:3, :3]
    local = local[(local[..., 2] < -eye.near).all(axis=1)]  # This drops NaN too.
    if not len(local):
        return None
    if eye.height is None:
        local *= depth / -local[..., 2:]
    local[..., 2] = -depth
    indices = np.arange(local.size // 3).reshape(local.shape[:2])
    mode: Mode = "lines" if local.shape[1] == 2 else "points"
    batch = strokes(mode, local.reshape(-1, 3), indices, color, pixels)
    return replace(batch, world=eye.world.astype(np.float32)[None], transient=True)
