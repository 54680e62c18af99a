"""Writes a pandas frame, as a file that the daemon reads. The options say what CSV cannot."""

import csv
from typing import IO, Any

import numpy as np

from sparsed._arrays import type_name
from sparsed._arrow import write_stream

Options = dict[str, Any]

# The daemon's names for an edge's ends, the sure ones first. A column's dtype can only be passed
# on if it is known here which column that is.
_USUAL_NAMES = {
    "source": (
        "source src from origin sourceid srcid fromid originid startid sourcenode fromnode"
        " startnode sourcenodeid fromnodeid sourcevertex fromvertex sender row",
        "u i start node1 nodea id1 v1 vertex1 user userid parent",
    ),
    "target": (
        "target dst to destination dest tgt targetid dstid toid destinationid destid endid"
        " targetnode tonode endnode targetnodeid tonodeid targetvertex tovertex receiver recipient"
        " col column",
        "v j end node2 nodeb id2 v2 vertex2 item itemid movie movieid product productid child",
    ),
    "weight": ("weight",),
}


def write_frame(frame: Any, file: IO[bytes], options: Options, may_use_arrow: bool) -> Options:
    """The options may name columns by their labels. Returns those with which to load the file."""
    options = {name: value for name, value in options.items() if value is not None}
    if options.get("format") == "matrix":
        return _write_adjacency(frame, file) | options
    frame = _with_ends_from_index(frame, options)
    _check_rows_are_edges(frame, options)
    labels = list(frame.columns)
    is_named = any(isinstance(label, str) for label in labels)
    if labels[:3] == ["row", "col", "value"] and "weight" not in labels:  # From to_pandas().
        options.setdefault("weight", "value")
    for role in _USUAL_NAMES:
        if options.get(role) in labels:
            options[role] = labels.index(options[role]) + 1

    source, target, weight = _roles(labels, options, is_named)
    implied: Options = {"delimiter": ",", "header": is_named, "quotes": "usual"}
    if not _may_be_square_table(frame):
        implied["format"] = "edges"
    ends = [frame.iloc[:, end] for end in (source, target) if end is not None]
    weights = None if weight is None else frame.iloc[:, weight]
    is_text = list(map(_is_text, ends))
    is_complex = weights is not None and weights.dtype.kind == "c"
    if len(ends) == 2 and (is_complex or (options.get("bipartite") and _has_two_kinds(ends))):
        _write_records(ends, weights, file)
        return {name: value for name, value in options.items() if name not in _USUAL_NAMES}
    if all(is_text) if options.get("bipartite") else any(is_text):
        implied["id_type"] = "text"
    elif all(map(_is_whole, ends)):
        implied["id_type"] = "integer"
    if weights is not None and options.get("type") == "declared":
        options["type"] = _own_type(weights)
    elif weights is not None and options.get("duplicates") != "sum":
        implied["type"] = _narrow_type(weights)
    if may_use_arrow and _reads_alike_as_arrow(frame, ends, weights, implied | options):
        write_stream(frame, file)
        return implied | options
    if is_named:
        # Bare if it can be, so that no row of quoted ids is taken for the header again. Never half
        # quoted, which marks one of the daemon's own exports.
        is_plain = all(str(label).isidentifier() for label in labels)
        quoting = csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL
        frame.head(0).to_csv(file, index=False, quoting=quoting)
    frame.to_csv(file, index=False, header=False, quoting=csv.QUOTE_NONNUMERIC)
    return implied | options


def _reads_alike_as_arrow(frame: Any, ends: list[Any], weights: Any, options: Options) -> bool:
    """Whether the graph will be the one that CSV gives, in which any value may be read as any."""
    labels = list(frame.columns)
    if not frame.columns.is_unique or not all(str(label).isidentifier() for label in labels):
        return False
    # The daemon may take these for weights, or for each edge's direction.
    has_other_role = {"weights", "edgeweight", "w", "value", "type"} & {
        _plain(label) for label in labels if weights is None or label != weights.name
    }
    has_plain_weights = weights is None or (
        weights.dtype.name in ("int64", "float64") or _own_type(weights) == options.get("type")
    )
    return bool(
        not has_other_role
        and options["header"] is True
        and options.get("format") == "edges"
        and all(end.dtype.kind == "i" or _has_only_strings(end) for end in ends)
        and has_plain_weights
        and (weights is None or weights.dtype.kind in "biuf")
        and all(
            frame[label].dtype.kind in "biufM" or _has_only_strings(frame[label])
            for label in labels
        )
    )


def _has_only_strings(column: Any) -> bool:
    from pandas.api.types import infer_dtype

    values = column.cat.categories if column.dtype == "category" else column
    return bool(infer_dtype(values) == "string")


def _write_adjacency(frame: Any, file: IO[bytes]) -> Options:
    import pandas

    if isinstance(frame.index, pandas.RangeIndex):  # Its rows may be labelled in another way.
        rows, columns = frame.shape
        if columns == rows + 1 and set(map(str, frame.iloc[:, 0])) == set(
            map(str, frame.columns[1:])
        ):
            frame = frame.set_axis(list(map(str, frame.iloc[:, 0]))).iloc[:, 1:]
        elif columns == rows and _is_text(frame.columns):
            frame = frame.set_axis(frame.columns)
    frame.rename_axis(index=None, columns=None).to_csv(file, quoting=csv.QUOTE_NONNUMERIC)
    is_text = _is_text(frame.index) or _is_text(frame.columns)
    return {"delimiter": ",", "quotes": "usual", "id_type": "text" if is_text else None}


