"""Writes in-memory graphs and tables as files that the daemon reads."""

import codecs
import csv
import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from numbers import Integral
from typing import IO, Any

import numpy as np

from sparsed._arrays import as_numbers, is_dense_matrix, npy_blocks
from sparsed._arrow import with_arrow_if_possible, write_rows
from sparsed._connection import Connection, Document
from sparsed._encoding import is_instance, is_sparse
from sparsed._frames import Options, write_frame
from sparsed._transport import Body

_BLOCK_BYTES = 1 << 20
_CSV_OPTIONS = {"format": "edges", "delimiter": ",", "header": True, "quotes": "usual"}


def _blocks_of(file: Any) -> Iterator[bytes]:
    while block := file.read(_BLOCK_BYTES):
        yield block.encode() if isinstance(block, str) else block


def body_of_stream(file: Any) -> Body:
    """The size on disk is not to be trusted: it may be a pipe, half read or being unpacked."""
    return Body(_blocks_of(file))


def _exactly(file: IO[bytes], size: int) -> Iterator[bytes]:
    """Holds back the end until it is known to be the end, so that no part of a file is loaded."""
    file.seek(0)
    while size > 0:
        block = file.read(min(size, _BLOCK_BYTES))
        size -= len(block)
        if not block or (size == 0 and file.read(1)):
            raise OSError(f"{file.name} changed its size while it was being sent")
        yield block


def body_of_file(file: IO[bytes]) -> Body:
    """A whole file that this package opened. With its size, the daemon can refuse it unread."""
    file.flush()
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode) or status.st_size == 0:
        return body_of_stream(file)
    return Body(_exactly(file, status.st_size), status.st_size)


def is_file(source: Any) -> bool:
    is_open = hasattr(source, "read") and callable(source.read)
    return is_open or isinstance(source, str | os.PathLike | bytes)


def is_columnar(source: Any) -> bool:
    """A Polars frame, or anything else that gives Arrow's stream, such as a DuckDB relation."""
    return hasattr(source, "__arrow_c_stream__") or is_instance(source, "polars", "DataFrame")


def _is_of_frames(source: Any, class_name: str) -> bool:
    return any(is_instance(source, library, class_name) for library in ("pandas", "polars"))


@contextmanager
def body_of_rows(source: Any, columns: Any = None) -> Iterator[Body]:
    """A path, a file's bytes, an open file, or a frame with its own types.

    A frame's columns that a list of `columns` leaves out are not sent: Arrow may not hold them.
    """
    if _is_of_frames(source, "Series"):
        raise TypeError("a Series is one column: make it a frame with to_frame() or reset_index()")
    is_frame = _is_of_frames(source, "DataFrame")
    if is_frame and isinstance(columns, list | tuple):
        wanted = {str(name) for name in columns}
        source = source[[name for name in source.columns if str(name) in wanted] or source.columns]
    if is_frame or is_columnar(source):
        with tempfile.TemporaryFile() as file:
            write_rows(source, file)
            yield body_of_file(file)
    elif isinstance(source, str | os.PathLike):
        with open(os.path.expanduser(source), "rb") as file:
            yield body_of_file(file)
    elif is_file(source):
        yield Body.of(source) if isinstance(source, bytes) else body_of_stream(source)
    else:
        raise TypeError(
            f"cannot take rows from a {type(source).__name__}: give a path, bytes, a file, a pandas"
            " or Polars frame, or an Arrow table"
        )


def send_edges(
    connection: Connection, source: Any, options: Options, send: Callable[[Body, Options], Document]
) -> Document:
    """Gives `send` a file, a frame, an array or a SciPy matrix as a body, with its options."""
    is_pandas = is_instance(source, "pandas", "DataFrame")
    if not is_pandas and (is_columnar(source) or is_file(source)):
        with body_of_rows(source) as body:
            return send(body, options)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return send(Body.of(*npy_blocks(np.ascontiguousarray(source))), options)
    if is_dense_matrix(source):
        return send(Body.of(*npy_blocks(as_numbers(source))), options)

    def write_and_send(may_use_arrow: bool) -> Document:
        with tempfile.TemporaryFile() as file:
            query = _write_graph(source, file, options, may_use_arrow)
            return send(body_of_file(file), query)

    return with_arrow_if_possible(connection, len(source) if is_pandas else 0, write_and_send)


def _write_graph(source: Any, file: IO[bytes], options: Options, may_use_arrow: bool) -> Options:
    """Returns the options with which to load the file."""
    if is_instance(source, "pandas", "DataFrame"):
        return write_frame(source, file, options, may_use_arrow)
    if is_sparse(source):
        _write_matrix(source, file)
        return options
    raise TypeError(
        f"cannot load a {type(source).__name__}: give a path, bytes, a file, a SciPy sparse matrix,"
        " a 2-D array, a pandas or Polars frame or a NetworkX graph, or pass pairs to from_edges()"
    )


def _write_matrix(matrix: Any, file: IO[bytes]) -> None:
    """A SciPy matrix. Its vertices are its indices, from 0."""
    import scipy.sparse

    if matrix.ndim != 2:
        raise TypeError(f"a graph has two dimensions, and this sparse array has {matrix.ndim}")
    is_read_as_it_is = matrix.format in ("csr", "csc", "coo")
    scipy.sparse.save_npz(file, matrix if is_read_as_it_is else matrix.tocoo(), compressed=False)


def write_edges(edges: Iterable[tuple[Any, ...]], file: IO[bytes], weighted: bool) -> Options:
    """The header is bare, so that no row of quoted ids is taken for it again."""
    file.write(b"source,target,weight\r\n" if weighted else b"source,target\r\n")
    csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_NONNUMERIC).writerows(edges)
    return dict(_CSV_OPTIONS)


def node_id_type(nodes: Any) -> str:
    """Nodes that are not all integers go as text, which must keep them apart."""
    if all(isinstance(node, Integral) and not isinstance(node, bool) for node in nodes):
        return "integer"
    if len({str(node) for node in nodes}) < len(nodes):
        raise ValueError("two nodes have the same text, as 1 and '1' do: relabel one of them")
    return "text"


def has_only_text_ids(request: Options) -> bool:
    """JSON gives long integers as strings, so the daemon takes "7" for 7 unless it is told."""
    ends = (end for edge in request["edges"] if isinstance(edge, list) for end in edge[:2])
    return {type(vertex) for vertex in chain(ends, request.get("vertices", []))} == {str}
