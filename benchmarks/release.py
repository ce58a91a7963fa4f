"""The first release, unpacked from the history, to measure the present engine against."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

RELEASE = "ce8ac59"
ROOT = Path(__file__).resolve().parents[1]


def unpack(folder):
    """Write the release's tree into a folder. Python started there imports that engine."""
    done = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if done.returncode:
        sys.exit(f"this checkout lacks {RELEASE}: {done.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder
