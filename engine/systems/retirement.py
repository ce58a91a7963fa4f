"""Stop paying for the timelines and tweens that have ended."""

from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.clocks import Clocks
from engine.storage.tween_channels import TweenChannels


class Retirement(System):
    """In a tick forwards, drops their channels and stops their clocks. Their last values stay."""

    stage = "retirement"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._channels, self._clocks = store[TweenChannels], store[Clocks]

    def run(self) -> None:
        if self.store.advancing:
            self._channels.retire()
            self._clocks.retire()


register(Feature(system=Retirement))
