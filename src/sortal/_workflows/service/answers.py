"""A request to the service, and its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sortal._estimators.pipeline import in_short_steps
from sortal._io.messages import Message, collecting_notices
from sortal._model.predictor import Batch, Predictor
from sortal._model.rules import Rule
from sortal._workflows.sorting import Added

Record = dict[str, Any]


class Request(NamedTuple):
    texts: Sequence[str | None]
    scores: bool = False
    min_confidence: float | None = None


class Outcome(NamedTuple):
    """What a model made of one text. Both are empty if there was nothing to read."""

    text: object
    labels: list[str]
    confidence: list[float]
    was_read: bool
    is_unlabelled: bool  # as when it fell below min_confidence


@dataclass
class Answer:
    results: list[Any]
    notices: list[Message]
    model: str | None = None  # the loaded model's fingerprint, if that is what answered
    outcomes: list[Outcome] = field(default_factory=list)


def answer_with(predictor: Predictor, request: Request) -> Answer:
    """A record for each text, with the command's columns."""
    if request.min_confidence is not None:
        predictor = replace(predictor, min_confidence=request.min_confidence)
    model = predictor.model
    added = Added(model.rule, scores=request.scores, sentiment=model.sentiment is not None)
    names = [name for name in added.names if not name.startswith("score:")]
    with collecting_notices() as notices:
        answer = Answer([], notices)
        for texts, batch in in_short_steps(predictor, request.texts):
            answer.outcomes += read_outcomes(texts, batch, model.rule)
            for cells in zip(*added.columns(batch), strict=True):
                record = dict(zip(names, cells, strict=False))
                if request.scores:
                    record["scores"] = dict(
                        zip(predictor.classes, cells[len(names) :], strict=True)
                    )
                answer.results.append(record)
    return answer


def read_outcomes(texts: Sequence[object], batch: Batch, rule: Rule) -> Iterator[Outcome]:
    found = batch.predictions
    for text, labels, confidence in zip(texts, found.labels, found.confidence, strict=True):
        was_read = confidence is not None
        yield Outcome(
            text, rule.as_list(labels), rule.as_list(confidence), was_read, labels is None
        )
