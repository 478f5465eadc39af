"""Tensor breakpoints, dumps, comparisons, monitors and NaN watches for NumPy, PyTorch and JAX.

The package imports no framework. It uses the one that a tensor came from.

PYTEST_DONT_REWRITE: pytest otherwise warns if a package that comes with a plugin is imported first.
"""

from ._api import breakpoint, dump
from ._assertion import assert_close
from ._diff import diff
from ._monitor.model import monitor
from ._record import record
from ._show import show
from ._watch import watch

__all__ = ["assert_close", "breakpoint", "diff", "dump", "monitor", "record", "show", "watch"]
