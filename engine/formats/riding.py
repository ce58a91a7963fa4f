"""Put the camera or a model on a recorded pose."""

import numpy as np

from engine.components.camera import Camera
from engine.components.instance import ClipPlayer, Instance
from engine.components.placement import Parent, Transform
from engine.components.playback import Playback
from engine.components.shapes import Points, Shape
from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.formats.messages import option
from engine.formats.poses.drawing import FORMAT
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.quaternions import normalized
from engine.scene import Scene
from engine.view import view_of

_AXES = {
    f"{sign}{letter}": np.eye(3)[axis] * (1 if sign == "+" else -1)
    for axis, letter in enumerate("xyz")
    for sign in "+-"
}
# A body's top gives its convention away: OpenGL, optical, then robots and aircraft.
_FORWARD_FOR_TOP = {"+y": "-z", "-y": "+z", "+z": "+x", "-z": "+x", "+x": "+z", "-x": "+z"}
# A model faces +Z, as in glTF, so on a body that is Y-up too it needs no turn.
_MODEL_FORWARD_FOR_TOP = _FORWARD_FOR_TOP | {"+y": "+z"}
_HALF_TURN = (0.0, 1.0, 0.0, 0.0)


def add_riding_camera(scene: Scene, root: int, up: Array, forward: str | None) -> None:
    """Look through a camera on the first travelling node under `root`. `up` is in its own axes."""
    body, mount = _mount(scene, root, up, forward, _FORWARD_FOR_TOP, "ride")
    if view_of(scene).record(root).parts[Instance].asset.format == FORMAT:
        _remove_marker(scene, root, body, keys=True)
    scene.camera = scene.spawn(Camera(60), *mount, name="ride")


def mount_model(scene: Scene, root: int, model: int, up: Array, forward: str | None) -> None:
    """Put a placed model where the marker of the log under `root` is, upright and facing ahead."""
    body, mount = _mount(scene, root, up, forward, _MODEL_FORWARD_FOR_TOP, "model")
    _remove_marker(scene, root, body, keys=False)
    scene.add(model, Transform(rotation=_HALF_TURN))
    scene.add(model, Parent(scene.spawn(*mount)))


def _mount(
    scene: Scene, root: int, up: Array, forward: str | None, usual: dict[str, str], keyword: str
) -> tuple[int, tuple[object, ...]]:
    """The first travelling entity, and the components of a child whose -Z faces ahead."""
    view = view_of(scene)
    view.evaluate()
    parts = view.record(root).parts
    channels = parts[ClipPlayer].clip.channels if ClipPlayer in parts else ()
    moving = [c for c in channels if c.attribute in ("translation", "rotation")]
    if not moving:
        name = parts[Instance].asset.name
        raise EngineError(f"nothing in {name} moves, so there is no {option(keyword)}")
    node = min(channel.node for channel in moving)
    curves = {channel.attribute: channel.curve for channel in moving if channel.node == node}
    body = parts[Instance].entities[node]
    if "rotation" in curves:
        rotation = _mount_rotation(curves["rotation"], up, forward, usual)
        return body, (Transform(rotation=rotation), Parent(body))
    duration = parts[ClipPlayer].clip.duration
    heading = KeyframeTrack(rotation=_heading(curves["translation"], duration, up))
    return body, (heading, parts[Playback], Parent(body))


def _remove_marker(scene: Scene, root: int, body: int, keys: bool) -> None:
    """Remove the marker, and if asked the keys, which would fly at a camera."""
    view = view_of(scene)
    view.evaluate()
    own = set(view.record(root).parts[Instance].entities)
    for entity in [each for each in view.family(root) if each in own]:
        parts = view.record(entity).parts
        is_key = keys and isinstance(parts.get(Shape), Points)
        if Shape in parts and (parts[Parent].entity == body or is_key):
            scene.despawn(entity)


def _mount_rotation(
    rotation: Curve, up: Array, forward: str | None, usual: dict[str, str]
) -> Array:
    """The camera's rotation on the body: its top is the axis that most often points up."""
    turns = rotation(np.linspace(rotation.times[0], rotation.times[-1], 200))
    mean_up = quaternions.rotate(quaternions.inverse(turns), up).mean(axis=0)
    tops = [name for name in _AXES if forward is None or name[1] != forward[1]]
    top = max(tops, key=lambda name: float(_AXES[name] @ mean_up))
    return _look_rotation(_AXES[forward or usual[top]], _AXES[top])


def _heading(position: Curve, duration: float, up: Array) -> Curve:
    """Face the way of travel, judged over a second so that jitter does not shake the view."""
    times = np.linspace(0, duration, int(np.clip(4 * duration, 2, 100_000)))
    ahead = normalized(position(times + 0.5) - position(times - 0.5))
    usable = np.flatnonzero(np.abs(np.cross(ahead, up)).max(axis=1) > 1e-3)
    if not len(usable):
        return Curve([0, duration], [_look_rotation(np.roll(up, 1), up)] * 2)
    # While it stands still or climbs straight up, it keeps the heading that it had.
    latest = usable[np.maximum(np.searchsorted(usable, np.arange(len(times)), "right") - 1, 0)]
    return Curve(times, _look_rotation(ahead[latest], up), "auto", space="quaternion")


def _look_rotation(forward: Array, up: Array) -> Array:
    right = normalized(np.cross(forward, up))
    return quaternions.from_matrix(np.stack([right, np.cross(right, forward), -forward], axis=-1))
