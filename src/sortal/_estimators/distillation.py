"""Making a model's student, and testing it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._engines.student_encoder import StudentEncoder
from sortal._methods.head import Floats, Sparse
from sortal._methods.scopes import ENGLISH, Roles
from sortal._methods.student import Company, Student
from sortal._model import Model
from sortal._model.model import Assessed
from sortal._model.passage_scorer import PassageScorer
from sortal._text.bundled import background_texts

_TESTED_SHARE = 0.2  # of the texts, which is kept from the student in order to test it
_MOST_TESTED = 500
_FEWEST_TESTED = 20
_MOST_TRIED = 2000  # texts, which are enough to tell which kind of student suits the labels
_MOST_PASSAGES = 4000  # that a tagger's student learns from, besides the texts
# A regression's answers fall short of the truth. That tips no choice among labels, but it leaves a
# tagger's scores under their thresholds, so its student is stretched by this factor.
_TAGGERS_STRETCH = 1.25
_FEW_TEXTS = 800  # with fewer, the student learns from general text too
_TOLERATED_LOSS = 0.012  # of accuracy, at `balanced`. The loss against true labels is less
_LEAST_SHARE = 0.1  # that it sends to the encoder, since a small test can find no fault by luck
_FEWEST_ASKED = 15  # of the tested texts, likewise

_Students = dict[tuple[int, bool], Student]
# A student knows nothing of labels, so questions that share an embedder and texts share it too.
_made: WeakKeyDictionary[Embedder, dict[tuple[str, ...], _Students]] = WeakKeyDictionary()


def distilled(
    model: Model, texts: Sequence[str], embedder: Embedder, unread: Sequence[str] = ()
) -> Model:
    """The model with a student. `texts` are distinct, and in a random order.

    `unread` are more of the collection's texts, which the encoder is spared.
    """
    tests = int(np.clip(_TESTED_SHARE * len(texts), _FEWEST_TESTED, _MOST_TESTED))
    tests = tests if len(texts) >= 2 * tests else 0
    tested, rest = texts[:tests], texts[tests:]
    school = _School(rest, tested, unread, embedder, _passages_of(model, rest))
    if not tested:
        return replace(model, student=school.student(len(rest), scoped=False))

    def assessed(count: int, scoped: bool) -> Assessed:
        return model.assess(tested, StudentEncoder(model.encoder, school.student(count, scoped)))

    # "Not good" is unlike "good", but "my card has not arrived" is still about its arrival. So
    # whether negation is to be heeded depends on the labels, and both ways are tried.
    theirs, tried = model.assess(tested, embedder), min(len(rest), _MOST_TRIED)
    kinds = (False, True) if model.encoder.english_only else (False,)
    trials = {scoped: assessed(tried, scoped) for scoped in kinds}
    scoped = min(kinds, key=lambda kind: np.square(trials[kind].scores - theirs.scores).sum())
    if tried < len(rest):
        ours, student = assessed(len(rest), scoped), school.student(len(rest), scoped)
    else:  # the tested texts are too large a part to go without
        ours, student = trials[scoped], school.student(len(texts), scoped)
    agreed = (model.rule.marks(ours.scores) == model.rule.marks(theirs.scores)).all(axis=1)
    cut_off = _cut_off(model, ours, theirs)
    return replace(model, student=replace(student, agreement=float(agreed.mean()), cut_off=cut_off))


def _passages_of(model: Model, texts: Sequence[str]) -> list[str]:
    """The clauses and sentences that a tagger scores, which the student has to read too."""
    if not isinstance(model.scorer, PassageScorer):
        return []
    passages = dict.fromkeys(model.scorer.passages_of(texts[:_MOST_TRIED]))
    whole = set(texts)
    return [passage for passage in passages if passage not in whole][:_MOST_PASSAGES]


def _cut_off(model: Model, ours: Assessed, theirs: Assessed) -> float:
    """The lowest margin above which the student's answers lose no more than is tolerated.

    A different answer loses as much as the encoder is surer of its own, so little on a toss-up.
    """
    changes = model.rule.marks(theirs.scores).astype(int) - model.rule.marks(ours.scores)
    losses = np.clip((changes * (theirs.confidence - 0.5)).sum(axis=1), 0, 1)
    margins = model.rule.margin(ours.scores)
    surest_first = np.argsort(-margins, kind="stable")
    trusted = np.sum(losses[surest_first].cumsum() <= _TOLERATED_LOSS * len(losses))
    most = len(losses) - max(_FEWEST_ASKED, int(_LEAST_SHARE * len(losses)))
    return float(margins[surest_first[min(trusted, most)]])


class _School:
    """Makes students of one collection. The tested texts are the last that they learn from."""

    def __init__(
        self,
        rest: Sequence[str],
        tested: Sequence[str],
        unread: Sequence[str],
        embedder: Embedder,
        passages: Sequence[str],
    ) -> None:
        self._passages = passages
        self._texts, self._untested = [*rest, *tested], [*rest, *unread]
        self._embedder, self._lexicon = embedder, lexicon_of(embedder.spec)
        self._general = background_texts() if len(rest) < _FEW_TEXTS else []
        material = (*self._texts, *unread, *passages)
        self._students = _made.setdefault(embedder, {}).setdefault(material, {})

    def student(self, count: int, scoped: bool) -> Student:
        """One that learned from the first `count` texts. If `scoped`, it heeds negation."""
        if (count, scoped) not in self._students:
            blank, company, embeddings = self._start
            blank = replace(blank, roles=self._roles() if scoped else None)
            examples = self._examples([*self._texts[:count], *self._passages])
            learned = blank.updated(*examples, embeddings).absorbing(company)
            if self._passages:
                rows, mapping = _TAGGERS_STRETCH * learned.rows, _TAGGERS_STRETCH * learned.mapping
                learned = replace(learned, rows=rows, mapping=mapping)
            self._students[count, scoped] = learned
        return self._students[count, scoped]

    def _examples(self, texts: list[str]) -> tuple[Sparse, Floats]:
        counts, _ = self._lexicon.counts([*texts, *self._general])
        return counts, self._vectors(texts)

    def _vectors(self, texts: list[str]) -> Floats:
        general = self._embedder.background()[: len(self._general)]
        return np.vstack([self._embedder.hold(texts).vectors, general])

    @cached_property
    def _start(self) -> tuple[Student, Company, Floats]:
        """A blank student, each token's company, and the input embeddings with that added."""
        embeddings = self._lexicon.embeddings()
        counts, _ = self._lexicon.counts([*self._untested, *self._general])
        blank = Student.blank(counts, self._vectors(self._texts), embeddings)
        company = blank.company(counts, embeddings)
        embeddings[company.tokens] += company.rows
        return blank, company, embeddings

    def _roles(self) -> Roles:
        roles = np.zeros(self._lexicon.size, np.uint8)
        for role, words in ENGLISH.items():
            roles[self._lexicon.ids_of(words.split())] |= role.value
        return roles


def with_student_updated(model: Model, texts: Sequence[str], embedder: Embedder) -> Model:
    if model.student is None:
        return model
    lexicon = lexicon_of(model.encoder)
    counts, vectors = lexicon.counts(texts)[0], embedder.hold(texts).vectors
    return replace(model, student=model.student.updated(counts, vectors, lexicon.embeddings()))
