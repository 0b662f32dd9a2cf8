"""Running a fitted model on rows, a chunk at a time, at one of the three speeds."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import Encoder
from sortal._engines.student_encoder import StudentEncoder
from sortal._io.messages import about, notify, progress
from sortal._io.values import as_string, chunks, each
from sortal._methods.head import Floats
from sortal._model.lessons import Source, digests
from sortal._model.model import Assessed, Model
from sortal._model.non_answers import find_non_answers
from sortal._model.predictions import Predictions, joined
from sortal._model.tally import Tally
from sortal._model.verdict import Verdict
from sortal._text.labels.answers import NON_ANSWER
from sortal._text.language import CHARACTERS

# The rows of a chunk at each speed, which take a second or two. Long texts make it shorter.
SPEEDS = {"exact": 512, "balanced": 2048, "fastest": 4096}
CHUNK_CHARACTERS = 4_000_000
_SCORED_AT_ONCE = 1024  # texts, so that the arrays stay small
_SCORED_CHARACTERS = 500_000  # likewise
_PROBES = 1024  # the texts of a chunk that are looked at for language and drift
# The rest are a person's.
_DECIDERS = {Source.NOBODY: "model", Source.TEACHER: "teacher", Source.LOG: "teacher"}


class Batch(NamedTuple):
    """One model's work on one chunk."""

    predictions: Predictions
    reasons: list[Any]  # if they were asked for: each row's cell of what earned its labels
    counts: dict[str, int]  # of the rows that deserve a notice
    probes: dict[str, Floats]  # the beginnings of some of the texts, and their vectors


@dataclass(frozen=True)
class Predictor:
    model: Model
    embedder: Embedder  # of the model's encoder
    speed: str = "exact"
    min_confidence: float | None = None
    explain: bool = False
    fitted_on_these: bool = False  # in which case the texts cannot have drifted
    subject: str = ""  # that its notices start with, where several models run together

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.model.keys)

    @property
    def verdict(self) -> Verdict:
        """On the texts of this run."""
        verdict = self.model.verdict
        return verdict if self.fitted_on_these else verdict.for_new_texts()

    @cached_property
    def _encoder(self) -> Encoder:
        if self.speed == "exact" or self.model.student is None:
            return self.embedder
        return StudentEncoder(self.model.encoder, self.model.student)

    def batches(self, texts: Iterable[object]) -> Iterator[Batch]:
        """In flat memory. The notices come after the last one."""
        cells = chunks(map(as_string, each(texts)), SPEEDS[self.speed], len, CHUNK_CHARACTERS)
        total = len(texts) if isinstance(texts, Sized) else None
        for _, (batch,) in predict_chunks([self], ((None, [chunk]) for chunk in cells), total):
            yield batch

    def predictions(self, texts: Iterable[object]) -> Predictions:
        parts = [batch.predictions for batch in self.batches(texts)]
        return joined(parts, self.classes, sentiment=self.model.sentiment is not None)

    def labels(self, texts: Iterable[object]) -> list[Any]:
        """Without keeping the scores, which can be far larger."""
        return [cell for batch in self.batches(texts) for cell in batch.predictions.labels]

    def batch(self, cells: Sequence[str]) -> Batch:
        model = self.model
        texts = [model.prepare(cell) for cell in cells]
        scored, matched = self._scored_and_matched(texts)
        groups = [*chunks(scored, _SCORED_AT_ONCE, len, _SCORED_CHARACTERS)]
        parts = [*map(self.assess, groups)]

        # Each table has a row for each distinct text, and a last one that stands for no text.
        rest = np.zeros((len(matched) + 1, len(model.labels)))
        rest[np.arange(len(matched)), np.array([*matched.values()], int)] = 1
        scores = np.vstack([*(part.scores for part in parts), rest])
        calibrated = np.vstack([*(part.confidence for part in parts), rest])
        truncated = np.concatenate([*(part.truncated for part in parts), np.zeros(len(rest), bool)])
        sources = chain.from_iterable(part.sources.tolist() for part in parts)
        deciders = [*(_DECIDERS.get(x, "person") for x in sources), *["match"] * len(matched), None]
        labels, confidence = model.rule.decide(scores, calibrated, self.min_confidence)
        labels[-1] = confidence[-1] = None

        position: dict[str | None, int] = {t: at for at, t in enumerate([*scored, *matched])}
        for group, part in zip(groups, parts, strict=True):
            for text in self._non_answers(group, part):
                del position[text]
        rows = [position.get(text, -1) for text in texts]
        sentiment = self._sentiment([*scored, *matched], labels)
        predictions = Predictions(
            labels=model.rule.each([labels[row] for row in rows]),
            confidence=model.rule.each([confidence[row] for row in rows]),
            scores=scores[rows][:, np.argsort(np.array(model.keys, object))],
            classes=self.classes,
            definitions=model.labels,
            decided_by=[deciders[row] for row in rows],
            sentiment=sentiment and model.rule.each([sentiment[row] for row in rows]),
        )
        empty, unscored = texts.count(None), rows.count(-1)
        counts = Counter(rows=len(texts), empty=empty, non_answers=unscored - empty)
        counts["none_of_these"] = int((~predictions.scores.any(axis=1)).sum()) - unscored
        if model.rule.multi_label:
            counts["none_of_these"] = 0
        counts["doubtful"] = predictions.labels.count(None) - unscored - counts["none_of_these"]
        counts["truncated"] = int(truncated[rows].sum())
        reasons = self._reasons(texts, predictions) if self.explain else []
        return Batch(predictions, reasons, counts, _probes(scored, parts))

    def assess(self, texts: list[str]) -> Assessed:
        """Score prepared texts, at this speed."""
        found, student = self.model.assess(texts, self._encoder), self.model.student
        if self.speed == "balanced" and student is not None:
            cut_off = np.inf if student.cut_off is None else student.cut_off
            doubtful = np.flatnonzero(self.model.rule.margin(found.scores) <= cut_off)
            if len(doubtful):
                exact = self.model.assess([texts[at] for at in doubtful], self.embedder)
                found.scores[doubtful], found.confidence[doubtful] = exact.scores, exact.confidence
        return found

    def _non_answers(self, texts: list[str], found: Assessed) -> Iterable[str]:
        """Those that say nothing, going by their meaning. A lesson outweighs that."""
        if self.model.non_answers is None:
            return []
        says_nothing = find_non_answers(self.model.non_answers, texts, found.vectors)
        return compress(texts, says_nothing & (found.sources == Source.NOBODY))

    def _scored_and_matched(self, texts: list[str | None]) -> tuple[list[str], dict[str, int]]:
        """The distinct texts that need scoring, and those that a label `matches`."""
        answers = {text: self.model.answers.of(text) for text in dict.fromkeys(texts) if text}
        if self.model.lessons is not None:  # a person's word beats a match, and a non-answer
            whole = [text for text, answer in answers.items() if answer is not None]
            for text, source in zip(
                whole, self.model.lessons.sources_of(digests(whole)), strict=True
            ):
                if source == Source.PERSON or (source and answers[text] == NON_ANSWER):
                    answers[text] = None
        scored = [text for text, answer in answers.items() if answer is None]
        return scored, {t: at for t, at in answers.items() if at is not None and at != NON_ANSWER}

    def _sentiment(self, texts: list[str], labels: list[Any]) -> list[Any] | None:
        """A cell for each of `labels`, the last of which stands for no text."""
        if self.model.sentiment is None:
            return None
        when_unsure = self.embedder if self.speed == "balanced" else None
        found = self.model.sentiment.of_texts(
            texts, labels[:-1], self.model.scorer, self._encoder, when_unsure
        )
        return [*found, None]

    def _reasons(self, texts: list[str | None], predictions: Predictions) -> list[Any]:
        rule, scorer = self.model.rule, self.model.scorer
        return [
            cell
            and text
            and scorer.reasons(text, [*map(rule.keys.index, rule.as_list(cell))], self._encoder)
            for text, cell in zip(texts, predictions.labels, strict=True)
        ]


