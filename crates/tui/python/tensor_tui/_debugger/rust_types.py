"""The tensors of ndarray and candle."""

from __future__ import annotations

from .elements import dtype_of, dtype_typed
from .memory import Memory, checked
from .runs import integers
from .value import Element, Unusable, Value


def dimensions(dim: Value) -> list[int]:
    index = dim.at("index")
    if "IxDynImpl" not in index.type_name():
        return integers(index)
    kind, fields = index.at("__0").variant()
    return (
        integers(fields.at("__1"))[: fields.at("__0").integer()]
        if kind == "Inline"
        else integers(fields.at("__0"))
    )


def from_ndarray(value: Value) -> Memory:
    fields = value.children()
    if "data_ptr" in fields:
        value = value.at("data_ptr").target()
    # The parts lie in wrappers that differ between versions.
    while "strides" not in (fields := value.children()):
        value = value.at(next((name for name in ("parts", "layout") if name in fields), "__0"))
    pointer = value.at("ptr").pointer()
    shape, strides = dimensions(value.at("dim")), dimensions(value.at("strides"))
    return checked(
        value,
        pointer.integer(),
        dtype_of(pointer.pointee() or Element("unknown", 0, "other")),
        shape,
        strides,
    )


def from_candle(value: Value) -> Memory:
    tensor = value.at("__0").pointer().target().at("data")
    shape, strides = integers(tensor.at("layout.shape.__0")), integers(tensor.at("layout.stride"))
    device, storage = tensor.at("storage").pointer().target().at("data.data.value").variant()
    if device != "Cpu":
        raise Unusable(f"candle {shape} is on a {device} device, which a debugger cannot read")
    name, buffer = storage.at("__0").variant()
    if not (dtype := dtype_typed(name)):
        raise Unusable(f"candle's {name} is not supported")
    start = (
        buffer.at("__0.buf").pointer().integer()
        + tensor.at("layout.start_offset").integer() * dtype.size
    )
    return checked(value, start, dtype, shape, strides)
