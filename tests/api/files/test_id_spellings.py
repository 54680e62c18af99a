"""Ids at the limits of UTF-8 and of int64."""

import io

import numpy as np
import pytest

# The first and last character of each width, and those beside the surrogates.
LIMITS = ["a\u0080", "a\u07ff", "a\u0800", "a\ud7ff", "a\ue000", "a\U00010000", "a\U0010ffff"]

MALFORMED = {
    "overlong": b"\xc0\xaf",
    "overlong in three bytes": b"\xe0\x9f\xbf",
    "a surrogate": b"\xed\xa0\x80",
    "beyond Unicode": b"\xf4\x90\x80\x80",
    "cut short": b"\xe2\x82",
    "a continuation alone": b"\x80",
}


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def records(ids):
    return np.array([(text, "z") for text in ids], [("source", "<U2"), ("target", "<U2")])


def test_every_width_of_character_is_an_id(loader):
    text = "source,target\n" + "".join(f"{text},z\n" for text in LIMITS)
    assert loader(text.encode(), bipartite=False).rows == [*LIMITS, "z"]
    assert loader(saved(records(LIMITS)), bipartite=False).rows == [*LIMITS, "z"]


@pytest.mark.parametrize("bad", MALFORMED.values(), ids=MALFORMED)
def test_malformed_utf8_is_refused_and_shown_as_replacements(loader, bad):
    assert "not UTF-8" in loader.refusal(b"source,target\na,b\nb,c" + bad + b"\n", 400)
    detail = loader.refusal(b"source,target,weight\n1,2,3\n2,3,c" + bad + b"\n", 400)
    assert "c" + "\ufffd" * len(bad) in detail


@pytest.mark.parametrize("point", [0xD800, 0xDFFF, 0x110000, 0xFFFFFFFF])
def test_utf32_that_is_no_character_is_refused(loader, point):
    array = records(["ab"])
    array.view("<u4")[1] = point
    assert "not UTF-8" in loader.refusal(saved(array), 400)


@pytest.mark.parametrize(
    ("spelling", "is_integer"),
    [
        ("0", True),
        (str(2**63 - 1), True),
        (str(-(2**63)), True),
        (str(2**63), False),
        (str(-(2**63) - 1), False),
        ("-0", False),
        ("-01", False),
        ("+1", False),
        ("-", False),
    ],
)
def test_an_integer_id_has_one_spelling(loader, spelling, is_integer):
    description = loader.daemon.create(loader.name, edges=[[spelling, "5"]])
    assert description["id_type"] == ("integer" if is_integer else "text")
    assert {str(vertex) for vertex in loader.read().rows} == {spelling, "5"}
