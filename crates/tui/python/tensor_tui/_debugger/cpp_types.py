"""Eigen's matrices, and DLPack's tensors."""

from __future__ import annotations

import struct

from .._dtypes import DTYPES
from .._layout import packed_strides
from .elements import dtype_of
from .memory import Memory, checked
from .runs import MAX_RANK, template_arguments
from .value import BY_POINTER, Unusable, Value

DYNAMIC = -1
ROW_MAJOR = 1
#: DLPack's codes. Those for kinds are followed by the bits.
DL_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DL_TYPES = {6: "bool", 10: "float8_e4m3fn", 11: "float8_e4m3fnuz", 12: "float8_e5m2"}
DL_TYPES |= {13: "float8_e5m2fnuz", 14: "float8_e8m0fnu"}
#: The CPU, and the pinned host memory of CUDA and of ROCm.
DL_HOST_DEVICES = (1, 3, 11)


def from_eigen(value: Value) -> Memory:
    """A Matrix or an Array, or a Map, a Ref, a block or the transpose of one."""
    shape, strides = eigen_layout(value)
    while value.type_name().removeprefix("const ").startswith("Eigen::Transpose<"):
        value = nested(value, "m_matrix")
    data = field_of(value, "m_data")
    if element := data.pointee():
        address = data.integer()
    elif inline := data.at("array").array():
        address, _, element = inline
    else:
        raise unknown_layout(value)
    return checked(value, address, dtype_of(element), shape, strides)


def unknown_layout(value: Value) -> Unusable:
    return Unusable(f"the layout of {value.type_name()} is not known; {BY_POINTER} --strides 1,3")


def field_of(value: Value, name: str) -> Value:
    if not (field := value.find(name)):
        raise unknown_layout(value)
    return field


def nested(value: Value, name: str) -> Value:
    """A view holds another view, or a reference to a matrix."""
    field = field_of(value, name)
    return field.target() if field.pointee() else field


def stored(value: Value, name: str, fixed: str | int) -> int:
    """What a type fixes is not stored."""
    if int(fixed) != DYNAMIC:
        return int(fixed)
    field = field_of(value, name)
    return (field.find("m_value") or field).number()


def eigen_layout(value: Value) -> tuple[list[int], list[int]]:
    """The shape, and the strides in elements."""
    outer = value.type_name().removeprefix("const ")
    if outer.startswith("Eigen::Transpose<"):
        shape, strides = eigen_layout(nested(value, "m_matrix"))
        return shape[::-1], strides[::-1]
    if outer.startswith("Eigen::Block<"):
        rows, columns = template_arguments(outer)[1:3]
        shape = [stored(value, "m_rows", rows), stored(value, "m_cols", columns)]
        return shape, eigen_layout(nested(value, "m_xpr"))[1]

    is_view = outer.startswith(("Eigen::Map<", "Eigen::Ref<"))
    plain = template_arguments(outer)[0] if is_view else outer
    if not plain.removeprefix("const ").startswith(("Eigen::Matrix<", "Eigen::Array<")):
        raise unknown_layout(value)
    rows, columns, options = template_arguments(plain)[1:4]
    shape = [stored(value, "m_rows", rows), stored(value, "m_cols", columns)]
    is_row_major = bool(int(options) & ROW_MAJOR)
    outer_step, inner_step = 0, 0
    if is_view:
        stride = template_arguments(outer)[2]
        steps = [int(step or DYNAMIC) for step in template_arguments(stride)]
        if stride.startswith(("Eigen::OuterStride", "Eigen::InnerStride")):
            steps = [steps[0], 0] if "Outer" in stride else [0, steps[0]]
        outer_step = stored(value, "m_outer", steps[0])
        inner_step = stored(value, "m_inner", steps[1])
    # A step of 0 stands for the one with no gaps.
    inner_step = inner_step or 1
    outer_step = outer_step or inner_step * shape[is_row_major]
    return shape, [outer_step, inner_step] if is_row_major else [inner_step, outer_step]


def from_dlpack(value: Value) -> Memory:
    value = value.children().get("dl_tensor", value)
    if value.at("device.device_type").integer() not in DL_HOST_DEVICES:
        raise Unusable("it is on a device, which a debugger cannot read")
    code, bits, lanes = (value.at(f"dtype.{part}").integer() for part in ("code", "bits", "lanes"))
    dtype = DTYPES.get(DL_TYPES.get(code, f"{DL_KINDS.get(code)}{bits}"))
    if not dtype or lanes != 1:
        raise Unusable(f"its dtype, code {code} with {lanes} times {bits} bits, is not supported")
    if (rank := value.at("ndim").number()) not in range(MAX_RANK + 1):
        raise Unusable("its rank makes no sense, so it may not have been set yet")

    def numbers(address: int) -> list[int]:
        return list(struct.unpack(f"{rank}q", value.read(address, 8 * rank))) if rank else []

    shape = numbers(value.at("shape").integer())
    given = value.at("strides").integer()
    strides = numbers(given) if given else packed_strides(shape, range(rank), 1)
    address = value.at("data").integer() + value.at("byte_offset").integer()
    return checked(value, address, dtype, shape, strides)
