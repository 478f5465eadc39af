"""Leaving a check that this package cannot evaluate to a viewer that shows nothing."""

from __future__ import annotations

import os
import threading

from . import _checks, _judge
from ._pause import Hit, Pause
from ._wire import Viewer

#: Not the judge of comparisons, since any thread may check while another is paused.
viewer: Viewer | None = None
lock = threading.Lock()


def is_needed(check: str) -> bool:
    try:
        _checks.parse(check)
    except ValueError:
        return True
    return False


def connected(check: str) -> Viewer:
    """The caller holds the lock."""
    global viewer
    if not (viewer and viewer.is_connected):
        try:
            viewer = _judge.start()
        except OSError as error:
            raise OSError(f"{check!r} is no check that Python can do alone, and {error}") from None
    return viewer


def require(check: str) -> None:
    """Raises OSError if nothing here could evaluate it."""
    if is_needed(check):
        with lock:
            connected(check)


def first_hit(pause: Pause) -> Hit | None:
    """Of the pause's `check`. Raises OSError if a tensor could not be checked."""
    assert pause.check
    with lock:
        ruling = _judge.ruling_of(connected(pause.check), pause, "checking")
    hit = ruling.get("hit")
    return Hit(hit["tensor"], hit["index"], hit["count"], pause.check) if hit else None


def forget_parent() -> None:
    global viewer, lock
    if viewer:
        # With no shutdown, which would end the parent's connection too.
        viewer.stream.close()
    viewer, lock = None, threading.Lock()


os.register_at_fork(after_in_child=forget_parent)
