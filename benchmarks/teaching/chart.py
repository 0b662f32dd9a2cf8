"""Draws the charts of teaching and of finding from the stored results. Needs matplotlib."""

import json

import matplotlib.pyplot as plt

from benchmarks.results import ROOT, STORED
from benchmarks.teaching.recorded_sets import BUDGETS

BLUE = "#1f5fbf"
ORANGE = "#c7771a"
GREY = "#555"


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())["rows"]


def save(figure, name):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / name, metadata={"Date": None})


def teaching_curves():
    """For each set: its title, the shares of rows asked, the scores at those, and the LLM's own."""
    for row in stored("llm_sets"):
        shares = [100 * budget / row["rows"] for budget in (0, *BUDGETS)]
        scores = [row["no calls"], *(row[f"{budget} calls"] for budget in BUDGETS)]
        yield f"{row['set']} ({row['metric']})", shares, scores, row["the LLM"]
    *rows, teacher = stored("llm_curve")
    shares, scores = ([row[key] for row in rows] for key in ("% of rows asked", "chosen rows"))
    yield "banking77 (accuracy)", shares, scores, teacher["chosen rows"]


def draw_teaching():
    figure, grid = plt.subplots(2, 3, figsize=(9, 5.2), layout="constrained", sharey=True)
    for axes, (title, shares, scores, llm) in zip(grid.flat, teaching_curves(), strict=True):
        axes.axhline(llm, color=GREY, linestyle=":", label="The LLM, on every row")
        axes.plot(shares, scores, "o-", color=BLUE, label="Sortal")
        axes.set_title(title, loc="left", fontsize=10)
    figure.supxlabel("Rows that the LLM is asked about (%)", fontsize=11)
    figure.supylabel("Score", fontsize=11)
    grid.flat[-1].legend(frameon=False, loc="lower right", fontsize=9)
    save(figure, "teacher.svg")


def draw_finding():
    rows = stored("find_curve")
    asked, *ways = rows[0]
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for way, colour in zip(ways, (BLUE, ORANGE, GREY), strict=True):
        counts, recalls = ([row[key] for row in rows] for key in (asked, way))
        axes.plot(counts, recalls, color=colour, label=way.strip("`"))
    axes.set(xlabel="Rows asked about, of about 2,000", ylabel="Matches among them (% of all)")
    axes.legend(frameon=False)
    save(figure, "finding.svg")


def main():
    plt.rcParams |= {"svg.hashsalt": "sortal", "svg.fonttype": "none", "font.size": 11}
    draw_teaching()
    draw_finding()


if __name__ == "__main__":
    main()
