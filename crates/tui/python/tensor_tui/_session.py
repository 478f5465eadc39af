"""The ways to look at a stop, and the choice among them."""

from __future__ import annotations

import contextlib
import os

from . import _distributed, _hub, _terminal
from ._pause import Pause
from ._prompt import Prompt
from ._serve import serve
from ._settings import Sparing, say, settings
from ._wire import Message

#: Each kind of line has its own count, so that one cannot silence another.
passed = Sparing("later stops are not reported")
recorded = Sparing("later stops are recorded without a word")
not_recorded = Sparing("later failures to record are not reported")
#: Set once a wait has run out. Waiting again at each pass of a loop would be waiting for ever.
nobody_came = False


def mode() -> str:
    if nobody_came:
        return "off" if settings().mode == "prompt" else "attached"
    return settings().mode


def may_stop() -> bool:
    """False when a stop would be passed anyway, so that its tensors need not be checked."""
    return bool(_hub.socket_path() and _hub.viewer()) if mode() == "attached" else mode() != "off"


def hold(pause: Pause) -> Message:
    """Shows a stop, and returns when the program is to go on."""
    global nobody_came
    try:
        with _hub.listed_as_paused(pause):
            return show(pause) or {"type": "continue"}
    except TimeoutError:
        say("going on with no viewer, and not waiting at later stops")
        nobody_came = True
        return {"type": "continue"}


def hold_for_user(pause: Pause) -> None:
    """For a stop that was asked for by a command, which no setting may pass over."""
    with _hub.listed_as_paused(pause), contextlib.suppress(TimeoutError):
        with _terminal.claimed() as tty:
            if tty is not None:
                on_terminal(pause, tty)
                return
        if viewer := _hub.viewer():
            serve(viewer, pause)
        else:
            wait_for_viewer(pause)


def show(pause: Pause) -> Message | None:
    if mode() == "record":
        record(pause)
        return None
    if viewer := _hub.viewer():
        _distributed.warn_of_pause()
        return serve(viewer, pause)
    if mode() == "auto" and settings().under_ci:
        passed.say(f"not stopping under CI: {pause}")
        return None
    if mode() in ("off", "attached"):
        return None
    _distributed.warn_of_pause()
    if mode() != "wait":
        with _terminal.claimed() as tty:
            if mode() == "prompt":
                return Prompt(pause, tty).converse()
            if tty is not None:
                return on_terminal(pause, tty)
    return wait_for_viewer(pause)


def on_terminal(pause: Pause, tty: int) -> Message | None:
    """In the explorer if there is one, and otherwise at the line prompt."""
    if not (binary := _terminal.find_binary()):
        say("`tensor-tui` is not installed, so this is the line prompt")
    elif os.environ.get("TERM") != "dumb":
        try:
            return _terminal.explore(binary, tty, pause)
        except OSError as error:
            say(f"the explorer failed, so this is the line prompt: {error}")
    return Prompt(pause, tty).converse()


def record(pause: Pause) -> None:
    folder = None
    for number, shown in enumerate(pause.tensors):
        try:
            folder = pause.dump(number, "").parent
        except (OSError, TypeError, ValueError) as error:
            not_recorded.say(f"{shown.name} was not recorded: {error}")
    if folder:
        recorded.say(f"recorded in {folder}: {pause}")


def wait_for_viewer(pause: Pause) -> Message | None:
    if path := _hub.socket_path():
        # The folder is found unaided only if it is the default one, and no target means every rank.
        own = os.getpid() if settings().rank is None else ""
        target = path if "TENSOR_TUI_SOCKET_DIR" in os.environ else own
        say(f"paused at {pause}\nTo look, run: tensor-tui attach {target}".rstrip())
        if viewer := _hub.wait_for_viewer(settings().timeout):
            return serve(viewer, pause)
    raise TimeoutError
