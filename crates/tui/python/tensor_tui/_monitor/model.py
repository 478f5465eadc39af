"""`monitor`: the hooks on a PyTorch model and its optimizer."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .._block import block
from .._compiled import chosen_modules, has_compiled_parts, plain_name, unwrapped
from .._modules import tensors_in
from .._record import outside_dispatch_modes
from .._settings import Sparing, say, settings
from .._uncopied import uncopied
from .files import Files, Series
from .stall import Stall
from .steps import Steps, number_in, readable, readable_result

#: A run in which nothing can be measured says so a few times, and then leaves the program alone.
MOST_FAILURES = 100


@block
def monitor(
    model: Any,
    optimizer: Any,
    folder: str | os.PathLike[str],
    *,
    names: str | Sequence[str] = "*",
    first_step: int | None = None,
    max_bytes: int = 1 << 30,
) -> Iterator[Monitor]:
    """Appends a few figures for each step of training a PyTorch model, for `tensor-tui folder`.

    A step ends with `optimizer.step()`. `names` are globs of the modules whose outputs are
    measured. In a folder that holds steps it carries on, from `first_step` if that is given. On a
    spike or a NaN it writes the last few input batches, up to `max_bytes` in all.
    """
    modules = chosen_modules(model, names)
    if not hasattr(optimizer, "register_step_pre_hook"):
        raise TypeError(f"a {type(optimizer).__name__} is no torch.optim.Optimizer")
    if not (first_step is None or 0 <= first_step < 2**31) or max_bytes < 0:
        raise ValueError("first_step and max_bytes cannot be negative")
    watcher = Monitor(model, modules, start(model, optimizer, Path(folder), first_step, max_bytes))
    with contextlib.ExitStack() as stack:
        if watcher._steps:
            watcher._attach(optimizer, stack)
        yield watcher


def start(
    model: Any, optimizer: Any, folder: Path, first_step: int | None, budget: int
) -> Steps | None:
    """None if it is off, or cannot write."""
    if settings().mode == "off" or not settings().is_rank_chosen:
        return None
    try:
        files = Files(folder)
    except (OSError, ValueError, LookupError) as error:
        say(f"the monitor is off: {error}")
        return None
    if first_step is None:
        taken = steps_taken(optimizer)
        first_step = taken if 0 < taken < files.next_step else files.next_step
    if files.next_step:
        say(f"the monitor carries on from step {first_step} in {files.path}")
    if has_compiled_parts(model):
        say("the monitor cannot see inside compiled code, so it has few or no activations")
    parameters = [(plain_name(name), parameter) for name, parameter in model.named_parameters()]
    return Steps(files, first_step, parameters, budget)


def steps_taken(optimizer: Any) -> int:
    """By the count that an optimizer such as Adam brings with it from a checkpoint."""
    states = (state for state in optimizer.state.values() if isinstance(state, dict))
    return max((int(state.get("step") or 0) for state in states), default=0)


class Monitor:
    """What `with monitor(...)` gives."""

    def __init__(self, model: Any, modules: list[tuple[str, Any]], steps: Steps | None) -> None:
        self._model, self._modules, self._steps = model, modules, steps
        self._output_hooks: contextlib.ExitStack | None = None
        #: A container hands on its last child's output, which need not be read again.
        self._last: tuple[Callable[[], Any], int, Any] = (lambda: None, 0, None)
        self._stall = Stall(self._safely)
        self._failures = 0
        self._complaints = Sparing("the monitor says no more of what it cannot measure")

    def log(self, **values: Any) -> None:
        """Adds numbers to this step, such as `loss=loss`. A tensor's device is not waited for."""
        for name, value in values.items():
            self._safely(self._log, name, value)

    def _log(self, steps: Steps, name: str, value: Any) -> None:
        if isinstance(value, sys.modules["torch"].Tensor) and value.numel() != 1:
            if (tensor := readable(value)) is not None:
                steps.add(Series("activation", name), tensor)
        elif value is not None:
            steps.log(name, number_in(value))

    def _safely(self, work: Callable[..., None], *arguments: Any) -> None:
        """Returns None, as a hook must that changes nothing."""
        torch, steps = sys.modules["torch"], self._steps
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return
        if not steps or self._failures >= MOST_FAILURES or not steps.writer.is_active():
            return
        try:
            with outside_dispatch_modes():
                work(steps, *arguments)
        except Exception as error:
            self._failures += 1
            self._complaints.say(f"the monitor skips something at step {steps.step}: {error}")
            if self._failures == MOST_FAILURES:
                say(f"the monitor has stopped at step {steps.step}, after so many failures")

    def _attach(self, optimizer: Any, stack: contextlib.ExitStack) -> None:
        assert self._steps
        stack.callback(self._steps.writer.close)
        stack.callback(self._safely, Steps.close)
        stack.callback(self._hook_outputs, False)
        before = functools.partial(self._safely, self._before_model)
        stack.enter_context(
            uncopied(self._model.register_forward_pre_hook(before, with_kwargs=True))
        )
        stack.callback(self._stall.stop_reading)
        before_step = functools.partial(self._safely, self._around_optimizer, False)
        after_step = functools.partial(self._safely, self._around_optimizer, True)
        stack.callback(optimizer.register_step_pre_hook(before_step).remove)
        stack.callback(optimizer.register_step_post_hook(after_step).remove)
        self._hook_outputs(True)

    def _hook_outputs(self, is_wanted: bool) -> None:
        """An evaluation runs with no hooks, since any takes some layers off their fused path."""
        if self._output_hooks and not is_wanted:
            self._output_hooks.close()
            self._output_hooks = None
        elif is_wanted and not self._output_hooks:
            self._output_hooks = contextlib.ExitStack()
            for name, module in self._modules:
                hooked = self._model if module is unwrapped(self._model) else module
                after = functools.partial(self._safely, self._after_module, name)
                # A scripted module takes no hooks.
                with contextlib.suppress(RuntimeError):
                    self._output_hooks.enter_context(uncopied(hooked.register_forward_hook(after)))

    def _before_model(self, steps: Steps, model: Any, args: Any, kwargs: Any) -> None:
        is_training = sys.modules["torch"].is_grad_enabled()
        self._hook_outputs(is_training)
        if is_training:
            self._stall.before_model(steps)
        for name, value in [*tensors_in(args, "input"), *tensors_in(kwargs, "input")]:
            if is_training and (tensor := readable(value)) is not None:
                steps.batches.hold(steps.step, name, tensor)
                if tensor.is_floating_point() or tensor.is_complex():
                    steps.add(Series("input", name), tensor)

    def _after_module(self, steps: Steps, name: str, module: Any, args: Any, output: Any) -> None:
        is_tensor = isinstance(output, sys.modules["torch"].Tensor)
        tensors = [output] if is_tensor else (value for _, value in tensors_in(output, name))
        value = next(
            (each for each in tensors if each.is_floating_point() or each.is_complex()), None
        )
        series = Series("activation", name)
        if value is None or value.is_inference():
            return
        last_value, last_version, last_reading = self._last
        if (
            last_value() is value
            and last_version == value._version
            and not steps.readings.get(series)
        ):
            steps.readings[series].append(last_reading)
        elif (tensor := readable_result(value)) is not None:
            steps.add(series, tensor)
            self._last = (weakref.ref(value), value._version, steps.readings[series][-1])

    def _around_optimizer(
        self, steps: Steps, is_after: bool, optimizer: Any, args: Any, kwargs: Any
    ) -> None:
        """A closure runs the model inside `optimizer.step()`, so its step ends afterwards."""
        has_closure = callable(kwargs.get("closure")) or any(map(callable, args[1:]))
        if is_after == has_closure:
            self._hook_outputs(True)
            self._stall.after_step()
            steps.end(optimizer)
