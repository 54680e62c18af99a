"""Does to a log's tail what a power failure may, which kill -9 seldom does."""

import struct

OPENING_BYTES, HEADING_BYTES, CHECKSUM_BYTES, CHANGE_SECTION_BYTES = 16, 36, 4, 88


def end_of_contents(data):
    at, name = OPENING_BYTES, b""
    while name.rstrip(b"\0") != b"end":
        name, size = struct.unpack_from("<16s8xQ", data, at)
        at += HEADING_BYTES + size + CHECKSUM_BYTES
    return at


def last_record(data):
    """Its start and its version, or None if there is none. Also where the whole records end."""
    last, at = None, end_of_contents(data)
    while at + CHANGE_SECTION_BYTES <= len(data):
        version, removed, added = struct.unpack_from("<q24xQQ", data, at + HEADING_BYTES)
        end = at + CHANGE_SECTION_BYTES + removed + added
        if end > len(data):
            break
        last, at = (at, version), end
    return last, at


def torn(record, rng):
    """It is cut short, or some of it never reached the disk."""
    cut = rng.randrange(1, len(record) - CHECKSUM_BYTES)
    begin = rng.choice([0, cut])
    lost = min(512, len(record) - begin)
    holed = record[:begin] + rng.choice([bytes, rng.randbytes])(lost) + record[begin + lost :]
    return holed if holed != record and rng.random() < 0.5 else record[:cut]


def tear_tail(path, acknowledged_version, rng):
    """Tears nothing that was acknowledged. Returns what became of the file."""
    data = path.read_bytes()
    last, end = last_record(data)
    if end < len(data):
        return "torn by the kill"
    if not last or rng.random() < 0.5:
        return "left whole"
    start, version = last
    is_acknowledged = version <= acknowledged_version
    path.write_bytes((data if is_acknowledged else data[:start]) + torn(data[start:], rng))
    return "given a torn tail" if is_acknowledged else "unanswered record torn"
