import dataclasses
import json

import pytest

from engine import EngineError, check, load


def test_a_finding_has_the_place_and_size_of_the_fault(stage):
    speed, seam = check(load(stage), max_speed=3)
    assert (seam.kind, seam.name, seam.attribute) == ("seam", "box", "translation")
    assert (seam.time, seam.size, seam.count, seam.times, seam.shared_with) == (1, 4, 1, [1], [])
    assert str(seam) == "box, translation, 1 s: seam: pops by 4 as the loop starts again"
    assert (speed.kind, speed.entity) == ("speed", load(stage).find("box"))
    assert speed.size == pytest.approx(4)
    assert check(stage, ignore="seam") == check(stage, wrap="pingpong") == []


def test_the_findings_are_the_commands(keyframe, log):
    flags = "--max-angular-speed 90 --max-speed 2 --wrap loop --ignore velocity --format json"
    printed = json.loads(keyframe("check", log, *flags.split())[1])["findings"]
    found = check(log, max_angular_speed=90, max_speed=2, wrap="loop", ignore=["velocity"])
    assert {each.kind for each in found} == {"seam", "speed", "angular-speed"}
    assert [dataclasses.asdict(each) for each in found] == printed


def test_a_scene_is_left_as_it_was(busy):
    assert [each.kind for each in check(busy)] == ["seam"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"ignore": "seams"}, "did you mean 'seam'"), ({"max_speed": 0}, "`max_speed` must be")],
)
def test_bad_keywords_are_named(stage, keywords, message):
    with pytest.raises(EngineError, match=message):
        check(stage, **keywords)
