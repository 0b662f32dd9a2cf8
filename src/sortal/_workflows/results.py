"""`sortal.Results`: counting, checking, comparing and reporting on sorted rows."""

import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sortal._io.messages import (
    Advice,
    InputError,
    Option,
    check_whole_number,
    collecting_notices,
    counted,
    listed,
    notify,
    public,
)
from sortal._io.tables import Table, output_format, read_table
from sortal._text.labels import Labels
from sortal._workflows.analysis import samples
from sortal._workflows.analysis.comparison import Changes, compare_files
from sortal._workflows.analysis.conditions import (
    Where,
    describe_conditions,
    parse_conditions,
    select_rows,
)
from sortal._workflows.analysis.evaluation import Evaluation, evaluate_questions
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.frames import as_table, list_tables
from sortal._workflows.analysis.load_results import Options, Source, is_path, pick_one
from sortal._workflows.analysis.questions import (
    Question,
    audit_questions,
    filter_questions,
    join_questions,
)
from sortal._workflows.analysis.tallies import Counts, tally_counts, tally_drivers
from sortal._workflows.destinations import SAMPLE_COLUMNS, check_output
from sortal._workflows.options import Machine
from sortal._workflows.report.contents import Request, build_report
from sortal._workflows.report.page import Page, check_destination, render_report
from sortal._workflows.report.summaries import open_summariser

Names = str | Sequence[str] | None
Output = str | os.PathLike[str] | None
Saved = TypeVar("Saved", bound=Figures)


