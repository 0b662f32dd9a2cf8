"""How often a promise of agreement fails, over many draws of the cascade's random sample.

The teacher is the recorded LLM of banking77. The second teacher gives the true labels.
"""

import random
from dataclasses import dataclass, field

import numpy as np

from benchmarks import sets
from benchmarks.results import publish
from benchmarks.teaching.recorded_sets import Recorded, spaced
from sortal._estimators.cascade import run_cascade
from sortal._estimators.teacher_session import TeacherOptions, TeacherSession
from sortal._io.messages import collecting_notices
from sortal._model.lessons import digests, recall_labels
from sortal._model.model import Assessed
from sortal._model.predictor import Predictor

DRAWS = 100
AGREEMENT = 0.95
MISSING_LABELS = 10  # that `relabel` adds


@dataclass(frozen=True)
class Remembering(Predictor):
    """It scores each text once for all the draws."""

    known: dict = field(default_factory=dict)

    def assess(self, texts):
        new = [text for text in texts if text not in self.known]
        if new:
            self.known.update(zip(new, zip(*super().assess(new), strict=True), strict=True))
        return Assessed(*map(np.array, zip(*(self.known[text] for text in texts), strict=True)))


def as_teacher(answers, unusable=0.0, seed=0):
    def is_unusable(text):
        return random.Random(f"{seed} {text}").random() < unusable

    return lambda texts: [None if is_unusable(x) else answers.get(spaced(x)) for x in texts]


def row(case, predictor, texts, answers, name, draws, unusable=0.0):
    """A row that the recorded LLM did not answer counts as a disagreement."""
    truths = [answers.get(spaced(text)) for text in texts]
    predictor = Remembering(predictor.model, predictor.embedder, fitted_on_these=True)
    prepared = [predictor.model.prepare(text) for text in texts]
    no_catch_all = np.zeros(len(predictor.classes), bool)
    promised, agreements, asked = [], [], []
    for seed in range(draws):
        asking = TeacherOptions(as_teacher(answers, unusable, seed), name, agreement=AGREEMENT)
        teacher = TeacherSession(asking, predictor.model.rule, predictor.embedder)
        with collecting_notices() as notices:
            model = run_cascade(predictor, texts, teacher, seed)
        scores = predictor.assess(prepared).scores
        scores, _ = recall_labels(model.lessons, digests(prepared), scores, no_catch_all)
        given, _ = model.rule.decide(scores, scores, None)
        promised.append(any(notice.code == "promise" for notice in notices))
        agreements.append(sets.accuracy(truths, given))
        asked.append(100 * len(teacher.answers) / len(texts))
    is_broken = np.array(promised) & (np.array(agreements) < 100 * AGREEMENT)
    return {
        "case": case,
        "% of draws with a promise": 100 * np.mean(promised),
        "% with a broken one": 100 * np.mean(is_broken),
        "mean agreement": np.mean(agreements),
        "% of rows asked": np.mean(asked),
    }


def taught(recorded, labels, answers):
    """A model that holds the answers which a promise of its own took."""
    options = {"teacher_model": "recorded", "agreement": AGREEMENT, "clean": False}
    estimator = recorded.data.estimator(teacher=as_teacher(answers), **options)
    estimator.set_params(labels=labels)
    estimator.fit_predictor(recorded.data.texts, embedder=recorded.embedder)
    return estimator.set_params(teacher="none", agreement=None)


def rows(recorded, draws):
    data = recorded.data
    texts = data.texts
    llm = dict(zip(map(spaced, texts), recorded.teacher(texts), strict=True))
    truth = dict(zip(map(spaced, texts), data.gold, strict=True))

    def ready(estimator):
        return estimator.predictor(recorded.embedder)

    names_alone = recorded.fit(teacher="none")
    recorded.embedder.hold([names_alone.model.prepare(text) for text in texts])
    recorded.embedder.cache = False  # or else one draw's answers would be kept for the next
    yield row("names alone", names_alone, texts, llm, None, draws)
    whole = ready(taught(recorded, data.labels, llm))
    yield row("a second teacher", whole, texts, truth, "second", draws)
    yield row("1% of its replies unusable", whole, texts, truth, "second", draws, 0.01)
    yield row("half of them unusable", whole, texts, truth, "second", draws, 0.5)

    # With its label missing, the teacher gives a text some other.
    fewer = data.labels[MISSING_LABELS:]
    names = [label["name"] for label in fewer]
    forced = {
        text: x if x in names else random.Random(text).choice(names) for text, x in llm.items()
    }
    relabelled = ready(taught(recorded, fewer, forced).relabel(data.labels, texts))
    yield row("after `relabel`", relabelled, texts, llm, "recorded", draws)


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--draws", type=int, default=DRAWS)
    given = parser.parse_args()
    publish("promise", list(rows(Recorded(given.data, "banking77"), given.draws)))


if __name__ == "__main__":
    main()
