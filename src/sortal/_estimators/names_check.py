"""The verdict on a model that has only its names to go by. docs/method.md explains it."""

from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.fitting import Fitting
from sortal._estimators.row_choice import named_labels
from sortal._methods import label_quality
from sortal._methods.auto import fit_auto
from sortal._methods.head import Floats
from sortal._methods.label_quality import Marks, Quality
from sortal._methods.reliability import (
    CLEAR_AGREEMENT,
    above_chance,
    accuracy_beside,
    curve_for,
    expected_accuracy,
)
from sortal._methods.self_training import TEXTS_FOR_CATCH_ALL
from sortal._model import Model
from sortal._model.calibrator import Calibrator
from sortal._model.verdict import LabelVerdict, Verdict
from sortal._text.labels import is_catch_all
from sortal._text.labels.phrasing import named, phrases
from sortal._text.language import is_language, needs_multilingual

_MAX_TEXTS = 3000  # that are looked at
_MAX_TAGGED = 1000  # fewer, since tagging reads every clause
_MAX_SPELT = 300  # that are looked at to tell whether they are language at all
# With no answers to go by, a label's estimated F1 has to be a little higher than with some.
_MIN_F1 = 0.74
# A label fits its rows if it leads the decoys by this many standard deviations. Subjects that the
# texts are about lead by 2.9 or more, and judgements and unrelated names by under 2.2.
_MIN_CONTRAST = 2.5
_RIGHT_IF_UNFIT = 0.5  # the most that is believed of a label that does not fit
# Where this share of texts get no named label, those stand against the rest as a criterion does.
_LARGE_CATCH_ALL = 0.4
# With no catch-all, a run is doubted if one would take this share. Where the labels cover the texts
# it takes under a quarter, and where they cover half of them it takes more than this.
_MANY_UNNAMED = 0.3
_MAX_TRIED_WITH_CATCH_ALL = 1000  # texts
# With fewer texts, a tagger's thresholds owe little to the collection, which cannot mislead them.
_MIN_TEXTS_FOR_THRESHOLDS = 100
# With fewer texts than this for each label, a label that gets none is no surprise.
_TEXTS_TO_EXPECT_A_LABEL = 5
_MIN_SENTIMENT_AGREEMENT = 0.75


def check_names(model: Model, fitting: Fitting) -> Model:
    """The untaught model, with its verdict and its calibrator."""
    if not fitting.texts:
        return model
    if model.options["method"] != "auto":  # a baseline is not to pay for a second encoder
        fitting = replace(fitting, second_reads=0)
    embedder = fitting.embedder.of(model.encoder)
    texts = fitting.texts[: _MAX_TAGGED if model.rule.multi_label else _MAX_TEXTS]
    scores, vectors, _ = model.scorer.score(texts, embedder)
    marks = model.rule.marks(scores)
    members = label_quality.members_or_likeliest(marks, scores)
    is_unfit = _find_unfit(model, vectors, members, embedder)
    is_unreadable = _find_unreadable(model, fitting.texts)
    is_criterion = _is_criterion(model, marks)
    # Where one label takes every text, nothing shows that the others could get any.
    is_one_sided = len(texts) > 1 and not model.rule.multi_label and marks.all(axis=0).any()

    if model.rule.multi_label:
        chances = np.clip(model.scorer.to_scale(scores) + model.scorer.neutral, 0, 1)
        quality = label_quality.expected_quality(marks, chances)
        accuracy, are_subjects = None, False
        low_cause = "unclear" if is_criterion else "overlap"
    else:
        unfit_share = 1 if is_unreadable else marks[:, is_unfit].sum() / len(marks)
        accuracy = min(
            _estimate_accuracy(model, fitting, scores), 1 - _RIGHT_IF_UNFIT * unfit_share
        )
        model = replace(model, calibrator=Calibrator(*curve_for(scores, accuracy)))
        quality = _estimate_quality(model, fitting, scores)
        is_clear = above_chance(fitting.auto.agreement, len(model.labels)) >= CLEAR_AGREEMENT
        are_subjects = is_clear and not is_one_sided
        low_cause = "overlap" if are_subjects else "unclear"

    is_small = len(texts) < _TEXTS_TO_EXPECT_A_LABEL * len(model.labels) and not is_one_sided
    labels = {}
    for at, (key, label) in enumerate(zip(model.keys, model.labels, strict=True)):
        rows = round(marks[:, at].mean() * model.collection.count)
        if is_unreadable:
            cause = is_unreadable
        elif is_catch_all(label):
            cause = ""  # it is only as wrong as the other labels are
        elif is_criterion and named_labels(model) == 1:
            cause = "criterion"
        elif is_small and not rows:
            cause = ""
        elif is_unfit[at]:
            cause = "unfit"
        elif quality.f1[at] < _MIN_F1:
            cause = low_cause
        else:
            cause = "criterion" if is_criterion else ""
        labels[key] = LabelVerdict(rows, cause=cause, is_described=bool(label.description))
        if rows and cause in ("", low_cause):
            precision, recall = (round(float(each[at]), 3) for each in quality)
            labels[key] = replace(labels[key], precision=precision, recall=recall)
    verdict = Verdict(labels, None if is_criterion or is_unreadable else accuracy)
    if len(texts) == 1 and verdict.reliable:
        verdict = Verdict()  # one text is no check
    model = replace(model, verdict=verdict, untaught_verdict=replace(verdict, accuracy=accuracy))
    # Only subjects can miss a text: a sentiment is far from many of the texts that it is right for.
    if verdict.reliable and are_subjects:
        return _check_for_other_subjects(model, fitting, scores)
    return model


