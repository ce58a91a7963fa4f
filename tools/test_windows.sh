#!/usr/bin/env bash
# Run the tests with Python for Windows, under Wine. The arguments are pytest's.
# The set-up is kept in KEYFRAME_WINE, which is build/wine unless set.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in wine xvfb-run micromamba uv; do
  command -v $program >/dev/null || { echo "$program is needed; see docs/install.md" >&2; exit 1; }
done

version=3.11 # Later ones call functions that Wine 8 lacks, such as CopyFile2.
home=$(realpath --canonicalize-missing "${KEYFRAME_WINE:-build/wine}")
python=$home/python
# Mono, Gecko and the debugger would each wait for a click. Wine's C runtime lacks what numpy calls.
export WINEDLLOVERRIDES="mscoree=;mshtml=;winedbg.exe=;ucrtbase=n,b"
export WINEPREFIX=$home/prefix WINEPATH="Z:$python/Library/bin" WINEDEBUG=-all

# Python under Wine cannot start with a file for its input or output, so pipes stand between.
windows() {
  PYTHONPYCACHEPREFIX=Z:$home/bytecode PYTHONDONTWRITEBYTECODE='' \
    xvfb-run --auto-servernum --server-args="-screen 0 1280x960x24" \
    sh -c 'wineserver --persistent 2>/dev/null; trap "wineserver --kill" EXIT; wine "$@"' \
    sh "$@" </dev/null 2>&1 | cat
}

if [[ ! -e $home/ready ]]; then
  rm -rf "$python" "$WINEPREFIX" "$home/installed"
  mkdir -p "$WINEPREFIX"
  micromamba create --quiet --yes --prefix "$python" --platform win-64 \
    --override-channels --channel conda-forge python=$version
  rm -rf "${python:?}/lib" # It holds only pip, and Wine would confuse it with Lib.
  windows winecfg -v win10
  windows "$python/python.exe" -m ensurepip >/dev/null
  touch "$home/ready"
fi

wanted=$(pwd && cat pyproject.toml)
if [[ ! -e $home/installed || $(<"$home/installed") != "$wanted" ]]; then
  # Later builds of rpds-py, which the notebook tests use, need a DLL that Wine 8 lacks.
  uv pip install --quiet --no-python-downloads --target "$python/Lib/site-packages" \
    --python-platform x86_64-pc-windows-msvc --python-version $version --only-binary :all: \
    --requirements pyproject.toml --extra test hatchling editables "rpds-py<=0.18.0"
  windows "$python/python.exe" -m pip --isolated install --quiet --no-warn-script-location \
    --no-index --no-deps --no-build-isolation --editable .
  cat >"$python/Lib/site-packages/sitecustomize.py" <<'PYTHON'
# The clock of Windows steps 64 times a second, and Dask waits for ever on Wine's finer one.
import functools
import time

time.time = functools.partial(lambda clock: int(clock() * 64) / 64, time.time)
PYTHON
  echo "$wanted" >"$home/installed"
fi

windows "$python/python.exe" -m pytest "$@"
