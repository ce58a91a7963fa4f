"""Set the phases and shares of the layers that walk a path, from the time along it."""

import numpy as np

from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.blends import Blends
from engine.storage.clocks import Clocks

_SETTLING = 0.3
"""The seconds in which one who arrives at speed comes to rest."""


class Gaits(System):
    """From the roots' uneased times, writes the `phase` and `share` of some layers."""

    stage = "gaits"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._rigs, self._clocks = store[Blends].rigs, store[Clocks]

    def run(self) -> None:
        clocks = self._clocks
        for rig in self._rigs.values():
            if (gaits := rig.gaits()) is None:
                continue
            layers, firsts, counts = rig.layers, gaits.firsts, gaits.counts
            own = clocks.rows(layers["root"][gaits.rows])
            # A clock that has overflowed gives NaN.
            local, periods = np.nan_to_num(clocks.local[own]), clocks["period"][own]
            passes = np.rint((clocks.readings(own, self.store.time) - local) / periods)
            passes = passes.clip(clocks["first_pass"][own], clocks["last_pass"][own])
            rest, rate = gaits.resting
            # Beyond its period, a path has ended unless its distance curve wraps by itself.
            stood = np.where(np.isnan(rate), 0, (local - periods).clip(0))
            local = np.where(stood > 0, periods, local)
            beyond = np.ceil(local / periods - 1).clip(0)
            places = (local / periods - beyond) * counts
            below = np.minimum(places.astype(np.intp), counts - 1)
            before, after = gaits.samples[:, firsts + below], gaits.samples[:, firsts + below + 1]
            phases, shares = before + (after - before) * (places - below)
            phases += stood * np.nan_to_num(rate)
            shares += (rest - shares) * (stood / _SETTLING).clip(max=1)
            laps = np.where(clocks["mirrored"][own], 0, passes) + beyond
            layers["phase"][gaits.rows] = (phases + laps * gaits.samples[0, firsts + counts]) % 1
            layers["share"][gaits.rows] = shares


register(Feature(system=Gaits))
