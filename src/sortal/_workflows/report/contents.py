"""Everything that the report says about a sorted file. `page` shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sortal._io.messages import InputError, Option, notify
from sortal._methods.head import Floats
from sortal._workflows.analysis import groups, trends
from sortal._workflows.analysis.crosstabs import Crosstab, make_crosstab
from sortal._workflows.analysis.load_results import pick_one
from sortal._workflows.analysis.measures import measure_labels
from sortal._workflows.analysis.outcomes import read_outcome
from sortal._workflows.analysis.passages import (
    MOST_READ,
    check_quotable,
    drop_repeats,
    open_files_embedder,
    read_passages,
)
from sortal._workflows.analysis.questions import Question
from sortal._workflows.analysis.shares import NO_CLAIM, count_shares
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.themes import FEWEST_TEXTS, Theme, find_unplaced_themes
from sortal._workflows.analysis.truths import Checked, read_gold
from sortal._workflows.options import Machine
from sortal._workflows.report import bars, checks, layout, quotes
from sortal._workflows.report.bars import Bar
from sortal._workflows.report.outcome import OutcomeFindings, study_outcome
from sortal._workflows.report.summaries import Summariser, write_summaries

LEVEL = 0.025  # the chance of a false claim about time, and likewise about groups
_DRIVER_LEVEL = 0.05  # as in `drivers`, so that the two agree
_MOST_CHARTS = 8  # which fill half a page
_MOST_THEMES = 4  # since the lesser ones are seldom real
_MOST_PAIRS = 5  # of overlapping labels, as many as anyone would merge at once
_MOST_QUOTED = 24  # labels, which fill two pages
_FEW_LABELS = 12  # with more, each gets two quotes and not three
_MOST_SUMMARISED = 8  # labels
_QUOTES_SUMMARISED = 8  # of each label, since three say too little


class Request(NamedTuple):
    """What the user has asked of a report."""

    title: str
    machine: Machine
    by: Sequence[str] = ()
    date_order: str | None = None
    weight: str | None = None
    outcome: str | None = None
    gold: str | None = None
    where: str = ""  # the conditions, which have been applied
    all_rows: int = 0  # before they were
    with_texts: bool = True
    has_several_files: bool = False
    summariser: Summariser | None = None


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
    overlaps: Sequence[quotes.Pair] = ()
    themes: Sequence[Theme] = ()
    quoted: Mapping[str, list[quotes.Quote]] = {}
    phrases: Mapping[str, list[tuple[str, int]]] = {}
    summaries: Mapping[str, str] = {}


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
    outcome: OutcomeFindings | None
    over_time: OverTime | None
    tables: list[Crosstab]  # one for each column of groups
    texts: Texts
    trust: checks.Trust


@dataclass(frozen=True)
class Report:
    request: Request
    rows: int
    base: float  # the effective one
    sections: list[Section]

    @property
    def weight(self) -> str | None:
        return self.request.weight


def build_report(questions: Sequence[Question], request: Request) -> Report:
    """The questions share a table."""
    files = [question.file for question in questions]
    table = files[0].table
    prefixes = [file.prefix for file in files]
    scored = pick_one(table, prefixes, Option("gold")) if request.gold else None
    weights = groups.read_weights(table, request.weight)
    outcome = read_outcome(table, request.outcome) if request.outcome else None
    timeline, splits = layout.choose_parts(
        files, request.by, request.date_order, weights, has_several_files=request.has_several_files
    )

    sections = []
    for question in questions:
        file = question.file
        is_comparable = not question.difference
        level = LEVEL / len(files) if is_comparable else NO_CLAIM
        gold = read_gold(file, request.gold) if request.gold and file.prefix == scored else None
        labels = bars.make_label_bars(file, weights)
        findings = outcome and study_outcome(
            file,
            outcome,
            weights,
            timeline,
            _DRIVER_LEVEL / len(files),
            is_comparable=is_comparable,
        )
        section = Section(
            name=file.name,
            wording=file.provenance.question if file.provenance else "",
            columns=[groups.name_column(table, column) for column in file.text_columns],
            multi_label=file.multi_label,
            labels=labels,
            groups=bars.make_group_bars(file, weights),
            unlabelled=bars.make_unlabelled_bars(file, weights),
            outcome=findings,
            over_time=timeline and _follow_over_time(file, timeline, weights, labels, level),
            tables=[
                make_crosstab(file, [split], weights, level / len(splits), labels_only=True)
                for split in splits
            ],
            texts=_read_texts(question, gold, labels, request),
            trust=checks.assess_trust(question, gold),
        )
        sections.append(section)
    overall = count_shares(measure_labels(files[0])._replace(correction=None), weights=weights)
    return Report(request, int(overall.rows[0, 0]), float(overall.base[0, 0]), sections)


def _follow_over_time(
    file: SortedFile,
    timeline: trends.Timeline,
    weights: Floats | None,
    labels: Sequence[Bar],
    level: float,
) -> OverTime:
    shares = count_shares(measure_labels(file), timeline.split, weights)
    found = trends.find_changes(shares, [period.name for period in timeline.periods], level)
    changed = {file.keys[change.label]: change for change in found}
    charted = list(dict.fromkeys([*changed, *(bar.label for bar in labels if bar.share)]))
    return OverTime(
        timeline,
        shares.rows[:, 0].astype(int).tolist(),
        shares.is_small[:, 0].tolist(),
        trends.can_be_tested(shares),
        list(changed.items()),
        [
            Chart(key, shares.value[:, file.keys.index(key)].tolist(), changed.get(key))
            for key in charted[: max(_MOST_CHARTS, len(changed))]
        ],
    )


def _read_texts(
    question: Question, gold: Checked | None, labels: Sequence[Bar], request: Request
) -> Texts:
    file = question.file
    can_be_read = check_quotable(file) if request.with_texts else file.text_columns
    passages = drop_repeats(read_passages(file, MOST_READ)) if can_be_read else []
    if not passages:
        return Texts()

    texts = [passage.text for passage in passages]
    vectors = None
    themes = []
    if len(passages) >= 2 * FEWEST_TEXTS:
        try:
            embedder = open_files_embedder(file, texts, request.machine)
            vectors = embedder.hold(texts).vectors
            themes = find_unplaced_themes(file, passages, embedder)[:_MOST_THEMES]
        except InputError as error:  # the encoder is not to be had, and the counts need none
            notify("Overlapping labels and unlabelled themes were not looked for. ", error)
    overlaps = quotes.find_overlaps(file, passages, vectors)[:_MOST_PAIRS]
    if not request.with_texts:
        return Texts(len(passages), overlaps, [Theme("", [], [], theme.texts) for theme in themes])

    wrong = checks.find_wrongly_given(question, gold)
    shown = 3 if len(labels) <= _FEW_LABELS else 2
    count = _QUOTES_SUMMARISED if request.summariser else shown
    typical = quotes.choose_quotes(file, passages, vectors, wrong, count)
    main = [bar for bar in labels if bar.label in typical][:_MOST_QUOTED]
    summaries = {}
    if request.summariser:
        named = [bar.label for bar in main if not bar.is_catch_all][:_MOST_SUMMARISED]
        summaries = write_summaries(request.summariser, typical, named)
    quoted = {bar.label: typical[bar.label][:shown] for bar in main}
    phrases = quotes.find_phrases(file, passages)
    return Texts(len(passages), overlaps, themes, quoted, phrases, summaries)
