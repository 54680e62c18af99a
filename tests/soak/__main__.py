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
from statistics import median
from urllib.parse import urlsplit

from tests.api.harness import Daemon, answer

from .client import PATIENCE, REPLACED, Client, World
from .specimens import draw_specimens

# Few, so that their memory levels off early, but enough that clients get to nearly all of theirs.
KEPT_RESULTS = 400

# A shorter run ends before the kept results and the allocator have levelled off.
LEAST_SECONDS_FOR_TREND = 120

# The last quarter's median over the second's. The budget's use swings with the graphs drawn.
ALLOWED_GROWTH = {"MiB in the budget": 1.4, "MiB outside it": 1.2, "descriptors": 1.1}

# After this the daemon has given its freed memory back.
LULL_SECONDS = 6


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--devices", default="none", help="the daemon's --devices")
    parser.add_argument("--gpu-memory", default="2G", help="the daemon's --gpu-memory")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def open_files(daemon: Daemon) -> list[str]:
    paths = []
    for descriptor in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.append(os.readlink(descriptor))
    return paths


def footprint(daemon: Daemon) -> dict[str, float]:
    metrics = daemon.http.get("/metrics").text
    budgeted = int(re.search(r'resident_bytes{device="host"} (\d+)', metrics)[1]) / 2**20
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    resident = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024
    return {
        "MiB": resident,
        "MiB in the budget": budgeted,
        "MiB outside it": resident - budgeted,
        "descriptors": len(open_files(daemon)),
        "threads": int(re.search(r"Threads:\s+(\d+)", status)[1]),
    }


def holdings(daemon: Daemon) -> dict[str, float]:
    """What must be as it was at the start, once everything has been deleted."""
    node = answer(daemon.http.get("/v1/devices"), 200)
    devices = [node["host"], *node["devices"]]
    held = {f"bytes on {d.get('position', 'the host')}": d["used"] for d in devices}
    # The driver opens its own devices as it sees fit; the trend covers those.
    return held | {"descriptors": sum("/dev/nvidia" not in path for path in open_files(daemon))}


def delete_everything(daemon: Daemon) -> None:
    for kind, key in [("jobs", "id"), ("graphs", "name"), ("vectors", "name")]:
        for item in answer(daemon.http.get(f"/v1/{kind}"), 200)[kind]:
            daemon.http.delete(f"/v1/{kind}/{item[key]}")


def find_leaks(daemon: Daemon, at_start: dict[str, float]) -> list[str]:
    deadline = time.monotonic() + 30  # Less than the idle timeout, which would hide a leak.
    while (held := holdings(daemon)) != at_start and time.monotonic() < deadline:
        delete_everything(daemon)
        time.sleep(0.2)
    time.sleep(LULL_SECONDS)
    print(f"With everything deleted: {held}, in {footprint(daemon)['MiB']:.0f} MiB")
    return [] if held == at_start else [f"at the start it held {at_start}"]


def find_growth(samples: list[dict[str, float]], seconds: float) -> list[str]:
    if seconds < LEAST_SECONDS_FOR_TREND:
        print(f"The trend of memory is not judged in under {LEAST_SECONDS_FOR_TREND} seconds.")
        return []
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    medians = {
        measure: [median(sample[measure] for sample in quarter) for quarter in quarters]
        for measure in samples[0]
    }
    for measure, values in medians.items():
        print(f"Median {measure} by quarter: {', '.join(f'{value:.0f}' for value in values)}")
    return [
        f"{measure} kept growing"
        for measure, factor in ALLOWED_GROWTH.items()
        if medians[measure][3] > medians[measure][1] * factor
    ]


def keep_acting(client: Client, stop: threading.Event) -> None:
    try:
        client.replace_own()
        while not stop.is_set():
            client.act()
    finally:
        stop.set()
        client.connection.close()


def run_clients(daemon: Daemon, clients: list[Client], seconds: float) -> list[dict[str, float]]:
    """Returns the daemon's footprint, second by second."""
    stop, samples = threading.Event(), []
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(len(clients)) as pool:
        acting = [pool.submit(keep_acting, client, stop) for client in clients]
        try:
            while not stop.wait(1) and time.monotonic() < deadline:
                samples.append(footprint(daemon))
        finally:
            stop.set()
        for each in acting:
            each.result()
    return samples


def soak(daemon: Daemon, arguments: argparse.Namespace) -> None:
    at_start = holdings(daemon)
    address = urlsplit(daemon.url)
    positions = [d["position"] for d in answer(daemon.http.get("/v1/devices"), 200)["devices"]]
    devices = ["auto", "cpu", "gpu", positions] if positions else ["auto"]
    world = World((address.hostname, address.port), draw_specimens(arguments.seed), devices)
    clients = [Client(world, number, arguments.seed) for number in range(arguments.clients)]
    for name in REPLACED:
        world.witness(name, *clients[0].load(name))

    samples = run_clients(daemon, clients, arguments.seconds)
    counts = sum((client.counts for client in clients), Counter())
    print(f"{len(clients)} clients, {arguments.seconds:g} seconds: {dict(sorted(counts.items()))}")
    assert all(counts[deed.__name__] for deed in clients[0].deeds), "it was too short to try all"
    assert counts["forgotten"] <= counts["requests"] / 1000
    assert 'status="500"' not in daemon.http.get("/metrics").text
    assert " error " not in daemon.log
    faults = find_growth(samples, arguments.seconds) + find_leaks(daemon, at_start)
    assert not faults, faults


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as directory:
        flags = ["--devices", arguments.devices, "--memory", "device", "--data-dir", directory]
        flags += ["--gpu-memory", arguments.gpu_memory, "--max-results", KEPT_RESULTS]
        with Daemon(*flags, "--log-level", "warning", "--idle-timeout", PATIENCE) as daemon:
            soak(daemon, arguments)
    print("No wrong answer, no 500, nothing leaked, and a clean exit.")


if __name__ == "__main__":
    main()
