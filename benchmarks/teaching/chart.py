"""Draws the README's chart from the stored results of `recorded_llm`. Needs matplotlib."""

import json

import matplotlib.pyplot as plt

from benchmarks.results import ROOT, STORED


def main():
    *rows, teacher = json.loads((STORED / "llm_curve.json").read_text())["rows"]
    plt.rcParams |= {"svg.hashsalt": "sortal", "svg.fonttype": "none", "font.size": 11}
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    shares = [row["% of rows asked"] for row in rows]
    axes.axhline(teacher["chosen rows"], color="#555", linestyle=":", label="The LLM, on every row")
    for key, label, colour in [
        ("chosen rows", "Sortal, choosing the rows", "#1f5fbf"),
        ("random rows", "Sortal, taught random rows", "#c7771a"),
    ]:
        axes.plot(shares, [row[key] for row in rows], "o-", color=colour, label=label)
    axes.set(xlabel="Rows that the LLM is asked about (%)", ylabel="Accuracy (%)")
    axes.set_title("Banking77: 8,080 texts, 77 intents, no true labels", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(ROOT / "docs" / "teacher.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
