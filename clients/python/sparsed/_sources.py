"""Writes in-memory graphs as files that the daemon reads."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import IO, Any

import numpy as np

from sparsed._encoding import is_instance

Options = dict[str, Any]

_BLOCK_BYTES = 1 << 20
_TYPE_NAMES = {"bool": "bool", "int32": "int32", "float32": "fp32"}
_CSV_OPTIONS = {"format": "edges", "delimiter": ",", "header": True}


def _type_name(dtype: np.dtype[Any]) -> str:
    return _TYPE_NAMES.get(dtype.name, "int64" if dtype.kind in "iu" else "fp64")


def blocks_of(file: Any) -> Iterator[bytes]:
    """The size on disk is not to be trusted: it may be a pipe, half read or being unpacked."""
    while block := file.read(_BLOCK_BYTES):
        yield block.encode() if isinstance(block, str) else block


def write_table(source: Any, file: IO[bytes], options: Options) -> Options:
    """Returns the options with which to load the file."""
    if is_instance(source, "pandas", "DataFrame"):
        return _write_frame(source, file, options)
    if any(is_instance(source, "scipy.sparse", kind) for kind in ("sparray", "spmatrix")):
        return _write_matrix(source, file, options)
    raise TypeError(
        f"cannot load a {type(source).__name__}: give a path, bytes, a file, a SciPy sparse matrix,"
        " a pandas frame or a NetworkX graph, or pass pairs to from_edges()"
    )


def _write_matrix(matrix: Any, file: IO[bytes], options: Options) -> Options:
    """A SciPy matrix. Its vertices are its indices, from 0."""
    import scipy.io
    import scipy.sparse

    entries = scipy.sparse.coo_array(matrix)
    value_type = _type_name(entries.dtype)
    if entries.dtype.kind in "biu":
        entries.data = entries.data.astype(np.uint64 if entries.dtype.kind == "u" else np.int64)
    scipy.io.mmwrite(file, entries, symmetry="general")
    return {"first_id": 0, "type": value_type, **options}


def _write_frame(frame: Any, file: IO[bytes], options: Options) -> Options:
    """A pandas frame with a row an edge. The options may name its columns by their labels."""
    labels = list(frame.columns)
    is_named = any(isinstance(label, str) for label in labels)
    frame.to_csv(file, index=False, header=is_named, quoting=csv.QUOTE_NONNUMERIC)
    positions = {
        option: labels.index(options[option]) + 1
        for option in ("source", "target", "weight")
        if not is_named and options.get(option) in labels
    }
    id_type = "text" if _has_text_ids(frame, options) else None
    return {**_CSV_OPTIONS, "header": is_named, "id_type": id_type, **options, **positions}


def _has_text_ids(frame: Any, options: Options) -> bool:
    """In a file, "7" and 7 look alike. The daemon picks the columns unless the options do."""
    from pandas.api.types import is_string_dtype

    texts = [label for label, column in frame.items() if is_string_dtype(column)]
    if "source" in options and "target" in options:
        return options["source"] in texts and options["target"] in texts
    return len(texts) >= 2 > frame.shape[1] - len(texts)


def write_edges(edges: Iterable[tuple[Any, ...]], file: IO[bytes], weighted: bool) -> Options:
    writer = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["source", "target", "weight"] if weighted else ["source", "target"])
    writer.writerows(edges)
    return dict(_CSV_OPTIONS)


def node_id_type(nodes: Any) -> str:
    """Nodes that are not all integers go as text, which must keep them apart."""
    if all(isinstance(node, Integral) and not isinstance(node, bool) for node in nodes):
        return "integer"
    if len({str(node) for node in nodes}) < len(nodes):
        raise ValueError("two nodes have the same text, as 1 and '1' do: relabel one of them")
    return "text"
