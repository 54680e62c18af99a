import pytest

from .support import entries_of, frame_of, load_table


class Projector:
    """One table, and jobs on it."""

    def __init__(self, daemon, name, device):
        self.daemon, self.name, self.device = daemon, name, device

    def load(self, cuts=(), **columns):
        return load_table(self.daemon, self.name, frame_of(**columns), cuts)

    def job(self, **fields):
        fields = {"table": self.name, "device": self.device, "limit": 10**5} | fields
        return self.daemon.job(op="project", **fields)

    def entries(self, **fields):
        return entries_of(self.job(**fields)["result"])

    def chosen(self, where, **fields):
        """The values of the column `n` in the rows that pass."""
        return sorted(map(int, self.entries(id="n", where=where, **fields)))


@pytest.fixture
def table(daemon, backend, name):
    yield Projector(daemon, name, backend)
    daemon.http.delete(f"/v1/tables/{name}")