def _write_records(ends: list[Any], weights: Any, file: IO[bytes]) -> None:
    """For what CSV has no form for: complex weights, or digits as text on one side alone."""
    if any(end.isna().any() for end in ends):
        raise ValueError("an edge lacks one of its ends: complete the frame, or call dropna()")
    arrays = [end.to_numpy(np.int64 if _is_whole(end) else str) for end in ends]
    if weights is not None:
        if weights.dtype.kind != "c" and weights.isna().any():
            raise ValueError("an edge lacks its weight: complete the frame, or call dropna()")
        arrays.append(np.asarray(weights.infer_objects()))
    names = ("row", "col", "value")
    dtype = [(name, array.dtype) for name, array in zip(names, arrays, strict=False)]
    np.save(file, np.rec.fromarrays(arrays, dtype))


def _has_two_kinds(ends: list[Any]) -> bool:
    """Whether one side is integers, and the other text that a file would give as integers."""
    texts = [end for end in ends if _is_text(end)]
    return (
        len(texts) == 1
        and any(map(_is_whole, ends))
        and bool(texts[0].astype(str).str.fullmatch(r"-?\d+").all())
    )


def _may_be_square_table(frame: Any) -> bool:
    """The daemon then looks at its numbers, as it would at a file's."""
    rows, columns = frame.shape
    return bool(rows >= 3 and columns - rows in (0, 1))


def _with_ends_from_index(frame: Any, options: Options) -> Any:
    """groupby() and set_index() move columns there. They go last, so that no number changes."""
    for level in frame.index.names:
        roles = (role for role in _USUAL_NAMES if _position([level], role, options) is not None)
        if isinstance(level, str) and any(_is_missing(frame, role, options) for role in roles):
            frame = frame.assign(**{level: frame.index.get_level_values(level)})
    return frame


def _is_missing(frame: Any, role: str, options: Options) -> bool:
    return _position(list(frame.columns), role, options) is None


def _check_rows_are_edges(frame: Any, options: Options) -> None:
    """Only where the ends would be the first two columns, for want of names."""
    import pandas

    is_told = options.keys() & {"source", "target", "format"}
    if is_told or not any(_is_missing(frame, end, options) for end in ("source", "target")):
        return
    if frame.index.nlevels > 1:
        raise ValueError(
            "the frame's index may hold the ends of its edges: name them as `source` and `target`,"
            " or call reset_index()"
        )
    rows, columns = frame.shape
    is_short_list = isinstance(frame.columns, pandas.RangeIndex) and columns <= 3
    if rows == columns and not is_short_list and set(frame.index) == set(frame.columns):
        raise ValueError(
            'the frame has the same labels on both sides: give format="matrix" if it is an'
            ' adjacency matrix, or format="edges" if each row is an edge'
        )


def _roles(labels: list[Any], options: Options, is_named: bool) -> list[int | None]:
    """The positions of the source, the target and the weight."""
    source, target, weight = (_position(labels, role, options) for role in _USUAL_NAMES)
    if None in (source, target) and not options.keys() & {"source", "target"}:
        source = target = None  # One usual name is not enough.
    unused = (place for place in range(len(labels)) if place not in (source, target, weight))
    source = next(unused, None) if source is None else source
    target = next(unused, None) if target is None else target
    if not is_named and "weight" not in options:
        weight = next(unused, None)
    return [source, target, weight]


def _position(labels: list[Any], role: str, options: Options) -> int | None:
    given = str(options.get(role, ""))
    if given.isdecimal():
        return int(given) - 1 if 1 <= int(given) <= len(labels) else None
    plain = [_plain(label) for label in labels]
    for names in [_plain(given)] if given else _USUAL_NAMES[role]:
        for position, label in enumerate(plain):
            if label in names.split():
                return position
    return None


def _plain(label: Any) -> str:
    return "".join(filter(str.isalnum, str(label))).lower()


def _is_text(column: Any) -> bool:
    """In a file, "7" and 7 look alike."""
    from pandas.api.types import infer_dtype

    values = column.cat.categories if column.dtype == "category" else column
    return bool(infer_dtype(values) in ("string", "mixed-integer"))


def _is_whole(column: Any) -> bool:
    """pandas makes floats of integers that once had a gap among them, and 7.0 is then vertex 7."""
    if column.dtype.kind == "f":
        return bool(((column % 1 == 0) & (column.abs() <= 2**53)).all())
    return bool(column.dtype.kind == "i")


def _own_type(column: Any) -> str | None:
    return type_name(getattr(column.dtype, "numpy_dtype", column.dtype))


def _narrow_type(column: Any) -> str | None:
    """The daemon reads any other column as int64 or fp64."""
    name = _own_type(column)
    return name if name in ("bool", "int32", "fp32") else None
