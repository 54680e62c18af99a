"""HTTP to one daemon: requests in, JSON or bytes out, and failures as this package's exceptions."""

import json
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import quote

import httpx

from sparsed._encoding import to_json, to_query
from sparsed.errors import UnavailableError, error_for

Document = dict[str, Any]
Content = bytes | Iterable[bytes]

# A large file takes a while to parse after its last byte, so only connecting is timed.
_TIMEOUT = httpx.Timeout(None, connect=10)


def route(collection: str, name: str) -> str:
    return f"/v1/{collection}/{quote(name, safe='').replace('.', '%2E')}"


def _trust(url: str, certificates: str | None) -> ssl.SSLContext:
    """Reading the system's certificates takes longer than most jobs, so plain HTTP skips it."""
    if url.lower().startswith("https:"):
        return ssl.create_default_context(cafile=certificates)
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Connection:
    def __init__(self, url: str, token: str | None, certificates: str | None) -> None:
        self.url = url if "://" in url else f"http://{url}"
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token.strip()}"} if token else {},
            verify=_trust(self.url, certificates),
            timeout=_TIMEOUT,
        )

    def close(self) -> None:
        self._http.close()

    def call(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        body: Mapping[str, Any] | None = None,
        upload: Content | None = None,
    ) -> Document:
        content = upload if body is None else json.dumps(to_json(body)).encode()
        with self._exchange(method, path, query or {}, content) as response:
            document: Document = json.loads(response.read() or "{}")
        return document

    def download(self, path: str, query: Mapping[str, Any], file: IO[bytes]) -> None:
        with self._exchange("GET", path, query, None) as response:
            file.writelines(response.iter_bytes())

    @contextmanager
    def _exchange(
        self, method: str, path: str, query: Mapping[str, Any], content: Content | None
    ) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, params=to_query(query), content=content) as reply:
                if not reply.is_success:
                    raise error_for(self._problem_in(reply))
                yield reply
        except httpx.TransportError as error:
            detail = f"no answer from sparsed at {self.url}: {error}"
            raise UnavailableError(detail, "unreachable") from error

    def _problem_in(self, response: httpx.Response) -> Document:
        """A proxy in front of the daemon answers in its own words."""
        if response.headers.get("content-type", "").startswith("application/problem+json"):
            problem: Document = json.loads(response.read())
            return problem
        detail = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        return {"status": response.status_code, "detail": detail}
