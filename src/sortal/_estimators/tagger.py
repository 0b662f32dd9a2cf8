"""Any number of labels for each text."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from sortal._estimators.base import Estimator
from sortal._estimators.fitting import Fitting, Learned, check_sources
from sortal._estimators.sentiment import add_sentiment
from sortal._estimators.tag_evidence import fit_default_head, read_passages
from sortal._estimators.teacher_session import TeacherOptions
from sortal._estimators.topic_vectors import TOPIC_EMBEDDINGS, embed_topics
from sortal._estimators.true_labels import as_values
from sortal._io.messages import (
    Advice,
    InputError,
    Option,
    check_choice,
    check_fraction,
    check_whole_number,
    notify,
    public,
)
from sortal._io.values import each
from sortal._methods.claret import VARIANTS, RivalsHead
from sortal._methods.cosines import TEXT_EMBEDDINGS, fit_cosines
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.passage_scorer import PassageScorer
from sortal._model.passages import Unit
from sortal._model.rules import AnyLabels
from sortal._text.labels import Label, Labels, is_catch_all
from sortal._text.labels.phrasing import named
from sortal._text.words import suggested_keywords


@public
@dataclass(eq=False, repr=False)
class Tagger(Estimator):
    """Gives each text none, one or several of the labels that you name, with no labelled data.

    Parameters
    ----------
    labels : list of str, `Label` or dict; or pathlib.Path
        The topics, or a labels file.
    min_confidence : float, default 0.5
        The score that earns a tag. Raise it for precision, and lower it for recall.
    sentiment : bool, default False
        Gives each tag a sentiment, as `predictions(texts).sentiment`: "positive", "negative",
        "neutral" or "mixed".
    text_embedding : "entire", "average" or "sentences", optional
        With the next two, chooses the plain cosine method in place of Sortal's own.
    topic_embedding : "name", "keywords", "definitions" or "mentions", optional
        What stands for a topic in the plain cosine.
    threshold : float, optional
        The plain cosine that earns a tag.
    min_keywords : int, default 2
        How many of a label's keywords count as naming it.

    The other parameters, and the attributes, are those of `Classifier`. A teacher that is a
    function returns a list of labels for each text.

    Examples
    --------
    >>> import sortal
    >>> model = sortal.Tagger(["battery", "screen"], teacher="none").fit([])
    >>> model.predict(["The battery died.", "Lovely day."])
    [['battery'], []]
    """

    _: KW_ONLY
    sentiment: bool = False
    text_embedding: str | None = None
    topic_embedding: str | None = None
    threshold: float | None = None
    min_keywords: int = 2

    _RULE = AnyLabels

    def explain(self, texts: Iterable[object]) -> list[list[dict[str, Any]]]:
        """For each text's tags: the `label`, its `confidence`, `sentence` and `keywords`."""
        explained = []
        for batch in replace(self.predictor(), explain=True).batches(texts):
            found = batch.predictions
            for row in zip(found.labels, found.confidence, batch.reasons, strict=True):
                explained.append(_explain_tags(*row) if row[0] else [])
        return explained

    def suggest_keywords(self, texts: Iterable[object], count: int = 5) -> dict[str, list[str]]:
        """For each label, the words that mark the texts which get it, best first."""
        check_whole_number(count, "count", 1)
        cells, model = list(each(texts)), self.model_
        pairs = zip(map(model.prepare, cells), self.predict(cells), strict=True)
        tagged = {text: tags or [] for text, tags in pairs if text}
        return suggested_keywords(tagged, model.labels, count)

    def score(self, texts: Iterable[object], y: Iterable[object]) -> float:
        """Micro F1 against each text's true labels: a list of them, or a row of 0s and 1s."""
        from sklearn.metrics import f1_score  # which would slow every start

        predicted, rule = self.predict(texts), self.model_.rule
        truths = rule.read_truths(as_values(y, len(predicted), rule))
        ours = [[key in (predicted[row] or []) for key in rule.keys] for row in truths]
        return float(f1_score(np.ravel([*truths.values()]), np.ravel(ours), zero_division=0))

    @property
    def _is_cosine(self) -> bool:
        choices = (self.text_embedding, self.topic_embedding, self.threshold)
        return self.method == "similarity" or any(choice is not None for choice in choices)

    def _check(self, labels: list[Label]) -> None:
        check_choice(self.method, "method", ["auto", "similarity", *VARIANTS])
        check_whole_number(self.min_keywords, "min_keywords", 1)
        if self.text_embedding is not None:
            check_choice(self.text_embedding, "text_embedding", TEXT_EMBEDDINGS)
        if self.topic_embedding is not None:
            check_choice(self.topic_embedding, "topic_embedding", TOPIC_EMBEDDINGS)
        if self.threshold is not None:
            check_fraction(self.threshold, "threshold")
        if all(map(is_catch_all, labels)):
            raise InputError(f"{labels[0].name!r} is the catch-all. Add the topics to look for.")
        if self.method in VARIANTS and self._is_cosine:
            raise InputError(
                Option("text_embedding"),
                ", ",
                Option("topic_embedding"),
                " and ",
                Option("threshold"),
                f" do not go with {self.method}. Leave them out.",
                Advice("Use ", Option("min_confidence"), " to trade precision for recall."),
            )
        if self.fine_tune and self.method not in VARIANTS:
            raise InputError(
                "To fine-tune a tagger, give a CLARET method, such as ",
                Option("method", "claret-task"),
                ".",
            )
        if self.fine_tune and self.sentiment:
            raise InputError(
                Option("sentiment", True),
                " does not go with ",
                Option("fine_tune"),
                ", which trains the encoder on the tags alone. Leave one of them out.",
            )
        check_sources(self.method, self.corpus, self.fine_tune)
        if self.corpus is not None and self.method == "auto":
            notify("A tagger uses the corpus only with claret-external or claret-task-external.")

    def _score(self, fitting: Fitting) -> Learned:
        embedder, topics = fitting.embedder, named(fitting.labels)
        if self.method in VARIANTS:
            learned = fitting.claret(self.method, other=True)
            if self.fine_tune:
                learned = fitting.fine_tune(self.fine_tune, learned)
            return learned._replace(head=RivalsHead(learned.head))
        if not self._is_cosine:
            return Learned(fit_default_head(fitting, self.min_keywords), embedder)
        text_way, topic_way = self.text_embedding or "entire", self.topic_embedding or "name"
        vectors = embed_topics(topic_way, topics, fitting.texts, embedder, self.min_keywords)
        unit: Unit = "text" if text_way == "entire" else "sentence"
        passages, _ = read_passages(fitting, self.min_keywords, unit)
        head = fit_cosines(vectors, text_way, self.threshold, embedder.background(), passages)
        return Learned(head, embedder)

    def _scorer_and_rule(self, head: Any, labels: list[Label]) -> tuple[PassageScorer, AnyLabels]:
        scorer = PassageScorer(head, labels, int(self.min_keywords))
        return scorer, scorer.rule

    def _text_vectors(self, fitting: Fitting) -> Floats:
        if self.method in VARIANTS or self._is_cosine:
            return super()._text_vectors(fitting)
        passages, _ = read_passages(fitting, self.min_keywords, "clause")
        return passages.texts  # so that no long text is encoded whole

    def _finished(
        self, model: Model, fitting: Fitting, earlier: Model | None, budget: int | None
    ) -> Model:
        if not self.sentiment:
            return model
        if earlier and earlier.sentiment:  # what it has learned holds for any tags
            return replace(model, sentiment=earlier.sentiment)
        if self.budget and self.agreement is not None:  # the tags have yet to spend their share
            budget = self.budget // 3
        asking = TeacherOptions(self.teacher, self.teacher_model, budget)
        return add_sentiment(model, fitting.texts, fitting.embedder, asking)


def _explain_tags(
    tags: list[str], confidences: list[float], reasons: list[tuple[str, list[str]]]
) -> list[dict[str, Any]]:
    return [
        {"label": name, "confidence": confidence, "sentence": sentence, "keywords": keywords}
        for name, confidence, (sentence, keywords) in zip(tags, confidences, reasons, strict=True)
    ]


def tag(texts: Iterable[object], labels: Labels, **options: Any) -> list[list[str] | None]:
    """Fit a `Tagger` with these options on the texts, and return its labels for each.

    The answers depend on the whole collection. For answers that hold from one batch to the
    next, fit a `Tagger` once and call its `predict`.
    """
    cells = list(each(texts))
    return Tagger(labels, **options).fit_predictor(cells).labels(cells)
