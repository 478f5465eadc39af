"""Loaded by gdb."""

from __future__ import annotations

import re
from typing import Any

import gdb

from .._pause import Place
from .arguments import USAGE
from .command import explore, summary
from .recover import TENSOR_TYPES
from .runs import MAX_RANK
from .value import OPTIMISED_OUT, Element, Unusable, Value

POINTERS = (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
KINDS = {gdb.TYPE_CODE_FLT: "float", gdb.TYPE_CODE_COMPLEX: "complex", gdb.TYPE_CODE_BOOL: "bool"}


def plain(kind: Any) -> Any:
    return kind.strip_typedefs().unqualified()


def element_of(kind: Any) -> Element:
    name = plain(kind).name or kind.unqualified().name or str(plain(kind))
    kind = plain(kind)
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        is_signed = int(gdb.Value(b"\xff" * kind.sizeof, kind)) < 0
        return Element(name, kind.sizeof, "signed" if is_signed else "unsigned")
    return Element(name, kind.sizeof, KINDS.get(kind.code, "other"))


class GdbValue(Value):
    def __init__(self, value: Any) -> None:
        self.type = plain(value.type)
        self.value = value

    def type_name(self) -> str:
        # A struct of C may have no name but its typedef's.
        return str(self.type.name or self.value.type.unqualified().name or self.type)

    def children(self) -> dict[str, Value]:
        if self.type.code == gdb.TYPE_CODE_ARRAY:
            length = self.type.sizeof // max(1, self.type.target().sizeof)
            return {str(nth): GdbValue(self.value[nth]) for nth in range(min(length, MAX_RANK))}
        if self.type.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
            return {}
        fields = [
            field
            for field in self.type.fields()
            if hasattr(field, "bitpos") and not field.artificial
        ]
        return {
            field.name or str(nth): GdbValue(self.value[field]) for nth, field in enumerate(fields)
        }

    def variant(self) -> tuple[str, Value]:
        # gdb has resolved the type, so only the variant in use is among its fields.
        for variant in self.children().items():
            return variant
        raise Unusable(OPTIMISED_OUT)

    def present(self) -> Any:
        try:
            # A synthetic pointer is one to a value with no address. It reads as null.
            if self.value.is_optimized_out or (
                self.type.code in POINTERS and "<synthetic pointer>" in str(self.value)
            ):
                raise Unusable(OPTIMISED_OUT)
        except gdb.MemoryError as error:
            raise Unusable(f"{error}, so it may not have been set yet") from None
        return self.value

    def integer(self) -> int:
        is_reference = self.type.code in POINTERS[1:]
        return int(self.present().referenced_value().address if is_reference else self.present())

    def number(self) -> int:
        if self.type.code in POINTERS[1:]:
            return self.target().number()
        if self.type.code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_ENUM):
            raise Unusable(f"a {self.type_name()} is no integer")
        return int(self.present())

    def pointee(self) -> Element | None:
        return element_of(self.type.target()) if self.type.code in POINTERS else None

    def target(self) -> Value:
        return GdbValue(self.present().referenced_value())

    def array(self) -> tuple[int, list[int], Element] | None:
        kind, shape = self.type, []
        while kind.code == gdb.TYPE_CODE_ARRAY:
            shape.append(kind.sizeof // max(1, kind.target().sizeof))
            kind = plain(kind.target())
        return (int(self.value.address or 0), shape, element_of(kind)) if shape else None

    def type_argument(self) -> Element:
        return element_of(self.type.template_argument(0))

    def read(self, address: int, size: int) -> bytes:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, size))
        except (gdb.error, OverflowError) as error:
            raise Unusable(str(error)) from None


class Printer:
    def __init__(self, value: Any) -> None:
        self.value = value

    def to_string(self) -> str:
        try:
            return summary(GdbValue(self.value))
        except gdb.error as error:
            return f"<{error}>"


def printer_for(value: Any) -> Printer | None:
    return Printer(value) if re.match(TENSOR_TYPES, plain(value.type).name or "") else None


def evaluate(text: str) -> Value:
    try:
        return GdbValue(gdb.parse_and_eval(text))
    except gdb.error as error:
        raise Unusable(str(error)) from None


class TensorCommand(gdb.Command):  # type: ignore[misc]
    __doc__ = USAGE

    def __init__(self) -> None:
        super().__init__("tensor", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, line: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            frame = gdb.selected_frame()
            where, thread = frame.find_sal(), gdb.selected_thread()
            place = Place(
                frame.name() or "gdb",
                where.symtab.filename if where.symtab else "",
                where.line,
                thread.name or str(thread.num),
                gdb.selected_inferior().pid,
            )
            explore(line, evaluate, place)
        except (Unusable, gdb.error) as error:
            raise gdb.GdbError(f"tensor: {error}") from None


def register() -> None:
    gdb.pretty_printers.insert(0, printer_for)
    TensorCommand()
