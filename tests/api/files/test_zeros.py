"""A dense array's zeros are entries for a product, and are not taken for edges unasked."""

import pytest
import scipy.sparse
from harness import answer

from .test_arrays import npz

# Two components, 1-2 and 3-4, unless the zeros are edges.
ARRAY = "%%MatrixMarket matrix array integer symmetric\n4 4\n" + "\n".join("0100000010")


def components(daemon, name, status):
    reply = answer(daemon.http.post("/v1/jobs", json={"op": "components", "graph": name}), status)
    return reply["detail"] if status == 422 else len(set(reply["result"]["values"]))


@pytest.mark.parametrize("options", [{}, {"weight": "none"}])
def test_an_algorithm_asks_what_the_zeros_are(daemon, loader, name, options):
    assert loader.describe(ARRAY, **options)["entries"] == 16
    assert "zeros=drop" in components(daemon, name, 422)
    assert loader.describe(ARRAY, zeros="drop", **options)["entries"] == 4
    assert components(daemon, name, 200) == 2
    assert loader.describe(ARRAY, zeros="keep", **options)["entries"] == 16
    assert components(daemon, name, 200) == 1


def test_an_array_with_no_zero_needs_no_option(daemon, loader, name):
    loader.describe(ARRAY.replace("0", "2"))
    assert components(daemon, name, 200) == 1


def test_the_question_lasts_as_long_as_the_zeros(daemon, loader, name):
    graph = loader(ARRAY)
    for a, status in [(name, 422), ({"graph": name, "select": {"ne": 0}}, 200)]:
        copy = {"op": "copy", "a": a, "store": f"{name}-{status}"}
        answer(daemon.http.post("/v1/jobs", json=copy), 200)
        components(daemon, copy["store"], status)
    zeros = [pair for pair, value in graph.entries.items() if value == 0]
    answer(daemon.http.patch(loader.route, json={"remove": zeros[:1]}), 200)
    assert "zeros" in components(daemon, name, 422)
    answer(daemon.http.patch(loader.route, json={"remove": zeros}), 200)
    assert components(daemon, name, 200) == 2


def test_zeros_can_be_dropped_from_any_format(loader):
    stored_zero = scipy.sparse.coo_array(([0.0, 5.0], ([0, 1], [1, 2])), shape=(3, 3))
    for data in ["0 1 0\n1 2 5\n", "0 1 -0.0\n1 2 5\n", npz(stored_zero)]:
        assert len(loader(data).entries) == 2
        graph = loader(data, zeros="drop")
        assert (graph.rows, graph.entries) == ([0, 1, 2], {(1, 2): 5})
    assert loader("u v weight\n0 1 false\n1 2 true\n", zeros="drop").entries == {(1, 2): True}
    assert "type=bool" in loader.refusal("0 1 0\n", 422, zeros="drop", weight="none")


def test_a_complex_number_is_zero_only_if_both_parts_are(loader):
    text = "%%MatrixMarket matrix array complex general\n3 1\n0 0\n0 1\n1 0\n"
    assert loader(text, weight="none", zeros="drop").entries == {(2, 1): True, (3, 1): True}


def test_the_published_array(daemon, loader, name, corpus):
    assert loader.describe(corpus / "cases/dense_zeros.mtx")["entries"] == 16
    assert "zeros" in components(daemon, name, 422)
    loader.describe(corpus / "cases/dense_zeros.mtx", zeros="drop")
    assert components(daemon, name, 200) == 2
