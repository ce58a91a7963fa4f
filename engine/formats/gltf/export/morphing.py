"""Turn the poses of animated vertices into morph targets."""

import numpy as np

from engine.formats.gltf.export.document import VERTICES, Document
from engine.formats.gltf.export.ports import Keys, Port, geometry_of
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.view import SceneView

# Beyond this many poses, a few targets that they are all blends of take far less room.
_MOST_PLAIN = 32


class MorphTargets:
    """Gathers the distinct poses of one shape, and writes them as morph targets."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._numbers: dict[bytes, int] = {}
        self._positions: list[Array] = []
        self._normals: list[Array] = []

    def take(self, view: SceneView, keys: Keys) -> Keys:
        """The keys, with the number of a pose in place of each list of positions."""
        for time, positions in zip(keys.times.tolist(), keys.values, strict=True):
            if positions.tobytes() not in self._numbers:
                self._numbers[positions.tobytes()] = len(self._positions)
                self._positions.append(positions)
                view.visit(time)
                normals = geometry_of(view, self._port.record).normals
                if normals is not None and normals.size == positions.size:
                    self._normals.append(normalized(normals).ravel())
        return keys._replace(values=np.array([self._numbers[row.tobytes()] for row in keys.values]))

    def write(self, document: Document) -> Array:
        """Give the shape's mesh its targets. Returns (poses, targets): each pose's weights."""
        mesh = document.lists["meshes"][document.lists["nodes"][self._port.target["node"]]["mesh"]]
        primitive = mesh["primitives"][0]
        attributes = primitive["attributes"]
        moves = np.array(self._positions) - document.floats(attributes["POSITION"])
        weights = np.eye(len(moves)) if len(moves) <= _MOST_PLAIN else _blends(moves)
        offsets = {"POSITION": moves}
        if "NORMAL" in attributes and len(self._normals) == len(moves):
            offsets["NORMAL"] = np.array(self._normals) - document.floats(attributes["NORMAL"])
        unblend = np.linalg.pinv(weights)
        targets = {name: unblend @ each for name, each in offsets.items()}
        primitive["targets"] = [
            {
                name: document.accessor(each[number].reshape(-1, 3), VERTICES, bounds=True)
                for name, each in targets.items()
            }
            for number in range(weights.shape[1])
        ]
        return weights


def _blends(moves: Array) -> Array:
    """Weights from -1 to 1 of the principal components that rise above float32 rounding."""
    left, sizes, right = np.linalg.svd(moves.astype(np.float64), full_matrices=False)
    peaks = np.abs(left).max(axis=0)
    effects = peaks * sizes * np.abs(right).max(axis=1)
    count = max(1, np.count_nonzero(effects > 1e-6 * np.abs(moves).max()))
    return np.asarray((left / peaks)[:, np.argsort(-effects)[:count]])
