"""What the user should be told about a run's rows, gathered in flat memory."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from sortal._io.messages import Advice, Command, Key, Option, counted, notify
from sortal._methods.head import Floats
from sortal._model.model import Model
from sortal._text.language import notify_if_not_english
from sortal._text.texts import Sample

_PROBES = 3000


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._sample = Sample(_PROBES)
        self._vectors: dict[str, Floats] = {}

    def add(self, counts: Mapping[str, int], probes: Mapping[str, Floats]) -> None:
        self.counts.update(counts)
        self._sample.add(probes)
        self._vectors |= probes
        if len(self._vectors) > 3 * _PROBES:  # copied, to let go of their chunks
            self._vectors = {text: self._vectors[text].copy() for text in self._sample.texts()}

    def notify(self, model: Model, *, new_texts: bool) -> None:
        def rows(what: str) -> str:
            return f"{counted(self.counts[what], 'row')} of {self.counts['rows']:,}"

        if self.counts["empty"]:
            notify(f"No text, and so no label, in {rows('empty')}.", code="empty")
        if self.counts["non_answers"]:
            notify(
                f'A non-answer such as "n/a", and so no label, in {rows("non_answers")}. '
                "Emoji alone count as one.",
                Advice("To label those, list them under a label's ", Key("matches"), "."),
                code="non_answers",
            )
        if self.counts["none_of_these"]:
            notify(f"The teacher chose none of the labels for {rows('none_of_these')}.")
        if self.counts["doubtful"]:
            notify(
                "Below ", Option("min_confidence"), f", and so left unlabelled: {rows('doubtful')}."
            )
        truncated = self.counts["truncated"]
        if truncated:
            limit = model.scorer.limit(model.encoder.max_tokens)
            notify(f"The text was cut in {counted(truncated, 'row')}: ", limit, code="cut")
        sample = self._sample.texts()
        if model.encoder.english_only:
            notify_if_not_english(sample)
        if new_texts and model.collection.has_drifted(np.array([self._vectors[t] for t in sample])):
            notify(
                "These texts have drifted from those that the model was fitted on: there may be a "
                "new topic, or another mix.",
                Advice(Command("suggest", Option("labels")), " finds what the labels miss."),
                code="drift",
            )
