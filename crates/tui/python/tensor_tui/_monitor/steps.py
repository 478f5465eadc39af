"""Gathering the figures of one step of training, and ending it."""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from .._torch import plain
from .batches import Alarm, Batches
from .figures import Reading, fetch, merged, of_number, read
from .files import Figures, Files, Series
from .writer import Writer

#: Reading every weight and gradient costs as much as all the activations of a small batch.
SAMPLE_EVERY = 10
#: A loop that never steps its optimizer must not fill the memory.
MOST_CALLS = 1024
#: A loss scaler halves its scale, at first 2**16, at each step that it skips. After this many in
#: a row the scale is no longer what makes the gradients overflow.
MOST_SKIPS = 20


class Steps:
    def __init__(
        self, files: Files, first_step: int, parameters: list[tuple[str, Any]], budget: int
    ) -> None:
        self.writer = Writer(files)
        self.writer.submit(lambda files: files.start(first_step))
        self.step = self.first_step = first_step
        self.parameters = parameters
        self.batches, self.alarm = Batches(self.writer, budget), Alarm()
        self.readings: defaultdict[Series, list[Reading]] = defaultdict(list)
        self.logged: defaultdict[str, list[Any]] = defaultdict(list)
        #: What the step before lacked and has been given since.
        self.logged_late: defaultdict[str, list[Any]] = defaultdict(list)
        self.logged_before: set[str] = set()
        #: Those that held NaN or Inf at the last step, and so are read with care.
        self.suspects: set[Series] = set()
        self.had_nan = self.had_spike = False
        #: How many steps in a row a fused optimizer has skipped.
        self.skips = 0

    def add(self, series: Series, tensor: Any) -> None:
        if len(self.readings[series]) < MOST_CALLS:
            self.readings[series].append(read(tensor, series in self.suspects))

    def log(self, name: str, value: Any) -> None:
        """A value that comes just after `optimizer.step()` belongs to the step that has ended."""
        is_late = (
            not self.readings and self.step > self.first_step and name not in self.logged_before
        )
        values = (self.logged_late if is_late else self.logged)[name]
        if len(values) < MOST_CALLS:
            values.append(value)

    def end(self, optimizer: Any) -> None:
        """Just before the optimizer changes the weights."""
        for nth, group in enumerate(optimizer.param_groups):
            if (rate := group.get("lr")) is not None:
                self.logged.setdefault(
                    f"learning_rate.{nth}" if nth else "learning_rate", [number_in(rate)]
                )
        # A fused optimizer is handed scaled gradients, and is called even if they overflowed.
        scale = getattr(optimizer, "grad_scale", None)
        scaling = [
            number_in(value)
            for value in (1 if scale is None else scale, getattr(optimizer, "found_inf", 0))
        ]
        gradients = [gradient for _, gradient in self.gradients()]
        norms = norms_of(gradients)
        is_sampled = self.step % SAMPLE_EVERY == 0 or self.had_spike
        if is_sampled:
            self.add_parameters()
        measured = self.take([norms, scaling])
        loss_scale, has_overflowed = scaling
        self.skips = self.skips + 1 if has_overflowed else 0
        is_routine_skip = 0 < self.skips < MOST_SKIPS
        # A scale that is halved for long enough reaches zero.
        divisor = loss_scale or 1.0
        if norms and not is_routine_skip:
            norm = math.hypot(*norms)
            norm = careful_norm(gradients) if norm == math.inf else norm
            measured.setdefault(Series("logged", "gradient_norm"), of_number(norm / divisor))
        has_nan = any(
            not figures.largest < math.inf
            for series, figures in measured.items()
            if series.kind != "gradient"
        )
        is_spike = self.alarm.is_spike(measured)
        is_new_trouble = (has_nan and not self.had_nan) or (is_spike and not self.had_spike)
        if is_new_trouble:
            self.batches.write(is_for_nan=has_nan)
            if not is_sampled:
                self.add_parameters()
                measured |= self.take([])
        self.had_nan, self.had_spike = has_nan, is_spike
        self.write(self.step, unscaled(measured, divisor, is_routine_skip))
        self.step += 1

    def close(self) -> None:
        """A loop that breaks out on a NaN loss never ends its last step."""
        measured = self.take([])
        has_nan = any(not figures.largest < math.inf for figures in measured.values())
        if has_nan and not self.had_nan:
            self.batches.write(is_for_nan=True)
        self.write(self.step, measured)

    def gradients(self) -> Iterator[tuple[str, Any]]:
        for name, parameter in self.parameters:
            if (gradient := readable_result(parameter.grad)) is not None:
                yield name, gradient

    def add_parameters(self) -> None:
        for name, parameter in self.parameters:
            if parameter.requires_grad and (weight := readable(parameter)) is not None:
                self.add(Series("weight", name), weight)
        for name, gradient in self.gradients():
            self.add(Series("gradient", name), gradient)

    def take(self, others: list[list[Any]]) -> dict[Series, Figures]:
        """All that has been gathered. This one wait for the device fetches `others` too."""
        readings, logged, late = self.readings, self.logged, self.logged_late
        self.readings, self.logged, self.logged_late = (
            defaultdict(list),
            defaultdict(list),
            defaultdict(list),
        )
        parts = [reading.parts for calls in readings.values() for reading in calls]
        fetch([*parts, *logged.values(), *late.values(), *others])
        self.write(self.step - 1, means_of(late))
        if logged:
            self.logged_before = set(logged)
        measured = {
            series: merged([reading.figures() for reading in calls])
            for series, calls in readings.items()
        }
        self.suspects -= measured.keys()
        self.suspects |= {series for series, figures in measured.items() if figures.non_finite}
        return measured | means_of(logged)

    def write(self, step: int, measured: Mapping[Series, Figures]) -> None:
        if measured:
            self.writer.submit(lambda files: files.append(step, measured.items()))


