"""The options that act on a scene once it is open: where an asset goes, and wrapping."""

import numpy as np

from engine.animation.asset import Asset
from engine.components.placement import Member, Transform
from engine.components.playback import Playback
from engine.errors import EngineError
from engine.formats.messages import option
from engine.formats.options import Options
from engine.formats.up_axis import Z_UP_TO_Y_UP, as_recorded
from engine.scene import Scene
from engine.view import view_of


def place_asset(
    scene: Scene, asset: Asset, clip: int | None, options: Options, model: Asset | None = None
) -> int:
    """Add the asset, playing a clip, with any camera or model that rides it. Returns its root."""
    if options.forward and not options.ride and model is None:
        ride = option("ride")
        raise EngineError(
            f"{option('forward')} says which way {ride} faces, so it needs {ride} or "
            + option("model")
        )
    # The source is always the last thing placed.
    rider = None if model is None else scene.place(model, Playback("loop"), name="model")
    # Here the root can do the turning, which leaves the entities as the file has them.
    asset, up = as_recorded(asset)
    upright = Transform(rotation=Z_UP_TO_Y_UP) if up == "z" else Transform()
    root = scene.place(asset, upright, clip=clip)
    if options.ride or rider is not None:
        from engine.formats.riding import add_riding_camera, mount_model

        forward = options.forward or ("z" if options.reader.get("axes") == "unity" else None)
        axes = np.eye(3)["xyz".index(up)], forward and forward.rjust(2, "+")
        if rider is not None:
            mount_model(scene, root, rider, *axes)
        if options.ride:
            add_riding_camera(scene, root, *axes)
    return root


def override_wrap(scene: Scene, wrap: str) -> None:
    view = view_of(scene)
    view.evaluate()
    clocks = view.clocks
    for record in list(view.records.values()):
        row = clocks.rows(record.handle)
        if row < 0 or Member in record.parts:
            continue
        # A clamped clock runs on under curves that wrap by themselves; one pass does not.
        once = wrap == "clamp" and np.isinf(clocks["limit"][row]) and clocks["duration"][row] > 0
        if Playback not in record.parts:
            scene.add(record.entity, Playback())
        playback = record.parts[Playback]
        playback.wrap, playback.repeats = ("loop", 1) if once else (wrap, None)
