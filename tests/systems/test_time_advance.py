import numpy as np
import pytest

from engine import Curve, Easing, KeyframeTrack, Playback, Scene


def playing(times, values, *components):
    scene = Scene()
    entity = scene.spawn(KeyframeTrack(x=Curve(times, values)), *components)
    return scene, lambda: scene.get(entity, "x")


def test_a_first_key_at_time_zero_gives_its_value():
    _, x = playing([0, 1], [3, 4])
    assert x() == 3


@pytest.mark.parametrize("dt", [0.3, 0.25, 0.7, 11])
def test_the_last_value_is_reached_exactly_whatever_the_step(dt):
    scene, x = playing([0, 0.95, 1], [0, 5, 10])
    for tick in range(1, 9):
        scene.tick(dt)
        assert (x() == 10) == (tick * dt >= 1)


def test_a_repeated_time_is_a_jump():
    scene, x = playing([0, 1, 1, 2], [0, 0, 10, 10])
    for time, expected in [(0.5, 0), (1 - 1e-12, 0), (1, 10), (1.5, 10), (0.999, 0)]:
        scene.seek(time)
        assert x() == expected


def test_a_loop_runs_backwards():
    scene, x = playing([0, 1], [0, 10], Playback("loop", speed=-1))
    scene.tick(0.25)
    assert x() == 7.5


def test_one_long_tick_ends_a_repeated_loop_on_its_last_value():
    scene, x = playing([0, 1], [0, 10], Playback("loop", repeats=2))
    scene.tick(2.5)
    assert x() == 10


def test_a_loop_that_sets_out_backwards_makes_all_its_passes():
    scene, x = playing([0, 1], [0, 10], Playback("loop", speed=-1, repeats=2))
    for time, expected in [(0.25, 7.5), (1.25, 7.5), (2.5, 0)]:
        scene.seek(time)
        assert x() == expected


def test_a_finished_clip_can_be_sought():
    scene, x = playing([0, 1], [0, 10])
    scene.tick(2)
    scene.seek(0.5)
    assert x() == 5


def test_reversing_a_pingpong_does_not_jump():
    playback = Playback("pingpong")
    scene, x = playing([0, 3], [0, 1], playback)
    scene.tick(1)
    playback.speed = -1
    assert x() == pytest.approx(1 / 3)
    scene.tick(0.3)
    assert x() == pytest.approx(0.7 / 3)


def test_a_paused_pingpong_stays_and_then_resumes():
    playback = Playback("pingpong")
    scene, x = playing([0, 1], [0, 1], playback)
    scene.tick(1.2)
    playback.paused = True
    scene.tick(5)
    assert x() == pytest.approx(0.8)
    playback.paused = False
    scene.tick(0.3)
    assert x() == pytest.approx(0.5)


def test_a_finished_clip_reverses_at_once():
    playback = Playback()
    scene, x = playing([0, 1], [0, 10], playback)
    scene.tick(60)
    playback.speed = -1
    scene.tick(0.25)
    assert x() == 7.5


def test_keys_a_month_in_are_exact():
    scene, x = playing([2600000, 2600000.01], [0, 1])
    scene.seek(2600000.0025)
    assert x() == pytest.approx(0.25, abs=1e-6)


def test_an_added_track_plays_from_its_start():
    scene = Scene()
    entity = scene.spawn()
    jump = KeyframeTrack(y=Curve([0, 0.5, 1], [0, 2, 0]))
    for _ in range(2):
        scene.tick(10)
        scene.add(entity, jump)
        scene.tick(0.25)
        assert scene.get(entity, "y") == 1


def test_replacing_an_easing_keeps_the_clock():
    scene, x = playing([0, 3], [0, 1])
    scene.tick(1)
    scene.add(1, Easing("sinusoidal"))
    assert x() == pytest.approx(0.25)


def test_the_clock_reads_offset_at_start():
    playback = Playback(offset=0.25, start=2, speed=2)
    scene, x = playing([0, 1], [0, 8], playback)
    scene.seek(2.25)
    assert x() == 6
    playback.offset = 0
    assert x() == 4
    playback.start = 2.125
    assert x() == 2


def test_ticks_add_up_to_the_same_instant_as_a_seek():
    scene, x = playing([0, 1, 1], [0, 0, 1])
    for count in (10, 60, 144):
        scene.seek(0)
        for _ in range(count):
            scene.tick(1 / count)
        assert (scene.time, x()) == (1, 1)


def test_a_single_key_loops_without_dividing_by_zero():
    scene, x = playing([0], [7], Playback("pingpong"), Easing("parabolic"))
    scene.tick(3.3)
    assert x() == 7


def test_duration_is_when_everything_has_played_through():
    scene, _ = playing([0, 2], [0, 1], Playback("pingpong", speed=2))
    assert scene.duration == 2
    scene.spawn(KeyframeTrack(x=Curve([0, 1], np.ones(2))), Playback("loop", repeats=3, start=1))
    assert scene.duration == 4


@pytest.mark.parametrize("ease", ["linear", "back-out"])
def test_clocks_that_ended_long_ago_hold_their_ends_and_run_again_when_scrubbed(ease):
    scene, track = Scene(), KeyframeTrack(opacity=Curve([0, 1], [0, 1]))
    looping = scene.spawn(track, Playback("loop"))
    ended = [scene.spawn(track, Easing(ease), Playback(start=0.1 * n)) for n in range(9)]
    for time in (0.85, 1.25):
        for _ in range(200):
            scene.tick(0.0301)
        assert [scene.get(each, "opacity") for each in ended] == pytest.approx([1] * 9)
        assert scene.time_of(looping) == pytest.approx(scene.time % 1)
        scene.seek(time)
        expected = [min(time - 0.1 * n, 1) for n in range(9)]
        assert [scene.time_of(each) for each in ended] == pytest.approx(expected)
