"""One of the soak's clients. It owns one graph, and shares the others with everyone."""

import io
import json
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from .caller import PATIENCE, Caller
from .growth import Grower
from .specimens import Specimen, job_for

REPLACED = [f"replaced{number}" for number in range(4)]
FLEETING = [f"fleeting{number}" for number in range(2)]  # These get deleted too.


@dataclass
class World:
    address: tuple[str, int]
    token: str
    specimens: list[Specimen]
    devices: list[str | list[int]]
    # The specimen behind each (name, version) of REPLACED, by whoever learns it first.
    history: dict[tuple[str, int], int] = field(default_factory=dict)

    def witness(self, name: str, version: int, specimen: int) -> None:
        known = self.history.setdefault((name, version), specimen)
        assert known == specimen, f"{name} {version} was specimen {known}, and then {specimen}"


def parse_array(content: bytes) -> np.ndarray:
    array = np.load(io.BytesIO(content))
    return structured_to_unstructured(array) if array.dtype.names else array


class Client(Caller):
    def __init__(self, world: World, number: int, seed: int):
        super().__init__(world.address, world.token, f"{seed}/{number}")
        self.world = world
        self.name = f"own{number}"
        self.specimen = 0
        self.grower = Grower(self, number, world.devices)
        self.deeds = self.grower.deeds | {
            self.ask_own: 8,
            self.ask_replaced: 8,
            self.ask_fleeting: 2,
            self.replace_own: 1,
            self.replace_shared: 1,
            self.patch: 1,
            self.store: 1,
            self.delete: 1,
            self.cancel: 1,
            self.observe: 0.3,
            self.drop_upload: 0.5,
            self.drop_download: 0.5,
            self.drop_wait: 0.5,
        }

    def begin(self) -> None:
        self.replace_own()

    def load(self, name: str) -> tuple[int, int]:
        """Replaces a graph with a random specimen. Returns its version and the specimen."""
        number = self.rng.randrange(len(self.world.specimens))
        specimen = self.world.specimens[number]
        body = self.rng.choice([specimen.text, specimen.packed])
        made = self.call("PUT", f"/v1/graphs/{name}?replace=true&directed=false", body, 201)
        return made["version"], number

    def placed(self, job: dict) -> dict:
        return job | {"device": self.rng.choice(self.world.devices), "limit": 3}

    def ask(self, name: str, *statuses: int) -> tuple[int, list[int]] | None:
        """Runs a random job. Returns the version that it read, and the specimens that agree."""
        question = self.rng.choice(list(self.world.specimens[0].answers))
        request = self.placed(job_for(question, name))
        job = self.call("POST", f"/v1/jobs?wait={PATIENCE}", request, 200, *statuses)
        if "code" in job:
            return None
        placement = job["placement"]
        self.counts[f"jobs on {placement['backend']} {placement['devices']}"] += 1
        found = parse_array(self.send("GET", f"/v1/jobs/{job['id']}/result?format=npy", None, 200))
        if self.rng.random() < 0.5:
            self.send("DELETE", f"/v1/jobs/{job['id']}", None, 204)
        agreeing = [n for n, s in enumerate(self.world.specimens) if s.agrees(question, found)]
        assert agreeing, f"a wrong answer to {request}: {job}"
        return job["versions"][name], agreeing

    def ask_own(self) -> None:
        _, agreeing = self.ask(self.name)
        assert self.specimen in agreeing, f"{self.name} answers as {agreeing}, not {self.specimen}"

    def ask_replaced(self) -> None:
        name = self.rng.choice(REPLACED)
        version, agreeing = self.ask(name)
        if len(agreeing) == 1:
            self.world.witness(name, version, agreeing[0])
        assert self.world.history.get((name, version), agreeing[0]) in agreeing

    def ask_fleeting(self) -> None:
        self.ask(self.rng.choice(FLEETING), 404)

    def replace_own(self) -> None:
        _, self.specimen = self.load(self.name)

    def replace_shared(self) -> None:
        name = self.rng.choice(REPLACED + FLEETING)
        version, specimen = self.load(name)
        if name in REPLACED:
            self.world.witness(name, version, specimen)

    def patch(self) -> None:
        change = {"remove": [[1, 3]]} if self.specimen % 2 else {"add": [[1, 3, 1]]}
        self.call("PATCH", f"/v1/graphs/{self.name}", change, 200)
        self.specimen ^= 1

    def store(self) -> None:
        question, url = self.rng.choice(
            [("entries", f"/v1/graphs/{self.name}"), ("sums", f"/v1/vectors/{self.name}.sums")]
        )
        job = job_for(question, self.name) | {"store": url.split("/")[-1], "replace": True}
        self.call("POST", f"/v1/jobs?wait={PATIENCE}", self.placed(job), 200)
        export = url + ("/entries" if question == "entries" else "") + "?format=npy"
        found = parse_array(self.send("GET", export, None, 200))
        assert self.world.specimens[self.specimen].agrees(question, found), f"{url} is wrong"

    def delete(self) -> None:
        self.send("DELETE", f"/v1/graphs/{self.rng.choice(FLEETING)}", None, 204, 404)
        self.send("DELETE", f"/v1/vectors/{self.name}.sums", None, 204, 404)

    def endless_job(self) -> dict:
        return self.placed(job_for("ranks", self.rng.choice(REPLACED)) | {"iterations": 10**9})

    def cancel(self) -> None:
        wait = self.rng.uniform(0, 0.02)
        self.cancel_job(self.call("POST", f"/v1/jobs?wait={wait}", self.endless_job(), 202))

    def observe(self) -> None:
        url = self.rng.choice(["/metrics", "/v1/devices", "/v1/graphs", "/v1/jobs?limit=100"])
        self.send("GET", url, None, 200)
        self.send("POST", f"/v1/graphs/{self.rng.choice(FLEETING)}/prefetch", None, 200, 404)

    def drop_upload(self) -> None:
        # Repeated, it is more than the daemon buffers, so the load has begun when it is cut off.
        body = self.world.specimens[-1].text * self.rng.choice([1, 1, 1, 8])
        missing = self.rng.randint(1, 1000)
        self.drop(f"PUT /v1/graphs/{self.name}?replace=true", body, missing)

    def drop_download(self) -> None:
        self.drop(f"GET /v1/graphs/{self.rng.choice(REPLACED)}/entries", b"", reads=True)

    def drop_wait(self) -> None:
        job = self.endless_job() | {"timeout": 0.02}
        self.drop("POST /v1/jobs", json.dumps(job).encode())
