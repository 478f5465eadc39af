"""`python -m tensor_tui`: running a program under a watch."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import functools
import multiprocessing
import os
import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._settings import say, settings
from . import report
from .finding import printable
from .lines import Line, Owner, owner_of
from .watchers import Watch, coverage
from .watching import watching

USAGE = "python -m tensor_tui [--report FILE] [--ignore FILE:LINE] (script.py | -m module) ARG..."
MOST_CONTAINED_LISTED = 3


@dataclass
class Options:
    report: str | None
    ignored: list[Line]
    has_children: bool = False

    def note_child(self) -> None:
        self.has_children = True

    def watch(self) -> Watch:
        if self.report is None:
            return Watch(ignored=self.ignored)
        return Watch(ignored=self.ignored, on_finding=functools.partial(report.add, self.report))

    def __reduce__(self) -> Any:
        """`multiprocessing` pickles it for each process that it spawns, which then watches too."""
        self.note_child()
        return watch_this_child, (self.report, self.ignored)


def watch_this_child(report_path: str | None, ignored: list[Line]) -> Options:
    options, stack = Options(report_path, ignored), contextlib.ExitStack()
    stack.enter_context(watching(options.watch()))
    atexit.register(stack.close)
    return options


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tensor_tui",
        usage=USAGE,
        description="Runs a Python program, and names the line that made a NaN or Inf.",
        allow_abbrev=False,
    )
    parser.add_argument("--report", metavar="FILE", help="also write the findings as JSON")
    parser.add_argument(
        "--ignore",
        metavar="FILE:LINE",
        type=ignored_line,
        action="append",
        default=[],
        help="report nothing that this line makes; may be repeated",
    )
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    parser.add_argument("script", nargs=argparse.REMAINDER, help="the script, and its arguments")
    return parser


def ignored_line(text: str) -> Line:
    file, _, number = text.strip().rpartition(":")
    if not file or not number.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not like train.py:12")
    path = os.path.expanduser(file)
    return Line(
        os.path.abspath(path) if os.path.exists(path) else os.path.normpath(path), int(number)
    )


def main(arguments: Sequence[str]) -> None:
    """The exit status is the program's own."""
    parsed = parser().parse_args(arguments)
    is_module = parsed.module is not None
    # A `--` ends what `-m` takes, and the rest is left for `script`.
    command = [*parsed.module, *parsed.script] if is_module else parsed.script
    if command[:1] == ["--"]:
        command = command[1:]
    if not command:
        parser().error("name a script, or a module after -m")
    if not is_module and not os.path.exists(command[0]):
        parser().error(f"{command[0]}: no such file")
    options = Options(parsed.report and os.path.abspath(parsed.report), parsed.ignore)
    try:
        if options.report:
            report.begin(options.report)
    except (OSError, ValueError) as error:
        parser().error(str(error))
    # A new process inherits this table, and there is no public way to add to it.
    multiprocessing.current_process()._config["tensor_tui"] = options  # type: ignore[attr-defined]
    os.register_at_fork(after_in_parent=options.note_child)
    watch, pid = options.watch(), os.getpid()
    try:
        with watching(watch):
            # The program's variables must still be there when the watch looks for leftovers.
            _variables = run(command, is_module)
    except Exception as error:
        show_traceback(error)
        sys.exit(1)
    finally:
        if os.getpid() == pid:
            sum_up(watch, options.has_children)


def run(command: list[str], is_module: bool) -> object:
    sys.argv = command
    if is_module:
        return runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    script = os.path.abspath(command[0])
    # Python has put the current folder first for us, unless it was told not to.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    return runpy.run_path(script, run_name="__main__")


def show_traceback(error: Exception) -> None:
    """As Python would, without the frames that started the program."""
    trace = error.__traceback__
    while trace and owner_of(trace.tb_frame.f_code.co_filename) is Owner.PLATFORM:
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)


def sum_up(watch: Watch, has_children: bool) -> None:
    """It repeats the findings, which a long log or pytest's capture may have hidden."""
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()
    count = len(watch.findings)
    if count:
        lines = [f"{count} finding{'s' * (count > 1)}"]
        lines += [f"{Line(each.file, each.line)}: {each.cause}" for each in watch.findings]
    else:
        lines = [all_clear()]
        if watch.ignored:
            lines[0] += f", apart from any made at {', '.join(map(str, watch.ignored))}"
        contained = list(coverage.contained.items())[:MOST_CONTAINED_LISTED]
        lines += [
            f"{name} at {at.user} made some, which were dropped or absorbed"
            for at, name in contained
        ]
    if settings().rank is not None:
        lines[0] += f" (rank {settings().rank})"
    if has_children:
        lines.append("this does not count child processes, whose findings are printed as they come")
    if "jax" in sys.modules:
        lines.append('JAX is not watched: use tt.breakpoint(x, when="abnormal") there')
    if count == 0:
        lines += coverage.gaps
    say(printable("\n  ".join(lines)))


def all_clear() -> str:
    if coverage.operations:
        text = f"no NaN or Inf escaped from {coverage.operations:,} PyTorch operations"
    elif coverage.has_numpy:
        text = "NumPy raised no floating-point error"
    else:
        text = "nothing was watched: no PyTorch or NumPy ran"
    return f"{text} in this process"
