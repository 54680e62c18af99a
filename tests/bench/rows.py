"""What the benchmark records: one row for each measurement."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field


class NotRun(Exception):
    """A row needs something that this machine lacks."""


@dataclass
class Row:
    samples: list
    checked: str  # What the answer was compared with.
    unit: str = "ms"
    peers: dict = field(default_factory=dict)  # Each one's figure, in the same unit.
    wall_ms: float | None = None  # The median that the client saw.
    cold_ms: dict = field(default_factory=dict)  # What was paid once: load, prefetch and plan.
    details: dict = field(default_factory=dict)

    @property
    def median(self):
        return statistics.median(self.samples)


@dataclass
class Case:
    name: str  # SECTION/REST
    measure: Callable[[], Row]
    # One of {"at_most": figure}, {"at_least": figure} and {"peer": name, "speedup": factor}.
    target: dict | None = None


def speedup(peer, factor):
    return {"peer": peer, "speedup": factor}


def meets_target(row):
    """Of a recorded row: True, False, or None if there is nothing to judge it by."""
    target = row.get("target")
    if not target or "median" not in row:
        return None
    if "at_most" in target:
        return row["median"] <= target["at_most"]
    if "at_least" in target:
        return row["median"] >= target["at_least"]
    peer = row["peers"].get(target["peer"])
    return None if peer is None else peer >= row["median"] * target["speedup"]


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 999.5 else f"{float(f'{value:.3g}'):g}"


def describe_peers(row):
    return "; ".join(
        f"{name} {figure(time)} ({figure(time / row['median'])}x)"
        for name, time in row["peers"].items()
    )


def describe_target(row):
    target = row.get("target")
    if not target:
        return ""
    if "peer" in target:
        goal = f"{figure(target['speedup'])}x {target['peer']}"
    else:
        ((bound, value),) = target.items()
        goal = f"{bound.replace('_', ' ')} {figure(value)}"
    return goal + {True: ": met", False: ": **missed**", None: ""}[meets_target(row)]
