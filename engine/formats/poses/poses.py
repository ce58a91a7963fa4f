"""From recorded poses to smooth curves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip, LogClock
from engine.components.base import whole_number
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown
from engine.formats.poses.drawing import pose_asset
from engine.motion import angles, quaternions
from engine.motion.arrays import Array, finite_array, points_3d
from engine.motion.curve import Curve
from engine.motion.keys import key_times
from engine.motion.segments import subdivide


class Subdivision(NamedTuple):
    """Poses at n times: seconds (n,), positions (n, 3) and quaternions (n, 4)."""

    times: Array
    positions: Array
    rotations: Array


class Poses:
    """Smooth motion through recorded poses, such as those of a camera, a robot or a tracker.

    `times` are n times in seconds, which must not decrease. Give `positions`, an orientation, or
    both, with one row for each time. A position is (x, y, z), or (x, y) where z is 0. An
    orientation is either `quaternions`, as (x, y, z, w), or `euler_degrees`, which are angles about
    x, y and z that apply in `euler_order` about fixed axes.

    Between two poses the body turns the short way round. `rotation` is "euler" to interpolate
    angles or "quaternion" to interpolate quaternions, and by default is whichever was given.
    `interpolation` is as for a Curve, such as "linear", and by default is "auto". `follow` is the
    Poses of a second body, which `to_asset` shows beside the first.

    Use `scene.spawn(poses.track)` for the motion alone, or `scene.place(poses.to_asset())` to see
    it with its path and a marker.
    """

    def __init__(
        self,
        times: ArrayLike,
        positions: ArrayLike | None = None,
        quaternions: ArrayLike | None = None,
        *,
        euler_degrees: ArrayLike | None = None,
        euler_order: str = "zxy",
        rotation: str | None = None,
        interpolation: str | None = None,
        follow: "Poses | None" = None,
    ) -> None:
        self._times = key_times(times)
        if quaternions is not None and euler_degrees is not None:
            raise EngineError("Poses takes quaternions or euler_degrees, not both")
        if rotation not in (None, "euler", "quaternion"):
            raise unknown("kind of rotation", rotation, ("euler", "quaternion"))
        if follow is not None and not isinstance(follow, Poses):
            raise EngineError(f"follow must be Poses, not a {type(follow).__name__}")
        curves = {}
        if positions is not None:
            points = points_3d(positions, "positions")
            curves["translation"] = Curve(self._times, points, interpolation or "auto")
        if quaternions is not None or euler_degrees is not None:
            order = angles.euler_order(euler_order)
            curves["rotation"] = _rotation_curve(
                self._times, quaternions, euler_degrees, order, rotation, interpolation
            )
        if not curves:
            raise EngineError("Poses needs positions, an orientation, or both")
        self._track, self._follow = KeyframeTrack(curves), follow

    @property
    def track(self) -> KeyframeTrack:
        """The motion as a KeyframeTrack, which can be added to any entity.

        It has a `translation` curve if positions were given, and a `rotation` curve if an
        orientation was.
        """
        return self._track

    @property
    def follow(self) -> "Poses | None":
        """The Poses of the second body that was given as `follow`, or None."""
        return self._follow

    def subdivide(self, pieces: int) -> Subdivision:
        """Sample the motion at its recorded times, and at evenly spaced times between them.

        Each interval between two poses is cut into `pieces` equal parts, so 1 gives only the
        recorded times. Returns a named tuple of arrays: `times` (n,), `positions` (n, 3) and
        `rotations` (n, 4), which are quaternions. Positions that were not given are zero, and an
        orientation that was not given is the identity.
        """
        times = subdivide(self._times, whole_number(1)(pieces, "pieces"))
        return Subdivision(
            times, *poses_at({name: self._track[name] for name in self._track}, times)
        )

    def to_asset(self, name: str = "poses") -> Asset:
        """Return an Asset that shows the motion, for `scene.place`.

        Its entity named "pose" moves and carries a marker, and its path and recorded positions are
        drawn. The Poses given as `follow` get the same, on an entity named "follow". `name` is the
        name of the asset and of its one clip.
        """
        follow = {} if self._follow is None else {"follow": self._follow}
        return asset_of_bodies(name, {"pose": self, **follow}, LogClock())


def asset_of_bodies(name: str, bodies: Mapping[str, Poses], clock: LogClock) -> Asset:
    channels = [
        Channel(body, attribute, poses.track[attribute])
        for body, poses in enumerate(bodies.values())
        for attribute in poses.track
    ]
    return pose_asset(name, Clip(name, channels, log_clock=clock), list(bodies))


def poses_at(curves: dict[str, Curve], times: Array) -> tuple[Array, Array]:
    """Positions and quaternions from a body's curves, at rest where it lacks one."""
    position, rotation = curves.get("translation"), curves.get("rotation")
    return (
        np.zeros((len(times), 3)) if position is None else position(times),
        np.tile(quaternions.IDENTITY, (len(times), 1)) if rotation is None else rotation(times),
    )


def _rotation_curve(
    times: Array,
    recorded: ArrayLike | None,
    degrees: ArrayLike | None,
    order: str,
    kind: str | None,
    interpolation: str | None,
) -> Curve:
    if recorded is None:
        degrees = finite_array(degrees, "euler_degrees")
        if degrees.shape[1:] != (3,):
            raise EngineError(f"euler_degrees must be rows of 3 angles, not shape {degrees.shape}")
        if kind != "quaternion":
            return Curve.from_euler_degrees(
                times, degrees, interpolation or "auto", order=order, shortest=True
            )
        recorded = angles.from_euler_degrees(degrees, order)
    keys = np.atleast_2d(finite_array(recorded, "quaternions"))
    quaternions.check_rotations(keys, "quaternions")
    if kind == "euler":
        degrees = angles.to_euler_degrees(keys, order)
        return _rotation_curve(times, None, degrees, order, kind, interpolation)
    keys = quaternions.normalized(keys) * quaternions.consistent_signs(keys)
    return Curve(times, keys, interpolation or "auto", space="quaternion")
