"""A team that is hard to share a daemon with."""

import functools
import json
import lzma
import struct
import time
import zlib
from contextlib import ExitStack, suppress

from .caller import PATIENCE, Caller
from .client import REPLACED, World, parse_array
from .specimens import job_for

TEAMS = ["north", "south", "west"]
MOST_OPEN_CONNECTIONS = 9  # Of one neighbour.

# Its square has 160,001 entries, which take 1.2 GB as JSON.
STAR = "".join(f"hub {'x' * 3990}{leaf}\n" for leaf in range(400)).encode()
PAIRS = "".join(f"{'u' * 200}{n} {'v' * 200}{n}\n" for n in range(10_000)).encode()


def teams_file() -> str:
    return json.dumps([{"name": team, "prefix": f"{team}.", "tokens": [team]} for team in TEAMS])


@functools.cache
def xz_bomb(mebibytes: int) -> bytes:
    """It declares a dictionary of 1.5 GiB, and fills that much of it with comments."""
    compressor = lzma.LZMACompressor(preset=0)
    comments = (b"#" * 1023 + b"\n") * 1024
    pieces = [compressor.compress(piece) for piece in [b"1 2\n", *[comments] * mebibytes]]
    packed = bytearray(b"".join(pieces) + compressor.flush())
    packed[16] = 37
    packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
    return bytes(packed)


class Neighbour(Caller):
    def __init__(self, world: World, team: str, seed: int, budget_mib: int):
        super().__init__(world.address, team, f"{seed}/{team}")
        self.world = world
        self.team = team
        self.specimen = world.specimens[-2]
        self.bomb = xz_bomb(budget_mib + 8)
        self.graph, self.star, self.pairs = (f"{team}.{name}" for name in ("g", "star", "pairs"))
        self.serial = 0
        self.deeds = {
            self.ask_for_too_much: 0.2,
            self.send_bomb: 0.2,
            self.read_slowly: 1,
            self.queue_bodies: 1,
            self.patch_beside_results: 2,
            self.ask_beside_endless: 2,
            self.leave_exports_unread: 1,
            self.stall_uploads: 1,
            self.abandon_patches: 1,
            self.trespass: 1,
            self.retry: 1,
        }
        self.untried = self.rng.sample(list(self.deeds), len(self.deeds))

    def begin(self) -> None:
        if self.counts:
            return  # Its graphs outlast a round.
        for name, text in [
            (self.graph, self.specimen.text),
            (self.star, STAR),
            (self.pairs, PAIRS),
        ]:
            self.send("PUT", f"/v1/graphs/{name}?directed=false&header=false", text, 201)

    def placed(self, job: dict) -> dict:
        return job | {"device": self.rng.choice(self.world.devices)}

    def square(self, limit: int) -> dict:
        return {"op": "mxm", "a": self.star, "b": self.star, "limit": limit, "keep": False}

    def new_vertex(self) -> dict:
        """A patch that gives the graph a new set of ids."""
        self.serial += 1
        return {"add": [["hub", f"new{self.serial}"]]}

    def ask_for_too_much(self) -> None:
        self.send("POST", f"/v1/jobs?wait={PATIENCE}", self.square(10**7), 507)

    def send_bomb(self) -> None:
        self.send("PUT", f"/v1/graphs/{self.team}.bomb", self.bomb, 507)

    def read_slowly(self) -> None:
        job = json.dumps(self.square(1500)).encode()
        with self.open(f"POST /v1/jobs?wait={PATIENCE}", job) as reader:
            status = reader.recv(12)
            assert status in (b"HTTP/1.1 200", b"HTTP/1.1 507")
            for _ in range(10 if status.endswith(b"200") else 0):
                assert reader.recv(2000)
                time.sleep(0.1)

    def queue_bodies(self) -> None:
        """Each is 64 KiB as text, and 1.3 MB as a tree."""
        job = job_for("ranks", self.graph) | {"iterations": 10**9, "vertices": [1] * 32_000}
        replies = [self.call("POST", "/v1/jobs?wait=0", job, 202, 507) for _ in range(20)]
        for reply in replies:
            if "id" in reply:
                self.cancel_job(reply)

    def patch_beside_results(self) -> None:
        job = {"op": "jaccard", "graph": self.pairs, "limit": 1}
        for _ in range(4):
            self.send("PATCH", f"/v1/graphs/{self.pairs}", self.new_vertex(), 200)
            self.send("POST", f"/v1/jobs?wait={PATIENCE}", job, 200)

    def ask_beside_endless(self) -> None:
        device = self.rng.choice(self.world.devices)
        # On several devices, it keeps out other such jobs until its timeout.
        exact = {"op": "betweenness", "graph": self.graph, "device": device, "timeout": 3}
        endless = self.call("POST", "/v1/jobs?wait=0", exact, 202)
        for question in ("support", "distances", "ranks"):
            job = job_for(question, self.graph) | {"device": device, "keep": False}
            url = f"/v1/jobs?wait={PATIENCE}&format=npy"
            found = parse_array(self.send("POST", url, job, 200))
            assert self.specimen.agrees(question, found), f"a wrong answer to {job}"
        self.send("DELETE", f"/v1/jobs/{endless['id']}", None, 200, 204)

    def leave_exports_unread(self) -> None:
        with ExitStack() as stack:
            for _ in range(MOST_OPEN_CONNECTIONS - 1):
                stack.enter_context(self.open(f"GET /v1/graphs/{self.pairs}/entries"))
            self.send("PATCH", f"/v1/graphs/{self.pairs}", self.new_vertex(), 200)
            time.sleep(1)

    def stall_uploads(self) -> None:
        request = f"PUT /v1/graphs/{self.team}.stalled?header=false"
        with ExitStack() as stack:
            for _ in range(3):
                with suppress(ConnectionError):  # It was dropped for another.
                    stack.enter_context(self.open(request, PAIRS, missing=1000))
            time.sleep(1.5)

    def abandon_patches(self) -> None:
        for _ in range(MOST_OPEN_CONNECTIONS - 1):
            self.drop(f"PATCH /v1/graphs/{self.pairs}", json.dumps(self.new_vertex()).encode())
        self.send("PATCH", f"/v1/graphs/{self.pairs}", {}, 200)

    def trespass(self) -> None:
        theirs = self.rng.choice(REPLACED)
        self.send("DELETE", f"/v1/graphs/{theirs}", None, 403)
        self.send("POST", "/v1/jobs", job_for("sums", theirs), 403)
        names = {graph["name"] for graph in self.call("GET", "/v1/graphs", None, 200)["graphs"]}
        assert names == {self.graph, self.star, self.pairs}
        for job in self.call("GET", "/v1/jobs?limit=100", None, 200)["jobs"]:
            assert set(job["versions"]) <= names, job

    def retry(self) -> None:
        patch, url = self.new_vertex(), f"/v1/graphs/{self.pairs}"
        first, again = (self.call("PATCH", url, patch, 200, key=f"p{self.serial}") for _ in "12")
        assert first == again
        job, url = self.placed(job_for("sums", self.graph)), "/v1/jobs?wait=0"
        first, again = (
            self.call("POST", url, job, 200, 202, 507, key=f"j{self.serial}") for _ in "12"
        )
        assert "id" not in first or first["id"] == again.get("id", again.get("job"))
