"""Fitting a tagger's sentiment: from sample opinions, and then from a teacher's answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import TeacherUnavailable, is_url, open_entailment
from sortal._estimators.consulting import Asking, Consultation
from sortal._io.messages import counted, notify, progress
from sortal._io.values import chunks
from sortal._methods.head import Floats
from sortal._methods.polarity import doubt, fit_polarity, with_judge
from sortal._model import Model
from sortal._model.passage_scorer import PassageScorer, Point
from sortal._model.rules import OneLabel
from sortal._model.sentiment import Sentiment, point_digests, point_vectors
from sortal._text.bundled import opinions
from sortal._text.labels import Label, as_words, is_catch_all

_USUAL_BUDGET = 300  # points, which take the judge under a minute
_FEWEST_SEARCHED = 4000  # texts, among whose points the most doubtful are chosen
_FIRST_ASKED = 20  # of an endpoint, which is left alone if it answers none of them
_ANSWERS = ("positive", "negative", "neutral")
# Of three wordings, this did as well as any on opinions, and the best on complaints and facts.
_HYPOTHESIS = "The sentiment about {} is {}."
_QUESTION = "How does the writer feel about the topic that is named in the first line?"

About = tuple[str, str]  # a topic, and what is said of it


def with_sentiment(model: Model, texts: Sequence[str], embedder: Embedder, asking: Asking) -> Model:
    """The budget counts points. A teacher that is a function knows tags alone, and is not asked."""
    phrases = [phrase for three in opinions() for phrase in three]
    samples = embedder.hold(phrases, "Getting ready").vectors
    head = fit_polarity(samples, samples[:0], np.zeros((0, 3)))
    untaught = replace(model, sentiment=Sentiment(head, point_digests([]), np.zeros(0, np.uint8)))
    budget = _USUAL_BUDGET if asking.budget is None else asking.budget
    if asking.teacher == "none" or callable(asking.teacher) or not budget:
        return untaught
    if asking.teacher == "auto" and not model.encoder.english_only:  # the judge reads English
        return untaught
    if not (said := _points(model, texts[: max(_FEWEST_SEARCHED, budget)], embedder)):
        return untaught

    points = [*said]
    vectors = point_vectors(points, embedder)
    rows = np.argsort(-doubt(head(vectors)), kind="stable")[:budget]
    asked, scores = [said[points[row]] for row in rows], head(vectors[rows])
    try:
        ask = _ask_endpoint if is_url(asking.teacher) else _ask_judge
        chances = ask(asked, scores, asking, embedder)
    except TeacherUnavailable as error:
        if asking.teacher != "auto":
            raise
        notify(f"Sentiment goes without a teacher, and is a little less often right. {error}")
        return untaught

    rows, chances = rows[chances.any(axis=1)], chances[chances.any(axis=1)]
    digests = point_digests([points[row] for row in rows])
    order, answers = np.argsort(digests), chances.argmax(axis=1).astype(np.uint8)
    head = fit_polarity(samples, vectors[rows], chances)
    return replace(model, sentiment=Sentiment(head, digests[order], answers[order]))


def _points(model: Model, texts: Sequence[str], embedder: Embedder) -> dict[Point, About]:
    """The points that earn these texts their tags, and what a teacher is shown of each."""
    assert isinstance(model.scorer, PassageScorer)
    pairs = zip(model.keys, model.labels, strict=True)
    topics = {key: "this" if is_catch_all(x) else as_words(x.name) for key, x in pairs}
    said = {}
    for chunk in chunks(texts, 1024, len, 500_000):
        found = model.assess(chunk, embedder)
        tags, _ = model.rule.decide(found.scores, found.confidence, model.options["min_confidence"])
        for points in model.scorer.points(chunk, tags, embedder):
            # The sentence gives the context, unless it makes two points about the one tag.
            sharing = Counter(point.sentence for point in points)
            for tag, clause, sentence in points:
                passage = sentence if sharing[sentence] == 1 else clause
                said[Point(tag, clause, sentence)] = (topics[tag], passage)
    return said


def _ask_judge(asked: list[About], scores: Floats, asking: Asking, embedder: Embedder) -> Floats:
    judge = open_entailment(asking.model, cache=embedder.cache, threads=embedder.threads)
    pairs = [(text, _HYPOTHESIS.format(topic, x)) for topic, text in asked for x in _ANSWERS[:2]]
    log_odds = {}
    with progress("Judging sentiment", len({*pairs}), "claims") as bar:
        for pair, value, _ in judge.log_odds(pairs):
            log_odds[pair] = value
            bar.update()
    notify(f"Asked the judge {judge.name} for the sentiment of {counted(len(asked), 'passage')}.")
    positive, negative = np.reshape([log_odds[pair] for pair in pairs], (-1, 2)).T
    return with_judge(scores, positive, negative)


def _ask_endpoint(asked: list[About], scores: Floats, asking: Asking, embedder: Embedder) -> Floats:
    """A reply that names no sentiment gives a row of zeros."""
    rule = OneLabel([Label(name) for name in _ANSWERS])
    teacher = Consultation(replace(asking, question=_QUESTION), rule, embedder)
    texts = [f"Topic: {topic}\n{text}" for topic, text in asked]
    teacher.open(len(texts))
    teacher.ask(texts[:_FIRST_ASKED], scores[:_FIRST_ASKED])
    teacher.ask(texts, scores)
    notify(
        f"Asked {teacher.teacher.description} for the sentiment of "
        f"{counted(len(teacher.answers), 'passage')}. {teacher.usable:,} of its replies named one."
    )
    answers = (teacher.answers.get(text) for text in texts)
    return np.array([np.zeros(3) if answer is None else answer for answer in answers])
