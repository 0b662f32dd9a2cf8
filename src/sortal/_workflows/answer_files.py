"""Reading a file of texts with their answers: a person's, an LLM's, or Sortal's own log."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sortal._engines.teachers import answer_log
from sortal._estimators.base import Estimator
from sortal._estimators.given_answers import find_successors
from sortal._io.messages import Advice, InputError, Option, counted, notify
from sortal._io.tables import Table, cell_of, find_column, text_columns, with_texts
from sortal._io.tables.columns import find_fitted_columns
from sortal._workflows.destinations import GOLD, SAMPLE_COLUMNS
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting.columns import find_all_added

# That a file of doubted rows adds.
DOUBT_COLUMNS = ("suggested", "doubt")


class Pupil(NamedTuple):
    """A saved model that a command changes."""

    estimator: Estimator
    columns: Sequence[str]  # that it was fitted on, if that is known
    question: str | None = None  # its name, if it is in a set


class Answers(NamedTuple):
    """A text and an answer for each row of the file. The answer is None where there is none."""

    texts: list[str]
    values: list[Any]
    offered: Sequence[str] | None = None  # the labels that they were chosen among, if not all


@dataclass(frozen=True)
class AnswerFile:
    source: InputFile
    table: Table
    gold: str | None  # as the user gave it
    offered: Sequence[str] | None = None  # likewise

    @staticmethod
    def open(
        source: InputFile, gold: str | None, offered: Sequence[str] | None = None
    ) -> "AnswerFile":
        return AnswerFile(source, source.table(gold or GOLD), gold, offered)

    @property
    def is_log(self) -> bool:
        """Whether Sortal wrote it. If a person has added a gold column, that is what is taught."""
        has_its_columns = {answer_log.TEXT, answer_log.ANSWER, answer_log.OFFERED}.issubset(
            self.table.columns
        )
        gold = self.gold or (GOLD if GOLD in self.table.columns else answer_log.ANSWER)
        return has_its_columns and gold == answer_log.ANSWER

    def read(self, pupil: Pupil, *, is_alone: bool) -> list[Answers]:
        """A question that is not alone has answers only in a column of its own name."""
        if self.is_log:
            return self._read_log(pupil)
        gold = self._find_own_gold(pupil)
        if gold is None and not is_alone:
            return []
        gold = gold or find_column(self.table, self.gold or GOLD, "gold")
        columns = find_text_columns(pupil, self.source, self.table, never=[gold])
        if gold in columns:
            raise InputError(
                Option("column"),
                " and ",
                Option("gold"),
                f" both name {gold!r}.",
                Advice("Give ", Option("column"), " the texts."),
            )
        answers = Answers([], [], self.offered)
        for row, text in with_texts(self.table, columns):
            answers.texts.append(text)
            answers.values.append(cell_of(row, gold))
        return [answers]

    def _find_own_gold(self, pupil: Pupil) -> str | None:
        """As `sample` names them."""
        if pupil.question:
            with suppress(InputError):
                return find_column(self.table, f"{pupil.question}_{self.gold or GOLD}", "gold")
        return None

    def _read_log(self, pupil: Pupil) -> list[Answers]:
        """A part for each set of labels that was on offer, since a log outlasts a `relabel`."""
        model = pupil.estimator.model_
        names = {*model.keys, *find_successors(model.labels)}

        rows = list(self.table.rows())
        texts = [row.get(answer_log.TEXT) or "" for row in rows]
        parts: dict[frozenset[str], list[Any]] = {}
        foreign = 0
        for at, row in enumerate(rows):
            if pupil.question and row.get(answer_log.QUESTION, pupil.question) != pupil.question:
                continue
            offered = row.get(answer_log.OFFERED) or []
            known = [name for name in offered if name in names]
            answer = row.get(answer_log.ANSWER)
            # The server logs the answers for labels that come in requests too.
            if 2 * len(known) < len(offered) or isinstance(answer, list) != model.rule.multi_label:
                foreign += 1
                continue
            if frozenset(known) not in parts:
                parts[frozenset(known)] = [None] * len(rows)
            parts[frozenset(known)][at] = answer
        if foreign:
            notify(f"Skipped {counted(foreign, 'answer')} to a question with other labels.")
        return [Answers(texts, values, sorted(offered)) for offered, values in parts.items()]


def find_text_columns(
    pupil: Pupil, source: InputFile, table: Table, never: Sequence[str] = ()
) -> list[str]:
    """Those that the user names; or else the model's own, or else the evident one."""
    added = [*SAMPLE_COLUMNS, *DOUBT_COLUMNS, *find_all_added(table.columns)]
    if source.columns or not pupil.columns:
        return text_columns(table, source.columns, [*never, *added])
    others = [name for name in [*never, *added] if name not in pupil.columns]
    own = [name for name in table.columns if name not in others]
    return find_fitted_columns(replace(table, columns=own), pupil.columns)
