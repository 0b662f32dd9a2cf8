"""The local judge: a teacher that weighs a claim for each of a text's likeliest labels."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sortal._engines.teachers.claims import Claim, claims
from sortal._engines.teachers.deberta import Pair
from sortal._engines.teachers.entailment import Entailment
from sortal._engines.teachers.protocol import Answer, Query, Question, Scores, Usage
from sortal._methods.head import softmax
from sortal._methods.logistic import expit
from sortal._text.labels import is_catch_all

Entailed = Mapping[Pair, float]  # log odds

_TEMPERATURE = 3.0  # the judge is too sure of itself; this gave the least log loss over four sets
# Labels whose log odds are this near the best are weighed again in a second wording, since
# between them the wording decides as much as the text. That adds about a fifth to the work.
_CLOSE_CALL = 3.0


class Judge:
    is_judge = True

    def __init__(self, entailment: Entailment, question: Question) -> None:
        self._entailment = entailment
        self._question = question
        self._claims = claims(question)
        self.description = f"the local judge ({entailment.name})"
        self.usage = Usage()

    def is_kept(self, query: Query) -> bool:
        entailed = self._entailment.kept(self._find_missing_pairs(query, {}))
        entailed |= self._entailment.kept(self._find_missing_pairs(query, entailed))
        return not self._find_missing_pairs(query, entailed)

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        entailed: dict[Pair, float] = {}
        tokens = [0] * len(queries)
        unanswered = dict(enumerate(queries))

        def answer_ready(positions: list[int]) -> Iterator[tuple[int, Answer]]:
            for at in positions:
                if at in unanswered and not self._find_missing_pairs(queries[at], entailed):
                    if tokens[at]:
                        self.usage.calls += 1
                    else:
                        self.usage.reused += 1
                    yield at, Answer(self._score(unanswered.pop(at), entailed), tokens[at])

        while unanswered:  # once for every text, and once more for the close calls
            waiting: dict[Pair, list[int]] = {}
            for at, query in unanswered.items():
                for pair in self._find_missing_pairs(query, entailed):
                    waiting.setdefault(pair, []).append(at)
            for pair, log_odds, cost in self._entailment.log_odds(list(waiting)):
                entailed[pair] = log_odds
                tokens[waiting[pair][0]] += cost
                self.usage.tokens += cost
                yield from answer_ready(waiting[pair])
            yield from answer_ready(list(unanswered))

    def _choose_claims(self, query: Query) -> dict[int, Claim]:
        chosen = {at: self._claims[at] for at in query.candidates if at in self._claims}
        return chosen or self._claims

    def _find_missing_pairs(self, query: Query, entailed: Entailed) -> list[Pair]:
        """The pairs that have to be worked out next. None once the text can be answered."""
        pairs = [(query.text, claim.hypothesis) for claim in self._choose_claims(query).values()]
        if all(pair in entailed for pair in pairs):
            close = self._find_close_calls(self._weigh_claims(query, entailed))
            pairs = [(query.text, self._claims[at].reworded) for at in close]
        return [pair for pair in pairs if pair not in entailed]

    def _weigh_claims(self, query: Query, entailed: Entailed) -> dict[int, float]:
        weighed = self._choose_claims(query).items()
        return {at: x.log_odds(entailed[query.text, x.hypothesis]) for at, x in weighed}

    def _find_close_calls(self, log_odds: dict[int, float]) -> list[int]:
        bar = max(log_odds.values(), default=0) - _CLOSE_CALL
        close = [at for at, odds in log_odds.items() if odds > bar and self._claims[at].reworded]
        return close if len(close) > 1 and not self._question.multi_label else []

    def _score(self, query: Query, entailed: Entailed) -> Scores:
        labels = self._question.labels
        log_odds = self._weigh_claims(query, entailed)
        scores = np.full(len(labels), np.nan)
        scores[list(log_odds)] = list(log_odds.values())
        close = self._find_close_calls(log_odds)
        if close:
            # The second wording only reorders them. Whether any is entailed is left to the first.
            reworded = [entailed[query.text, self._claims[at].reworded] for at in close]
            both = (scores[close] + reworded) / 2
            scores[close] = both - both.max() + scores[close].max()
        if is_catch_all(labels[-1]):
            # At even odds, it wins exactly when no candidate is entailed.
            best = max(log_odds.values(), default=-np.inf)
            scores[-1] = -best if self._question.multi_label else 0
        if self._question.multi_label:
            return np.asarray(expit(scores))
        seen = ~np.isnan(scores)
        scores[seen] = softmax(scores[None, seen] / _TEMPERATURE)[0]
        return scores
