"""What bends a mesh: its skin and its blend shapes."""

from typing import NamedTuple

import numpy as np

from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.transforms import Values
from engine.geometry.polygons import runs
from engine.motion.arrays import Array


class Binding(NamedTuple):
    bones: list[Object]
    inverse_binds: Array
    joints: Array
    """(points, k), as are the weights."""
    weights: Array


def read_skin(document: Document, mesh: Object, model: Object, count: int) -> Binding | None:
    """`count` is the number of the mesh's points. Those with no weights move with its `model`."""
    skins = mesh.inputs("Deformer", "Skin")
    if len(skins) > 1:
        document.skip(f"only the first skin of {model} is played")
    if mesh.inputs("Deformer", "VertexCacheDeformer"):
        document.skip(f"the vertex cache of {model} is not played")
    bones, binds, rows = [], [], []
    for cluster in skins[0].inputs("Deformer", "Cluster") if skins else ():
        record, links = cluster.record, cluster.inputs("Model")
        points, weights = record.integers("Indexes"), record.floats("Weights")[:, 0]
        if len(points) != len(weights) or not ((points >= 0) & (points < count)).all():
            raise cluster.error(f"must have a weight for each of some of the {count} vertices")
        if links and len(bind := record.floats("Transform", 16)):
            document.spend(len(points), cluster)
            rows.append((points[weights > 0], weights[weights > 0]))
            bones.append(links[0])
            binds.append(bind[0].reshape(4, 4).T)
        elif len(points):
            document.skip(f"the weights of {cluster} are left out: it has no bone or no bind pose")
    if not bones:
        return None
    if skins[0].record.text("SkinningType") in ("DualQuaternion", "Blend"):
        document.skip(f"the skin of {model} is blended linearly, and not by dual quaternions")
    points, weights = map(np.concatenate, zip(*rows, strict=True))
    joints = np.repeat(np.arange(len(bones)), [len(each) for each, _ in rows])
    counts, order = np.bincount(points, minlength=count), np.argsort(points, kind="stable")
    width = 4 * max(-(-int(counts.max(initial=0)) // 4), 1)
    document.spend(count * width // 4, mesh)
    table, shares = np.zeros((count, width), np.int32), np.zeros((count, width), np.float32)
    slots = runs(counts)
    table[slots] = joints[order]
    shares[slots] = (weights / np.bincount(points, weights, count)[points])[order]
    if not counts.all():
        table[counts == 0, 0], shares[counts == 0, 0] = len(bones), 1
        bones, binds = [*bones, model], [*binds, np.eye(4)]
    matrices = np.array(binds, np.float64)
    matrices[:, :3, 3] *= document.metres
    matrices[:, 3] = (0, 0, 0, 1)
    return Binding(bones, matrices, table, shares)


class BlendShapes:
    """A channel passes through its shapes as its percentage grows. Each is a morph target."""

    def __init__(self, document: Document, mesh: Object) -> None:
        self.channels: list[Object] = []
        self.names: list[str] = []
        self._shapes: list[tuple[Object, Array]] = []
        self._stops: list[Array] = []
        for deformer in mesh.inputs("Deformer", "BlendShape"):
            for channel in deformer.inputs("Deformer", "BlendShapeChannel"):
                shapes = channel.inputs("Geometry", "Shape")
                document.spend(len(shapes), channel)
                stops = full = channel.record.floats("FullWeights")[:, 0]
                if len(stops) != len(shapes) or len({0, *stops.tolist()}) <= len(shapes):
                    stops = np.linspace(0, 100, len(shapes) + 1)[1:]
                if shapes:
                    name = channel.name.removeprefix(f"{deformer.name}.")
                    self.names += [name if x == stops.max() else f"{name} {x:g}%" for x in stops]
                    self.channels.append(channel)
                    # Blender gives each vertex of a shape a percentage there instead.
                    masks = full / 100 if len(full) > len(shapes) == 1 else np.ones(1)
                    self._shapes += [(shape, masks) for shape in shapes]
                    self._stops.append(stops)

    def offsets(self, count: int) -> Array:
        """(targets, points, 3), in the file's units."""
        offsets = np.zeros((len(self._shapes), count, 3), np.float32)
        for target, (shape, masks) in zip(offsets, self._shapes, strict=True):
            points, moves = shape.record.integers("Indexes"), shape.record.floats("Vertices", 3)
            if len(points) != len(moves) or not ((points >= 0) & (points < count)).all():
                raise shape.error(f"must have an offset for each of some of the {count} vertices")
            target[points] = moves * (masks[:, None] if len(masks) == len(moves) else 1)
        return offsets

    def weights(self, values: Values) -> Array:
        """(n, targets). Beyond its last shape, a channel goes on in a straight line."""
        columns = []
        for channel, stops in zip(self.channels, self._stops, strict=True):
            percent = values(channel, "DeformPercent", (channel.record.number("DeformPercent", 0),))
            known = np.sort(np.append(stops, 0))
            below = (np.searchsorted(known, percent) - 1).clip(0, len(known) - 2)
            low, high = known[below], known[below + 1]
            share = (percent - low) / (high - low)
            columns.append((stops == low) * (1 - share) + (stops == high) * share)
        rows = max(map(len, columns))
        return np.hstack([np.broadcast_to(each, (rows, each.shape[1])) for each in columns])
