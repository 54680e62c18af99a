"""Operands that were loaded apart are matched by id once."""

import pytest
from harness import answer

ROADS = "ann bo 1\nbo cy 2\nann cy 4\ncy di 8\n"


def derived_items(daemon, name):
    devices = answer(daemon.http.get("/v1/devices"), 200)
    holders = [devices["host"], *devices["devices"]]
    items = (item for holder in holders for item in holder["resident"])
    return sorted(item["component"] for item in items if item["graph"] == name and item["derived"])


@pytest.mark.parametrize(("mask", "is_moved"), [(ROADS, False), ("ann cy 1\n", True)])
def test_a_mask_is_aligned_once_or_shares_the_ids(daemon, backend, name, mask, is_moved):
    daemon.load(name, ROADS)
    daemon.load(f"{name}-mask", mask, header=False)
    job = {"op": "mxm", "a": name, "b": name, "mask": f"{name}-mask", "device": backend}
    first = daemon.result(**job)
    assert (first["rows"], first["cols"], first["values"]) == (["ann"], ["cy"], [2])
    items = derived_items(daemon, f"{name}-mask")
    assert ("aligned" in items) == is_moved
    assert daemon.result(**job) == first
    assert derived_items(daemon, f"{name}-mask") == items


def test_an_alignment_does_not_outlive_the_ids_that_it_led_to(daemon, backend, name):
    daemon.load(name, ROADS)
    vector = {"ids": ["cy", "di"], "values": [10, 100]}
    answer(daemon.http.put(f"/v1/vectors/{name}-x", json=vector), 201)
    job = {"op": "spmv", "a": name, "x": f"{name}-x", "device": backend}
    assert daemon.result(**job)["values"] == [40, 20, 800]
    answer(daemon.http.patch(f"/v1/graphs/{name}", json={"add": [["al", "di", 3]]}), 200)
    assert daemon.result(**job)["values"] == [300, 40, 20, 800]
