"""`sample` and `count` on a file: check what can be checked, then work out the rows to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sortal._io.messages import InputError, check_whole_number, listed, notify
from sortal._io.tables import Row, Table, output_format, piped_format, save_rows, write_rows
from sortal._workflows.analysis import counting, grouping, sampling
from sortal._workflows.analysis.crosstabs import Crosstab, crosstab
from sortal._workflows.analysis.opening import Question, Sorted, embedder_of, only

_LANGUAGE_SAMPLE = 500  # texts


class Drawn(NamedTuple):
    rows: int
    gold_columns: list[str]
    has_tags: bool


def draw_sample(
    source: Sorted, output: Path, number: int, seed: int, teaching: Mapping[str, Any] | None
) -> Drawn:
    """With `teaching`, the machine's options, the rows are chosen and not random."""
    check_whole_number(number, "-n", 1)
    check_whole_number(seed, "--seed", 0)
    check_destination(output, [source])
    files = source.files()
    if teaching is None:
        picks = sampling.at_random(files, number, seed)
    else:
        file = only(files, "--to-teach")
        if not file.known_columns and len(file.possible_columns) > 1:
            notify(
                f"Choosing by the texts in {file.text_columns[0]!r}. "
                "If another column was sorted, give --column."
            )
        texts = [passage.text for passage in sampling.passages(file, _LANGUAGE_SAMPLE)]
        picks = sampling.to_teach(file, embedder_of(file, texts, teaching), number, seed)
    table = sampling.as_sample(files, picks, is_random=teaching is None)
    if renamed := [
        new for old in files[0].input_columns if (new := sampling.name_in_sample(old)) != old
    ]:
        notify(f"The sample needs some columns' names for itself, so it has {listed(renamed)}.")
    save_rows(output, table.columns, table.rows(), table)
    return Drawn(len(picks), [*table.choices], any(file.multi_label for file in files))


def check_destination(
    output: Path | None, sources: Sequence[Sorted], audit: Path | None = None
) -> None:
    if output:
        output_format(output)
        for source in sources:
            source.check_output(output, audit)


@dataclass(frozen=True)
class Figures:
    """A table of results, to be written in the manner of the file that they are about."""

    rows: list[Row]
    source: Table
    crosstabs: Sequence[Crosstab] = ()  # the same figures, for a workbook or a terminal

    @classmethod
    def of(
        cls, questions: Mapping[str, list[Row]], source: Table, crosstabs: Sequence[Crosstab] = ()
    ) -> "Figures":
        """The rows of several questions get a column that says whose they are."""
        columns = dict.fromkeys(name for rows in questions.values() for row in rows for name in row)
        heading = "question" if "question" not in columns else "question (sorted)"
        rows = [
            ({heading: name} if len(questions) > 1 else {}) | columns | row
            for name, own in questions.items()
            for row in own
        ]
        return cls(rows, replace(source, types={}), crosstabs)

    @property
    def columns(self) -> list[str]:
        return [*self.rows[0]] if self.rows else ["label"]

    def save(self, path: Path) -> None:
        if self.crosstabs and output_format(path) == ".xlsx":
            from sortal._workflows.analysis.crosstab_book import save_book

            save_book(path, self.crosstabs)
        else:
            save_rows(path, self.columns, self.rows, self.source)

    def write(self, stream: BinaryIO) -> None:
        write_rows(stream, piped_format(self.source), self.columns, self.rows, self.source)


def count(
    questions: Sequence[Question],
    by: Sequence[str],
    date_order: str | None,
    weight: str | None,
    *,
    as_crosstab: bool,
) -> Figures:
    table = questions[0].file.table
    weights = grouping.read_weights(table, weight)
    felt = {f"{file.prefix}sentiment": file for file, *_ in questions if file.sentiments}
    columns = {each: grouping.column_and_period(table, each)[0] for each in by}
    splits = [
        grouping.split(table, x, date_order) for x, name in columns.items() if name not in felt
    ]
    if as_crosstab:  # which has a line for each tag and sentiment anyway
        tables = [
            crosstab(x.file, x.audit, splits, weights, 0.05 / len(questions)) for x in questions
        ]
        return Figures.of({each.question: each.records() for each in tables}, table, tables)
    if asked := [felt[name] for name in columns.values() if name in felt]:
        if any(question.audit for question in questions):
            raise InputError(
                "An audit checks the tags and not their sentiments. "
                "Leave out --audit or --by sentiment."
            )
        return Figures.of(
            {x.name: counting.count_each_sentiment(x, splits, weights) for x in asked}, table
        )
    return Figures.of(
        {x.file.name: counting.count(x.file, x.audit, splits, weights) for x in questions}, table
    )
