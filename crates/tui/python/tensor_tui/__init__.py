"""Tensor breakpoints, dumps and NaN watches for NumPy, PyTorch and JAX.

The package imports no framework. It uses the one that a tensor came from.
"""

from ._api import breakpoint, dump
from ._record import record
from ._watch import watch

__all__ = ["breakpoint", "dump", "record", "watch"]
