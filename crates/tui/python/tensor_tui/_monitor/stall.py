"""Noticing that a loss scaler skips every step, in which case the optimizer is never called."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .figures import Reading, fetch, read
from .files import Series
from .steps import MOST_CALLS, MOST_SKIPS, Steps, readable


class Stall:
    """Once a step is long overdue, it reads the gradients of one backward pass as they come."""

    def __init__(self, safely: Callable[..., None]) -> None:
        self.safely = safely
        #: Calls of the model in this step.
        self.calls = 0
        #: The number of calls at which the step is overdue.
        self.overdue_at = MOST_CALLS
        self.hooks: list[Any] = []
        self.readings: dict[Series, Reading] = {}

    def before_model(self, steps: Steps) -> None:
        self.calls += 1
        if self.readings:
            self.report(steps)
        elif self.calls == self.overdue_at:
            self.hooks = [
                parameter.register_hook(functools.partial(self.safely, self.on_gradient, name))
                for name, parameter in steps.parameters
                if parameter.requires_grad
            ]

    def on_gradient(self, steps: Steps, name: str, gradient: Any) -> None:
        if (tensor := readable(gradient)) is not None:
            self.readings[Series("gradient", name)] = read(tensor, is_suspect=True)

    def report(self, steps: Steps) -> None:
        """Finite gradients are left out, since they may be scaled or partial."""
        readings = self.readings
        self.stop_reading()
        fetch([reading.parts for reading in readings.values()])
        measured = {series: reading.figures() for series, reading in readings.items()}
        steps.write(steps.step, {key: each for key, each in measured.items() if each.non_finite})

    def after_step(self) -> None:
        self.overdue_at = MOST_SKIPS * max(1, self.calls) + 1
        self.calls = 0
        self.stop_reading()

    def stop_reading(self) -> None:
        for hook in self.hooks:
            hook.remove()
        self.hooks, self.readings = [], {}
