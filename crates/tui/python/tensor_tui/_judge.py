"""Asking a viewer that shows nothing whether a stop diverges from the reference."""

from __future__ import annotations

import atexit
import os
import socket
import subprocess

from . import _hub, _terminal
from ._pause import Pause
from ._serve import lend
from ._settings import Sparing, say
from ._wire import Message, Viewer

not_compared = Sparing("later tensors that are not compared are only counted")
judge: Viewer | None = None
#: A run that never stopped must still say how much was compared.
summary: str | None = None


def rule_on(pause: Pause) -> Message:
    """Raises OSError if no stop can be judged. The caller holds the turn."""
    global judge, summary
    if not (judge and judge.is_connected):
        judge = start()
    ruling = ruling_of(judge, pause, "comparing")
    if ruling.get("remark"):
        not_compared.say(ruling["remark"])
    summary = ruling.get("summary")
    return ruling


def ruling_of(viewer: Viewer, pause: Pause, work: str) -> Message:
    ruling = (lend(viewer, pause) or {}).get("ruling")
    if not isinstance(ruling, dict):
        raise OSError(f"`tensor-tui` ended while it was {work}")
    if ruling.get("failure"):
        raise OSError(ruling["failure"])
    return ruling


def start() -> Viewer:
    if not (binary := _terminal.find_binary()):
        raise OSError("`tensor-tui` is not installed")
    ours, theirs = socket.socketpair()
    with theirs:
        # It ends at once and leaves a process behind, which the program's own `wait` never meets.
        subprocess.run(
            [binary, "attach", "--stdio", "--judge"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    viewer = Viewer(ours)
    if not viewer.greet(_hub.describe()):
        ours.close()
        raise OSError("the installed `tensor-tui` cannot judge; update it")
    viewer.send({"type": "attached"})
    return viewer


def dismiss() -> None:
    """The next one opens the reference afresh, which may be a snapshot that was written again."""
    global judge
    if judge:
        # With no shutdown, which in a fork would end its parent's connection too.
        judge.stream.close()
    judge = None


def forget() -> None:
    global summary
    dismiss()
    summary = None


@atexit.register
def sum_up() -> None:
    dismiss()
    if summary:
        say(summary)


os.register_at_fork(after_in_child=forget)
