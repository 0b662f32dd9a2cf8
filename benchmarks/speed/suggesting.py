"""The whole `suggest` command beside `tag --teacher none`, on the same rows, with no cache."""

import json

from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder, write_texts
from benchmarks.results import publish

ROWS = 4000
SETS = ("survey_problems", "survey_candidates")


def time_both(data):
    with scratch_folder() as folder:
        source = write_texts(folder / "texts.jsonl", data.texts)
        labels = folder / "labels.json"
        labels.write_text(json.dumps(data.labels))
        tag = measure(*SORTAL, "tag", source, "--labels", labels, "--teacher=none", "--no-cache")
        suggest = measure(*SORTAL, "suggest", source, "--no-cache")
    return {
        "set": data.name,
        "`tag`, s": tag.seconds,
        "`suggest`, s": suggest.seconds,
        "ratio": suggest.seconds / tag.seconds,
    }


def main():
    folder = sets.data_folder(__doc__)
    publish("suggesting_time", [time_both(sets.load(folder, name, ROWS)) for name in SETS])


if __name__ == "__main__":
    main()
