"""The chart: SpMV against cuSPARSE, and `auto` against the other ways to choose a device."""

import matplotlib as mpl
from matplotlib.figure import Figure

from .rows import meets_target

BLUE, ORANGE, GREY = "#1f6fb2", "#d9822b", "#888888"
SWEEPS = [f"{op}/{state}" for op in ("spmv", "mxm") for state in ("warm", "cold")]


def under(rows, prefix):
    return {
        name.removeprefix(prefix): row
        for name, row in rows.items()
        if name.startswith(prefix) and "median" in row
    }


def draw_speedups(axes, rows):
    speedups = [row["peers"]["cuSPARSE"] / row["median"] for row in rows.values()]
    colours = [ORANGE if meets_target(row) is False else BLUE for row in rows.values()]
    axes.bar_label(
        axes.barh(list(rows), speedups, color=colours),
        fmt="%.2fx",
        label_type="center",
        color="white",
    )
    targets = {name: row["target"]["speedup"] for name, row in rows.items() if row["target"]}
    axes.scatter(list(targets.values()), list(targets), marker="|", s=150, color="black")
    axes.axvline(1, color=GREY, linestyle=":")
    axes.invert_yaxis()
    axes.set_title("SpMV: speed-up over cuSPARSE (the ticks are targets; orange misses its own)")


def draw_sweep(axes, title, rows):
    rows = sorted(rows.values(), key=lambda row: row["details"]["entries"])
    entries = [row["details"]["entries"] for row in rows]
    for peer, colour, style in [
        ("cpu", GREY, ":"),
        ("gpu", GREY, "--"),
        ("fixed rule", ORANGE, "-"),
    ]:
        axes.loglog(entries, [row["peers"][peer] for row in rows], style, color=colour, label=peer)
    axes.loglog(entries, [row["median"] for row in rows], "o-", color=BLUE, label="auto")
    axes.set(title=title.replace("/", ", "), xlabel="entries", ylabel="ms")
    axes.legend(frameon=False)


def draw_chart(rows, path):
    """Returns whether there was anything to draw."""
    spmv = under(rows, "spmv/") | under(rows, "wide/")
    spmv = {name: row for name, row in spmv.items() if "cuSPARSE" in row["peers"]}
    sweeps = {sweep: under(rows, f"scheduler/{sweep}/") for sweep in SWEEPS}
    layout = [["spmv", "spmv"]] * 3 if spmv else []
    layout += [SWEEPS[:2], SWEEPS[2:]] if any(sweeps.values()) else []
    if not layout:
        return False

    figure = Figure(figsize=(10, 3.6 * len(layout)), layout="constrained")
    panels = figure.subplot_mosaic(layout)
    if spmv:
        draw_speedups(panels["spmv"], spmv)
    for title, sweep in sweeps.items():
        if sweep:
            draw_sweep(panels[title], title, sweep)
    # The same run must give the same bytes.
    with mpl.rc_context({"svg.hashsalt": "sparsed", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
