"""One label for each text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal._estimators.base import Estimator
from sortal._estimators.fitting import Fitting, Learned, check_sources
from sortal._estimators.sklearn_api import ScikitLearnClassifier
from sortal._estimators.true_labels import as_values
from sortal._io.messages import Advice, Command, InputError, check_choice, public
from sortal._io.values import each
from sortal._methods.claret import VARIANTS
from sortal._methods.head import Head
from sortal._methods.similarity import fit_similarity
from sortal._model.rules import OneLabel
from sortal._model.scorer import TextScorer
from sortal._text.labels import Label, Labels, keys
from sortal._text.labels.gold import Spellings, as_name
from sortal._text.labels.phrasing import bare_name

_MOST_TUNED = 500  # texts a label, as in CLARET


@public
@dataclass(eq=False, repr=False)
class Classifier(ScikitLearnClassifier, Estimator):
    """Gives each text one of the labels that you name, with no labelled data.

    Parameters
    ----------
    labels : list of str, `Label` or dict; or pathlib.Path
        The categories, or a labels file.
    method : str, default "auto"
        "auto" learns from the unlabelled texts. "similarity" is the plain cosine with each bare
        name. "claret-task", "claret-external" and "claret-task-external" are the paper's.
    teacher : "auto", "none", "local", a URL or a function, default "auto"
        Who is asked about a few chosen texts. "auto" asks the local judge, but only where the
        names fail their check; "local" always does. A URL is an OpenAI-compatible chat endpoint.
        A function takes a list of texts, and returns a label or None for each.
    teacher_model : str, optional
        The endpoint's model, another local judge, or a name to keep a function's answers under.
    budget : int, optional
        The most texts that the teacher is asked about.
    agreement : float, optional
        Ask as little as gives this agreement with the teacher, with 95% confidence.
    question : str, optional
        What is being asked, in words, for the teacher.
    corpus : path, optional
        A folder that `sortal.index` built.
    fine_tune : str or path, optional
        A transformer to train whole, such as "roberta-base". It needs the `train` extra.
    clean : bool, default True
        Leave out markup, quoted replies and signatures.
    speed : "exact", "balanced" or "fastest", default "exact"
        Trades accuracy for time.
    min_confidence : float, optional
        A text below this gets no label.
    encoder : str or path, default "intfloat/e5-small-v2"
        A Hugging Face name, a folder, or "multilingual". If none is named, a corpus's own is used,
        or else the multilingual one where many of the texts are not in English.
    prompt : str, optional
        Goes before every text, in place of the encoder's own.
    max_tokens : int, default 256
        How much of a text is read.
    precision : "int8" or "fp32", default "int8"
        The encoder's arithmetic.
    device : "cpu" or "cuda", default "cpu"
        What the encoder runs on.
    threads : int, optional
        The most cores to use.
    cache : bool, default True
        Keep vectors and teachers' answers on the disk, so that none is worked out twice.
    seed : int, default 0
        Fixes every random choice.

    Attributes
    ----------
    classes_ : numpy.ndarray of str
        The labels' names, sorted.
    reliable_ : bool
        False where Sortal doubts its own answers.
    pseudo_labelled_ : list of (str, str)
        The texts that CLARET or fine-tuning trained on, with their labels.

    Examples
    --------
    >>> import sortal
    >>> texts = ["I was charged twice.", "My parcel never came."]
    >>> model = sortal.Classifier(["billing", "delivery"]).fit(texts)
    >>> model.predict(["Where is my parcel?"])
    ['delivery']
    """

    _RULE = OneLabel

    def score(self, X: Iterable[object], y: Iterable[object], sample_weight: Any = None) -> float:
        """Accuracy. A text with no true label is skipped, and one with no prediction is wrong."""
        predicted, rule = self.predict(X), self.model_.rule
        names, spellings = map(as_name, as_values(y, len(predicted), rule)), Spellings(rule.labels)
        right = {
            row: given is not None and spellings.find(name) == rule.keys.index(given)
            for row, (name, given) in enumerate(zip(names, predicted, strict=True))
            if name
        }
        if not right:
            raise InputError("There are no true labels to score against.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[[*right]]
        return float(np.average([*right.values()], weights=weights))

    def _check(self, labels: list[Label]) -> None:
        check_choice(self.method, "method", ["auto", "similarity", *VARIANTS])
        if len(labels) == 1:
            raise InputError(
                f"With the one label {labels[0].name!r}, every text would get it. Add a label "
                "named 'other' for the texts that do not fit it.",
                Advice("Or use ", Command("find"), " or ", Command("tag"), "."),
            )
        check_sources(self.method, self.corpus, self.fine_tune)

    def _score(self, fitting: Fitting) -> Learned:
        if self.method in VARIANTS:
            learned = fitting.claret(self.method)
        else:
            is_plain = self.method == "similarity"
            head = fit_similarity(fitting.evidence(bare_name)) if is_plain else fitting.auto.head
            learned = Learned(
                head, fitting.embedder, _surest(head, fitting) if self.fine_tune else ()
            )
        return fitting.fine_tune(self.fine_tune, learned) if self.fine_tune else learned

    def _scorer_and_rule(self, head: Head, labels: list[Label]) -> tuple[TextScorer, OneLabel]:
        return TextScorer(head), OneLabel(labels)


def _surest(head: Head, fitting: Fitting) -> list[tuple[str, str]]:
    """The surer half of each label's texts, to fine-tune on."""
    scores = head.probabilities(fitting.embedder.hold(fitting.texts).vectors)
    pairs = []
    for at, name in enumerate(keys(fitting.labels)):
        rows = np.flatnonzero(scores.argmax(axis=1) == at)
        rows = rows[scores[rows, at] >= np.median(scores[rows, at])] if len(rows) else rows
        pairs += [(fitting.texts[row], name) for row in rows[:_MOST_TUNED]]
    return pairs


def classify(texts: Iterable[object], labels: Labels, **options: Any) -> list[str | None]:
    """Fit a `Classifier` with these options on the texts, and return its label for each.

    The answers depend on the whole collection. For answers that hold from one batch to the
    next, fit a `Classifier` once and call its `predict`.
    """
    cells = list(each(texts))
    return Classifier(labels, **options).fit_predictor(cells).labels(cells)
