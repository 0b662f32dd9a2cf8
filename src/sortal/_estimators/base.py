"""The verbs that the Classifier and the Tagger share."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import with_files
from sortal._estimators import pickles
from sortal._estimators.cascade import run_cascade
from sortal._estimators.fit_steps import FitSteps
from sortal._estimators.given_answers import read_lessons
from sortal._estimators.learning import learn
from sortal._estimators.lesson_review import doubted_lessons, forget_lessons
from sortal._estimators.teacher_session import TeacherOptions, TeacherSession
from sortal._io.values import each
from sortal._methods.head import Floats
from sortal._model import Model, Predictions
from sortal._model.predictor import Predictor
from sortal._model.rules import Rule
from sortal._model.store import save_model
from sortal._model.verdict import Verdict
from sortal._text.labels import Labels

_SWAPPING = threading.Lock()  # held for the instant in which an estimator takes a changed model


@dataclass(eq=False, repr=False)
class Estimator(FitSteps):
    _referee = cast(TeacherOptions | None, None)  # the teacher that `load` was given, if any

    def fit(
        self, texts: Iterable[object], y: Iterable[object] | None = None, *, source: str = "person"
    ) -> Self:
        """Learn from unlabelled texts, or from the names alone if there are none.

        Where `y` is given, each of its values that is not null is taught as that text's truth.
        With `source="teacher"` they are an LLM's answers, as in `teach`.
        """
        self.fit_predictor(texts, y, source=source, distil=True)
        return self

    def fit_predictor(
        self,
        texts: Iterable[object],
        y: Iterable[object] | None = None,
        *,
        source: str = "person",
        distil: bool = False,
        earlier: Model | None = None,
        embedder: Embedder | None = None,
        columns: Sequence[str] = (),
    ) -> Predictor:
        """Fit, for a run on the same texts. A fit that fails changes nothing.

        A model that will be saved needs `distil`, for the fast speeds. Give an `embedder` to share
        its vectors. `columns` are those of a file that the texts came from.
        """
        model, embedder, pseudo_labelled = self._fit(
            texts, y, source=source, distil=distil, earlier=earlier, embedder=embedder
        )
        model = replace(model, columns=tuple(columns or (earlier.columns if earlier else ())))
        self._settle(model)
        self.pseudo_labelled_: Sequence[tuple[str, str]] = pseudo_labelled
        return Predictor(model, embedder, self.speed, self.min_confidence, fitted_on_these=True)

    def teach(
        self,
        texts: Iterable[object],
        labels: Iterable[object],
        *,
        source: str = "person",
        offered: Iterable[str] | None = None,
    ) -> Self:
        """Refine the model with true labels. Null ones are skipped, and calls add up.

        With `source="teacher"` they are an LLM's answers or raw replies, which weigh less and may
        be overruled. `offered` are the labels that they were chosen among, if not all of today's.
        """
        cells, rule = list(each(texts)), self.model_.rule
        answers = labels if hasattr(labels, "shape") else list(each(labels, "labels"))
        lessons = read_lessons(rule, cells, answers, source, offered)
        embedder = self._embedder(self._model.encoder)

        def add(model: Model) -> Model:
            current = lessons
            if model.keys != rule.keys:  # another thread has relabelled it meanwhile
                current = read_lessons(model.rule, cells, answers, source, offered)
            with embedder.bounded():
                return learn(model, current, embedder, self._judge_trial())

        return self._change(add)

    def forget(
        self,
        texts: Iterable[object] | None = None,
        labels: Iterable[object] | None = None,
        *,
        source: str | None = None,
    ) -> Self:
        """Take lessons back: those of these texts, or of one `source`, "person" or "teacher".

        With `labels` too, a text's lesson goes only if it still gives that answer.
        """
        cells = None if texts is None else list(each(texts))
        answers = None if labels is None else list(each(labels, "labels"))
        return self._change(lambda model: forget_lessons(model, cells, answers, source))

    def doubts(self, texts: Iterable[object]) -> list[dict[str, Any]]:
        """Those of these texts that were taught, the most doubtful answer first.

        Each has its `row` among the texts, the answer that was `given` and its `source`, the one
        that the other lessons would have `suggested`, and the `doubt`: the chance that it is wrong.
        """
        return doubted_lessons(self.model_, list(each(texts)))

    def relabel(self, labels: Labels, texts: Iterable[object]) -> Self:
        """Fit again with other labels, keeping everything that has been taught.

        A label takes over the lessons of the one with its name, and of those in its `formerly`.
        To split a label, list it there in each of its parts. If the estimator has a teacher, that
        is asked about what the change has left open.
        """
        changed = replace(self, labels=replace(self, labels=labels)._gather_labels())
        texts = list(texts) if isinstance(texts, Iterator) else texts  # it may be read twice
        self._change(lambda model: changed.fit_predictor(texts, distil=True, earlier=model).model)
        self.labels, self.pseudo_labelled_ = changed.labels, changed.pseudo_labelled_
        return self

    def predictions(self, texts: Iterable[object]) -> Predictions:
        """Each text's labels, their confidence, every label's score, and who decided."""
        texts = list(texts) if self._referee and isinstance(texts, Iterator) else texts
        return self.predictor_for(texts).predictions(texts)

    def predict(self, texts: Iterable[object]) -> list[Any]:
        """Each text's label or, from a Tagger, its list of labels. An empty text gets None."""
        texts = list(texts) if self._referee and isinstance(texts, Iterator) else texts
        return self.predictor_for(texts).labels(texts)

    def predict_proba(self, texts: Iterable[object]) -> Floats:
        """A row of scores for each text, in the order of `classes_`. An empty text's are 0."""
        return self.predictions(texts).scores

    def fit_predict(
        self, texts: Iterable[object], y: Iterable[object] | None = None, *, source: str = "person"
    ) -> list[Any]:
        """`fit`, then `predict` on the same texts, encoding each of them once."""
        cells = list(each(texts))
        return self.fit_predictor(cells, y, source=source, distil=True).labels(cells)

    def save(self, path: str | os.PathLike[str], *, with_encoder: bool = False) -> None:
        """Write the fitted model to a folder, which `sortal.load` opens.

        `with_encoder` puts the encoder's weights inside, and the judge's if the model reads with
        it, so that it never needs a network.
        A model in that folder is replaced, unless it was taught texts that this one was not.
        """
        save_model(self.model_to_save(with_encoder), Path(path))

    @property
    def reliable_(self) -> bool:
        """False where Sortal doubts its own answers, or has had no texts to check them on."""
        return self.model_.verdict.reliable

    @property
    def verdict_(self) -> Verdict:
        """How far its answers can be trusted, as a whole and label by label."""
        return self.model_.verdict

    # For a run over a file or a stream, which reads its texts batch by batch.

    @property
    def model_(self) -> Model:
        """All that it has learned."""
        self._check_is_fitted()
        return self._model

    @property
    def gives_sentiment(self) -> bool:
        return bool(getattr(self, "sentiment", False))

    def make_rule(self) -> Rule:
        """One that gives its results their shape, whether or not it has been fitted."""
        return self._RULE(self._gather_labels())

    def open_embedder(self, sample: Sequence[str] = ()) -> Embedder:
        """That of the encoder which it names or, if none, one that suits a `sample` of texts."""
        return self._embedder(self._resolve_encoder(sample))

    def predictor(self, embedder: Embedder | None = None) -> Predictor:
        """What runs the model alone. Give an `embedder` to share its vectors."""
        model = self.model_
        self._check_running_options()
        if model.judge and "judge" in model.views and self.speed != "fastest":
            model.judge.folder()  # which says so, before any work, if the judge cannot be had
        embedder = embedder.of(model.encoder) if embedder else self._embedder(model.encoder)
        return Predictor(model, embedder, self.speed, self.min_confidence)

    def predictor_for(self, texts: Iterable[object], embedder: Embedder | None = None) -> Predictor:
        """For a run on these texts. If `load` was given a teacher, that is asked about some.

        They are then read several times, and the estimator stays as it was.
        """
        predictor = self.predictor(embedder)
        if self._referee is None:
            return predictor
        teacher = TeacherSession(self._referee, predictor.model.rule, predictor.embedder)
        model = run_cascade(predictor, texts, teacher, self.seed)
        teacher.report()
        return replace(predictor, model=model)

    def with_referee(self, asking: TeacherOptions | None) -> Self:
        """A copy that refers its doubtful texts to this teacher as it predicts, or to none."""
        twin = copy(self)
        twin._referee = None
        if asking and asking.teacher != "none" and not asking.is_optional:
            twin._referee = replace(asking, question=asking.question or self.question)
        return twin

    def model_to_save(self, with_encoder: bool) -> Model:
        """Its model, with the speed and the min_confidence that it has now."""
        self._check_running_options()
        now = {name: self._options()[name] for name in ("speed", "min_confidence")}
        model = replace(self.model_, options=self.model_.options | now)
        if with_encoder:
            judge = model.judge and model.judge.with_files()
            model = replace(model, encoder=with_files(model.encoder), judge=judge)
        return model

    # The rest is bookkeeping.

    def _settle(self, model: Model) -> Self:
        self._model = model
        self.classes_ = np.array(sorted(model.keys), object)
        return self

    def _change(self, change: Callable[[Model], Model]) -> Self:
        """If another thread changes the model first, the change is made again on top of that."""
        while True:
            before = self.model_
            after = change(before)
            with _SWAPPING:
                if self._model is before:
                    return self._settle(after)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return pickles.as_state(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes, model = pickles.from_state(state)
        self.__dict__.update(attributes)
        if model:
            self._settle(model)
