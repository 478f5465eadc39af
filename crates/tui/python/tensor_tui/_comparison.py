"""Two sides in a temporary folder, for the binary to judge. Nothing is judged in Python."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import termios
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _terminal
from ._dumps import INDEX, write_npy
from ._sides import Side
from ._source import Source

WANT = "want"
GOT = "got"
VALID = "valid.npy"
#: The statuses of `tensor-tui diff` that come with a verdict on everything it was given.
JUDGED = (0, 1)
REFUSED = 2


@dataclass(frozen=True)
class Options:
    rtol: float | None = None
    atol: float | None = None
    align: bool = False
    noise: str | None = None
    valid: Source | None = None

    def flags(self) -> list[str]:
        """All but the mask's, which needs a file."""
        tolerances = {"--rtol": self.rtol, "--atol": self.atol}
        flags = [
            f"{flag}={float(value)!r}" for flag, value in tolerances.items() if value is not None
        ]
        if self.align:
            flags.append("--align")
        if self.noise is not None:
            flags.append("--noise=" + str(self.noise).removeprefix("torch."))
        return flags


class Comparison:
    """It holds copies, so the tensors may change afterwards. The folder lives as long as it."""

    def __init__(self, want: Side, got: Side, options: Options) -> None:
        self.binary = required_binary()
        self.option_flags = options.flags()
        self.has_mask = options.valid is not None
        self.folder = Path(tempfile.mkdtemp(prefix="tensor-tui-diff-")).absolute()
        self.remove = weakref.finalize(self, remove_folder, self.folder, os.getpid())
        try:
            write_side(want, self.folder / WANT)
            write_side(got, self.folder / GOT)
            if options.valid is not None:
                write_file(options.valid, self.folder / VALID)
        except BaseException:
            self.remove()
            raise

    def __enter__(self) -> Comparison:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def flags(self, folder: Path) -> list[str]:
        return self.option_flags + (["--valid", str(folder / VALID)] if self.has_mask else [])

    def findings(self) -> dict[str, Any]:
        findings: dict[str, Any] = json.loads(self.run_diff("--json"))
        return findings

    def text(self) -> str:
        """Without the command that opens the explorer, whose paths are ours alone."""
        lines = self.run_diff("--color=never").rstrip().split("\n")
        if lines[-1].lstrip().startswith(f"tensor-tui {GOT} "):
            lines.pop()
        return "\n".join(lines).rstrip()

    def run_diff(self, output_flag: str) -> str:
        """In the folder, so that no message holds its path."""
        flags = [output_flag, *self.flags(Path())]
        done = run("diff", WANT, GOT, *flags, binary=self.binary, folder=self.folder)
        if done.returncode in JUDGED:
            return done.stdout
        # What follows an empty line is advice on the command line.
        reason = done.stderr.strip().split("\n\n")[0].removeprefix("tensor-tui: ")
        if done.returncode == REFUSED:
            raise ValueError(f"they could not be compared: {reason}")
        raise RuntimeError(f"tensor-tui diff ended with status {done.returncode}: {reason}")

    def explore(self) -> None:
        """In the program's own folder, which is where an export belongs."""
        sides = [str(self.folder / GOT), "--against", str(self.folder / WANT)]
        command = [self.binary, *sides, *self.flags(self.folder)]
        with _terminal.claimed() as tty:
            if tty is None:
                raise RuntimeError("there is no terminal to explore on; print the report instead")
            modes = termios.tcgetattr(tty)
            with _terminal.held_output():
                status = subprocess.run(command, stdin=tty, stdout=tty, stderr=tty).returncode
                if status < 0:
                    os.write(tty, _terminal.RESET)
                    termios.tcsetattr(tty, termios.TCSANOW, modes)


def run(
    *arguments: str | os.PathLike[str], binary: str | None = None, folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [binary or required_binary(), *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def required_binary() -> str:
    binary = _terminal.find_binary()
    if binary is None:
        raise FileNotFoundError(
            "this needs the tensor-tui binary, which is neither beside Python nor on the PATH"
        )
    return os.path.abspath(binary)


def write_side(side: Side, folder: Path) -> None:
    """The index has no tags or visits, so that the tensors pair by name and keep their order."""
    folder.mkdir()
    with (folder / INDEX).open("w") as index:
        for number, (name, source) in enumerate(side.items()):
            file = f"{number}.npy"
            write_file(source, folder / file)
            line = {"name": name, "file": file, "dtype": source.dtype.name}
            if source.note:
                line["note"] = source.note
            print(json.dumps(line), file=index)


def write_file(source: Source, path: Path) -> None:
    # With no buffer, which a fork could write a second time.
    with path.open("wb", buffering=0) as out:
        write_npy(source, out)


def remove_folder(folder: Path, owner: int) -> None:
    """A fork that ends must leave its parent's folder alone."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
