"""Find the arms and the legs: the two pairs of chains that are shaped and named most like them."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.roles import ARM, LEG, SIDES, both_sides
from engine.animation.skeleton import Skeleton
from engine.errors import EngineError
from engine.motion.arrays import Array
from engine.motion.quaternions import cross, dot, normalized, rotate

_MOST_PAIRS, _LONGEST_CHAIN = 8, 14
_NAMED, _GIVEN = 3.0, 30.0
"""How much less a joint costs in a role that its name, or the user, gives it."""
_MOST_COST = 30.0


class NoHumanoid(EngineError):
    """Which roles no joint was found for, and why."""

    def __init__(self, cause: str, missing: tuple[str, ...] = ()) -> None:
        super().__init__(cause)
        self.missing = missing

    def about(self, owner: str, skeleton: Skeleton) -> "NoHumanoid":
        """With all that a user needs to put it right."""
        names = ", ".join(skeleton.names[:60]) + ", ..." * (len(skeleton) > 60)
        return NoHumanoid(
            f"{owner} {self}. If it is a humanoid, name its joints for {', '.join(self.missing)} "
            "in `joints` (--joints); to retarget anything else, pair the two skeletons' joints "
            f"there. Its joints are: {names or 'none'}"
        )


class _Kind(NamedTuple):
    parts: tuple[str, ...]
    hints: tuple[tuple[str, ...], ...]
    """For each part, the names that rigs give it, from the surest."""
    width: tuple[float, float]
    """Half the distance between the pair, over the limb's length: what is usual, and the spread."""


_ARM = _Kind(
    ARM,
    (
        ("upperarm|uparm|armupper|humerus|shldr", "(?<!fore)(?<!lower)(?<!low)arm(?!lower)"),
        ("forearm|lowerarm|lowarm|armlower|elbow|radius",),
        ("wrist|hand",),
    ),
    (0.35, 0.45),
)
_LEG = _Kind(
    LEG,
    (
        ("thigh|upleg|upperleg|legupper|femur", "hip$"),
        ("shin|calf|lowerleg|lowleg|leglower|knee|tibia", "(?<!up)(?<!upper)leg$"),
        ("ankle|foot",),
    ),
    (0.13, 0.7),
)
_HELPER = "twist|roll|fbx"


class _Limbs(NamedTuple):
    """A pair of limbs, before it is known which is the left."""

    cost: float
    joints: Array
    """(2, 3): the upper joint, the lower and the end of each."""
    length: float


def find_limbs(figure: Figure, given: Mapping[str, int]) -> dict[str, int]:
    """The twelve joints of the arms and legs, by role."""
    options = {kind: list(_candidates(figure, kind, given)) for kind in (_LEG, _ARM)}
    longest = max((each.length for found in options.values() for each in found), default=0)
    ranked = [
        (_cost_together(figure, legs, arms, options[_LEG], longest), legs, arms)
        for legs, arms in product(options[_LEG], options[_ARM])
        if not set(legs.joints.flat) & set(arms.joints.flat)
    ]
    cost, legs, arms = min(ranked, key=lambda each: each[0], default=(math.inf, None, None))
    if legs is None or arms is None or cost > _MOST_COST:
        best = {kind: min((x.cost for x in options[kind]), default=math.inf) for kind in options}
        kinds = [max(best, key=best.__getitem__)] if min(best.values()) < 4 else list(best)
        missing = tuple(r for kind in kinds for r in both_sides(*kind.parts) if r not in given)
        lacks = " and ".join("arms" if kind is _ARM else "legs" for kind in kinds)
        raise NoHumanoid(f"has no {lacks} that could be found", missing)
    if not given and _on_all_fours(figure, legs.joints, arms.joints):
        raise NoHumanoid("stands on four legs", both_sides(*LEG, *ARM))
    sided = _left_first(figure, legs.joints, arms.joints, given)
    roles = zip(both_sides(*LEG) + both_sides(*ARM), np.ravel(sided).tolist(), strict=True)
    return {role: given.get(role, joint) for role, joint in roles}


def _candidates(figure: Figure, kind: _Kind, given: Mapping[str, int]) -> Iterator[_Limbs]:
    roles = both_sides(*kind.parts)
    if all(role in given for role in roles):
        joints = np.reshape([given[role] for role in roles], (2, 3))
        length = sum(figure.distance(*pair) for pair in pairwise(joints[0]))
        yield _Limbs(-6 * _GIVEN, joints, length)
        return
    tops = [
        joint
        for joint, other in enumerate(figure.partner)
        if joint < other and figure.parents[joint] == figure.parents[other]
    ]
    tops.sort(key=lambda joint: figure.chain_score(joint, kind.hints[2][0]), reverse=True)
    for top in tops[:_MOST_PAIRS]:
        chains = _chains(figure, top, kind)
        if kind is _LEG:
            chains = _with_loose_feet(figure, chains, tops)
        if found := _best_joints(figure, chains[:, :_LONGEST_CHAIN], kind, given):
            # A chain of controls is shaped like the limb, but moves none of the skin.
            idle = bool(figure.hulls) and figure.hulls.keys().isdisjoint(figure.below(top))
            yield found._replace(cost=found.cost + 2 * _NAMED * idle)


