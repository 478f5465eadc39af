"""Deciding whether to stop, and taking turns."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Union

from . import _checker, _checks, _hub, _judge, _session
from ._frameworks import source_of
from ._monitor import visits
from ._pause import Diagnosis, Hit, Pause, Place, Shown
from ._settings import say, settings

Condition = Union[str, Callable[[Any], Any]]


class Rules:
    """What the user has asked of later stops."""

    def __init__(self) -> None:
        self.lock, self.turn = threading.Lock(), threading.Lock()
        #: The thread that is paused.
        self.holder: int | None = None
        self.visits: Counter[str] = Counter()
        self.skipped: set[str] = set()
        self.complained: set[tuple[Place, str | None, str, type]] = set()
        #: Whether plain stops, and conditional ones, may happen.
        self.switches = [True, True]
        #: A tag, and how its stop was resumed.
        self.goal: tuple[str, dict[str, Any]] = ("", {})

    def against(self) -> dict[str, Any] | None:
        """The reference that decides about the next stop. It is empty once it has failed."""
        goal = self.goal[1]
        if goal.get("type") == "until_divergence":
            against: dict[str, Any] = goal["against"]
            return against
        return None if goal.get("type") in ("until_hit", "to_visit") else settings().against

    def checks_for(self, tag: str, visit: int, when: Condition | None) -> list[Condition] | None:
        """None to pass. Otherwise it stops on a hit of any, or at once if there are none."""
        (goal_tag, goal), own = self.goal, [] if when is None else [when]
        if tag in self.skipped or not self.switches[when is not None]:
            return None
        if goal.get("type") == "until_hit":
            return [*own, goal["check"]]
        if goal.get("type") == "to_visit":
            return own if (visit >= goal["visit"] if tag == goal_tag else own) else None
        return own

    def resume(self, tag: str, how: dict[str, Any]) -> None:
        if how["type"] == "until_hit":
            try:
                _checker.require(how["check"])
            except OSError as error:
                # A check that can never hit would let the program run to its end.
                say(f"going on only to the next stop, because {error}")
                how = {"type": "continue"}
        if how["type"] == "until_divergence":
            _judge.dismiss()
        self.goal, kind = (tag, how), how["type"]
        self.skipped |= {tag} if kind == "skip_tag" else set()
        self.switches[0] &= kind not in ("skip_all", "skip_plain")
        self.switches[1] &= kind not in ("skip_all", "skip_conditional")


rules = Rules()


def renew_locks() -> None:
    """A fork has none of the threads that may have held them."""
    rules.lock, rules.turn = threading.Lock(), threading.Lock()


os.register_at_fork(after_in_child=renew_locks)


def is_on(is_conditional: bool) -> bool:
    return settings().mode != "off" and settings().is_rank_chosen and rules.switches[is_conditional]


def is_holding_this_thread() -> bool:
    """What a viewer then makes it compute is not the program's own work."""
    return rules.holder == threading.get_ident()


def visit(
    place: Place,
    tensors: list[tuple[str, Any]],
    when: Condition | None,
    found: Hit | None = None,
    diagnosis: Diagnosis | None = None,
) -> None:
    """`found` is a hit of `when` that the caller has found already."""
    if not settings().allows(place.tag):
        return
    with rules.lock:
        rules.visits[place.tag] += 1
        number = rules.visits[place.tag]
    if settings().mode == "monitor":
        visits.append(place.tag, number, tensors)
        return
    conditions = rules.checks_for(place.tag, number, when)
    if conditions is None or not _session.may_stop():
        return
    shown = [show(name, tensor) for name, tensor in tensors]

    def search(conditions: list[Condition]) -> Hit | None:
        hits = (first_hit(place, condition, tensors, shown) for condition in conditions)
        return found or next(filter(None, hits), None)

    hit = search(conditions)
    if conditions and not hit and not rules.against():
        return
    with _hub.taking(rules.turn):
        # The user may have changed the rules while this thread waited.
        now = rules.checks_for(place.tag, number, when)
        if now and now != conditions:
            hit = search(now)
        if now is None:
            return
        pause = Pause(place, number, shown, hit, rules.against(), diagnosis=diagnosis)
        if pause.against and not hit:
            pause = judged(pause)
        is_plain = not now and not pause.against
        if hit or pause.divergence or is_plain:
            rules.holder = threading.get_ident()
            try:
                rules.resume(place.tag, _session.hold(pause))
            finally:
                rules.holder = None


def judged(pause: Pause) -> Pause:
    """Adds the judge's ruling. If there is no judge, stops happen as they do with no reference."""
    assert pause.against
    try:
        ruling = _judge.rule_on(pause)
    except OSError as error:
        say(f"stops are not compared with the reference: {error}")
        pause.against.clear()
        return pause
    pause.against["history"] = ruling.get("history")
    return replace(pause, divergence=ruling.get("divergence"))


def show(name: str, tensor: Any) -> Shown:
    try:
        return Shown(name, source_of(tensor))
    except Exception as error:
        return Shown(name, None, str(error))


def first_hit(
    place: Place, condition: Condition, tensors: list[tuple[str, Any]], shown: list[Shown]
) -> Hit | None:
    """Of the first tensor that has one. A check that fails never raises, and is reported once."""
    check = condition if isinstance(condition, str) else None
    if check and _checker.is_needed(check):
        try:
            return _checker.first_hit(Pause(place, 0, shown, None, check=check))
        except OSError as error:
            complain(place, check, "", error)
            return None
    for number, ((_, tensor), each) in enumerate(zip(tensors, shown)):
        try:
            tested, test = each.require(), _checks.parse(check or "positive")
            if callable(condition):
                tested = source_of(condition(tensor))
                if (tested.dtype.name, tested.shape) != ("bool", each.require().shape):
                    raise TypeError(f"`when` must give truth values of its shape, not {tested}")
                each.mask = tested
            if count := _checks.count(test, tested, 0, tested.count):
                return Hit(number, next(_checks.hits(test, tested)), count, check)
        except Exception as error:
            complain(place, check, each.name, error)
    return None


def complain(place: Place, check: str | None, tensor: str, error: Exception) -> None:
    # Not by the error's text, which may differ at each pass of a loop.
    complaint = (place, check, tensor, type(error))
    if complaint not in rules.complained:
        rules.complained.add(complaint)
        where = f'"{place.tag}" at {place.file}:{place.line}'
        say(f"{where} cannot be checked{tensor and f' in {tensor}'}: {error}")
