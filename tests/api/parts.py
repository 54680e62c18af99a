"""A cluster whose jobs must run on a distributed graph's parts wherever the manual says so."""

from harness import Daemon

ALWAYS_ON_PARTS = {"spmv", "bfs", "sssp", "triangles", "degree", "eigenvector", "katz", "hits"}


def may_gather(job):
    mask = job.get("mask")
    match job["op"]:
        case "mxm":
            is_cut_down = mask is not None or job.get("reduce") or job.get("keep_per_row")
            is_complemented = isinstance(mask, dict) and mask.get("complement")
            return not is_cut_down or is_complemented or job.get("into") is not None
        case "reduce":
            return mask is not None
        case "pagerank":
            return job.get("epsilon")
        case "components":
            return job.get("strong")
    return job["op"] not in ALWAYS_ON_PARTS


class Cluster(Daemon):
    def job(self, **fields):
        job = super().job(**fields)
        assert may_gather(fields) or not job["placement"].get("gathered"), fields
        return job
