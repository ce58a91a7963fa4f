"""Check the options that `render` and `play` share."""

from numbers import Integral

from engine.components.base import optional
from engine.components.trails import ghost_count
from engine.errors import EngineError
from engine.formats.messages import option
from engine.motion.arrays import flag, positive
from engine.rendering.staging import Staging


def checked_staging(
    floor: object, follow: object, ghosts: object, reference_height: object
) -> Staging:
    if not (follow is None or isinstance(follow, bool | str | Integral)):
        raise EngineError(
            f"{option('follow')} must be True, False, an entity or a name, not {follow!r:.80}"
        )
    return Staging(
        optional(flag)(floor, option("floor")),
        follow if follow is None or isinstance(follow, bool | str) else int(follow),
        ghost_count(ghosts, option("ghosts")),
        reference_height=optional(positive)(reference_height, option("reference_height")),
    )
