"""Everything that the report says about a sorted file. `_apps.report` makes the page of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._io.files import replacing
from sortal._io.messages import InputError, collecting_notices, notify
from sortal._methods.head import Floats
from sortal._text.labels.label import has_catch_all_name
from sortal._workflows.analysis import bars, checking, counting, grouping, periods, reading, trends
from sortal._workflows.analysis.bars import Bar
from sortal._workflows.analysis.crosstabs import Crosstab, crosstab
from sortal._workflows.analysis.opening import Question, can_be_quoted, embedder_of
from sortal._workflows.analysis.sampling import distinct, passages
from sortal._workflows.analysis.shares import shares_of
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked
from sortal._workflows.destinations import check_output

# The chance of a false claim about time, and likewise about groups. Together they are 5%.
LEVEL = 0.025
_MOST_CHARTS, _MOST_THEMES, _MOST_PAIRS = 8, 4, 5
_FEW_LABELS = 12  # with more, each gets two quotes and not three


class Chart(NamedTuple):
    label: str
    shares: list[float]  # in step with the periods
    change: trends.Change | None


class OverTime(NamedTuple):
    timeline: trends.Timeline
    bases: list[int]
    is_small: list[bool]
    was_tested: bool
    changes: list[tuple[str, trends.Change]]
    charts: list[Chart]


class Texts(NamedTuple):
    """What was found in them. A list is empty where nothing was, or nothing was looked for."""

    read: int = 0
    quotes: Mapping[str, list[reading.Quote]] = {}
    overlaps: Sequence[reading.Pair] = ()
    themes: Sequence[reading.Theme] = ()


@dataclass(frozen=True)
class Section:
    """One question."""

    name: str
    wording: str
    columns: Sequence[str]  # that were sorted, if that is known
    multi_label: bool
    labels: list[Bar]  # the largest first
    groups: list[Bar]
    unlabelled: list[Bar]
    over_time: OverTime | None
    tables: list[Crosstab]  # one for each column of groups
    texts: Texts
    audit: checking.Check | None
    gold: checking.Check | None
    reliable: bool | None
    verdict: str

    @property
    def is_doubted(self) -> bool:
        """By the model's own verdict, which a person's check overrules."""
        return self.reliable is False and not (self.audit or self.gold)


@dataclass(frozen=True)
class Report:
    title: str
    rows: int
    base: float  # the effective one
    weight: str | None  # the column
    with_texts: bool
    sections: list[Section]
    notes: list[str]


def build(
    questions: Sequence[Question],
    *,
    by: Sequence[str] = (),
    date_order: str | None = None,
    weight: str | None = None,
    with_texts: bool = True,
    embedder: Embedder | None = None,
    machine: Mapping[str, Any] | None = None,
    title: str | None = None,
) -> Report:
    """The questions share a table. Texts are only quoted, and not compared with each other,
    unless there is an `embedder`, or `machine` options to open each question's own with."""
    table = questions[0].file.table
    with collecting_notices() as notes:
        weights = grouping.read_weights(table, weight)
        timeline, splits = _parts(questions, by, date_order, weights)
        sections = []
        for question in map(_with_every_label, questions):
            texts = _read(question, with_texts, embedder, machine)
            sections.append(_section(question, timeline, splits, weights, texts, len(questions)))
    for note in notes:
        notify(note)
    overall = shares_of(questions[0].file, weights=weights)
    rows, base = int(overall.rows[0, 0]), float(overall.base[0, 0])
    return Report(title or table.path.name, rows, base, weight, with_texts, sections, notes)


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: the name must end in .html.")
    check_output(path)


def save(path: Path, page: str) -> None:
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _parts(
    questions: Sequence[Question], by: Sequence[str], order: str | None, weights: Floats | None
) -> tuple[trends.Timeline | None, list[grouping.Split]]:
    """A column of dates gives the periods, and any other gives groups."""
    table = questions[0].file.table
    texts = {name for file, *_ in questions for name in file.known_columns}
    dated = periods.date_columns(table, texts) if by else []
    columns = {each: grouping.column_and_period(table, each) for each in by}
    times = [(name, period) for name, period in columns.values() if period or name in dated]
    if len(times) > 1:
        raise InputError(
            "A report follows one column of dates. Give --by only one, with any groups."
        )
    splits = [grouping.split(table, each) for each, pair in columns.items() if pair not in times]
    if times:
        return trends.timeline(table, *times[0], order), splits
    # Unasked, time is only worth a section if there are rows enough for a before and an after.
    found = trends.evident_timeline(table, texts, order)
    if found and not trends.can_be_tested(shares_of(questions[0].file, None, found.split, weights)):
        return None, splits
    return found, splits


