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
from .summary import against_cusparse, on_one_graph

BLOCK = re.compile(r"(<!-- bench:([\w-]+) -->\n).*?(<!-- /bench -->)", re.DOTALL)
NOTHING = "Not measured yet."
SWEEP = re.compile(r"scheduler/\w+/(cold|warm)/")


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
        machines.setdefault(row["machine"], []).append(name)
    usual, *others = sorted(machines, key=lambda machine: -len(machines[machine]))
    lines = [f"Measured on {usual}."]
    for machine in others:
        sections = dict.fromkeys(f"`{name.partition('/')[0]}`" for name in machines[machine])
        lines.append(f"Rows of {', '.join(sections)} ran on {machine}.")
    verdicts = [meets_target(row) for row in rows.values()]
    if judged := len(verdicts) - verdicts.count(None):
        lines.append(f"{verdicts.count(True)} of the {judged} rows with a target meet it.")
    return "\n\n".join(lines)


def fold_sweeps(rows):
    """The chart has the scheduler's sweeps. Of those that ran, only the worst row is left."""
    sweeps = [name for name, row in rows.items() if SWEEP.match(name) and "median" in row]
    sweeps.sort(key=lambda name: rows[name]["peers"]["allowance"] / rows[name]["median"])
    return {name: row for name, row in rows.items() if name not in sweeps[1:]}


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
    means = against_cusparse(rows, with_targets=True)
    blocks["means"] = table(means) if means else NOTHING
    shown = fold_sweeps(rows)
    fill(options.page, lambda name: blocks[name] if name in blocks else section(shown, f"{name}/"))
    if means and (times := on_one_graph(rows)):
        headline = f"{table(against_cusparse(rows, with_targets=False))}\n\n{table(times)}"
        fill(options.readme, lambda _: headline)
    lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    options.page.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
