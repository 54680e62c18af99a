"""A graph's profile and vertices, and the options that carry ids in and out of arrays."""

import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from harness import answer


def load_matrix(daemon, name, dense, **options):
    file = io.BytesIO()
    scipy.io.mmwrite(file, scipy.sparse.coo_array(dense.astype(int)), symmetry="general")
    daemon.load(name, file.getvalue(), **options)


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap", "full"])
def test_a_profile_counts_entries_by_block_and_rows_by_degree(daemon, name, storage):
    rng = np.random.default_rng(1)
    dense = (rng.random((300, 130)) < rng.random((300, 1)) ** 6) | (storage == "full")
    load_matrix(daemon, name, dense, storage=storage)
    profile = answer(daemon.http.get(f"/v1/graphs/{name}/profile"), 200)
    assert (profile["block_rows"], profile["block_cols"]) == (3, 2)
    assert profile["blocks"] == dense.reshape(100, 3, 65, 2).sum(axis=(1, 3)).tolist()
    degrees = dense.sum(axis=1)
    assert profile["max_degree"] == degrees.max()
    assert sum(group["vertices"] for group in profile["degrees"]) == 300
    for group in profile["degrees"]:
        assert group["vertices"] == np.sum((degrees >= group["from"]) & (degrees <= group["to"]))


def test_an_empty_graph_has_an_empty_profile(daemon, name):
    daemon.create(name, edges=[])
    profile = answer(daemon.http.get(f"/v1/graphs/{name}/profile"), 200)
    assert (profile["blocks"], profile["degrees"]) == ([], [{"from": 0, "to": 0, "vertices": 0}])


@pytest.mark.parametrize("first_id", [0, 1])
def test_vertices_lists_each_side_with_its_degrees(daemon, name, first_id):
    load_matrix(daemon, name, np.array([[1, 0, 1], [0, 0, 0]]), first_id=first_id)
    for side, degrees in [("rows", [2, 0]), ("cols", [1, 0, 1])]:
        listed = answer(daemon.http.get(f"/v1/graphs/{name}/vertices?side={side}"), 200)
        assert list(zip(listed["ids"], listed["values"], strict=True)) == list(
            enumerate(degrees, first_id)
        )


def test_first_id_is_0_or_1(daemon, name):
    refusal = answer(daemon.http.put(f"/v1/graphs/{name}?first_id=2", content="1 2\n"), 400)
    assert "`first_id` must be 0 or 1" in refusal["detail"]


def test_records_give_a_vector_its_ids_in_ranked_order(daemon, name):
    daemon.create(name, edges=[["a", "b"], ["cc", "a"], ["cc", "b"]])
    reply = daemon.http.get(f"/v1/graphs/{name}/vertices?format=npy&records=true&top=2")
    assert np.load(io.BytesIO(reply.content)).tolist() == [(b"cc", 2), (b"a", 1)]
