"""A handle on a table."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named
from sparsed._html import SHOWN_ROWS, Head, card
from sparsed._sources import body_of_rows
from sparsed.errors import Error, warn_of_load

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from sparsed.client import Client
    from sparsed.result import Result


class Table(Named):
    """A table on the daemon. `description` is as of the last load, append or refresh."""

    def __init__(self, client: Client, connection: Connection, description: Document) -> None:
        self.name = description["name"]
        self.description = description
        self._client = client
        self._connection = connection
        self._path = route("tables", self.name)

    def __repr__(self) -> str:
        columns = ", ".join(f"{name} {kind}" for name, kind in self.types.items())
        return f"<Table {self.name}: {self.description['rows']} rows of {columns}>"

    def _repr_html_(self) -> str:
        now = self.description
        with suppress(Error):
            now = self._connection.call("GET", self._path, patience=0)
        shape = {"rows": now["rows"], "columns": len(now["columns"])}
        facts = shape | {"bytes": now["bytes"], "version": now["version"]}
        return card(f"Table {self.name}", facts, self._head)

    @property
    def types(self) -> dict[str, str]:
        """Each column's type by its name, in the table's order."""
        return {column["name"]: column["type"] for column in self.description["columns"]}

    def refresh(self) -> Table:
        self.description = self._connection.call("GET", self._path)
        return self

    def append(self, source: Any, /, **options: Any) -> Table:
        """Adds all of the rows as one new version. `source` is as for Client.load_table."""
        with body_of_rows(source, options.get("columns")) as body:
            path = f"{self._path}/rows"
            self.description = self._connection.load(self.name, "POST", path, options, body)
        warn_of_load(self.description, stacklevel=2)
        return self

    def project(
        self,
        source: str | None = None,
        target: str | None = None,
        weight: str | None = None,
        **fields: Any,
    ) -> Result:
        """Chosen rows as a graph, a vector or a dense matrix. Client.project lists the fields."""
        return self._client.project(self, source, target, weight, **fields)

    def to_arrow(self, columns: Iterable[str] | None = None, **page: int) -> pyarrow.Table:
        """All of the rows, or those that `offset` and `limit` choose."""
        import pyarrow

        return pyarrow.ipc.open_stream(self._download(columns, page).getbuffer()).read_all()

    def to_pandas(self, columns: Iterable[str] | None = None, **page: int) -> pandas.DataFrame:
        """As to_arrow. Integers and bools with nulls get pandas' nullable dtypes, to stay exact."""
        import pandas

        rows = self.to_arrow(columns, **page)
        frame = rows.to_pandas()
        for name, column in zip(rows.column_names, rows.columns, strict=True):
            if column.null_count > 0 and str(column.type).startswith(("int", "uint", "bool")):
                exact = pandas.Series(pandas.arrays.ArrowExtensionArray(column))
                frame[name] = exact.convert_dtypes(dtype_backend="numpy_nullable")
        return frame

    def to_polars(self, columns: Iterable[str] | None = None, **page: int) -> polars.DataFrame:
        """As to_arrow, and with no need of pyarrow."""
        import polars

        return polars.read_ipc_stream(self._download(columns, page))

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Writes the format that the suffix names. If the download fails, the path is untouched."""
        self._connection.save(f"{self._path}/rows", options, path)

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)

    def _head(self) -> Head:
        query = {"limit": SHOWN_ROWS + 1}
        page = self._connection.call("GET", f"{self._path}/rows", query, patience=0)
        names, types = ([column[key] for column in page["columns"]] for key in ("name", "type"))
        return Head(names, page["rows"], types)

    def _download(self, columns: Iterable[str] | None, page: Document) -> io.BytesIO:
        buffer = io.BytesIO()
        query = {"format": "arrows", "columns": columns, **page}
        self._connection.download(f"{self._path}/rows", query, buffer)
        buffer.seek(0)
        return buffer
