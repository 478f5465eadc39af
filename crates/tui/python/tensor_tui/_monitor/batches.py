"""Holding the last few input batches, and telling when they are worth writing out."""

from __future__ import annotations

import functools
import math
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

from .._frameworks import source_of
from .._settings import say
from .files import Figures, Files, Series
from .writer import Writer

#: The step of the trouble and those before it, since a bad batch may show only in the next.
HELD_STEPS = 4
#: The share of the budget that one step's batch may take.
MOST_OF_BUDGET = 1 / 16
#: A step is a spike where something is this many times as large as at any earlier step. `check`
#: asks for more, so every spike that it names has its batch.
ABOVE_EARLIER = 3.0
#: Or where the loss is this many times its running mean.
ABOVE_USUAL_LOSS = 3.0
#: Before this many steps, everything is larger than ever.
SETTLING_STEPS = 10


class Alarm:
    def __init__(self) -> None:
        self.steps = 0
        self.highest: dict[Series, float] = {}
        self.usual_loss: dict[Series, float] = {}

    def is_spike(self, measured: Mapping[Series, Figures]) -> bool:
        self.steps += 1
        is_spike = False
        for series, figures in measured.items():
            if series.kind in ("input", "activation"):
                highest = self.highest.get(series, 0.0)
                is_spike |= 0 < ABOVE_EARLIER * highest < figures.rms
                self.highest[series] = max(highest, figures.rms)
            elif "loss" in series.name.lower() and math.isfinite(figures.rms):
                usual = self.usual_loss.get(series, figures.rms)
                is_spike |= 0 < ABOVE_USUAL_LOSS * usual < figures.rms
                self.usual_loss[series] = 0.9 * usual + 0.1 * figures.rms
        return is_spike and self.steps > SETTLING_STEPS


class Batches:
    """Half of the budget is saved for the batches around a NaN."""

    def __init__(self, writer: Writer, budget: int) -> None:
        self.writer, self.budget, self.spent = writer, budget, writer.files.kept_bytes
        self.held: deque[tuple[int, dict[str, Any]]] = deque(maxlen=HELD_STEPS)
        self.calls: Counter[str] = Counter()
        self.said: set[str] = set()

    def hold(self, step: int, name: str, tensor: Any) -> None:
        """It copies the tensor, since a loader may fill the same memory again."""
        if not self.held or self.held[-1][0] != step:
            self.held.append((step, {}))
            self.calls.clear()
        batch = self.held[-1][1]
        self.calls[name] += 1
        if size_of(batch) + tensor.nbytes <= self.budget * MOST_OF_BUDGET:
            batch[name if self.calls[name] == 1 else f"{name}.call{self.calls[name]}"] = (
                tensor.clone()
            )
        elif self.budget:
            self.say_once(
                "too large",
                f"the monitor holds no {name}: a batch may take a sixteenth of max_bytes",
            )

    def write(self, is_for_nan: bool) -> None:
        while self.held:
            step, batch = self.held.pop()
            if self.spent + size_of(batch) > (self.budget if is_for_nan else self.budget // 2):
                self.say_once(
                    "spent", f"the monitor keeps no batch of step {step}: max_bytes is spent"
                )
                continue
            self.spent += size_of(batch)
            self.writer.submit(functools.partial(keep, step, batch))

    def say_once(self, cause: str, message: str) -> None:
        if cause not in self.said:
            self.said.add(cause)
            say(message)


def size_of(batch: Mapping[str, Any]) -> int:
    return sum(tensor.nbytes for tensor in batch.values())


def keep(step: int, batch: Mapping[str, Any], files: Files) -> None:
    """The figures matter more, so they go on if a batch does not fit on the disk."""
    try:
        for name, tensor in batch.items():
            files.keep(step, name, source_of(tensor))
    except (OSError, TypeError) as error:
        say(f"the monitor could not keep the batch of step {step}: {error}")
