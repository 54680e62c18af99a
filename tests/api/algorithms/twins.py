"""Small seeded graphs in NetworkX, to load with `Subject.mirror` and hold answers to.

The `twin` fixture goes through TWINS. Each graph has its vertices in id order, and a `weight` on
every edge, which is 1 where the graph is loaded without weights.
"""

import random

import networkx as nx

# Sums of these are exact, so paths tie in NetworkX just where they do in the daemon.
WHOLE = [1, 1, 2, 3, 5, 40]
FRACTIONS = [0.25, 0.5, 0.75, 1.5, 7.75]
WITH_ZEROS = [0, 0, *WHOLE]


def random_twin(seed, size=24, degree=2.5, *, directed=False, weights=None, text=False, **storage):
    """Two islands and an isolated vertex, with loops and with gaps in the ids."""
    generator = random.Random(seed)
    numbers = generator.sample(range(-50, 100 * size), size)
    ids = [f"v{number}" for number in numbers] if text else numbers
    islands = [ids[1::3], ids[2::3] + ids[3::3]]
    edges = [(vertex, vertex) for vertex in ids[1:3]]
    edges += [generator.choices(generator.choice(islands), k=2) for _ in range(int(size * degree))]
    twin = empty_twin(ids, directed=directed, weighted=bool(weights), **storage)
    twin.add_weighted_edges_from((u, v, generator.choice(weights or [1])) for u, v in edges)
    return twin


def empty_twin(ids=(), *, directed=False, weighted=False, **storage):
    twin = (nx.DiGraph if directed else nx.Graph)(weighted=weighted, storage=storage)
    twin.add_nodes_from(sorted(ids))
    return twin


TWINS = {
    "plain": lambda: random_twin(1),
    "directed": lambda: random_twin(2, directed=True),
    "sparse-text": lambda: random_twin(3, 40, 1, weights=FRACTIONS, text=True, offsets=64),
    "directed-text": lambda: random_twin(4, 30, 1.5, directed=True, weights=WHOLE, text=True),
    "zeros": lambda: random_twin(5, weights=WITH_ZEROS, storage="hypersparse"),
    "directed-zeros": lambda: random_twin(6, 18, 5, directed=True, weights=WITH_ZEROS),
    "bitmap": lambda: random_twin(7, 12, 3, directed=True, weights=FRACTIONS, storage="bitmap"),
    "no-edges": lambda: empty_twin([3, 5, 8]),
    "no-vertices": lambda: empty_twin(directed=True),
}
