"""Loading a file under a test's own name, and reading back what was loaded."""

from dataclasses import dataclass, field

from harness import answer


@dataclass
class Graph:
    """Two are equal if they have the same vertices, entries, type and direction."""

    rows: list
    cols: list
    entries: dict
    type: str
    directed: bool
    description: dict = field(compare=False, repr=False)

    @property
    def load(self):
        return self.description["load"]

    @property
    def warnings(self):
        return " | ".join(self.load["warnings"])


def read_graph(daemon, name):
    def get(route, **params):
        return answer(daemon.http.get(f"/v1/graphs/{name}{route}", params=params), 200)

    description, listed = get(""), get("/entries")
    pairs = zip(listed["rows"], listed["cols"], strict=True)
    entries = dict(zip(pairs, listed["values"], strict=True))
    assert len(entries) == description["entries"]
    rows, cols = (get("/vertices", side=side)["ids"] for side in ("rows", "cols"))
    return Graph(rows, cols, entries, description["type"], description["directed"], description)


class Loader:
    def __init__(self, daemon, name):
        self.daemon, self.name, self.route = daemon, name, f"/v1/graphs/{name}"

    def __call__(self, data, **options):
        self.describe(data, **options)
        return self.read()

    def describe(self, data, **options):
        self.daemon.http.delete(self.route)  # A file with no edges would not replace it.
        return self.daemon.load(self.name, data, **options)

    def read(self):
        return read_graph(self.daemon, self.name)

    def export(self, format, route="entries", **options):
        response = self.daemon.http.get(
            f"{self.route}/{route}", params={"format": format, **options}
        )
        assert response.status_code == 200, response.text
        return response.content

    def refusal(self, data, *statuses, **options):
        """The `detail` of an upload that must be refused, and must leave no graph."""
        route = f"{self.route}-refused"
        problem = answer(self.daemon.http.put(route, content=data, params=options), *statuses)
        assert self.daemon.http.get(route).status_code == 404
        return problem["detail"]
