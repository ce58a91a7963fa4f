"""Stop paying for the timelines and tweens that have ended."""

from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.tween_channels import TweenChannels


class Retirement(System):
    """Drops their channels from `Channels` in a tick forwards. Their last values stay in place."""

    stage = "retirement"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._channels = store[TweenChannels]

    def run(self) -> None:
        if self.store.advancing:
            self._channels.retire()


register(Feature(system=Retirement))
