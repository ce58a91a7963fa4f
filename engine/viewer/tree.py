"""The rows of the tree of entities: the hierarchy as far as it is open, or what a search finds."""

import time
from collections.abc import Generator, Iterator

from engine.components.placement import Member, Parent
from engine.view import SceneView
from engine.viewer.entity_names import kind_of

_SECONDS_A_FRAME = 0.002
_SECONDS_A_FRAME_WHEN_ASKED = 0.02
_ENTITIES_A_STEP = 256


def parent_of(view: SceneView, entity: int) -> int | None:
    """A placed asset's nodes that have no parent count as children of its root."""
    parts = view.records[entity].parts
    link = parts.get(Parent) or parts.get(Member)
    return None if link is None else int(link.entity)


def ancestors_of(view: SceneView, entity: int) -> list[int]:
    """The nearest first."""
    found: dict[int, None] = {}
    while (above := parent_of(view, entity)) is not None and above not in found:
        found[above] = None
        entity = above
    return list(found)


class Tree:
    """Lists a large scene a little in each frame, and keeps its last rows until that is done.

    So a row's entity may have gone.
    """

    def __init__(self, view: SceneView) -> None:
        self.entities: list[int] = []
        self.depths: list[int] = []
        self.query = ""
        self.asked = True
        """Whether the rows have yet to show what the user last asked for."""
        self._view = view
        self._opened: set[int] = set()
        self._closed: set[int] = set()
        """What a search finds is open, but for these."""
        self._found: set[int] | None = None
        """What the search has found, with its ancestors; None with no search."""
        self._listing: Iterator[None] | None = None
        self._revision = -1
        self._revealing: int | None = None

    @property
    def busy(self) -> bool:
        return self.asked or self._listing is not None or self._revision != self._view.revision

    def has_children(self, entity: int) -> bool:
        children = self._view.children.get(entity, {})
        return bool(children) if self._found is None else not self._found.isdisjoint(children)

    def is_open(self, entity: int) -> bool:
        return entity not in self._closed if self.query.strip() else entity in self._opened

    def toggle(self, entity: int) -> None:
        (self._closed if self.query.strip() else self._opened).symmetric_difference_update([entity])
        self._start_again()

    def search(self, query: str) -> None:
        """Keep the entities whose name, kind or number has each word, and their ancestors."""
        if query != self.query:
            self.query, self._closed = query, set()
            self._start_again()

    def reveal(self, entity: int) -> None:
        """Open the way to an entity. A search that would hide it is ended."""
        if self._found is not None and entity not in self._found:
            self.search("")
        above = ancestors_of(self._view, entity)
        self._opened.update(above)
        self._closed.difference_update(above)
        self._revealing = entity
        self._start_again()

    def take_revealed_row(self) -> int | None:
        """The row to scroll to, once after each `reveal`."""
        if self.asked or self._revealing is None:
            return None
        entity, self._revealing = self._revealing, None
        return self.entities.index(entity) if entity in self.entities else None

    def work(self) -> None:
        if not self.busy:
            return
        if self._listing is None:
            self._revision, self._listing = self._view.revision, self._list()
        allowed = _SECONDS_A_FRAME_WHEN_ASKED if self.asked else _SECONDS_A_FRAME
        deadline = time.perf_counter() + allowed
        for _ in self._listing:
            if time.perf_counter() > deadline:
                return
        self._listing, self.asked = None, False

    def _start_again(self) -> None:
        self._listing, self.asked = None, True

    def _list(self) -> Iterator[None]:
        """Yields wherever it may wait for the next frame, in which the scene may have changed."""
        view, words = self._view, self.query.casefold().split()
        found = (yield from self._find(words)) if words else None
        entities: list[int] = []
        depths: list[int] = []
        stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(list(view.records)))]
        while stack:
            parent, candidates = stack[-1]
            for count, entity in enumerate(candidates):
                if count % _ENTITIES_A_STEP == 0:
                    yield
                wanted = entity in view.records and (found is None or entity in found)
                if wanted and parent_of(view, entity) == parent:
                    entities.append(entity)
                    depths.append(len(stack) - 1)
                    if entity in view.children and self.is_open(entity):
                        stack.append((entity, iter(sorted(view.children[entity]))))
                        break
            else:
                stack.pop()
        self.entities, self.depths, self._found = entities, depths, found
        self._opened = {each for each in self._opened if each in view.records}

    def _find(self, words: list[str]) -> Generator[None, None, set[int]]:
        view, found = self._view, set[int]()
        for count, entity in enumerate(list(view.records)):
            if count % _ENTITIES_A_STEP == 0:
                yield
            if entity in view.records:
                name, kind = view.name_of(entity), kind_of(view, entity)
                text = (f"{name} {kind}" if name else f"{kind or 'entity'} {entity}").casefold()
                if all(map(text.__contains__, words)):
                    above: int | None = entity
                    while above is not None and above not in found:
                        found.add(above)
                        above = parent_of(view, above)
        return found
