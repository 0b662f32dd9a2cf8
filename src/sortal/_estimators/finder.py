"""Finding the texts that match one criterion, however few they are."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, cast

import numpy as np

from sortal._engines.teachers import TeacherUnavailable
from sortal._estimators.classifier import Classifier
from sortal._estimators.distillation import distilled
from sortal._estimators.fitting import Fitting
from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.search import POOL, Search, search
from sortal._estimators.search_outcome import state_outcome
from sortal._estimators.teacher_fit import open_texts
from sortal._estimators.teacher_session import TeacherSession, usual_budget
from sortal._io.messages import Advice, InputError, Option, notify, public
from sortal._io.values import each
from sortal._methods.head import Head
from sortal._model import Model, Predictions
from sortal._model.matches import Found, criterion_labels
from sortal._model.predictor import Predictor
from sortal._model.rules import OneCriterion
from sortal._model.scorer import TextScorer
from sortal._text.labels import Label


@public
@dataclass(eq=False, repr=False)
class Finder(Classifier):
    """A `Classifier` of one criterion against the rest, which looks for the matches as it fits.

    Parameters
    ----------
    labels : str
        The criterion, such as "a complaint about staff".
    recall : float, optional
        Ask until this share of the teacher's matches has been found, with 95% confidence. With no
        `budget`, there is no cap.

    The other parameters are those of `Classifier`. The teacher is the local judge unless another
    is given. A function returns True, False or None for each text, and so does `teach` take them.
    """

    _: KW_ONLY
    recall: float | None = None

    _RULE = OneCriterion
    _reads_every_text = True
    _search = cast(Search | None, None)  # what the last fit's search saw

    def find(self, texts: Iterable[object]) -> Found:
        """Which of these texts match, and the rank of each."""
        texts = list(each(texts))
        return Found.of(self.predictor_for(texts).predictions(texts))

    def fit_find(self, texts: Iterable[object]) -> Found:
        """Search these texts with the teacher's help, and say how many matches may be missed."""
        texts = list(each(texts))
        predictions = self.fit_predictor(texts).predictions(texts)
        return self.conclude(predictions)

    def conclude(self, predictions: Predictions) -> Found:
        """The outcome of the last fit's search, given its predictions for the same texts."""
        found = Found.of(predictions)
        if self._search is None or not self._search.answers:
            return found
        return state_outcome(found, self._search, self.verdict_, has_budget=bool(self.budget))

    def predict(self, texts: Iterable[object]) -> list[Any]:
        """Whether each text matches."""
        return self.find(texts).matches

    def fit_predict(
        self, texts: Iterable[object], y: Iterable[object] | None = None, *, source: str = "person"
    ) -> list[Any]:
        cells = list(each(texts))
        return Found.of(self.fit_predictor(cells, y, source=source).predictions(cells)).matches

    def score(self, X: Iterable[object], y: Iterable[object], sample_weight: Any = None) -> float:
        """The F1 of its matches, against True or False for each text."""
        predicted = np.array(self.predict(X))
        truths = self._RULE(self._gather_labels()).read_truths(list(each(y, "labels")))
        ours, true = predicted[[*truths]], np.array([each[0] > 0 for each in truths.values()])
        return float(2 * (ours & true).sum() / max(ours.sum() + true.sum(), 1))

    def _gather_labels(self) -> list[Label]:
        return criterion_labels(self.labels)

    def _check(self, labels: list[Label]) -> None:
        super()._check(labels)
        if self.agreement is not None:
            raise InputError(
                "A search promises no agreement, which a no on every row could meet.",
                Advice("Give ", Option("recall"), "."),
            )
        if self.recall is None:
            return
        if not isinstance(self.recall, int | float) or not 0 < self.recall <= 1:
            raise InputError(
                Option("recall"),
                f" must be above 0 and at most 1, such as 0.9, not {self.recall!r:.40}.",
            )
        if self.teacher == "none":
            raise InputError(Option("recall"), " is that of a teacher's matches, so it needs one.")

    def _scorer_and_rule(self, head: Head, labels: list[Label]) -> tuple[TextScorer, OneCriterion]:
        return TextScorer(head), OneCriterion(labels)

    def _learn_from_teacher(
        self,
        model: Model,
        fitting: Fitting,
        texts: Iterable[object],
        distinct: int,
        trial: JudgeTrial | None,
    ) -> tuple[Model, TeacherSession | None]:
        """Unlike a classifier's, it looks through every text, and not just the fitted sample."""
        self._search = None
        asking, embedder = self._asking(), fitting.embedder
        waiting = _shuffled_texts(model, texts, fitting.seed)
        if asking.teacher == "none" or asking.budget == 0 or not waiting:
            return model, None
        teacher = TeacherSession(asking, model.rule, embedder)
        usual = usual_budget(len(waiting), is_judge=teacher.teacher.is_judge)
        budget = asking.budget or (usual if self.recall is None else len(waiting))
        teacher.open(min(budget, len(waiting)))
        try:
            model, self._search = search(
                _ranker(model, fitting, len(waiting), self.speed),
                waiting,
                teacher,
                trial,
                self.recall,
            )
        except TeacherUnavailable as error:
            if not asking.is_optional or self.recall is not None:
                raise
            notify("The rows are ranked by the criterion alone, with no teacher. ", error)
        return replace(model, student=None), teacher


def _shuffled_texts(model: Model, cells: Iterable[object], seed: int) -> list[str]:
    """Those that are distinct and still open, in a random order that ignores the rows' own."""
    prepared = filter(None, map(model.prepare, each(cells)))
    texts = sorted({text for text in prepared if model.answers.of(text) is None})
    np.random.default_rng(seed).shuffle(texts)
    return open_texts(model, texts)


def _ranker(model: Model, fitting: Fitting, texts: int, speed: str) -> Predictor:
    """What reads the whole file. At a fast speed, the encoder then reads only the likeliest."""
    embedder = fitting.embedder
    if speed == "exact" or texts <= POOL:
        return Predictor(model, embedder, speed)
    return Predictor(distilled(model, fitting.texts, embedder), embedder, "fastest")


def find(texts: Iterable[object], criterion: str, **options: Any) -> Found:
    """The texts that match a criterion, such as "a complaint about staff".

    It ranks every text, asks the teacher about the likeliest, learns, and repeats. The options are
    those of `Finder`.
    """
    return Finder(criterion, **options).fit_find(texts)
