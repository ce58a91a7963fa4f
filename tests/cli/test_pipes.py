"""The command's output when it goes to another program."""

import subprocess
import sys

from tests.display import PATIENCE, environment


def test_names_arrive_as_utf8_and_a_reader_may_stop_early(tmp_path):
    scene = "from engine import *\ndef build(scene): scene.spawn(Box(), name='é骨')"
    (tmp_path / "a.py").write_text(scene, "utf-8")
    flags = ["--format", "csv", "--end", "1000"]
    with subprocess.Popen(
        [sys.executable, "-m", "engine", "sample", tmp_path / "a.py", *flags],
        env=environment(LC_ALL="C.UTF-8"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as command:
        _, row = command.stdout.readline(), command.stdout.readline()
        command.stdout.close()
        assert (command.wait(PATIENCE), command.stderr.read()) == (0, b"")
    assert "é骨" in row.decode("utf-8")
