"""The routes under /v1/graphs and /v1/vectors."""

import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import answer

from .support import TRIANGLE, entries_of, refused

FORM = {"content-type": "application/x-www-form-urlencoded"}


def test_a_graph_is_loaded_described_listed_and_deleted(http, name):
    url = f"/v1/graphs/{name}"
    response = http.put(url + "?directed=false", content=gzip.compress(b"1 2\n2 3\n3 3\n2 1\n"))
    made = answer(response, 201)
    assert response.headers["location"] == url
    expected = {"name": name, "version": 1, "rows": 3, "cols": 3, "entries": 5, "edges": 3}
    expected |= {"self_loops": 1, "directed": False, "type": "bool", "iso": True, "resident": []}
    assert {key: made[key] for key in expected} == expected
    assert answer(http.get(url), 200) == made
    listed = answer(http.get("/v1/graphs"), 200)["graphs"]
    assert made in listed
    assert [graph["name"] for graph in listed] == sorted(graph["name"] for graph in listed)

    assert http.delete(url).status_code == 204
    for method, suffix in [
        *[("GET", suffix) for suffix in ("", "/entries", "/vertices", "/profile")],
        *[("DELETE", ""), ("PATCH", ""), ("POST", "/prefetch")],
    ]:
        refused(http.request(method, url + suffix, json={}), 404, "not_found", name)


def test_a_name_is_replaced_only_on_request_and_only_by_a_good_file(service, http, name):
    url = f"/v1/graphs/{name}"
    service.create(name, edges=TRIANGLE)
    refused(http.put(url, content="7 8 9\n"), 409, "conflict", "replace")
    refused(http.post("/v1/graphs", json={"name": name, "edges": []}), 409, "conflict")
    cut_off = gzip.compress(b"7 8 9\n" * 1000)[:-9]
    refused(http.put(url + "?replace=true", content=cut_off), 400, "bad_file")
    assert entries_of(service, name) == TRIANGLE

    assert service.load(name, "7 8 9\n", replace=True)["version"] == 2
    assert service.create(name, edges=[[4, 5, 6]], replace=True)["version"] == 3
    assert entries_of(service, name) == [[4, 5, 6]]


def test_one_of_many_racing_loads_takes_a_name(service, http, name):
    def load(weight):
        return http.put(f"/v1/graphs/{name}", content=f"1 2 {weight}\n").status_code

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(load, range(16)))
    assert sorted(statuses) == [201] + [409] * 15
    assert entries_of(service, name) == [[1, 2, statuses.index(201)]]


def test_a_patch_is_one_new_version_or_none(service, http, name):
    url = f"/v1/graphs/{name}"
    service.create(name, edges=TRIANGLE)
    patch = {"remove": [[1, 2], [2, 3], [9, 9]], "add": [[1, 2, 7], [3, 4, 8]], "if_version": 1}
    assert answer(http.patch(url, json=patch), 200)["version"] == 2
    refused(http.patch(url, json=patch), 409, "conflict", "if_version", "version 2")
    assert http.patch(url, json={"add": [[1, 3, 1], [1, 4, 0.5]]}).status_code == 422
    assert answer(http.get(url), 200)["version"] == 2
    assert entries_of(service, name) == [[1, 2, 7], [3, 1, 5], [3, 4, 8]]


def test_racing_patches_all_land(service, http, name):
    service.create(name, edges=[[0, 0, 0]])

    def add(vertex):
        return answer(http.patch(f"/v1/graphs/{name}", json={"add": [[0, vertex, 1]]}), 200)

    with ThreadPoolExecutor(8) as pool:
        versions = [graph["version"] for graph in pool.map(add, range(1, 25))]
    assert sorted(versions) == list(range(2, 26))
    assert [col for _, col, _ in entries_of(service, name)] == list(range(25))


@pytest.mark.parametrize(
    ("query", "values"),
    [
        ("top=2", [5, 4]),
        ("top=2&order=asc", [3, 4]),
        ("offset=1&limit=1", [4]),
        ("offset=9", []),
        ("top=3&offset=1&limit=1", [4]),
        ("vertices=3,1", [3, 5]),
    ],
)
def test_an_export_is_narrowed(http, query, values):
    entries = answer(http.get(f"/v1/graphs/triangle/entries?{query}"), 200)
    assert (entries["values"], entries["count"], entries["truncated"]) == (values, 3, True)


def test_an_export_is_named_and_typed(http):
    for suffix, start in [("csv", b"source,target,"), ("mtx", b"%%Matrix"), ("npy", b"\x93NUMPY")]:
        response = http.get(f"/v1/graphs/triangle/entries?format={suffix}")
        assert response.content.startswith(start)
        disposition = f'attachment; filename="triangle.{suffix}"'
        assert response.headers["content-disposition"] == disposition


