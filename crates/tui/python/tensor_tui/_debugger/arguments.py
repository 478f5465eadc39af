"""What is typed after `tensor`."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .._dtypes import DType
from .elements import dtype_typed
from .value import Unusable, Value

USAGE = """Explore a tensor: tensor EXPRESSION[, EXPRESSION...] [FLAG...] [; EXPRESSION [FLAG...]]
It takes a pointer, an array, a vector, a span, a slice, a smart pointer, an Eigen matrix,
a DLTensor, an ndarray array or view, or a candle tensor.
  --shape M,N        the lengths, which may be expressions
  --strides C.ld,1   in elements; row-major by default
  --dtype float32    where the type does not say
  --slice 0:16,j:    the part to show first
  --against ref.npy  a file to compare with; raw binary takes the tensor's dtype and shape
Expressions between commas share their flags. After a semicolon, others have their own."""
FLAGS = ("shape", "strides", "dtype", "slice", "against")

Evaluate = Callable[[str], Value]


@dataclass(frozen=True)
class Group:
    """Expressions that share their flags."""

    expressions: list[str]
    flags: dict[str, str]


@dataclass(frozen=True)
class Overrides:
    """What the user says of a tensor whose type does not."""

    dtype: DType | None = None
    shape: list[int] | None = None
    strides: list[int] | None = None


def split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    # The `::` of a qualified name, and a template's arguments, separate nothing.
    for piece in re.findall(
        r"(?<=[A-Za-z_])::(?=[A-Za-z_])|\w<[\w\s:,*<>-]*>(?=\s*(?:\*|\(|::))|.", text
    ):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


def parse(line: str) -> list[Group]:
    groups = [parse_group(text) for text in line.split(";") if text.strip()]
    if not groups:
        raise Unusable(USAGE)
    return groups


def parse_group(text: str) -> Group:
    head, *typed = re.split(r"(?:^|\s)--(?=[A-Za-z])", text.strip())
    flags = {}
    for flag in typed:
        name, value = re.findall(r"^([\w-]+)[\s=]*(.*)", flag.strip())[0]
        if name == "help":
            raise Unusable(USAGE)
        if name not in FLAGS:
            near = difflib.get_close_matches(name.lower(), FLAGS, 1)
            hint = f"did you mean --{near[0]}?" if near else f"there are --{', --'.join(FLAGS)}"
            raise Unusable(f"--{name} is no flag; {hint}")
        if not value:
            raise Unusable(f"--{name} needs a value")
        flags[name] = value.strip("'\"")
    # Names with nothing but spaces between them are no expression, so they are several.
    is_names = re.fullmatch(r"[\w.]+(->[\w.]+)*(\s+[\w.]+(->[\w.]+)*)*", head.strip())
    expressions = head.split() if is_names else split_outside_brackets(head, ",")
    if not all(expressions):
        raise Unusable(USAGE)
    return Group(expressions, flags)


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise Unusable(f"{what}: {error}") from None


def number(text: str, evaluate: Evaluate) -> int:
    if not text:
        raise Unusable("a number is missing")
    return int(text) if re.fullmatch(r"-?\d+", text) else evaluate(text).number()


def unbracketed(text: str) -> str:
    """Less one pair of brackets around all of it, as in `(M, N)` but not `(M + 1), (N)`."""
    is_one = len(split_outside_brackets(text, ",")) == 1
    is_list = text.startswith(("(", "[", "{")) and text.endswith((")", "]", "}")) and is_one
    return text[1:-1] if is_list and ("," in text or text[0] != "(" or text == "()") else text


def numbers(text: str, evaluate: Evaluate) -> list[int]:
    if re.fullmatch(r"(-?\d+[\s,xX]*)+", inner := unbracketed(text)) and not re.search(
        r"\b0x", inner
    ):
        return [int(word) for word in re.findall(r"-?\d+", inner)]
    terms = split_outside_brackets(inner.rstrip(", "), ",") if inner.strip() else []
    return [number(term, evaluate) for term in terms]


def overrides(flags: dict[str, str], evaluate: Evaluate) -> Overrides:
    def listed(name: str) -> list[int] | None:
        with blaming(f"--{name} {flags.get(name)}"):
            return numbers(flags[name], evaluate) if name in flags else None

    dtype = dtype_typed(flags.get("dtype", ""))
    if "dtype" in flags and not dtype:
        raise Unusable(f"--dtype {flags['dtype']}: it is no dtype; try float32, bf16 or int64")
    return Overrides(dtype, listed("shape"), listed("strides"))


def slice_of(text: str, shape: list[int], evaluate: Evaluate) -> str:
    """With its expressions worked out, as the explorer takes it."""
    with blaming(f"--slice {text}"):
        terms = split_outside_brackets(unbracketed(text), ",")
        if len(terms) - terms.count("...") > len(shape) or terms.count("...") > 1:
            raise Unusable(f"it does not fit the {len(shape)} axes of {shape}")
        worked_out = []
        for nth, term in enumerate(terms):
            if term == "...":
                worked_out.append(term)
                continue
            parts = split_outside_brackets(term, ":")
            ends = [number(part, evaluate) if part or len(parts) == 1 else None for part in parts]
            length = shape[nth - len(terms) if "..." in terms[:nth] else nth]
            if len(ends) > 3 or ends[2:] == [0]:
                raise Unusable(f"{term} is no range")
            if len(ends) == 1 and ends[0] not in range(-length, length):
                raise Unusable(f"{ends[0]} is outside an axis of {length}")
            worked_out.append(":".join("" if end is None else str(end) for end in ends))
        return ", ".join(worked_out)
