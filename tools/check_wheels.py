"""Check that the base and the extra `all` install with no compiler on every supported system."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-pc-windows-msvc": PYTHONS[1:],  # PyYAML has no wheel there for 3.11.
    "x86_64-apple-darwin": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
}
MACOS = "14.0"  # The oldest for which PyAV has wheels on Apple silicon.


def uv(*arguments: str, given: str = "") -> str:
    done = subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *arguments],
        input=given,
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": MACOS},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise LookupError(" ".join(done.stderr.split()))
    return done.stdout


def fault(requirement: str, system: str, python: str) -> str | None:
    """Why it needs a compiler there, if it does."""
    resolve = ("pip", "compile", "-", "--python-platform", system, "--python-version", python)
    try:
        # pip takes the newest version even if only an older one has a wheel, so the versions are
        # chosen first, and only then asked for as wheels.
        chosen = uv(*resolve, given=requirement)
        uv(*resolve, "--only-binary", ":all:", given=chosen)
    except LookupError as error:
        return str(error)
    return None


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        # What users install by is the wheel's metadata, which the build rewrites.
        uv("build", "--wheel", "--out-dir", folder, str(ROOT))
        (wheel,) = Path(folder).glob("*.whl")
        cases = {
            (extra, system, python): pool.submit(
                fault, f"keyframe-engine{extra} @ {wheel.as_uri()}", system, python
            )
            for extra, system in product(("", "[all]"), SYSTEMS)
            for python in SYSTEMS[system]
        }
        faults = {case: found for case, job in cases.items() if (found := job.result())}
    for (extra, system, python), found in faults.items():
        print(f".{extra} on {system} with Python {python}: {found}")
    print(f"{len(cases) - len(faults)} of {len(cases)} installs resolve to wheels alone")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
