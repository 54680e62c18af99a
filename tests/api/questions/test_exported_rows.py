"""`vertices` on an export reads only those rows."""

import io

import numpy as np
import pytest
from harness import Daemon, answer

from .support import (
    STORAGES,
    entries_of,
    host_memory,
    in_rows,
    load_matrix,
    load_vast,
    random_matrix,
)


@pytest.mark.parametrize("storage", STORAGES)
def test_rows_are_scipys(daemon, name, storage):
    matrix = random_matrix(1, (30, 20), 1 if storage == "full" else 0.2)
    load_matrix(daemon, name, matrix, storage=storage)
    for rows in ([], [3], [30, 1, 3, 7, 7], list(range(1, 31))):
        reply = daemon.http.post(f"/v1/graphs/{name}/entries", json={"vertices": rows})
        found = entries_of(answer(reply, 200))
        assert found == in_rows(matrix, rows)
        assert list(found) == sorted(found)


@pytest.mark.parametrize("present", [3, 40, 100])
def test_entries_of_a_vector(daemon, name, present):
    load_vast(daemon, name, 100)
    ids = (np.random.default_rng(2).permutation(100)[:present] + 1).tolist()
    vector = {"ids": ids, "values": [2 * id for id in ids]}
    answer(daemon.http.put(f"/v1/vectors/{name}v?ids_from={name}", json=vector), 201)
    asked = [*ids[:2], 100, 1, 50, 1]
    result = daemon.result(op="copy", a=f"{name}v", vertices=asked)
    assert entries_of(result) == {id: 2 * id for id in asked if id in ids}


def test_a_row_takes_no_memory_for_the_others():
    with Daemon() as daemon:
        size = load_vast(daemon, "g", 1 << 23, storage="sparse")["bytes"]
        for form in ("json", "ndjson", "csv", "tsv", "mtx", "npy", "npz&records=true"):
            assert daemon.http.get(f"/v1/graphs/g/entries?vertices=2&format={form}").is_success
        assert host_memory(daemon)["peak"] < 1.5 * size


def test_few_of_many_text_ids(daemon, name):
    edges = [[f"v{i}", f"v{(7 * i + step) % 2000}"] for i in range(2000) for step in (1, 900)]
    daemon.create(name, edges=[*edges, ["w", "=formula"]])
    route = f"/v1/graphs/{name}/entries"
    reply = daemon.http.get(f"{route}?vertices=v5,v999&format=npz&records=true")
    arrays = np.load(io.BytesIO(reply.content))

    def texts(column):
        offsets, text = arrays[f"{column}_offsets"], arrays[f"{column}_text"].tobytes()
        return [text[offsets[i] : offsets[i + 1]].decode() for i in arrays[column]]

    found = [list(edge) for edge in zip(texts("row"), texts("col"), strict=True)]
    assert found == sorted(edge for edge in edges if edge[0] in ("v5", "v999"))
    # The header vouches for a guard only where the file has one.
    plain, guarded = (daemon.http.get(f"{route}?vertices={v}&format=csv").text for v in ("v5", "w"))
    assert plain == "source,target\nv5,v36\nv5,v935\n"
    assert guarded == '"source",target\nw,\'=formula\n'
