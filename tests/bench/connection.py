"""A kept-alive connection for timed jobs. General clients take longer than a small job does."""

import json
import re
import select
import socket
from urllib.parse import urlsplit

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


def body_request(method, route, body):
    head = f"{method} {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


def job_request(fields):
    return body_request("POST", "/v1/jobs?wait=300", json.dumps(fields).encode())


def get_request(route):
    return f"GET {route} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


class Connection:
    def __init__(self, url):
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def close(self):
        self.socket.close()

    def is_stale(self):
        """Whether the daemon has closed it, as it does one that stays idle."""
        return bool(select.select([self.socket], [], [], 0)[0])

    def exchange(self, request):
        self.send(request)
        return self.receive()

    def forget(self, job_id):
        """Deletes a finished job, unless newer ones have already pushed it out."""
        self.send(f"DELETE /v1/jobs/{job_id} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        self.receive((204, 404))

    def send(self, request):
        self.socket.sendall(request)

    def receive(self, statuses=(200,)):
        """The body of the next answer, which must have one of these statuses."""
        data = self._more()
        while b"\r\n\r\n" not in data:
            data += self._more()
        head, _, body = data.partition(b"\r\n\r\n")
        status = int(head.split(maxsplit=2)[1])
        if length := CONTENT_LENGTH.search(head):
            body = self._at_least(body, int(length[1]))
        elif status != 204:
            body = self._join_chunks(body)
        assert status in statuses, body.decode()
        return body

    def _join_chunks(self, data):
        chunks = []
        while True:
            while b"\r\n" not in data:
                data += self._more()
            line, _, data = data.partition(b"\r\n")
            size = int(line, 16)
            data = self._at_least(data, size + 2)
            if size == 0:
                return b"".join(chunks)
            chunks.append(data[:size])
            data = data[size + 2 :]

    def _at_least(self, data, length):
        while len(data) < length:
            data += self._more()
        return data

    def _more(self):
        data = self.socket.recv(1 << 16)
        if not data:
            raise ConnectionError("the daemon closed the connection")
        return data
