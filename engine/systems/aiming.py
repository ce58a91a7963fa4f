"""The rotations that make look-ats face their targets."""

import numpy as np

from engine.motion import frames, quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import dot, normalized
from engine.storage.look_ats import LookAts, Wave
from engine.storage.nodes import Nodes
from engine.storage.table import gather

# Places closer than this, relative to their size, differ only by float32 rounding.
_SAME_PLACE = 2e-7


def relax(look_ats: LookAts, nodes: Nodes) -> None:
    """Undo the last tick's aim, so that a pose depends on time alone."""
    still = np.flatnonzero(~look_ats["animated"])
    nodes["rotation"][:, nodes.rows(look_ats["handle"][still])] = gather(look_ats["rest"], still)


def aim(look_ats: LookAts, nodes: Nodes, wave: Wave) -> None:
    """Write the local rotations of one wave, from the present world matrices."""
    places = nodes["world"][:3, 3]
    eyes = gather(places, wave.nodes).T.astype(np.float64)
    tracking = wave.targets >= 0
    targets = np.where(tracking, places[:, wave.targets], gather(look_ats["point"], wave.rows)).T
    sights, ups = targets - eyes, gather(look_ats["up"], wave.rows).T
    visible = tracking | (look_ats["entity"][wave.rows] == 0)
    visible &= (dot(sights, sights) > _SAME_PLACE**2 * dot(eyes, eyes))[:, 0]

    if len(children := np.flatnonzero(wave.parents >= 0)):
        inward = _scaled_inverses(gather(nodes["world"][:3, :3], wave.parents[children]))
        sights[children] = np.einsum("nij,nj->ni", inward, sights[children])
        ups[children] = normalized(np.einsum("nij,nj->ni", inward, ups[children]))
        visible &= sights.any(axis=1)

    sights = normalized(sights[visible])
    rotations = frames.facing(sights, frames.upright(sights, ups[visible])[0])
    turns = gather(look_ats["axis_turn"], wave.rows[visible]).T
    nodes["rotation"][:, wave.nodes[visible]] = quaternions.multiply(rotations, turns).T


def _scaled_inverses(matrices: Array) -> Array:
    """(n, 3, 3) inverses of (3, 3, n) matrices, but for a positive factor; zero if singular."""
    x, y, z = matrices.T.swapaxes(0, 1).astype(np.float64)
    adjugates = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
    inverses: Array = adjugates * np.sign(dot(adjugates[:, 0], x))[..., None]
    return inverses
