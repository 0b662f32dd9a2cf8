"""What the default teacher costs, as whole commands. Needs `train`, and an idle machine."""

import json
import sys

from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder, write_texts
from benchmarks.results import publish

PASSING_ROWS, FAILING_ROWS, ENTAILMENT_ROWS = 4000, 20_000, 30


def classify(data, texts, scratch, *flags):
    """The command's cost, and how many rows the judge decided."""
    source, out = write_texts(scratch / "rows.jsonl", texts), scratch / "out.jsonl"
    labels = [f"--label={name}" for name in data.names]
    cost = measure(
        *SORTAL, "classify", source, *labels, "--no-cache", "--explain", "-o", out, *flags
    )
    deciders = [json.loads(line)["decided_by"] for line in out.read_text().splitlines()]
    return cost, deciders.count("teacher")


def row(run, rows, cost, judged, comparison):
    return {
        "run": run,
        "rows": rows,
        "judged": judged,
        "seconds": cost.seconds,
        "peak MB": round(cost.megabytes),
        "comparison": comparison,
    }


def main():
    folder = sets.data_folder(__doc__)
    passing, failing = (
        sets.load(folder, "sst2", PASSING_ROWS, split="train"),
        sets.load(folder, "sms_spam", None),
    )
    distinct = [f"{failing.texts[at % len(failing.texts)]} {at}" for at in range(FAILING_ROWS)]
    with scratch_folder() as scratch:
        classify(failing, failing.texts[:3], scratch, "--teacher=local")  # builds the graphs
        alone, _ = classify(passing, passing.texts, scratch, "--teacher=none")
        checked, probed = classify(passing, passing.texts, scratch)
        taught, judged = classify(failing, distinct, scratch)
        few = write_texts(scratch / "few.jsonl", distinct[:ENTAILMENT_ROWS])
        peer = [sys.executable, "-m", "benchmarks.speed.peers", "entailment"]
        bart = float(measure(*peer, few, scratch / "out.jsonl", *failing.names).output)
    longer = f"{checked.seconds / alone.seconds:.2f}x the time of `--teacher none`"
    times = FAILING_ROWS / taught.seconds / (ENTAILMENT_ROWS / bart)
    lead = f"{times:.0f}x the bart pipeline's rate"
    table = [
        row("sst2, where the names pass", PASSING_ROWS, checked, probed, longer),
        row("sms_spam, where they fail", FAILING_ROWS, taught, judged, lead),
    ]
    publish("judge_cost", table)


if __name__ == "__main__":
    main()
