"""proto/openapi.json and the manual say what the code does."""

import json
import re

import pytest
from harness import ROOT, answer

from .support import refused, run_to_exit

API_PAGE = ROOT / "docs" / "api.md"


def known_names(response):
    """The fields or parameters that the daemon offers in place of an unknown one."""
    detail = refused(response, 400, "unknown_field", "nonesuch")["detail"]
    return set(detail.partition("the known ones are ")[2].split(", ")) - {""}


def test_the_served_contract_is_the_file(contract, http):
    assert contract.document == json.loads((ROOT / "proto" / "openapi.json").read_text())
    assert contract.document["info"]["version"] == answer(http.get("/healthz"), 200)["version"]


def test_the_routes_are_the_same_everywhere(contract):
    table = (ROOT / "daemon" / "routes" / "routes.c").read_text()
    routes = set(re.findall(r'{"([A-Z]+)", "(/[^"]*)"', table))
    assert set(contract.operations()) == routes
    assert set(re.findall(r"^\| `([A-Z]+) (/\S*)` \|", API_PAGE.read_text(), re.M)) == routes


def test_the_error_codes_are_the_same_everywhere(contract):
    header = (ROOT / "proto" / "reply" / "problem.c").read_text()
    statuses = dict(re.findall(r'X\(STATUS_\w+, "(\w+)", ([45]\d\d)', header))
    problem = contract.document["components"]["schemas"]["Problem"]
    assert set(problem["properties"]["code"]["enum"]) == set(statuses)
    rows = re.findall(r"^\| (\d{3}) \| `(\w+)` \|", API_PAGE.read_text(), re.M)
    assert {code: status for status, code in rows} == statuses


def test_every_flag_is_in_the_manual():
    flags = set(re.findall(r"^  (--[a-z-]+)", run_to_exit("--help").stdout, re.M))
    page = (ROOT / "docs" / "operations.md").read_text()
    assert len(flags) > 20
    assert flags <= set(re.findall(r"`(--[a-z-]+)", page))


def test_each_route_takes_the_declared_parameters(contract, http):
    for (method, path), operation in contract.operations().items():
        if operation.get("security") == []:
            continue
        shared = contract.document["paths"][path].get("parameters", [])
        parameters = map(contract.follow, shared + operation.get("parameters", []))
        url = path.format(name="triangle", id="j-0") + "?nonesuch=1"
        response = http.request(method, url, json={"name": "g", "edges": []})
        assert known_names(response) == {p["name"] for p in parameters if p["in"] == "query"}, url


def test_each_operation_takes_the_declared_fields(contract, http):
    schemas = contract.document["components"]["schemas"]
    declared = {
        schema["properties"]["op"]["enum"][0]: set(schema["properties"])
        for schema in map(contract.follow, schemas["JobRequest"]["oneOf"])
    }
    offered = refused(http.post("/v1/jobs", json={"op": "?"}), 400, "bad_field")["detail"]
    assert set(re.search("one of (.*), not", offered)[1].split(", ")) == set(declared)
    for op, fields in declared.items():
        assert known_names(http.post("/v1/jobs", json={"op": op, "nonesuch": 1})) == fields, op


@pytest.mark.parametrize(
    ("origin", "schema"),
    [("generate", "GraphFromGenerator"), ("edges", "GraphFromEdges"), ("path", "GraphFromPath")],
)
def test_each_origin_takes_the_declared_fields(contract, http, origin, schema):
    declared = contract.document["components"]["schemas"][schema]["properties"]
    assert known_names(http.post("/v1/graphs", json={origin: 1, "nonesuch": 1})) == set(declared)


@pytest.mark.parametrize(
    "route", [("PATCH", "/v1/graphs/{name}"), ("POST", "/v1/graphs/{name}/prefetch")]
)
def test_other_bodies_take_the_declared_fields(contract, http, route):
    body = contract.operations()[route]["requestBody"]["content"]["application/json"]
    response = http.request(route[0], route[1].format(name="triangle"), json={"nonesuch": 1})
    assert known_names(response) == set(body["schema"]["properties"])
