"""A broken file is refused with its line, one past a limit names it, and nothing is left."""

import bz2
import gzip
import lzma
import socket
import time
from urllib.parse import urlsplit

import pytest
from harness import PATIENCE, Daemon, answer

from .loader import Loader
from .packing import as_tar, as_zip

REAL = "%%MatrixMarket matrix coordinate real general\n"
ARRAY = REAL.replace("coordinate", "array")
INTEGER = REAL.replace("real", "integer")
SKEW = INTEGER.replace("general", "skew-symmetric")

# The file, the line to blame, and what the refusal must say.
BROKEN = {
    "empty": ("", 1, "ends before"),
    "no sizes": (f"{REAL}% Soon\n", 2, "ends before"),
    "too few": (f"{REAL}2 2 2\n1 1 1\n", 2, "declares 2 entries, but the file has 1"),
    "too many": (f"{REAL}2 2 1\n1 1 1\n2 2 2\n", 2, "declares 1 entries, but the file has 2"),
    "a vast claim": (f"{REAL}2000000 2000000 {10**12}\n1 1 1\n", 2, "may be cut off"),
    "a vast array": (f"{ARRAY}1000000 1000000\n1\n", 2, "cut off"),
    "cut in a line": (f"{REAL}2 2 2\n1 1 1\n2 2", 4, "weight is missing"),
    "index 0": (f"{REAL}2 2 1\n0 1 1\n", 3, "counts from 1"),
    "index too large": (f"{REAL}2 3 1\n\n% Note\n3 1 1\n", 5, "from 1 to 2"),
    "index overflows": (f"{REAL}2 2 1\n1 {2**64 + 1} 1\n", 3, "second index"),
    "float overflows": (f"{REAL}2 2 1\n1 1 1e999\n", 3, "overflows"),
    "integer overflows": (f"{INTEGER}2 2 1\n1 1 {2**63}\n", 3, "overflows"),
    "mirror overflows": (f"{SKEW}2 2 1\n2 1 {-(2**63)}\n", 3, "negated"),
    "fraction for an integer": (f"{INTEGER}2 2 1\n1 1 0.5\n", 3, "does not fit int64"),
    "too few arcs": ("c Roads\np sp 2 2\na 1 2 3\n", 2, "may be cut off"),
    "arc out of range": ("p sp 2 1\r\na 1 3 3\r\n", 2, "from 1 to 2"),
    "KONECT cut off": ("% sym unweighted\n% 2 3 3\n1 2\n", 2, "format=edges"),
    "SNAP cut off": ("# Nodes: 3 Edges: 3\n1\t2\n", 1, "format=edges"),
    "no target": ("1 2\r2 3\r4", 3, "target is missing"),
    "no first source": (",2,5\n2,3,6\n3,1,7\n", 1, "source is missing"),
    "text for a weight": ("1,2,5\n2,3,n/a\n", 2, "not a number"),
    "after a quoted line break": ('from,to\n"a\nb",c\nd,\n', 4, "target is missing"),
    "open quote": ('from,to\na,b\n"c,d\ne,f\n', 3, "quote is not closed"),
    "JSON": ('{\n"edges": [[1, 2], [2, 3]]}', 1, "POST /v1/graphs"),
    "an error page": ("<!DOCTYPE html>\n<title>Not found</title>\n", 1, "web page"),
    "DOT": ("digraph G {\na -> b\n}\n", 1, "DOT"),
    "curl -F": ("--x\r\nContent-Disposition: form-data\r\n\r\n1 2\r\n--x--", 1, "curl -T"),
    "Latin-1": ("from,to\na,b\nb,josé\n".encode("latin-1"), 3, "`encoding`"),
    "UTF-16": ("1 2\n".encode("utf-16"), 1, "`encoding`"),
    "gzip with no end": (gzip.compress(b"1 2\n2 3\n")[:-4], 3, "cut off"),
    "gzip's checksum": (gzip.compress(b"1 2\n")[:-8] + bytes(8), 2, "damaged"),
}  # fmt: skip


