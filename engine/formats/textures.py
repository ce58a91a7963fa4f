"""The textures of one file: each picture is decoded once, and all count towards one limit."""

from pathlib import Path

from engine.geometry.texture import Texture, texture_from
from engine.limits import OverLimit, check_limit
from engine.motion.arrays import Array


class TextureLoader:
    """A reader makes one for the file that it was asked for, and for all that the file includes."""

    def __init__(self) -> None:
        self._loaded: dict[Path | bytes | int, tuple[Texture, object]] = {}
        self._pixels = 0

    def load(self, source: Path | bytes | Array, place: str) -> Texture:
        """The picture in a file, in a file's bytes or in an array, as `texture_from` takes them.

        OverLimit names `place`, and comes before any pixel is decoded. Any other EngineError says
        why this one picture cannot be read, which a reader reports as a warning.
        """
        if isinstance(source, Path):
            source = source.resolve()
        key = source if isinstance(source, Path | bytes) else id(source)
        if key not in self._loaded:
            try:
                # An array is kept, or another could take its id.
                self._loaded[key] = texture_from(source, reserve=self._reserve), source
            except OverLimit as error:
                raise OverLimit(f"{place}: {error}") from None
        return self._loaded[key][0]

    def _reserve(self, pixels: int) -> None:
        self._pixels += pixels
        check_limit("texture_pixels", self._pixels, "the number of pixels in all the textures")