def _probes(texts: list[str], parts: list[Assessed]) -> dict[str, Floats]:
    step = -(-len(texts) // _PROBES) or 1
    vectors = islice(chain.from_iterable(part.vectors for part in parts), 0, None, step)
    pairs = zip(texts[::step], vectors, strict=True)
    return {text[:CHARACTERS]: vector.copy() for text, vector in pairs}


# Whatever the caller wants back with a chunk, and the chunk's cells for each of the models.
Chunk = tuple[Any, list[list[str]]]
# Does `batches_of` for each chunk, in order, but elsewhere: on a cluster, or from a journal.
Mapper = Callable[[Iterable[Chunk]], Iterable[tuple[Any, list[Batch]]]]


def batches_of(predictors: Sequence[Predictor], cells: list[list[str]]) -> list[Batch]:
    """Each model's work on its own cells of one chunk. A text that they share is encoded once."""
    with ExitStack() as stack:
        for predictor in predictors:
            if len(predictors) > 1 or predictor.model.sentiment:  # which reads the clauses again
                stack.enter_context(predictor.embedder.remembering())
        return [predictor.batch(own) for predictor, own in zip(predictors, cells, strict=True)]


def predict_chunks(
    predictors: Sequence[Predictor],
    waiting: Iterable[Chunk],
    total: int | None,
    mapper: Mapper | None = None,
    *,
    with_verdict: bool = True,  # among the notices, unless the caller shows it
) -> Iterator[tuple[Any, list[Batch]]]:
    """The one predict loop. It shows the progress through `total` rows, and ends with notices."""
    tallies = [Tally() for _ in predictors]
    here = ((kept, batches_of(predictors, cells)) for kept, cells in waiting)
    with predictors[0].embedder.bounded(), progress("Sorting", total, "rows") as bar:
        for kept, batches in mapper(waiting) if mapper else here:
            for tally, batch in zip(tallies, batches, strict=True):
                tally.add(batch.counts, batch.probes)
            bar.update(len(batches[0].predictions))
            yield kept, batches
    for tally, predictor in zip(tallies, predictors, strict=True):
        with about(predictor.subject):
            tally.notify(predictor.model, new_texts=not predictor.fitted_on_these)
            if with_verdict and predictor.verdict.warns:
                notify(predictor.verdict.message)
