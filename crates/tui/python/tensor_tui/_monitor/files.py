"""A monitor's two files, which only ever grow. `docs/training.md` gives their format."""

from __future__ import annotations

import contextlib
import fcntl
import json
import math
import os
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from .._dumps import field_of, file_safe, folder_of_this_rank, publish, try_lock, write_all
from .._source import Source

INDEX, RECORDS = "monitor.jsonl", "monitor.bin"
HEADER = {"tensor_tui_monitor": 1}
RECORD = struct.Struct("<IIffI")
LARGEST_FLOAT, LARGEST_COUNT = 3.4028234e38, 2**32 - 1
#: What was logged for a step may follow the next one's records, so the last few are looked at.
LAST_RECORDS = 4096


class Series(NamedTuple):
    kind: str
    name: str


class Figures(NamedTuple):
    #: The largest finite magnitude, or NaN or +Inf if there is one. For a logged number, itself.
    largest: float
    rms: float
    non_finite: int


class Files:
    """This rank's files in `folder`, or in a subfolder if another process is writing there."""

    def __init__(self, folder: Path) -> None:
        self.path = folder_of_this_rank(folder)
        while not self.claim():
            self.index.close()
            self.path /= f"pid-{os.getpid()}"
        self.records = (self.path / RECORDS).open("a+b", buffering=0)
        self.numbers: dict[Series, int] = {}
        #: The bytes of the batches that are kept here.
        self.kept_bytes = sum(path.stat().st_size for path in self.path.glob("batch-*.npy"))
        #: One more than the last step that the files hold.
        self.next_step = 0
        self.take_up()

    def claim(self) -> bool:
        self.path.mkdir(parents=True, exist_ok=True)
        self.index = (self.path / INDEX).open("a+b", buffering=0)
        return try_lock(self.index, fcntl.LOCK_EX)

    def take_up(self) -> None:
        """Reads what an earlier job wrote. Only what it left unfinished is cut."""
        self.index.seek(0)
        text = self.index.readall()
        lines = text[: text.rfind(b"\n") + 1].splitlines(keepends=True)
        size = os.fstat(self.records.fileno()).st_size
        is_ours = field_of(lines[0], "tensor_tui_monitor") == 1 if lines else size == 0
        if not is_ours or not (lines or json.dumps(HEADER).encode().startswith(text)):
            raise OSError(f"{self.path / INDEX} is not a monitor's file of this version")
        self.index.truncate(sum(map(len, lines)))
        self.count = size // RECORD.size
        self.records.truncate(self.count * RECORD.size)
        if not lines:
            self.append_line(HEADER)
        first = max(0, self.count - LAST_RECORDS)
        for line in map(json.loads, lines):
            if "series" in line:
                self.numbers[Series(line["kind"], line["name"])] = line["series"]
            elif "start" in line:
                self.next_step, first = line["start"], max(first, line["record"])
        last = os.pread(self.records.fileno(), LAST_RECORDS * RECORD.size, first * RECORD.size)
        self.next_step = max(
            [self.next_step, *(record[0] + 1 for record in RECORD.iter_unpack(last))]
        )

    def append_line(self, fields: Mapping[str, object]) -> None:
        write_all(self.index, json.dumps(fields).encode() + b"\n")

    def start(self, step: int) -> None:
        """What earlier jobs wrote of this step and later ones no longer counts."""
        self.append_line({"start": step, "record": self.count})

    def append(self, step: int, measured: Iterable[tuple[Series, Figures]]) -> None:
        records = []
        for series, (largest, rms, non_finite) in measured:
            count = min(non_finite, LARGEST_COUNT)
            records.append(
                RECORD.pack(step, self.number_of(series), narrow(largest), narrow(rms), count)
            )
        write_all(self.records, b"".join(records))
        self.count += len(records)

    def number_of(self, series: Series) -> int:
        if series not in self.numbers:
            self.append_line(
                {"series": len(self.numbers), "kind": series.kind, "name": series.name}
            )
            self.numbers[series] = len(self.numbers)
        return self.numbers[series]

    def keep(self, step: int, name: str, source: Source) -> None:
        """Writes one tensor of a batch whole, and then lists it."""
        stem = f"batch-{step}.{file_safe(name)}"
        # A job that was resumed from an earlier step may come by this one again.
        names = (f"{stem}{'-again' * nth}.npy" for nth in range(16))
        if path := publish(source, self.path, names):
            self.append_line({"batch": step, "name": name, "file": path.name})

    def close(self) -> None:
        # Explicitly, since a fork may have kept the descriptor.
        with contextlib.suppress(OSError, ValueError):
            fcntl.flock(self.index, fcntl.LOCK_UN)
        self.index.close()
        self.records.close()


def narrow(value: float) -> float:
    """A finite value stays finite as float32."""
    return max(-LARGEST_FLOAT, min(value, LARGEST_FLOAT)) if math.isfinite(value) else value
