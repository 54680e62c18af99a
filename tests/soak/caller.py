"""What all of the soak's clients share: a connection, and a weighted choice of what to do next."""

import json
import random
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable
from http.client import HTTPConnection

PATIENCE = 300  # Seconds.


class ForgottenError(Exception):
    """Newer results pushed a job out before its client came back for it."""


class Caller:
    def __init__(self, address: tuple[str, int], token: str, seed: str):
        self.address = address
        self.headers = {"Authorization": f"Bearer {token}"}
        self.rng = random.Random(seed)
        self.connection = HTTPConnection(*address, timeout=PATIENCE)
        self.counts: Counter[str] = Counter()
        self.deeds: dict[Callable[[], None], float] = {}
        self.untried: list[Callable[[], None]] = []  # These come first, and even past the end.

    def begin(self) -> None:
        """Loads what its deeds need, at the start of each round."""
        raise NotImplementedError

    def choose(self) -> Callable[[], None]:
        if self.untried:
            return self.untried.pop()
        return self.rng.choices(list(self.deeds), list(self.deeds.values()))[0]

    def act(self) -> None:
        deed = self.choose()
        try:
            deed()
            self.counts[deed.__name__] += 1
        except ForgottenError:
            self.counts["forgotten"] += 1

    def send(
        self, method: str, url: str, body: dict | bytes | None, *statuses: int, key: str = ""
    ) -> bytes:
        """Tries again while the budget is full, unless 507 is among the statuses expected."""
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        sent = json.dumps(body, separators=(",", ":")) if isinstance(body, dict) else body
        deadline = time.monotonic() + PATIENCE
        while True:
            self.connection.request(method, url, sent, headers)
            response = self.connection.getresponse()
            content = response.read()
            self.counts["requests"] += 1
            if response.status in statuses:
                return content
            if response.status == 404 and url.startswith("/v1/jobs/"):
                raise ForgottenError
            assert response.status == 507 and time.monotonic() < deadline, (
                f"{method} {url}: {response.status} {content[:600]!r}"
            )
            self.counts["sent again"] += 1
            time.sleep(0.2)

    def call(
        self, method: str, url: str, body: dict | bytes | None, *statuses: int, key: str = ""
    ) -> dict:
        return json.loads(self.send(method, url, body, *statuses, key=key) or "{}")

    def cancel_job(self, job: dict) -> None:
        """Of a job that would not end by itself, unless memory ran out."""
        url = f"/v1/jobs/{job['id']}"
        if self.send("DELETE", url, None, 200, 204):
            job = self.call("GET", f"{url}?wait={PATIENCE}", None, 200)
            assert job["state"] == "cancelled" or job["error"]["status"] == 507, job
        else:
            self.counts["ended before its cancellation"] += 1

    def open(self, request: str, body: bytes = b"", missing: int = 0) -> socket.socket:
        """Sends a request, short of `missing` bytes, on a connection of its own."""
        headers = self.headers | {"Host": "localhost", "Content-Length": len(body)}
        lines = [f"{request} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        connection = socket.create_connection(self.address, PATIENCE)
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body[: len(body) - missing])
        return connection

    def drop(self, request: str, body: bytes, missing: int = 0, reads: bool = False) -> None:
        """Sends a request and leaves: politely, or with a reset."""
        with self.open(request, body, missing) as connection:
            if reads:
                assert connection.recv(12) in (b"HTTP/1.1 200", b"HTTP/1.1 507")
            if self.rng.random() < 0.5:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
