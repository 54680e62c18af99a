"""Large frames and results as Arrow streams, where both this side and the daemon have Arrow."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparsed._arrays import Columns, as_texts
from sparsed._connection import Connection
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
            if "needs the Arrow module" not in str(error):
                raise
            connection.lacks_arrow = True
    return send(False)


def write_stream(frame: Any, file: IO[bytes]) -> None:
    import pyarrow as pa

    table = pa.Table.from_pandas(frame, preserve_index=False)
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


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
