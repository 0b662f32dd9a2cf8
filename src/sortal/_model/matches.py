"""A criterion as a pair of labels, and the matches that a model of those finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sortal._io.messages import InputError, Message, public
from sortal._model.predictions import Predictions
from sortal._text.labels import Label, as_label, is_catch_all

# The answers that stand for a match, and for none. As former names, any teacher may give them.
YES = ("true", "yes", "y", "1", "match")
NO = ("false", "no", "n", "0", "no match")


def criterion_labels(criterion: Any) -> list[Label]:
    """The criterion and the catch-all. It may be a sentence, a `Label`, or a list that has one."""
    if isinstance(criterion, list | tuple):
        named = [label for label in map(as_label, criterion) if not is_catch_all(label)]
        if len(named) != 1:
            raise InputError("Give one criterion, such as 'a complaint about staff'.")
        (criterion,) = named
    if isinstance(criterion, str) and not criterion.strip():
        raise InputError("The criterion is empty. Say what to find: 'a complaint about staff'.")
    label = as_label(criterion)
    rest = "no match" if label.name.casefold() == "other" else "other"
    return [replace(label, other=False, formerly=YES), Label(rest, other=True, formerly=NO)]


@public
@dataclass(frozen=True, eq=False)
class Found:
    """What `sortal.find` found. Each list has an entry for each text.

    Attributes
    ----------
    matches : list of bool
    rank : list of int
        From 1, the likeliest match. Matches that the teacher or a person confirmed come first.
    decided_by : list
        "teacher", "person" or "model", or None for a text with nothing to read.
    missed : (int, int)
        The fewest and the most of the teacher's matches that were missed, with 95% confidence.
        With no teacher, that may be any text that is not marked.
    message : str
        The same in words.
    """

    matches: list[bool] = field(repr=False)
    rank: list[int] = field(repr=False)
    decided_by: list[str | None] = field(repr=False)
    missed: tuple[int, int]
    message: Message

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        """From the predictions of a `Finder`, with nothing known of what it missed."""
        criterion = predictions.definitions[0].name
        matches = [label == criterion for label in predictions.labels]
        scores = predictions.scores[:, predictions.classes.index(criterion)]
        rank = rank_rows(matches, scores, predictions.decided_by)
        pairs = zip(matches, predictions.decided_by, strict=True)
        unknown = sum(who == "model" and not is_match for is_match, who in pairs)
        message = Message(f"Found {sum(matches):,}. How many were missed is not known.")
        return cls(matches, rank, list(predictions.decided_by), (0, unknown), message)

    def __len__(self) -> int:
        return len(self.matches)

    def to_dict(self, *, prefix: str = "") -> dict[str, list[Any]]:
        """The columns that the command adds, for `frame.assign(**found.to_dict())`."""
        return {
            f"{prefix}match": list(self.matches),
            f"{prefix}rank": list(self.rank),
            f"{prefix}decided_by": list(self.decided_by),
        }


def rank_rows(
    matches: Sequence[bool], scores: Sequence[float] | Any, decided_by: Sequence[str | None]
) -> list[int]:
    """Confirmed matches, then the model's rows by their scores, then refused and empty rows."""

    def tier(is_match: bool, who: str | None) -> int:
        if who is None:
            return 3
        if who == "model":
            return 1
        return 0 if is_match else 2

    order = np.lexsort((-np.asarray(scores), np.array([*map(tier, matches, decided_by)])))
    ranks: list[int] = (np.argsort(order) + 1).tolist()
    return ranks
