"""The explorer's checks, computed by the framework that holds the tensor."""

from __future__ import annotations

import ast
import functools
import math
import operator
import re
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from ._dtypes import DTYPES, DType
from ._layout import unravel
from ._source import Source

#: From flat values, and the dtype that they were stored in, to truth values.
Test = Callable[[Any, DType], Any]
Relation = Callable[[Any, Any], Any]

RELATIONS: dict[type, Relation] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}
MIRRORED: dict[Relation, Relation] = {
    operator.lt: operator.gt,
    operator.le: operator.ge,
    operator.gt: operator.lt,
    operator.ge: operator.le,
    operator.eq: operator.eq,
}
DEFINED = {
    "negative": "x < 0",
    "positive": "x > 0",
    "zero": "x == 0",
    "inf": "abs(x) == inf",
    "pos_inf": "x == inf",
    "neg_inf": "x == -inf",
    "+inf": "x == inf",
    "-inf": "x == -inf",
    "finite": "not abnormal",
    "normal": "not abnormal",
}


#: From the explorer's other spellings to Python's, in this order.
SPELLINGS = [
    ("\N{MINUS SIGN}", "-"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    (r"\[", "("),
    (r"\]", ")"),
    (r"\|\s*x\s*\|", "abs(x)"),
    (r"\|\|?", " or "),
    (r"&&?", " and "),
    (r"!(?!=)|~", " not "),
    (r"(?<![<>=!])=(?!=)", "=="),
    (r"infinity", "inf"),
    (r"\bis[-_]?(?=[a-z])", ""),
    (r"(pos|neg)[-_ ]?inf", r"\1_inf"),
    (r"\b(?!abs|not|and|or)([a-z_]+)\s*\(\s*x\s*\)", r"\1"),
    (r"(^|\(|\b(?:and|or|not))\s*(?=[<>=!])", r"\1 x "),
]


@functools.lru_cache(maxsize=64)
def parse(text: str) -> Test:
    source = " ".join(text.lower().split())
    for pattern, replacement in SPELLINGS:
        source = re.sub(pattern, replacement, source)
    source = source.strip()
    try:
        return compiled(ast.parse(source, mode="eval").body, source)
    except (SyntaxError, LookupError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"{text!r} is not a check such as 'abnormal' or 'abs(x) > 1e4'") from None


def compiled(node: ast.expr, source: str) -> Test:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        inner = compiled(node.operand, source)
        return lambda x, dtype: ~inner(x, dtype)
    if isinstance(node, ast.BoolOp):
        join = operator.and_ if isinstance(node.op, ast.And) else operator.or_
        return joined(join, [compiled(value, source) for value in node.values])
    if isinstance(node, ast.Compare):
        terms = [text_of(term, source) for term in (node.left, *node.comparators)]
        steps = zip(terms, node.ops, terms[1:])
        return joined(operator.and_, [comparison(*step) for step in steps])
    return named(text_of(node, source))


def text_of(node: ast.expr, source: str) -> str:
    return (ast.get_source_segment(source, node) or "").replace(" ", "")


def named(name: str) -> Test:
    if name == "nan":
        return lambda x, dtype: x != x
    if name == "abnormal":
        return lambda x, dtype: x != x if dtype.is_integer else (x - x) != 0
    return is_subnormal if name == "subnormal" else parse(DEFINED[name])


def number_in(text: str) -> Fraction | float:
    """Exact. One past the range of float64 stands for the largest, as in the explorer."""
    if "0x" in text:
        return Fraction(int(text, 16))
    near = float(text)
    if math.isnan(near):
        raise ValueError("nothing compares equal to NaN: write `nan`")
    if math.isinf(near) and "inf" not in text:
        return math.copysign(sys.float_info.max, near)
    if near == 0 or not math.isfinite(near):
        return near
    return Fraction(text.replace("_", ""))


def joined(join: Relation, tests: list[Test]) -> Test:
    return lambda x, dtype: functools.reduce(join, (test(x, dtype) for test in tests))


def is_subnormal(x: Any, dtype: DType) -> Any:
    return x != x if dtype.is_integer else (x != 0) & (abs(x) < 2.0**dtype.min_exponent)


def comparison(left: str, symbol: ast.cmpop, right: str) -> Test:
    if isinstance(symbol, ast.NotEq):
        equal = comparison(left, ast.Eq(), right)
        return lambda x, dtype: ~equal(x, dtype)
    relation = RELATIONS[type(symbol)]
    if right in ("x", "abs(x)"):
        left, relation, right = right, MIRRORED[relation], left
    is_absolute = {"x": False, "abs(x)": True}[left]
    number = number_in(right)

    def test(x: Any, dtype: DType) -> Any:
        if not dtype.is_integer:
            return compare_floats(
                abs(x) if is_absolute or dtype.kind == "c" else x,
                relation,
                dtype.rounded(float(number)),
                dtype,
            )
        x = x + 0 if dtype.kind == "b" else x
        plain = compare_integers(x, relation, number, dtype)
        if not is_absolute:
            return plain
        # The lowest integer has no absolute value in its own type.
        return (x >= 0) & plain | (x < 0) & compare_integers(x, MIRRORED[relation], -number, dtype)

    return test


def compare_floats(x: Any, relation: Relation, number: float, dtype: DType) -> Any:
    single = DTYPES["float32"]
    if (
        dtype.mantissa_bits <= 23
        and 0 < abs(number) < math.inf
        and not (1e-45 < abs(number) <= single.largest)
    ):
        x = x.double() if hasattr(x, "double") else x.astype("float64")
    return relation(x, number)


def compare_integers(x: Any, relation: Relation, number: Fraction | float, dtype: DType) -> Any:
    """Exactly, with a number that is always within the dtype."""
    if not dtype.integers[0] <= number <= dtype.integers[-1]:
        return x == x if relation(dtype.integers[0], number) else x != x
    if relation is operator.eq:
        return x == int(number) if number == int(number) else x != x
    return relation(
        x, math.ceil(number) if relation in (operator.lt, operator.ge) else math.floor(number)
    )


def apply(test: Test, values: Any, dtype: DType) -> Any:
    """Whatever the program has asked NumPy to do about invalid operations."""
    if numpy := sys.modules.get("numpy"):
        with numpy.errstate(all="ignore"):
            return test(values, dtype)
    return test(values, dtype)


def count(test: Test, source: Source, start: int, stop: int) -> int:
    """Among these positions of the buffer."""
    pieces = (
        source.values(source.order, index) for index in source.indices(source.order, start, stop)
    )
    return sum(int(apply(test, values, source.dtype).sum()) for values in pieces)


def counts(test: Test, source: Source, edges: list[int]) -> list[int]:
    """Between each two positions of the buffer. Clean ones take a single look, and so one wait."""
    if not count(test, source, edges[0], edges[-1]):
        return [0] * (len(edges) - 1)
    return [count(test, source, start, stop) for start, stop in zip(edges, edges[1:])]


def hits(test: Test, source: Source) -> Iterator[list[int]]:
    """The index of each hit, in row-major order."""
    axes, start = range(len(source.shape)), 0
    for index in source.indices(axes, 0, source.count):
        found = apply(test, source.values(axes, index), source.dtype)
        places = found.nonzero()
        places = places[0] if isinstance(places, tuple) else places[:, 0]
        yield from (unravel(start + int(places[nth]), source.shape) for nth in range(len(places)))
        start += len(found)
