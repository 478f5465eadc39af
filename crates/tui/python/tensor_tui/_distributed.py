"""Keeping a paused rank from timing the others out."""

import sys
from datetime import timedelta
from typing import Any
from weakref import WeakSet

from ._settings import say, settings

TIMEOUT = timedelta(days=1)

lengthened: WeakSet[Any] = WeakSet()
has_failed = False
has_warned = False


def process_groups() -> list[Any]:
    c10d = sys.modules.get("torch.distributed.distributed_c10d")
    return list(c10d._world.pg_map) if c10d and c10d.is_initialized() else []


def lengthen_timeout(group: Any) -> None:
    c10d = sys.modules["torch.distributed.distributed_c10d"]
    # Releases with the public function warn about the private one, which older ones need.
    setter = getattr(c10d, "set_timeout", None) or c10d._set_pg_timeout
    setter(TIMEOUT, group)


def allow_for_pauses() -> None:
    """Every rank that passes a breakpoint does this, since it may be another one that stops."""
    global has_failed
    is_unattended = settings().mode in ("off", "record", "monitor") or (
        settings().mode == "auto" and settings().under_ci
    )
    if is_unattended or has_failed:
        return
    try:
        for group in process_groups():
            if group not in lengthened:
                if not lengthened and not settings().rank:
                    say("collectives now wait for a day, in case a rank is paused")
                lengthen_timeout(group)
                lengthened.add(group)
    except Exception as error:
        has_failed = True
        say(f"a long pause will time out the other ranks; raising their timeout failed: {error}")


def warn_of_pause() -> None:
    global has_warned
    if lengthened and not has_warned:
        has_warned = True
        say("a rank that has passed no breakpoint keeps its own timeout while this one is paused")
