"""The API of one daemon: requests in, JSON or bytes out, and refusals as exceptions."""

import json
import math
import os
import random
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from sparsed._encoding import to_json, to_query
from sparsed._progress import Progress, showing
from sparsed._tasks import pause
from sparsed._transport import Body, Reply, Transport
from sparsed.errors import UnavailableError, error_for

Document = dict[str, Any]

_BLOCK_BYTES = 1 << 20
# A queue of quick jobs has room again long before the second that Retry-After asks for.
_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 1.0
_JITTER = random.SystemRandom()  # Leaves the caller's seeded numbers as they are.


def route(collection: str, name: str) -> str:
    return f"/v1/{collection}/{quote(name, safe='').replace('.', '%2E')}"


def json_body(document: Mapping[str, Any]) -> Body:
    return Body.of(json.dumps(to_json(document)).encode(), media_type="application/json")


class Connection:
    def __init__(
        self,
        url: str,
        token: str | None,
        certificates: str | None,
        shows_progress: bool = False,
        busy_timeout: float = 0,
    ) -> None:
        self.url = url if "://" in url else f"http://{url}"
        self.lacks_arrow = False  # Set once the daemon has said so.
        self.shows_progress = shows_progress
        self._busy_timeout = busy_timeout
        self._settings = self.url, token, certificates, shows_progress, busy_timeout
        self._transport = Transport(self.url, token, certificates)

    def __reduce__(self) -> tuple[Any, ...]:
        """Handles go to and from worker processes, each of which connects for itself."""
        return Connection, self._settings

    def close(self) -> None:
        self._transport.close()

    def call(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        body: Mapping[str, Any] | None = None,
        upload: Body | None = None,
        patience: float | None = None,
    ) -> Document:
        content = upload if body is None else json_body(body)
        with self.exchange(method, path, query, content, patience) as reply:
            text = reply.read()
        try:
            document: Document = json.loads(text or "{}")
        except ValueError:
            detail = f"what answers at {self.url} is not sparsed"
            raise UnavailableError(detail, "unreachable") from None
        return document

    def load(
        self, name: str, method: str, path: str, query: Mapping[str, Any] | None, body: Body
    ) -> Document:
        """As call(), with a progress bar."""
        is_file = body.media_type != "application/json"
        progress = Progress(f"loading {name}", body.length if is_file else None, is_bytes=is_file)

        def count(sent: int) -> None:
            progress.done = sent

        with showing(progress, self.shows_progress):
            return self.call(method, path, query, upload=replace(body, on_sent=count))

    @contextmanager
    def export(
        self, path: str, parameters: Mapping[str, Any], patience: float | None = None
    ) -> Iterator[Reply]:
        """A URL can hold neither thousands of `vertices` nor one with a comma."""
        parameters = to_json(parameters)
        if isinstance(parameters.get("vertices"), list):
            exchange = self.exchange("POST", path, None, json_body(parameters), patience)
        else:
            exchange = self.exchange("GET", path, parameters, None, patience)
        with exchange as reply:
            yield reply

    def download(self, path: str, parameters: Mapping[str, Any], file: IO[bytes]) -> None:
        with self.export(path, parameters) as reply:
            while block := reply.read(_BLOCK_BYTES):
                file.write(block)

    def save(self, path: str, options: Mapping[str, Any], target: str | os.PathLike[str]) -> None:
        """Writes an export in the format of the target's suffix, once all of it has come."""
        with tempfile.TemporaryFile() as complete:
            self.download(path, {"format": Path(target).suffix[1:].lower(), **options}, complete)
            complete.seek(0)
            with open(target, "wb") as file:
                shutil.copyfileobj(complete, file)

    @contextmanager
    def exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        body: Body | None,
        patience: float | None = None,
    ) -> Iterator[Reply]:
        """While the daemon's queue is full it asks again, for `patience` seconds at most."""
        target = path + to_query(query or {})
        # The daemon drops the work of a client that leaves. A submitted job is cancelled by its id.
        may_hang_up = body is not None and "wait" not in (query or {})
        can_repeat = body is None or isinstance(body.blocks, Sequence)
        started, delay = time.monotonic(), _FIRST_PAUSE_SECONDS
        with ExitStack() as bar:
            while True:
                with self._transport.exchange(method, target, body, may_hang_up) as reply:
                    if 200 <= reply.status < 300:
                        bar.close()
                        yield reply
                        return
                    problem = self._problem_in(reply)
                if problem.get("code") != "queue_full" or not can_repeat:
                    raise error_for(problem)
                left = min(self._busy_timeout, math.inf if patience is None else patience)
                left -= time.monotonic() - started
                if left <= 0:
                    raise error_for(problem)
                if delay == _FIRST_PAUSE_SECONDS:
                    bar.enter_context(showing(Progress("the daemon is busy"), self.shows_progress))
                pause(min(delay * _JITTER.uniform(0.5, 1), left))
                delay = min(2 * delay, _LONGEST_PAUSE_SECONDS)

    def _problem_in(self, reply: Reply) -> Document:
        """A proxy in front of the daemon answers in its own words."""
        if reply.headers.get_content_type() == "application/problem+json":
            problem: Document = json.loads(reply.read())
            return problem
        detail = f"{self.url} answered {reply.status} {reply.reason}"
        return {"status": reply.status, "detail": detail}
