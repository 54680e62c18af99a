"""Results and stored entries, as NumPy, SciPy, pandas and files."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sparsed import _arrow
from sparsed._arrays import Columns, NpyReply, as_structured, read_columns
from sparsed._connection import Connection, Document, route
from sparsed._encoding import to_json
from sparsed._html import SHOWN_COLUMNS, SHOWN_ROWS, Head, card
from sparsed._operands import job_body
from sparsed._operations import EXTRA_COLUMNS

if TYPE_CHECKING:
    import pandas
    import polars
    import scipy.sparse

    from sparsed.client import Client

_LISTING_FIELDS = ("ids", "rows", "cols", "values", *EXTRA_COLUMNS, "truncated")
SELECTION_FIELDS = ("top", "top_per_row", "order", "vertices", "missing", "offset", "limit")


def _from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return float(value) if isinstance(value, str) else value
    if value.keys() == {"re", "im"}:
        return complex(float(value["re"]), float(value["im"]))
    return value  # A record.


class Entries:
    """The entries of a vector or a matrix on the daemon."""

    def __init__(self, connection: Connection, path: str, selection: Document) -> None:
        self._connection = connection
        self._path = path
        self._selection = to_json(selection)
        # Before Python 3.12, cached_property would let only one thread fetch at a time.
        self._columns: Columns | None = None
        self._values: NDArray[Any] | None = None

    def __repr__(self) -> str:
        return f"<Entries of {self._path}>"

    def _repr_html_(self) -> str:
        return card("Entries", {}, self._head)

    @property
    def columns(self) -> Columns:
        """Arrays named `id` and `value`, or `row`, `col` and `value`, and any that a job adds."""
        if self._columns is None:
            rows = self._rows_for_arrow()
            self._columns = _arrow.with_arrow_if_possible(
                self._connection, rows, self._fetch_columns
            )
        return self._columns

    @property
    def values(self) -> NDArray[Any]:
        """Records are a structured array, and each of their fields is also among `columns`."""
        if self._values is None:
            self._values = self._as_records() if self._holds_records() else self.columns["value"]
        return self._values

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

    def to_numpy(self, fill: complex | None = None) -> NDArray[Any]:
        """A vector or a matrix as a dense array in id order, with `fill` where it has no entry.

        The default is what absence means: infinity or -1 for distances, the identity for a
        product's `min`, `max`, `times` or `land`, and otherwise 0.
        """
        if self._selection:
            raise TypeError("a dense array has every vertex: for a selection, use ids and values")
        query = {"format": "npy", "dense": True, "fill": fill}
        with self._connection.export(self._path, query) as reply:
            dense = NpyReply(reply)
            if dense.is_wide_text and self.values.shape == dense.shape:  # Spares the padding.
                return self.values.copy()
            return dense.read()

    def to_polars(self) -> polars.DataFrame:
        """`columns` as a frame."""
        import polars

        return polars.DataFrame(self.columns)

    def to_paths(self) -> list[NDArray[Any]]:
        """The ids along each path, of a list of paths."""
        starts = np.flatnonzero(np.diff(self.columns["row"], prepend=-1))
        return np.split(self.values, starts)[1:]

    def to_edge_index(self, first: Iterable[Any] = ()) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """A matrix's vertices, and its entries as two rows of positions among those.

        That is PyTorch Geometric's `n_id` and `edge_index`. The vertices of `first`, such as a
        sample's sources, come first and in their order.
        """
        rows, cols = self.columns["row"], self.columns["col"]
        leading = np.array(list(first))
        ends = np.concatenate([leading, rows, cols] if leading.size else [rows, cols])
        ids, first_places, places = np.unique(ends, return_index=True, return_inverse=True)
        order = np.argsort(first_places)
        positions = np.argsort(order).astype(np.int64)
        return ids[order], positions[places[leading.size :]].reshape(2, -1)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """Rows and columns are in the order of Graph.vertices(). A vector is a column."""
        import scipy.sparse

        return scipy.sparse.csr_array(scipy.sparse.load_npz(self._download_csr()))

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Writes the format that the suffix names. If the download fails, the path is untouched."""
        self._connection.save(self._path, self._selection | options, path)

    def _head(self) -> Head:
        """Fetches only the rows that are shown, unless all of them are here already."""
        if self._columns is not None:
            return Head.of(self.columns)
        limit = min(self._selection.get("limit", SHOWN_ROWS + 1), SHOWN_ROWS + 1)
        query = self._selection | {"format": "npz", "records": True, "limit": limit}
        with self._connection.export(self._path, query, patience=0) as reply:
            return Head.of(read_columns(io.BytesIO(reply.read())))

    def _rows_for_arrow(self) -> int:
        """The number of entries, if it is known and Arrow gives them as NumPy does; or else 0."""
        return 0

    def _fetch_columns(self, as_arrow: bool) -> Columns:
        if not as_arrow:
            return read_columns(self._download(format="npz", records=True))
        with self._connection.export(self._path, self._selection | {"format": "arrows"}) as reply:
            return _arrow.read_stream(reply)

    def _as_records(self) -> NDArray[Any]:
        ids = ("row", "col") if next(iter(self.columns)) == "row" else ("id",)
        return as_structured({name: self.columns[name] for name in self.columns if name not in ids})

    def _holds_records(self) -> bool:
        """A record may have a field named `value`, so only the type tells if there are others."""
        names = self.columns.keys() - {"id", "row", "col"}
        if "value" not in names or len(names) == 1:
            return "value" not in names
        return isinstance(self._type(), dict)

    def _type(self) -> Any:
        return self._connection.call("GET", self._path, {"limit": 0}).get("type")

    def _download_csr(self) -> io.BytesIO:
        return self._download(format="npz")

    def _download(self, **options: Any) -> io.BytesIO:
        buffer = io.BytesIO()
        self._connection.download(self._path, self._selection | options, buffer)
        buffer.seek(0)
        return buffer


