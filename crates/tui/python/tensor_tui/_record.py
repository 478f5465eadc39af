from __future__ import annotations

import contextlib
import functools
import os
import sys
import weakref
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ._block import block
from ._checkpoints import enclosing_checkpoints
from ._compiled import (
    chosen_modules,
    eager,
    has_compiled_parts,
    plain_modules,
    unwrapped,
)
from ._dumps import Folder
from ._frameworks import source_of
from ._locks import ProcessLock
from ._modules import tensors_in
from ._settings import say
from ._uncopied import uncopied


@block
def record(
    model: Any,
    folder: str | os.PathLike[str],
    *,
    names: str | Sequence[str] = "*",
    inputs: bool = False,
    gradients: bool = False,
    max_bytes: int | None = 16 << 30,
) -> Iterator[Path]:
    """Writes the output of every module of a PyTorch model, in the order of execution.

    `names` are globs of the modules to record. With `inputs`, their arguments are written too, as
    `name.input`, and the model's as `input`. With `gradients`, so is the gradient of each output,
    as `name.grad`. Recording ends, with a message, before it exceeds `max_bytes`. A compiled model
    runs eagerly inside the block. Gives the folder that is written to.
    """
    if not isinstance(max_bytes, (int, float, type(None))):
        raise TypeError(f"max_bytes must be a number or None, not {max_bytes!r}")
    modules = plain_modules(model)
    chosen = {name for name, _ in chosen_modules(model, names)}
    if has_compiled_parts(model):
        say("the model is recorded uncompiled, so a fault of the compiler will not show")
    recorder = Recorder(Folder(Path(folder), is_new=True), gradients, max_bytes)
    taken = {name for name, _ in modules}
    with contextlib.ExitStack() as stack:
        stack.callback(recorder.close)
        stack.enter_context(eager())
        for name, module in modules:
            is_model = module is unwrapped(model)
            if inputs and (is_model or name in chosen):
                prefix = unlike(taken, "input" if is_model else f"{name}.input")
                before = functools.partial(recorder.before, prefix)
                stack.enter_context(
                    uncopied(module.register_forward_pre_hook(before, with_kwargs=True))
                )
            if name in chosen:
                after = functools.partial(recorder.after, name)
                stack.enter_context(uncopied(module.register_forward_hook(after)))
        yield recorder.folder.path


def unlike(taken: set[str], name: str) -> str:
    """A module that is itself called `input` keeps its name, so that it pairs with a run that has
    no inputs."""
    while name in taken:
        name += "_"
    return name


class Label(NamedTuple):
    tag: str
    visit: int

    def __str__(self) -> str:
        return self.tag if self.visit == 1 else f"{self.tag}#{self.visit}"


Labelled = list[tuple[Label, Any]]
#: For each module, the labels of the outputs of each of its calls, the next to be recomputed first.
Calls = defaultdict[str, deque[list[Label]]]


class Recorder:
    def __init__(self, folder: Folder, gradients: bool, max_bytes: int | None) -> None:
        self.folder, self.gradients, self.max_bytes = folder, gradients, max_bytes
        self.lock = ProcessLock()
        self.visits: Counter[str] = Counter()
        self.calls: Counter[str] = Counter()
        #: The calls that each reentrant checkpoint will recompute.
        self.deferred: weakref.WeakKeyDictionary[Any, Calls] = weakref.WeakKeyDictionary()
        self.written = 0

    def before(self, prefix: str, module: Any, args: Any, kwargs: Any) -> None:
        if self.folder.index.closed or enclosing_checkpoints().is_recomputing:
            return
        with self.lock.own():
            self.calls[prefix] += 1
            call = self.calls[prefix]
        for tag, tensor in [*tensors_in(args, prefix), *tensors_in(kwargs, prefix)]:
            # An argument that earlier calls lacked, such as a cache, still has its call's number.
            self.write(self.next_label(tag, least_visit=call), tensor)

    def after(self, name: str, module: Any, args: Any, output: Any) -> None:
        if self.folder.index.closed:
            return
        checkpoints = enclosing_checkpoints()
        if checkpoints.is_recomputing:
            outputs = self.recomputed_outputs(checkpoints.recomputed, name, output)
        else:
            outputs = [(self.next_label(tag), tensor) for tag, tensor in tensors_in(output, name)]
            for label, tensor in outputs:
                self.write(label, tensor)
        if self.gradients:
            self.await_gradients(checkpoints.deferring, name, outputs)

    def next_label(self, tag: str, least_visit: int = 1) -> Label:
        with self.lock.own():
            self.visits[tag] = max(self.visits[tag] + 1, least_visit)
            return Label(tag, self.visits[tag])

    def await_gradients(self, deferring: list[Any], name: str, outputs: Labelled) -> None:
        for context in deferring:
            calls = self.deferred.setdefault(context, defaultdict(deque))
            calls[name].append([label for label, _ in outputs])
        if deferring:
            return
        for label, tensor in outputs:
            if tensor.requires_grad:
                gradient = Label(f"{label.tag}.grad", label.visit)
                tensor.register_hook(functools.partial(self.write, gradient))

    def recomputed_outputs(self, context: Any, name: str, output: Any) -> Labelled:
        """Under the labels of the call that is repeated. Empty if they will get no gradients."""
        if context not in self.deferred or not (calls := self.deferred[context][name]):
            return []
        labels = calls[0]
        # A graph that is retained is recomputed again, from its first call.
        calls.rotate(-1)
        return list(zip(labels, (tensor for _, tensor in tensors_in(output, name))))

    def write(self, label: Label, tensor: Any) -> None:
        with self.lock.own(), outside_dispatch_modes():
            if self.folder.index.closed or tensor is None:
                return
            try:
                source = source_of(tensor)
            except TypeError as error:
                say(f"{label} was not recorded: {error}")
                return
            self.written += source.count * source.dtype.size
            if self.max_bytes is not None and self.written > self.max_bytes:
                say(f"recording ends before {label}, which would exceed max_bytes={self.max_bytes}")
                self.close()
            else:
                self.folder.add(str(label), source, label.tag, label.visit, renames=False)

    def close(self) -> None:
        self.folder.index.close()


def outside_dispatch_modes() -> Any:
    """A selective checkpoint replays operations by their number, so it must not see our copies."""
    torch = sys.modules["torch"]
    if not torch._C._len_torch_dispatch_stack():
        return contextlib.nullcontext()
    return torch.utils._python_dispatch._disable_current_modes()
