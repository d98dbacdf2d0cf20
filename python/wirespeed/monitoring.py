"""What a block of code does with the GPUs, the CPU and the memory."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _native


@dataclass
class Report:
    summary: str = ""
    """A few lines for a terminal."""
    figures: dict[str, Any] = field(default_factory=dict, repr=False)
    """As `wirespeed report --json` gives them."""
    url: str | None = None
    """Where a monitor serves its metrics, while it does."""

    def __str__(self) -> str:
        return self.summary


@contextmanager
def monitor(
    record: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    interval: float | None = None,
    listen: str | int | None = None,
) -> Iterator[Report]:
    """Watches this process and its children, as `wirespeed monitor` does a job. The report is filled in at the end.

    The stages of any Processor in this process are recorded too. A block that raises is recorded with exit status 1.
    """
    name = name or (Path(record).stem if record is not None else "python")
    command = shlex.join(sys.orig_argv).encode(errors="replace").decode()
    watcher = _native.Monitor(record, name, command, interval, "" if listen is None else str(listen))
    outcome = Report(url=watcher.url() or None)
    status = 1
    try:
        yield outcome
        status = 0
    finally:
        outcome.summary, figures = watcher.finish(status)
        outcome.figures, outcome.url = json.loads(figures), None


def report(*inputs: str | os.PathLike[str], page: str | os.PathLike[str] | None = None) -> Report:
    """Reads records, profiles or logs as `wirespeed report` does, and writes the HTML page if one is named."""
    if not inputs:
        raise _native.InputError("a report needs a record, a profile or a log")
    summary, figures = _native.report(inputs, page)
    return Report(summary, json.loads(figures))
