#!/usr/bin/env bash
# Install from a wheel and from a git URL, each in a new environment outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m pip wheel --quiet --no-deps --wheel-dir wheels "$checkout"
for source in "file://$(echo "$scratch"/wheels/*.whl)" "git+file://localhost$checkout"; do
  rm -rf env ball.png walk.mp4 walk.glb
  python3 -m venv env
  env/bin/python -m pip install --quiet "keyframe-engine @ $source"
  env/bin/keyframe render spline_ball -o ball.png
  env/bin/keyframe sample cross_fade --at 1 >/dev/null
  env/bin/python - <<'PYTHON'
from importlib.resources import files

from PIL import Image

assert files("engine").joinpath("py.typed").is_file()
colors = [color for _, color in Image.open("ball.png").convert("RGB").getcolors(1 << 20)]
assert any(red > 200 and green > 200 and blue < 90 for red, green, blue in colors), "no yellow ball"
PYTHON
  # With no extras installed, each must name its install command.
  for use in "plot spline_ball -o a.png:plot" "render spline_ball -o a.mp4:video" \
    "sample fly_through --smooth --at 0:smooth"; do
    message=$(env/bin/keyframe ${use%:*} 2>&1 || true)
    [[ $message == *"pip install \".[${use#*:}]\""* ]] || { echo "$use: $message"; exit 1; }
  done

  env/bin/python -m pip install --quiet "keyframe-engine[video] @ $source"
  data=$(env/bin/python -c 'import engine; print(engine.__path__[0])')/scenes/data
  capture=("$data/stroll.bvh" --onto "$data/stout.glb")
  env/bin/keyframe render "${capture[@]}" -o walk.mp4 --size 320x180 --fps 10 --end 1
  env/bin/keyframe convert "${capture[@]}" -o walk.glb
  env/bin/python - "$data" <<'PYTHON'
import sys

import av
import numpy as np

from engine import load, read

with av.open("walk.mp4") as video:
    frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
assert np.shape(frames) == (11, 180, 320, 3), np.shape(frames)
assert (np.abs(frames[-1] - frames[0]) > 50).mean() > 0.002, "nothing moves in the video"

walk, character = read("walk.glb"), read(f"{sys.argv[1]}/stout.glb")
assert [node.name for node in walk.nodes] == [node.name for node in character.nodes]
assert abs(walk.clips[-1].duration - read(f"{sys.argv[1]}/stroll.bvh").clips[0].duration) < 1e-3
scene = load("walk.glb", clip=len(walk.clips) - 1)
start = scene.world_matrices().copy()
scene.seek(1)
assert np.abs(scene.world_matrices() - start).max() > 0.1, "nothing moves in the model"
PYTHON
  echo "installs and renders from $source"
done
