"""Keep bound what the present time needs, and no more."""

from engine.components.instance import TimelinePlayer
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.arranging import Arrangement
from engine.storage.blends import Blends
from engine.storage.tracks import Tracks
from engine.storage.tween_channels import TweenChannels


class Binding(System):
    """Timelines, tweens, long editable curves and fades are bound only for a window of time.

    This reads the clocks, and has each entity whose window they have left packed again.
    """

    stage = "binding"
    writes = frozenset({"bindings"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._channels, self._tracks = store[TweenChannels], store[Tracks]
        self._blends = store[Blends]

    def run(self) -> None:
        self._channels.expire()
        self._tracks.expire()
        self._blends.reach(self.store.time)


register(
    Feature(
        TimelinePlayer,
        TweenChannels,
        Binding,
        plays=lambda x, _: (x.duration, False),
        restarts=True,
    )
)
register(Feature(table=Arrangement))
