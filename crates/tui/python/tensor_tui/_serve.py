"""Answering a viewer from the paused thread."""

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
    stop, buffers = describe(pause)
    with _hub.serving() as waiting:
        viewer.send({**stop, "waiting": waiting, "memory": memory})
        if waiting != _hub.hub.waiting:
            _hub.announce_waiting()
        try:
            while message := viewer.receive():
                is_current = message.get("stop") == stop["id"]
                match message:
                    case {"type": "resume", "how": how} if is_valid(how):
                        if is_current:
                            memory = message.get("memory")
                            return dict(how)
                    case {"type": "request", "id": int(), "buffer": int(number), "ask": dict(ask)}:
                        buffer = buffers.get(number) if is_current else None
                        kind, fields, payload = respond(pause, buffer, ask)
                        viewer.send({"type": kind, "id": message["id"], **fields}, payload)
                    case _:
                        break
        except BaseException:
            viewer.disconnect()
            raise
    viewer.disconnect()
    return None


def is_valid(how: Any) -> bool:
    match how:
        case {"type": "to_visit", "visit": int()} | {"type": "until_hit", "check": str()}:
            return True
        case {"type": "continue" | "skip_tag" | "skip_all" | "skip_plain" | "skip_conditional"}:
            return True
    return False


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
    return stop, buffers


def respond(
    pause: Pause, buffer: tuple[int, Source] | None, ask: Message
) -> tuple[str, Message, bytes]:
    """No request may raise in the program."""
    try:
        if not buffer:
            raise ValueError("there is no such stop or buffer")
        place, source = buffer
        match ask:
            case {"type": "read", "layout": fields}:
                layout = within(source, fields)
                if layout.count * layout.item_size > MAX_READ_BYTES:
                    raise ValueError("the read is too large")
                return "reply", {}, layout.gather(source.fetch)
            case {"type": "dump", "tag": str(tag)}:
                return "reply", {}, bytes(pause.dump(place, tag))
            case {"type": "task", "name": "count"} if counts := count(source, ask):
                return "reply", {}, counts
        return "unsupported", {}, b""
    except Exception as error:
        return "failure", {"reason": str(error)}, b""


def within(source: Source, fields: Message) -> Layout:
    layout = Layout(fields["shape"], fields["strides"], fields["offset"], fields["item_size"])
    is_sound = len(layout.shape) <= MAX_RANK and min([*layout.shape, layout.item_size - 1]) >= 0
    if not is_sound or layout.span.start < 0 or layout.span.stop > source.count * source.dtype.size:
        raise ValueError("the layout is out of bounds")
    return layout


def count(source: Source, task: Message) -> bytes | None:
    """None for what the viewer must do itself: another dtype, a view with gaps, or an odd check."""
    layout, positions = within(source, task["layout"]), task["arguments"]["positions"]
    start, end, size = positions["start"], positions["end"], source.dtype.size
    if not 0 <= start <= end <= layout.count:
        raise ValueError("the positions are out of bounds")
    first, misaligned = divmod(layout.span.start, size)
    is_own = (task["dtype"], task["byte_order"], layout.item_size) == (
        source.dtype.name,
        source.byte_order,
        size,
    )
    if not is_own or misaligned or not layout.is_gapless or source.dtype.kind == "c":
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
