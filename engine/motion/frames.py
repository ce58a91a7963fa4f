"""Which way to face: along a spline, as a table of quaternion cells, or in a given direction."""

import weakref
from dataclasses import dataclass

import numpy as np

from engine.motion import arclength, quaternions, segments
from engine.motion.arrays import Array
from engine.motion.forms import Form
from engine.motion.quaternions import cross, dot, normalized
from engine.motion.segments import Segments
from engine.motion.spline import Spline

FRAME_FORM = Form("cubic", 4)

# For each choice of forward axis: that axis, and the entity's own axis that counts as its top.
AXES = {
    "+x": ((1, 0, 0), (0, 1, 0)),
    "-x": ((-1, 0, 0), (0, 1, 0)),
    "+y": ((0, 1, 0), (0, 0, 1)),
    "-y": ((0, -1, 0), (0, 0, 1)),
    "+z": ((0, 0, 1), (0, 1, 0)),
    "-z": ((0, 0, -1), (0, 1, 0)),
}

# The cubic goes through the even probes and is checked at the odd ones.
_PROBES = np.linspace(0, 1, 7)
_TOLERANCE = 1e-5
_MOST_TURN = 0.1
# A cell this short, as a fraction of the length, that still does not fit holds a jump.
_SHORTEST = 1e-9
_MOST_ROUNDS = 24
_PARALLEL = 1e-6


@dataclass(frozen=True, eq=False)
class FrameTable:
    cells: Segments
    """Quaternions, to be normalised, against fraction of length, in FRAME_FORM."""


_tables: "weakref.WeakValueDictionary[object, FrameTable]" = weakref.WeakValueDictionary()


def frames_of(spline: Spline, up: Array | None, forward: str, banking: float) -> FrameTable:
    """The table for these options, shared for as long as anything holds it."""
    key = (spline, None if up is None else tuple(up), forward, banking)
    table = _tables.get(key)
    if table is None:
        table = _tables.setdefault(key, FrameTable(_fit_cells(spline, up, forward, banking)))
    return table


def upright(directions: Array, up: Array) -> tuple[Array, Array]:
    """The unit normals of unit directions that are nearest `up`, and where all are as near."""
    up = np.broadcast_to(up, directions.shape)
    normals = up - dot(up, directions) * directions
    parallel = dot(normals, normals)[:, 0] < _PARALLEL**2
    if parallel.any():
        along, up = directions[parallel], up[parallel]
        # As if it had pitched there from facing -z, or +y if up lies along z.
        spare = np.where(np.abs(up[:, 2:]) < 0.9, [0, 0, 1], [0, -1, 0]) * dot(along, up)
        normals[parallel] = spare - dot(spare, along) * along
    return normalized(normals), parallel


def facing(directions: Array, normals: Array) -> Array:
    """The rotations that take -z to unit `directions`, and +y to their unit `normals`."""
    axes = [cross(directions, normals), normals, -directions]
    return quaternions.from_matrix(np.stack(axes, axis=-1))


AXIS_TURNS = {name: quaternions.inverse(facing(*np.array(a, float))) for name, a in AXES.items()}
"""The rotations that take each forward axis to -z, and its top to +y."""


def _fit_cells(spline: Spline, up: Array | None, forward: str, banking: float) -> Segments:
    """Split the arc-length cells, whose edges include every corner, until a cubic fits each."""
    table = spline.arc_length_table
    origin, u = np.arange(len(table.u)), table.u
    for remaining in reversed(range(_MOST_ROUNDS)):
        probes = u[:, :1] + np.diff(u) * _PROBES
        fractions = _fractions(spline, origin, probes)
        tangents = _tangents(spline, table.segment[origin], probes)
        rotations = _rotations(spline, fractions.ravel(), tangents.reshape(-1, 3), up, banking)
        rotations = quaternions.multiply(rotations, AXIS_TURNS[forward]).reshape(len(u), -1, 4)
        short = fractions[:, -1] - fractions[:, 0] < _SHORTEST
        coefficients, errors = _cubics(np.where(short[:, None], _PROBES, fractions), rotations)
        # Transport from probe to probe is only accurate where the tangent turns little.
        turns = np.linalg.norm(np.diff(tangents, axis=1), axis=2).sum(axis=1)
        excess = np.maximum((errors / _TOLERANCE) ** 0.25, turns / _MOST_TURN)
        pieces = np.where(short | (excess <= 1), 1, np.clip(np.ceil(1.1 * excess), 2, 8))
        if not remaining or pieces.max() == 1:
            break
        origin, u = arclength.split_cells(origin, u, pieces.astype(np.intp))

    jumps = excess > 1
    coefficients[jumps, 1:] = 0
    end = np.zeros_like(coefficients[:1])
    end[0, 0] = coefficients[-1].sum(axis=0)
    edges = np.maximum.accumulate(np.append(np.minimum(fractions[:, 0], 1.0), 1.0))
    rows = np.concatenate([coefficients, end]).reshape(len(edges), -1)
    return segments.lay_out(edges, np.append(np.diff(edges), 0.0), rows, np.array([len(edges)]))


