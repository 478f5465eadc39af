"""A thread that does the writing, so that a slow or full disk never holds up the program."""

from __future__ import annotations

import atexit
import os
import queue
import threading
from collections.abc import Callable

from .._settings import say
from .files import Files

#: About a minute of the fastest training. Beyond it, figures are dropped.
MOST_WAITING = 10_000
#: The seconds that the end of a run waits for the disk.
PATIENCE = 10.0

Job = Callable[[Files], None]


class Writer:
    def __init__(self, files: Files) -> None:
        self.files, self.pid = files, os.getpid()
        self.jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self.has_ended = self.has_dropped = False
        self.thread = threading.Thread(target=self.work, name="tensor-tui-monitor", daemon=True)
        self.thread.start()
        atexit.register(self.close)

    def is_active(self) -> bool:
        """A fork has no such thread, and must not write into its parent's files."""
        return not self.has_ended and self.pid == os.getpid()

    def submit(self, job: Job) -> None:
        if not self.is_active():
            return
        if self.jobs.qsize() < MOST_WAITING:
            self.jobs.put(job)
        elif not self.has_dropped:
            self.has_dropped = True
            say(f"the monitor drops some steps, since {self.files.path} is too slow")

    def work(self) -> None:
        try:
            while job := self.jobs.get():
                job(self.files)
        except Exception as error:
            # Whatever followed half a record could not be read.
            say(f"the monitor has stopped, and what it wrote stays in {self.files.path}: {error}")
        finally:
            self.has_ended = True
            self.files.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self.is_active():
            self.jobs.put(None)
            self.thread.join(PATIENCE)
