"""Places for drawing."""

from typing import Any

import numpy as np

from sparsed.networkx.mirror import Array, Mirror, Node, require


def forceatlas2_layout(
    G: Mirror,
    pos: None = None,
    *,
    max_iter: int = 100,
    jitter_tolerance: float = 1.0,
    scaling_ratio: float = 2.0,
    gravity: float = 1.0,
    distributed_action: bool = False,
    strong_gravity: bool = False,
    node_mass: None = None,
    node_size: None = None,
    weight: None = None,
    dissuade_hubs: bool = False,
    linlog: bool = False,
    seed: Any = None,
    dim: int = 2,
    store_pos_as: None = None,
) -> dict[Node, Array]:
    """The daemon's picture, which always has LinLog's forces."""
    require(max_iter >= 1, "a `max_iter` below 1")
    if not G.nodes:
        return {}
    draw = (seed or np.random.default_rng()).random()
    places = G.run("layout", iterations=max_iter, seed=int(draw * 2**31)).values
    return dict(zip(G, places.reshape(-1, 2), strict=True))
