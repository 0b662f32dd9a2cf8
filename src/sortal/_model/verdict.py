"""How far a model's answers can be trusted, as a whole and label by label."""

import html
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from sortal._io.messages import Message, public
from sortal._model import verdict_wording

# A label is in doubt if its F1 is estimated under this. It lies between 50%, which must never pass,
# and 80%, which should, and nearer to the second because the estimate is rough.
MIN_F1 = 0.7

# The causes of doubt about a label, the most telling first. Saved models hold these names.
CAUSES = (
    "not_language",  # the texts are ids, dates, codes or garbled
    "language",  # they are not in English, and the encoder reads nothing else
    "lessons",  # people's answers show mistakes
    "teacher",  # a teacher's answers do
    "judge",  # the local judge's answers do
    "unfit",  # the label describes its rows no better than unrelated topics do
    "criterion",  # it stands against everything else, which names alone cannot check
    "unclear",  # the two encoders often differ, about all the labels
    "overlap",  # they differ about this one
    "unnamed",  # there is no catch-all, and it is given texts that fit no label
)


@dataclass(frozen=True)
class LabelVerdict:
    """What is known of one label. Its figures are estimates, and None where there is none."""

    rows: int = 0  # of the distinct fitted texts, about how many get it
    precision: float | None = None
    recall: float | None = None
    evidence: str = "names"  # or the answers of a "person", a "teacher" or the "judge"
    answers: int = 0  # of those, how many gave this label
    cause: str = ""  # of any doubt: one of CAUSES
    is_described: bool = False  # whether it has a description, so that advice does not ask for one

    @property
    def reliable(self) -> bool:
        return not self.cause


@public
@dataclass(frozen=True)
class Verdict:
    """How far a model's answers can be trusted. It holds none of the user's texts.

    Attributes
    ----------
    reliable : bool
        True only if the model has been checked, and no label and no sentiment is in doubt.
    message : str
        What was found and what to do about it, in two or three sentences.
    labels : dict
        For each label: its `rows`, `precision`, `recall`, the `evidence` for those, and whether it
        is `reliable`.
    doubted : tuple of str
        The labels that are in doubt, the worst first.
    """

    labels: Mapping[str, LabelVerdict] = field(default_factory=dict)  # none if it is unchecked
    accuracy: float | None = None  # a classifier's, as estimated
    answers: int = 0  # that it was checked against
    sentiment: str = ""  # "unchecked" or "wrong", if that is in doubt
    # Where the answered rows make up for the model's mistakes, the verdict on the model alone.
    on_new_texts: "Verdict | None" = None
    is_about_new_texts: bool = False

    @property
    def doubted(self) -> tuple[str, ...]:
        def severity(key: str) -> tuple[int, float]:
            label = self.labels[key]
            rank = CAUSES.index(label.cause) if label.cause in CAUSES else len(CAUSES)
            return rank, min(label.precision or 0, label.recall or 0)

        return tuple(sorted((k for k, x in self.labels.items() if not x.reliable), key=severity))

    @property
    def cause(self) -> str:
        """The chief cause of doubt, or "sentiment", "unchecked" or "sound"."""
        if not self.labels:
            return "unchecked"
        if self.doubted:
            return self.labels[self.doubted[0]].cause
        return "sentiment" if self.sentiment else "sound"

    @property
    def reliable(self) -> bool:
        return self.cause == "sound"

    @property
    def warns(self) -> bool:
        """Whether something was found wrong, which is more than not having been checked."""
        return self.cause not in ("sound", "unchecked")

    @property
    def finding(self) -> str:
        """The message without its advice."""
        return verdict_wording.state_finding(self)

    @property
    def message(self) -> Message:
        return Message(self.finding, verdict_wording.give_advice(self), code="verdict")

    def for_new_texts(self) -> "Verdict":
        """The verdict on texts that the model was not fitted on."""
        if self.on_new_texts is None:
            return self
        return replace(self.on_new_texts, sentiment=self.sentiment, is_about_new_texts=True)

    def to_dict(self) -> dict[str, Any]:
        """As the API gives it."""
        shown = ("rows", "precision", "recall", "evidence", "answers", "reliable")
        labels = {key: {name: getattr(x, name) for name in shown} for key, x in self.labels.items()}
        return {
            "reliable": self.reliable,
            "message": str(self.message),
            "doubted": list(self.doubted),
            "labels": labels,
        }

    def as_saved(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        labels = {key: LabelVerdict(**fields) for key, fields in saved["labels"].items()}
        on_new_texts = saved["on_new_texts"] and cls.from_saved(saved["on_new_texts"])
        return cls(**{**saved, "labels": labels, "on_new_texts": on_new_texts})

    def __repr__(self) -> str:
        return f"<Verdict: {self.message}>"

    def _repr_html_(self) -> str:
        def percent(share: float | None) -> str:
            return "" if share is None else f"{share:.0%}"

        rows = [("label", "rows", "precision", "recall", "evidence", "")]
        for key, x in self.labels.items():
            doubt = "" if x.reliable else "in doubt"
            rows.append(
                (key, f"{x.rows:,}", percent(x.precision), percent(x.recall), x.evidence, doubt)
            )
        cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
        table = "".join(f"<tr>{row}</tr>" for row in cells)
        return f"<p>{html.escape(self.message)}</p><table>{table}</table>"
