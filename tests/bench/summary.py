"""Figures over several rows: the means that have targets, and the README's headline."""

import statistics

from .rows import describe_peers, figure

# A set of rows, as the start and the end of their names, and its target in geometric mean.
SETS = {
    "SpMV, fp32": ("wide/", "/fp32", 1.3),
    "SpMV, unweighted": ("wide/", "/unweighted", 1.7),
    "SpMM and SDDMM": ("dense/", "", 1.5),
    "A*A": ("spgemm/", "", None),
    "SpMV on first use, fp32, with synthetic graphs too": ("scan/", "/fp32", None),
}
HEADLINES = {
    "residency/first-spmv/kron22": "The first SpMV, with the copy to the GPU",
    "spmv/kron22/fp32": "A warm SpMV",
    "arrays/python/kron22": "`g @ x` in Python, from array to array",
    "mxm/by-rows/kron22": "A masked product: `L*L'` under L, summed by rows",
    "algorithms/triangles/kron22": "The triangle counter",
    "algorithms/pagerank/kron22": "PageRank, 20 iterations",
    "algorithms/bfs/kron22": "Breadth-first search",
    "files/load/kron22": "Loading it from a Matrix Market file",
}


def speedups_in(rows, start, end):
    return {
        name.removeprefix(start).removesuffix(end): row["peers"]["cuSPARSE"] / row["median"]
        for name, row in rows.items()
        if name.startswith(start) and name.endswith(end) and "cuSPARSE" in row.get("peers", {})
    }


def against_cusparse(rows, with_targets):
    records = []
    for work, (start, end, target) in SETS.items():
        if speedups := speedups_in(rows, start, end):
            mean = statistics.geometric_mean(speedups.values())
            worst, best = (pick(speedups, key=speedups.get) for pick in (min, max))
            verdict = target and f"{target}x: {'met' if mean >= target else '**missed**'}"
            records.append(
                {
                    "Speed-up over cuSPARSE": work,
                    "Cases": str(len(speedups)),
                    "Geometric mean": f"{mean:.2f}x",
                    "Worst": f"{speedups[worst]:.2f}x, {worst}",
                    "Best": f"{speedups[best]:.2f}x, {best}",
                    "Target for the mean": verdict if with_targets and target else "",
                }
            )
    return records


def on_one_graph(rows):
    """Empty unless the run had all of these rows, which need a GPU and the full size."""
    if not all("median" in rows.get(name, {}) for name in HEADLINES):
        return []
    return [
        {
            "On a Graph500 graph of 128 M entries": work,
            "Time": f"{figure(rows[name]['median'])} {rows[name]['unit']}",
            "Peer, in ms (speed-up)": describe_peers(rows[name]),
        }
        for name, work in HEADLINES.items()
    ]
