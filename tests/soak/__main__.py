"""Mixes jobs, changes, cancels and dropped connections, and checks every answer."""

import argparse
import os
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from tests.api.harness import BINARY, Daemon, answer

from .caller import PATIENCE, Caller
from .client import REPLACED, Client, World
from .neighbour import MOST_OPEN_CONNECTIONS, TEAMS, Neighbour, teams_file
from .specimens import draw_specimens

# Few, so that their memory levels off early, but enough that clients get to nearly all of theirs.
KEPT_RESULTS = 400

# A shorter run is one round, and ends before the allocator has levelled off.
LEAST_SECONDS_FOR_TREND = 120
ROUNDS = 4

# At rest after the last round, over the same after the second. Under load the neighbours swing
# memory by half of the budget, which would hide a leak.
ALLOWED_GROWTH = {"MiB in the budget": 1.1, "MiB outside it": 1.1, "descriptors": 1.1}

OPERATOR_TOKEN = "operator"

# The replies kept for Idempotency-Key go only with age.
RESULT_SECONDS = 20

# After this the daemon has given its freed memory back.
LULL_SECONDS = 6


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--devices", default="none", help="the daemon's --devices")
    parser.add_argument("--gpu-memory", default="2G", help="the daemon's --gpu-memory")
    parser.add_argument("--host-memory", type=int, default=256, help="in MiB")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def open_files(daemon: Daemon) -> list[str]:
    paths = []
    for descriptor in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.append(os.readlink(descriptor))
    return paths


def mebibytes(daemon: Daemon, measure: str) -> float:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s+(\d+)", status)[1]) / 1024


def footprint(daemon: Daemon) -> dict[str, float]:
    """Derived items are left out, since they come and go by eviction."""
    host = answer(daemon.http.get("/v1/devices"), 200)["host"]
    derived = sum(item["bytes"] for item in host["resident"] if item["derived"])
    return {
        "MiB in the budget": (host["used"] - derived) / 2**20,
        "MiB outside it": mebibytes(daemon, "VmRSS") - host["used"] / 2**20,
        "descriptors": len(open_files(daemon)),
    }


def holdings(daemon: Daemon) -> dict[str, float]:
    """What must be as it was at the start, once everything has been deleted."""
    node = answer(daemon.http.get("/v1/devices"), 200)
    devices = [node["host"], *node["devices"]]
    held = {f"bytes on {d.get('position', 'the host')}": d["used"] for d in devices}
    # The driver opens its own devices as it sees fit; the trend covers those.
    return held | {"descriptors": sum("/dev/nvidia" not in path for path in open_files(daemon))}


def delete_everything(daemon: Daemon, but: tuple[str, ...] = ()) -> None:
    for kind, key in [("jobs", "id"), ("graphs", "name"), ("vectors", "name"), ("tables", "name")]:
        for item in answer(daemon.http.get(f"/v1/{kind}"), 200)[kind]:
            if not item[key].startswith(but):
                daemon.http.delete(f"/v1/{kind}/{item[key]}")


def rest(daemon: Daemon) -> dict[str, float]:
    """Leaves the neighbours' graphs, which are patched from the first round to the last."""
    for _ in range(2):  # The first cancels what is under way.
        delete_everything(daemon, but=tuple(f"{team}." for team in TEAMS))
    time.sleep(LULL_SECONDS)
    return footprint(daemon)


def find_leaks(daemon: Daemon, at_start: dict[str, float]) -> list[str]:
    deadline = time.monotonic() + 30  # Less than the idle timeout, which would hide a leak.
    while (held := holdings(daemon)) != at_start and time.monotonic() < deadline:
        delete_everything(daemon)
        time.sleep(0.2)
    time.sleep(LULL_SECONDS)
    print(f"With everything deleted: {held}, in {mebibytes(daemon, 'VmRSS'):.0f} MiB")
    return [] if held == at_start else [f"at the start it held {at_start}"]


def find_growth(rests: list[dict[str, float]]) -> list[str]:
    if len(rests) < ROUNDS:
        print(f"The trend of memory is not judged in under {LEAST_SECONDS_FOR_TREND} seconds.")
        return []
    for measure in ALLOWED_GROWTH:
        print(f"{measure}, after each round: {', '.join(f'{r[measure]:.1f}' for r in rests)}")
    return [
        f"{measure} kept growing"
        for measure, factor in ALLOWED_GROWTH.items()
        if rests[-1][measure] > rests[1][measure] * factor
    ]