def _with_every_label(question: Question) -> Question:
    """With the labels that no row got, and knowing the catch-all even where nothing says so."""
    file = counting.as_audited(question.file, question.audit).with_recorded_labels()
    if not file.record:
        labels = [
            replace(x, other=has_catch_all_name(x.name)) if x.other is None else x
            for x in file.labels
        ]
        file = replace(file, labels=labels)
    if audit := question.audit:
        more = ((0, 0), (0, len(file.labels) - len(audit.labels)))
        predicted, gold = np.pad(audit.predicted, more), np.pad(audit.gold, more)
        audit = replace(audit, labels=file.labels, predicted=predicted, gold=gold, scores=None)
    return Question(file, audit, question.gold)


def _section(
    question: Question,
    timeline: trends.Timeline | None,
    splits: Sequence[grouping.Split],
    weights: Floats | None,
    texts: Texts,
    questions: int,
) -> Section:
    (file, audit, gold), record, level = question, question.file.record, LEVEL / questions
    labels = bars.of_labels(file, audit, weights)
    columns = file.text_columns if file.known_columns or texts.read else ()
    return Section(
        name=file.name,
        wording=record.question if record else "",
        columns=[grouping.spoken(file.table, column) for column in columns],
        multi_label=file.multi_label,
        labels=labels,
        groups=bars.of_groups(file, audit, weights),
        unlabelled=bars.of_unlabelled(file, audit, weights),
        over_time=timeline and _over_time(file, audit, timeline, weights, labels, level),
        tables=[
            crosstab(file, audit, [x], weights, level / len(splits), labels_only=True)
            for x in splits
        ],
        texts=texts,
        audit=checking.check(audit, is_random=True) if audit else None,
        gold=checking.check(gold, is_random=False) if gold else None,
        reliable=record.reliable if record else None,
        verdict=record.verdict if record else "",
    )


def _over_time(
    file: SortedFile,
    audit: Checked | None,
    timeline: trends.Timeline,
    weights: Floats | None,
    labels: Sequence[Bar],
    level: float,
) -> OverTime:
    shares = shares_of(file, audit, timeline.split, weights)
    found = trends.changes(shares, [period.name for period in timeline.periods], level)
    changed = {file.keys[change.label]: change for change in found}
    charted = [*dict.fromkeys([*changed, *(bar.label for bar in labels if bar.share)])]
    return OverTime(
        timeline,
        shares.rows[:, 0].astype(int).tolist(),
        shares.is_small[:, 0].tolist(),
        trends.can_be_tested(shares),
        [*changed.items()],
        [
            Chart(key, shares.value[:, file.keys.index(key)].tolist(), changed.get(key))
            for key in charted[: max(_MOST_CHARTS, len(changed))]
        ],
    )


def _read(
    question: Question,
    with_texts: bool,
    embedder: Embedder | None,
    machine: Mapping[str, Any] | None,
) -> Texts:
    file = question.file
    if not with_texts and not file.known_columns and len(file.input_columns) != 1:
        return Texts()  # nothing is quoted, so there is no need to ask which column was sorted
    if not can_be_quoted(file) or not (found := distinct(passages(file, reading.MOST_READ))):
        return Texts()
    texts, vectors = [passage.text for passage in found], None
    if len(found) >= 2 * reading.FEWEST_TEXTS:
        try:
            embedder = embedder or (None if machine is None else embedder_of(file, texts, machine))
            vectors = embedder.hold(texts).vectors if embedder else None
        except InputError as error:  # the encoder is not to be had, and the counts need none
            notify(f"Overlapping labels and unlabelled themes were not looked for. {error}")
    themes = [] if vectors is None else reading.unplaced_themes(file, found, vectors)[:_MOST_THEMES]
    overlaps = reading.overlaps(file, found, vectors)[:_MOST_PAIRS]
    if not with_texts:
        return Texts(len(found), {}, overlaps, [reading.Theme([], [], x.texts) for x in themes])
    wrong = {pair for each in question[1:] if each for pair in checking.wrongly_given(each)}
    count = 3 if len(file.labels) <= _FEW_LABELS else 2
    return Texts(len(found), reading.quotes(file, found, wrong, count), overlaps, themes)
