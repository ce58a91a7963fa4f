"""Keep bound what the present time needs, and no more."""

from engine.components.instance import TimelinePlayer
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.arranging import Arrangement
from engine.storage.moves import Moves
from engine.storage.tracks import Tracks


class Binding(System):
    """Timelines, tweens and long editable curves have channels only for a window of time.

    This reads the clocks, and has each entity whose window they have left packed again.
    """

    stage = "binding"
    writes = frozenset({"bindings"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._moves, self._tracks = store[Moves], store[Tracks]

    def run(self) -> None:
        self._moves.expire()
        self._tracks.expire()


register(
    Feature(TimelinePlayer, Moves, Binding, plays=lambda x, _: (x.duration, False), restarts=True)
)
register(Feature(table=Arrangement))
