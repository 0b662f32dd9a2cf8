"""Gathering a run's provenance as its results go by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from sortal._model import Model, Predictions
from sortal._model.predictor import Predictor
from sortal._workflows.ledger import Ledger
from sortal._workflows.provenance import Provenance, identify_model
from sortal._workflows.sorting.columns import Added


class Recorder:
    def __init__(
        self, model: Model, predictor: Predictor, text_columns: Sequence[str], added: Added
    ) -> None:
        """`model` is the user's. The predictor's may have a teacher's answers for this run too."""
        provenance = Provenance.of(
            predictor.model,
            text_columns,
            predictor.speed,
            predictor.min_confidence,
            predictor.fitted_on_these,
        )
        self._provenance = replace(provenance, model=identify_model(model), added=added.bare_names)
        self._rule = model.rule
        self._ledger = Ledger()
        self._sizes = Counter[str]()
        self._rows = 0

    def add(self, texts: Sequence[str], predictions: Predictions) -> None:
        labels = list(map(self._rule.as_list, predictions.labels))
        confidence = map(self._rule.as_list, predictions.confidence)
        self._ledger.add(texts, zip(labels, confidence, predictions.decided_by, strict=True))
        self._sizes.update(chain.from_iterable(labels))
        self._rows += len(labels)
        if not self._rule.multi_label:  # among tags, a file cannot tell an empty text from no tag
            self._rows -= predictions.decided_by.count(None)

    def finish(self) -> Provenance:
        shares = {key: size / self._rows for key, size in sorted(self._sizes.items())}
        return replace(self._provenance, shares=shares, ledger=self._ledger)
