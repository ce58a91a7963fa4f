"""Draw how many times as fast as three.js each kind of kernel is."""

import numpy as np

STYLES = {"compiled": ("compiled (the extra fast)", "#1f6fb2"), "numpy": ("numpy", "#a9b8c6")}


def draw(ratios, path):
    """`ratios` maps each kind of kernel to its ratio on each workload."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    for number, (kernels, found) in enumerate(ratios.items()):
        (label, color), places = STYLES[kernels], np.arange(len(found))
        bars = axes.barh(places + 0.38 * number, found.values(), 0.36, label=label, color=color)
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set_yticks(places + 0.19 * (len(ratios) - 1), found)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as three.js")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path)
