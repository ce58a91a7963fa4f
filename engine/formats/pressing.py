"""The option `press`: keys that are pressed as a scene opens, or at set times while it plays."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

from engine.errors import EngineError, unknown
from engine.formats.messages import option
from engine.input.schedule import Stroke
from engine.keys import MODIFIER_OF, SIDES, key_name
from engine.scene import Scene
from engine.view import view_of


class _Hold(NamedTuple):
    key: str
    start: float
    end: float | None
    text: str


def press_keys(scene: Scene, presses: Iterable[str], source: object, playing: bool) -> None:
    """Each is KEY, KEY@TIME or KEY@TIME:TIME. `playing` says whether the scene will be ticked."""
    view, presses = view_of(scene), list(presses)
    # The sign is a key too.
    holds = [_hold(text) for text in presses if "@" in text[1:]]
    keys = [text for text in presses if "@" not in text[1:]]
    if holds and not playing:
        raise EngineError(
            f"the timed press {holds[0].text!r} needs a scene that is played, as by render, play "
            "or load; this command only evaluates the scene, so it takes a key with no time"
        )
    _check_overlaps(holds)
    for key in keys:
        scene.press(key)
        # A handler's deferred deletions would otherwise wait for a tick.
        scene.seek(scene.time)

    _check_used(scene, keys, [hold.key for hold in holds], source, playing)
    strokes = [Stroke(hold.start, True, hold.key) for hold in holds]
    strokes += [Stroke(hold.end, False, hold.key) for hold in holds if hold.end is not None]
    view.schedule.start(map(key_name, keys), strokes)


def _check_used(
    scene: Scene, pressed: list[str], timed: list[str], source: object, playing: bool
) -> None:
    """Refuse a key that can have no effect. What a scene polls is known only once it has played."""
    view = view_of(scene)
    keyboard = view.keyboard
    unused = [key for key in pressed if not keyboard.uses(key)]
    if unused and playing and view.has_user_processors and not view.has_tick_handlers:
        scene.tick(0.0)  # This shows whether the processors poll any keys at all.
    if playing and (view.has_tick_handlers or keyboard.polled):
        return
    if not (view.has_user_processors or view.event_kinds()):
        unused += [key for key in timed if not (keyboard.uses(key) or _may_modify(key, timed))]
    if unused:
        error = unknown(f"key for {source}:", unused[0], keyboard.used)
        if view.has_tick_handlers:
            raise EngineError(f"{error}; a key that is only polled needs render or play")
        raise error


def _may_modify(key: str, keys: list[str]) -> bool:
    """Whether it is a modifier, which the handler of another of the keys may poll."""
    return MODIFIER_OF.get(key, key) in SIDES and len(set(keys)) > 1


def _hold(text: str) -> _Hold:
    key, _, times = text.rpartition("@")
    first, _, last = times.partition(":")
    try:
        start, end = float(first), float(last) if last.strip() else None
    except ValueError:
        start, end = math.nan, None
    if not (0 <= start < math.inf and (end is None or start < end < math.inf)):
        raise EngineError(
            f"{option('press')} takes a key, a time from 0 up and perhaps a later time for its "
            f"release, such as w@0.5 or w@0.5:2, not {text!r}"
        )
    return _Hold(key_name(key), start, end, text)


def _check_overlaps(holds: list[_Hold]) -> None:
    for first, second in itertools.pairwise(sorted(holds, key=lambda x: (x.key, x.start))):
        if first.key == second.key and first.end is not None and second.start < first.end:
            raise EngineError(f"{option('press')} {first.text!r} and {second.text!r} overlap")
