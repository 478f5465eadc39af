"""Measuring tensors where they are, and fetching the figures of many at once."""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .._frameworks import source_of
from .._source import Source
from .files import Figures

NOTHING = Figures(0.0, 0.0, 0)


class Reading:
    """The figures of one tensor, as numbers that may still be on its device."""

    def __init__(self, parts: Sequence[Any], count: int) -> None:
        #: The lowest and highest values and the norm. A careful reading has those of the finite
        #: values, with the norm in units of the largest, and then the highest of all and the
        #: number that are not finite.
        self.parts, self.count = list(parts), count

    def figures(self) -> Figures:
        """Once `fetch` has made floats of the parts."""
        low, high, norm, *careful = self.parts
        largest = max(abs(low), abs(high))
        if careful:
            highest, non_finite = careful
            rms = norm * largest / math.sqrt(max(1, self.count - non_finite))
            return Figures(largest if highest < math.inf else highest, rms, int(non_finite))
        if math.isfinite(low) and math.isfinite(high):
            return Figures(largest, min(norm / math.sqrt(self.count), largest), 0)
        # The tensor is gone by now, so all that is known is that there was at least one.
        return Figures(0.0 if high == -math.inf else abs(high), 0.0, 1)


def read(tensor: Any, is_suspect: bool = False) -> Reading:
    """Of a detached torch tensor that is not empty. It never waits for a device."""
    torch = sys.modules["torch"]
    if tensor.is_complex():
        tensor = tensor.abs()
    elif not tensor.is_floating_point() or tensor.element_size() == 1:
        tensor = tensor.float()
    wide = torch.float64 if tensor.dtype is torch.float64 else torch.float32
    if not is_suspect:
        norm = torch.linalg.vector_norm(tensor, dtype=wide)
        # A norm is finite only if every value is, and the processor's can be asked at no cost.
        if not tensor.is_cpu:
            return Reading([*torch.aminmax(in_stored_order(tensor)), norm], tensor.numel())
        if math.isfinite(norm := norm.item()):
            low, high = torch.aminmax(in_stored_order(tensor))
            return Reading([low.item(), high.item(), norm], tensor.numel())
    finite = tensor.nan_to_num(0.0, 0.0, 0.0).to(wide)
    low, high = torch.aminmax(finite)
    unit = torch.maximum(-low, high).clamp_min(torch.finfo(wide).tiny)
    careful = [torch.linalg.vector_norm(finite / unit), tensor.max(), (~tensor.isfinite()).sum()]
    return Reading([low, high, *careful], tensor.numel())


def in_stored_order(tensor: Any) -> Any:
    """`aminmax` would copy a tensor that is merely transposed."""
    if tensor.is_contiguous():
        return tensor
    return tensor.permute(sorted(range(tensor.ndim), key=tensor.stride, reverse=True))


def fetch(lists: Sequence[list[Any]]) -> None:
    """Replaces each tensor in the lists with its value, waiting once for each device."""
    torch = sys.modules["torch"]
    places = defaultdict(list)
    for numbers in lists:
        for nth, number in enumerate(numbers):
            if not isinstance(number, float):
                places[number.device].append((numbers, nth))
    for device, found in places.items():
        tensors = [numbers[nth] for numbers, nth in found]
        if device.type == "cpu":
            values = [tensor.item() for tensor in tensors]
        else:
            wide = torch.float32 if device.type == "mps" else torch.float64
            values = torch.stack([tensor.to(wide) for tensor in tensors]).tolist()
        for (numbers, nth), value in zip(found, values):
            numbers[nth] = float(value)


def of_number(value: float) -> Figures:
    return Figures(value, abs(value), int(not math.isfinite(value)))


def of_any(tensor: Any) -> Figures:
    """Of a tensor of any framework, at once."""
    source = source_of(tensor)
    if not source.count:
        return NOTHING
    if hasattr(source, "tensor"):
        reading = read(source.tensor, is_suspect=not source.tensor.is_cpu)
        fetch([reading.parts])
        return reading.figures()
    return of_array(source)


def of_array(source: Source) -> Figures:
    """A piece at a time, so that no copy of the whole is made."""
    numpy = sys.modules["numpy"]
    largest, worst, norm, non_finite = 0.0, 0.0, 0.0, 0
    for index in source.indices(source.order, 0, source.count):
        values = numpy.asarray(source.values(source.order, index))
        with numpy.errstate(all="ignore"):
            values = (abs(values) if values.dtype.kind == "c" else values).astype("float64")
            finite = values[numpy.isfinite(values)]
            unit = float(abs(finite).max(initial=0.0))
            # In units of 2**64, so that the norm of the largest floats cannot overflow.
            norm = math.hypot(
                norm, float(numpy.linalg.norm(finite / (unit or 1.0))) * (unit / 2**64)
            )
            highest = float(values.max())
        worst += 0.0 if highest < math.inf else highest
        largest, non_finite = max(largest, unit), non_finite + values.size - finite.size
    rms = norm / math.sqrt(max(1, source.count - non_finite)) * 2**64
    return Figures(worst or largest, rms, non_finite)


def merged(all_figures: Sequence[Figures]) -> Figures:
    """Of the calls of one step. A recomputed call counts no value twice."""
    if len(all_figures) == 1:
        return all_figures[0]
    largest, rms, non_finite = zip(*all_figures)
    worst = math.nan if any(map(math.isnan, largest)) else max(largest)
    return Figures(worst, math.hypot(*rms) / math.sqrt(len(rms)), max(non_finite))
