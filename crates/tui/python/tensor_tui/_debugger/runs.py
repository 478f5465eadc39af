"""Elements with no gaps: behind a pointer, or in an array, a vector or the like."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from .value import BY_POINTER, Element, Unusable, Value

MAX_RANK = 64
#: The namespace of C++'s library, with the inner one that some builds have.
STD = r"std::(?:__\w+::)?"


@dataclass(frozen=True)
class Run:
    """Elements with no gaps. A bare pointer has no shape."""

    address: int
    shape: list[int] | None
    element: Element


def run_of(value: Value) -> Run:
    name, fields = value.type_name(), value.children()
    if element := value.pointee():
        return Run(value.integer(), None, element)
    if array := value.array() or next(
        (fields[key].array() for key in ("_M_elems", "__elems_") if key in fields), None
    ):
        return Run(*array)
    if name.startswith("alloc::vec::Vec<"):
        return Run(
            value.at("buf").pointer().integer(), [value.at("len").integer()], value.type_argument()
        )
    if {"data_ptr", "length"} <= fields.keys() and (element := fields["data_ptr"].pointee()):
        return Run(fields["data_ptr"].integer(), [fields["length"].integer()], element)
    if re.match(STD + "vector<(?!bool)", name):
        start, end = pointers_in(value)[:2]
        if element := start.pointee():
            return Run(
                start.integer(), [(end.integer() - start.integer()) // element.size], element
            )
    if re.match(STD + "span<", name) and (element := (start := value.pointer()).pointee()):
        extent = value.find("_M_extent_value") or value.find("__size_")
        length = extent.integer() if extent else int(template_arguments(name)[-1].rstrip("ulUL"))
        return Run(start.integer(), [length], element)
    if re.match(STD + "(unique|shared)_ptr<", name):
        # A deleter may be a pointer too, to a function.
        for pointer in pointers_in(value):
            if (element := pointer.pointee()) and "(" not in element.name:
                return Run(pointer.integer(), None, element)
    if not fields and re.search("long|size|64", name):
        return Run(value.integer(), None, Element("an address's", 0, "other"))
    raise Unusable(f"the layout of {name} is not known; {BY_POINTER}")


def pointers_in(value: Value) -> list[Value]:
    return (
        [value]
        if value.pointee()
        else [found for child in value.children().values() for found in pointers_in(child)]
    )


def template_arguments(name: str) -> list[str]:
    """Of the outermost template in a type's name."""
    arguments, depth = [""], 0
    for letter in name[name.index("<") + 1 : name.rindex(">")]:
        depth += (letter == "<") - (letter == ">")
        if letter == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += letter
    return [argument.strip() for argument in arguments]


def integers(value: Value) -> list[int]:
    """Of an array, a slice or a Vec of usize. Strides are stored so too, but have a sign."""
    run = run_of(value)
    count, size = math.prod(run.shape or []), run.element.size
    if count > MAX_RANK:
        raise Unusable("its rank makes no sense, so it may not have been set yet")
    if value.array():
        words = [child.integer() for child in value.children().values()]
        return [
            (word + (1 << 8 * size - 1)) % (1 << 8 * size) - (1 << 8 * size - 1) for word in words
        ]
    raw = memoryview(value.read(run.address, count * size) if count else b"")
    return list(raw.cast("q") if size == 8 else raw.cast("i"))
