"""A job's fields as a request: JSON, with each array beside it as a part in its own dtype."""

import json
import uuid
from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsed._arrays import (
    DTYPES,
    WIDEST_STRING,
    as_numbers,
    as_structured,
    fields_of,
    is_dense_matrix,
    is_structured,
    npy_blocks,
    type_name,
)
from sparsed._connection import Document, json_body
from sparsed._encoding import is_instance, is_sparse, to_json
from sparsed._operations import OPERAND_FIELDS
from sparsed._operators import with_text
from sparsed._transport import Block, Body

# What a load widens the other dtypes to.
_USUAL_TYPES = ("bool", "int32", "int64", "fp32", "fp64", "fc64")


def has_ids(value: Any) -> bool:
    """Whether it gives a vector's values by id: a dict of numbers, a Series or a result."""
    if isinstance(value, Mapping):
        given = (value.get(key, 0) for key in ("graph", "vector", "values", "vertices", "part"))
        return all(isinstance(item, Number | np.bool_) for item in given)
    return is_instance(value, "pandas", "Series") or is_instance(value, "sparsed.result", "Entries")


def to_vector(value: Any) -> Any:
    """Values by id take the API's object form. Its other forms pass unchanged."""
    if not has_ids(value):
        return value
    if isinstance(value, Mapping):
        return {"ids": list(value), "values": list(value.values())}
    if is_instance(value, "pandas", "Series"):
        return {"ids": value.index.to_numpy(), "values": value.to_numpy()}
    if "id" not in value.columns:
        raise TypeError(
            "only a vector's result is an operand: `store` a matrix, and give `result.stored`"
        )
    return {"ids": value.ids, "values": value.values}


def is_integer_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iu"


def _as_values(values: Any) -> NDArray[Any]:
    if not is_structured(values):
        return as_numbers(values)
    fields = fields_of(values).items()
    return as_structured({name: _without_objects(field) for name, field in fields})


def _without_objects(column: NDArray[Any]) -> NDArray[Any]:
    return np.array(column.tolist()) if column.dtype.hasobject else column


def _with_ids(records: NDArray[Any], ids: Any) -> NDArray[Any]:
    """A structured array has its ids in a field of their own."""
    if ids is None:
        return records
    if len(ids) != len(records):
        raise ValueError(f"there are {len(ids)} ids for {len(records)} records")
    return as_structured({"id": np.asarray(ids), **fields_of(records)})


def _numbered(labels: Document) -> Document:
    """Labels that are texts, as a graph of text ids gives, become numbers from 1."""
    values = labels["values"]
    if len(values) == 0 or not all(isinstance(value, str) for value in values):
        return labels
    numbers: dict[str, int] = {}
    return labels | {"values": np.array([numbers.setdefault(v, len(numbers) + 1) for v in values])}


class _Parts:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._sent: dict[int, tuple[str, Any]] = {}  # By id(), which holding the object reserves.

    def operand(self, name: str, value: Any) -> Any:
        if is_sparse(value):
            raise TypeError(f"`{name}` is a SciPy matrix: load it, and pass the graph")
        if name in ("rows", "cols") and hasattr(value, "__array__") and not has_ids(value):
            ids = np.asarray(value)
            return self._numbers(name, ids) if is_integer_array(ids) else ids
        is_result = is_instance(value, "sparsed.result", "Entries")
        if (name == "labels" and has_ids(value)) or (name in ("mask", "members") and is_result):
            value = _numbered(to_vector(value))
        value = to_vector(value)
        if not isinstance(value, Mapping):
            return self._numbers(name, value)
        fields = dict(value)
        if has_ids(fields.get("vector")):
            fields |= to_vector(fields.pop("vector"))
        if is_structured(fields.get("values")):
            records = _with_ids(fields.pop("values"), fields.pop("ids", None))
            return fields | self._numbers(name, records)
        for key in fields.keys() & {"vector", "values"}:
            fields[key] = self._numbers(name, fields[key])
        if is_dense_matrix(fields.get("graph")):
            fields |= self._numbers(name, fields.pop("graph"))
        if is_integer_array(fields.get("ids")):
            fields["ids"] = self._numbers(f"{name}_ids", fields["ids"])
        return fields

    def _numbers(self, name: str, value: Any) -> Any:
        """A list stays JSON, whose numbers have no type of their own."""
        if not hasattr(value, "__array__") or np.ndim(value) == 0:
            return value
        if id(value) not in self._sent:
            part = f"{name}{len(self.arrays)}" if name in self.arrays else name
            self.arrays[part] = _as_values(value)
            self._sent[id(value)] = part, value
        return {"part": self._sent[id(value)][0]}


