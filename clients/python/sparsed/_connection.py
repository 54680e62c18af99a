"""The API of one daemon: requests in, JSON or bytes out, and refusals as exceptions."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from sparsed._encoding import to_json, to_query
from sparsed._transport import Body, Reply, Transport
from sparsed.errors import UnavailableError, error_for

Document = dict[str, Any]

_BLOCK_BYTES = 1 << 20


def route(collection: str, name: str) -> str:
    return f"/v1/{collection}/{quote(name, safe='').replace('.', '%2E')}"


def json_body(document: Mapping[str, Any]) -> Body:
    return Body.of(json.dumps(to_json(document)).encode(), media_type="application/json")


class Connection:
    def __init__(self, url: str, token: str | None, certificates: str | None) -> None:
        self.url = url if "://" in url else f"http://{url}"
        self.lacks_arrow = False  # Set once the daemon has said so.
        self._settings = self.url, token, certificates
        self._transport = Transport(*self._settings)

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
    ) -> Document:
        content = upload if body is None else json_body(body)
        with self.exchange(method, path, query, content) as reply:
            text = reply.read()
        try:
            document: Document = json.loads(text or "{}")
        except ValueError:
            detail = f"what answers at {self.url} is not sparsed"
            raise UnavailableError(detail, "unreachable") from None
        return document

    @contextmanager
    def export(self, path: str, parameters: Mapping[str, Any]) -> Iterator[Reply]:
        """A URL can hold neither thousands of `vertices` nor one with a comma."""
        parameters = to_json(parameters)
        if isinstance(parameters.get("vertices"), list):
            exchange = self.exchange("POST", path, None, json_body(parameters))
        else:
            exchange = self.exchange("GET", path, parameters, None)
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
        self, method: str, path: str, query: Mapping[str, Any] | None, body: Body | None
    ) -> Iterator[Reply]:
        with self._transport.exchange(method, path + to_query(query or {}), body) as reply:
            if 200 <= reply.status < 300:
                yield reply
                return
            problem = self._problem_in(reply)
        raise error_for(problem)

    def _problem_in(self, reply: Reply) -> Document:
        """A proxy in front of the daemon answers in its own words."""
        if reply.headers.get_content_type() == "application/problem+json":
            problem: Document = json.loads(reply.read())
            return problem
        detail = f"{self.url} answered {reply.status} {reply.reason}"
        return {"status": reply.status, "detail": detail}
