"""Writes docs/performance.md's tables and chart, and the README's, from the benchmark's JSON.

Where several files hold a row, the last one that ran it counts.
"""

import argparse
import json
import re
from pathlib import Path

from tests.api.harness import ROOT

from .chart import draw_chart
from .rows import describe_peers, describe_target, figure, meets_target

BLOCK = re.compile(r"(<!-- bench:([\w-]+) -->\n).*?(<!-- /bench -->)", re.DOTALL)
NOTHING = "Not measured yet."
HEADLINES = {
    "spmv/kron22/fp32": "SpMV, fp32",
    "spmv/kron22/unweighted": "SpMV, unweighted",
    "mxm/triangles/kron22": "Triangles, as a masked product",
    "algorithms/pagerank/kron22": "PageRank, 20 iterations",
    "algorithms/bfs/kron22": "Breadth-first search",
    "files/load/kron22": "Loading it from a Matrix Market file",
}


def merge(paths):
    rows = {}
    for path in paths:
        for name, row in json.loads(path.read_text()).items():
            if "not_run" not in row or name not in rows:
                rows[name] = row
    return rows


def table(records):
    """Markdown for dicts with the same keys. A column that is empty throughout is left out."""
    headings = [heading for heading in records[0] if any(record[heading] for record in records)]
    lines = [headings, ["---"] * len(headings)]
    lines += [[record[heading] for heading in headings] for record in records]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cells(name, row):
    cold = row["cold_ms"]
    chose = row["details"].get("chose")
    return {
        "Work": name,
        "Median": f"{figure(row['median'])} {row['unit']}" + (f", on the {chose}" if chose else ""),
        "Spread": f"{figure(row['low'])} to {figure(row['high'])}" if row["runs"] > 1 else "",
        "Client": figure(row["wall_ms"]) if row["wall_ms"] else "",
        "Peers (speed-up)": describe_peers(row),
        "Target": describe_target(row),
        "Load / prefetch / plan": " / ".join(figure(ms) if ms else "-" for ms in cold.values()),
    }


def section(rows, prefix):
    rows = {name.partition("/")[2]: row for name, row in rows.items() if name.startswith(prefix)}
    measured = {name: row for name, row in rows.items() if "median" in row}
    parts = [table([cells(*item) for item in measured.items()])] if measured else []
    if references := sorted({row["checked"] for row in measured.values()} - {""}):
        parts.append(f"Answers were checked against: {'; '.join(references)}.")
    for name, row in rows.items():
        if "not_run" in row:
            parts.append(f"`{name}` was not run: {row['not_run']}.")
        elif "error" in row:
            parts.append(f"`{name}` **failed**: `{' '.join(row['error'].split())[:160]}`")
    return "\n\n".join(parts) or NOTHING


def overview(rows):
    machines = {}
    for name, row in rows.items():
        machines.setdefault(row["machine"], {})[name.partition("/")[0]] = None
    lines = [
        f"Measured on {machine}" + (f" ({', '.join(names)})." if len(machines) > 1 else ".")
        for machine, names in machines.items()
    ]
    verdicts = [meets_target(row) for row in rows.values()]
    if judged := len(verdicts) - verdicts.count(None):
        lines.append(f"{verdicts.count(True)} of the {judged} rows with a target meet it.")
    return "\n\n".join(lines)


def headline(rows):
    """None unless the run had all of these rows, which need a GPU and the full size."""
    if not all("median" in rows.get(name, {}) for name in HEADLINES):
        return None
    return table(
        [
            {
                "Work": work,
                "Time": f"{figure(rows[name]['median'])} {rows[name]['unit']}",
                "Peer, in ms (speed-up)": describe_peers(rows[name]),
            }
            for name, work in HEADLINES.items()
        ]
    )


def fill(page, content_for):
    page.write_text(BLOCK.sub(lambda m: f"{m[1]}{content_for(m[2])}\n{m[3]}", page.read_text()))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "performance.md")
    parser.add_argument("--readme", type=Path, default=ROOT / "README.md")
    options = parser.parse_args()

    rows = merge(options.files)
    chart = options.page.with_suffix(".svg")
    blocks = {
        "overview": overview(rows),
        "chart": f"![Speed-ups and the scheduler]({chart.name})" if draw_chart(rows, chart) else "",
    }
    fill(options.page, lambda name: blocks[name] if name in blocks else section(rows, f"{name}/"))
    if summary := headline(rows):
        fill(options.readme, lambda _: summary)
    lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    options.page.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
