"""A daemon with several devices that runs each job on all of them."""

import re

from harness import MEMORY, Daemon

DIVIDED = {"spmv", "pagerank", "bfs", "triangles", "clustering", "ktruss"}
DIVIDED |= {"eigenvector", "katz", "hits"}


def is_divided(job):
    """Whether several devices share such a job. None if that depends on the graph."""
    if isinstance(job.get("semiring"), dict):
        monoid, multiply = job["semiring"]["monoid"], job["semiring"]["multiply"]
        sums_records = monoid == "any" and isinstance(job.get("type"), dict)
        if isinstance(monoid, dict) or sums_records:
            return False  # The shards' sums are joined by built-in monoids alone.
        if job["op"] == "spmv" and re.search(r"\bi\b", str(multiply)):
            return False
    a = job.get("a")
    if isinstance(a, dict) and ("as" in a or "expr" in a.get("select", ())):
        return False  # It is made on the device, whole.
    if job["op"] == "mxm":
        mask = job.get("mask")
        return mask is not None and not (isinstance(mask, dict) and mask.get("complement"))
    if job["op"] == "spmv" and "firsti" in str(job.get("semiring")):
        return False  # A shard numbers its rows afresh.
    if job["op"] == "pagerank" and "epsilon" in job:
        return False
    if job["op"] == "sssp":
        return "sources" not in job and not job.get("negative")
    if job["op"] == "components":
        return None if job.get("strong") else True
    return job["op"] in DIVIDED or (job["op"] == "jaccard" and "source" not in job)


class Team(Daemon):
    """`ranks` CPU ranks, or on the GPU the first card that many times.

    A job whose `device` names the back end goes to all of them, and must have run there.
    """

    def __init__(self, backend, ranks, *flags, devices=None, **options):
        devices = devices or ",".join(["0" if backend == "gpu" else "cpu"] * ranks)
        super().__init__("--devices", devices, "--memory", MEMORY, *flags, **options)
        self.backend = backend
        self.ranks = ranks

    def job(self, **fields):
        if fields.get("device") != self.backend:
            return super().job(**fields)
        everyone = list(range(self.ranks))
        job = super().job(**fields | {"device": everyone})
        placement = job["placement"]
        # Most SpMMs are divided, and only the daemon knows the operands' formats.
        may_divide = "spmm" in placement["kernel"].split("+") or is_divided(fields) is None
        if self.ranks > 1 and (is_divided(fields) or (may_divide and "shards" in placement)):
            assert placement["devices"] == everyone, placement
            assert [shard["device"] for shard in placement["shards"]] == everyone, placement
        else:
            assert len(placement["devices"]) == 1 and "shards" not in placement, placement
        return job
