"""`suggest`: a codebook from the texts alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sortal._engines.embedder import Embedder
from sortal._engines.teachers import is_url
from sortal._estimators.classifier import Classifier
from sortal._estimators.codebook.collection import Collection
from sortal._estimators.codebook.drafts import Drafter
from sortal._estimators.codebook.groups import group_by_theme, place_labels
from sortal._estimators.codebook.sample import RowSample, sample_rows
from sortal._estimators.codebook.themes import Theme, describe_groups, describe_remarks
from sortal._io.messages import Advice, InputError, Option, check_whole_number, counted, notify
from sortal._text.labels import Label, Labels, as_label, gather
from sortal._text.labels.label import has_catch_all_name

FEWEST_TEXTS = 6  # two themes of three texts
# The options of `Classifier` that choose the encoder, and where it runs.
_ENCODER_OPTIONS = {"encoder", "prompt", "max_tokens", "precision", "threads", "device", "cache"}


class Codebook(list[Label]):
    """Suggested labels, and what is known of the rows that they were drawn from."""

    def __init__(self, themes: Sequence[Theme], sample: RowSample, non_answers: int) -> None:
        """`non_answers` are the rows that the sample kept, but that say nothing."""
        super().__init__(theme.label for theme in themes)
        covered = {text for theme in themes for text in theme.texts}
        self.rows = sample.rows
        self.shares = {theme.label.name: theme.rows / sample.rows for theme in themes}
        self.texts = {theme.label.name: theme.texts for theme in themes}
        self.coverage = sum(sample.texts[text] for text in covered) / sample.rows
        self.unanswered = 1 - (sample.texts.total() - non_answers) / sample.rows


def suggest(
    texts: Iterable[object],
    labels: Labels | None = None,
    *,
    number: int | None = None,
    inside: str | Label | None = None,
    teacher: str | None = None,
    teacher_model: str | None = None,
    question: str | None = None,
    budget: int | None = None,
    clean: bool = True,
    seed: int = 0,
    **options: Any,
) -> Codebook:
    """Propose labels for the texts' themes, to edit or to give to `Tagger` or `Classifier`.

    Parameters
    ----------
    labels : optional
        Labels that you have. Only the themes that they miss are proposed.
    number : int, optional
        How many to propose. By default, as many as the texts have themes, up to 40.
    inside : str or `Label`, optional
        The label that all these texts got. The themes inside it are proposed, with it as their
        group.
    teacher, teacher_model : str, optional
        The URL of a chat endpoint that drafts the labels, and its model.
    question : str, optional
        What the endpoint's labels should answer, such as "Why do people leave?".
    budget : int, default 200
        The most texts that the endpoint is sent.

    `clean`, `seed`, and the options that choose and run the encoder, are those of `Classifier`.

    Returns
    -------
    list of `Label`
        It also has `shares` and `texts`, which give each name's share of the rows and its texts,
        the most typical first; and `coverage`, the share of the rows that have any of them.
    """
    unknown = sorted(options.keys() - _ENCODER_OPTIONS)
    if unknown:
        raise TypeError(f"suggest() got an unexpected keyword argument {unknown[0]!r}")
    check_whole_number(seed, "seed", 0)
    if number is not None:
        check_whole_number(number, "number", 1)
    drafter = _open_drafter(teacher, teacher_model, question, budget)
    known = [] if labels is None or (isinstance(labels, list) and not labels) else gather(labels)

    sample = sample_rows(texts, known, clean=clean, seed=seed)
    _check_enough(sample)
    embedder = Classifier([], **options).open_embedder(list(sample.texts))
    parent = None if inside is None else as_label(inside)
    with embedder.bounded():
        return write_codebook(sample, embedder, known, parent, number, drafter, seed)


def write_codebook(
    sample: RowSample,
    embedder: Embedder,
    known: Sequence[Label] = (),
    inside: Label | None = None,
    number: int | None = None,
    drafter: Drafter | None = None,
    seed: int = 0,
) -> Codebook:
    """What `suggest` does, for a caller that has its sample and its embedder already."""
    _check_enough(sample)
    if inside and (inside.other or has_catch_all_name(inside.name)):
        inside = None  # what fitted no label has no subject in common
    known = [label for label in known if not inside or label.name != inside.name]
    collection = Collection(sample.texts, embedder, inside)

    # A user who asks for so many labels, or for further ones, is after subjects.
    remarks = [] if number or known or inside else describe_remarks(collection)
    drafted = drafter.draft(collection, known, number, seed) if drafter else None
    if drafted is None:
        groups = group_by_theme(collection, known, number, seed)
    else:
        groups = place_labels(collection, drafted)
    themes = describe_groups(collection, groups)

    names = {theme.label.name.casefold() for theme in themes}
    heading = "General remarks" if any(theme.label.group for theme in themes) else ""
    for remark in remarks:
        if remark.label.name not in names:
            themes.append(remark._replace(label=replace(remark.label, group=heading)))
    if not themes and not known:
        advice = Advice("Give ", Option("number"), " to have labels for the most alike of them.")
        raise InputError(
            f"No theme recurs in these {len(sample.texts):,} different texts. Check that the "
            "column holds words.",
            "" if number else advice,
        )
    if number and len(themes) < number and not known:
        notify(f"Only {counted(len(themes), 'theme')} could be told apart, and not {number}.")
    return Codebook(themes, sample, collection.count_non_answers())


def _check_enough(sample: RowSample) -> None:
    if len(sample.texts) < FEWEST_TEXTS:
        raise InputError(
            f"Labels cannot be suggested from {counted(len(sample.texts), 'different text')}. "
            f"Give at least {FEWEST_TEXTS}."
        )


def _open_drafter(
    teacher: str | None, model: str | None, question: str | None, budget: int | None
) -> Drafter | None:
    if budget is not None:
        check_whole_number(budget, "budget", 1)
    if teacher and is_url(teacher):
        return Drafter(teacher, model, question, budget)
    if teacher not in (None, "none", "auto") or model or question or budget:
        # What was given is not quoted, since a mistyped URL may hold a password.
        raise InputError(
            "Only a chat endpoint can draft labels, or take a question, a model or a budget.",
            Advice("Give ", Option("teacher"), " a URL that starts with http:// or https://."),
        )
    return None