def _spelled(fields: Mapping[str, Any], parts: _Parts, args: Document) -> Document:
    """A job, or a step of a program."""
    spelled = dict(fields)
    for name, value in fields.items():
        if name in OPERAND_FIELDS:
            spelled[name] = parts.operand(name, value)
        elif name in ("where", "weight", "value") and fields.get("table") and callable(value):
            raise TypeError(f'`{name}` is text that names the columns, such as "amount > 100"')
        elif name == "steps" and isinstance(value, list | tuple):
            spelled[name] = [
                _spelled(step, parts, args) if isinstance(step, Mapping) else step for step in value
            ]
    return with_text(spelled, args)


def job_document(fields: Document) -> tuple[Document, dict[str, NDArray[Any]]]:
    """The job, and its parts by name."""
    parts = _Parts()
    args: Document = {}
    job = _spelled(fields, parts, args)
    if args:
        job["args"] = args | dict(job.get("args") or {})
    return job, parts.arrays


def job_body(fields: Document) -> Body:
    job, arrays = job_document(fields)
    return _multipart(job, arrays) if arrays else json_body(job)


def _as_record_ids(ids: Any) -> NDArray[Any] | None:
    """Integers, or short texts: records pad each to the longest."""
    if is_integer_array(ids):
        return np.asarray(ids)
    if len(ids) > 0 and all(isinstance(id, str) and len(id) <= WIDEST_STRING for id in ids):
        return np.array([id.encode() for id in ids])
    return None


def _are_digits(ids: Any) -> bool:
    """In JSON the daemon takes such texts for integers."""
    return len(ids) > 0 and all(isinstance(id, str) and id.lstrip("-").isdecimal() for id in ids)


def vector_body(values: Any, is_declared: bool) -> tuple[Body, Document]:
    """A vector to store, and the options that keep its dtype."""
    vector = to_vector(values)
    if not isinstance(vector, Mapping):
        return Body.of(*npy_blocks(_as_values(vector))), {}
    if is_structured(vector.get("values")):
        return vector_body(_with_ids(vector["values"], vector.get("ids")), is_declared)
    if isinstance(vector.get("values"), Mapping):
        return json_body(vector), {}
    if not isinstance(vector.get("values"), np.ndarray) and not _are_digits(vector.get("ids", [])):
        return json_body(vector), {}
    numbers, ids = as_numbers(vector["values"]), _as_record_ids(vector.get("ids", []))
    if ids is not None and ids.shape == numbers.shape:
        return Body.of(*npy_blocks(as_structured({"id": ids, "value": numbers}))), {}
    if is_declared:
        return json_body({"type": type_name(numbers.dtype), **vector}), {}
    fitting = (name for name in _USUAL_TYPES if np.can_cast(numbers.dtype, DTYPES[name]))
    return json_body(vector), {"type": None if numbers.dtype == np.uint64 else next(fitting, None)}


def _multipart(job: Document, arrays: dict[str, NDArray[Any]]) -> Body:
    boundary = uuid.uuid4().hex
    contents: dict[str, tuple[Block, ...]] = {"job": (json.dumps(to_json(job)).encode(),)}
    contents |= {name: npy_blocks(array) for name, array in arrays.items()}
    blocks: list[Block] = []
    for name, content in contents.items():
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
        blocks += [head.encode(), *content, b"\r\n"]
    end = f"--{boundary}--\r\n".encode()
    return Body.of(*blocks, end, media_type=f"multipart/form-data; boundary={boundary}")
