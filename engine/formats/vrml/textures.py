"""The pictures of a world, each file read once."""

from dataclasses import replace
from pathlib import Path

from engine.errors import EngineError
from engine.formats.references import data_of, is_data, is_remote, resolve
from engine.formats.textures import TextureLoader
from engine.formats.vrml.draft import Draft
from engine.geometry.texture import Edge, Texture
from engine.limits import OverLimit
from engine.motion.arrays import Array
from engine.routes.graph import Node

_EDGES: dict[bool, Edge] = {True: "repeat", False: "clamp"}


class Textures:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._loader = TextureLoader()
        self._files: dict[Path | str, Texture | None] = {}
        self._images: dict[int, Array] = {}
        self._variants: dict[tuple[Texture, tuple[Edge, Edge]], Texture] = {}
        self._nodes: dict[Node, Texture | None] = {}

    def of(self, node: Node) -> Texture | None:
        """The picture of a texture node, or None after a report of why there is none."""
        if node not in self._nodes:
            self._nodes[node] = self._make(node)
        return self._nodes[node]

    def at(self, node: Node, field: str) -> Texture | None:
        """The first readable picture among the URLs of a field."""
        urls = [url for url in node.fields[field] if url.strip()]
        reported = False
        for url in urls:
            source = url if is_data(url) else resolve(url, node.folder or Path())
            if source is not None:
                if texture := self._read(node, source):
                    return texture
                reported = True
        if urls and not reported:
            local = [url for url in urls if not is_remote(url)]
            problem = "was not found" if local else "is remote, and is not fetched"
            self._draft.report(node, f"picture {(local or urls)[0][:200]!r} {problem}")
        return None

    def sampled(self, texture: Texture, edges: tuple[Edge, Edge]) -> Texture:
        """One object for each way of sampling a picture, so that its users are drawn together."""
        key = (texture, edges)
        if key not in self._variants:
            self._variants[key] = replace(texture, edges=edges)
        return self._variants[key]

    def _make(self, node: Node) -> Texture | None:
        if node.type == "ImageTexture":
            texture = self.at(node, "url")
        elif node.type == "PixelTexture":
            image = node.fields["image"]
            # The instances of a PROTO share one array.
            top_first = self._images.setdefault(id(image), image[::-1])
            texture = self._loader.load(top_first, node.place) if image.size else None
        else:
            self._draft.report(node, "is not shown")
            return None
        edges = _EDGES[node.fields["repeatS"]], _EDGES[node.fields["repeatT"]]
        return None if texture is None else self.sampled(texture, edges)

    def _read(self, node: Node, source: Path | str) -> Texture | None:
        """From a file or a data URL."""
        if source not in self._files:
            self._files[source] = None
            try:
                picture = data_of(source)[0] if isinstance(source, str) else source
                self._files[source] = self._loader.load(picture, node.place)
            except OverLimit:
                raise
            except EngineError as error:
                self._draft.report(node, f"is not shown: {error}")
        return self._files[source]
