"""Split a clip into its travel, which is to move the root, and the pose that is left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.clip import Clip, all_channels, with_channels
from engine.animation.frames import Frames, fine_times, sample
from engine.animation.travel import shifted, travel_of
from engine.kernels.travel import Trajectories
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.frames import AXIS_TURNS

# As shares of the skeleton's size.
_STAYS = 0.05  # A clip that ends this near to its start goes nowhere.
_SWAYS = 0.25  # One that also keeps this near to the origin is left as it is.
_FOOT_HEIGHT = 0.12
_CONTACT = 0.15  # Of a foot's own rise and fall.
_SAME_POSE = np.radians(10)
_LEAST_TURN = 1e-3


class Trajectory(NamedTuple):
    """One clip's part of `Trajectories`."""

    stride: complex = 0
    rise: float = 0
    turn: float = 0
    residuals: Array = np.zeros(2, complex)
    start: complex = 0
    """Where the clip had its character begin."""

    @property
    def moves(self) -> bool:
        return bool(self.stride or self.rise or self.turn or len(self.residuals) > 2)


class Extraction(NamedTuple):
    """How one character's clips are split. Called with a clip, it gives the pose that is left."""

    up: tuple[float, ...]
    from_feet: bool
    """Whether a clip that walks in place is given the stride that its feet show."""
    evenly: bool
    """Whether only travel at an even pace is taken, since a path will set the pace."""

    @property
    def axes(self) -> Array:
        """(3, 3): rows for the two axes of the ground and for up, right-handed in that order."""
        up = np.array(self.up)
        first = np.roll(np.abs(up), 1)
        return np.array([first, np.cross(up, first), up])

    def __call__(self, clip: Clip) -> Clip:
        if clip.made_for is None or not clip.duration:
            return clip
        key = self, clip.name, clip.markers, clip.wrap
        return clip.derived(key, lambda whole: _extracted(whole, self))


def trajectory_of(clip: Clip) -> Trajectory:
    """What an Extraction took out of a clip that it gave. Any other clip goes nowhere."""
    return clip.derived("trajectory", lambda _: Trajectory())


def pooled(clips: Sequence[Clip]) -> Trajectories:
    strides, rises, turns, residuals, _ = zip(*map(trajectory_of, clips), strict=True)
    sizes = np.array([len(each) for each in residuals])
    columns = np.array(strides, complex), np.array(rises, float), np.array(turns, float)
    return Trajectories(*columns, np.cumsum(sizes) - sizes, sizes - 1, np.concatenate(residuals))


def facing(stride: complex, axes: Array, forward: str) -> Array:
    """The turn that takes the direction of a stride to a path's forward axis."""
    walking = quaternions.from_axes(stride.real * axes[0] + stride.imag * axes[1], axes[2])
    looking = quaternions.from_axes(np.array([0.0, 0, -1]), np.array([0.0, 1, 0]))
    leading = quaternions.multiply(quaternions.inverse(np.asarray(AXIS_TURNS[forward])), looking)
    return quaternions.multiply(leading, quaternions.inverse(walking))


def steered(places: Array, axes: Array, old: Sequence[Array], new: Sequence[Array]) -> Array:
    """(n, 3) places along (3, 3, n) axes, taken from old rotations and scales into new ones."""
    shifts = quaternions.rotate(old[0], np.einsum("ni,ijn->nj", places, axes) * old[1])
    shifts = quaternions.rotate(quaternions.inverse(new[0]), shifts)
    shifts = np.divide(shifts, new[1], out=np.zeros(shifts.shape), where=new[1] != 0)
    return np.asarray(np.einsum("nj,ijn->ni", shifts, axes))


