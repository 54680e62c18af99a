"""NCCL between distinct cards, on the stand-ins for both. `make nccl-test` uses the real ones."""

import io
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import BINARY, PATIENCE, answer
from team import Team

STAND_IN = {"LD_LIBRARY_PATH": str(BINARY.parent)}
SPOKES = 100
WIDE = 300_000  # Columns enough that x is held in pinned memory.
DEGREES = {"op": "spmv", "a": "wheel", "x": 1}

pytestmark = [
    pytest.mark.simulated,
    pytest.mark.skipif(
        not (BINARY.parent / "libnccl.so.2").exists(), reason="it needs the daemon of `make sim`"
    ),
]


def three_cards(**variables):
    return Team("gpu", 3, devices="0,1,2", env={"CUDA_SIM_DEVICES": 3, **STAND_IN, **variables})


def load_wheel(team):
    team.create("wheel", generate={"kind": "wheel", "spokes": SPOKES})


def placement_of_right_answer(team, listed):
    job = team.job(**DEGREES, device=listed)
    assert job["result"]["values"] == [SPOKES] + [3] * SPOKES
    return job["placement"]


def test_each_set_of_cards_gets_a_communicator():
    with three_cards() as team:
        load_wheel(team)
        for listed in [[0, 1], [0, 1, 2], [0, 2], [1, 2]] * 2:
            assert placement_of_right_answer(team, listed)["collectives"] == "nccl"


def test_an_error_ends_one_job_and_the_next_starts_afresh():
    with three_cards(NCCL_SIM_FAIL_GROUP=4) as team:  # After two trials and one job.
        load_wheel(team)
        placement_of_right_answer(team, [0, 1, 2])
        problem = answer(team.http.post("/v1/jobs", json=DEGREES | {"device": [0, 1, 2]}), 500)
        assert problem["code"] == "device_fault"
        assert "NCCL failed on GPU 1: remote process exited" in problem["detail"]
        assert placement_of_right_answer(team, [0, 1, 2])["collectives"] == "nccl"


# Two trials and the halos' columns come first. Group 7 is then the last of three iterations.
@pytest.mark.parametrize(("fault", "group"), [("GROUP", 5), ("LATER", 7)])
def test_an_error_in_a_queued_exchange_stops_every_rank(fault, group):
    with three_cards(**{f"NCCL_SIM_FAIL_{fault}": group}) as team:
        load_wheel(team)
        job = {"op": "pagerank", "graph": "wheel", "iterations": 3, "device": [0, 1, 2]}
        problem = answer(team.http.post("/v1/jobs", json=job), 500)
        assert "NCCL failed on GPU 1: remote process exited" in problem["detail"]

        endless = job | {"iterations": 10**9, "timeout": 0.1}
        assert answer(team.http.post("/v1/jobs", json=endless), 422)["code"] == "timeout"
        again = team.job(**job)
        assert again["placement"]["collectives"] == "nccl"
        wanted = team.result(**job | {"device": "cpu"})["values"]
        assert again["result"]["values"] == pytest.approx(wanted)


@pytest.mark.parametrize("fault", ["NCCL_SIM_FAIL_INIT", "NCCL_SIM_FAIL_GROUP", "library"])
def test_copies_serve_where_nccl_does_not_start(fault, tmp_path):
    (tmp_path / "libnccl.so.2").write_text("This is no library.\n" * 9)
    variables = {"LD_LIBRARY_PATH": tmp_path} if fault == "library" else {fault: 1}
    with three_cards(**variables) as team:
        load_wheel(team)
        for _ in range(2):
            placement = placement_of_right_answer(team, [0, 1, 2])
            assert placement["collectives"] == "copies"
            reason = "could not be loaded" if fault == "library" else "NCCL failed on GPU 1"
            assert reason in placement["collectives_reason"]


def test_a_start_that_failed_is_tried_again_unless_it_lost_data():
    for fault, eighth in [("NCCL_SIM_FAIL_INIT", "nccl"), ("NCCL_SIM_LOSSY", "copies")]:
        with three_cards(**{fault: 1}) as team:
            load_wheel(team)
            used = [placement_of_right_answer(team, [0, 1])["collectives"] for _ in range(8)]
            assert (used[:2], used[-1]) == (["copies"] * 2, eighth)  # Warm-ups count as jobs.


def test_a_communicator_that_makes_room_is_aborted_at_every_end():
    variables = {"CUDA_SIM_DEVICES": 4, **STAND_IN}
    with Team("gpu", 4, devices="0,1,2,3", env=variables) as team:
        load_wheel(team)
        for listed in [[0, 1], [0, 2], [0, 3], [0, 1, 2], [0, 2, 3], [0, 1]]:
            assert placement_of_right_answer(team, listed)["collectives"] == "nccl"


def load_wide(team):
    team.load("wide", f"%%MatrixMarket matrix coordinate real general\n1 {WIDE} 1\n1 1 2\n")


def multiply_wide(team, device):
    array = io.BytesIO()
    np.save(array, np.ones(WIDE))
    route = f"/v1/graphs/wide/multiply?device={device}"
    reply = team.http.post(route, content=array.getvalue())
    assert np.load(io.BytesIO(reply.content)).tolist() == [2]


def test_pinning_memory_waits_for_a_collective():
    with three_cards(NCCL_SIM_LATE_MS=300) as team, ThreadPoolExecutor() as pool:
        load_wheel(team)
        load_wide(team)
        divided = pool.submit(placement_of_right_answer, team, [0, 1])
        time.sleep(0.2)  # Until one rank has launched and the other has not.
        multiply_wide(team, 2)
        assert divided.result()["collectives"] == "nccl"


def test_a_card_that_is_not_listed_is_left_alone():
    variables = {"CUDA_SIM_DEVICES": 4, "CUDA_SIM_FORBID_DEVICE": 0, **STAND_IN}
    with Team("gpu", 2, devices="2,3", env=variables) as team:
        load_wheel(team)
        load_wide(team)
        placement_of_right_answer(team, [0, 1])
        multiply_wide(team, 1)


@pytest.mark.parametrize("lossy_card", [-1, 1])
def test_a_path_that_loses_data_is_not_used(lossy_card):
    with three_cards(NCCL_SIM_LOSSY=1, CUDA_SIM_LOSSY_DEVICE=lossy_card) as team:
        load_wheel(team)
        for _ in range(2):
            placement = placement_of_right_answer(team, [0, 1, 2])
            assert placement["collectives"] == "copies"
            assert "NCCL lost data" in placement["collectives_reason"]
            assert ("staged" in placement["collectives_reason"]) == (lossy_card == 1)


def test_copies_are_tried_where_a_card_is_listed_twice():
    variables = {"CUDA_SIM_DEVICES": 2, "CUDA_SIM_LOSSY_DEVICE": 0}
    with Team("gpu", 3, devices="0,0,1", env=variables) as team:
        load_wheel(team)
        assert "staged" in placement_of_right_answer(team, [0, 1, 2])["collectives_reason"]


def test_a_gpu_and_a_cpu_rank_do_not_share_a_job():
    with Team("gpu", 2, devices="0,cpu") as team:
        load_wheel(team)
        problem = answer(team.http.post("/v1/jobs", json=DEGREES | {"device": [0, 1]}), 422)
        assert "one kind" in problem["detail"]


def test_two_processes():
    command = [BINARY.parent / "nccl_two_processes", "6"]
    subprocess.run(command, check=True, env=os.environ | STAND_IN, timeout=PATIENCE)
