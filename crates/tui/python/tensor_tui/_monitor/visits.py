"""`TENSOR_TUI=monitor`: each breakpoint appends its tensors' figures, and goes on."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import Any

from .._settings import Sparing, say
from .figures import of_any
from .files import Files, Series


class Visits:
    """It writes at once, so that a program that crashes at a visit has that visit on disk."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.files: Files | None = None
        self.has_failed = False
        #: The last step of an earlier job, since visits count from 1 again.
        self.offset = 0
        self.complaints = Sparing("the monitor says no more of what it cannot measure")

    def append(self, tag: str, visit: int, tensors: list[tuple[str, Any]]) -> None:
        measured = []
        for name, tensor in tensors:
            series = Series("breakpoint", tag if len(tensors) == 1 else f"{tag}.{name}")
            try:
                measured.append((series, of_any(tensor)))
            except Exception as error:
                self.complaints.say(f"the monitor cannot measure {series.name}: {error}")
        with self.lock:
            try:
                if not self.has_failed:
                    self.opened().append(self.offset + visit, measured)
            except (OSError, ValueError, LookupError) as error:
                self.has_failed = True
                say(f"the monitor has stopped: {error}")

    def opened(self) -> Files:
        if not self.files:
            self.files = Files(Path(os.environ.get("TENSOR_TUI_DIR", "")))
            self.offset = max(0, self.files.next_step - 1)
            self.files.start(self.offset + 1)
            if self.offset:
                say(f"the monitor carries on from step {self.offset + 1} in {self.files.path}")
        return self.files


visits = Visits()


def forget_parent() -> None:
    """A fork writes files of its own."""
    global visits
    visits = Visits()


os.register_at_fork(after_in_child=forget_parent)


def append(tag: str, visit: int, tensors: list[tuple[str, Any]]) -> None:
    visits.append(tag, visit, tensors)
