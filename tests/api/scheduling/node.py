"""A daemon with devices of a given budget, and what the tests here ask of it."""

import time

from harness import MEMORY, PATIENCE, Daemon, answer

MIB = 1 << 20
ROOM_FOR_TWO = int(2.6 * (256 << 10))  # Of the graphs that `three_graphs` makes.
# The budget counts bytes, and a card whole pages of each managed component.
PAGE_ROUNDING = 32 * 4096


class Node(Daemon):
    """Its devices are CPU ranks, or positions on GPU 0, or the stand-in's `cards`."""

    def __init__(self, backend, *flags, devices=1, budget=64 * MIB, cards=False, **options):
        self.mode = options.pop("memory", MEMORY if backend == "gpu" else "device")
        sharers = devices if backend == "gpu" and not cards else 1
        positions = range(devices) if cards else [0 if backend == "gpu" else "cpu"] * devices
        stand_in = {
            "CUDA_SIM_DEVICES": devices,
            "CUDA_SIM_MULTIPROCESSORS": 1,
            "CUDA_SIM_BUDGET": budget * sharers + (PAGE_ROUNDING if self.mode == "unified" else 0),
        }
        super().__init__(
            *("--devices", ",".join(map(str, positions))),
            *("--gpu-memory", budget * sharers, "--memory", self.mode, *flags),
            env=stand_in | options.pop("env", {}),
            **options,
        )

    def device(self, position=0):
        return answer(self.http.get("/v1/devices"), 200)["devices"][position]

    def resident(self, position=0):
        """The bytes of each "graph.component" on a device."""
        items = self.device(position)["resident"]
        return {f"{item['graph']}.{item['component']}": item["bytes"] for item in items}

    def graphs_on(self, position=0):
        items = self.device(position)["resident"]
        return {item["graph"] for item in items if item["component"] == "indices"}

    def cancel_all(self):
        for state in ("queued", "running"):
            for job in answer(self.http.get("/v1/jobs", params={"state": state}), 200)["jobs"]:
                self.cancel(job["id"])
        self.settle()

    def prefetch(self, graph, status=200, **request):
        return answer(self.http.post(f"/v1/graphs/{graph}/prefetch", json=request), status)

    def explain(self, status=200, **job):
        return answer(self.http.post("/v1/explain", json=job), status)

    def submit(self, **job):
        """The id of a job that is left under way."""
        return answer(self.http.post("/v1/jobs?wait=0", json=job), 200, 202)["id"]

    def poll(self, job_id, wait=0):
        return answer(self.http.get(f"/v1/jobs/{job_id}", params={"wait": wait}), 200, 202)

    def outcome(self, job_id):
        return self.poll(job_id, PATIENCE)

    def poll_until(self, job_id, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds(job := self.poll(job_id)):
            assert job["state"] in ("queued", "running") and time.monotonic() < deadline, job
            time.sleep(0.005)
        return job

    def wait_until_empty(self):
        """A job lets go of its graphs just after its reply."""
        deadline = time.monotonic() + PATIENCE
        while (device := self.device())["used"]:
            assert time.monotonic() < deadline, device
            time.sleep(0.005)

    def occupy(self, graph, device):
        """Starts a job that outranks other long ones until it is cancelled, and returns its id."""
        job_id = self.submit(**endless(graph), device=device, priority=100)
        self.poll_until(job_id, lambda job: job["state"] == "running")
        return job_id

    def cancel(self, job_id):
        self.http.delete(f"/v1/jobs/{job_id}").raise_for_status()
        assert self.outcome(job_id)["state"] == "cancelled"

    def uniform(self, name, scale=10, seed=1):
        """A graph of about 2 ** (scale + 5) entries, at 8 bytes each."""
        recipe = {"kind": "uniform", "scale": scale, "weights": "uniform", "type": "fp32"}
        return self.create(name, generate=recipe | {"seed": seed}, device="cpu")

    def three_graphs(self):
        """Makes the graphs a, b and c."""
        for seed, name in enumerate("abc"):
            self.uniform(name, seed=seed)


def endless(graph):
    return {"op": "pagerank", "graph": graph, "iterations": 10**9}


def row_sums(graph):
    return {"op": "spmv", "a": graph, "x": 1}
