"""The command `tensor`, and what `print` shows."""

from __future__ import annotations

import os
from dataclasses import replace

from .. import _judge, _run, _serve, _session
from .._pause import Pause, Place, Shown
from .._settings import say
from .arguments import Evaluate, Group, Overrides, blaming, overrides, parse, slice_of
from .memory import Memory
from .recover import recover
from .value import Unusable, Value

_run.leave_descendants_apart()


def summary(value: Value) -> str:
    try:
        return recover(value, Overrides()).summary()
    except Unusable as error:
        return f"<{error}>"


def tensor_of(expression: str, given: Overrides, evaluate: Evaluate) -> Memory:
    with blaming(expression):
        tensor = recover(evaluate(expression), given)
        if tensor.count:
            # A bad address is better reported here than in the explorer.
            for corner in ([0] * len(tensor.shape), [-1] * len(tensor.shape)):
                tensor.text(tuple(corner))
    return tensor


def for_all(name: str, groups: list[Group]) -> str | None:
    """A flag that the explorer applies to every tensor."""
    values = {group.flags[name] for group in groups if name in group.flags}
    if len(values) > 1:
        raise Unusable(f"--{name} applies to all the tensors, so it can have only one value")
    return values.pop() if values else None


def compared(pause: Pause, reference: str) -> Pause:
    """Says the verdict, which stays in the debugger's log once the explorer has closed."""
    against = {"reference": reference, "flags": "", "folder": os.getcwd(), "history": None}
    try:
        ruling = _judge.rule_on(replace(pause, against=against))
    except OSError as error:
        raise Unusable(f"--against {reference}: {error}") from None
    finally:
        # The file may be written again before the next command.
        _judge.forget()
    say(ruling.get("divergence") or ruling["summary"])
    return replace(pause, against=against, divergence=ruling.get("divergence"))


def explore(line: str, evaluate: Evaluate, place: Place) -> None:
    groups = parse(line)
    tensors = [
        (expression, tensor_of(expression, overrides(group.flags, evaluate), evaluate))
        for group in groups
        for expression in group.expressions
    ]
    pause = Pause(place, 1, [Shown(name, tensor) for name, tensor in tensors], None)
    if part := for_all("slice", groups):
        pause = replace(pause, slice=slice_of(part, tensors[0][1].shape, evaluate))
    if reference := for_all("against", groups):
        if not all("against" in group.flags for group in groups):
            raise Unusable("--against applies to all the tensors; give it a command of its own")
        pause = compared(pause, reference)
    if part or reference:
        # Neither outlasts its command, and a place that was kept must not override them.
        _serve.memory = None
    _session.hold_for_user(pause)
    if part or reference:
        _serve.memory = None
