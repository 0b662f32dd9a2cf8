"""The local judge: a teacher that weighs a claim for each of a text's likeliest labels."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, softmax

from sortal._engines.teachers.claims import Claim, claims
from sortal._engines.teachers.entailment import Entailment, Pair
from sortal._engines.teachers.protocol import Answer, Query, Question, Scores, Usage
from sortal._text.labels import is_catch_all

# Log odds are twice the entailment logit, whose softmax is the usual score for one label a row.
_TEMPERATURE = 2.0


class Judge:
    is_judge = True

    def __init__(self, entailment: Entailment, question: Question) -> None:
        self._entailment, self._question, self._claims = entailment, question, claims(question)
        self.description, self.usage = f"the local judge, {entailment.name}", Usage()

    def is_kept(self, query: Query) -> bool:
        return self._entailment.are_kept(self._pairs(query))

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        waiting: dict[Pair, list[int]] = {}
        left, tokens = [], [0] * len(queries)
        for at, query in enumerate(queries):
            left.append(len(pairs := self._pairs(query)))
            for pair in pairs:
                waiting.setdefault(pair, []).append(at)
            if not pairs:  # the catch-all is the only label
                yield at, Answer(self._scores(query, {}))
        entailed: dict[Pair, float] = {}
        for pair, log_odds, cost in self._entailment.log_odds(list(waiting)):
            entailed[pair] = log_odds
            tokens[waiting[pair][0]] += cost
            self.usage.tokens += cost
            for at in waiting[pair]:
                left[at] -= 1
                if not left[at]:
                    self.usage.calls += bool(tokens[at])
                    self.usage.reused += not tokens[at]
                    yield at, Answer(self._scores(queries[at], entailed), tokens[at])

    def _weighed(self, query: Query) -> dict[int, Claim]:
        chosen = {at: self._claims[at] for at in query.candidates if at in self._claims}
        return chosen or self._claims

    def _pairs(self, query: Query) -> list[Pair]:
        return list({(query.text, x.hypothesis): None for x in self._weighed(query).values()})

    def _scores(self, query: Query, entailed: dict[Pair, float]) -> Scores:
        labels = self._question.labels
        scores = np.full(len(labels), np.nan)
        for at, claim in self._weighed(query).items():
            scores[at] = claim.log_odds(entailed[query.text, claim.hypothesis])
        if is_catch_all(labels[-1]):
            # At even odds, it wins exactly when no candidate is entailed.
            best = np.nanmax(scores[:-1], initial=-np.inf)
            scores[-1] = -best if self._question.multi_label else 0
        if self._question.multi_label:
            return np.asarray(expit(scores))
        seen = ~np.isnan(scores)
        scores[seen] = softmax(scores[seen] / _TEMPERATURE)
        return scores
