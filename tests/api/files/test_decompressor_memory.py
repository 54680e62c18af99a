"""A decompressor's window counts against the host's budget, as far as it is filled."""

import bz2
import gzip
import lzma
import struct
import tarfile
import zlib

import pytest
from harness import Daemon, answer

from .loader import Loader

ROWS = b"1 2\n2 3\n"
REMARKS = (b"#" * 1023 + b"\n") * 1024
BUDGET_MIB = 24


def xz(data, window_bits):
    """Declares a dictionary that the compressor was spared."""
    packed = bytearray(lzma.compress(data, preset=0))
    packed[16] = (window_bits - 12) * 2
    packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
    return bytes(packed)


def zstd(data, window_bits):
    frame = [b"\x28\xb5\x2f\xfd\x00", bytes([window_bits - 10 << 3])]
    for start in range(0, len(data), 2**17):
        block = data[start : start + 2**17]
        frame += [(len(block) << 3 | (start + 2**17 >= len(data))).to_bytes(3, "little"), block]
    return b"".join(frame)


def zipped(method, packed, data):
    sizes = zlib.crc32(data), len(packed), len(data)
    header = struct.pack("<4sHHHI3IHH", b"PK\3\4", 63, 0, method, 0, *sizes, 1, 0)
    return header + b"g" + packed + b"PK\5\6" + bytes(18)


def zipped_lzma(data, window_bits):
    packed = lzma.compress(data, lzma.FORMAT_ALONE, preset=0)
    header = b"\x09\x14\x05\x00" + packed[:1] + struct.pack("<I", 2**window_bits)
    return zipped(14, header + packed[13:], data)


PACKERS = {
    "xz": ("xz", xz),
    "a later xz stream": ("xz", lambda data, bits: xz(b"#\n", 18) + xz(data, bits)),
    "zstd": ("zstd", zstd),
    "a later zstd frame": ("zstd", lambda data, bits: zstd(b"#\n", 18) + zstd(data, bits)),
    "LZMA in a zip": ("LZMA", zipped_lzma),
}


@pytest.fixture(scope="module")
def loader():
    with Daemon("--host-memory", f"{BUDGET_MIB}M", "--threads", 1) as daemon:
        yield Loader(daemon, "g")


@pytest.fixture(scope="module")
def long_file():
    return ROWS + REMARKS * BUDGET_MIB


def used(loader):
    return answer(loader.daemon.http.get("/v1/devices"), 200)["host"]["used"]


@pytest.mark.parametrize(("method", "pack"), PACKERS.values(), ids=PACKERS)
def test_a_window_costs_what_is_filled(loader, long_file, method, pack):
    assert len(loader(pack(ROWS, 27)).entries) == 2
    assert len(loader(pack(long_file, 20)).entries) == 2
    idle = used(loader)
    assert f"the {method} decompressor's memory" in loader.refusal(pack(long_file, 27), 507)
    assert used(loader) <= idle


@pytest.mark.parametrize(("method", "number", "pack"), [("xz", 95, xz), ("zstd", 93, zstd)])
def test_other_windows_in_a_zip(loader, long_file, method, number, pack):
    data = zipped(number, pack(long_file, 27), long_file)
    assert f"the {method} decompressor's memory" in loader.refusal(data, 507)


def test_a_ppmd_model_in_a_zip(loader):
    assert "PPMd decompressor's memory" in loader.refusal(zipped(98, b"\xff" * 99, ROWS), 507)


@pytest.mark.parametrize("pack", [bz2.compress, lambda data: xz(data, 18)], ids=["bzip2", "xz"])
def test_each_layer_counts(loader, pack):
    data = pack(pack(pack(pack(ROWS))))
    assert len(Loader(loader.daemon, "layers")(pack(pack(ROWS))).entries) == 2
    assert "limit of 4 layers" in loader.refusal(pack(data), 413)


def test_a_long_header_in_an_archive(loader, daemon, name):
    member = tarfile.TarInfo("g")
    member.pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
    sparse_map = b"1000000\n" + b"0\n0\n" * 1_000_000
    member.size = len(sparse_map)
    data = gzip.compress(member.tobuf() + sparse_map + bytes(2048), 1)
    assert "archive decompressor's memory" in loader.refusal(data, 507)
    assert "header in the archive is longer" in Loader(daemon, name).refusal(data, 413)
