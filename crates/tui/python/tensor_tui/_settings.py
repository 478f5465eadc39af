"""The environment, read once."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeVar

T = TypeVar("T")

TIMEOUT_UNDER_CI = 30.0
MODES = {mode: mode for mode in ("auto", "wait", "attached", "prompt", "record", "monitor", "off")}
MODES |= dict.fromkeys(("on", "1", "true"), "auto") | dict.fromkeys(("0", "false", "no"), "off")
SECONDS = {"ms": 1e-3, "": 1.0, "s": 1.0, "sec": 1.0, "m": 60.0, "min": 60.0, "h": 3600.0}


@dataclass(frozen=True)
class Settings:
    mode: str
    timeout: float | None
    under_ci: bool
    rank: int | None
    is_rank_chosen: bool
    tags: list[str]
    #: As the protocol has it.
    against: dict[str, str] | None

    def allows(self, tag: str) -> bool:
        globs = (glob.replace("[", "[[]") for glob in self.tags)
        return not self.tags or any(fnmatchcase(tag.lower(), glob.lower()) for glob in globs)


def say(message: str) -> None:
    """A line on standard error, which may be closed."""
    with contextlib.suppress(OSError):
        os.write(2, f"tensor-tui: {message}\n".encode(errors="replace"))


class Sparing:
    """Says the first few of the lines that a loop could say without end."""

    MOST_LINES = 20

    def __init__(self, last_words: str) -> None:
        self.last_words = last_words
        self.said = itertools.count()

    def say(self, message: str) -> None:
        if (said := next(self.said)) <= self.MOST_LINES:
            say(message if said < self.MOST_LINES else self.last_words)


@functools.cache
def settings() -> Settings:
    modes = "auto, wait, attached, prompt, record, monitor or off"
    under_ci = variable("CI").lower() not in ("", "0", "false")
    timeout = parsed("TENSOR_TUI_TIMEOUT", "a time such as 30, 500ms or 5m", parse_duration)
    ranks, rank = parsed("TENSOR_TUI_RANKS", "ranks such as 0,4-7", parse_ranks), own_rank()
    return Settings(
        mode=parsed("TENSOR_TUI", modes, MODES.__getitem__) or "auto",
        timeout=TIMEOUT_UNDER_CI if timeout is None and under_ci else timeout,
        under_ci=under_ci,
        rank=rank,
        is_rank_chosen=ranks is None or any((rank or 0) in chosen for chosen in ranks),
        tags=[tag.strip() for tag in variable("TENSOR_TUI_TAGS").split(",") if tag.strip()],
        against=reference(),
    )


def reference() -> dict[str, str] | None:
    if not (path := variable("TENSOR_TUI_AGAINST")):
        return None
    against = {"reference": path, "flags": variable("TENSOR_TUI_AGAINST_FLAGS")}
    # The program's folder may have been removed.
    with contextlib.suppress(OSError):
        against["folder"] = os.getcwd()
    return against


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def parsed(name: str, expected: str, parse: Callable[[str], T]) -> T | None:
    """A value that makes no sense is reported and then ignored."""
    try:
        return parse(variable(name).lower()) if variable(name) else None
    except (LookupError, ValueError):
        say(f"{name}={variable(name)!r} is ignored: it should be {expected}")
        return None


def own_rank() -> int | None:
    names = ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"]
    # Slurm numbers the only task of a job too, and that is no rank.
    if variable("SLURM_NTASKS") not in ("", "1"):
        names.append("SLURM_PROCID")
    return next((int(variable(name)) for name in names if variable(name).isdecimal()), None)


def parse_ranks(text: str) -> list[range]:
    text = text.replace("all", f"0-{2**32}")
    terms = text.replace(" - ", "-").strip("[]").replace(",", " ").split()
    return [range(int(term.split("-")[0]), int(term.split("-")[-1]) + 1) for term in terms]


def parse_duration(text: str) -> float:
    number, unit = re.findall(r"^([\d.]+) *([a-z]*)$", text)[0]
    return min(float(number) * SECONDS[unit], 1e6)
