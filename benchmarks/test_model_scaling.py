"""Ten times the glTF, BVH or pose log should take about ten times as long to open."""

import json

import pytest

from engine import load


def gltf(count, deep):
    nodes = [{"translation": [0, 1, 0]} for _ in range(count)]
    for number in range(count - 1):
        nodes[number if deep else 0].setdefault("children", []).append(number + 1)
    nodes[-1]["name"] = "last"
    return json.dumps({"asset": {"version": "2.0"}, "nodes": nodes})


def bvh(count, deep):
    names = [*range(count - 2), "last"]
    joints = "".join(
        f"JOINT {name} {{ OFFSET 0 1 0 CHANNELS 1 Yrotation {'' if deep else '}'}\n"
        for name in names
    )
    rows = f"{'0 ' * len(names)}\n{'9 ' * len(names)}\n"
    ends = "}" * (count if deep else 1)
    motion = f"MOTION\nFrames: 2\nFrame Time: 1\n{rows}"
    return f"HIERARCHY\nROOT r {{ OFFSET 0 1 0\n{joints}{ends}\n{motion}"


def csv(count, deep):
    """Many rows if `deep`, and otherwise many columns."""
    spare, rows = (0, 20 * count) if deep else (count, 5)
    lines = (f"{row},0,{row + 1},0{',0' * spare}\n" for row in range(rows))
    return f"t,x,y,z{',t' * spare}\n{''.join(lines)}"


@pytest.mark.parametrize("deep", [True, False], ids=["deep", "wide"])
@pytest.mark.parametrize("write", [gltf, bvh, csv])
def test_ten_times_the_file(race, tmp_path, write, deep):
    def opened(count):
        path = tmp_path / f"{count}.{write.__name__}"
        path.write_text(write(count, deep))

        def height():
            scene = load(path)
            scene.seek(scene.duration)
            entity = scene.find("pose" if write is csv else "last")
            found = scene.world_matrices([entity])[0, 1, 3]
            scene.close()
            return found

        return height

    title = f"{'Deep' if deep else 'Wide'} {write.__name__}, ten times the size"
    large, _ = race(title, opened(1000), opened(100), "about 10", bursts=3)
    heights = (20_000, 5) if write is csv else (1000, 2)
    assert large == pytest.approx(heights[not deep])
