"""Which nodes a scene has, in what order, and their rest poses."""

import numpy as np

from engine.components.placement import Transform
from engine.errors import EngineError
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element, pick
from engine.motion.arrays import Array
from engine.motion.quaternions import from_matrix, to_matrix

_NO_TURN = (0.0, 0.0, 0.0, 1.0)


def arrange(document: Document, scene: int | None) -> tuple[dict[int, int | None], set[int]]:
    """Each node's parent, parents first; and which of those nodes the scene shows.

    The others are joints that its skins need, with their ancestors.
    """
    nodes = document["nodes"]
    children = [[child.index for child in node.follow_all("children", nodes)] for node in nodes]
    _refuse_cycles(children)
    parents: dict[int, int] = {}
    for parent, below in enumerate(children):
        for child in below:
            if parents.setdefault(child, parent) != parent:
                document.skip(f"nodes[{child}] has several parents; only the first is kept")

    def descend(roots: list[int]) -> dict[int, int | None]:
        found: dict[int, int | None] = {}
        pending = roots[::-1]
        while pending:
            node = pending.pop()
            if node not in found:
                found[node] = parents[node] if parents.get(node) in found else None
                pending += [child for child in children[node][::-1] if parents[child] == node]
        return found

    chosen = _scene(document, scene)
    if chosen is None:
        roots = [node.index for node in nodes if node.index not in parents]
    else:
        roots = [node.index for node in chosen.follow_all("nodes", nodes)]
    shown = set(descend(roots))
    # Some exporters list every node as a root.
    order = descend([root for root in roots if parents.get(root) not in shown])
    users = [nodes[node] for node in order if "skin" in nodes[node]]
    for skin in dict.fromkeys(node.follow("skin", document["skins"]) for node in users):
        for joint in skin.follow_all("joints", nodes):
            chain: list[int] = []
            link: int | None = joint.index
            while link is not None and link not in order:
                chain.append(link)
                link = parents.get(link)
            order.update((each, parents.get(each)) for each in reversed(chain))
    return order, shown


def _scene(document: Document, scene: int | None) -> Element | None:
    scenes = document["scenes"]
    if scene is not None:
        return pick(int(scene) if isinstance(scene, np.integer) else scene, scenes, "scene")
    if not scenes:
        return None
    return document.root.follow("scene", scenes) if "scene" in document.root else scenes[0]


def _refuse_cycles(children: list[list[int]]) -> None:
    finished: dict[int, bool] = {}
    pending = [(node, False) for node in reversed(range(len(children)))]
    while pending:
        node, leaving = pending.pop()
        if leaving:
            finished[node] = True
        elif node not in finished:
            finished[node] = False
            pending += [(node, True), *((child, False) for child in children[node])]
        elif not finished[node]:
            raise EngineError(f"nodes[{node}] is its own ancestor: the nodes form a cycle")


def rest_pose(document: Document, node: Element) -> Transform:
    if "matrix" in node:
        matrix = node.numbers("matrix", [0] * 16).reshape(4, 4).T
        # Some exporters write an identity matrix beside the real pose.
        if (matrix != np.eye(4)).any():
            try:
                return _decomposed(matrix)
            except EngineError as error:
                raise node.error(f"has a matrix that cannot be used: {error}") from None
    pose = {}
    for key, default in (("translation", (0, 0, 0)), ("rotation", _NO_TURN), ("scale", (1, 1, 1))):
        if key in node:
            pose[key] = node.numbers(key, default)
    if "rotation" in pose:
        pose["rotation"] = unit_rotations(document, pose["rotation"][None], node.at("rotation"))[0]
    return Transform(**pose)


def unit_rotations(document: Document, rotations: Array, place: str) -> Array:
    lengths = np.linalg.norm(rotations.astype(np.float64), axis=1, keepdims=True)
    empty = lengths < 1e-12
    if empty.any():
        document.skip(f"{place} has a quaternion of zero length, which is read as no turn")
    return np.where(empty, _NO_TURN, rotations / np.where(empty, 1, lengths))


def _decomposed(matrix: Array) -> Transform:
    linear, translation = matrix[:3, :3], matrix[:3, 3]
    scale = np.linalg.norm(linear, axis=0)
    if scale.all():
        axes = linear / scale
        if np.abs(axes.T @ axes - np.eye(3)).max() < 2e-6:
            mirror = np.array([np.sign(np.linalg.det(axes)), 1, 1])
            return Transform(translation, from_matrix(axes * mirror), scale * mirror)
    # U S Vt is the rotation U Vt after a scale by S along the axes V.
    left, scale, right = np.linalg.svd(linear)
    for axis, whole in ((left[:, 2], left), (right[2], right)):
        if np.linalg.det(whole) < 0:
            axis *= -1
            scale[2] *= -1
    turn, orientation = from_matrix(left @ right), from_matrix(right.T)
    return Transform(translation, turn, scale, scale_orientation=orientation)


def matrix_of(pose: Transform) -> Array:
    axes, matrix = to_matrix(pose.scale_orientation), np.eye(4)
    matrix[:3, :3] = to_matrix(pose.rotation) @ (axes * pose.scale) @ axes.T
    matrix[:3, 3] = pose.translation
    return matrix
