"""Describe a scene as a Frame."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from engine.graphics.frame import Batch, Frame, Target, View
from engine.rendering import framing
from engine.rendering.arrows import arrow_batches, arrow_ends
from engine.rendering.axes import axis_marks
from engine.rendering.batches import batches_of
from engine.rendering.ghosts import ghost_batches, series_of
from engine.rendering.layout import camera_matrix, lay_out
from engine.rendering.lens import Lens, lens_of
from engine.rendering.lighting import fog_of, lights_of, sky_of
from engine.rendering.staging import StagedScene, Staging
from engine.rendering.texts import text_bounds, texts_of
from engine.rendering.trails import TrailSamples
from engine.systems.rendering import Rendering
from engine.view import SceneView


class FrameBuilder:
    """Describes the scene as it is now."""

    def __init__(
        self, scene: SceneView, camera: int | None = None, staging: Staging | None = None
    ) -> None:
        """`camera` is an entity to look through in place of the scene's own choice."""
        self._scene, self._camera, self._staging = scene, camera, staging or Staging()
        self.staged = StagedScene(scene, self._staging)
        self._trails = TrailSamples(scene)

    def frame(
        self, size: tuple[int, int], view: View | None = None, guides: Sequence[Batch] = ()
    ) -> Frame:
        """A `view` stands in for the scene's camera. `guides` are drawn but never framed."""
        scene = self._scene
        scene.evaluate()
        width, height = (max(side, 1) for side in size)
        scale = height / (self._staging.reference_height or scene.reference_height or height)
        # These visit other times, so they come before anything of the present is read.
        lens = self._lens(view, width / height)
        ends = arrow_ends(scene)
        ghosts = ghost_batches(scene, series_of(scene) + self.staged.ghosts())
        self._trails.take()
        floor, turn = self.staged.floor(lens.world), self.staged.turn

        layout = lay_out(scene, lens.world)
        lights, scopes = lights_of(scene, layout, lens.world, turn)
        pixel_sizes = partial(lens.pixel_sizes, rows=height / scale)
        ticks, numbers = axis_marks(scene, layout, lens.world, pixel_sizes)
        batches = [
            *batches_of(scene, layout, scopes),
            *arrow_batches(scene, layout, ends, pixel_sizes),
            *self._trails.batches(layout),
            *ticks,
            *ghosts,
            *guides,
        ]
        texts = texts_of(scene, layout) + numbers
        return Frame(
            lens.view([*batches, *text_bounds(texts)]),
            batches,
            lights,
            scene.background,
            scene.caption,
            sky=sky_of(scene, layout),
            fog=fog_of(scene, layout),
            size=(width, height),
            texts=texts,
            pixel_scale=scale,
            floor=floor,
        )

    def _lens(self, view: View | None, aspect: float) -> Lens:
        if view is not None:
            return Lens(view.world, view.fov_degrees, view.height)
        scene = self._scene
        camera = self.staged.camera() if self._camera is None else scene.record(self._camera)
        if camera is None or (eye := camera_matrix(scene, camera)) is None:
            return Lens(self.staged.eye(aspect), framing.FOV_DEGREES)
        return lens_of(scene, camera, eye, aspect)


def drawing(
    scene: SceneView, target: Target, staging: Staging | None = None
) -> AbstractContextManager[None]:
    """Within the block, every tick of the scene ends by drawing to `target`."""
    return scene.watched_by(Rendering(FrameBuilder(scene, None, staging).frame, target))
