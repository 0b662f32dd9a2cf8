"""A model of the first release, run by that release and by this one. Needs an idle machine."""

import json
import subprocess

from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder, write_texts
from benchmarks.results import ROOT, publish

RELEASE, ROWS, REPEATS = "3c64291", 600, 4


def row(data, scratch):
    source, model = write_texts(scratch / "rows.jsonl", data.texts), scratch / data.name
    (labels := scratch / "labels.json").write_text(json.dumps(data.labels))
    sources = {"released": scratch / "src", "today": ROOT / "src"}
    verb = "tag" if isinstance(data.gold[0], list) else "classify"
    measure(
        *SORTAL, verb, source, "--labels", labels, "--save", model, PYTHONPATH=sources["released"]
    )
    seconds, given = {name: [] for name in sources}, {}
    for name, path in [*sources.items()] * REPEATS:
        run = measure(*SORTAL, "predict", model, source, "--no-cache", PYTHONPATH=path)
        seconds[name].append(run.seconds)
        given[name] = [json.loads(line)["predicted"] for line in run.output.splitlines()]
    return {
        "set": data.name,
        "rows": len(data.texts),
        "same answer": sum(a == b for a, b in zip(*given.values(), strict=True)),
        "rate, against the release's": f"{min(seconds['released']) / min(seconds['today']):.2f}x",
    }


def main():
    folder = sets.data_folder(__doc__)
    with scratch_folder() as scratch:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        names = ("agnews", "sst2", "banking77", "huliu_dvd")
        publish("release", [row(sets.load(folder, name, ROWS), scratch) for name in names])


if __name__ == "__main__":
    main()
