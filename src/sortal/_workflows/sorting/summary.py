"""What a run's summary needs, gathered chunk by chunk in flat memory."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from sortal._model import Predictions
from sortal._model.predictor import Predictor
from sortal._text.words import suggested_keywords

_TYPICAL = 2  # texts a label, which keep twenty labels on one screen
_SHOWN_CHARACTERS = 300  # of a typical text: more than a terminal's line holds
_MOST_TAGGED = 2000  # texts that keywords are suggested from, which is enough to rank them
_TAGGED_CHARACTERS = 1000  # of each of those, so that memory stays flat
_KEYWORDS = 5  # suggested for each label, which fit on its line


class Summary:
    def __init__(self, predictor: Predictor) -> None:
        model = predictor.model
        self._model = model
        self.verb = model.rule.verb
        self.verdict = predictor.verdict.message
        self.rows = 0
        self.unlabelled = 0
        self.sizes = Counter(dict.fromkeys(model.keys, 0))
        self.sentiments: dict[str, Counter[str]] = defaultdict(Counter)  # of each tag, if asked
        self._typical: dict[str, set[tuple[float, str]]] = defaultdict(set)
        self._tagged: dict[str, list[str]] = {}

    def add(self, cells: Sequence[str], predictions: Predictions) -> None:
        as_list = self._model.rule.as_list
        members = defaultdict(list)
        given = [*map(as_list, predictions.labels)]
        for cell, keys, confidence in zip(cells, given, predictions.confidence, strict=True):
            for key, number in zip(keys, as_list(confidence), strict=False):
                members[key].append((number, cell))
        for keys, sentiments in zip(given, predictions.sentiment or (), strict=False):
            for key, sentiment in zip(keys, as_list(sentiments), strict=True):
                self.sentiments[key][sentiment] += 1
        self.rows += len(cells)
        self.unlabelled += given.count([])
        for key, pairs in members.items():
            self.sizes[key] += len(pairs)
            surest = heapq.nlargest(_TYPICAL, set(pairs))
            surest = [(number, self._as_read(cell, _SHOWN_CHARACTERS)) for number, cell in surest]
            self._typical[key] = {*heapq.nlargest(_TYPICAL, self._typical[key].union(surest))}
        if self._model.rule.reason_columns:
            self._keep_for_keywords(cells, given)

    def _keep_for_keywords(self, cells: Sequence[str], given: Sequence[list[str]]) -> None:
        for cell, keys in zip(cells, given, strict=True):
            if len(self._tagged) >= _MOST_TAGGED:
                break
            text = self._as_read(cell, _TAGGED_CHARACTERS)
            if text:
                self._tagged[text] = keys

    def _as_read(self, cell: str, most: int) -> str:
        return (self._model.prepare(cell) or "")[:most]

    def list_typical(self, key: str) -> list[str]:
        """The label's surest texts."""
        return [text for _, text in sorted(self._typical[key], reverse=True)]

    def suggest_keywords(self) -> dict[str, list[str]]:
        """New ones for each label, where keywords are among a model's reasons."""
        if not self._tagged:
            return {}
        return suggested_keywords(self._tagged, self._model.labels, _KEYWORDS)
