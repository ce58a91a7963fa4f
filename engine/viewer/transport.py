"""Play, pause, step and loop a scene, and time its processors."""

import math

import numpy as np

from engine.routes.table import RoutePlayer
from engine.scene import Scene
from engine.view import view_of

STEP = 1 / 60
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_SPAN_OF_A_STILL_SCENE = 10.0


class Transport:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.looping = True
        self.scrubbing = False
        self.costs: dict[str, float] = {}
        """Seconds a tick, smoothed, by the name of the processor."""
        self._held = scene.paused
        self._measured = -1
        self._duration, self._endless = 0.0, False

    @property
    def restartable(self) -> bool:
        """Whether the scene comes to an end, and nothing would notice a jump back to its start."""
        scene = self.scene
        self._measure()
        if self._endless or self._duration <= 0 or view_of(scene).has_touch_sensors:
            return False
        view = view_of(scene)
        handlers = view.has_tick_handlers or view.event_kinds() or view.keyboard.used
        return not (view.has_user_processors or handlers)

    @property
    def span(self) -> tuple[float, float]:
        """The stretch of time on show: the whole scene, or the present pass of one that goes on."""
        if self.restartable:
            return 0.0, self._duration
        length = self._duration or _SPAN_OF_A_STILL_SCENE
        start = math.floor(self.scene.time / length + 1e-12) * length
        return start, start + length

    def pause(self) -> None:
        self.scene.paused = self._held = True

    def toggle(self) -> None:
        scene = self.scene
        if not scene.paused:
            self.pause()
            return
        scene.paused = self._held = False
        if self.restartable and self._has_run_out():
            scene.seek(0.0 if scene.speed > 0 else self._duration)

    def step(self, frames: int) -> None:
        self.pause()
        time = (round(self.scene.time / STEP) + frames) * STEP
        self.scene.seek(min(max(time, self._earliest()), self._latest()))

    def scrub(self, fraction: float) -> None:
        start, end = self.span
        # The very end of a pass is the start of the next, and the timeline would run away.
        most = 1.0 if self.restartable else 1 - 1e-6
        self.scene.seek(start + min(max(fraction, 0.0), most) * (end - start))

    def reverse(self) -> None:
        self.scene.speed = -self.scene.speed

    def set_pace(self, pace: float) -> None:
        self.scene.speed = math.copysign(pace, self.scene.speed)

    def shift_pace(self, notches: int) -> None:
        nearest = int(np.abs(np.array(SPEEDS) - abs(self.scene.speed)).argmin())
        self.set_pace(SPEEDS[min(max(nearest + notches, 0), len(SPEEDS) - 1)])

    def advance(self, dt: float) -> None:
        scene = self.scene
        # Processors that count `dt` for themselves should stop when the user pauses.
        still = self.scrubbing or (self._held and scene.paused)
        view = view_of(scene)
        for part in view.schedule.split(0.0 if still else dt):
            for name, seconds in view.timed_tick(part).items():
                if not scene.paused:
                    self.note_cost(name, seconds)
        if still or scene.paused or not self._has_run_out():
            return
        if self.looping and self.restartable:
            scene.seek(scene.time % self._duration)
        else:
            scene.seek(self._latest() if scene.speed > 0 else self._earliest())
            self.pause()

    def note_cost(self, name: str, seconds: float) -> None:
        self.costs[name] = 0.9 * self.costs.get(name, seconds) + 0.1 * seconds

    def _has_run_out(self) -> bool:
        now, speed = self.scene.time, self.scene.speed
        return (speed > 0 and now >= self._latest()) or (speed < 0 and now <= self._earliest())

    def _latest(self) -> float:
        return self._duration if self.restartable else math.inf

    def _earliest(self) -> float:
        """An endless loop has a past, unless sensors began it."""
        self._measure()
        return -math.inf if self._endless and not view_of(self.scene).holding(RoutePlayer) else 0.0

    def _measure(self) -> None:
        view = view_of(self.scene)
        view.evaluate()
        if self._measured == view.revision:
            return
        clocks, worlds = view.clocks, [each.entity for each in view.holding(RoutePlayer)]
        ends, repeating = view.spans()
        running_on = np.isinf(clocks["limit"]) & (clocks["duration"] > 0) & (clocks["source"] < 0)
        self._duration = float(ends.max(initial=0.0))
        self._endless = bool(
            repeating.any() or (running_on & ~np.isin(clocks["entity"], worlds)).any()
        )
        self._measured = view.revision
