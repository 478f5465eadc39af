from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from ._comparison import run, write_side
from ._containers import unpacked
from ._frameworks import source_of
from ._jax import with_values
from ._source import Source
from ._variables import debugged, named_as_in

#: A dict of all a model's weights would otherwise fill the notebook.
MOST_PICTURES = 8


def show(*unnamed: Any, **tensors: Any) -> None:
    """Prints the summary of each tensor, and goes on. A notebook gets its heatmap too."""
    caller = debugged(sys._getframe(1))
    named = list(unpacked([*named_as_in(caller, unnamed), *tensors.items()]))
    if not named:
        raise TypeError("there is no tensor to show")
    names = [name for name, _ in named]
    with_values([tensor for _, tensor in named], lambda values: show_now(names, values))


def show_now(names: list[str], values: list[Any]) -> None:
    sources = [source_of(value) for value in values]
    for nth, (name, source) in enumerate(zip(names, sources)):
        show_one(name, source, with_picture=is_in_kernel() and nth < MOST_PICTURES)


def show_one(name: str, source: Source, with_picture: bool) -> None:
    """Through the binary and a copy, so that the figures are those of `tensor-tui stats`."""
    with tempfile.TemporaryDirectory(prefix="tensor-tui-show-") as temporary:
        folder, picture = Path(temporary, "tensor"), Path(temporary, "heatmap.png")
        write_side({name: source}, folder)
        summary = run("stats", folder)
        if summary.returncode:
            raise ValueError(summary.stderr.strip().removeprefix("tensor-tui: "))
        print(summary.stdout, end="")
        # An empty tensor has no picture, which its summary makes plain.
        if with_picture and source.shape and not run("export", folder, "-o", picture).returncode:
            display = sys.modules["IPython.display"]
            display.display(display.Image(data=picture.read_bytes(), format="png"))


def is_in_kernel() -> bool:
    """IPython on a terminal has no kernel, and cannot show a picture."""
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return bool(get_shell and hasattr(get_shell(), "kernel") and "IPython.display" in sys.modules)
