"""From a variable to the tensor that it stands for, by debug information alone."""

from __future__ import annotations

import math
import re

from .._layout import Layout, packed_strides
from .arguments import Overrides
from .cpp_types import from_dlpack, from_eigen
from .elements import dtype_of
from .memory import MOST_ELEMENTS, Memory
from .runs import STD, Run, run_of
from .rust_types import from_candle, from_ndarray
from .value import Element, Unusable, Value

#: The types that `print` shows as tensors, as an extended regular expression.
TENSOR_TYPES = r"^(&(mut )?)*(ndarray::Array(Base|Ref)<.*|candle_core::tensor::Tensor)$"
DLPACK = r"(struct )?DL(Managed)?Tensor(Versioned)?$"
#: Types that hold elements, and are none.
HOLDERS = rf"ndarray::|candle_core::|alloc::|Eigen::(?!half|bfloat)|{DLPACK}"
#: Pointers, and containers that hold one.
INDIRECT = rf"^([&*]|{HOLDERS}|{STD}(vector|span|\w+_ptr)<)|[*&]$"


def recover(value: Value, given: Overrides) -> Memory:
    while not is_scalar(value.pointee()):
        value = value.target()
    name = value.type_name()
    if re.match(TENSOR_TYPES, name):
        reader = from_candle if "candle_core" in name.partition("<")[0] else from_ndarray
    elif name.startswith("Eigen::"):
        reader = from_eigen
    elif re.match(DLPACK, name):
        reader = from_dlpack
    else:
        return from_run(value, run_of(value), given)
    for flag in ("dtype", "shape", "strides"):
        if getattr(given, flag) is not None:
            raise Unusable(
                f"--{flag} does not apply, since it has its own; "
                "in the explorer, :dtype and :shape change how it is seen"
            )
    return reader(value)


def is_scalar(element: Element | None) -> bool:
    """Whether a pointer to it is a pointer to elements, and not a reference to their holder."""
    return not (element and re.search(rf"{INDIRECT}|^(\[|{STD}array<)|\]$", element.name))


def from_run(value: Value, run: Run, given: Overrides) -> Memory:
    if re.search(INDIRECT, run.element.name):
        raise Unusable(
            f"it holds {run.element.name}, whose values lie elsewhere; name one of its items"
        )
    dtype = given.dtype or dtype_of(run.element)
    count = None if run.shape is None else math.prod(run.shape) * run.element.size // dtype.size
    shape = given.shape
    if shape is None:
        if count is None:
            raise Unusable("a pointer has no length; give one with --shape, such as --shape 3,4")
        shape = run.shape if run.shape and dtype.size == run.element.size else [count]
    if count is not None and shape.count(-1) == 1 and (known := -math.prod(shape)):
        shape = [count // known if length == -1 else length for length in shape]
    of_its_values = "" if count is None else f" its {count} values"
    most = MOST_ELEMENTS if count is None or given.strides else count
    if min(shape, default=0) < 0 or math.prod(shape) > most:
        raise Unusable(f"--shape {shape} does not fit{of_its_values}")

    strides = given.strides or packed_strides(shape, range(len(shape)), 1)
    if len(strides) != len(shape):
        raise Unusable(f"--strides {strides} needs one number for each axis of {shape}")
    span = Layout(shape, strides, 0, 1).span
    if count is not None and (span.start < 0 or span.stop > count):
        raise Unusable(f"--strides {strides} reaches outside{of_its_values}")
    if not run.address and 0 not in shape:
        raise Unusable("the pointer is null")
    return Memory(value.read, run.address, dtype, shape, strides)
