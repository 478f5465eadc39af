"""What gdb and lldb must each tell us about a variable."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass


class Unusable(Exception):
    """Its message is for the user."""


@dataclass(frozen=True)
class Element:
    """The type of a tensor's elements."""

    name: str
    size: int
    #: One of "float", "complex", "signed", "unsigned", "bool" and "other".
    kind: str


class Value(ABC):
    """Any method raises Unusable for a value that is optimised out."""

    @abstractmethod
    def type_name(self) -> str: ...

    @abstractmethod
    def children(self) -> dict[str, Value]:
        """The fields of a struct, or the items of a short array. Any other value has none."""

    @abstractmethod
    def variant(self) -> tuple[str, Value]:
        """Of a Rust enum."""

    @abstractmethod
    def integer(self) -> int:
        """Of a number or a pointer."""

    @abstractmethod
    def number(self) -> int:
        """Of an integer or a reference to one, with its sign."""

    @abstractmethod
    def pointee(self) -> Element | None:
        """None unless it is a pointer or a reference."""

    @abstractmethod
    def target(self) -> Value: ...

    @abstractmethod
    def array(self) -> tuple[int, list[int], Element] | None:
        """The address, shape and element of an array, or of arrays of arrays."""

    @abstractmethod
    def type_argument(self) -> Element:
        """The `T` of a `Vec<T>`."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    def at(self, path: str) -> Value:
        """Follows fields that are joined by dots."""
        value = self
        for name in path.split("."):
            if name not in (children := value.children()):
                raise Unusable(
                    f"the layout of {self.type_name()} is not known: it has no {path}; {BY_POINTER}"
                )
            value = children[name]
        return value

    def find(self, name: str) -> Value | None:
        """The nearest field of that name, in it or in its bases and members."""
        pending = [self]
        while pending:
            children = pending.pop(0).children()
            if name in children:
                return children[name]
            pending.extend(child for child in children.values() if not child.array())
        return None

    def pointer(self) -> Value:
        """The first pointer in it, however deep in wrappers."""
        pending = [self]
        while pending:
            if (value := pending.pop()).pointee():
                return value
            pending.extend(reversed(value.children().values()))
        raise Unusable(f"the layout of {self.type_name()} is not known: it holds no pointer")


BY_POINTER = "try `tensor POINTER --dtype float32 --shape 3,4`"
OPTIMISED_OUT = (
    "the value is optimised out; step to where it is used, or build with less optimisation"
)