@pytest.mark.parametrize(("data", "line", "words"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_names_its_line(loader, data, line, words):
    detail = loader.refusal(data, 400)
    assert detail.startswith(f"line {line}: ") and words in detail


def test_options_that_the_file_contradicts(loader):
    for data, options, words in [
        (f"1 2 {2**31}\n", {"type": "int32"}, "line 1: the weight"),
        ("1 2 1e39\n", {"type": "fp32"}, "line 1: the weight"),
        ("1 2\n2 x\n", {"id_type": "integer"}, "line 2: the id"),
        (b"1 2\n2 \x81\n", {"encoding": "windows-1252"}, "line 2: it is not windows-1252"),
        ("1 2\n", {"encoding": "runes"}, "`encoding`"),
        ("1 2\n", {"delimiter": "ab"}, "`delimiter`"),
        ("from,to\n1,2\n", {"weight": "cost"}, 'one of "from", "to"'),
        ("1 2\n", {"storage": "full"}, "`storage`"),
        (f"1 2 {2**62}\n" * 2, {"duplicates": "sum"}, "add up to more than int64"),
    ]:
        assert words in loader.refusal(data, 400, 422, **options)


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: as_zip({"g.txt": data}),
    "tar": lambda data: as_tar({"g.txt": data}),
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_packing_that_is_cut_off(loader, pack):
    data = pack("".join(f"{i} {i * i}\n" for i in range(3000)).encode())
    for tenths in (1, 4, 8):
        assert "cut off" in loader.refusal(data[: len(data) * tenths // 10], 400)


def test_limits_of_a_file(loader):
    assert loader(f"from,to\n{'x' * 4096},y\n").rows == ["x" * 4096, "y"]
    for data, words in [
        (f"from,to\n{'x' * 4097},y\n", "limit of 4096 bytes"),
        (f"1 2\n3 4{' ' * 2**20}\n", "line 2: it is longer than the limit of 1048576 bytes"),
        ("1 2 " * 2**20, "curl -d"),
        (f"{REAL}{2**31} 1 0\n", "limit of 2147483647"),
        (gzip.compress(as_zip({"inner.zip": as_zip({"g": "1 2\n"})})), "one archive"),
    ]:
        assert words in loader.refusal(data, 413)


def begin_upload(daemon, method, route, length, headers=""):
    address = urlsplit(daemon.url)
    connection = socket.create_connection((address.hostname, address.port), PATIENCE)
    head = f"{method} {route} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {length}\r\n"
    connection.sendall(f"{head}{headers}\r\n".encode())
    return connection


def host_bytes(daemon):
    return answer(daemon.http.get("/v1/devices"), 200)["host"]["used"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def small():
    limits = ["--max-upload", "16M", "--max-unpacked", "20M", "--host-memory", "32M"]
    with Daemon(*limits, "--threads", 2) as daemon:
        yield daemon


def test_a_size_past_the_limit_is_refused_before_the_body(small):
    for method, route, size in [("PUT", "/v1/graphs/g", 2**24), ("POST", "/v1/graphs", 2**26)]:
        with begin_upload(small, method, route, size + 1, "Expect: 100-continue\r\n") as connection:
            assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_limits_of_the_daemon(small):
    loader, idle = Loader(small, "g"), host_bytes(small)
    remarks = b"1 2\n" + (b"#" * 1023 + b"\n") * 21 * 1024
    assert "--max-upload" in loader.refusal(remarks, 413)
    assert "--max-unpacked" in loader.refusal(gzip.compress(remarks, 1), 413)
    assert "memory" in loader.refusal(b"1 2\n" * (4 << 20), 507)
    assert host_bytes(small) == idle


def test_a_failed_upload_replaces_nothing_and_holds_up_nothing(small):
    loader = Loader(small, "kept")
    before, idle = loader("1 2\n"), host_bytes(small)
    route = f"{loader.route}?replace=true"
    answer(small.http.put(route, content="3 4\n5\n"), 400)

    body = b"1000000 2000000\n" * 400_000
    with begin_upload(small, "PUT", route, len(body) + 1) as connection:
        connection.sendall(body)
        wait_until(lambda: host_bytes(small) > idle + 2**20)  # It is parsed as it arrives.
        assert loader.read() == before
    wait_until(lambda: host_bytes(small) < idle + 2**16)
    assert loader.read() == before and loader.read().description["version"] == 1
