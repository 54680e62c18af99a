"""Monoids, semirings and record types of one's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sparsed._arithmetic import checked_name, record_of
from sparsed._arrays import type_name
from sparsed.expression import Expression

Operator = str | Expression | Callable[..., Any] | Mapping[str, Any]


def name_of_type(given: DTypeLike) -> str:
    """The daemon's own names pass unchanged."""
    name = given if isinstance(given, str) else type_name(np.dtype(given))
    if name is None:
        raise TypeError(f"the daemon has no type for {np.dtype(given)}")
    return name


@dataclass(frozen=True, eq=False)
class Monoid:
    """An associative and commutative operator, which the daemon checks on sample values.

    No operand changes a sum that has reached `terminal`. For records, both values are dicts.
    """

    operator: Operator
    identity: Any
    terminal: Any = None


@dataclass(frozen=True, eq=False)
class Semiring:
    """In `multiply`, x is A[i, k] and y is B[k, j], or a vector's entry k."""

    monoid: Monoid | Operator
    multiply: Operator


class Record:
    """A flat record type of at most 16 bytes. A field has a type's name, a dtype or "vertex".

    Path = Record(dist="fp64", hops="int32", parent="vertex")
    """

    def __init__(self, /, **fields: DTypeLike) -> None:
        self.fields = {checked_name(name): name_of_type(kind) for name, kind in fields.items()}

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={kind!r}' for name, kind in self.fields.items())})"

    def __call__(self, /, **values: Any) -> Expression:
        """A value of this type, in an expression."""
        if values.keys() != self.fields.keys():
            raise TypeError(f"{self} needs just those fields, and was given {', '.join(values)}")
        return Expression(record_of(values))

    def min_by(self, *fields: str) -> dict[str, list[str]]:
        """The monoid that keeps the least record, by these fields in order, or by all."""
        return {"min_by": self._keys(fields)}

    def max_by(self, *fields: str) -> dict[str, list[str]]:
        return {"max_by": self._keys(fields)}

    def _keys(self, fields: tuple[str, ...]) -> list[str]:
        for field in fields:
            if field not in self.fields:
                raise ValueError(f"{self} has no field {field!r}")
        return list(fields or self.fields)


ValueType = DTypeLike | Record | Mapping[str, Any]
