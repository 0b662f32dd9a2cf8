"""The default, --teacher auto, against the names alone. Give sets' names to rerun only those."""

import json

from benchmarks import sets
from benchmarks.results import STORED, publish

# The judge's card lists these sets, or their sources, among those that it was trained on.
SEEN = ["financial_phrasebank", "sms_spam", "emotion", "sst2", "agnews", "yahoo", "yelp", "amazon"]
SEEN += ["banking77"]
UNSEEN = ["tweet_sentiment", "github_issues", "trec6", "20news", "dbpedia", "clinc150"]
UNSEEN += ["sentihood", "huliu_camera1"]


def row(data):
    alone = data.estimator(teacher="none").fit_predictor(data.texts)
    found = (
        data.estimator().fit_predictor(data.texts, embedder=alone.embedder).predictions(data.texts)
    )
    return {
        "set": data.name,
        "metric": data.metric_name,
        "`--teacher none`": data.score(alone.predictions(data.texts).labels),
        "the default": data.score(found.labels),
        "rows that the judge decided": found.decided_by.count("teacher"),
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*UNSEEN, *SEEN])
    given = parser.parse_args()
    for name in given.names:
        table, order = ("judge_seen", SEEN) if name in SEEN else ("judge_unseen", UNSEEN)
        new, path = row(sets.load(given.data, name)), STORED / f"{table}.json"
        stored = json.loads(path.read_text())["rows"] if path.exists() else []
        rows = {each["set"]: each for each in [*stored, new]}
        publish(table, [rows[each] for each in order if each in rows])


if __name__ == "__main__":
    main()
