"""Large frames and results as Arrow streams, where both this side and the daemon have Arrow."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparsed._arrays import Columns, as_texts
from sparsed._connection import Connection
from sparsed._encoding import is_instance
from sparsed._transport import Reply
from sparsed.errors import Error

Answer = TypeVar("Answer")

# Fewer rows take less time in any format than pyarrow takes to import.
LEAST_ROWS = 50_000


def with_arrow_if_possible(
    connection: Connection, rows: int, send: Callable[[bool], Answer]
) -> Answer:
    """Tells `send` whether it may use Arrow, and tries again if the daemon turns out to lack it."""
    if rows >= LEAST_ROWS and not connection.lacks_arrow and find_spec("pyarrow"):
        try:
            return send(True)
        except Error as error:
            if error.code != "no_module":
                raise
            connection.lacks_arrow = True
    return send(False)


def write_stream(frame: Any, file: IO[bytes]) -> None:
    """A pandas frame's columns, without its index."""
    import pyarrow as pa

    _write_batches(pa.Table.from_pandas(frame, preserve_index=False).to_reader(), file)


def write_rows(frame: Any, file: IO[bytes]) -> None:
    """A frame of any library. The named levels of a pandas index become its first columns."""
    if is_instance(frame, "polars", "DataFrame"):
        frame.write_ipc_stream(file)
    elif is_instance(frame, "pandas", "DataFrame"):
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        write_stream(frame.reset_index(levels) if levels else frame, file)
    else:
        import pyarrow as pa

        _write_batches(pa.RecordBatchReader.from_stream(frame), file)


def _write_batches(batches: Any, file: IO[bytes]) -> None:
    import pyarrow as pa

    with pa.ipc.new_stream(file, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


class _Blocks:
    """Gives pyarrow each block in a buffer of its own, which spares the copies that read makes."""

    closed = False

    def __init__(self, reply: Reply) -> None:
        self._reply = reply

    def read(self, size: int) -> Any:
        import pyarrow as pa

        block = pa.allocate_buffer(size)
        self._reply.fill(memoryview(block).cast("B"))
        return block


def _as_array(column: Any) -> NDArray[Any]:
    if column.type != "large_string":
        numbers: NDArray[Any] = np.require(column.to_numpy(), requirements="W")
        return numbers
    coded = column.combine_chunks().dictionary_encode()
    return as_texts(coded.indices.to_numpy(), coded.dictionary.to_pylist())


def read_stream(reply: Reply) -> Columns:
    """An export in the format `arrows`, of values that are neither complex nor records."""
    import pyarrow as pa

    table = pa.ipc.open_stream(_Blocks(reply)).read_all()
    reply.read()  # To its end, so that the connection is kept.
    return {name: _as_array(table[name]) for name in table.column_names}
