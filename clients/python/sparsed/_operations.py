"""A method for each operation. `make generate` writes this file from their records."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

if TYPE_CHECKING:
    from sparsed.algebra import Monoid, Operator, Semiring, ValueType

Id = int | str
Outcome = TypeVar("Outcome")

OPERAND_FIELDS = (
    "a",
    "b",
    "beta",
    "cols",
    "graph",
    "ids_from",
    "index",
    "into",
    "labels",
    "mask",
    "members",
    "personalization",
    "rows",
    "table",
    "x",
)
EXTRA_COLUMNS = ("hubs", "parents")
MATRIX_ALGORITHMS = (
    "betweenness",
    "cycles",
    "distance",
    "jaccard",
    "ktruss",
    "layout",
    "paths",
    "random_walks",
    "sample",
    "similarity",
    "spanning_forest",
    "subgraph",
)


class Operations(ABC, Generic[Outcome]):
    """Each method runs a job on this matrix, after `select` and `transpose`, and waits for it.

    On a program's value it adds a step instead.

    The arguments are the HTTP API's fields, and None leaves a field at the daemon's default. Each
    also takes the fields of every job, such as `device`, `store` and `top`, and `on_progress`.
    """

    @abstractmethod
    def _operand(self, select: Any, transpose: bool | None) -> Any: ...

    @abstractmethod
    def _run(self, op: str, **fields: Any) -> Outcome: ...

    def pagerank(
        self,
        *,
        damping: float | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        iterations: int | None = None,
        weighted: bool | None = None,
        personalization: Any = None,
        sources: Iterable[Id] | None = None,
        epsilon: float | None = None,
        keep_per_row: int | None = None,
        type: Literal["fp32", "fp64"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """PageRank: scores that sum to 1.

        Args:
            damping: The probability of following an edge. At least 0 and below 1. By default 0.85.
            tolerance: Stops once an iteration changes the scores by no more than this in all (L1).
                By default 1e-9, or 1e-6 in fp32, and at most (1 - `damping`) / 1000. At least 0.
            max_iterations: Stops here at the latest. By default enough for `damping` and
                `tolerance`. At least 1.
            iterations: Runs exactly this many, whatever `tolerance` and `max_iterations` say. At
                least 1.
            weighted: Chooses edges in proportion to their weights.
            personalization: Where to jump: values that are not negative, scaled to sum to 1. Absent
                vertices get 0. By default even.
            sources: In place of `personalization`; the result is a matrix with a row for each
                distinct one, whose walker always jumps to it.
            epsilon: With `sources`, approximates each row from the edges near its source, whatever
                `tolerance` and the counts of iterations say. At least 1e-15.
            keep_per_row: With `sources`, the result holds only each row's best entries by `order`,
                ties by id.
            type: fp32 is faster. One of `fp32`, `fp64`. By default `fp64`.

        Returns:
            fp64 or fp32 by vertex, or by source and vertex.
            iterations: The iterations that ran.
            converged: Whether `residual` is within the tolerance, or by default as low as rounding
                allows.
            residual: The last iteration's change to the scores, in all; with `sources`, the worst
                row's. Absent with `epsilon`.
        """
        return self._run(
            "pagerank",
            graph=self._operand(select, transpose),
            damping=damping,
            tolerance=tolerance,
            max_iterations=max_iterations,
            iterations=iterations,
            weighted=weighted,
            personalization=personalization,
            sources=sources,
            epsilon=epsilon,
            keep_per_row=keep_per_row,
            type=type,
            **fields,
        )

    def eigenvector(
        self,
        *,
        weighted: bool | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Eigenvector centrality: scores whose squares sum to 1.

        Args:
            weighted: An edge counts as its weight, in place of 1.
            tolerance: Stops once `residual` is no more than this. At least 0. By default 1e-10.
            max_iterations: Stops here, and gives the scores as they are. Without it, the job is
                refused once 1000 iterations no longer divide `residual` by 4. At least 1.

        Returns:
            fp64 by vertex.
            iterations: The iterations that ran.
            converged: Whether `residual` is within the tolerance.
            residual: How far the scores are from solving their equation, over their length (L2).
        """
        return self._run(
            "eigenvector",
            graph=self._operand(select, transpose),
            weighted=weighted,
            tolerance=tolerance,
            max_iterations=max_iterations,
            **fields,
        )

    def katz(
        self,
        *,
        weighted: bool | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        alpha: float | None = None,
        beta: Any = None,
        normalized: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Katz centrality: the walks into each vertex, with longer ones counting for less.

        Args:
            weighted: An edge counts as its weight, in place of 1.
            tolerance: Stops once `residual` is no more than this. At least 0. By default 1e-10.
            max_iterations: Stops here, and gives the scores as they are. Without it, the job is
                refused once 1000 iterations no longer divide `residual` by 4. At least 1.
            alpha: What each edge multiplies a walk's worth by. At least 0. By default 0.1.
            beta: What each vertex has to begin with: a number or a vector, in which absent vertices
                get 0. By default 1.
            normalized: Scales the scores so that their squares sum to 1. By default true.

        Returns:
            fp64 by vertex.
            iterations: The iterations that ran.
            converged: Whether `residual` is within the tolerance.
            residual: How far the scores are from solving their equation, over their length (L2).
        """
        return self._run(
            "katz",
            graph=self._operand(select, transpose),
            weighted=weighted,
            tolerance=tolerance,
            max_iterations=max_iterations,
            alpha=alpha,
            beta=beta,
            normalized=normalized,
            **fields,
        )

    def hits(
        self,
        *,
        weighted: bool | None = None,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """HITS: each vertex's score as an authority and as a hub. Each kind sums to 1.

        Args:
            weighted: An edge counts as its weight, in place of 1.
            tolerance: Stops once `residual` is no more than this. At least 0. By default 1e-10.
            max_iterations: Stops here, and gives the scores as they are. Without it, the job is
                refused once 1000 iterations no longer divide `residual` by 4. At least 1.

        Returns:
            fp64 by vertex, with `hubs`.
            hub: Each vertex's score as a hub.
            iterations: The iterations that ran.
            converged: Whether `residual` is within the tolerance.
            residual: How far the scores are from solving their equation, over their length (L2).
        """
        return self._run(
            "hits",
            graph=self._operand(select, transpose),
            weighted=weighted,
            tolerance=tolerance,
            max_iterations=max_iterations,
            **fields,
        )

    def closeness(
        self,
        *,
        harmonic: bool | None = None,
        weighted: bool | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        samples: int | None = None,
        seed: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Closeness or harmonic centrality, exact unless it has `samples`.

        Args:
            harmonic: Gives the sum of 1 / distance in its place.
            weighted: An edge's length is its weight.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.
            samples: Estimates from this many sources. By default all, and n or more is exact. At
                least 1.
            seed: Chooses the same sources on every back end.

        Returns:
            fp64 by vertex.
        """
        return self._run(
            "closeness",
            graph=self._operand(select, transpose),
            harmonic=harmonic,
            weighted=weighted,
            direction=direction,
            samples=samples,
            seed=seed,
            **fields,
        )

    def betweenness(
        self,
        *,
        samples: int | None = None,
        seed: int | None = None,
        sources: Iterable[Id] | None = None,
        normalized: bool | None = None,
        directed: bool | None = None,
        weighted: bool | None = None,
        edges: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Betweenness centrality, exact unless it has `samples` or `sources`.

        Args:
            samples: Estimates from this many sources. By default all, and n or more is exact. At
                least 1.
            seed: Chooses the same sources on every back end.
            sources: In place of `samples`, estimates from these sources. A repeated one counts
                once.
            normalized: Divides by the number of pairs. By default true.
            directed: Follows edges forward only, and counts ordered pairs.
            weighted: An edge's length is its weight, which must be above zero.
            edges: Scores the edges in place of the vertices; the result is a matrix.

        Returns:
            fp64 by vertex, or by edge.
        """
        return self._run(
            "betweenness",
            graph=self._operand(select, transpose),
            samples=samples,
            seed=seed,
            sources=sources,
            normalized=normalized,
            directed=directed,
            weighted=weighted,
            edges=edges,
            **fields,
        )

    def bfs(
        self,
        source: Id | None = None,
        *,
        sources: Iterable[Id] | None = None,
        max_depth: int | None = None,
        parents: bool | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The depth of each vertex that is reached.

        Args:
            source: One id; the result is a vector.
            sources: In place of `source`; the result is a matrix with a row for each distinct one,
                in id order.
            max_depth: Goes no farther than this. At least 0.
            parents: Adds the column `parents`.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.

        Returns:
            int32 by vertex.
            parent: With `parents`, the vertex before each on its path. A source is its own.
        """
        return self._run(
            "bfs",
            graph=self._operand(select, transpose),
            source=source,
            sources=sources,
            max_depth=max_depth,
            parents=parents,
            direction=direction,
            **fields,
        )

    def sssp(
        self,
        source: Id | None = None,
        *,
        sources: Iterable[Id] | None = None,
        target: Id | None = None,
        parents: bool | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        negative: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The least total weight to each vertex that is reached.

        Args:
            source: One id; the result is a vector.
            sources: In place of `source`; the result is a matrix with a row for each distinct one,
                in id order.
            target: With one `source`, adds `path` and `distance`.
            parents: Adds the column `parents`.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.
            negative: Allows negative weights. A negative cycle that a source reaches is 422.

        Returns:
            int64 or fp64 by vertex.
            parent: With `parents`, the vertex before each on its path. A source is its own.
            path: The ids from `source` to `target`; empty if there is no path.
            distance: The path's total weight.
        """
        return self._run(
            "sssp",
            graph=self._operand(select, transpose),
            source=source,
            sources=sources,
            target=target,
            parents=parents,
            direction=direction,
            negative=negative,
            **fields,
        )

    def distance(
        self,
        source: Id | None = None,
        target: Id | None = None,
        *,
        pairs: Iterable[Sequence[Id]] | None = None,
        weighted: bool | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """A shortest path from `source` to `target`, or the distance of each of `pairs`.

        Args:
            source: Where the path starts.
            target: Where it ends.
            pairs: In place of `source` and `target`; the result is a matrix. A repeated pair
                appears once.
            weighted: Adds up the edges' weights, in place of counting them.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.

        Returns:
            int64 or fp64 by pair, or for `target`.
            path: The ids from `source` to `target`; empty if there is no path.
            distance: The path's total weight.
        """
        return self._run(
            "distance",
            graph=self._operand(select, transpose),
            source=source,
            target=target,
            pairs=pairs,
            weighted=weighted,
            direction=direction,
            **fields,
        )

    def paths(
        self,
        source: Id,
        target: Id,
        *,
        max_length: int | None = None,
        max_count: int | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The simple paths from `source` to `target`, the shortest first.

        Args:
            source: Where the paths start.
            target: Where they end.
            max_length: The most edges in a path. By default any number. At least 0.
            max_count: Lists no more than this many. At least 0. By default 10000.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.

        Returns:
            a list of paths.
            paths: The number of rows.
            complete: Whether all of up to `max_length` are listed.
        """
        return self._run(
            "paths",
            graph=self._operand(select, transpose),
            source=source,
            target=target,
            max_length=max_length,
            max_count=max_count,
            direction=direction,
            **fields,
        )

    def cycles(
        self,
        max_length: int | None = None,
        *,
        source: Id | None = None,
        max_count: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The simple cycles of up to `max_length` edges, each once, the shortest first.

        Args:
            max_length: The most edges in a cycle. At least 1 and below 9. By default 8.
            source: Only the cycles through this vertex, each starting there.
            max_count: Lists no more than this many. At least 0. By default 10000.

        Returns:
            a list of paths.
            paths: The number of rows.
            complete: Whether all of up to `max_length` are listed.
        """
        return self._run(
            "cycles",
            graph=self._operand(select, transpose),
            max_length=max_length,
            source=source,
            max_count=max_count,
            **fields,
        )

    def topological(
        self,
        *,
        direction: Literal["out", "in", "both"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Each vertex's level from 0, so that every edge leads to a higher one.

        Args:
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.

        Returns:
            int32 by vertex.
            levels: The number of levels.
        """
        return self._run(
            "topological", graph=self._operand(select, transpose), direction=direction, **fields
        )

    def spanning_forest(
        self,
        *,
        maximum: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The lightest or heaviest edges that keep each weak component connected.

        Args:
            maximum: Finds the heaviest forest, in place of the lightest.

        Returns:
            its weight by edge.
            weight: The forest's total weight, each edge counted once.
            edges: The forest's edges, each counted once.
        """
        return self._run(
            "spanning_forest", graph=self._operand(select, transpose), maximum=maximum, **fields
        )

    def random_walks(
        self,
        sources: Iterable[Id] | None = None,
        *,
        per_source: int | None = None,
        length: int | None = None,
        weighted: bool | None = None,
        p: float | None = None,
        q: float | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        seed: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Random walks: uniform, by weight, or as node2vec takes them.

        Args:
            sources: Where the walks start, in this order and with any repeats. By default every
                vertex.
            per_source: How many walks start from each, in consecutive rows. At least 1. By default
                1.
            length: The steps in a walk. At least 0. By default 80.
            weighted: Chooses edges in proportion to their weights.
            p: Divides the chance of a step back to the previous vertex. Above 0. By default 1.
            q: Divides the chance of a step to any other vertex that the previous one has no edge
                to. Above 0. By default 1.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.
            seed: Another seed gives other walks.

        Returns:
            a list of paths.
            paths: The number of rows.
        """
        return self._run(
            "random_walks",
            graph=self._operand(select, transpose),
            sources=sources,
            per_source=per_source,
            length=length,
            weighted=weighted,
            p=p,
            q=q,
            direction=direction,
            seed=seed,
            **fields,
        )

    def sample(
        self,
        sources: Iterable[Id],
        fanout: Sequence[int],
        *,
        weighted: bool | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        seed: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Edges sampled around some vertices, valued by their hop from 1.

        Args:
            sources: Where the first hop starts.
            fanout: For each of up to 64 hops, how many neighbours a vertex samples; -1 is all.
            weighted: Draws each neighbour from those left, in proportion to its edge's weight.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.
            seed: Another seed gives another sample.

        Returns:
            int32 by edge.
        """
        return self._run(
            "sample",
            graph=self._operand(select, transpose),
            sources=sources,
            fanout=fanout,
            weighted=weighted,
            direction=direction,
            seed=seed,
            **fields,
        )

    def components(
        self,
        *,
        strong: bool | None = None,
        sizes: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Weak or strong components, each labelled by its smallest id.

        Args:
            strong: Two vertices belong together only if each has a directed path to the other.
            sizes: Gives each group's size by its label, in place of the labels.

        Returns:
            an id by vertex.
            components: The number of components.
            largest: The vertices in the largest.
        """
        return self._run(
            "components",
            graph=self._operand(select, transpose),
            strong=strong,
            sizes=sizes,
            **fields,
        )

    def leiden(
        self,
        *,
        resolution: float | None = None,
        weighted: bool | None = None,
        seed: int | None = None,
        refine: bool | None = None,
        sizes: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Connected communities of high modularity, each labelled by its smallest id.

        Args:
            resolution: Above 1 favours smaller communities, and below 1 larger. At least 0 and
                below 1000000000000000. By default 1.
            weighted: Adds up the edges' weights, in place of counting them.
            seed: Chooses the order in which vertices move.
            refine: False gives the Louvain method, which is quicker and a little worse. By default
                true.
            sizes: Gives each group's size by its label, in place of the labels.

        Returns:
            an id by vertex.
            modularity: That of the communities, at this `resolution`.
            communities: The number of communities.
            largest: The vertices in the largest.
        """
        return self._run(
            "leiden",
            graph=self._operand(select, transpose),
            resolution=resolution,
            weighted=weighted,
            seed=seed,
            refine=refine,
            sizes=sizes,
            **fields,
        )

    def modularity(
        self,
        labels: Any,
        *,
        resolution: float | None = None,
        weighted: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """How well given labels divide the graph into communities.

        Args:
            labels: A number or an id for every vertex. Those with the same one are a group.
            resolution: Above 1 favours smaller communities, and below 1 larger. At least 0 and
                below 1000000000000000. By default 1.
            weighted: Adds up the edges' weights, in place of counting them.

        Returns:
            `value`.
            value: The modularity.
        """
        return self._run(
            "modularity",
            graph=self._operand(select, transpose),
            labels=labels,
            resolution=resolution,
            weighted=weighted,
            **fields,
        )

    def label_propagation(
        self,
        *,
        iterations: int | None = None,
        sizes: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """A community label for each vertex, by Graphalytics' CDLP.

        Args:
            iterations: How many times all vertices vote. At least 1. By default 10.
            sizes: Gives each group's size by its label, in place of the labels.

        Returns:
            an id by vertex.
            iterations: The iterations that ran.
            converged: Whether the last of them changed no label.
        """
        return self._run(
            "label_propagation",
            graph=self._operand(select, transpose),
            iterations=iterations,
            sizes=sizes,
            **fields,
        )

    def layout(
        self,
        *,
        iterations: int | None = None,
        seed: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """A place in the plane for each vertex, by ForceAtlas2.

        Args:
            iterations: How many times all vertices move. At least 1. By default 200.
            seed: Chooses where they start.

        Returns:
            two columns of fp32 by vertex.
        """
        return self._run(
            "layout",
            graph=self._operand(select, transpose),
            iterations=iterations,
            seed=seed,
            **fields,
        )

    def subgraph(
        self,
        members: Any = None,
        *,
        source: Id | None = None,
        sources: Iterable[Id] | None = None,
        radius: int | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Some vertices, or a neighbourhood, with all the edges among them.

        Args:
            members: A list of ids, or a vector whose entries are the vertices.
            source: In place of `members`: this vertex and those around it.
            sources: The same for several.
            radius: Takes in each vertex within this many edges of those. By default 1, or 0 with
                `members`. At least 0.
            direction: Follows edges forward, backward or either way. One of `out`, `in`, `both`. By
                default `out`.

        Returns:
            a graph.
            members: The subgraph's vertices, with or without an edge.
        """
        return self._run(
            "subgraph",
            graph=self._operand(select, transpose),
            members=members,
            source=source,
            sources=sources,
            radius=radius,
            direction=direction,
            **fields,
        )

    def degree(
        self,
        *,
        direction: Literal["out", "in", "both"] | None = None,
        weighted: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The number of edges at each vertex, or their total weight.

        Args:
            direction: In a directed graph, counts the edges that leave, those that arrive, or both.
                One of `out`, `in`, `both`. By default `both`.
            weighted: Adds up the edges' weights, in place of counting them.

        Returns:
            int64 or fp64 by vertex.
        """
        return self._run(
            "degree",
            graph=self._operand(select, transpose),
            direction=direction,
            weighted=weighted,
            **fields,
        )

    def core(self, *, select: Any = None, transpose: bool | None = None, **fields: Any) -> Outcome:
        """The core number of each vertex.

        Returns:
            int32 by vertex.
        """
        return self._run("core", graph=self._operand(select, transpose), **fields)

    def triangles(
        self,
        *,
        per_vertex: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The triangles of the simple graph.

        Args:
            per_vertex: Also gives each vertex's count. Implied by `vertices`, `top` and
                `top_per_row`.

        Returns:
            `value`; int64 by vertex.
            value: The number of triangles.
        """
        return self._run(
            "triangles", graph=self._operand(select, transpose), per_vertex=per_vertex, **fields
        )

    def clustering(
        self,
        *,
        directed: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The local clustering coefficient of each vertex.

        Args:
            directed: Counts a pair of neighbours (u, w) only if the edge u -> w exists.

        Returns:
            fp64 by vertex.
        """
        return self._run(
            "clustering", graph=self._operand(select, transpose), directed=directed, **fields
        )

    def ktruss(
        self, k: int, *, select: Any = None, transpose: bool | None = None, **fields: Any
    ) -> Outcome:
        """The edges in at least k - 2 triangles of such edges, valued by their triangles.

        Args:
            k: A clique of k vertices is a k-truss. At least 2.

        Returns:
            int32 by edge.
            edges: The truss's edges, each counted once.
        """
        return self._run("ktruss", graph=self._operand(select, transpose), k=k, **fields)

    def similarity(
        self,
        *,
        metric: Literal["jaccard", "overlap", "sorensen", "cosine", "adamic_adar", "common"]
        | None = None,
        side: Literal["rows", "cols"] | None = None,
        weighted: bool | None = None,
        sources: Iterable[Id] | None = None,
        pairs: Iterable[Sequence[Id]] | None = None,
        unlinked: bool | None = None,
        keep_per_row: int | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """How alike the neighbours of two vertices are, for each pair that shares one.

        Args:
            metric: How a pair is scored. One of `jaccard`, `overlap`, `sorensen`, `cosine`,
                `adamic_adar`, `common`. By default `jaccard`.
            side: Compares rows by where their edges go, or columns by where theirs come from. One
                of `rows`, `cols`. By default `rows`.
            weighted: With cosine, compares the vectors of weights.
            sources: Only these vertices get a row. By default all.
            pairs: In place of `sources`, only these pairs. A repeated pair appears once.
            unlinked: Leaves out the pairs that an edge joins, in either direction.
            keep_per_row: The result holds only each row's best entries by `order`, ties by id.

        Returns:
            fp64 or int64 by pair.
        """
        return self._run(
            "similarity",
            graph=self._operand(select, transpose),
            metric=metric,
            side=side,
            weighted=weighted,
            sources=sources,
            pairs=pairs,
            unlinked=unlinked,
            keep_per_row=keep_per_row,
            **fields,
        )

    def jaccard(
        self,
        pairs: Iterable[Sequence[Id]] | None = None,
        *,
        source: Id | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The similarity of `pairs`, of a `source` to its two-hop neighbours, or of every edge.

        Args:
            pairs: These pairs, joined by an edge or not. A repeated pair appears once.
            source: This vertex with each other that shares a neighbour with it.

        Returns:
            fp64 by pair.
        """
        return self._run(
            "jaccard", graph=self._operand(select, transpose), pairs=pairs, source=source, **fields
        )

    def mxm(
        self,
        b: Any,
        semiring: str | Semiring | Mapping[str, Any] | None = None,
        *,
        mask: Any = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        reduce: Literal["rows", "scalar"] | None = None,
        method: Literal["auto", "dot", "gustavson", "hash", "saxpy"] | None = None,
        deterministic: bool | None = None,
        keep_per_row: int | None = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """C = A B, where the mask allows.

        Args:
            b: The matrix B: a graph, or an array with a row for each column of A in id order.
            mask: Limits the result to where the mask has a nonzero entry.
            semiring: MONOID_MULTIPLY, such as `min_plus`, or a `monoid` and a `multiply`. By
                default `plus_times`.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.
            reduce: Sums each row, or all, with the semiring's monoid. One of `rows`, `scalar`.
            method: A hint of how to multiply, which does not change the answer. One of `auto`,
                `dot`, `gustavson`, `hash`, `saxpy`. By default `auto`.
            deterministic: Gives the same bits on every run.
            keep_per_row: The result holds only each row's best entries by `order`, ties by id.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.

        Returns:
            a matrix.
            value: The sum, if `reduce` is `scalar`.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "mxm",
            a=self._operand(select, transpose),
            b=b,
            mask=mask,
            semiring=semiring,
            type=type,
            args=args,
            reduce=reduce,
            method=method,
            deterministic=deterministic,
            keep_per_row=keep_per_row,
            into=into,
            accum=accum,
            clear=clear,
            **fields,
        )

    def spmv(
        self,
        x: Any,
        semiring: str | Semiring | Mapping[str, Any] | None = None,
        *,
        mask: Any = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        reduce: Literal["scalar"] | None = None,
        deterministic: bool | None = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """y = A x, where the mask allows.

        Args:
            x: The vector x: a number for every entry, an array in id order, or values by id.
            mask: Limits the result to where the mask has a nonzero entry.
            semiring: MONOID_MULTIPLY, such as `min_plus`, or a `monoid` and a `multiply`. By
                default `plus_times`.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.
            reduce: Sums the product's entries with the semiring's monoid. One of `scalar`.
            deterministic: Gives the same bits on every run.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.

        Returns:
            a vector.
            value: The sum, if `reduce` is `scalar`.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "spmv",
            a=self._operand(select, transpose),
            x=x,
            mask=mask,
            semiring=semiring,
            type=type,
            args=args,
            reduce=reduce,
            deterministic=deterministic,
            into=into,
            accum=accum,
            clear=clear,
            **fields,
        )

    def ewise(
        self,
        b: Any,
        operator: Operator | Monoid | None = None,
        *,
        mode: Literal["intersect", "union"] | None = None,
        fill: Sequence[complex] | None = None,
        mask: Any = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        reduce: Literal["rows", "cols", "scalar"] | None = None,
        monoid: Operator | Monoid | None = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Combines two matrices or two vectors, entry by entry.

        Args:
            b: Another of the same kind, a number, or a vector `as` a row or a column.
            mode: Where both have an entry, or where either has. One of `intersect`, `union`. By
                default `intersect`.
            operator: Combines two values. By default `times`.
            fill: In a union, what stands for an absent entry of `a` and of `b`.
            mask: Limits the result to where the mask has a nonzero entry.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.
            reduce: Sums each row, each column or all of the result by `monoid`. One of `rows`,
                `cols`, `scalar`.
            monoid: How values are summed. By default `plus`.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.

        Returns:
            a matrix or a vector.
            value: The sum, if `reduce` is `scalar`.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "ewise",
            a=self._operand(select, transpose),
            b=b,
            mode=mode,
            operator=operator,
            fill=fill,
            mask=mask,
            type=type,
            args=args,
            reduce=reduce,
            monoid=monoid,
            into=into,
            accum=accum,
            clear=clear,
            **fields,
        )

    def copy(
        self,
        *,
        mask: Any = None,
        type: ValueType | None = None,
        keep_per_row: int | None = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The operand as selected, to read or store.

        Args:
            mask: Limits the result to where the mask has a nonzero entry.
            type: The type to compute in. By default it is chosen to keep the answer right.
            keep_per_row: The result holds only each row's best entries by `order`, ties by id.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            args: Named numbers, for expressions.

        Returns:
            a matrix or a vector.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "copy",
            a=self._operand(select, transpose),
            mask=mask,
            type=type,
            keep_per_row=keep_per_row,
            into=into,
            accum=accum,
            clear=clear,
            args=args,
            **fields,
        )

    def apply(
        self,
        operator: Operator,
        *,
        mask: Any = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """A function of each entry.

        Args:
            operator: A function of the value x. An expression may also read its row i and column j.
            mask: Limits the result to where the mask has a nonzero entry.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a matrix or a vector.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "apply",
            a=self._operand(select, transpose),
            operator=operator,
            mask=mask,
            into=into,
            accum=accum,
            clear=clear,
            type=type,
            args=args,
            **fields,
        )

    def reduce(
        self,
        monoid: Operator | Monoid | None = None,
        *,
        to: Literal["rows", "cols", "scalar"] | None = None,
        mask: Any = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Sums each row, each column or all of the entries by a monoid.

        Args:
            monoid: How values are summed. By default `plus`.
            to: One value for each row, for each column, or in all. One of `rows`, `cols`, `scalar`.
                By default `scalar`.
            mask: The rows or columns to sum; for `scalar`, the entries.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a vector.
            value: The sum, if `to` is `scalar`.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "reduce",
            a=self._operand(select, transpose),
            monoid=monoid,
            to=to,
            mask=mask,
            into=into,
            accum=accum,
            clear=clear,
            type=type,
            args=args,
            **fields,
        )

    def extract(
        self,
        *,
        rows: Any = None,
        cols: Any = None,
        index: Any = None,
        mask: Any = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Some rows and columns with their ids, or a vector's values by an index.

        Args:
            rows: Only these rows, or ids of a vector: a list, or a vector's entries.
            cols: Only these columns.
            index: A vector of ids: w[i] = a[index[i]].
            mask: Limits the result to where the mask has a nonzero entry.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a matrix or a vector.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "extract",
            a=self._operand(select, transpose),
            rows=rows,
            cols=cols,
            index=index,
            mask=mask,
            into=into,
            accum=accum,
            clear=clear,
            type=type,
            args=args,
            **fields,
        )

    def assign(
        self,
        a: Any,
        *,
        rows: Any = None,
        cols: Any = None,
        index: Any = None,
        mask: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """Writes a number or an operand into part of another, or scatters by an index.

        Args:
            a: A number, or an operand of the same kind.
            rows: Only these rows, or ids of a vector: a list, or a vector's entries.
            cols: Only these columns.
            index: A vector of ids: into[index[i]] = a[i].
            mask: Limits the result to where the mask has a nonzero entry.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a matrix or a vector.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "assign",
            into=self._operand(select, transpose),
            a=a,
            rows=rows,
            cols=cols,
            index=index,
            mask=mask,
            accum=accum,
            clear=clear,
            type=type,
            args=args,
            **fields,
        )

    def kronecker(
        self,
        b: Any,
        operator: Operator | Monoid | None = None,
        *,
        mask: Any = None,
        into: Any = None,
        accum: Operator | Monoid | None = None,
        clear: bool | None = None,
        type: ValueType | None = None,
        args: Mapping[str, complex] | None = None,
        select: Any = None,
        transpose: bool | None = None,
        **fields: Any,
    ) -> Outcome:
        """The Kronecker product of two matrices, with ids from 1.

        Args:
            b: The matrix B, which each block is made of.
            operator: Combines two values. By default `times`.
            mask: Limits the result to where the mask has a nonzero entry.
            into: The result is a copy of this operand, updated under the mask.
            accum: Combines a value x of `into` with the result's y.
            clear: Drops the entries of `into` that the mask rules out.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a matrix.
            changed: The entries of `into` that were added, removed or given another value.
        """
        return self._run(
            "kronecker",
            a=self._operand(select, transpose),
            b=b,
            operator=operator,
            mask=mask,
            into=into,
            accum=accum,
            clear=clear,
            type=type,
            args=args,
            **fields,
        )


class TableOperations(ABC, Generic[Outcome]):
    """Each method runs a job on a table, and waits for it. On a program it adds a step instead.

    The arguments are as for Operations.
    """

    @abstractmethod
    def _run(self, op: str, **fields: Any) -> Outcome: ...

    def project(
        self,
        table: Any,
        source: str | None = None,
        target: str | None = None,
        weight: str | None = None,
        *,
        id: str | None = None,
        value: str | None = None,
        values: Iterable[str] | None = None,
        where: str | None = None,
        duplicates: Literal["sum", "min", "max", "first", "last", "error"] | None = None,
        directed: bool | None = None,
        bipartite: bool | None = None,
        ids_from: Any = None,
        type: str | None = None,
        args: Mapping[str, complex] | None = None,
        **fields: Any,
    ) -> Outcome:
        """A table's chosen rows as a graph, a vector or a dense matrix.

        Args:
            table: The table.
            source: For a graph: the column of each edge's source.
            target: For a graph: the column of each edge's target.
            weight: For a graph: a column, or an expression over the columns.
            id: For a vector or a dense matrix: the column of ids.
            value: For a vector: a column, or an expression over the columns.
            values: For a dense matrix: its columns, in order.
            where: An expression over the columns, which chooses the rows.
            duplicates: How the rows of one edge or id merge. With no weight or value, `sum` counts
                them. One of `sum`, `min`, `max`, `first`, `last`, `error`. By default `sum`.
            directed: If false, u-v and v-u are one edge. By default true.
            bipartite: Sources and targets have their own ids, as users and items do.
            ids_from: A graph or a vector, whose vertices the result has too.
            type: The type to compute in. By default it is chosen to keep the answer right.
            args: Named numbers, for expressions.

        Returns:
            a matrix or a vector.
        """
        return self._run(
            "project",
            table=table,
            source=source,
            target=target,
            weight=weight,
            id=id,
            value=value,
            values=values,
            where=where,
            duplicates=duplicates,
            directed=directed,
            bipartite=bipartite,
            ids_from=ids_from,
            type=type,
            args=args,
            **fields,
        )
