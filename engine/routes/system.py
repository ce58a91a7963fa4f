"""Run sensors and routes."""

from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.clocks import cycle
from engine.kernels.rows import gather
from engine.routes.graph import Touch
from engine.routes.nodes import TouchSensor
from engine.routes.table import RoutePlayer, Routes
from engine.storage.clocks import Clocks


class Routing(System):
    """From the eased time of each world's root, writes that of each of its sensors, (n,) float64.

    Where a world has passed an event, its sensors first get their new clocks and curves.
    """

    stage = "routes"
    writes = frozenset({"clocks", "bindings"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._routes, self._clocks = store[Routes], store[Clocks]

    def run(self) -> None:
        routes, clocks = self._routes, self._clocks
        if not routes.clocks:
            return
        if left := routes.windows.left_by_own_clocks():
            routes.windows.set({root: routes.follow_events(root, time) for root, time in left})
        # If any got new ones, the scene is packed and its clocks are read again before this is.
        if not self.store.registry.pending and (derived := clocks.plan().derived) is not None:
            rows, sources = derived
            readings = gather(clocks.eased, sources) - clocks["anchor"][rows]
            readings *= clocks["speed"][rows]
            clocks.eased[rows] = cycle(readings, clocks["period"][rows], clocks["limit"][rows])


register(
    Feature(
        RoutePlayer,
        Routes,
        Routing,
        listed=True,
        plays=lambda player, _: (player.playback.duration, True),
        restarts=True,
    )
)
register(Feature(Touch, listed=True))
register(Feature(TouchSensor, listed=True))
