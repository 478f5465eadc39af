"""Folders of dumps, and their index."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import threading
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from ._settings import settings
from ._source import Source

INDEX = "run.jsonl"
HEADER = b'{"tensor_tui_run": 1}\n'
MAX_STEM_BYTES = 200


def file_safe(text: str, limit: int = 100) -> str:
    """One visible file name, whatever the text."""
    words = [word for word in re.split(r"[^\w\-.=+@,]", text) if word.strip(".")]
    return "_".join(words).lstrip(".-").encode()[:limit].decode(errors="ignore") or "tensor"


def write_npy(source: Source, out: BinaryIO) -> None:
    order = "|" if source.dtype.size == 1 else {"little": "<", "big": ">"}[source.byte_order]
    descr = f"{order}{source.dtype.kind}{source.dtype.size}"
    header = repr({"descr": descr, "fortran_order": False, "shape": tuple(source.shape)})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    out.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
    axes = range(len(source.shape))
    for index in source.indices(axes, 0, source.count):
        out.write(source.block(axes, index))


class Folder:
    """A new run in `path`, or below it if its index is in use or is not ours.

    The index stays locked while it is open, which is how another process sees it in use.
    """

    def __init__(self, path: Path) -> None:
        rank = settings().rank
        self.path = path.absolute() if rank is None else path.absolute() / f"rank-{rank}"
        self.pid = os.getpid()
        while not self.claim():
            self.index.close()
            self.path /= f"pid-{self.pid}"

    def claim(self) -> bool:
        self.path.mkdir(parents=True, exist_ok=True)
        self.index = (self.path / INDEX).open("a+b", buffering=0)
        try:
            fcntl.flock(self.index, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # A file system with no locks is used as if it were free.
        self.index.seek(0)
        old = self.index.readall()
        lines = [
            field_of(line, "file" if nth else "tensor_tui_run")
            for nth, line in enumerate(old.splitlines())
        ]
        if lines and lines[0] != 1:
            return False
        if files := [file for file in lines[1:] if isinstance(file, str)]:
            self.set_aside(old, files)
        self.index.truncate(0)
        self.append(HEADER)
        return True

    def set_aside(self, index: bytes, files: list[str]) -> None:
        folders = (self.path / f"previous-{number}" for number in itertools.count(1))
        previous = next(folder for folder in folders if not os.path.lexists(folder))
        previous.mkdir()
        (previous / INDEX).write_bytes(index)
        # An index can be edited, so only plain names in this folder are trusted.
        for file in files:
            if Path(file).name == file != INDEX and (self.path / file).is_file():
                (self.path / file).rename(previous / file)

    def append(self, line: bytes) -> None:
        """Leaves no half line behind on a full disk."""
        length = self.index.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self.index.write(line) :]
        except OSError:
            self.index.truncate(length)
            raise

    def add(self, name: str, source: Source, tag: str, visit: int, renames: bool = True) -> Path:
        """Writes the file whole, and then lists it. A file name that is taken gets a suffix."""
        stem, partial = file_safe(name, MAX_STEM_BYTES), self.path / f".tensor-tui-{self.pid}.part"
        stems = (stem if copy == 1 else f"{stem}-{copy}" for copy in itertools.count(1))
        try:
            with partial.open("wb") as out:
                write_npy(source, out)
            path = next(
                path for stem in stems if is_published(partial, path := self.path / f"{stem}.npy")
            )
        finally:
            partial.unlink(missing_ok=True)
        line = {
            "name": path.stem if renames else name,
            "file": path.name,
            "tag": tag,
            "visit": visit,
            "dtype": source.dtype.name,
        }
        try:
            self.append(json.dumps(line).encode() + b"\n")
        except OSError:
            path.unlink()
            raise
        return path


def field_of(line: bytes, key: str) -> object:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return json.loads(line)[key]
    return None


def is_published(partial: Path, path: Path) -> bool:
    """It never replaces a file."""
    try:
        os.link(partial, path)
    except FileExistsError:
        return False
    except OSError:
        # Some file systems have no links.
        if os.path.lexists(path):
            return False
        partial.rename(path)
    return True


#: Held while a file is written, so that the index is in the order of execution.
lock = threading.RLock()
counts: Counter[str] = Counter()
current: Folder | None = None


def dump_next(tag: str, source: Source) -> Path:
    """Numbers the dump after the earlier ones under this tag."""
    with lock:
        counts[file_safe(tag)] += 1
        return dump_visit(tag, None, counts[file_safe(tag)], source)


def dump_visit(tag: str, name: str | None, visit: int, source: Source) -> Path:
    """One tensor of a stop. It has a name if the stop has several."""
    global current
    stem = file_safe(tag) if name is None else f"{file_safe(tag)}.{file_safe(name)}"
    with lock:
        if not current or current.pid != os.getpid() or not (current.path / INDEX).exists():
            current = Folder(Path(os.environ.get("TENSOR_TUI_DIR", "")))
        return current.add(f"{stem}_{visit}", source, tag, visit)