def norms_of(tensors: list[Any]) -> list[Any]:
    """One for all the tensors of each device and dtype."""
    torch = sys.modules["torch"]
    groups = defaultdict(list)
    for tensor in tensors:
        groups[tensor.device, tensor.dtype].append(tensor)
    norms = []
    for (_, dtype), group in groups.items():
        # The norm of half-precision values may overflow where none of them does.
        each = torch._foreach_norm(group, 2, dtype=torch.promote_types(dtype, torch.float32))
        norms.append(torch.linalg.vector_norm(torch.stack(each)))
    return norms


def careful_norm(tensors: list[Any]) -> float:
    """A norm whose squares cannot overflow, so it is Inf only if a value is not finite."""
    readings = [read(tensor, is_suspect=True) for tensor in tensors]
    fetch([reading.parts for reading in readings])
    sizes = [(reading.figures(), math.sqrt(reading.count)) for reading in readings]
    return math.hypot(*(math.inf if each.non_finite else each.rms * root for each, root in sizes))


def means_of(logged: Mapping[str, list[float]]) -> dict[Series, Figures]:
    return {
        Series("logged", name): of_number(sum(values) / len(values))
        for name, values in logged.items()
    }


def unscaled(
    measured: dict[Series, Figures], scale: float, is_skipped: bool
) -> dict[Series, Figures]:
    """Gradients that overflow under a loss scale are routine, and the optimizer skips them."""
    for series in [series for series in measured if series.kind == "gradient"]:
        largest, rms, non_finite = measured.pop(series)
        if not is_skipped:
            measured[series] = Figures(largest / scale, rms / scale, non_finite)
    return measured


def number_in(value: Any) -> Any:
    """A float, or a copy on its device of a tensor with one element."""
    if isinstance(value, sys.modules["torch"].Tensor):
        return plain(local(value)).reshape(()).clone()
    return float(value)


def local(tensor: Any) -> Any:
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor


def readable_result(tensor: Any) -> Any:
    """The same for what has just been computed, and so cannot have been freed. It runs hundreds of
    times a step, where the full checks would cost as much as the measuring."""
    torch = sys.modules["torch"]
    if type(tensor) is not torch.Tensor or (tensor.is_cuda and is_capturing()):
        return readable(tensor)
    try:
        return tensor.detach() if tensor.data_ptr() and not tensor.is_nested else None
    except RuntimeError:
        return readable(tensor)


def is_capturing() -> bool:
    return bool(sys.modules["torch"].cuda.is_current_stream_capturing())


def readable(tensor: Any) -> Any:
    """This rank's part as a plain tensor, or None if it has no values to read."""
    torch = sys.modules["torch"]
    if tensor is None or tensor.is_nested or tensor.is_meta:
        return None
    if tensor.layout == torch.sparse_coo:
        tensor = tensor._values()
    if tensor.layout != torch.strided or (tensor.is_cuda and is_capturing()):
        return None
    try:
        tensor = plain(local(tensor))
    except TypeError:
        return None
    return tensor if tensor.numel() else None