class Result(Entries):
    """What a job gave. `result["iterations"]` reads a further field of the daemon's `result`.

    `columns` and the views built on it are fetched as the job ends, unless it stored its result.
    to_numpy, to_scipy and save ask the daemon again, so use them while it still keeps the job.
    With `keep=False` the job is then deleted, so the plain to_numpy() of a vector and to_scipy()
    of a matrix are fetched first. Walks, and a product with an array, fetch to_numpy() in place of
    `columns`.
    """

    def __init__(
        self,
        client: Client,
        connection: Connection,
        job: Document,
        request: Document,
        *,
        is_dense: bool = False,
        columns: Columns | None = None,
    ) -> None:
        self.job_id: str = job["id"]
        self.placement: Document = job["placement"]
        self.timing_ms: dict[str, float] = job["timing_ms"]
        self._fields: Document = job["result"]
        self._client = client
        self._op: str = job["op"]
        self._stored: Document | None = job.get("stored")
        self._warnings: list[str] = job.get("warnings", [])
        selection = {name: request[name] for name in SELECTION_FIELDS if name in request}
        path = f"{route('jobs', self.job_id)}/result"
        super().__init__(connection, path, selection)
        self._dense: NDArray[Any] | None = None
        self._csr: bytes | None = None

        if columns is not None:
            self._columns = columns
        elif "values" not in self._fields:
            self._columns = {"value": np.array([self.value])}
        elif is_dense and not selection and "stored" not in job:
            self._dense = self.to_numpy()
        elif "vertices" in request or "stored" not in job:
            _ = self.columns
        if request.get("keep") is False:
            self._take_over(route("jobs", self.job_id))

    @classmethod
    def in_one_request(cls, client: Client, connection: Connection, fields: Document) -> Result:
        """Runs a job whose reply is its selected entries, and of which nothing is kept."""
        request = to_json({name: fields.get(name) for name in SELECTION_FIELDS})
        query = {"format": "npz", "records": True}
        body = job_body(fields | request)
        with connection.exchange("POST", "/v1/jobs", query, body, fields.get("timeout")) as reply:
            headers, columns = reply.headers, read_columns(io.BytesIO(reply.read()))
        count = int(headers["X-Count"])
        timings = (part.partition(";dur=") for part in headers["Server-Timing"].split(","))
        job = {
            "id": headers["X-Job-Id"],
            "op": fields["op"],
            "placement": {"backend": headers["X-Backend"], "kernel": headers.get("X-Kernel", "")},
            "timing_ms": {step.strip(): float(ms) for step, _, ms in timings},
            "result": {"count": count, "truncated": len(next(iter(columns.values()))) < count},
        }
        return cls(client, connection, job, request, columns=columns)

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def __repr__(self) -> str:
        return f"<Result of {self.job_id} on the {self.placement['backend']}: {self._facts()}>"

    def _repr_html_(self) -> str:
        facts = self._facts() | {
            "stored as": self._stored and self._stored["name"],
            "ran on": self.placement["backend"],
            "took": f"{self.timing_ms['total']:,.1f} ms",
        }
        head = None if "value" in self._fields and "values" not in self._fields else self._head
        return card(f"Result of {self._op}", facts, head, self._warnings)

    @property
    def stored(self) -> Any:
        """The Graph or the Vector that the job's `store` named, as it is now."""
        if not self._stored:
            raise AttributeError('this result was not stored: run its job with store="NAME"')
        name = self._stored["name"]
        is_vector = self._stored["kind"] == "vector"
        return self._client.vector(name) if is_vector else self._client.graph(name)

    @property
    def value(self) -> Any:
        """The number that a reduction or a count gave."""
        if "value" not in self._fields:
            raise AttributeError("this result is not one number: use values or to_dict()")
        return _from_json(self._fields["value"])

    @property
    def loops(self) -> list[Document]:
        """A program's loops in the order of its text, each with `iterations` and `converged`."""
        return list(self._fields.get("loops", []))

    @property
    def report(self) -> Document:
        """The scalars that a program reported, by name and with no `$`."""
        reported = self._fields.get("report", {}).items()
        return {name.removeprefix("$"): _from_json(value) for name, value in reported}

    def to_numpy(self, fill: complex | None = None) -> NDArray[Any]:
        if self._dense is not None and (fill is None or self._dense.size == self["count"]):
            return self._dense.copy()
        return super().to_numpy(fill)

    def _facts(self) -> Document:
        return {name: value for name, value in self._fields.items() if name not in _LISTING_FIELDS}

    def _head(self) -> Head:
        if self._dense is None or self._dense.ndim != 2:
            return super()._head()
        corner = self._dense[: SHOWN_ROWS + 1, : SHOWN_COLUMNS + 1]
        return Head(range(corner.shape[1]), corner.tolist())

    def _rows_for_arrow(self) -> int:
        is_plain = isinstance(self._type(), str) and self._type() not in ("fc32", "fc64")
        return int(self._fields["count"]) if is_plain and not self._selection else 0

    def _download_csr(self) -> io.BytesIO:
        return io.BytesIO(self._csr) if self._csr else super()._download_csr()

    def _type(self) -> Any:
        return self._fields.get("type")

    def _take_over(self, job_path: str) -> None:
        try:
            if self._holds_records():
                return
            if "row" in self.columns:
                has_text = self.values.dtype.kind in "UO"  # As paths have, and SciPy cannot.
                self._csr = None if has_text else self._download_csr().getvalue()
            elif "id" in self.columns and not self._selection and self._dense is None:
                self._dense = self.to_numpy()
        finally:
            self._connection.call("DELETE", job_path)
