"""HTTP/1.1 on kept connections. It sends from the caller's memory and reads into it."""

import base64
import os
import re
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from multiprocessing.connection import wait as wait_until_readable
from urllib.parse import SplitResult, unquote, urlsplit

from sparsed._proxy import proxy_for
from sparsed._tasks import hanging_up_if_cancelled
from sparsed.errors import UnavailableError

Block = bytes | memoryview

# A large file takes a while to parse after its last byte, so only connecting is timed.
_CONNECT_SECONDS = 10
# Less than servers allow, so that none closes a connection just as it is used again.
_IDLE_SECONDS = 4
# The daemon does not read a large body that it has refused, so the client asks before sending one.
_ASK_FIRST_BYTES = 64 << 20
_ASK_SECONDS = 1
# Copying this much costs less than waking the daemon once more.
_JOINED_BYTES = 256 << 10
_COUNTED_BYTES = 8 << 20
_REFUSAL = re.compile(rb"HTTP/\S+ [2-5]")


@dataclass(frozen=True)
class Body:
    blocks: Iterable[Block]
    length: int | None = None
    media_type: str = "application/octet-stream"
    on_sent: Callable[[int], object] | None = None  # Gets the number of bytes so far.

    @classmethod
    def of(cls, *blocks: Block, media_type: str = media_type) -> "Body":
        length = sum(map(len, blocks))
        return cls([b"".join(blocks)] if length <= _JOINED_BYTES else blocks, length, media_type)


class _Failures:
    """Around the socket's calls alone: a fault of the caller's own file is not the daemon's."""

    def __init__(self, url: str) -> None:
        self._url = url

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError | HTTPException):
            cause = "its reply was cut off" if isinstance(error, IncompleteRead) else error
            detail = f"no answer from sparsed at {self._url}: {cause}"
            raise UnavailableError(detail, "unreachable") from error


class Reply:
    """Reads as a binary file does, but a body that is cut off is an error."""

    def __init__(self, response: HTTPResponse, failures: _Failures) -> None:
        self.status = response.status
        self.reason = response.reason
        self.headers = response.headers
        self._response = response
        self._failures = failures

    def read(self, size: int | None = None) -> bytes:
        with self._failures:
            block = self._response.read(size)
            if size and not block and self._response.length:
                raise IncompleteRead(block)
        return block

    def read_exactly(self, size: int) -> bytes:
        block = bytearray(size)
        self.fill(memoryview(block))
        return bytes(block)

    def fill(self, memory: memoryview) -> None:
        with self._failures:
            while memory:
                count = self._response.readinto(memory)
                if count == 0:
                    raise IncompleteRead(b"")
                memory = memory[count:]