def find_excess(daemon: Daemon, arguments: argparse.Namespace) -> list[str]:
    """The overhead is the table in docs/memory.md."""
    if arguments.devices != "none" or re.search(b"__[at]san_init", BINARY.read_bytes()):
        print("The resident size is not judged beside a device's memory or a sanitizer's.")
        return []
    peak = mebibytes(daemon, "VmHWM")
    connections = 2 * arguments.clients + len(TEAMS) * MOST_OPEN_CONNECTIONS
    transfers = arguments.clients + len(TEAMS) * MOST_OPEN_CONNECTIONS
    allowed = arguments.host_memory * 1.03 + 15 + 32 + (connections * 128 + transfers * 192) / 1024
    print(f"Peak resident size: {peak:.0f} MiB, where {allowed:.0f} are allowed")
    return [] if peak <= allowed else ["the resident size outgrew the budget"]


def keep_acting(client: Caller, stop: threading.Event) -> None:
    try:
        client.begin()
        while client.untried or not stop.is_set():
            client.act()
    finally:
        stop.set()
        client.connection.close()


def run_clients(clients: list[Caller], seconds: float) -> None:
    stop = threading.Event()
    with ThreadPoolExecutor(len(clients)) as pool:
        acting = [pool.submit(keep_acting, client, stop) for client in clients]
        try:
            stop.wait(seconds)
        finally:
            stop.set()
        for each in acting:
            each.result()


def soak(daemon: Daemon, arguments: argparse.Namespace) -> None:
    at_start = holdings(daemon)
    address = urlsplit(daemon.url)
    positions = [d["position"] for d in answer(daemon.http.get("/v1/devices"), 200)["devices"]]
    devices = ["auto", "cpu", "gpu", positions] if positions else ["auto"]
    world = World(
        (address.hostname, address.port), OPERATOR_TOKEN, draw_specimens(arguments.seed), devices
    )
    clients = [Client(world, number, arguments.seed) for number in range(arguments.clients)]
    neighbours = [Neighbour(world, team, arguments.seed, arguments.host_memory) for team in TEAMS]

    rounds = ROUNDS if arguments.seconds >= LEAST_SECONDS_FOR_TREND else 1
    rests = []
    for _ in range(rounds):
        world.history.clear()
        for name in REPLACED:
            world.witness(name, *clients[0].load(name))
        clients[0].grower.load()
        run_clients(clients + neighbours, arguments.seconds / rounds)
        rests.append(rest(daemon))

    counts = sum((client.counts for client in clients + neighbours), Counter())
    print(f"{len(clients)} clients, {arguments.seconds:g} seconds: {dict(sorted(counts.items()))}")
    deeds = clients[0].deeds | neighbours[0].deeds
    assert all(counts[deed.__name__] for deed in deeds), "it was too short to try all"
    assert (
        counts["sent again"] + counts["ended before its cancellation"] <= counts["requests"] / 100
    )
    assert counts["forgotten"] <= counts["requests"] / 1000
    assert 'status="500"' not in daemon.http.get("/metrics").text
    assert " error " not in daemon.log
    faults = find_excess(daemon, arguments) + find_growth(rests)
    faults += find_leaks(daemon, at_start)
    assert not faults, faults


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as directory:
        flags = [
            "--devices",
            arguments.devices,
            "--memory",
            "device",
            "--data-dir",
            f"{directory}/data",
        ]
        for flag, text in [("token-file", OPERATOR_TOKEN), ("teams-file", teams_file())]:
            Path(directory, flag).write_text(text)
            flags += [f"--{flag}", Path(directory, flag)]
        flags += ["--host-memory", f"{arguments.host_memory}M", "--max-result-age", RESULT_SECONDS]
        flags += ["--gpu-memory", arguments.gpu_memory, "--max-results", KEPT_RESULTS]
        flags += ["--log-level", "warning", "--idle-timeout", PATIENCE]
        with Daemon(*flags, headers={"Authorization": f"Bearer {OPERATOR_TOKEN}"}) as daemon:
            soak(daemon, arguments)
    print("No wrong answer, no 500, nothing leaked, and a clean exit.")


if __name__ == "__main__":
    main()