def _chains(figure: Figure, top: int, kind: _Kind) -> Array:
    """(2, n): the longest chain from a joint that its other side has too."""
    chain = figure.longest_chain(top, kind.hints[2][0])
    return np.array([(j, figure.partner[j]) for j in chain if figure.partner[j] >= 0]).T


def _with_loose_feet(figure: Figure, chains: Array, tops: list[int]) -> Array:
    """A rig that is posed by IK may hang its feet from the root, and not from its shins."""
    above = {-1, *figure.path(figure.parents[chains[0, 0]])} - {figure.parents[chains[0, 0]]}
    bones = chains[:, [not figure.is_tip(joint) for joint in chains[0]]]
    if bones.shape[1] < 2:
        return chains
    upper, last = (figure.places[:, bones[0, place]] for place in (0, -1))
    length, best = figure.distance(bones[0, 0], bones[0, -1]), (math.inf, chains)
    for top in (top for top in tops if figure.parents[top] in above):
        loose = _chains(figure, top, _LEG)
        loose = min(loose, loose[::-1], key=lambda each: figure.distance(each[0, 0], bones[0, -1]))
        gap = figure.distance(loose[0, 0], bones[0, -1])
        onward = dot(normalized(last - upper), normalized(figure.places[:, loose[0, 0]] - last))
        if bones.shape[1] == 2 and 0.5 * length < gap < 2 * length and onward.mean() > 0.3:
            best = min(best, (gap, np.hstack([bones, loose])), key=lambda each: each[0])
        elif bones.shape[1] > 2 and gap < 0.08 * length and bones[0, -1] not in figure.hulls:
            best = min(best, (gap, np.hstack([bones[:, :-1], loose])), key=lambda each: each[0])
    return best[1]


def _best_joints(
    figure: Figure, chains: Array, kind: _Kind, given: Mapping[str, int]
) -> _Limbs | None:
    """The three joints of a pair of chains that best make two straight bones of like length."""
    chain = chains[0].tolist()
    steps = np.diff(figure.places[:, chains], axis=2)
    lengths = np.median(np.linalg.norm(steps, axis=-1), axis=0).mean(axis=0)
    along = np.append(0, np.cumsum(lengths))
    # The bend at a joint is between the nearest bones that have any length.
    real, bends = np.flatnonzero(lengths > 0.01 * along[-1]), np.zeros(len(chain))
    for before, after in pairwise(real):
        cosines = dot(normalized(steps[:, :, before]), normalized(steps[:, :, after]))
        bends[after] = np.sqrt(np.mean(np.arccos(cosines.clip(-1, 1)) ** 2))
    widths = [figure.distance(*pair) / 2 for pair in chains.T]
    bonuses = [_name_bonus(figure, chains, kind, part, given) for part in range(3)]

    best = None
    for upper, lower, end in combinations(range(len(chain)), 3):
        first, second = along[lower] - along[upper], along[end] - along[lower]
        if min(first, second) <= 0.02 * along[-1] or figure.is_tip(chain[lower]):
            continue
        length = first + second
        inner = [place for place in range(upper + 1, end) if along[place] != along[lower]]
        costs = {
            "width": _deviation(widths[upper] / length, *kind.width),
            "unequal bones": _deviation(second / first, 0.93, 0.35),
            "long hand or foot": _deviation(max((along[-1] - along[end]) / length, 0.3), 0.3, 0.4),
            "long way to it": _deviation(max(along[upper] / length, 0.25), 0.25, 0.5),
            "bends inside a bone": np.minimum((bends[inner] / np.radians(20)) ** 2, 9).sum(),
            "a hinge that bends": -min(bends[lower], 1),
            "no joint at its end": figure.is_tip(chain[end]),
            "branches inside a bone": 2 * sum(len(figure.children[chain[n]]) > 1 for n in inner),
            "fingers at its end": -(len(figure.children[chain[end]]) > 1),
            "little of the chain": -math.log(length / along[-1]),
            "names": -(bonuses[0][upper] + bonuses[1][lower] + bonuses[2][end]),
        }
        cost = sum(costs.values())
        if best is None or cost < best.cost - 1e-9:
            joints = [[figure.last_in_place(j) for j in row[[upper, lower, end]]] for row in chains]
            best = _Limbs(float(cost), np.array(joints), float(length))
    return best


def _name_bonus(
    figure: Figure, chains: Array, kind: _Kind, part: int, given: Mapping[str, int]
) -> Array:
    """For each place along the chains, how much its name or the user speaks for this part."""
    names = [figure.names[joint] for joint in chains[0]]
    named = (
        place
        for hint in kind.hints[part]
        for place, name in enumerate(names)
        if name.has(hint) and not name.has(_HELPER)
    )
    chosen = [given[role] for role in both_sides(kind.parts[part]) if role in given]
    first = np.arange(len(names)) == next(named, -1)
    return np.asarray(_NAMED * first + _GIVEN * np.isin(chains, chosen).any(axis=0))