def _extracted(clip: Clip, extraction: Extraction) -> Clip:
    body, axes = travel_of(clip).body, extraction.axes
    if body < 0:
        return clip
    times = np.linspace(0, clip.duration, len(fine_times(clip)))
    frames, phases = sample(clip, times), times / clip.duration
    places, heights = _on_ground(frames.world_positions[:, body], axes)
    rotations, size = frames.world_rotations[:, body], np.ptp(frames.world_positions[0], 0).max()
    since = quaternions.multiply(rotations, quaternions.inverse(rotations[0]))
    turn = float(np.unwrap(quaternions.twist(since, axes[2]))[-1])
    turn *= abs(turn) > _LEAST_TURN
    # Stairs go on rising from cycle to cycle, whereas someone who sits down is then just lower.
    cyclic = quaternions.angle_between(*frames.rotations[[0, -1]])
    rise = (heights[-1] - heights[0]) * bool(np.delete(cyclic, body).max(initial=0) < _SAME_POSE)

    arc = phases * np.exp(0.5j * turn * phases) * np.sinc(turn * phases / (2 * np.pi))
    moved = places - places[0]
    # A whole circle ends where it began, so its ends do not show its size.
    stride = moved[-1] / arc[-1] if abs(arc[-1]) > 0.1 else 0j
    stays = abs(stride) <= _STAYS * size
    if stays and np.abs(places).max() <= _SWAYS * size and not turn and abs(rise) <= _STAYS * size:
        if not extraction.from_feet:
            return clip
        pose, trajectory = with_channels(clip, all_channels(clip)), Trajectory()
    else:
        residuals = (moved - stride * arc) * np.exp(-1j * turn * phases)
        # What is left of a circle's gap is closed evenly.
        residuals = residuals - phases * residuals[-1]
        trajectory = Trajectory(stride, rise, turn, residuals, places[0])
        if extraction.evenly:
            trajectory = trajectory._replace(residuals=np.zeros(2, complex))
            places = places[0] + stride * arc + residuals.mean() * np.exp(1j * turn * phases)
        turns = quaternions.about(axes[2], -turn * phases)
        origins = np.column_stack([places.real, places.imag, rise * phases]) @ axes
        pose = shifted(clip, times, -quaternions.rotate(turns, origins), turns if turn else None)
    if stays and extraction.from_feet:
        trajectory = trajectory._replace(
            stride=trajectory.stride + _feet_stride(frames, axes, size)
        )
    pose.derived("trajectory", lambda _: trajectory)
    return pose


def _on_ground(points: Array, axes: Array) -> tuple[Array, Array]:
    """Complex places, and heights."""
    first, second, heights = np.moveaxis(points @ axes.T, -1, 0)
    return first + 1j * second, heights


def _feet_stride(frames: Frames, axes: Array, size: float) -> complex:
    """How far the ground passes in one cycle, under the lowest joints while they are lowest."""
    places, heights = _on_ground(frames.world_positions, axes)
    lowest = heights.min(axis=0)
    down = heights <= lowest + _CONTACT * np.ptp(heights, axis=0) + 1e-6 * size
    steps = np.diff(places, axis=0) * (len(frames) - 1)
    # A root that stays on the ground is no foot.
    moving = np.ptp(places.real, axis=0) + np.ptp(places.imag, axis=0) > _STAYS * size
    feet, means = moving & (lowest < lowest.min() + _FOOT_HEIGHT * size), heights.mean(axis=0)
    # Long arms may brush the ground too, but they are higher for most of the time.
    feet &= means < means[feet].min(initial=np.inf) + _FOOT_HEIGHT / 2 * size
    feet &= means < lowest.min() + 2 * _FOOT_HEIGHT * size
    # Sitting down and falling over move the feet, but are no gait.
    upright = abs(np.mean(heights[-1] - heights[0])) < _STAYS * size
    if not (len(steps := steps[down[1:] & down[:-1] & feet]) and upright):
        return 0j
    stride = -complex(np.median(steps.real), np.median(steps.imag))
    # Feet that only shuffle to and fro cover no ground.
    steady = abs(steps.mean()) > np.abs(steps).mean() / 2
    return stride if steady and abs(stride) > _STAYS * size else 0j
