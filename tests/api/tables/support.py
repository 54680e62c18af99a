"""Loading a table under a test's own name, and reading back what was loaded."""

import csv
import io

from harness import answer


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


class Table:
    def __init__(self, daemon, name):
        self.http, self.name, self.route = daemon.http, name, f"/v1/tables/{name}"

    def load(self, data, **options):
        """Returns the description."""
        self.http.delete(self.route)
        return answer(self.http.put(self.route, content=data, params=options), 201)

    def append(self, data, headers=None, **options):
        return self.http.post(f"{self.route}/rows", content=data, params=options, headers=headers)

    def export(self, format, **options):
        response = self.http.get(f"{self.route}/rows", params={"format": format, **options})
        assert response.status_code == 200, response.text
        return response

    def rows(self, **options):
        return self.export("json", **options).json()["rows"]

    def columns(self):
        """Each column's type and values, by its name."""
        page = self.export("json").json()
        return {
            column["name"]: (column["type"], [row[place] for row in page["rows"]])
            for place, column in enumerate(page["columns"])
        }

    def read(self, data, **options):
        self.load(data, **options)
        return self.columns()

    def refusal(self, data, status, **options):
        """The `detail` of an upload that must be refused, and must leave no table."""
        route = f"{self.route}-refused"
        problem = answer(self.http.put(route, content=data, params=options), status)
        assert self.http.get(route).status_code == 404
        return problem["detail"]
