"""The textbook algorithms in plain Python floats, one attribute at a time.

It shares no code with the engine. Tests compare against it and benchmarks race it.
"""

import bisect
import math

import numpy as np
from scipy.interpolate import BSpline


def lerp(a, b, u):
    return [(1 - u) * x + u * y for x, y in zip(a, b, strict=False)]


def step(a, b, u):
    return a


def slerp(a, b, u):
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    sign = -1.0 if cosine < 0 else 1.0
    angle = math.acos(min(cosine * sign, 1.0))
    if angle < 1e-6:
        return a
    sine = math.sin(angle)
    first, second = math.sin((1 - u) * angle) / sine, sign * math.sin(u * angle) / sine
    return [first * x + second * y for x, y in zip(a, b, strict=False)]


class Attribute:
    """Keeps its previous and next key, and moves them on as time passes."""

    def __init__(self, times, values, blend=lerp):
        self.times, self.values, self.blend = list(times), list(values), blend
        self.previous = 0

    def at(self, time):
        times = self.times
        if time < times[0]:
            return self.values[0]
        if time >= times[-1]:
            return self.values[-1]
        key = self.previous if times[self.previous] <= time else 0
        while times[key + 1] <= time:
            key += 1
        self.previous = key
        u = (time - times[key]) / (times[key + 1] - times[key])
        return self.blend(self.values[key], self.values[key + 1], u)


class Path:
    """A uniform cubic B-spline with a table of chord lengths."""

    def __init__(self, points, samples=20_000):
        self.points = np.asarray(points, float).tolist()
        parameters = np.linspace(0, len(points) - 3, samples)
        curve = BSpline(np.arange(-3, len(points) + 1), points, 3)(parameters)
        distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1)))
        self.parameters, self.fractions = parameters.tolist(), (distances / distances[-1]).tolist()

    def at(self, fraction):
        fractions, parameters = self.fractions, self.parameters
        row = min(bisect.bisect_right(fractions, fraction), len(fractions) - 1) - 1
        across = (fraction - fractions[row]) / (fractions[row + 1] - fractions[row])
        parameter = (1 - across) * parameters[row] + across * parameters[row + 1]
        segment = min(int(parameter), len(self.points) - 4)
        u = parameter - segment
        w0, w3 = (1 - u) ** 3 / 6, u**3 / 6
        w1 = (3 * u**3 - 6 * u * u + 4) / 6
        w2 = 1 - w0 - w1 - w3
        return [
            w0 * a + w1 * b + w2 * c + w3 * d
            for a, b, c, d in zip(*self.points[segment : segment + 4], strict=False)
        ]


def sinusoidal(t):
    return (1 - math.cos(math.pi * t)) / 2


def parabolic(t, t1=1 / 6, t2=5 / 6):
    v0 = 2 / (1 + t2 - t1)
    if t < t1:
        return v0 * t * t / (2 * t1)
    if t <= t2:
        return v0 * (t1 / 2 + t - t1)
    return 1 - v0 * (1 - t) ** 2 / (2 * (1 - t2))


def matrix(translation, rotation, scale):
    (tx, ty, tz), (x, y, z, w), (sx, sy, sz) = translation, rotation, scale
    return [
        [(1 - 2 * (y * y + z * z)) * sx, 2 * (x * y - z * w) * sy, 2 * (x * z + y * w) * sz, tx],
        [2 * (x * y + z * w) * sx, (1 - 2 * (x * x + z * z)) * sy, 2 * (y * z - x * w) * sz, ty],
        [2 * (x * z - y * w) * sx, 2 * (y * z + x * w) * sy, (1 - 2 * (x * x + y * y)) * sz, tz],
        [0.0, 0.0, 0.0, 1.0],
    ]


class Entity:
    def __init__(
        self, attributes=(), path=None, path_duration=0.0, ease=None, parent=None,
        wrap="clamp", speed=1.0, offset=0.0, repeats=None,
    ):  # fmt: skip
        self.attributes, self.path, self.path_duration = dict(attributes), path, path_duration
        self.ease, self.parent = ease, parent
        self.wrap, self.speed, self.repeats, self.clock = wrap, speed, repeats, offset
        self.duration = max([path_duration, *(a.times[-1] for a in self.attributes.values())])
        self.values = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

    def local_time(self):
        duration = self.duration
        if self.wrap == "clamp" or not duration:
            return min(max(self.clock, 0.0), duration)
        passes, time = divmod(self.clock, duration)
        if self.repeats and passes >= self.repeats:
            passes, time = self.repeats - 1, duration
        elif self.repeats and passes < 0:
            passes, time = 0, 0.0
        return duration - time if self.wrap == "pingpong" and passes % 2 else time

    def tick(self, dt):
        self.clock += self.speed * dt
        time, values = self.local_time(), self.values
        if self.ease and self.duration:
            time = self.duration * self.ease(time / self.duration)
        for name, attribute in self.attributes.items():
            values[name] = attribute.at(time)
        if self.path:
            values["translation"] = self.path.at(min(time / self.path_duration, 1.0))
        self.world = matrix(values["translation"], values["rotation"], values["scale"])
        if self.parent:
            columns = list(zip(*self.world, strict=True))
            self.world = [
                [a * e + b * f + c * g + d * h for e, f, g, h in columns]
                for a, b, c, d in self.parent.world
            ]


def tick(entities, dt):
    """Entities must come after their parents."""
    for entity in entities:
        entity.tick(dt)
    return [entity.world for entity in entities]
