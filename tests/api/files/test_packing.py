"""The faults and limits of packed files."""

import bz2
import io
import zipfile

import pytest

from .packing import as_tar, as_zip

ROWS = b"1 2\n2 3\n"


@pytest.mark.parametrize("kept", [1, 3, 9])
def test_a_later_bzip2_stream_that_is_cut_in_its_header(loader, kept):
    first, second = bz2.compress(ROWS), bz2.compress(b"3 4\n")
    assert (
        len(loader(first + second).entries) == len(loader(first + second + bytes(99)).entries) == 3
    )
    assert "cut off" in loader.refusal(first + second[:kept], 400)


def test_a_tar_that_is_cut_between_its_members(loader):
    data = as_tar({"g.e": ROWS, "g.v": b"1\n2\n3\n9\n"})
    assert loader(data).rows == [1, 2, 3, 9]
    assert "cut off" in loader.refusal(data[:1024], 400)


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_names_beyond_ascii(loader, pack):
    members = {"données/README": b"Lisez-moi", "données/arêtes.txt": ROWS}
    assert loader(pack(members)).load["member"] == "données/arêtes.txt"
    two = pack(members | {"données/été.txt": b"8 9\n"})
    assert loader(two, member="été.txt").entries == {(8, 9): True}


def test_a_long_zstd_window_names_the_limit(loader):
    def frame(window_bits):
        block = (len(ROWS) << 3 | 1).to_bytes(3, "little") + ROWS
        return b"\x28\xb5\x2f\xfd\x00" + bytes([window_bits - 10 << 3]) + block

    assert len(loader(frame(27)).entries) == 2
    assert "limit of 128 MiB" in loader.refusal(frame(31), 413)


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zipped(file, method):
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("g.txt", ROWS)
    return file.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_of_another_method_is_read_or_named(loader, method):
    assert len(loader(zipped(io.BytesIO(), method)).entries) == 2
    reply = loader.daemon.http.put(loader.route + "?replace=true", content=zipped(Pipe(), method))
    if reply.is_success:  # As with a newer libarchive.
        assert reply.json()["entries"] == 2
    else:
        assert "read only if it is deflated or stored" in reply.json()["detail"]


def test_a_zip_that_cannot_be_read_is_not_called_damaged(loader):
    data = as_zip({"g.txt": ROWS})
    assert "is encrypted" in loader.refusal(data[:6] + b"\x01" + data[7:], 422)
    assert "method is not read" in loader.refusal(data[:8] + b"\x09" + data[9:], 422)
