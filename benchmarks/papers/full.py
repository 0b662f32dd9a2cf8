"""One setting on all the rows of CLARET's ten sets, beside the best of the paper's three rows."""

from benchmarks import sets
from benchmarks.papers.figures import CLARET, CLARET_SETS
from benchmarks.results import publish


def main():
    folder, table = sets.data_folder(__doc__), []
    for at, name in enumerate(CLARET_SETS):
        data = sets.load(folder, name, rows=None)
        ours = data.score_of(data.estimator(teacher="none").fit(data.texts))
        best = max(row[at] for row in CLARET.values())
        row = {"set": name, "rows": len(data.texts), "metric": data.metric_name}
        table.append({**row, "Sortal": ours, "the paper's best": best, "lead": ours - best})
    publish("full", table)


if __name__ == "__main__":
    main()
