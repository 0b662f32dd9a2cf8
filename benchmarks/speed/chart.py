"""Draws the README's chart from the stored results of `frontier`. Needs matplotlib."""

import json

from benchmarks.results import ROOT, STORED


def draw():
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.hashsalt": "sortal", "font.size": 10})
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(7.5, 3.8), layout="constrained")
    for row in json.loads((STORED / "frontier.json").read_text())["rows"]:
        colour = "#1f6f66" if row["system"].startswith("Sortal") else "#6b7280"
        x, y = row["texts a second"], row["mean"]
        axes.errorbar(x, y, row["±"], fmt="o", color=colour, capsize=3, linewidth=1)
        is_exact = row["system"].endswith("exact")  # its neighbour's name is on the right
        axes.annotate(
            row["system"],
            (x, y),
            (-8 if is_exact else 8, -3),
            textcoords="offset points",
            ha="right" if is_exact else "left",
            color=colour,
        )
    axes.set(xscale="log", xlabel="Texts a second, on two CPU cores", ylabel="Mean accuracy, %")
    axes.set_xlim(right=axes.get_xlim()[1] * 8)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    figure.savefig(ROOT / "docs" / "frontier.svg", metadata={"Date": None})
    return figure


if __name__ == "__main__":
    draw()
