import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _distributed, _dumps, _stop
from ._frameworks import source_of
from ._pause import Place


def breakpoint(
    *unnamed: Any,
    tag: str = "breakpoint",
    when: str | Callable[[Any], Any] | None = None,
    **tensors: Any,
) -> None:
    """Pauses this thread and shows the tensors, which are not copied.

    With `when`, it pauses only on a hit, with the cursor on the first. That is a check such as
    "abnormal" or "abs(x) > 1e4", or a function from a tensor to truth values of its shape.
    """
    _distributed.allow_for_pauses()
    if not _stop.is_on(when is not None):
        return
    caller = sys._getframe(1)
    variables = {id(value): name for name, value in caller.f_locals.items()} if unnamed else {}
    named = [(variables.get(id(x), f"tensor{nth}"), x) for nth, x in enumerate(unnamed)]
    place = Place(tag, caller.f_code.co_filename, caller.f_lineno)
    _stop.visit(place, [*named, *tensors.items()], when)


def dump(tensor: Any, tag: str = "tensor") -> Path:
    """Writes `{tag}_1.npy`, then `{tag}_2.npy` and so on, and lists it in `run.jsonl`.

    The folder is `TENSOR_TUI_DIR`, or else the current one. Returns the file's path.
    """
    return _dumps.dump_next(tag, source_of(tensor))
