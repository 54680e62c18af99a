"""A graph that goes from a pandas frame to the daemon, with no Python object for any edge."""

from collections.abc import Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.copies import daemon_answers
from sparsed.networkx.faithful import KINDS
from sparsed.networkx.mirror import Array, Attributes, Mirror, Node, require


class FrameGraph(Mirror):
    """What nx.from_pandas_edgelist(..., backend="sparsed") gives. It cannot be changed."""

    def __init__(self, kind: Any, sources: Any, targets: Any, columns: dict[Hashable, Any]) -> None:
        nodes, rows, cols = _number_nodes(sources, targets)
        super().__init__(kind, nodes)
        if not self.is_directed():
            rows, cols = np.minimum(rows, cols), np.maximum(rows, cols)
        self._arrival, lines = _lines_of_edges(rows, cols, len(nodes), self.is_multigraph())
        self.ends = rows[lines], cols[lines]
        self._columns = {name: column.take(lines).array for name, column in columns.items()}
        self.__networkx_cache__: dict[str, Any] = {}

    def __repr__(self) -> str:
        size = f"{len(self)} nodes and {self.number_of_edges()} edges"
        return f"<{self.kind.__name__} on sparsed with {size}>"

    def __getattr__(self, name: str) -> Any:
        advice = ": to_networkx() builds a NetworkX graph" if hasattr(nx.MultiDiGraph, name) else ""
        raise AttributeError(f"a graph on sparsed has no `{name}`{advice}")

    def read_attribute(self, attribute: Hashable) -> Any:
        if attribute not in self._columns:
            return super().read_attribute(attribute)
        return np.asarray(self._columns[attribute])

    def edges_with_data(self, edges: Array) -> Iterable[tuple[Node, Node, Attributes]]:
        columns = {name: _as_objects(column[edges]) for name, column in self._columns.items()}
        for place, (u, v, _) in enumerate(super().edges_with_data(edges)):
            yield u, v, {name: column[place] for name, column in columns.items()}

    def to_networkx(self) -> Any:
        """Edges are added in the frame's order, which decides that of each node's neighbours."""
        return self.subgraph(np.arange(len(self)), np.argsort(self._arrival, kind="stable"))


def _as_objects(values: Any) -> list[Any]:
    """As NetworkX gets them, by iterating over a column."""
    import pandas

    return list(pandas.Series(values, dtype=values.dtype))


def _number_nodes(sources: Any, targets: Any) -> tuple[list[Node], Array, Array]:
    """The nodes in the order of their first mention, and each line's two positions among them."""
    import pandas

    if sources.dtype != targets.dtype:  # Joined as they are, large integers could become floats.
        sources, targets = sources.astype(object), targets.astype(object)
    ends = pandas.concat([sources, targets], ignore_index=True)
    line_by_line = np.arange(len(ends)).reshape(2, -1).T.ravel()
    positions, nodes = ends.take(line_by_line).factorize()
    require((positions >= 0).all(), "an edge that lacks one of its ends")
    return nodes.tolist(), positions[0::2], positions[1::2]


def _lines_of_edges(rows: Array, cols: Array, size: int, is_multi: bool) -> tuple[Array, Array]:
    """For each edge in NetworkX's order, the line that made it, and the last that set its data."""
    pairs = rows.astype(np.int64) * size + cols
    _, first, pair_of_line = np.unique(pairs, return_index=True, return_inverse=True)
    if is_multi:
        lines = np.lexsort((first[pair_of_line], rows))
        return lines, lines
    last = np.zeros_like(first)
    np.maximum.at(last, pair_of_line, np.arange(len(pairs)))
    order = np.lexsort((first, rows[first]))
    return first[order], last[order]


def _attribute_columns(df: Any, ends: list[Hashable], edge_attr: Any) -> dict[Hashable, Any]:
    if edge_attr is None:
        return {}
    if edge_attr is True:
        names = [name for name in df.columns if name not in ends]
    else:
        names = list(edge_attr) if isinstance(edge_attr, list | tuple) else [edge_attr]
    if not names:
        raise nx.NetworkXError(f"Invalid edge_attr argument: No columns found with name: {names}")
    try:
        return {name: df[name] for name in names}
    except (KeyError, TypeError) as error:
        raise nx.NetworkXError(f"Invalid edge_attr argument: {edge_attr}") from error


def from_pandas_edgelist(
    df: Any,
    source: Hashable = "source",
    target: Hashable = "target",
    edge_attr: Any = None,
    create_using: Any = None,
    edge_key: Any = None,
) -> FrameGraph:
    import pandas

    require(isinstance(df, pandas.DataFrame), "anything but a pandas frame")
    require(df.columns.is_unique, "a frame with two columns of one name")
    priority = nx.config.backend_priority
    may_be_unasked = "sparsed" in priority.get("from_pandas_edgelist", priority.generators)
    kind = nx.Graph if create_using is None else create_using
    if isinstance(kind, nx.Graph):  # nx.Graph(df) passes itself, and counts on being filled.
        require(not may_be_unasked and len(kind) == 0, "a graph to fill as `create_using`")
        kind = type(kind)
    require(kind in KINDS, "a subclass as `create_using`")
    require(not may_be_unasked or daemon_answers(), "calls while the daemon does not answer")
    columns = _attribute_columns(df, [source, target], edge_attr)
    graph = FrameGraph(kind, df[source], df[target], columns)
    graph.upload()
    return graph