def _deviation(ratio: float, usual: float, spread: float) -> float:
    """How unusual a proportion is. It grows only slowly, as cartoons stray far."""
    off = abs(math.log(max(ratio, 1e-3) / usual)) / spread
    return off * off if off < 1.5 else 3 * off - 2.25


def _cost_together(
    figure: Figure, legs: _Limbs, arms: _Limbs, others: list[_Limbs], longest: float
) -> float:
    pelvis, chest = (figure.meeting(*each.joints[:, 0]) for each in (legs, arms))
    torso = float(
        np.median(np.linalg.norm(_torso(figure.places, legs.joints, arms.joints), axis=-1))
    )
    upside_down = chest != pelvis and chest in figure.path(pelvis)
    if not min(legs.length, arms.length) > 0:
        return math.inf
    return (
        legs.cost
        + arms.cost
        + _deviation(arms.length / legs.length, 0.7, 0.6)
        + _deviation(torso / legs.length, 0.6, 0.5)
        + 4 * upside_down
        + 6 * any(_lies_beneath(figure, other, pelvis, legs) for other in others)
        - 3 * math.log(max(legs.length, arms.length) / longest)
    )


def _lies_beneath(figure: Figure, other: _Limbs, pelvis: int, legs: _Limbs) -> bool:
    """Whether a likely pair of legs hangs nearer the root, as when arms and ears were taken."""
    top = figure.meeting(*other.joints[:, 0])
    return top != pelvis and top in figure.path(pelvis) and other.length > 0.4 * legs.length


def _torso(places: Array, legs: Array, arms: Array) -> Array:
    return np.asarray(places[:, arms[:, 0]].mean(axis=1) - places[:, legs[:, 0]].mean(axis=1))


def _on_all_fours(figure: Figure, legs: Array, arms: Array) -> bool:
    """Whether, at rest and in most poses, all four limbs point one way, across the torso."""
    for places in (figure.references[0].world_positions, figure.places):
        torso = normalized(_torso(places, legs, arms))
        hind, fore = (
            normalized((places[:, x[:, 2]] - places[:, x[:, 0]]).sum(1)) for x in (legs, arms)
        )
        if np.median(abs(dot(torso, hind))) > 0.6 or np.median(dot(hind, fore)) < 0.5:
            return False
    return True


def _left_first(figure: Figure, legs: Array, arms: Array, given: Mapping[str, int]) -> Array:
    """(2, 2, 3): the legs and then the arms, each with the left one first."""
    places = figure.places
    across = normalized(places[:, legs[0, 0]] - places[:, legs[1, 0]])
    if dot(places[:, arms[0, 0]] - places[:, arms[1, 0]], across).mean() < 0:
        arms = arms[::-1]
    limbs = np.array([legs, arms])
    sides = {joint: SIDES[role.partition("_")[0]] for role, joint in given.items() if "_" in role}
    lefts, rights = limbs[:, 0].ravel().tolist(), limbs[:, 1].ravel().tolist()
    pairs = list(zip(lefts, rights, strict=True))
    told = np.sign(sum(sides.get(a, 0) - sides.get(b, 0) for a, b in pairs))
    named = np.sign(sum(figure.names[a].side - figure.names[b].side for a, b in pairs))
    # With nothing else to go by, it faces +Z, or -Y if Z is up.
    forward = cross(across, normalized(_torso(places, legs, arms))).mean(axis=0)
    shape = _bending(figure, legs, arms, across) + 0.02 * (forward[2] - forward[1])
    return limbs if (told or 0.5 * named + shape) >= 0 else limbs[:, ::-1]


def _bending(figure: Figure, legs: Array, arms: Array, across: Array) -> float:
    """Above 0 if `across` points left: knees bend back, and elbows and feet point forward."""

    def bend(first: Array, second: Array) -> float:
        return float(dot(cross(normalized(first), normalized(second)), across).mean())

    total = 0.0
    for leg, arm in zip(legs, arms, strict=True):
        thigh, shin = np.diff(figure.places[:, leg], axis=1).swapaxes(0, 1)
        upper, lower = np.diff(figure.places[:, arm], axis=1).swapaxes(0, 1)
        foot = rotate(figure.poses.world_rotations[:, leg[2]], foot_direction(figure, leg[2]))
        total += bend(thigh, shin) - 0.5 * bend(shin, foot) - 0.2 * bend(upper, lower)
    return total / 2


def foot_direction(figure: Figure, foot: int) -> Array:
    """In its own space, where its toes lie, or else its vertices. Zero if it has neither."""
    toes = [child for child in figure.children[foot] if not figure.names[child].has("heel")]
    offsets = [np.median(figure.poses.translations[:, toe], axis=0) for toe in toes]
    points = np.array(offsets) if np.any(offsets) else figure.hulls.get(foot, np.zeros((1, 3)))
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)
