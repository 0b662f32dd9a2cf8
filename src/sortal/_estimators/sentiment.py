"""Fitting a tagger's sentiment: from sample opinions, and then from a teacher's answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import TeacherUnavailable, is_url, open_entailment
from sortal._estimators.teacher_session import TeacherOptions, TeacherSession
from sortal._io.messages import counted, notify, progress
from sortal._io.values import chunks
from sortal._methods.head import Floats
from sortal._methods.polarity import blend_with_judge, fit_polarity, measure_margins
from sortal._model import Model
from sortal._model.passage_scorer import PassageScorer, Point
from sortal._model.rules import OneLabel
from sortal._model.sentiment import Sentiment, encode_points, point_digests
from sortal._text.bundled import opinions
from sortal._text.labels import Label, as_words, is_catch_all

# In points, which take the judge under a minute.
_USUAL_BUDGET = 300
# The points to ask about are chosen from at least this many texts.
_FEWEST_SEARCHED = 4000
# So many of them are random, or half of the budget if that is less. They check the head.
_MOST_CHECKED = 50
# An endpoint that answers none of its first points is left alone.
_FIRST_ASKED = 20
_ANSWERS = ("positive", "negative", "neutral")
# Of three wordings, this did as well as any on opinions, and the best on complaints and facts.
_HYPOTHESIS = "The sentiment about {} is {}."
_QUESTION = "How does the writer feel about the topic that is named in the first line?"


class Remark(NamedTuple):
    """A point, as a teacher is shown it."""

    topic: str
    passage: str


class Replies(NamedTuple):
    """Each has three chances for each point, or zeros where the reply named no sentiment."""

    own: Floats  # the teacher's alone, which can check the head
    final: Floats  # those to keep, in which the head may have had a say


def add_sentiment(
    model: Model, texts: Sequence[str], embedder: Embedder, asking: TeacherOptions
) -> Model:
    """The budget counts points. A teacher that is a function knows tags alone, and is not asked."""
    samples = embedder.bundled([phrase for three in opinions() for phrase in three])
    head = fit_polarity(samples, samples[:0], np.zeros((0, 3)))
    sentiment = Sentiment(head, point_digests([]), np.zeros(0, np.uint8), defers_to_sentence=True)
    budget = _USUAL_BUDGET if asking.budget is None else asking.budget
    if budget and _can_ask(asking, model):
        remarks = _find_points(model, texts[: max(_FEWEST_SEARCHED, budget)], embedder)
        try:
            sentiment = _learn_from_teacher(sentiment, samples, remarks, budget, asking, embedder)
        except TeacherUnavailable as error:
            if asking.teacher != "auto":
                raise
            notify("Sentiment goes without a teacher, and is less often right. ", error)
    return replace(model, sentiment=sentiment)


def _can_ask(asking: TeacherOptions, model: Model) -> bool:
    if asking.teacher == "auto":
        return model.encoder.english_only  # as the judge is
    return asking.teacher != "none" and not callable(asking.teacher)


def _find_points(model: Model, texts: Sequence[str], embedder: Embedder) -> dict[Point, Remark]:
    """The points that earn these texts their tags, in the texts' order."""
    assert isinstance(model.scorer, PassageScorer)
    topics = {
        key: "this" if is_catch_all(label) else as_words(label.name)
        for key, label in zip(model.keys, model.labels, strict=True)
    }
    remarks = {}
    for chunk in chunks(texts, 1024, len, 500_000):
        found = model.assess(chunk, embedder)
        tags, _ = model.rule.decide(found.scores, found.confidence, model.options["min_confidence"])
        for points in model.scorer.points(chunk, tags, embedder):
            # The sentence gives the context, unless it makes two points about the one tag.
            sharing = Counter(point.sentence for point in points)
            for point in points:
                passage = point.sentence if sharing[point.sentence] == 1 else point.clause
                remarks[point] = Remark(topics[point.tag], passage)
    return remarks


def _learn_from_teacher(
    untaught: Sentiment,
    samples: Floats,
    remarks: dict[Point, Remark],
    budget: int,
    asking: TeacherOptions,
    embedder: Embedder,
) -> Sentiment:
    """Ask about the first points, which are random, and then about the most doubtful."""
    if not remarks:
        return untaught
    points = list(remarks)
    scores = untaught.score(points, embedder)
    random_count = min(_MOST_CHECKED, budget // 2)
    margins = measure_margins(scores)
    margins[:random_count] = -1
    rows = np.argsort(margins, kind="stable")[:budget]
    points = [points[row] for row in rows]
    ask = _ask_endpoint if is_url(asking.teacher) else _ask_judge
    replies = ask([remarks[point] for point in points], scores[rows], asking, embedder)

    # The head is checked on the random points once it has learned from the others.
    vectors, _ = encode_points(points, embedder)
    trial_head = fit_polarity(samples, vectors[random_count:], replies.final[random_count:])
    guesses = replace(untaught, head=trial_head).score(points, embedder).argmax(axis=1)
    is_answered = replies.final.any(axis=1)
    is_checked = is_answered & (np.arange(len(points)) < random_count)
    agrees = guesses == replies.own.argmax(axis=1)

    digests = point_digests(points)[is_answered]
    answers = replies.final[is_answered].argmax(axis=1).astype(np.uint8)
    order = np.argsort(digests)
    return replace(
        untaught,
        head=fit_polarity(samples, vectors, replies.final),
        digests=digests[order],
        answers=answers[order],
        checked=int(is_checked.sum()),
        agreed=int(agrees[is_checked].sum()),
    )


def _ask_judge(
    asked: list[Remark], scores: Floats, asking: TeacherOptions, embedder: Embedder
) -> Replies:
    judge = open_entailment(asking.model, cache=embedder.cache, threads=embedder.threads)
    pairs = [
        (passage, _HYPOTHESIS.format(topic, feeling))
        for topic, passage in asked
        for feeling in ("positive", "negative")
    ]
    log_odds = {}
    with progress("Judging sentiment", len(set(pairs)), "claims") as bar:
        for pair, value, _ in judge.log_odds(pairs):
            log_odds[pair] = value
            bar.update()
    notify(f"Asked the judge {judge.name} for the sentiment of {counted(len(asked), 'passage')}.")
    positive, negative = np.reshape([log_odds[pair] for pair in pairs], (-1, 2)).T
    return Replies(
        own=blend_with_judge(np.zeros_like(scores), positive, negative),
        final=blend_with_judge(scores, positive, negative),
    )


def _ask_endpoint(
    asked: list[Remark], scores: Floats, asking: TeacherOptions, embedder: Embedder
) -> Replies:
    rule = OneLabel([Label(name) for name in _ANSWERS])
    teacher = TeacherSession(replace(asking, question=_QUESTION), rule, embedder)
    texts = [f"Topic: {topic}\n{passage}" for topic, passage in asked]
    teacher.open(len(texts))
    teacher.ask(texts[:_FIRST_ASKED], scores[:_FIRST_ASKED])
    teacher.ask(texts, scores)
    notify(
        f"Asked {teacher.teacher.description} for the sentiment of "
        f"{counted(len(teacher.answers), 'passage')}. {teacher.usable:,} of its replies named one."
    )
    answers = [teacher.answers.get(text) for text in texts]
    chances = np.array([np.zeros(3) if answer is None else answer for answer in answers])
    return Replies(chances, chances)
