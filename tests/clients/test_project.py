"""project from Python and sparsectl."""

import json
import subprocess

import pytest
import sparsed

ROWS = """from,to,2024,ts
ann,bo,5,2024-02-28
ann,bo,7,2024-03-01
bo,cy,1,2024-03-02
cy,,2,2024-03-03
"""
MARCH = "ts >= time('2024-03-01')"


@pytest.fixture(autouse=True)
def payments(daemon):
    daemon.http.put("/v1/tables/tx?header=true", content=ROWS).raise_for_status()


def test_the_client(client):
    with pytest.warns(sparsed.JobWarning, match="1 row was left out"):
        march = client.project("tx", "from", "to", "2024", where=MARCH, store="march")
    assert march.to_dict() == {("ann", "bo"): 7, ("bo", "cy"): 1}
    features = client.project(
        "tx", id="from", values=("2024", "2024"), where="i < 2", ids_from=client.graph("march")
    )
    assert features.to_numpy().tolist() == [[12, 12], [0, 0], [0, 0]]


def test_a_program(client):
    p = client.program()
    graph = p.project("tx", "from", "to", where=f"{MARCH} && !isnull(to)")
    sent = p.project("tx", id="from", value="2024", ids_from=graph)
    assert (graph.kind, sent.kind) == ("matrix", "vector")
    assert p.run(graph @ sent).to_dict() == {"ann": 1, "bo": 2}


def test_sparsectl(daemon, environment):
    fields = ["id=from", "values=2024,2024", f"where={MARCH}", "--json"]
    settings = environment | {"SPARSED_URL": daemon.url}
    printed = subprocess.check_output(["sparsectl", "run", "project", "tx", *fields], env=settings)
    assert json.loads(printed)["result"]["values"] == [7, 7, 1, 1, 2, 2]