def test_vertices_and_profile(service, http, name):
    service.create(name, edges=[["a", "b"], ["a", "c"], ["b", "c"]], vertices=["d"])
    rows = answer(http.get(f"/v1/graphs/{name}/vertices"), 200)
    cols = answer(http.get(f"/v1/graphs/{name}/vertices?side=cols"), 200)
    assert rows["ids"] == cols["ids"] == ["a", "b", "c", "d"]
    assert (rows["values"], cols["values"]) == ([2, 1, 0, 0], [0, 1, 2, 0])
    profile = answer(http.get(f"/v1/graphs/{name}/profile"), 200)
    assert profile["blocks"] == [[0, 1, 1, 0], [0, 0, 1, 0], [0] * 4, [0] * 4]
    assert [degrees["vertices"] for degrees in profile["degrees"]] == [2, 1, 1]


def test_a_prefetch_moves_what_it_names_once(serve):
    http = serve("--devices", "cpu").http

    def prefetch(**fields):
        return answer(http.post("/v1/graphs/triangle/prefetch", json=fields), 200)

    assert prefetch(components=["indices"], pin=True)["prefetched"] == {"triangle.indices": 12}
    assert set(prefetch(device=0)["prefetched"]) == {"triangle.offsets", "triangle.values"}
    assert prefetch()["prefetched"] == {}
    resident = answer(http.get("/v1/graphs/triangle"), 200)["resident"]
    assert [item["component"] for item in resident if item["pinned"]] == ["indices"]
    assert answer(http.get("/v1/devices"), 200)["devices"][0]["resident"] == resident
    assert not any(item["pinned"] for item in prefetch(pin=False)["resident"])
    assert prefetch(device="cpu", components=["plan"])["device"] == "cpu"
    refused(http.post("/v1/graphs/triangle/prefetch", json={"device": 1}), 422, "no_device")


def test_a_vector_is_kept_used_and_deleted(service, http, name):
    url = f"/v1/vectors/{name}"
    made = answer(http.put(url, json={"ids": [3, 2], "values": [10, "Infinity"]}), 201)
    assert made in answer(http.get("/v1/vectors"), 200)["vectors"]
    assert service.result(op="spmv", a="triangle", x=name)["values"] == ["Infinity", 40]
    refused(http.put(url, json=[1]), 409, "conflict", "replace")

    array = io.BytesIO()
    np.save(array, np.array([7, 8, 9], np.int32))
    answer(http.put(url + "?replace=true&ids_from=triangle", content=array.getvalue()), 201)
    kept = answer(http.get(url), 200)
    assert (kept["version"], kept["ids"], kept["values"]) == (2, [1, 2, 3], [7, 8, 9])
    dense = http.get(url + "?format=npy&vertices=2&fill=-1").content
    assert np.load(io.BytesIO(dense)).tolist() == [-1, 8, -1]

    assert http.delete(url).status_code == 204
    refused(http.get(url), 404, "not_found")
    refused(http.put(url + "?ids_from=triangle", json=[1, 2]), 422, "operand_mismatch", "3")


def test_a_vectors_export_goes_back_up(http, name):
    vector = {"ids": ["a", "b"], "values": [2, "Infinity"]}
    answer(http.put(f"/v1/vectors/{name}?type=fp32", json=vector), 201)
    exported = answer(http.get(f"/v1/vectors/{name}"), 200)
    answer(http.put(f"/v1/vectors/{name}-again", json=exported), 201)
    again = answer(http.get(f"/v1/vectors/{name}-again"), 200)
    assert again == exported | {"name": f"{name}-again"}
    assert again["type"] == "fp32"


def test_graphs_and_vectors_do_not_stand_in_for_each_other(service, http, name):
    answer(http.put(f"/v1/vectors/{name}", json=[1, 2, 3]), 201)
    refused(http.put(f"/v1/graphs/{name}?replace=true", content="1 2\n"), 409, "conflict")
    refused(http.put("/v1/vectors/triangle?replace=true", json=[1]), 409, "conflict")
    refused(http.delete(f"/v1/graphs/{name}"), 404, "not_found", f"/v1/vectors/{name}")
    refused(http.delete("/v1/vectors/triangle"), 404, "not_found", "/v1/graphs/triangle")
    job = {"op": "copy", "a": name, "store": "triangle", "replace": True}
    refused(http.post("/v1/jobs", json=job), 409, "conflict")
    assert entries_of(service, "triangle") == TRIANGLE


def test_a_file_that_curl_ran_into_one_line_is_not_loaded(http, name):
    url = f"/v1/graphs/{name}?replace=true"
    for text in ["1 2\n2 3\n3 4\n4 5\n", "# A comment\n1 2\n", "a,b\nb,c\n"]:
        stripped = text.replace("\n", "")
        refused(http.put(url, content=stripped, headers=FORM), 400, "bad_file", "curl -T")
    # --data-binary labels a body in the same way.
    for body in [b"1 2", b"1 2 3 4\n", gzip.compress(b"1 2 3 4", mtime=0)]:
        assert answer(http.put(url, content=body, headers=FORM), 201)["edges"] == 1


@pytest.mark.parametrize("collection", ["graphs", "vectors"])
def test_a_multipart_form_is_refused(http, name, collection):
    response = http.put(f"/v1/{collection}/{name}", files={"file": b"1 2\n"})
    refused(response, 400, "bad_request", "multipart", "curl -T")
