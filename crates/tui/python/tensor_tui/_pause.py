"""A stop that is happening: what there is to look at, and why."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._dumps import dump_next, dump_visit
from ._source import Source

#: In the line that describes a stop. A model may bring hundreds of parameters.
MOST_LISTED = 12


@dataclass(frozen=True)
class Place:
    tag: str
    file: str
    line: int
    #: A debugger names the thread and the process that it is looking at.
    thread: str | None = None
    debugged_pid: int | None = None


@dataclass
class Shown:
    name: str
    values: Source | None
    unreadable: str | None = None
    #: Where the function that caused the stop holds.
    mask: Source | None = None

    def require(self) -> Source:
        if not self.values:
            raise ValueError(self.unreadable)
        return self.values


@dataclass(frozen=True)
class Hit:
    tensor: int
    index: list[int]
    count: int
    #: None for a function.
    check: str | None


@dataclass(frozen=True)
class Link:
    """An operand of the operation that a stop is about."""

    tensor: int
    #: For each of its axes, the result's axis that it follows, or None if all of it counts.
    axes: list[int | None]
    #: Its cell that is most to blame.
    index: list[int]


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    cause: str
    #: Lines of code, each after its label. `marked` is the position of the guilty one.
    source: list[tuple[str, str]]
    marked: int
    #: The position of the operation's result among the stop's tensors.
    result: int | None
    operands: list[Link]


@dataclass(frozen=True)
class Pause:
    place: Place
    visit: int
    tensors: list[Shown]
    hit: Hit | None
    #: The reference that the tensors are held to, as the protocol has it, and how they diverge.
    against: dict[str, Any] | None = None
    divergence: str | None = None
    diagnosis: Diagnosis | None = None
    #: What a judge is to look for, since it cannot be evaluated here.
    check: str | None = None
    #: From a debugger, the part of the tensors to show first.
    slice: str | None = None

    def dump(self, number: int, tag: str) -> Path:
        """Under `tag`, or with none as this visit of this stop."""
        shown = self.tensors[number]
        name = shown.name if len(self.tensors) > 1 else None
        return (
            dump_next(tag, shown.require())
            if tag
            else dump_visit(self.place.tag, name, self.visit, shown.require())
        )

    def __str__(self) -> str:
        place, hit = self.place, self.hit
        listed = self.tensors[:MOST_LISTED]
        tensors = ", ".join(
            f"{each.name} {each.values or f'({each.unreadable})'}" for each in listed
        )
        if len(self.tensors) > MOST_LISTED:
            tensors += f" and {len(self.tensors) - MOST_LISTED} more"
        line = f'"{place.tag}" visit {self.visit} at {place.file}:{place.line}: {tensors}'
        if hit:
            first = f"{self.tensors[hit.tensor].name}{hit.index}"
            hits = f"{hit.count} hit{'s' * (hit.count > 1)}"
            line += f"; {hits} of {hit.check or 'the function'}, first {first}"
        return f"{line}; {self.divergence}" if self.divergence else line
