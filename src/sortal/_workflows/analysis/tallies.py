"""The tables of `count` and `drivers`, over all of a file's questions."""

from collections.abc import Sequence
from pathlib import Path

from sortal._io.messages import Advice, InputError, Option
from sortal._io.tables import output_format
from sortal._workflows.analysis import counts, drivers
from sortal._workflows.analysis.crosstabs import Crosstab, make_crosstab
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.groups import parse_by, read_weights, split_rows
from sortal._workflows.analysis.outcomes import read_outcome
from sortal._workflows.analysis.questions import Question
from sortal._workflows.analysis.shares import NO_CLAIM

_CROSSTAB_LEVEL = 0.05  # the chance of any false mark, over all of the questions' tables


class Counts(Figures):
    crosstabs: Sequence[Crosstab] = ()  # the same figures, for a workbook or a terminal

    def save(self, path: Path) -> None:
        if self.crosstabs and output_format(path) == ".xlsx":
            from sortal._workflows.analysis.crosstab_book import save_book  # openpyxl is slow

            save_book(path, self.crosstabs)
        else:
            super().save(path)


def tally_counts(
    questions: Sequence[Question],
    by: Sequence[str],
    date_order: str | None,
    weight: str | None,
    *,
    as_crosstab: bool,
) -> Counts:
    files = [question.file for question in questions]
    table = files[0].table
    weights = read_weights(table, weight)
    with_sentiment = {f"{file.prefix}sentiment": file for file in files if file.sentiments}
    columns = {each: parse_by(table, each)[0] for each in by}
    splits = [
        split_rows(table, x, date_order)
        for x, name in columns.items()
        if name not in with_sentiment
    ]

    if as_crosstab:  # which has a line for each tag and sentiment anyway
        crosstabs = [
            make_crosstab(
                file,
                splits,
                weights,
                NO_CLAIM if difference else _CROSSTAB_LEVEL / len(files),
                audited=len(audited),
            )
            for file, audited, difference in questions
        ]
        figures = Counts.of_questions({x.question: x.list_records() for x in crosstabs}, table)
        figures.crosstabs = crosstabs
        return figures

    by_sentiment = [with_sentiment[name] for name in columns.values() if name in with_sentiment]
    if by_sentiment and any(file.correction for file in files):
        raise InputError(
            "An audit checks the tags and not their sentiments.",
            Advice("Leave out ", Option("audit"), " or ", Option("by", "sentiment"), "."),
        )
    count = counts.count_sentiments if by_sentiment else counts.count_labels
    lines = {file.name: count(file, splits, weights) for file in by_sentiment or files}
    return Counts.of_questions(lines, table)


def tally_drivers(questions: Sequence[Question], outcome: str, weight: str | None) -> Figures:
    files = [question.file for question in questions]
    table = files[0].table
    values = read_outcome(table, outcome)
    weights = read_weights(table, weight)
    has_sentiment = any(file.sentiments for file in files)
    lines = {
        file.name: [
            driver.as_row(with_sentiment=has_sentiment)
            for driver in drivers.find_drivers(file, values, weights, drivers.LEVEL / len(files))
        ]
        for file in files
    }
    return Figures.of_questions(lines, table)