@public
class Results:
    """Sorted rows, to be counted, checked, compared and reported on.

    Each method is the command of its name, and each keyword is that command's flag. A table that
    one gives is a list of dicts, which `pandas.DataFrame` and `polars.DataFrame` take. An `audit`
    is a filled-in sample, as a path or a table, or a list of them.

    Parameters
    ----------
    source : path, data frame, dict of columns or list of dicts
        A file that Sortal wrote, or a table with the columns of `Predictions.to_dict`. A list of
        several, such as months, is taken as one table with a further column, `file`.
    model : Classifier, Tagger, Questions or path, optional
        What sorted it. A file knows that already, and a table in memory does not.
    labels : list or path, optional
        Without the model, these tell of the labels that no row got.
    prefix : str
        That of the added columns, or the name of one question among several.
    column : str or list of str, optional
        The column that was sorted, if that is not known. No other is ever quoted.
    sheet, encoding, header_row
        How to read a file.
    threads, device, cache
        How to run the encoder, where texts are compared with one another.

    Examples
    --------
    >>> import sortal
    >>> table = {"team": ["North", "North", "South"], "predicted": ["pay", "hours", "pay"]}
    >>> results = sortal.Results(table)
    >>> results.count(where="team=North")[0]
    {'label': 'hours', 'count': 1, 'share': 0.5}
    """

    def __init__(
        self,
        source: Any,
        *,
        model: Any = None,
        labels: Labels | None = None,
        prefix: str = "",
        column: Names = None,
        sheet: str | None = None,
        encoding: str | None = None,
        header_row: int | None = None,
        threads: int | None = None,
        device: str = "cpu",
        cache: bool = True,
    ) -> None:
        columns = _as_list(column)
        self._options = Options(model, labels, prefix, columns, sheet, encoding, header_row)
        self._machine = Machine(threads, device, cache)
        self._sources = [Source(each, self._options) for each in list_tables(source)]

    def count(
        self,
        *,
        by: Names = None,
        where: Where = None,
        audit: Any = None,
        weight: str | None = None,
        crosstab: bool = False,
        date_order: str | None = None,
        output: Output = None,
    ) -> Counts:
        """Count each label. With an `audit`, add the corrected counts and their intervals."""
        self._check_output(output, audit)
        questions = filter_questions(self._open(audit, date_order), where, date_order)
        counts = tally_counts(questions, _as_list(by), date_order, weight, as_crosstab=crosstab)
        return _save(counts, output)

    def sample(
        self,
        number: int = 200,
        *,
        where: Where = None,
        to_teach: bool = False,
        seed: int = 0,
        date_order: str | None = None,
        output: Output = None,
    ) -> samples.Sample:
        """Draw rows at random, with a blank `gold` column. Filled in, they are an audit.

        With `to_teach`, they are the rows most worth teaching, which are no audit.
        """
        check_whole_number(number, "number", 1)
        check_whole_number(seed, "seed", 0)
        self._check_output(output)
        if len(self._sources) > 1:
            raise InputError("A sample is drawn from one file. Draw one from each: they add up.")
        files = self._sources[0].read_questions()
        table = files[0].table
        conditions = parse_conditions(table, where)
        kept = np.ones(len(files[0]), bool)
        if conditions:
            kept = select_rows(table, conditions, date_order)
        if to_teach:
            pick_one(table, [file.prefix for file in files], Option("to_teach", True))
            return _save(samples.draw_lessons(files[0], kept, number, seed, self._machine), output)
        return _save(samples.draw_audit(files, kept, conditions, number, seed), output)

    def evaluate(
        self,
        *,
        gold: str | None = None,
        audit: Any = None,
        where: Where = None,
        date_order: str | None = None,
    ) -> Evaluation:
        """Score each label against the column `gold`, or an `audit`. See `.overall` too."""
        if (gold is None) == (audit is None):
            raise InputError(
                "Give either ",
                Option("gold"),
                ", a column of true labels, or ",
                Option("audit"),
                ", a sample.",
            )
        questions = filter_questions(self._open(audit, date_order), where, date_order)
        return evaluate_questions(questions, gold)

    def drivers(
        self,
        outcome: str,
        *,
        where: Where = None,
        weight: str | None = None,
        date_order: str | None = None,
        output: Output = None,
    ) -> Figures:
        """Each label's effect on a column of numbers, or of yes and no, with the others held equal.

        It shows what goes with what, and not what causes what.
        """
        self._check_output(output)
        questions = filter_questions(self._open(None, date_order), where, date_order)
        return _save(tally_drivers(questions, outcome, weight), output)

    def compare(
        self,
        later: Any,
        *,
        outcome: str | None = None,
        where: Where = None,
        audit: Any = None,
        weight: str | None = None,
        no_texts: bool = False,
        date_order: str | None = None,
        output: Output = None,
    ) -> Changes:
        """Each label's change in share, from these rows to the `later` ones.

        Those are `Results`, or anything that it takes, which is then read as these were. With an
        `outcome`, each label's `contribution` to its change is added.
        """
        if isinstance(later, Results):
            others = later._sources
        else:
            others = [Source(each, self._options) for each in list_tables(later)]
        self._check_output(output, audit, others)
        tables = _audit([*self._sources, *others], audit, date_order)
        sides = (
            join_questions(tables[: len(self._sources)], _name_sources(self._sources)),
            join_questions(tables[len(self._sources) :], _name_sources(others)),
        )
        before, after = (
            [question.file for question in filter_questions(side, where, date_order)]
            for side in sides
        )
        machine = None if no_texts else self._machine
        return _save(compare_files(before, after, weight, outcome, machine), output)

    def report(
        self,
        output: Output = None,
        *,
        by: Names = None,
        outcome: str | None = None,
        where: Where = None,
        audit: Any = None,
        gold: str | None = None,
        weight: str | None = None,
        no_texts: bool = False,
        title: str | None = None,
        teacher: str | None = None,
        teacher_model: str | None = None,
        date_order: str | None = None,
    ) -> Page:
        """One self-contained page. It is returned as a string, and written to `output` if given.

        With the URL of a `teacher`, each main label's typical texts go there to be summarised.
        """
        if output is not None:
            check_destination(Path(output))
        has_teacher = teacher not in (None, "none")
        if has_teacher and no_texts:
            raise InputError(
                "A summary is made of the texts.",
                Advice("Leave out ", Option("teacher"), " or ", Option("no_texts", True), "."),
            )
        summariser = open_summariser(teacher, teacher_model) if teacher and has_teacher else None

        with collecting_notices() as notes:
            every = self._open(audit, date_order, every=True)
            questions = filter_questions(every, where, date_order)
            request = Request(
                title=title or _name_report(self._sources),
                machine=self._machine,
                by=_as_list(by),
                date_order=date_order,
                weight=weight,
                outcome=outcome,
                gold=gold,
                where=describe_conditions(parse_conditions(every[0].file.table, where)),
                all_rows=len(every[0].file),
                with_texts=not no_texts,
                has_several_files=len(self._sources) > 1,
                summariser=summariser,
            )
            report = build_report(questions, request)
        for note in notes:
            notify(note)
        page = render_report(report, notes)
        if output is not None:
            page.save(Path(output))
        return page

    def __repr__(self) -> str:
        files = [source.read_questions() for source in self._sources]
        names = [file.name for file in files[0] if file.name]
        questions = f", answering {listed(names)}" if names else ""
        return f"<Results of {counted(sum(len(own[0]) for own in files), 'row')}{questions}>"

    def _repr_html_(self) -> str:
        with collecting_notices():
            questions = self._open(None, None)
            counts = tally_counts(questions, [], None, None, as_crosstab=False)
        lines = [repr(self).strip("<>") + "."]
        for file, *_ in questions:
            verdict = file.provenance.verdict if file.provenance else "Its model is not known."
            lines.append(f"{file.name}: {verdict}" if file.name else verdict)
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines) + counts._repr_html_()

    def _open(self, audit: Any, date_order: str | None, *, every: bool = False) -> list[Question]:
        tables = _audit(self._sources, audit, date_order, every=every)
        return join_questions(tables, _name_sources(self._sources))

    def _check_output(
        self, output: Output, audit: Any = None, others: Sequence[Source] = ()
    ) -> None:
        if output is None:
            return
        path = Path(output)
        output_format(path)
        audits = [] if audit is None else list_tables(audit)
        read = {
            "input": [source.given for source in (*self._sources, *others)],
            "audit": audits,
            "labels_file": [self._options.labels],
        }
        check_output(path)
        for role, given in read.items():
            for each in filter(is_path, given):
                check_output(path, "output", **{role: Path(each)})


def _as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _save(figures: Saved, output: Output) -> Saved:
    if output is not None:
        figures.save(Path(output))
    return figures


def _audit(
    sources: Sequence[Source], audit: Any, date_order: str | None, *, every: bool = False
) -> list[list[Question]]:
    audits = [] if audit is None else [_read_sample(each) for each in list_tables(audit)]
    tables = [source.read_questions(every=every) for source in sources]
    return audit_questions(tables, audits, date_order)


def _read_sample(sample: Any) -> Table:
    if is_path(sample):
        return read_table(Path(sample), expected=SAMPLE_COLUMNS)
    return as_table(sample, "The audit")


def _name_sources(sources: Sequence[Source]) -> list[str]:
    """By their files' names or, if those are not distinct, by their numbers too."""
    names = [source.path.stem for source in sources]
    if len(set(names)) == len(names):
        return names
    return [f"{name} {number}" for number, name in enumerate(names, 1)]


def _name_report(sources: Sequence[Source]) -> str:
    names = list(dict.fromkeys(source.path.name for source in sources))
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more files"
