"""The default, --teacher auto, against the names alone. Give sets' names to rerun only those."""

from dataclasses import replace

from benchmarks import sets
from benchmarks.results import publish_some

# The judge's card lists these sets, or their sources, among those that it was trained on.
SEEN = ["financial_phrasebank", "sms_spam", "emotion", "sst2", "agnews", "yahoo", "yelp", "amazon"]
SEEN += ["banking77"]
UNSEEN = ["tweet_sentiment", "github_issues", "trec6", "20news", "dbpedia", "clinc150"]
# These are also fitted on their first two thirds, and scored on the rest.
SHOWN_ON_NEW_ROWS = ["tweet_sentiment", "github_issues"]


def row(data):
    alone = data.estimator(teacher="none").fit_predictor(data.texts)
    default = data.estimator().fit_predictor(data.texts, embedder=alone.embedder)
    found = default.predictions(data.texts)
    on_new_rows = None
    if data.name in SHOWN_ON_NEW_ROWS:
        fitted = 2 * len(data.texts) // 3
        new = replace(data, texts=data.texts[fitted:], gold=data.gold[fitted:])
        model = data.estimator().fit_predictor(data.texts[:fitted], embedder=alone.embedder)
        on_new_rows = new.score(model.predictions(new.texts).labels)
    return {
        "set": data.name,
        "metric": data.metric_name,
        "`--teacher none`": data.score(alone.predictions(data.texts).labels),
        "the default": data.score(found.labels),
        "on new rows": on_new_rows,
        "reads the judge's view": "yes" if "judge" in default.model.views else "no",
        "rows that the judge decided": found.decided_by.count("teacher"),
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*UNSEEN, *SEEN])
    given = parser.parse_args()
    for name in given.names:
        table, order = ("judge_seen", SEEN) if name in SEEN else ("judge_unseen", UNSEEN)
        publish_some(table, [row(sets.load(given.data, name))], order)


if __name__ == "__main__":
    main()
