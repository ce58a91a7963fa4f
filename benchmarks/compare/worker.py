"""One Python side of the race: `worker SIDE KIND COUNT FOLDER`.

It builds its scene and prints its version. Then it answers each line `[verb, ...arguments]` with
a line of JSON, until its input closes. three.mjs speaks the same verbs.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.compare.sides import SIDES

DT = 1 / 60


class Worker:
    def __init__(self, side):
        self.side, self.clock = side, 0.0

    def time(self):
        return self.clock

    def advance(self, dt):
        self.clock += dt
        self.side.tick(dt)

    def burst(self, seconds, least):
        """The durations of at least `least` ticks, over at least `seconds`."""
        durations, until = [], time.perf_counter() + seconds
        while (began := time.perf_counter()) < until or len(durations) < least:
            self.side.tick(DT)
            durations.append(time.perf_counter() - began)
        self.clock += DT * len(durations)
        return durations

    def poses(self, path):
        """Write (n, 4, 4) float32 world matrices for column vectors, in the order of creation."""
        np.ascontiguousarray(self.side.poses(), np.float32).tofile(path)

    def peak(self):
        """The largest resident size so far in bytes, where the platform tells."""
        if sys.platform == "win32":
            return None
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(name, kind, count, folder):
    worker = Worker(SIDES[name](kind, int(count), Path(folder)))
    print(json.dumps(worker.side.version), flush=True)
    for line in sys.stdin:
        verb, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, verb)(*arguments)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
