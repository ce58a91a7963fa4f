"""Pair the joints of a skeleton's left and right sides, by their names and the tree's shape."""

from collections.abc import Sequence
from itertools import combinations, product

from engine.animation.joint_names import parse
from engine.animation.skeleton import depth_first, reaches
from engine.motion.arrays import Array

UNPAIRED = -1
# How much two subtrees may differ in shape and still pair, with nothing else to go by.
_MOST_DIFFERENCE = 0.3


def partners(names: Sequence[str], children: list[list[int]], lengths: Array) -> list[int]:
    """Each joint's opposite: itself if it is central, or UNPAIRED if only one side has it.

    `lengths` are the distances to parents. The parents of partners are partners too.
    """
    parsed, reach = list(map(parse, names)), reaches(children, lengths)
    sizes, sides = [1] * len(names), [name.side for name in parsed]
    named_sides = {1, -1} <= set(sides)
    for joint in reversed(depth_first(children)):
        sizes[joint] += sum(sizes[child] for child in children[joint])
        # A helper above a limb may not say which side it is on.
        if not sides[joint] and len(children[joint]) == 1:
            sides[joint] = sides[children[joint][0]]

    def difference(a: int, b: int) -> float:
        whole = max(reach[a] + lengths[a], reach[b] + lengths[b]) or 1.0
        gaps = abs(reach[a] - reach[b]) + abs(lengths[a] - lengths[b])
        return float(gaps / whole + 0.5 * abs(sizes[a] - sizes[b]) / max(sizes[a], sizes[b]))

    def cost(a: int, b: int, siblings: bool) -> float | None:
        first, second = parsed[a], parsed[b]
        opposite, shape = sides[a] * sides[b] < 0, difference(a, b)
        if siblings and named_sides and not opposite:
            return None
        if (opposite or not siblings) and first.letters == second.letters:
            return shape / (1 + shape) - 2 - (first.words == second.words)
        return shape if shape < _MOST_DIFFERENCE * (1 if siblings else 3) else None

    found = [UNPAIRED] * (len(names) + 1)
    pending = [(-1, -1)]
    while pending:
        a, b = pending.pop()
        options = combinations(children[a], 2) if a == b else product(children[a], children[b])
        costs = ((cost(c, d, a == b), c, d) for c, d in options)
        for _, c, d in sorted((round(x, 6), c, d) for x, c, d in costs if x is not None):
            if found[c] == found[d] == UNPAIRED:
                found[c], found[d] = d, c
                pending.append((c, d))
        if a == b:
            for child in children[a]:
                if found[child] == UNPAIRED and not (named_sides and parsed[child].side):
                    found[child] = child
                    pending.append((child, child))
    return found[:-1]
