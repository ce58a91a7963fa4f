"""What the viewer's overlay adds to a frame, in a real window on a virtual screen."""

import json
import statistics
import time

from tests.display import python, virtual_display

SIZE = (1280, 720)


def measure(rounds):
    """Median seconds a frame, by turns. The ball is selected, with its trail and graphs."""
    from engine import load
    from engine.rendering.frames import FrameBuilder
    from engine.view import view_of
    from engine.viewer.player import Player
    from engine.viewer.reloading import Reloader
    from engine.viewer.session import Session
    from engine.viewer.window import Window

    session = Session(Reloader(lambda: load("spline_ball")), "spline_ball", load)
    scene = session.scene
    frames = FrameBuilder(view_of(scene))
    with Window(*SIZE, "benchmark") as window:
        player = Player(session, window)
        session.select(scene.find("ball"))
        while session.selection.busy:
            session.advance(0)
        picture = session.frame.size

        def bare(size):
            scene.tick(1 / 60)
            window.show(frames.frame(size), size)

        def full():
            session.advance(1 / 60)
            player.draw(1 / 60)

        sides = {"viewer": full, "window": lambda: bare(SIZE), "picture": lambda: bare(picture)}
        times = {name: [] for name in sides}
        for _ in range(rounds):
            for name, frame in sides.items():
                frame()  # A change of size allocates the canvas again.
                for _ in range(8):
                    began = time.perf_counter()
                    frame()
                    times[name].append(time.perf_counter() - began)
        assert session.error is None
        assert session.panels
        assert session.selection.graphs.trail
    return {name: statistics.median(each) for name, each in times.items()}


def test_the_overlay_beside_a_bare_window(benchmark, report):
    with virtual_display() as env:
        arguments = (__file__, 1 if benchmark.disabled else 12)
        done = benchmark.pedantic(python, arguments, {"env": env}, rounds=1)
    assert done.returncode == 0, done.stderr
    seconds = json.loads(done.stdout)
    report("viewer / bare 1280x720 window", seconds["viewer"], seconds["window"], "at most 1.33")
    report("viewer / its own smaller picture", seconds["viewer"], seconds["picture"], "no target")


def _session(build):
    from tests.viewer.sessions import session_of

    session = session_of(build)
    session.advance(0)
    return session


def _median_seconds(*sides, rounds):
    times = [[] for _ in sides]
    for _ in range(rounds):
        for own, side in zip(times, sides, strict=True):
            began = time.perf_counter()
            side()
            own.append(time.perf_counter() - began)
    return map(statistics.median, times)


def test_searching_a_large_tree_whose_entities_come_and_go(benchmark, report):
    from engine import Box

    count = 1000 if benchmark.disabled else 100_000
    session = _session(lambda scene: scene.spawn_many(count, Box()))
    session.tree.search("box 7")
    while session.tree.busy:
        session.tree.work()

    def frame():
        session.scene.despawn(session.scene.spawn(Box()) - count)
        session.advance(1 / 60)
        session.build_frame((640, 360))

    rest, tree = benchmark.pedantic(_median_seconds, (frame, session.tree.work), {"rounds": 30})
    assert session.error is None
    report("tree of 100,000 / tick and frame building", tree, rest, "no target")


def test_skeletons_on_the_walking_crowd(benchmark, report):
    from engine import load
    from engine.viewer.reloading import Reloader
    from engine.viewer.session import Session

    session = Session(Reloader(lambda: load("walking_crowd")), "walking_crowd", load)

    def frame(skeletons):
        session.skeletons = skeletons
        session.advance(1 / 60)
        session.build_frame(SIZE)

    sides = lambda: frame(True), lambda: frame(False)
    shown, plain = benchmark.pedantic(_median_seconds, sides, {"rounds": 30})
    assert session.error is None
    report("tick and frame building, with skeletons / without", shown, plain, "no target")


if __name__ == "__main__":
    import sys

    print(json.dumps(measure(int(sys.argv[1]))))
