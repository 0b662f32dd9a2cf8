"""`tag` from the names alone, with its own thresholds, and with each of its steps taken out.

With --judge, it compares the teachers `none`, `auto` and `local` instead.
"""

from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_curve, precision_recall_fscore_support

from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.results import publish, publish_some
from sortal._estimators import tag_evidence
from sortal._methods import tag_fit, tag_head
from sortal._model.passages import PassageReader
from sortal._text.labels.phrasing import named

REVIEWS = [f"huliu_{name}" for name in ("camera1", "camera2", "cellphone", "dvd", "mp3")]
ONE_SUBJECT = ["ride_reviews", "survey_problems", "survey_candidates", "medical_abstracts"]
SETS = [*ONE_SUBJECT, "situation", "sentihood", "reuters21578", "comment", *REVIEWS]
# Tasks with a few common labels. Each takes in a set's labels that have any of these words.
MERGED = {
    "ride_reviews": {
        "price": "prices overcharging affordable refunds",
        "drivers": "driver",
        "waiting time": "wait",
        "customer support": "support",
    },
    "survey_problems": {
        "war and foreign affairs": "Afghanistan war terrorism military foreign",
        "the economy": "gas jobs housing income deficit taxes spending economy inflation bailouts",
        "health, education and welfare": "education health welfare poverty social",
        "politicians and government": "partisanship politician elections",
    },
    "sentihood": {
        "going out": "dining nightlife shopping",
        "price": "price",
        "safety": "safety",
        "transport": "transport",
    },
    "huliu_mp3": {
        "sound": "sound eax earbud",
        "software": "software transfer playlist",
        "controls": "navigation scroll control interface button",
        "size and weight": "size weight",
    },
}
# Tasks with a few rare labels, which leave most of a set's subjects unnamed.
RARE = {
    "ride_reviews": ["safety", "app bugs", "long wait"],
    "survey_problems": ["abortion", "immigration", "education"],
    "sentihood": ["nightlife", "safety"],
}
# The constants that switch each step off.
STEPS = {
    "nothing": {},
    "the second encoder": {"_SECOND_VIEW_WEIGHT": 0},
    "the everyday score": {"_EVERYDAY_WEIGHT": 0},
    "the best passages": {"_MOST_PULL": 0},
    "mentions": {"_MENTION": 0},
    "rivalry between neighbours": {"_NEIGHBOUR_RIVALRY": 0},
    "remarks": {"_REMARK_SLOPE": 0},
    "the whole text": {"_WHOLE_TEXT": 0},
    "the spread": {"_SPREAD_WEIGHT": 0},
    "how often texts name labels": {"_NAMING_WEIGHT": 0},
}


def merge_labels(data):
    """Only the texts that have one of the merged labels are kept, so that those are common."""
    groups = {name: set(words.split()) for name, words in MERGED[data.name].items()}
    gold = [
        [name for name, words in groups.items() if words & set(" ".join(tags).split())]
        for tags in data.gold
    ]
    return replace(
        data,
        name=f"{data.name}, merged",
        texts=[text for text, tags in zip(data.texts, gold, strict=True) if tags],
        gold=[tags for tags in gold if tags],
        labels=[{"name": name} for name in groups],
    )


def keep_rare_labels(data):
    kept = RARE[data.name]
    return replace(
        data,
        name=f"{data.name}, rare",
        gold=[[tag for tag in tags if tag in kept] for tags in data.gold],
        labels=[label for label in data.labels if label["name"] in kept],
    )


def load_tasks(folder):
    loaded = {name: sets.load(folder, name) for name in SETS}
    merged = [merge_labels(loaded[name]) for name in MERGED]
    return [*loaded.values(), *merged, *(keep_rare_labels(loaded[name]) for name in RARE)]


def best_micro_f1(gold, scores):
    """With the one threshold that the gold labels favour."""
    precision, recall, _ = precision_recall_curve(gold.ravel(), scores.ravel())
    return 100 * (2 * precision * recall / (precision + recall + 1e-12)).max()


def measure(gold, scores):
    tagged = scores >= 0.5
    precision, recall, f1, _ = precision_recall_fscore_support(
        gold.ravel(), tagged.ravel(), average="binary", zero_division=0
    )
    return {
        "micro F1": 100 * f1,
        "precision": round(100 * precision),
        "recall": round(100 * recall),
        "at the best threshold": best_micro_f1(gold, scores),
    }


def score_task(data, found):
    topics = [at for at, name in enumerate(data.names) if name not in data.catch_alls]
    gold, scores = data.marks(data.gold)[:, topics], found.scores[:, topics]
    row = {"set": data.name} | measure(gold, scores)
    correlation = spearmanr(gold.sum(axis=0), (scores >= 0.5).sum(axis=0)).statistic
    row["counts"] = f"{correlation:.2f}" if len(topics) >= 10 else ""
    own = f"{data.score(found.labels, found.scores):.1f} {data.metric_name}"
    return row | {"own metric": "" if data.metric == "micro_f1" else own}


def take_steps_out(data, predictor, evidence):
    """The figures without each step. `evidence` is what the head was fitted on."""
    model = predictor.model
    texts = [model.prepare(text) or "-" for text in data.texts]
    gold = np.array([[label.name in tags for label in named(model.labels)] for tags in data.gold])
    reader = PassageReader(model.labels, 2, "clause")
    passages = reader.read(texts, [*map(reader.split, texts)], predictor.embedder.hold)
    table = {}
    for step, constants in STEPS.items():
        with ExitStack() as stack:
            for name, value in constants.items():
                module = tag_fit if hasattr(tag_fit, name) else tag_head
                stack.enter_context(mock.patch.object(module, name, value))
            table[step] = measure(gold, tag_fit.fit_tag_head(*evidence).scores(passages))
    return table


def publish_names_alone(tasks):
    rows, tables = [], []
    for data in tasks:
        tagger = data.estimator(teacher="none")
        with mock.patch.object(tag_evidence, "fit_tag_head", wraps=tag_fit.fit_tag_head) as fit:
            predictor = tagger.fit_predictor(data.texts, embedder=baselines.embedder())
        rows.append(score_task(data, predictor.predictions(data.texts)))
        tables.append(take_steps_out(data, predictor, fit.call_args.args))
    publish("tagging", rows)
    columns = ("micro F1", "at the best threshold")
    means = [
        {"without": step} | {x: np.mean([table[step][x] for table in tables]) for x in columns}
        for step in STEPS
    ]
    publish("tagging_steps", means)


def compare_teachers(data):
    row, embedder = {"set": data.name}, baselines.embedder()
    for teacher in ("none", "auto", "local"):
        predictor = data.estimator(teacher=teacher).fit_predictor(data.texts, embedder=embedder)
        row[teacher] = data.score(predictor.predictions(data.texts).labels)
    return row


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--judge", nargs="+", metavar="SET", help="as the table names them")
    given = parser.parse_args()
    tasks = {data.name: data for data in load_tasks(given.data)}
    if not given.judge:
        publish_names_alone(tasks.values())
    for name in given.judge or []:
        publish_some("tagging_judge", [compare_teachers(tasks[name])], list(tasks))


if __name__ == "__main__":
    main()
