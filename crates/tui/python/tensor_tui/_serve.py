"""Answering a viewer from the paused thread."""

from __future__ import annotations

import itertools
import threading
from dataclasses import asdict
from typing import Any

from . import _checks, _hub
from ._layout import Layout
from ._pause import Pause
from ._source import Source
from ._wire import Message, Viewer

MAX_READ_BYTES = 4 << 20
MAX_RANK = 64
CHUNK = 1 << 16

stop_ids = itertools.count(1)
#: The viewer's place, kept for it from one stop to the next.
memory: str | None = None


def serve(viewer: Viewer, pause: Pause) -> Message | None:
    """Returns how to go on, or None if the viewer went away without saying."""
    global memory
    with _hub.serving():
        message = lend(viewer, pause)
    if not message or message["type"] != "resume":
        return None
    memory = message.get("memory")
    return dict(message["how"])


def lend(viewer: Viewer, pause: Pause) -> Message | None:
    """Answers requests, and returns the message with which the viewer ends this stop."""
    stop, buffers = describe(pause)
    waiting = _hub.hub.waiting
    viewer.send({**stop, "waiting": waiting, "memory": memory})
    if waiting != _hub.hub.waiting:
        _hub.announce_waiting()
    try:
        while message := viewer.receive():
            is_current = message.get("stop") == stop["id"]
            if ends_a_stop(message):
                if is_current:
                    return message
            elif is_request(message):
                buffer = buffers.get(message["buffer"]) if is_current else None
                kind, fields, payload = respond(pause, buffer, message["ask"])
                viewer.send({"type": kind, "id": message["id"], **fields}, payload)
            else:
                break
    except BaseException:
        viewer.disconnect()
        raise
    viewer.disconnect()
    return None


def ends_a_stop(message: Message) -> bool:
    kind = message.get("type")
    return kind == "judged" or (kind == "resume" and is_valid(message.get("how")))


def is_valid(how: Any) -> bool:
    kind = how.get("type") if isinstance(how, dict) else None
    if kind == "to_visit":
        return are_integers(how.get("visit"))
    if kind == "until_hit":
        return isinstance(how.get("check"), str)
    if kind == "until_divergence":
        return isinstance(how.get("against"), dict)
    return kind in ("continue", "skip_tag", "skip_all", "skip_plain", "skip_conditional")


def is_request(message: Message) -> bool:
    has_numbers = are_integers(message.get("id"), message.get("buffer"))
    return message.get("type") == "request" and has_numbers and isinstance(message.get("ask"), dict)


def are_integers(*values: Any) -> bool:
    """JSON's `true` is none, though Python's is."""
    return all(type(value) is int for value in values)


def describe(pause: Pause) -> tuple[Message, dict[int, tuple[int, Source]]]:
    """Also returns each buffer, with its tensor's place in the stop."""
    buffers: dict[int, tuple[int, Source]] = {}

    def expose(place: int, source: Source | None) -> Message | None:
        if not source:
            return None
        buffers[len(buffers)] = (place, source)
        return {
            "number": len(buffers) - 1,
            "dtype": source.dtype.name,
            "byte_order": source.byte_order,
            "layout": asdict(source.layout),
            "device": source.device,
        }

    tensors = [
        {
            "name": shown.name,
            "values": expose(place, shown.values),
            "mask": expose(place, shown.mask),
            "unreadable": shown.unreadable,
            "note": shown.values and shown.values.note,
        }
        for place, shown in enumerate(pause.tensors)
    ]
    stop = {
        "type": "stop",
        "id": next(stop_ids),
        **asdict(pause.place),
        "visit": pause.visit,
        "thread": pause.place.thread or threading.current_thread().name,
        "tensors": tensors,
        "hit": pause.hit and asdict(pause.hit),
    }
    if pause.against:
        stop |= {"against": pause.against, "divergence": pause.divergence}
    if pause.check:
        stop["check"] = pause.check
    if pause.slice:
        stop["slice"] = pause.slice
    if pause.diagnosis:
        stop["diagnosis"] = asdict(pause.diagnosis)
    return stop, buffers


def respond(
    pause: Pause, buffer: tuple[int, Source] | None, ask: Message
) -> tuple[str, Message, bytes]:
    """No request may raise in the program."""
    try:
        if not buffer:
            raise ValueError("there is no such stop or buffer")
        place, source = buffer
        kind = ask.get("type")
        if kind == "read":
            layout = within(source, ask["layout"])
            if layout.count * layout.item_size > MAX_READ_BYTES:
                raise ValueError("the read is too large")
            return "reply", {}, layout.gather(source.fetch)
        if kind == "dump" and isinstance(ask.get("tag"), str):
            return "reply", {}, bytes(pause.dump(place, ask["tag"]))
        if kind == "task" and ask.get("name") == "count" and (counts := count(source, ask)):
            return "reply", {}, counts
        return "unsupported", {}, b""
    except Exception as error:
        return "failure", {"reason": str(error)}, b""


def within(source: Source, fields: Message) -> Layout:
    layout = Layout(fields["shape"], fields["strides"], fields["offset"], fields["item_size"])
    sizes = [*layout.shape, layout.offset, layout.item_size]
    is_sound = (
        isinstance(layout.shape, list)
        and isinstance(layout.strides, list)
        and len(layout.shape) == len(layout.strides) <= MAX_RANK
        and are_integers(*sizes, *layout.strides)
        and min(sizes) >= 0 < layout.item_size
    )
    if not is_sound or layout.span.start < 0 or layout.span.stop > source.count * source.dtype.size:
        raise ValueError("the layout is out of bounds")
    return layout


def count(source: Source, task: Message) -> bytes | None:
    """None for what the viewer must do itself: another dtype, a view with gaps, or an odd check."""
    layout, positions = within(source, task["layout"]), task["arguments"]["positions"]
    start, end, size = positions["start"], positions["end"], source.dtype.size
    if not (are_integers(start, end) and 0 <= start <= end <= layout.count):
        raise ValueError("the positions are out of bounds")
    first, misaligned = divmod(layout.span.start, size)
    is_own = (task["dtype"], task["byte_order"], layout.item_size) == (
        source.dtype.name,
        source.byte_order,
        size,
    )
    if not is_own or misaligned or not layout.is_gapless or source.dtype.kind == "c":
        return None
    if start == end:
        return None
    edges = [start, *range(start - start % CHUNK + CHUNK, end, CHUNK), end]
    try:
        test = _checks.parse(task["arguments"]["check"])
        counts = _checks.counts(test, source, [first + edge for edge in edges])
    except (ValueError, RuntimeError):
        return None
    return b"".join(map(varint, [len(counts), *counts]))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)
