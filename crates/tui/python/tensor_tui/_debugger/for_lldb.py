"""Loaded by lldb."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import Any

import lldb

from .._pause import Place
from .arguments import USAGE
from .command import explore, summary
from .recover import TENSOR_TYPES
from .runs import MAX_RANK
from .value import OPTIMISED_OUT, Element, Unusable, Value


def plain(kind: Any) -> Any:
    return kind.GetCanonicalType().GetUnqualifiedType()


def element_of(kind: Any) -> Element:
    kind, flags = plain(kind), plain(kind).GetTypeFlags()
    if kind.GetBasicType() == lldb.eBasicTypeBool:
        name = "bool"
    elif flags & lldb.eTypeIsComplex:
        name = "complex"
    elif flags & lldb.eTypeIsFloat:
        name = "float"
    elif flags & lldb.eTypeIsInteger:
        name = "signed" if flags & lldb.eTypeIsSigned else "unsigned"
    else:
        name = "other"
    return Element(kind.GetName(), kind.GetByteSize(), name)


def last_name(path: str) -> str:
    """`Inline`, of `Repr<usize>::Inline<unsigned long>:32`."""
    while (shorter := re.sub("<[^<>]*>", "", path)) != path:
        path = shorter
    return path.rpartition("::")[2].partition(":")[0]


class LldbValue(Value):
    def __init__(self, value: Any) -> None:
        self.value = value.GetNonSyntheticValue()
        self.type = plain(self.value.GetType())

    def type_name(self) -> str:
        return str(self.type.GetName())

    def children(self) -> dict[str, Value]:
        if self.pointee():
            return {}
        found = map(
            self.present().GetChildAtIndex, range(min(self.value.GetNumChildren(), MAX_RANK))
        )
        return {child.GetName() or str(nth): LldbValue(child) for nth, child in enumerate(found)}

    def variant(self) -> tuple[str, Value]:
        if "$variants$" not in self.children():
            raise Unusable("this lldb cannot read Rust's enums; use lldb 19 or later")
        variants = self.at("$variants$").children()
        tags = [
            each.at("$discr$").integer()
            for each in variants.values()
            if "$discr$" in each.children()
        ]
        # A name may have only the low 32 bits of its tag. The one with no number is the default.
        numbered = [f"$variant${tag % 2**bits}" for tag in tags[:1] for bits in (64, 32)]
        for name in (*numbered, "$variant$"):
            if name in variants:
                value = variants[name].at("value")
                return last_name(value.type_name()), value
        raise Unusable("its tag makes no sense, so it may not have been set yet")

    def present(self) -> Any:
        if self.value.GetError().Fail():
            cause = self.value.GetError().GetCString() or ""
            is_gone = re.search("optimi|not available|DW_OP_", cause)
            raise Unusable(OPTIMISED_OUT if is_gone else cause.strip())
        return self.value

    def integer(self) -> int:
        return int(self.present().GetValueAsUnsigned())

    def number(self) -> int:
        if self.type.IsReferenceType():
            return self.target().number()
        is_enum = self.type.GetTypeClass() == lldb.eTypeClassEnumeration
        if element_of(self.type).kind not in ("signed", "unsigned") and not is_enum:
            raise Unusable(f"a {self.type_name()} is no integer")
        return int(self.present().GetValueAsSigned())

    def pointee(self) -> Element | None:
        if self.type.IsReferenceType():
            return element_of(self.type.GetDereferencedType())
        return element_of(self.type.GetPointeeType()) if self.type.IsPointerType() else None

    def target(self) -> Value:
        return LldbValue(self.present().Dereference())

    def array(self) -> tuple[int, list[int], Element] | None:
        kind, shape = self.type, []
        while kind.IsArrayType():
            inner = plain(kind.GetArrayElementType())
            shape.append(kind.GetByteSize() // max(1, inner.GetByteSize()))
            kind = inner
        return (self.present().GetLoadAddress(), shape, element_of(kind)) if shape else None

    def type_argument(self) -> Element:
        kind = self.type.GetTemplateArgumentType(0)
        if kind.IsValid():
            return element_of(kind)
        name = self.type_name().partition("<")[2].partition(",")[0]
        return element_of(self.value.GetTarget().FindFirstType(name))

    def read(self, address: int, size: int) -> bytes:
        process, error = self.value.GetProcess(), lldb.SBError()
        if size > LARGE_READ and is_local(process):
            with (
                contextlib.suppress(OSError, OverflowError),
                open(f"/proc/{process.GetProcessID()}/mem", "rb", buffering=0) as memory,
            ):
                memory.seek(address)
                if len(raw := memory.read(size)) == size:
                    return raw
        raw = process.ReadMemory(address % 2**64, size, error)
        if error.Fail() or len(raw) != size:
            raise Unusable(f"cannot read the memory at {address:#x}")
        return bytes(raw)


#: lldb reads memory slowly, so more than this comes straight from the process where it can.
LARGE_READ = 1 << 16


def is_local(process: Any) -> bool:
    """Whether its parent is a server that this lldb started, so that its pid is this machine's."""
    if sys.platform != "linux" or process.GetPluginName() != "gdb-remote":
        return False
    with contextlib.suppress(OSError, ValueError):
        return parent_of(parent_of(process.GetProcessID())) == os.getpid()
    return False


def parent_of(pid: int) -> int:
    with open(f"/proc/{pid}/stat") as stat:
        text = stat.read()
    return int(text.rpartition(")")[2].split()[1])


def summarise(value: Any, _: Any) -> str:
    return summary(LldbValue(value))


def tensor(debugger: Any, line: str, context: Any, result: Any, _: Any) -> None:
    frame = context.GetFrame()

    def evaluate(text: str) -> Value:
        value = frame.GetValueForVariablePath(text.strip())
        if not value.IsValid():
            options = lldb.SBExpressionOptions()
            options.SetAllowJIT(False)
            value = frame.EvaluateExpression(text, options)
        found = LldbValue(value)
        found.present()
        return found

    try:
        if not frame.IsValid():
            raise Unusable("the program is not stopped")
        where, thread = frame.GetLineEntry(), frame.GetThread()
        place = Place(
            re.sub("::h[0-9a-f]{16}$", "", frame.GetFunctionName() or "lldb"),
            str(where.GetFileSpec()),
            where.GetLine() % 2**31,
            thread.GetName() or str(thread.GetIndexID()),
            thread.GetProcess().GetProcessID(),
        )
        explore(line, evaluate, place)
    except Unusable as error:
        result.SetError(f"tensor: {error}")


tensor.__doc__ = USAGE


def register(debugger: Any, module: str) -> None:
    """`module` is a name under which lldb finds `summarise` and `tensor`."""
    debugger.HandleCommand(f"command script add -f {module}.tensor tensor")
    debugger.HandleCommand(
        f"type summary add -w tensor-tui -F {module}.summarise -x '{TENSOR_TYPES}'"
    )
    debugger.HandleCommand("type category enable tensor-tui")
