"""From the name of a type, in a program or as it is typed, to a dtype."""

from __future__ import annotations

import re

from .._dtypes import DTYPES, DType
from .value import Element, Unusable

ALIASES = {"half": "float16", "bf16": "bfloat16", "float": "float32", "double": "float64"}
ALIASES |= {
    "e4m3": "float8_e4m3fn",
    "f8e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
}
ALIASES |= {
    "_float16": "float16",
    "__half": "float16",
    "__bf16": "bfloat16",
    "__nv_bfloat16": "bfloat16",
}
PREFIXES = {"f": "float", "fp": "float", "i": "int", "u": "uint", "c": "complex"}
KINDS = {"float": "float", "complex": "complex", "signed": "int", "unsigned": "uint"}


def dtype_typed(text: str) -> DType | None:
    name = text.strip().lower().rpartition(".")[2]
    if short := re.fullmatch(r"(f|fp|i|u|c)(\d+)", name):
        name = PREFIXES[short[1]] + short[2]
    return DTYPES.get(ALIASES.get(name, name))


def dtype_of(element: Element) -> DType:
    kind = "complex" if re.search("[cC]omplex<", element.name) else element.kind
    named = dtype_typed(element.name.rpartition("::")[2]) if kind in ("other", "float") else None
    dtype = named or DTYPES.get(
        "bool" if kind == "bool" else f"{KINDS.get(kind)}{8 * element.size}"
    )
    if not dtype or dtype.size != element.size:
        raise Unusable(f"its elements are {element.name}; name their type with --dtype")
    return dtype
