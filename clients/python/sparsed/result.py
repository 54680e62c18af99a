"""Results and stored entries, as NumPy, SciPy, pandas and files."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sparsed._connection import Connection, Document, route

if TYPE_CHECKING:
    import pandas
    import scipy.sparse

Columns = dict[str, NDArray[Any]]

_DTYPES = {"bool": "?", "int32": "i4", "int64": "i8", "fp32": "f4", "fp64": "f8"}
_COLUMN_NAMES = {"ids": "id", "rows": "row", "cols": "col", "values": "value", "parents": "parent"}
_SELECTION_FIELDS = ("top", "top_per_row", "order", "vertices", "offset", "limit")


def _decoded(array: NDArray[Any]) -> NDArray[Any]:
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array


class Entries:
    """The entries of a vector or a matrix on the daemon."""

    def __init__(
        self, connection: Connection, path: str, selection: Document, value_type: str | None
    ) -> None:
        self._connection = connection
        self._path = path
        self._selection = selection
        self._dtype = _DTYPES.get(value_type or "")

    @cached_property
    def columns(self) -> Columns:
        """Arrays named `id` and `value`, or `row`, `col` and `value`, and `parent` if asked for."""
        records = np.load(self._download(format="npy", records=True))
        if records.dtype.names is None:
            return {"value": records.reshape(1)}
        return {name: _decoded(records[name]) for name in records.dtype.names}

    @property
    def values(self) -> NDArray[Any]:
        return self.columns["value"]

    @property
    def ids(self) -> NDArray[Any]:
        """A vector's ids, one for each of `values`."""
        if "id" not in self.columns:
            raise AttributeError(f"only a vector has ids; this has {', '.join(self.columns)}")
        return self.columns["id"]

    def to_dict(self) -> dict[Any, Any]:
        """Values by id, or by (row, col)."""
        if "row" in self.columns:
            keys = list(
                zip(self.columns["row"].tolist(), self.columns["col"].tolist(), strict=True)
            )
        else:
            keys = self.ids.tolist()
        return dict(zip(keys, self.values.tolist(), strict=True))

    def to_pandas(self) -> pandas.DataFrame:
        """`columns` as a frame."""
        import pandas

        return pandas.DataFrame(self.columns)

    def to_numpy(self, fill: float = 0) -> NDArray[Any]:
        """A vector as a dense array in id order, with `fill` where it has no entry."""
        if self._selection:
            raise TypeError("a dense array has every vertex: for a selection, use ids and values")
        array: NDArray[Any] = np.load(self._download(format="npy", fill=fill))
        if array.dtype.names is not None:
            raise TypeError("this is a matrix: use to_scipy(), to_pandas() or columns")
        return _decoded(array)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """Rows and columns are in the order of Graph.vertices(). A vector is a column."""
        import scipy.io
        import scipy.sparse

        matrix = scipy.io.mmread(self._download(format="mtx"))
        return scipy.sparse.csr_array(matrix, dtype=self._dtype)

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Writes a .csv, .json, .mtx or .npy file. If the download fails, the path is untouched."""
        query = {"format": Path(path).suffix[1:].lower(), **self._selection, **options}
        with tempfile.TemporaryFile() as complete:
            self._connection.download(self._path, query, complete)
            complete.seek(0)
            with open(path, "wb") as file:
                shutil.copyfileobj(complete, file)

    def _download(self, **options: Any) -> io.BytesIO:
        buffer = io.BytesIO()
        self._connection.download(self._path, self._selection | options, buffer)
        buffer.seek(0)
        return buffer


class Result(Entries):
    """What a job gave. `result["iterations"]` reads a further field of the daemon's `result`.

    `columns` and the views built on it are fetched as the job ends, unless it stored its result.
    to_numpy, to_scipy and save ask the daemon again, so use them while it still keeps the job.
    """

    def __init__(self, connection: Connection, job: Document, request: Document) -> None:
        self.job_id: str = job["id"]
        self.placement: Document = job["placement"]
        self.timing_ms: dict[str, float] = job["timing_ms"]
        self._fields: Document = job["result"]
        selection = {name: request[name] for name in _SELECTION_FIELDS if name in request}
        path = f"{route('jobs', self.job_id)}/result"
        super().__init__(connection, path, selection, self._fields.get("type"))

        if "values" not in self._fields:
            self.columns = {"value": np.array([self.value])}
        elif "vertices" in request:
            self.columns = self._inline_columns(request["vertices"])
        elif "stored" not in job:
            _ = self.columns

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def __repr__(self) -> str:
        shown = {name: value for name, value in self._fields.items() if name not in _COLUMN_NAMES}
        shown.pop("truncated", None)
        return f"<Result of {self.job_id} on the {self.placement['backend']}: {shown}>"

    @property
    def value(self) -> Any:
        """The number that a reduction or a triangle count gave."""
        if "value" not in self._fields:
            raise AttributeError("this result is not one number: use values or to_dict()")
        value = self._fields["value"]
        return float(value) if isinstance(value, str) else value

    def _inline_columns(self, vertices: list[Any]) -> Columns:
        """A long list of `vertices` does not fit a URL, so their entries come with the job."""
        by_integer = not any(isinstance(vertex, str) for vertex in vertices)
        return {
            name: np.array(self._fields[plural], self._dtype)
            if name == "value" and self._dtype
            else _id_array(self._fields[plural], by_integer)
            for plural, name in _COLUMN_NAMES.items()
            if plural in self._fields
        }


def _id_array(ids: list[Any], by_integer: bool) -> NDArray[Any]:
    """JSON gives all of a graph's ids as strings if one of them is beyond 2**53."""
    array = np.array(ids)
    if by_integer and array.dtype.kind == "U":
        try:
            integers = array.astype(np.int64)
        except (ValueError, OverflowError):
            return array
        return integers if np.array_equal(integers.astype(str), array) else array
    return array
