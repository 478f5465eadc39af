"""Folders of dumps, and their index."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import itertools
import json
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from . import _run
from ._settings import Sparing, say, settings
from ._source import Source

INDEX = "run.jsonl"
LONGEST_HEADER = 4096
#: The seconds that another process may take to move an earlier run aside. A program that uses the
#: first release holds that lock for as long as it lives.
CLAIM_PATIENCE = 3.0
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
    write_all(out, b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
    axes = range(len(source.shape))
    for index in source.indices(axes, 0, source.count):
        write_all(out, source.block(axes, index))


def write_all(out: BinaryIO, data: bytes) -> None:
    """A file with no buffer may take less than it is given."""
    rest = memoryview(data)
    while rest:
        rest = rest[out.write(rest) :]


def try_lock(file: BinaryIO, kind: int) -> bool:
    """A file system with no locks is used as if it were free."""
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


class Folder:
    """This program's run in `path`. It is in a subfolder if another program is using that, or if
    the index there is not one of ours. With `is_new` it never joins what the run has written.

    Each process of the run holds a shared lock on the index, which is how others see it in use.
    """

    def __init__(self, path: Path, is_new: bool = False) -> None:
        self.path = folder_of_this_rank(path)
        self.notes = Sparing(f"later pieces of tensors are noted only in {INDEX}")
        while not self.claim(is_new):
            self.index.close()
            self.path /= f"pid-{os.getpid()}"

    def claim(self, is_new: bool) -> bool:
        self.path.mkdir(parents=True, exist_ok=True)
        self.index = (self.path / INDEX).open("a+b", buffering=0)
        deadline = time.monotonic() + CLAIM_PATIENCE
        while time.monotonic() < deadline:
            if try_lock(self.index, fcntl.LOCK_EX):
                try:
                    self.remove_stale_parts()
                    if is_new or not self.holds_our_run():
                        self.start()
                finally:
                    # Explicitly, since a fork may have kept the descriptor.
                    try_lock(self.index, fcntl.LOCK_UN)
            elif is_new:
                return False
            if try_lock(self.index, fcntl.LOCK_SH):
                return self.holds_our_run()
            # Another process is starting a run here, which may be ours.
            time.sleep(0.005)
        return False

    def holds_our_run(self) -> bool:
        header = os.pread(self.index.fileno(), LONGEST_HEADER, 0).partition(b"\n")[0]
        return _run.is_ours(field_of(header, "run"))

    def remove_stale_parts(self) -> None:
        """A live writer holds a lock on its own."""
        for part in filter(Path.is_file, self.path.glob(".tensor-tui-*.part")):
            with contextlib.suppress(OSError), part.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                part.unlink()

    def start(self) -> None:
        """For a folder that nobody is using. It leaves another program's index as it is."""
        self.index.seek(0)
        old = self.index.readall()
        lines = old.splitlines()
        if lines and field_of(lines[0], "tensor_tui_run") != 1:
            return
        listed = (field_of(line, "file") for line in lines[1:])
        if files := [file for file in listed if isinstance(file, str)]:
            self.set_aside(old, files)
        self.index.truncate(0)
        self.append({"tensor_tui_run": 1, "run": _run.own_id})

    def set_aside(self, index: bytes, files: list[str]) -> None:
        folders = (self.path / f"previous-{number}" for number in itertools.count(1))
        previous = next(folder for folder in folders if not os.path.lexists(folder))
        previous.mkdir()
        (previous / INDEX).write_bytes(index)
        # An index can be edited, so only plain names in this folder are trusted.
        for file in files:
            if Path(file).name == file != INDEX and (self.path / file).is_file():
                (self.path / file).rename(previous / file)
        say(f"moved the dumps of an earlier run to {previous}")

    def append(self, fields: Mapping[str, object]) -> None:
        """In one write, so that the lines of several processes cannot mix. It leaves no half line
        behind on a full disk."""
        line = json.dumps(fields).encode() + b"\n"
        written = self.index.write(line)
        if written < len(line):
            if (end := self.index.tell()) == os.fstat(self.index.fileno()).st_size:
                self.index.truncate(end - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.index.name)

    def add(self, name: str, source: Source, tag: str, visit: int, renames: bool = True) -> Path:
        """Writes the file whole, and then lists it. A file name that is taken gets a suffix."""
        stem = file_safe(name, MAX_STEM_BYTES)
        stems = (stem if copy == 1 else f"{stem}-{copy}" for copy in itertools.count(1))
        path = publish(source, self.path, (f"{stem}.npy" for stem in stems))
        assert path, "there is no end to the names"
        line = {
            "name": path.stem if renames else name,
            "file": path.name,
            "tag": tag,
            "visit": visit,
            "dtype": source.dtype.name,
        }
        if source.note:
            line["note"] = source.note
            self.notes.say(f"{path.name} holds only {source.note}")
        try:
            self.append(line)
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


def forget_parent() -> None:
    """A fork has none of the threads that may have held the lock, and joins the run by itself."""
    global lock, current
    lock = threading.RLock()
    if current:
        current.index.close()
    current = None


os.register_at_fork(after_in_child=forget_parent)


def dump_next(tag: str, source: Source) -> Path:
    """Numbers the dump after the earlier ones under this tag."""
    with lock:
        counts[file_safe(tag)] += 1
        return dump_visit(tag, None, counts[file_safe(tag)], source)


def dump_visit(tag: str, name: str | None, visit: int, source: Source) -> Path:
    """One tensor of a stop. It has a name if the stop has several."""
    stem = file_safe(tag) if name is None else f"{file_safe(tag)}.{file_safe(name)}"
    with lock:
        return current_folder().add(f"{stem}_{visit}", source, tag, visit)


def current_folder() -> Folder:
    global current
    with lock:
        if not current or not (current.path / INDEX).exists():
            current = Folder(Path(os.environ.get("TENSOR_TUI_DIR", "")))
        return current


def folder_of_this_rank(folder: Path) -> Path:
    rank = settings().rank
    return folder.absolute() if rank is None else folder.absolute() / f"rank-{rank}"


def publish(source: Source, folder: Path, names: Iterable[str]) -> Path | None:
    """Writes an `.npy` file whole, under the first of `names` that is free."""
    partial = folder / f".tensor-tui-{os.urandom(6).hex()}.part"
    try:
        # With no buffer, which a fork could write a second time.
        with partial.open("xb", buffering=0) as out:
            try_lock(out, fcntl.LOCK_EX)
            write_npy(source, out)
        paths = (folder / name for name in names)
        return next((path for path in paths if is_published(partial, path)), None)
    finally:
        partial.unlink(missing_ok=True)
