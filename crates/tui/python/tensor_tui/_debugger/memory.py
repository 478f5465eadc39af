"""A tensor in the memory of the debugged program."""

import math
import struct
from collections.abc import Callable, Sequence

from .._dtypes import DType
from .._layout import Layout
from .._source import Index, Source
from .value import Unusable, Value

MOST_ELEMENTS = 1 << 44
CODES = {
    "b1": "?",
    "i1": "b",
    "i2": "h",
    "i4": "i",
    "i8": "q",
    "u1": "B",
    "u2": "H",
    "u4": "I",
    "u8": "Q",
}
CODES |= {"f2": "e", "f4": "f", "f8": "d", "c8": "2f", "c16": "2d"}
#: How many indices an abridged axis shows at each end, for the last axis and for the others.
EDGES = (3, 1)


class Memory(Source):
    def __init__(
        self,
        read: Callable[[int, int], bytes],
        address: int,
        dtype: DType,
        shape: Sequence[int],
        strides: Sequence[int],
    ) -> None:
        """The strides count elements."""
        super().__init__(dtype, shape, strides)
        self.read, self.address = read, address
        self.strides = [stride * dtype.size for stride in strides]

    def select(self, axes: Sequence[int], index: Index) -> Layout:
        shape, strides, address = [], [], self.address
        for axis, term in zip(axes, [*index, *[slice(None)] * (len(axes) - len(index))]):
            chosen = range(self.shape[axis])[term]
            address += (chosen if isinstance(chosen, int) else chosen.start) * self.strides[axis]
            if isinstance(chosen, range):
                shape.append(len(chosen))
                strides.append(chosen.step * self.strides[axis])
        return Layout(shape, strides, address, self.dtype.size)

    def block(self, axes: Sequence[int], index: Index) -> bytes:
        return self.select(axes, index).gather(lambda start, stop: self.read(start, stop - start))

    def text(self, index: Index, is_full: bool = False) -> str:
        layout = self.select(range(len(self.shape)), index)
        is_short = is_full or layout.count <= 24

        def nested(axis: int, address: int) -> str:
            if axis == len(layout.shape):
                return decode(self.dtype, self.read(address, self.dtype.size))
            length, edge = layout.shape[axis], EDGES[axis + 1 < len(layout.shape)]
            shown = (
                range(length)
                if is_short or length <= 2 * edge
                else [*range(edge), None, *range(length - edge, length)]
            )
            parts = (
                "..." if at is None else nested(axis + 1, address + at * layout.strides[axis])
                for at in shown
            )
            return f"[{', '.join(parts)}]"

        return nested(0, layout.offset) if layout.count else "[]"

    def summary(self) -> str:
        values = self.text(()) if len(self.shape) <= 5 else "..."
        return f"Tensor({self.shape}, {self.dtype.name}, {self.device}, {values})"


def decode(dtype: DType, raw: bytes) -> str:
    code = CODES.get(f"{dtype.kind}{dtype.size}")
    if dtype.name == "bfloat16":
        code, raw = "f", struct.pack("I", struct.unpack("H", raw)[0] << 16)
    if not code:
        return f"0x{raw.hex()}"
    parts = struct.unpack(code, raw)
    if dtype.is_integer:
        return str(parts[0]).lower()
    number = complex(*parts) if dtype.kind == "c" else parts[0]
    return (
        f"{number:.5g}"
        if isinstance(number, complex) or math.isfinite(number)
        else {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}[str(number)]
    )


def checked(
    value: Value, address: int, dtype: DType, shape: list[int], strides: list[int]
) -> Memory:
    if len(shape) != len(strides) or min(shape, default=0) < 0 or math.prod(shape) > MOST_ELEMENTS:
        raise Unusable("its shape makes no sense, so it may not have been set yet")
    return Memory(value.read, address, dtype, shape, strides)
