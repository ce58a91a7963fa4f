"""Play a scene in a real window, with xdotool for a player."""

import json
import select
import subprocess
import sys
from contextlib import contextmanager

from tests.display import virtual_display, wait_for, xdotool

# The real command, which between its frames evaluates each expression that a test sends.
_PROGRAM = """
import json, select, sys
from engine.cli.main import main
from engine.viewer.player import Player
from engine.viewer.session import Session

step, answers, sys.stdout = Player.step, sys.stdout, sys.stderr
advance, fixed_dt, owed = Session.advance, float(sys.argv.pop(1)), []
if fixed_dt:
    Session.advance = lambda self, dt: advance(self, owed.pop() if owed else 0.0)
def stepped(self):
    step(self)
    if select.select([sys.stdin], [], [], 0)[0] and (question := sys.stdin.readline()):
        value = eval(question, {"scene": self.session.scene, "session": self.session})
        answer = json.dumps([value, self.session.error], default=lambda x: x.tolist())
        print(answer, file=answers, flush=True)
        owed.append(fixed_dt)
Player.step = stepped
sys.exit(main(sys.argv[1:]))
"""


class Game:
    """Keys have xdotool's names, such as "w", "space", "Left" and "Shift_R"."""

    def __init__(self, process, env):
        self._process, self._env = process, env
        self.ask("scene.time")
        search = ("search", "--onlyvisible", "--pid", process.pid)
        self.window = wait_for(lambda: self.xdotool(*search), "the window")
        self.focus()

    def xdotool(self, *arguments):
        return xdotool(self._env, *map(str, arguments))

    def ask(self, expression):
        """The value, through JSON, of an expression that may use `scene` and `session`."""
        print(expression, file=self._process.stdin, flush=True)
        output = self._process.stdout
        wait_for(lambda: select.select([output], [], [], 1)[0], f"an answer to {expression}")
        answer = output.readline()
        assert answer, "the viewer has stopped"
        value, error = json.loads(answer)
        assert error is None, error
        return value

    def until(self, expression):
        """Wait for an expression to be true, and give its value."""
        return wait_for(lambda: self.ask(expression), expression)

    def tap(self, *keys):
        self.xdotool("key", *keys)

    @contextmanager
    def holding(self, *keys):
        self.xdotool("keydown", *keys)
        try:
            yield
        finally:
            self.xdotool("keyup", *keys)

    def point(self, x, y):
        """Move the pointer to this pixel of the window."""
        self.xdotool("mousemove", "--window", self.window, x, y)

    def focus(self):
        self.xdotool("windowfocus", "--sync", self.window)

    def unfocus(self):
        self.xdotool("windowfocus", self.xdotool("search", "--maxdepth", 0, "--name", ""))


@contextmanager
def playing(source, *flags, size="320x180", layout=None, fixed_dt=0):
    """Run `keyframe play` on a display of its own, and give its Game.

    With `fixed_dt`, time moves only by that much after each question, however slow the machine.
    """
    command = [sys.executable, "-c", _PROGRAM, str(fixed_dt)]
    command += ["play", str(source), "--size", size, *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with virtual_display() as env:
        if layout:
            subprocess.run(["setxkbmap", layout], env=env, check=True)
        with subprocess.Popen(command, env=env, **pipes) as process:
            try:
                yield Game(process, env)
            finally:
                process.kill()
