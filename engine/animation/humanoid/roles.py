"""The parts of a body that a joint can be, under the names that VRM and Unity give them."""

SIDES = {"left": 1, "right": -1}
"""With the sign of each along X, for a body that stands along Y and faces Z."""
ARM = ("upper_arm", "lower_arm", "hand")
LEG = ("upper_leg", "lower_leg", "foot")
FINGERS = ("thumb", "index", "middle", "ring", "little")


def both_sides(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for side in SIDES for part in parts)


LIMB_TOPS = both_sides(ARM[0], LEG[0])
ROLES = (
    *("hips", "chest", "head"),
    *both_sides("shoulder", *ARM),
    *both_sides(*LEG, "toes"),
    *both_sides(*(f"{finger}_{number}" for finger in FINGERS for number in (1, 2, 3))),
)
"""Those that a user can name. The joints of the spine and the neck are those that lie between."""
