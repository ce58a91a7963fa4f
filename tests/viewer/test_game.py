"""The shipped game, played with real keys."""

import pytest

from tests.playing import playing

HERO = "scene.find('hero')"
STATE, PLACE = f"scene.state_of({HERO})", f"scene.get({HERO}, 'translation')"


def test_the_hero_walks_stops_turns_runs_and_waves():
    with playing("game", fixed_dt=0.1) as game:
        assert game.ask(STATE) == "idle"
        with game.holding("Up"):
            game.until(f"{STATE} == 'move'")
            game.until("scene.caption.startswith('4 to go')")  # The first gold is straight ahead.
        game.until(f"{STATE} == 'idle'")
        game.until(f"scene.time > {game.ask('scene.time')} + 0.3")
        x, _, z = game.ask(PLACE)
        assert x == pytest.approx(0, abs=0.05)
        assert z < -2.3

        with game.holding("Left"):
            game.until(f"scene.get({HERO}, 'rotation')[1] > 0.4")
        game.until("not scene.held('left')")
        assert game.ask(PLACE) == pytest.approx((x, 0, z), abs=0.02)
        with game.holding("Up", "Shift_L"):
            game.until(f"{PLACE}[0] < -0.5")
        game.tap("space")
        game.until(f"{STATE} == 'wave'")
        game.until(f"{STATE} == 'idle'")
