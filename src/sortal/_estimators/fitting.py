"""What an estimator fits on, and the ways of fitting that both estimators offer."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sortal._engines.corpus import Corpus
from sortal._engines.embedder import Embedder
from sortal._estimators.encoder_choice import second_encoder
from sortal._estimators.fine_tuning import check_can_tune, fine_tuned
from sortal._io.messages import Command, InputError, Option, listed, notify
from sortal._io.values import each
from sortal._methods import Evidence
from sortal._methods.auto import Fit, fit_auto
from sortal._methods.claret import VARIANTS, best_trial
from sortal._methods.graph import MOST_TEXTS
from sortal._methods.head import Floats
from sortal._methods.reliability import CLEAR_AGREEMENT, above_chance
from sortal._model import Model
from sortal._text.cleaning import RULES, Boilerplate, learn_boilerplate, message
from sortal._text.labels import Label, as_words, is_catch_all, keys
from sortal._text.labels.answers import Answers
from sortal._text.labels.phrasing import Phrases, blank, named, phrases
from sortal._text.texts import MAX_CHARACTERS, Sample, as_text

# Fitting reads a seeded sample of this many distinct texts. More adds time, and not accuracy.
MAX_FITTED_TEXTS = 20_000
# At the fast speeds, only this many of them are encoded. The student reads the rest for itself.
MAX_ENCODED_IN_HASTE = 2000
# The second encoder reads this many first. At `fastest` it reads no more, as the student cannot
# follow what more add.
FIRST_READ_BY_SECOND = 1000
# Nor does it where there are this many of them for each label, and the two encoders clearly agree.
_ENOUGH_FOR_A_LABEL = 200
_IMPLICIT_OTHER = "(no label)"


class FittingSample(NamedTuple):
    cleaning: Boilerplate | None  # what was learned about cleaning
    texts: list[str]  # distinct, cleaned, and in a random order


def fitting_sample(
    values: Iterable[object],
    labels: Sequence[Label],
    *,
    clean: bool,
    seed: int,
    earlier: Model | None = None,
) -> FittingSample:
    rules = earlier.cleaning.rules if earlier and earlier.cleaning else RULES
    cells = (message(v, MAX_CHARACTERS, rules) if clean else as_text(v) for v in each(values))
    sample, cleaning = Sample(MAX_FITTED_TEXTS, seed).add(cells).texts(), None
    if clean:
        # Taught texts are known by their cleaned form, so a relabelled model cleans as before.
        cleaning = earlier.cleaning if earlier else learn_boilerplate(sample)
    cleaned = (as_text(cleaning.strip(text) if cleaning else text) for text in sample)
    answers = Answers(labels)
    texts = [text for text in dict.fromkeys(cleaned) if text and answers.of(text) is None]
    return FittingSample(cleaning, texts)


class Learned(NamedTuple):
    head: Any
    embedder: Embedder  # of the encoder that the head goes with, which fine-tuning changes
    pseudo_labelled: Sequence[tuple[str, str]] = ()  # each text that it trained on, and its label


@dataclass(frozen=True)
class Fitting:
    labels: list[Label]
    texts: list[str]  # distinct, cleaned, and in a random order
    embedder: Embedder
    corpus: Corpus | None
    seed: int = 0
    second_reads: int = MOST_TEXTS  # the most texts that a second encoder is run on

    @cached_property
    def _second(self) -> "Fitting | None":
        """The same for the first texts, with a second encoder."""
        spec = second_encoder(self.embedder.spec) if self.second_reads and self.texts else None
        if spec is None:
            return None
        return Fitting(self.labels, self.texts[: self.second_reads], self.embedder.of(spec), None)

    @property
    def second_view(self) -> Floats | None:
        """A second encoder's vectors of the first texts, if there is one."""
        return self._second.embedder.hold(self._second.texts).vectors if self._second else None

    @cached_property
    def auto(self) -> Fit:
        """What the `auto` method makes of these labels, as one for each text."""
        return fit_auto(self.both_views())

    def reading_no_more_than_needed(self) -> "Fitting":
        """For the `auto` method: the same, or one whose second encoder stops early."""
        is_short = min(len(self.texts), self.second_reads) <= FIRST_READ_BY_SECOND
        if is_short or _ENOUGH_FOR_A_LABEL * len(self.labels) > FIRST_READ_BY_SECOND:
            return self
        brief = replace(self, second_reads=FIRST_READ_BY_SECOND)
        is_clear = above_chance(brief.auto.agreement, len(self.labels)) >= CLEAR_AGREEMENT
        return brief if is_clear else self

    def both_views(self) -> Evidence:
        return replace(self.evidence(), second=self._second.evidence() if self._second else None)

    def evidence(
        self, phrase: Callable[[Label], Phrases] = phrases, other: bool = False
    ) -> Evidence:
        """`other` asks for a catch-all even if the labels have none."""
        other = other or is_catch_all(self.labels[-1])
        return Evidence(
            labels=self.embedder.means([phrase(label) for label in named(self.labels)]),
            blank=self.embedder.means([blank(phrase)])[0] if other else None,
            background=self.embedder.background(),
            texts=self.embedder.hold(self.texts).vectors,
            corpus=self.corpus,
        )

    def claret(self, variant: str, *, other: bool = False) -> Learned:
        trial = best_trial(variant, self.evidence(other=other))
        source = self.texts if variant == "claret-task" else self.corpus
        assert source is not None
        names = [*keys(self.labels), _IMPLICIT_OTHER]
        idle = [names[at] for at, rows in enumerate(trial.examples) if not len(rows)]
        if idle:
            notify(
                f"Nothing was retrieved for {listed(idle)}, so the name alone stands for each. "
                "Give more texts or a larger corpus, or describe the label."
            )
        pairs = [(source[row], names[at]) for at, rows in enumerate(trial.examples) for row in rows]
        return Learned(trial.head, self.embedder, pairs)

    def fine_tune(self, base: str | os.PathLike[str], linear: Learned) -> Learned:
        """Train a whole transformer on the texts that the linear head chose."""
        names = [*keys(self.labels), _IMPLICIT_OTHER][: linear.head.width]
        pairs = list(linear.pseudo_labelled)
        present = {name for _, name in pairs}
        pairs += [(as_words(name), name) for name in names if name not in present]
        targets = np.eye(len(names), dtype=np.float32)[[names.index(name) for _, name in pairs]]
        spec, head = fine_tuned(
            base, [text for text, _ in pairs], targets, self.embedder, self.seed
        )
        return Learned(head, self.embedder.of(spec), linear.pseudo_labelled)


def check_sources(method: str, corpus: object, fine_tune: str | os.PathLike[str] | None) -> None:
    if corpus is None and method in VARIANTS and method != "claret-task":
        raise InputError(
            f"{method} retrieves from an external corpus. Build one with ",
            Command("index"),
            ", and give it as ",
            Option("corpus"),
            "; or use claret-task, which needs none.",
        )
    if corpus is not None and method in ("similarity", "claret-task"):
        notify(f"The method {method} does not use the corpus.")
    if fine_tune is not None:
        check_can_tune(fine_tune)
