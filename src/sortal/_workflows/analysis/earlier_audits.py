"""An audit of another file measures the model, so it can correct any file that this sorted."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal._io.messages import Advice, InputError, Option, counted, notify
from sortal._io.tables import Row, Table
from sortal._methods.head import Floats
from sortal._model.predictor import Predictor
from sortal._text.words import words
from sortal._workflows.analysis.conditions import Condition, Mask, match_rows
from sortal._workflows.analysis.passages import draw_rows
from sortal._workflows.analysis.sorted_file import Given, SortedFile
from sortal._workflows.ledger import digest_text
from sortal._workflows.options import Machine
from sortal._workflows.provenance import (
    SUFFIX,
    Provenance,
    identify_model,
    read_record,
    read_sidecar,
)

# A spreadsheet may have changed a few texts past knowing. The rest are still a random sample.
_LEAST_RECALLED = 0.9
_DRIFT_TEXTS = 1000  # of the later file: more would add little to an audit's few hundred
_DRIFT_CHARACTERS = 1000  # of each text, which is enough to show its subject
_SHUFFLES = 199  # so that the texts are called different by chance once in 200 times


class Earlier(NamedTuple):
    """An audit that was not drawn from the file at hand."""

    sample: Table
    rows: dict[int, Row]  # by their numbers
    conditions: Sequence[Condition]
    source: SortedFile | None  # that it was drawn from, if that is open too
    mismatch: str  # with the file at hand, if there is no source
    stated: list[Given] | None  # the model's answers, if the audit itself has them


def recall_answers(
    file: SortedFile, earlier: Earlier, date_order: str | None
) -> tuple[list[Given], Floats | None]:
    """The model's answer for each row, and its labels' shares where they were drawn, if known."""
    texts = [file.read_text(row) for row in earlier.rows.values()]
    if earlier.source is None:
        answers, shares = _look_up(file, earlier, texts)
    else:
        source = earlier.source
        _check_same_model(file, earlier.sample, source.provenance)
        answers = [source.settled.get(x - 1, source.given[x - 1]) for x in earlier.rows]
        shares = measure_raw_shares(source, _match(source, earlier.conditions, date_order))

    name = file.table.path.name
    notify(
        f"The audit {earlier.sample.path.name} was drawn from another file. It corrects {name} on "
        "the assumption that the model makes the same errors there."
    )
    covered = _match(file, earlier.conditions, date_order)
    if _have_drifted(texts, _read_texts(file.only(covered))):
        notify(
            f"The texts of {name} have drifted from the audit's {counted(len(texts), 'text')}, so "
            "the model's errors may have changed too. Audit some of its own rows."
        )
    return earlier.stated or answers, shares


def measure_raw_shares(file: SortedFile, rows: Mask) -> Floats:
    """Of the model's own answers, among those of the `rows` that have a text."""
    answers = [given for given in compress(file.models_answers(), rows) if given is not None]
    labels = np.array([at for given in answers for at in given], np.int64)
    return np.bincount(labels, minlength=len(file.labels)) / max(1, len(answers))


def _match(file: SortedFile, conditions: Sequence[Condition], date_order: str | None) -> Mask:
    if not conditions:
        return np.ones(len(file), bool)
    return match_rows(file.table, conditions, date_order)


def _check_same_model(file: SortedFile, sample: Table, audited: Provenance | None) -> None:
    difference = file.provenance and audited and file.provenance.describe_difference(audited)
    if difference:
        raise InputError(
            f"{sample.path} cannot correct {file.table.path}: that, and the file that the audit "
            f"was drawn from, were sorted {difference}. Sort both in the same way, or draw an "
            "audit from this file."
        )


def _look_up(
    file: SortedFile, earlier: Earlier, texts: list[str]
) -> tuple[list[Given], Floats | None]:
    position = {key: at for at, key in enumerate(file.keys)}
    digests = [digest_text(text) for text in texts]
    another = None
    for provenance in _find_records(file, earlier) if file.provenance else ():
        entries = [provenance.ledger and provenance.ledger.entries.get(x) for x in digests]
        if sum(map(bool, entries)) < _LEAST_RECALLED * len(entries):
            continue
        if file.provenance and file.provenance.describe_difference(provenance):
            another = provenance
            continue
        answers = [
            tuple(position[key] for key in entry.labels) if entry and not entry.is_taught else None
            for entry in entries
        ]
        shares = np.array([provenance.shares.get(key, 0.0) for key in file.keys])
        is_of_same_rows = list(provenance.conditions) == list(map(str, earlier.conditions))
        return answers, shares if is_of_same_rows else None

    if file.model and file.provenance and file.provenance.model == identify_model(file.model):
        embedder = Machine(cache=False).open_embedder(file.model.encoder)
        settings = file.provenance.speed, file.provenance.min_confidence
        predictor = Predictor(file.model, embedder, *settings, fitted_on_these=True)
        found = predictor.batch(texts).predictions
        answers = []
        for cell, decided_by in zip(found.labels, found.decided_by, strict=True):
            labels = tuple(position[key] for key in file.model.rule.as_list(cell))
            answers.append(None if decided_by in (None, "person") else labels)
        return answers, None

    _check_same_model(file, earlier.sample, another)
    raise InputError(
        f"{earlier.sample.path} was not drawn from {file.table.path} as it is now: "
        f"{earlier.mismatch}. Give the file that it was drawn from, with its rows in the same "
        "order.",
        Advice("To carry it over to another file of the same model, give ", Option("model"), "."),
    )


def _find_records(file: SortedFile, earlier: Earlier) -> Iterator[Provenance]:
    """Those that may know the model's answers.

    A sample is often saved under a new name once it is filled in, so its folder is searched.
    """
    yield from read_record(earlier.sample).questions.values()
    tables = (earlier.sample, file.table)
    for folder in dict.fromkeys(table.path.parent for table in tables if table.path.is_file()):
        for path in sorted(folder.glob(f"*{SUFFIX}")):
            yield from read_sidecar(path).questions.values()


def _read_texts(file: SortedFile) -> list[str]:
    wanted = set(draw_rows(file.has_text, _DRIFT_TEXTS, seed=0))
    return [file.read_text(row) for at, row in enumerate(file.table.rows()) if at in wanted]


def _have_drifted(audited: Sequence[str], later: Sequence[str]) -> bool:
    """Whether the two differ in their words more than any random split of them all does."""
    from sklearn.feature_extraction.text import HashingVectorizer  # which would slow every start

    if not later:
        return False
    texts = [text[:_DRIFT_CHARACTERS] for text in (*audited, *later)]
    vectors = HashingVectorizer(analyzer=words, binary=True, n_features=2**14).transform(texts)
    signs = np.repeat([1 / len(audited), -1 / len(later)], [len(audited), len(later)])
    random = np.random.default_rng(0)
    splits = np.array([signs, *(random.permutation(signs) for _ in range(_SHUFFLES))])
    distances = ((sparse.csr_array(vectors).T @ splits.T) ** 2).sum(axis=0)
    return bool(distances[0] > distances[1:].max() + 1e-12)
