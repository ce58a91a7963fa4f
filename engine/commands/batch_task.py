"""One input of a batch: its call, and the files that go to a worker and come back."""

import contextlib
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from engine.commands.sending import (
    named_files,
    noting_all_that_is_read,
    portable,
    portable_options,
    scene_files,
)
from engine.formats.loading import load
from engine.formats.messages import is_for_command
from engine.formats.output import make_folder, whole_file
from engine.formats.scene_sources import forgetting_neighbours
from engine.parallel.files import Files, Workspace, packed, referred_to
from engine.parallel.replies import Reply, reply_of
from engine.sources import note_source, noting_sources


class Call(NamedTuple):
    function: Callable[..., Any]
    source: Any
    output: Path | None
    keywords: Mapping[str, Any]

    def make(self) -> Any:
        if self.output is not None:
            make_folder(self.output.parent)
        outputs = [] if self.output is None else [self.output]
        with forgetting_neighbours(scene_files(self.source, self.keywords)):
            return self.function(self.source, *outputs, **self.keywords)


class _Results(NamedTuple):
    """What a worker with a disk of its own sends back, as the value of its reply."""

    value: Any
    outputs: dict[str, bytes]
    unresolved: list[tuple[str, str]]


class FileTask:
    """Only reading a file shows what it refers to.

    A worker with a disk of its own finds that out, and the work is then sent again with those
    files. `read_first` finds them here instead, so that long work is not done twice.
    """

    def __init__(self, call: Call, share_files: bool, read_first: bool) -> None:
        self.call = call
        self._inputs = None if share_files else _inputs_of(call, read_first)

    def work(self) -> "_Work":
        function, source, output, keywords = self.call
        if self._inputs is not None:
            source, keywords = portable(source), portable_options(keywords)
        call = Call(function, source, None, keywords)
        return _Work(call, portable(output), packed(self._inputs), is_for_command())

    def needs_resending(self, reply: Reply) -> bool:
        if self._inputs is None or not isinstance(reply.value, _Results):
            return False
        more = {file.absolute() for file in referred_to(reply.value.unresolved)} - self._inputs
        self._inputs |= more
        return bool(more)

    def write_results(self, reply: Reply) -> Reply:
        if not isinstance(results := reply.value, _Results):
            return reply
        written = reply_of(partial(self._write, results.outputs), is_for_command())
        error = reply.error or written.error
        return Reply(results.value, error, reply.warnings + written.warnings, reply.reports)

    def _write(self, outputs: dict[str, bytes]) -> None:
        with noting_sources():
            for file in self._inputs or ():
                note_source(file)
            for name, content in outputs.items():
                assert self.call.output is not None
                make_folder(self.call.output.parent)
                with whole_file(self.call.output.with_name(name)) as output:
                    output.write(content)


def _inputs_of(call: Call, read_first: bool) -> set[Path]:
    named = named_files(call.source, call.keywords)
    programs = scene_files(call.source, call.keywords)
    with forgetting_neighbours(programs), noting_all_that_is_read(programs) as read:
        # A worker cannot tell what a program lacks. It will tell of any fault that is met here.
        for file in named if read_first else programs:
            reply_of(partial(_open_and_close, file), for_command=False)
    return {file.absolute() for file in (*named, *read)}


def _open_and_close(file: Path) -> None:
    load(file).close()


class _Work(NamedTuple):
    call: Call
    output: str | None
    files: Files
    for_command: bool
    token: None = None

    def run(self) -> Reply:
        output = None if self.output is None else Path(self.output)
        with contextlib.closing(Workspace(self.files)) as workspace, workspace.entered():
            if self.files.contents is None:
                return reply_of(self.call._replace(output=output).make, self.for_command)
            with tempfile.TemporaryDirectory(prefix="keyframe-") as folder:
                call = self.call._replace(output=output and Path(folder, output.name))
                reply = reply_of(call.make, self.for_command)
                outputs = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        place = str(output.parent) if output else ""
        reply = reply.reworded(lambda x: workspace.with_senders_paths(x.replace(folder, place)))
        return reply._replace(value=_Results(reply.value, outputs, workspace.unresolved))
