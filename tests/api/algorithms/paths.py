"""What the tests of paths share."""

import re


def paths_of(result):
    paths = [[] for _ in range(result["paths"])]
    for row, place, vertex in zip(result["rows"], result["cols"], result["values"], strict=True):
        assert place == len(paths[row])
        paths[row].append(vertex)
    return [tuple(path) for path in paths]


def followed(twin, direction):
    """NetworkX's graph of the edges that lead on. Of two opposite ones it has the lighter."""
    if direction == "out" or not twin.is_directed():
        return twin
    if direction == "in":
        return twin.reverse()
    both = twin.to_undirected()
    for u, v, weight in twin.edges(data="weight"):
        both[u][v]["weight"] = min(weight, both[u][v]["weight"])
    return both


def named_cycle(detail):
    steps = re.fullmatch(r".*: (.*) \(\d+ edges?\)", detail)[1].split(" -> ")
    return [step.strip("'\"") if step[0] in "'\"" else int(step) for step in steps]
