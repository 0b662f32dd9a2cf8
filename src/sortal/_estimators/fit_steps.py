"""The steps of a fit in their order, and what each kind of estimator supplies to them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder
from sortal._estimators.cascade import run_cascade
from sortal._estimators.distillation import distilled
from sortal._estimators.encoder_choice import Unnamed
from sortal._estimators.fitting import (
    FIRST_READ_BY_SECOND,
    MAX_ENCODED_IN_HASTE,
    Fitting,
    FittingSample,
    Learned,
    fitting_sample,
)
from sortal._estimators.given_answers import read_lessons
from sortal._estimators.inheritance import forebears, inherit_lessons
from sortal._estimators.judge_view import JudgeTrial
from sortal._estimators.learning import from_examples, learn
from sortal._estimators.names_check import check_names, check_sentiment
from sortal._estimators.options import Options
from sortal._estimators.remarks import fit_non_answers
from sortal._estimators.teacher_fit import learn_from_teacher, open_teacher_for
from sortal._estimators.teacher_session import TeacherSession
from sortal._io.values import each
from sortal._methods.drift import Collection
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.predictor import Predictor
from sortal._model.rules import Rule
from sortal._model.scorer import Scorer
from sortal._text.cleaning import Boilerplate
from sortal._text.labels import Label, gather


class Fitted(NamedTuple):
    model: Model
    embedder: Embedder  # which holds the fitted texts' vectors
    pseudo_labelled: Sequence[tuple[str, str]]


class FitSteps(Options):
    _RULE: ClassVar[type[Rule]]

    def _fit(
        self,
        texts: Iterable[object],
        y: Iterable[object] | None,
        *,
        source: str,
        distil: bool,
        earlier: Model | None,
        embedder: Embedder | None,
    ) -> Fitted:
        """`Estimator.fit_predictor` describes the arguments."""
        labels = self._checked_labels(earlier)
        if y is not None or (self._reads_every_text and isinstance(texts, Iterator)):
            texts = list(each(texts))  # they are read more than once
        lessons = from_examples(self._RULE(labels))
        if y is not None:
            lessons += read_lessons(self._RULE(labels), list(texts), y, source)
        trial = self._judge_trial()

        sample, fitting = self._sampled(texts, labels, earlier, embedder)
        with fitting.embedder.bounded():
            if self._joins_two_views:
                fitting = fitting.reading_no_more_than_needed()
            model, embedder, pseudo_labelled = self._from_names(fitting, sample.cleaning)
            model = check_names(model, fitting)
            model = learn(
                inherit_lessons(model, earlier, fitting.texts, embedder), lessons, embedder, trial
            )
            embedder = embedder.of(model.encoder)  # which fine-tuning changes

            model, teacher = self._learn_from_teacher(
                model, replace(fitting, embedder=embedder), texts, len(sample.texts), trial
            )
            budget_left = self.budget and self.budget - (len(teacher.answers) if teacher else 0)
            model = check_sentiment(self._finished(model, fitting, earlier, budget_left))

            if distil or self.speed != "exact":
                model = distilled(
                    model, fitting.texts, embedder, sample.texts[len(fitting.texts) :]
                )
            if teacher and self.agreement is not None:
                model = run_cascade(
                    Predictor(model, embedder, self.speed), texts, teacher, self.seed
                )
        if teacher:
            teacher.report()
        return Fitted(model, embedder, pseudo_labelled)

    # What each kind of estimator supplies.

    def _check(self, labels: list[Label]) -> None:
        """Refuse labels or options that cannot work, before any text is read."""
        raise NotImplementedError

    def _score(self, fitting: Fitting) -> Learned:
        """Fit a head from the names and the unlabelled texts."""
        raise NotImplementedError

    def _scorer_and_rule(self, head: Any, labels: list[Label]) -> tuple[Scorer, Rule]:
        raise NotImplementedError

    def _text_vectors(self, fitting: Fitting) -> Floats:
        """Those of the first texts or of all, as its scorer will have them."""
        return fitting.embedder.hold(fitting.texts).vectors

    def _gather_labels(self) -> list[Label]:
        return gather(self.labels)

    @property
    def _reads_every_text(self) -> bool:
        """Whether a fit goes through them all again, once it has drawn its sample."""
        return self.agreement is not None

    def _learn_from_teacher(
        self,
        model: Model,
        fitting: Fitting,
        texts: Iterable[object],
        distinct: int,
        trial: JudgeTrial | None,
    ) -> tuple[Model, TeacherSession | None]:
        """Of the `texts`, so many `distinct` ones were sampled. There may be no teacher to ask."""
        teacher = open_teacher_for(model, self._asking(), texts, distinct, fitting.embedder)
        if teacher:
            model = learn_from_teacher(model, fitting.texts, fitting.embedder, teacher, trial)
        return model, teacher

    def _finished(
        self, model: Model, fitting: Fitting, earlier: Model | None, budget: int | None
    ) -> Model:
        """Add what needs the final labels. `budget` is what is left of the user's."""
        return model

    # The first steps of `_fit`.

    def _checked_labels(self, earlier: Model | None) -> list[Label]:
        self.__post_init__()
        labels = self._gather_labels()
        self._check_options()
        self._check(labels)
        if earlier:
            forebears(earlier, labels)
        return labels

    @property
    def _joins_two_views(self) -> bool:
        return self.method == "auto" and not self._RULE.multi_label

    def _sampled(
        self,
        texts: Iterable[object],
        labels: list[Label],
        earlier: Model | None,
        shared: Embedder | None,
    ) -> tuple[FittingSample, Fitting]:
        # A fault in the encoder or the corpus is found before the texts are read.
        spec = earlier.encoder if earlier else self._resolve_encoder()
        corpus = None if self.corpus is None else Corpus(Path(self.corpus), spec)
        sample = fitting_sample(texts, labels, clean=self.clean, seed=self.seed, earlier=earlier)
        if isinstance(self.encoder, Unnamed) and not earlier:
            spec = self._resolve_encoder(sample.texts)
        embedder = shared.of(spec) if shared else self._embedder(spec)
        encoded = sample.texts if self.speed == "exact" else sample.texts[:MAX_ENCODED_IN_HASTE]
        fitting = Fitting(labels, encoded, embedder, corpus, int(self.seed))
        if self.speed == "fastest":
            fitting = replace(fitting, second_reads=FIRST_READ_BY_SECOND)
        return sample, fitting

    def _from_names(
        self, fitting: Fitting, cleaning: Boilerplate | None
    ) -> tuple[Model, Embedder, Sequence[tuple[str, str]]]:
        head, embedder, pseudo_labelled = self._score(fitting)
        vectors = self._text_vectors(replace(fitting, embedder=embedder))
        second_view = fitting.second_view if self._joins_two_views else None
        collection = Collection.of(vectors, embedder.background(), second_view)
        scorer, rule = self._scorer_and_rule(head, fitting.labels)
        model = Model(self._options(), embedder.spec, scorer, rule, collection, cleaning)
        if not (self.fine_tune or self._is_a_papers_method):
            model = replace(model, non_answers=fit_non_answers(fitting.labels, embedder))
        return model, embedder, pseudo_labelled
