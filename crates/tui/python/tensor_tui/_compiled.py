"""Reaching the modules inside a model that `torch.compile` has wrapped."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from ._modules import named_modules
from ._patching import Shared, intercepted, once_imported

#: The attribute under which a wrapper holds the module that was compiled.
WRAPPED = "_orig_mod"
#: The function by which each call of compiled code applies the stance.
CHOOSER = "_callback_from_stance"


def unwrapped(model: Any) -> Any:
    while WRAPPED in getattr(model, "_modules", ()):
        model = getattr(model, WRAPPED)
    return model


def has_compiled_parts(model: Any) -> bool:
    """`module.compile()` adds no wrapper, and leaves only a private attribute."""
    return any(
        unwrapped(module) is not module or getattr(module, "_compiled_call_impl", None)
        for module in model.modules()
    )


def plain_name(name: str) -> str:
    return ".".join(part for part in name.split(".") if part != WRAPPED)


def plain_modules(model: Any) -> list[tuple[str, Any]]:
    """The modules and names that the model would have if no part of it were compiled."""
    return [
        (plain_name(name), module)
        for name, module in named_modules(unwrapped(model))
        if unwrapped(module) is module
    ]


def chosen_modules(model: Any, names: str | Iterable[str]) -> list[tuple[str, Any]]:
    """Those of `plain_modules` whose names match one of some globs."""
    globs = [plain_name(glob) for glob in ([names] if isinstance(names, str) else names)]
    chosen = [
        pair for pair in plain_modules(model) if any(fnmatchcase(pair[0], glob) for glob in globs)
    ]
    if not chosen:
        raise ValueError(f"no module's name matches {names!r}")
    return chosen


@contextlib.contextmanager
def eager_stance() -> Iterator[list[Callable[[], None]]]:
    """Gives the list of functions to call whenever compiled code is run uncompiled."""
    listeners: list[Callable[[], None]] = []

    def choose_compiler(by_stance: Callable[[Any], Any], compiler: Any) -> Any:
        # `torch.cond` and its like use the compiler only to capture their branches, and their
        # backward pass fails without that.
        higher_order = sys.modules.get("torch._higher_order_ops.utils")
        if getattr(higher_order, "_in_hop_compile", bool)():
            return compiler
        # Code that is only shielded from the compiler comes here with none.
        for listener in list(listeners) if compiler else ():
            listener()
        return by_stance(compiler)

    def set_stance() -> None:
        dynamo = sys.modules["torch._dynamo"]
        if hasattr(dynamo, "set_stance"):
            stack.enter_context(dynamo.set_stance("force_eager"))
        # Nothing public tells when a stance has had an effect.
        if hasattr(dynamo.eval_frame, CHOOSER):
            stack.enter_context(intercepted(dynamo.eval_frame, CHOOSER, choose_compiler))

    with contextlib.ExitStack() as stack:
        stack.enter_context(once_imported("torch._dynamo", set_stance))
        yield listeners


shared_stance = Shared(eager_stance)


@contextlib.contextmanager
def eager(on_compiled_code: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Runs compiled code as it was written, since it never calls a hook that is added later."""
    with shared_stance.held() as listeners:
        listeners.append(on_compiled_code)
        try:
            yield
        finally:
            listeners.remove(on_compiled_code)
