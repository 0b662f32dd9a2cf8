"""Opening a sorted table: its questions, and the provenance and the model of each."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sortal._estimators.base import Estimator
from sortal._estimators.questions import Questions
from sortal._io.messages import Advice, InputError, Option, Part, listed, notify
from sortal._io.tables import Table
from sortal._model import Model
from sortal._model.question_sets import columns_of, load_saved
from sortal._text.labels import Labels, gather
from sortal._workflows.analysis.answers import read_answers
from sortal._workflows.analysis.frames import as_table
from sortal._workflows.analysis.searches import with_predicted
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.inputs import InputFile
from sortal._workflows.provenance import Provenance, Record, read_record, verify_provenance
from sortal._workflows.sorting.columns import find_prefixes, is_search


class KnownModel(NamedTuple):
    model: Model
    columns: Sequence[str] = ()  # of its texts, if it knows them
    speed: str = "exact"
    min_confidence: float | None = None
    fitted_on_these: bool = False  # unless that is known, the verdict is the one for new texts


@dataclass(frozen=True)
class Options:
    """What the user has said about a sorted table."""

    model: Any = None
    labels: Labels | None = None
    prefix: str = ""
    columns: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


class Source:
    """A sorted table or its file. A file is read again if it has changed since."""

    def __init__(self, given: Any, options: Options) -> None:
        self.given = given
        self._options = options
        self._version = self._find_version()
        self._files = load_questions(given, options)
        self.path = self._files[0].table.path

    def read_questions(self, *, every: bool = False) -> list[SortedFile]:
        """Without `every`, a plain `predicted` column stands alone."""
        if self._find_version() != self._version:
            self._files = load_questions(self.given, self._options)
            self._version = self._find_version()
        return self._files if every or self._files[0].prefix else self._files[:1]

    def _find_version(self) -> tuple[int, int] | None:
        if not is_path(self.given) or not Path(self.given).is_file():
            return None
        status = Path(self.given).stat()
        return status.st_mtime_ns, status.st_size


def load_questions(source: Any, options: Options) -> list[SortedFile]:
    """One for each question that the table answers, with a plain `predicted` first."""
    if options.model is not None and options.labels is not None:
        raise InputError("Give ", Option("model"), " or ", Option("labels"), ", not both.")
    if is_path(source):
        reading = (options.columns, options.sheet, options.encoding, options.header_row)
        table = InputFile(Path(source), *reading).table(f"{options.prefix}predicted")
        record = read_record(table)
    else:
        table = as_table(source, "The table")
        record = Record()

    prefixes = _choose_prefixes(table, options.prefix, record)
    models = _match_models(table, prefixes, options.model)
    labelled = None if options.labels is None else pick_one(table, prefixes, Option("labels"))
    is_unchanged = bool(record.questions) and record.matches(table)
    provenances = {x: _choose_provenance(table, x, record, models.get(x)) for x in prefixes}
    for prefix, provenance in provenances.items():
        if is_search(table.columns, prefix) and f"{prefix}predicted" not in table.columns:
            table = with_predicted(table, prefix, provenance.labels if provenance else ())

    files = []
    for prefix, provenance in provenances.items():
        known = models.get(prefix)

        # Among several questions, `column` is for those whose own is not known.
        columns = provenance.text_columns if provenance else ()
        if options.columns and (len(prefixes) == 1 or not prefix or not columns):
            columns = options.columns
        elif provenance and not provenance.is_in(table):
            columns = ()

        labels = known.model.labels if known else []
        if options.labels is not None and prefix == labelled:
            labels = gather(options.labels)
        file = read_answers(
            table,
            prefix,
            columns=columns,
            known=labels,
            provenance=provenance,
            model=known.model if known else None,
            is_unchanged=is_unchanged,
        )
        files.append(file)

    if is_path(source) and not all(file.provenance for file in files):
        notify(
            f"Nothing in {table.path.name} or beside it says how it was sorted, so its text "
            "column, its model and its verdict are not known."
        )
    return files


def _choose_provenance(
    table: Table, prefix: str, record: Record, known: KnownModel | None
) -> Provenance | None:
    """The record's, if it is this table's. Or else what the model itself can tell."""
    recorded = record.questions.get(prefix)
    if recorded and verify_provenance(table, prefix, recorded):
        return recorded
    return Provenance.of(*known) if known else None


def _choose_prefixes(table: Table, wanted: str, record: Record) -> list[str]:
    recorded = [prefix for prefix in record.questions if f"{prefix}predicted" in table.columns]
    found = list(dict.fromkeys([*find_prefixes(table.columns), *recorded]))
    if not wanted:
        return sorted(found, key=bool) or [""]
    for prefix in (wanted, f"{wanted}_"):  # a question's name will do for its prefix
        if f"{prefix}predicted" in table.columns or prefix in found:
            return [prefix]
    if any(found):
        raise InputError(
            f"{table.path} has no column {wanted + 'predicted'!r}.",
            Advice("Give ", Option("prefix"), f" one of {listed(filter(None, found))}."),
        )
    return [wanted]


def _match_models(table: Table, prefixes: list[str], given: Any) -> dict[str, KnownModel]:
    """By prefix. `given` is an estimator, a set of questions, or the folder of either."""
    if given is None:
        return {}
    if is_path(given):
        saved = load_saved(Path(given))
        if isinstance(saved, Model):  # it may be the folder of one question, inside a set's
            own = f"{Path(given).name}_"
            is_own = own in prefixes and "" not in prefixes
            prefix = own if is_own else pick_one(table, prefixes, Option("model"))
            return {prefix: _know(saved, columns_of(Path(given)))}
        named = {name: _know(each.model, each.columns) for name, each in saved.items()}
    elif isinstance(given, Questions):
        named = {name: _know(each, given.columns[name]) for name, each in given.items()}
    elif isinstance(given, Mapping):
        named = {name: _know(each) for name, each in given.items()}
    else:
        return {pick_one(table, prefixes, Option("model")): _know(given)}

    # The longest name comes last, so that `sub_topic` is not taken for `topic`.
    models = {
        prefix: named[name]
        for name in sorted(named, key=len)
        for prefix in prefixes
        if prefix == name or prefix.endswith(f"{name}_")
    }
    if not models:
        raise InputError(
            f"The model holds the questions {listed(named)}, and {table.path} has no such "
            "answers. Give the file that they sorted, or the model of one question."
        )
    return models


def _know(given: object, columns: Sequence[str] = ()) -> KnownModel:
    if isinstance(given, KnownModel):
        return given
    if isinstance(given, Estimator):
        model = given.model_
        return KnownModel(model, columns or model.columns, given.speed, given.min_confidence)
    if isinstance(given, Model):
        speed = given.options.get("speed", "exact")
        return KnownModel(
            given, columns or given.columns, speed, given.options.get("min_confidence")
        )
    raise InputError(
        "A model is a fitted Classifier, Tagger or Questions, or the folder of one, "
        f"and not a {type(given).__name__}."
    )


def pick_one(table: Table, prefixes: Sequence[str], what: Part) -> str:
    """The question that a flag which fits only one is meant for."""
    if len(prefixes) > 1 and prefixes[0]:
        raise InputError(
            f"{table.path} answers several questions, and ",
            what,
            " is for one. Give ",
            Option("prefix"),
            f" one of {listed(prefixes)}.",
        )
    return prefixes[0]