def check_sentiment(model: Model) -> Model:
    """Its sentiment is in doubt unless a teacher has checked some of it, and mostly agreed."""
    sentiment, doubt = model.sentiment, ""
    if sentiment and not sentiment.checked:
        doubt = "unchecked"
    elif sentiment and sentiment.agreed < _MIN_SENTIMENT_AGREEMENT * sentiment.checked:
        doubt = "wrong"
    return replace(model, verdict=replace(model.verdict, sentiment=doubt))


def _find_unreadable(model: Model, texts: list[str]) -> str:
    """The cause, if the encoder cannot read these texts."""
    sample = texts[:_MAX_SPELT]
    tokens, is_cut = lexicon_of(model.encoder).counts(sample)
    readable = is_cut | np.array([*map(is_language, sample, np.diff(tokens.indptr))])
    if model.encoder.english_only and needs_multilingual(texts):
        return "language"
    return "" if readable.mean() > 0.5 else "not_language"


def _find_unfit(model: Model, vectors: Floats, members: Marks, embedder: Embedder) -> Marks:
    """For each label, whether it describes its rows no better than an unrelated topic might."""
    labels = embedder.means([phrases(label) for label in named(model.labels)])
    general = embedder.background().mean(axis=0)
    contrast = label_quality.contrast_with_decoys(
        vectors, members[:, : len(labels)], labels, embedder.decoys(), general
    )
    return np.pad(contrast < _MIN_CONTRAST, (0, len(model.labels) - len(labels)))


def _check_for_other_subjects(model: Model, fitting: Fitting, scores: Floats) -> Model:
    """With no catch-all, the texts that one would take all get a wrong label."""
    if is_catch_all(model.labels[-1]) or len(fitting.texts) < TEXTS_FOR_CATCH_ALL:
        return model
    fitting = replace(fitting, texts=fitting.texts[:_MAX_TRIED_WITH_CATCH_ALL], corpus=None)
    evidence = fitting.evidence(other=True)
    given = fit_auto(evidence).head.probabilities(evidence.texts).argmax(axis=1)
    unnamed = float((given == len(model.labels)).mean())
    if unnamed < _MANY_UNNAMED:
        return model
    labels = {
        key: replace(label, cause="unnamed", precision=None) if label.rows else label
        for key, label in model.verdict.labels.items()
    }
    accuracy = (model.verdict.accuracy or 1) * (1 - unnamed)
    verdict, calibrator = Verdict(labels, accuracy), Calibrator(*curve_for(scores, accuracy))
    return replace(model, verdict=verdict, untaught_verdict=verdict, calibrator=calibrator)


def _is_criterion(model: Model, marks: Marks) -> bool:
    """Whether all depends on where the line is drawn, which two encoders can draw equally wrong."""
    if named_labels(model) == 1:
        return True
    if model.rule.multi_label and len(marks) < _MIN_TEXTS_FOR_THRESHOLDS:
        return False
    has_no_named_label = ~marks[:, : named_labels(model)].any(axis=1)
    return bool(has_no_named_label.mean() >= _LARGE_CATCH_ALL)


def _estimate_accuracy(model: Model, fitting: Fitting, scores: Floats) -> float:
    """The signals are the `auto` method's, so any other is measured against it."""
    auto = fitting.auto
    theirs = auto.head.probabilities(fitting.embedder.hold(fitting.texts[: len(scores)]).vectors)
    agreement = float((scores.argmax(axis=1) == theirs.argmax(axis=1)).mean())
    return accuracy_beside(expected_accuracy(theirs, auto.agreement), agreement, scores.shape[1])


def _estimate_quality(model: Model, fitting: Fitting, scores: Floats) -> Quality:
    """The mean of what a classifier's confidence implies, and of how far two opinions agree."""
    marks = model.rule.marks(scores)
    confidence = model.calibrator(scores.max(axis=1))[:, None]
    runners_up = np.where(marks, 0, scores)
    runners_up /= runners_up.sum(axis=1, keepdims=True) + 1e-30
    implied = label_quality.expected_quality(
        marks, np.where(marks, confidence, (1 - confidence) * runners_up)
    )
    ours, theirs = (np.eye(marks.shape[1], dtype=bool)[each] for each in fitting.auto.opinions)
    if model.options["method"] != "auto":
        ours = marks[: len(theirs)]
    agreed = label_quality.agreement(ours, theirs[: len(ours)])
    return Quality((implied.precision + agreed) / 2, (implied.recall + agreed) / 2)
