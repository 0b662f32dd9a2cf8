"""Any number of labels for each text."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from sortal._estimators.base import Estimator
from sortal._estimators.fitting import Fitting, Learned, check_sources
from sortal._estimators.learning import given
from sortal._estimators.topic_vectors import TOPIC_EMBEDDINGS, topic_vectors
from sortal._io.messages import InputError, check_choice, check_fraction, check_whole_number, notify
from sortal._methods.claret import VARIANTS, RivalsHead
from sortal._methods.cosines import TEXT_EMBEDDINGS, fit_cosines
from sortal._methods.evidence import Passages
from sortal._methods.topics import fit_topics
from sortal._model.several import TaggerModel, mentions_of, read_passages
from sortal._text.labels import Label, Labels, is_catch_all
from sortal._text.labels.phrasing import named, phrases
from sortal._text.sentences import MAX_SENTENCES, sentences
from sortal._text.words import suggested_keywords

# Fitting reads texts until they have this many sentences, or this many scores for them.
_MOST_SENTENCES, _MOST_SCORES = 60_000, 20_000_000


@dataclass(eq=False, repr=False)
class Tagger(Estimator):
    """Gives each text none, one or several of the labels, with no labelled data.

    By default it sets each label's threshold from the unlabelled texts; raise `min_confidence`
    from 0.5 for precision, and lower it for recall. `text_embedding`, `topic_embedding` and
    `threshold` choose the plain cosine method instead. docs/python.md lists the other options.
    """

    _: KW_ONLY
    text_embedding: str | None = None
    topic_embedding: str | None = None
    threshold: float | None = None
    min_keywords: int = 2

    _MODEL = TaggerModel

    def explain(self, texts: Iterable[object]) -> list[list[dict[str, Any]]]:
        """For each text's tags: the `label`, its `confidence`, `sentence` and `keywords`."""
        encoder, model = self._predictor().encoder, self._model
        assert isinstance(model, TaggerModel)
        return [
            [
                {"label": tag, "confidence": score, "sentence": sentence, "keywords": keywords}
                for tag, score, (sentence, keywords) in zip(
                    tags or [], scores or [], model.reasons(text, tags or [], encoder), strict=True
                )
            ]
            for results in self._results(texts)
            for text, tags, scores in zip(
                results.texts, results.labels, results.confidence, strict=True
            )
        ]

    def suggest_keywords(self, texts: Iterable[object], count: int = 5) -> dict[str, list[str]]:
        """For each label, the words that mark the texts which get it, best first."""
        check_whole_number(count, "count", 1)
        tagged = {
            text: tags or []
            for results in self._results(texts)
            for text, tags in zip(results.texts, results.labels, strict=True)
            if text
        }
        return suggested_keywords(tagged, self._model.labels, count)

    def score(self, texts: Iterable[object], y: Iterable[object]) -> float:
        """Micro F1 against each text's true labels."""
        predicted, model = self.predict(texts), self._model
        pairs = given(predicted, y, model.labels, multi_label=True)
        ours = [[key in (tags or []) for key in model.keys] for tags, _ in pairs]  # type: ignore[operator]
        truths = np.ravel([truth for _, truth in pairs])
        return float(f1_score(truths, np.ravel(ours), zero_division=0))

    @property
    def _is_cosine(self) -> bool:
        choices = (self.text_embedding, self.topic_embedding, self.threshold)
        return self.method == "similarity" or any(choice is not None for choice in choices)

    def _check(self, labels: list[Label]) -> None:
        check_choice(self.method, "--method", ["auto", "similarity", *VARIANTS])
        check_whole_number(self.min_keywords, "--min-keywords", 1)
        if self.text_embedding is not None:
            check_choice(self.text_embedding, "--text-embedding", TEXT_EMBEDDINGS)
        if self.topic_embedding is not None:
            check_choice(self.topic_embedding, "--topic-embedding", TOPIC_EMBEDDINGS)
        if self.threshold is not None:
            check_fraction(self.threshold, "--threshold")
        if all(map(is_catch_all, labels)):
            raise InputError(f"{labels[0].name!r} is the catch-all. Add the topics to look for.")
        if self.method in VARIANTS and self._is_cosine:
            raise InputError(
                f"--text-embedding, --topic-embedding and --threshold do not go with {self.method}."
                " Leave them out, and use --min-confidence to trade precision for recall."
            )
        if self.fine_tune and self.method not in VARIANTS:
            raise InputError("To fine-tune a tagger, give a CLARET --method, such as claret-task.")
        check_sources(self.method, self.corpus, self.fine_tune)
        if self.corpus is not None and self.method == "auto":
            notify("`tag` uses the corpus only with claret-external or claret-task-external.")

    def _learn(self, fitting: Fitting) -> Learned:
        embedder, topics = fitting.embedder, named(fitting.labels)
        if self.method in VARIANTS:
            learned = fitting.claret(self.method, other=True)
            if self.fine_tune:
                learned = fitting.fine_tune(self.fine_tune, learned, self.seed)
            return learned._replace(head=RivalsHead(learned.head))
        if not self._is_cosine:
            vectors = embedder.means([phrases(label) for label in topics])
            passages = self._passages(fitting, split=True)
            return Learned(
                fit_topics(vectors, embedder.decoys(), embedder.background(), passages), embedder
            )
        text_way, topic_way = self.text_embedding or "entire", self.topic_embedding or "name"
        vectors = topic_vectors(topic_way, topics, fitting.texts, embedder, self.min_keywords)
        passages = self._passages(fitting, split=text_way != "entire")
        head = fit_cosines(vectors, text_way, self.threshold, embedder.background(), passages)
        return Learned(head, embedder)

    def _passages(self, fitting: Fitting, *, split: bool) -> Passages:
        room, parts = min(_MOST_SENTENCES, _MOST_SCORES // len(fitting.labels)), []
        for text in fitting.texts:
            parts.append(sentences(text)[:MAX_SENTENCES] if split else [text])
            if (room := room - len(parts[-1])) <= 0:
                break
        mentions = mentions_of(fitting.labels, self.min_keywords)
        texts = fitting.texts[: len(parts)]
        return read_passages(texts, parts, mentions, fitting.embedder.hold)


def tag(texts: Iterable[object], labels: Labels, **options: Any) -> list[list[str] | None]:
    """Fit a `Tagger` with these options on the texts, and return its labels for each.

    The answers depend on the whole collection. For answers that hold from one batch to the
    next, fit a `Tagger` once and call its `predict`.
    """
    return Tagger(labels, **options)._fit_predict(texts, None, distil=False)
