#!/usr/bin/env bash
# Install from a wheel and from a git URL, each in a new environment outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m pip wheel --quiet --no-deps --wheel-dir wheels "$checkout"
for source in wheels/*.whl "git+file://$checkout"; do
  rm -rf env ball.png
  python3 -m venv env
  env/bin/python -m pip install --quiet "$source"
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
  echo "installs and renders from $source"
done
