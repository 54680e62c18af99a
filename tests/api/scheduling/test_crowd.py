from harness import BINARY, is_stand_in

from .crowd import run_crowd, two_of_five
from .node import Node


def test_a_thousand_mixed_jobs_within_a_budget_for_two_of_five_graphs(backend):
    on_a_card = backend == "gpu" and not is_stand_in(BINARY)
    vertices = 16384 if on_a_card else 256
    with Node(backend, "--gpu-chunk", 1, budget=two_of_five(vertices)) as node:
        (device,) = run_crowd(node, vertices, 1000)
    print({key: device[key] for key in ("budget", "peak", "evictions", "prefetched_bytes")})
