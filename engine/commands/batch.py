"""Do one command on many inputs, here or on workers. One that fails does not stop the rest."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from engine.commands.batch_items import Item, inputs_of, with_outputs
from engine.commands.batch_task import Call, FileTask
from engine.commands.sending import (
    named_files,
)
from engine.commands.source import checked_options
from engine.errors import warn
from engine.formats.loading import locate
from engine.formats.messages import counted, is_for_command, report
from engine.formats.output import remove_drafts
from engine.limits import limited
from engine.parallel.replies import Reply, reply_of
from engine.parallel.tasks import PROCESS_LOCK, replies
from engine.parallel.workers import Parallelism
from engine.progress import progress, showing_progress

_TASKS_AHEAD = 32
"""Enough that one slow file does not leave the other workers idle."""
_TASKS_AHEAD_WITH_FILES = 4
"""Fewer where each reply holds a whole output."""


class Outcome(NamedTuple):
    """What became of one input of a batch."""

    source: str
    """Its path, or the name of the Asset or Clip."""
    output: Path | None
    """The file that was to be written, if any."""
    value: Any = None
    """What the function returns for one input, such as the findings of `check`."""
    error: str | None = None
    """Why it failed, or None."""
    skipped: bool = False
    """Whether `skip_existing` found it done."""


class Batch:
    """The inputs that `source` stands for, each with its output if there is a `template`."""

    def __init__(
        self,
        command: Callable[..., Any],
        source: object,
        template: Path | None,
        keywords: Mapping[str, Any],
        skip_existing: bool = False,
    ) -> None:
        # A mistake in what all the inputs share is one error, and not one for each of them.
        options = checked_options(keywords, command)
        with limited(options.limits):
            for file in (options.onto, options.with_, options.model):
                if isinstance(file, str | os.PathLike):
                    locate(file)
        self._keywords = keywords
        self.items = inputs_of(source)
        if template is not None:
            shared = named_files(None, keywords)
            self.items = with_outputs(self.items, template, shared, skip_existing)

    def outcomes(
        self, function: Callable[..., Any], parallelism: Parallelism, read_first: bool = False
    ) -> Generator[Outcome, None, None]:
        """Call `function` with each source, its output if any, and the keywords.

        Outcomes come in the inputs' order. Each failure is told as it comes, and a summary last.
        `read_first` suits a function that takes far longer than reading: see `FileTask`.
        """
        counts = Counter[str]()
        wanted = [item for item in self.items if item.error is None and not item.is_done]
        calls = [Call(function, item.source, item.output, self._keywords) for item in wanted]
        with (
            contextlib.closing(_replies(calls, parallelism, read_first)) as answers,
            progress("working", len(wanted), "files") as advance,
        ):
            for item in self.items:
                reply = Reply(error=item.error)
                if item.error is None and not item.is_done:
                    reply = next(answers)
                    advance(1)
                outcome = _reported(item, reply)
                counts["skipped" if item.is_done else "failed" if outcome.error else "done"] += 1
                yield outcome
        kinds = [kind for kind in ("done", "skipped", "failed") if counts[kind] or kind == "done"]
        tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds)
        report(f"{counted(len(self.items), 'file')}: {tally}")


def _replies(
    calls: list[Call], parallelism: Parallelism, read_first: bool
) -> Generator[Reply, None, None]:
    with contextlib.ExitStack() as stack:
        if parallelism.starts_processes:
            # They are killed and not waited for, so they cannot clear up after themselves.
            stack.callback(remove_drafts, [call.output for call in calls if call.output])
        workers = stack.enter_context(parallelism.workers())
        if workers is None:
            for call in calls:
                with showing_progress(is_for_command() and len(calls) == 1):
                    reply = reply_of(call.make, is_for_command())
                yield reply
            return
        tasks = (FileTask(call, workers.share_files, read_first) for call in calls)
        ahead = _TASKS_AHEAD if workers.share_files else _TASKS_AHEAD_WITH_FILES
        for task, reply in stack.enter_context(contextlib.closing(replies(workers, tasks, ahead))):
            yield task.write_results(reply)


def _reported(item: Item, reply: Reply) -> Outcome:
    reply = reply.reworded(lambda text: text if item.name in text else f"{item.name}: {text}")
    with PROCESS_LOCK:
        reply.report()
        if reply.error is not None and is_for_command():
            for line in f"error: {reply.error}".split("\n"):
                report(line)
        elif reply.error is not None:
            warn(reply.error)
    return Outcome(item.name, item.output, reply.value, reply.error, item.is_done)