def _fractions(spline: Spline, origin: Array, probes: Array) -> Array:
    """Each probe's fraction of the length, given the arc-length cell that its row came from."""
    table = spline.arc_length_table
    edges = table.cells.starts[1:-1]
    steps = arclength.lengths_between(table.derivative, table.segment[origin], probes)
    steps *= (np.diff(edges) / np.bincount(origin, steps.sum(axis=1)))[origin, None]
    within = np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1)
    before = np.cumsum(within[:, -1]) - within[:, -1]
    starts = edges[origin] + (before - before[np.searchsorted(origin, origin)])
    fractions: Array = starts[:, None] + within
    return fractions


def _tangents(spline: Spline, segment: Array, probes: Array) -> Array:
    derivative = spline.arc_length_table.derivative
    velocity = derivative(segment, probes, 1)
    squares = dot(velocity, velocity)
    stopped = squares <= 1e-14 * squares.max(axis=1, keepdims=True)
    if stopped.any():
        # Where the spline stops, its direction is the one just inside the cell.
        nudges = (probes[:, -1:] - probes[:, :1]) * np.where(_PROBES < 1, 1e-3, -1e-3)
        velocity = np.where(stopped, derivative(segment, probes + nudges, 1), velocity)
    return normalized(velocity)


def _rotations(
    spline: Spline, fractions: Array, tangents: Array, up: Array | None, banking: float
) -> Array:
    """The frame at each of a run of close samples: the upright one, rolled about the tangent."""
    normals, parallel = upright(tangents, np.array([0.0, 1.0, 0.0]) if up is None else up)
    rights = np.cross(tangents, normals)
    twists = _twists(tangents, normals)
    rolls = np.cumsum(twists) - twists
    if up is not None:
        # Where `up` says nothing, go on without twisting from the last place where it did.
        known = np.where(parallel, parallel.argmin(), np.arange(len(rolls)))
        rolls = rolls - rolls[np.maximum.accumulate(known)]
    elif spline.closed:
        rolls -= ((twists.sum() + np.pi) % (2 * np.pi) - np.pi) * fractions
    if banking:
        across = rights * np.cos(rolls)[:, None] - normals * np.sin(rolls)[:, None]
        rolls += np.arctan(banking * dot(_bends(spline, fractions), across)[:, 0])
    rotations = facing(tangents, normals * np.cos(rolls)[:, None] + rights * np.sin(rolls)[:, None])
    rotations[1:] *= np.cumprod(np.where(dot(rotations[1:], rotations[:-1]) < 0, -1, 1), axis=0)
    return rotations


def _twists(tangents: Array, normals: Array) -> Array:
    """The roll from the next normal to each one carried there by the least rotation; it wraps."""
    ahead, normals_ahead = np.roll(tangents, -1, axis=0), np.roll(normals, -1, axis=0)
    halfway = tangents + ahead
    # Where the path doubles back no rotation is least, so it turns about the normal.
    halfway = normalized(halfway) * (dot(halfway, halfway) > 1e-6)
    carried = normals - 2 * dot(normals, halfway) * halfway
    sines, cosines = dot(carried, np.cross(ahead, normals_ahead)), dot(carried, normals_ahead)
    twists: Array = np.arctan2(sines, cosines)[:, 0]
    return twists


def _bends(spline: Spline, fractions: Array) -> Array:
    """Curvature vectors, averaged over about a segment so that a lean has no jumps."""
    reach = min(0.02, 0.5 / spline.segment_count)
    middles = fractions if spline.closed else np.clip(fractions, reach, 1 - reach)
    behind, here, ahead = spline.point_at(middles + np.array([[-reach], [0], [reach]]))
    bends: Array = (behind - 2 * here + ahead) / (reach * spline.length) ** 2
    return bends


def _cubics(fractions: Array, rotations: Array) -> tuple[Array, Array]:
    """Each cell's (4, 4) coefficients, lowest power first, and its largest error."""
    along = (fractions - fractions[:, :1]) / (fractions[:, -1:] - fractions[:, :1])
    powers = along[..., None] ** np.arange(4)
    coefficients = np.linalg.solve(powers[:, ::2], rotations[:, ::2])
    misses = powers[:, 1::2] @ coefficients - rotations[:, 1::2]
    return coefficients, np.linalg.norm(misses, axis=2).max(axis=1)