class Transport:
    """Any number of threads may use it, and so may the children of a fork."""

    def __init__(self, url: str, token: str | None, certificates: str | None) -> None:
        daemon = urlsplit(url)
        if daemon.scheme not in ("http", "https") or not daemon.hostname:
            raise ValueError(f"{url!r} is not an http:// or https:// address")
        self._address = daemon.hostname, daemon.port or (443 if daemon.scheme == "https" else 80)
        self._prefix = daemon.path.rstrip("/")
        without_password = daemon._replace(netloc=daemon.netloc.rpartition("@")[2]).geturl()
        self._failures = _Failures(without_password)  # Its messages get saved in notebooks.
        self._headers = _credentials("Authorization", daemon)
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        is_secure = daemon.scheme == "https"
        self._tls = ssl.create_default_context(cafile=certificates) if is_secure else None
        self._proxy = proxy_for(daemon)
        if self._proxy and not is_secure:
            self._prefix = f"http://{daemon.netloc.rpartition('@')[2]}{self._prefix}"
            self._headers |= _credentials("Proxy-Authorization", self._proxy)
        # Each with its process and the time of its last use. A deque needs no lock, which a fork
        # could leave held.
        self._idle: deque[tuple[HTTPConnection, int, float]] = deque()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    @contextmanager
    def exchange(
        self, method: str, target: str, body: Body | None, may_hang_up: bool = False
    ) -> Iterator[Reply]:
        """The connection is kept if the reply is read to its end."""
        connection = self._take_idle() or self._connect()
        response, is_kept = None, False
        try:
            with hanging_up_if_cancelled(connection.sock) if may_hang_up else nullcontext():
                if body is None or (body.length is not None and body.length < _ASK_FIRST_BYTES):
                    response = self._send_at_once(connection, method, target, body)
                else:
                    response = self._send_if_wanted(connection, method, target, body)
            yield Reply(response, self._failures)
            is_kept = response.isclosed() and connection.sock is not None
        finally:
            if response:
                response.close()
            if is_kept:
                self._idle.append((connection, os.getpid(), time.monotonic()))
            else:
                connection.close()

    def _take_idle(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, process, used = self._idle.pop()
                is_ours = process == os.getpid() and time.monotonic() - used < _IDLE_SECONDS
                if is_ours and not wait_until_readable([connection.sock], 0):
                    return connection
                connection.close()
        return None

    def _connect(self) -> HTTPConnection:
        proxy = self._proxy
        host, port = (proxy.hostname or "", proxy.port or 80) if proxy else self._address
        if self._tls:
            connection: HTTPConnection = HTTPSConnection(
                host, port, timeout=_CONNECT_SECONDS, context=self._tls
            )
            if proxy:
                connection.set_tunnel(*self._address, _credentials("Proxy-Authorization", proxy))
        else:
            connection = HTTPConnection(host, port, timeout=_CONNECT_SECONDS)
        with self._failures:
            connection.connect()
        connection.sock.settimeout(None)
        return connection

    def _send_at_once(
        self, connection: HTTPConnection, method: str, target: str, body: Body | None
    ) -> HTTPResponse:
        self._send_head(connection, method, target, _describe(body) if body else {})
        if body:
            _send_body(connection, body)
        with self._failures:
            return connection.getresponse()

    def _ask(
        self, connection: HTTPConnection, method: str, target: str, body: Body
    ) -> tuple[HTTPResponse, bool]:
        """http.client cannot wait for 100 Continue, so the reply takes over the socket."""
        self._send_head(connection, method, target, _describe(body) | {"Expect": "100-continue"})
        response = HTTPResponse(connection.sock, method=method)
        with ExitStack() as on_failure, self._failures:
            on_failure.enter_context(response)
            has_answer = wait_until_readable([connection.sock], _ASK_SECONDS)
            is_wanted = not has_answer or not _REFUSAL.match(response.fp.peek())
            on_failure.pop_all()
        return response, is_wanted

    def _send_if_wanted(
        self, connection: HTTPConnection, method: str, target: str, body: Body
    ) -> HTTPResponse:
        response, is_wanted = self._ask(connection, method, target, body)
        try:
            sent = _send_body(connection, body) if is_wanted else 0
            try:
                with self._failures:
                    response.begin()
            except UnavailableError:
                refusal = self._ask_why(method, target, body, sent) if sent else None
                if refusal is None:
                    raise
                response.close()
                response = refusal
        except BaseException:
            response.close()
            raise
        connection.close()
        return response

    def _ask_why(self, method: str, target: str, body: Body, sent: int) -> HTTPResponse | None:
        """The daemon hangs up on a stream far past its limit, but refuses that size if asked."""
        with suppress(UnavailableError), closing(self._connect()) as connection:
            response, is_wanted = self._ask(connection, method, target, replace(body, length=sent))
            if not is_wanted:
                with self._failures:
                    response.begin()
                if response.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                    return response
            response.close()
        return None

    def _send_head(
        self, connection: HTTPConnection, method: str, target: str, headers: Mapping[str, str]
    ) -> None:
        with self._failures:
            connection.putrequest(method, self._prefix + target)
            for name, value in {**self._headers, **headers}.items():
                connection.putheader(name, value)
            connection.endheaders()


def _credentials(header: str, url: SplitResult) -> dict[str, str]:
    if url.username is None:
        return {}
    pair = unquote(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {base64.b64encode(pair.encode()).decode()}"}


def _describe(body: Body) -> dict[str, str]:
    if body.length is None:
        return {"Content-Type": body.media_type, "Transfer-Encoding": "chunked"}
    return {"Content-Type": body.media_type, "Content-Length": str(body.length)}


def _chunks(blocks: Iterable[Block]) -> Iterator[bytes]:
    yield from (b"%x\r\n%b\r\n" % (len(block), bytes(block)) for block in blocks if block)
    yield b"0\r\n\r\n"


def _pieces(blocks: Iterable[Block]) -> Iterator[memoryview]:
    for block in blocks:
        for start in range(0, len(block), _COUNTED_BYTES):
            yield memoryview(block)[start : start + _COUNTED_BYTES]


def _send_body(connection: HTTPConnection, body: Body) -> int:
    """Returns how many bytes were offered."""
    offered = 0
    for block in _pieces(_chunks(body.blocks) if body.length is None else body.blocks):
        offered += len(block)
        try:
            connection.sock.sendall(block)
        except OSError:  # A server that stops reading may have said why, so its reply is read.
            break
        if body.on_sent:
            body.on_sent(offered)
    return offered
