"""Each ball slides along its rail with another easing, drawn as a graph above it.

The columns run from quad to bounce, and the rows are in, out, in-out and the other kinds.
"""

from engine import (
    Camera,
    Curve,
    Easing,
    KeyframeTrack,
    Lines,
    Material,
    Parent,
    Playback,
    Scene,
    Sphere,
    Text,
    Transform,
)

FAMILIES = ["quad", "cubic", "quart", "quint", "sine", "expo", "circ", "back", "elastic", "bounce"]
OTHERS = [
    "linear", "parabolic", "smoothstep", "ease", "ease-in", "ease-out", "ease-in-out",
    "cubic-bezier(.7,-.6,.3,1.6)", "spring", "steps(5)",
]  # fmt: skip
ROWS = {
    "steelblue": [f"{family}-in" for family in FAMILIES],
    "seagreen": [f"{family}-out" for family in FAMILIES],
    "darkorange": [f"{family}-in-out" for family in FAMILIES],
    "orchid": OTHERS,
}
SECONDS = 2.0


def build(scene: Scene) -> None:
    scene.spawn(Camera(view_height=10.4), Transform((8.15, -2.95, 10)))
    slide = KeyframeTrack(translation=Curve.between((0, -0.5), (1, -0.5), SECONDS))
    for row, (color, names) in enumerate(ROWS.items()):
        for column, name in enumerate(names):
            easing, paint = Easing(name), Material(color=color)
            cell = Parent(scene.spawn(Transform((1.7 * column, -2.25 * row, 0))))
            scene.spawn(cell, paint, Lines.along(easing))
            scene.spawn(cell, Text(name.partition("(")[0], 0.19), Transform((0.5, -0.8, 0)))
            scene.spawn(cell, Material(color="silver"), Lines([(0, -0.5), (1, -0.5)]))
            scene.spawn(cell, paint, Sphere(0.11), slide, easing, Playback("loop"), name=name)
