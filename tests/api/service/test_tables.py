"""Tables among graphs and vectors: names, conditions, teams, imports and the data directory."""

import json

import pytest
from harness import answer
from tables.support import Table

from .support import host_bytes, metrics_of, refused

PAYMENTS = "from,to,amount,ok,at\nann,bob,2.5,true,2024-03-01T10:00:00Z\nbob,,,,\n"


def test_a_table_is_described_listed_and_deleted(service, http, name):
    before = host_bytes(service)
    response = http.put(f"/v1/tables/{name}", content=PAYMENTS)
    described = answer(response, 201)
    assert response.headers["location"] == f"/v1/tables/{name}"
    assert described["rows"] == 2
    assert described["columns"][::2] == [
        {"name": "from", "type": "text", "nulls": 0},
        {"name": "amount", "type": "fp64", "nulls": 1},
        {"name": "at", "type": "timestamp", "unit": "us", "zone": "UTC", "nulls": 1},
    ]
    assert answer(http.get("/v1/tables"), 200) == {"tables": [described]}
    assert [graph["name"] for graph in answer(http.get("/v1/graphs"), 200)["graphs"]] == [
        "triangle"
    ]
    assert answer(http.get("/v1/vectors"), 200) == {"vectors": []}
    assert [metrics_of(service)[kind] for kind in ("graphs", "vectors", "tables")] == [1, 0, 1]
    answer(http.get("/v1/devices"), 200)
    assert http.delete(f"/v1/tables/{name}").status_code == 204
    assert host_bytes(service) == before


def test_no_route_takes_one_kind_for_another(contract, service, http, name):
    Table(service, name).load(PAYMENTS)
    for method, path in contract.operations():
        if "{name}" not in path:
            continue
        other = "triangle" if "tables" in path else name
        response = http.request(method, path.format(name=other), content="{}")
        assert response.status_code in (404, 409, 422), (method, path, response.text)
        assert "table" in response.json()["detail"], (method, path, response.text)
    for job in [
        {"op": "pagerank", "graph": name},
        {"op": "spmv", "a": "triangle", "x": name},
        {"op": "spmv", "a": {"graph": name}, "x": 1},
        {"op": "mxm", "a": "triangle", "b": "triangle", "mask": name},
        {"op": "program", "steps": [{"let": "$a", "op": "copy", "a": name}], "return": "$a"},
    ]:
        refused(http.post("/v1/jobs", json=job), 422, "operand_mismatch", "is a table")
    stores = {"op": "copy", "a": "triangle", "store": name, "replace": True}
    refused(http.post("/v1/jobs", json=stores), 409, "conflict", "is a table")
    refused(
        http.put(f"/v1/graphs/g?ids_from={name}", content="1 2\n"),
        422,
        "operand_mismatch",
        "a table",
    )
    assert http.delete(f"/v1/tables/{name}").status_code == 204


def test_changes_obey_their_conditions(service, http, name):
    table = Table(service, name)
    first = http.put(table.route, content=PAYMENTS).headers["etag"]
    refused(http.put(table.route, content=PAYMENTS), 409, "conflict", "`replace`")
    refused(http.put(f"{table.route}?replace=true", content="a,b\n"), 422, "invalid", "no rows")
    second = table.append(PAYMENTS, {"If-Match": first}).headers["etag"]
    assert answer(table.append(PAYMENTS, {"If-Match": first}), 412)
    refused(table.append(PAYMENTS, if_version=1), 409, "conflict", "version 2")
    assert answer(http.delete(table.route, headers={"If-Match": first}), 412)
    assert answer(http.put(table.route, content="a\n1\n", headers={"If-Match": second}), 201)
    assert table.rows() == [[1]]
    assert http.delete(table.route).status_code == 204


def test_an_append_that_is_sent_again_counts_once(service, http, name):
    table, key = Table(service, name), {"Idempotency-Key": name}
    table.load(PAYMENTS)
    answer(table.append("other\n1\n", key), 422)
    first, again = table.append(PAYMENTS, key), table.append(PAYMENTS, key)
    assert (again.text, again.headers["etag"]) == (first.text, first.headers["etag"])
    refused(table.append(PAYMENTS.replace("ann", "eve"), key), 422, "invalid", "another")
    assert len(table.rows()) == 4
    assert http.delete(table.route).status_code == 204


def test_a_file_that_curl_ran_into_one_line_is_refused(http):
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = http.put("/v1/tables/t", content=PAYMENTS.replace("\n", ""), headers=as_form)
    refused(response, 400, "bad_file", "curl -T")


def test_a_team_has_its_own_names_files_and_quota(serve, tmp_path):
    team = {"name": "fraud", "prefix": "fraud.", "max_bytes": "64K"}
    tokens = {"tokens": ["w" * 32], "read_tokens": ["r" * 32]}
    (tmp_path / "teams").write_text(json.dumps([team | tokens]))
    (tmp_path / "fraud").mkdir()
    (tmp_path / "fraud" / "t.csv").write_text(PAYMENTS)
    flags = ["--teams-file", tmp_path / "teams", "--import-dir", tmp_path]
    daemon = serve(*flags, triangle=False, headers={"Authorization": f"Bearer {'w' * 32}"})
    http, table = daemon.http, Table(daemon, "fraud.t")
    imported = {"name": table.name, "path": "t.csv", "types": {"amount": "fp32"}}
    assert answer(http.post("/v1/tables", json=imported), 201)["columns"][2]["type"] == "fp32"
    assert answer(table.append(b"", path="t.csv"), 200)["rows"] == 4
    refused(table.append(PAYMENTS, path="t.csv"), 400, "bad_field", "not both")
    refused(table.append(b"", path="../teams"), 403, "forbidden")
    refused(http.put("/v1/tables/other", content=PAYMENTS), 403, "forbidden")
    refused(http.post("/v1/tables", json=imported | {"name": "other"}), 403, "forbidden")
    refused(table.append(PAYMENTS, {"Authorization": f"Bearer {'r' * 32}"}), 403, "forbidden")
    assert "max_bytes" in answer(table.append(PAYMENTS + "a,b,1,,\n" * 9000), 507)["detail"]
    assert len(table.rows()) == 4


@pytest.mark.parametrize("appends", [0, 5])
def test_tables_outlast_a_kill(serve, tmp_path, appends):
    daemon = serve("--data-dir", tmp_path, triangle=False)
    Table(daemon, "empty").load("a,b\n", types="b:uint16")
    table = Table(daemon, "t")
    table.load(PAYMENTS)
    for i in range(appends):
        answer(table.append(f"from,to,amount,ok,at\nw{i},,{i},false,2024-03-02\n"), 200)
    listed, rows = daemon.http.get("/v1/tables").json(), table.export("json")
    daemon.process.kill()
    daemon.process.wait()

    again = serve("--data-dir", tmp_path, triangle=False)
    restored = Table(again, "t").export("json")
    assert (restored.text, restored.headers["etag"]) == (rows.text, rows.headers["etag"])
    assert again.http.get("/v1/tables").json() == listed


def test_an_append_writes_only_its_own_rows(serve, tmp_path):
    table = Table(serve("--data-dir", tmp_path, triangle=False), "t")
    table.load(PAYMENTS + "cy,di,1,,\n" * 20000)
    (file,) = (tmp_path / "tables").iterdir()
    before = file.read_bytes()
    assert answer(table.append(PAYMENTS), 200)["segments"] == 2
    after = file.read_bytes()
    assert after.startswith(before) and len(after) - len(before) < 8192
