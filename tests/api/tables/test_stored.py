"""A stored table of format version 2, with an append in its log. Later releases must open it."""

import shutil

from harness import ROOT, Daemon

from .support import Table


def test_it_opens_whole(tmp_path):
    (tmp_path / "tables").mkdir()
    shutil.copy(ROOT / "tests/data/version-2/tables/each-kind.snapshot", tmp_path / "tables")
    with Daemon("--data-dir", tmp_path) as daemon:
        assert Table(daemon, "each-kind").columns() == {
            "who": ("text", ["josé", None, "ann"]),
            "n": ("int16", [-7, 8, None]),
            "x": ("fp64", [0.1, 2, 3]),
            "ok": ("bool", [True, None, False]),
            "at": ("timestamp", ["2024-03-01T11:00:00Z", None, "1969-12-31T00:00:00Z"]),
        }
