"""The tables of `evaluate`. A figure `x` that has an interval has `x_low` and `x_high` too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._io.messages import Advice, InputError, Option, counted, notify
from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._workflows.analysis import metrics
from sortal._workflows.analysis.audits import check_file, check_model
from sortal._workflows.analysis.estimates import Interval, kappas, proportion
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.load_results import pick_one
from sortal._workflows.analysis.questions import Question
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked, read_gold, read_scores

_LEAST_CONFIDENCES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Scores(NamedTuple):
    """Of one question."""

    question: str
    overall: Row
    labels: list[Row]
    groups_overall: Row  # empty if the labels have no groups
    groups: list[Row]
    confusions: list[Row]  # the commonest first
    by_confidence: list[Row]  # what each least confidence would keep


class Evaluation(Figures):
    """A row for each label. `scores` has each question's other tables too."""

    scores: Sequence[Scores] = ()
    has_several_questions = False  # in the file, of which some may have no true labels
    has_intervals = False

    @property
    def overall(self) -> Row:
        """Such as `accuracy` and `macro F1`. Of several questions, each one's under its name."""
        if len(self.scores) == 1:
            return self.scores[0].overall
        return {each.question: each.overall for each in self.scores}


def evaluate_questions(questions: Sequence[Question], gold: str | None) -> Evaluation:
    """Against the column `gold` or, with none, against the questions' audits."""
    table = questions[0].file.table
    if gold:
        prefix = pick_one(table, [question.file.prefix for question in questions], Option("gold"))
        file = next(x.file for x in questions if x.file.prefix == prefix)
        scores = [_score(file, read_gold(file, gold), None, intervals=False)]
    else:
        checks = [(x.file, check_file(x.file, x.audited), x.audited) for x in questions]
        scores = [
            _score(file, checked, check_model(file, audited), intervals=True)
            for file, checked, audited in checks
            if checked
        ]
    if not scores:
        raise InputError("None of the audit's rows is among those that are to be scored.")
    evaluation = Evaluation.of_questions({each.question: each.labels for each in scores}, table)
    evaluation.scores = scores
    evaluation.has_several_questions = len(questions) > 1
    evaluation.has_intervals = not gold
    return evaluation


def _score(
    file: SortedFile, checked: Checked, models: Checked | None, *, intervals: bool
) -> Scores:
    unlabelled = int((~checked.predicted.any(axis=1)).sum())
    if unlabelled and not checked.multi_label:
        notify(f"Counted {counted(unlabelled, 'row')} with no prediction as wrong.")
    overall = _score_overall(checked, intervals)
    if checked.multi_label and len(checked.labels) > 1:
        from sklearn.metrics import label_ranking_average_precision_score  # slow to import

        ranks = read_scores(file, checked)
        if not ranks[~checked.predicted].any():
            notify(
                "LRAP ranks only the tags that were given.",
                Advice("To rank all, tag with ", Option("scores", True), "."),
            )
        overall["LRAP"] = float(label_ranking_average_precision_score(checked.gold, ranks))
    if models:
        overall |= _as_rows({"model's accuracy": metrics.score_accuracy(models)}, intervals)[0]
        settled = counted(len(file.settled), "row")
        notify(
            f"The file's accuracy takes in the {settled} that a person has settled. The model's "
            f"is that of its own answers, in {counted(len(models.rows), 'row')} of the audit."
        )

    groups = checked.by_group()
    confusions = metrics.count_confusions(checked).most_common()
    return Scores(
        file.name,
        {"rows": len(checked.rows), **overall},
        _score_labels(checked, intervals),
        _score_overall(groups, intervals) if groups else {},
        _score_labels(groups, intervals) if groups else [],
        [{"gold": gold, "predicted": given, "rows": rows} for (gold, given), rows in confusions],
        _score_by_confidence(file, checked, intervals),
    )


def _as_rows(figures: dict[str, Interval | Floats], intervals: bool) -> list[Row]:
    columns = {}
    for name, figure in figures.items():
        columns[name] = figure.value if isinstance(figure, Interval) else figure
        if isinstance(figure, Interval) and intervals:
            columns |= {f"{name}_low": figure.low, f"{name}_high": figure.high}
    lists = [np.ravel(column).tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*lists, strict=True)]


def _score_overall(checked: Checked, intervals: bool) -> Row:
    """As in scikit-learn, macro F1 covers the labels that either side has."""
    hits, predicted, gold = metrics.count_hits(checked)
    f1 = metrics.score_f1(hits, predicted, gold)
    figures: dict[str, Interval | Floats] = {"accuracy": metrics.score_accuracy(checked)}
    if checked.multi_label:
        precision, recall = metrics.score_precision_and_recall(checked)
        figures |= {"micro precision": precision, "micro recall": recall}
        figures["micro F1"] = metrics.score_f1(hits.sum(), predicted.sum(), gold.sum())
    figures["macro F1"] = f1.sum() / max(1, np.count_nonzero(predicted + gold))
    figures["weighted F1"] = f1 @ gold / max(1, gold.sum())
    return _as_rows(figures, intervals)[0]


def _score_labels(checked: Checked, intervals: bool) -> list[Row]:
    """A figure that rests on no row is None.

    Without `intervals`, a label that only one side has scores 0, as it does in scikit-learn.
    """
    hits, predicted, gold = metrics.count_hits(checked)
    either = predicted + gold
    figures: dict[str, Interval | Floats] = {
        "precision": proportion(hits, predicted),
        "recall": proportion(hits, gold),
        "F1": metrics.score_f1(hits, predicted, gold),
    }
    bases: dict[str, Floats] = dict.fromkeys(figures, either)
    if intervals:
        figures["kappa"] = kappas(checked.predicted, checked.gold)
        bases.update(precision=predicted, recall=gold, kappa=predicted * gold)

    rows = []
    for at, row in enumerate(_as_rows(figures, intervals)):
        known = {x: value if bases[x.partition("_")[0]][at] else None for x, value in row.items()}
        sizes = {"gold": int(gold[at]), "predicted": int(predicted[at])}
        rows.append({"label": checked.keys[at], **known, **sizes})
    return sorted(rows, key=lambda row: row["label"])


def _score_by_confidence(file: SortedFile, checked: Checked, intervals: bool) -> list[Row]:
    """It starts at the file's own lowest confidence, since what fell under that is not in it."""
    place = {row: at for at, row in enumerate(checked.rows) if row is not None}
    sure = np.full(checked.predicted.shape, -1.0)
    for number, (row, given) in enumerate(zip(file.table.rows(), file.given, strict=True)):
        if given and number in place and file.settled.get(number) is None:
            confidence = file.read_confidence(row)
            if len(confidence) == len(given):
                sure[place[number], list(given)] = confidence
    if not (sure >= 0).any():
        return []

    lowest = max(x for x in _LEAST_CONFIDENCES if x <= sure[sure >= 0].min())
    bars = np.array([x for x in _LEAST_CONFIDENCES if lowest <= x <= sure.max()])
    kept = np.array([(sure >= bar).sum() for bar in bars])
    right = np.array([((sure >= bar) & checked.gold).sum() for bar in bars])
    figures: dict[str, Interval | Floats] = {"min_confidence": bars}
    if file.multi_label:
        true = np.full(len(bars), checked.gold[list(place.values())].sum())
        figures["tags kept"] = kept
        figures |= {"precision": proportion(right, kept), "recall": proportion(right, true)}
    else:
        figures["rows kept"] = kept
        figures |= {"share": kept / len(place), "accuracy": proportion(right, kept)}
    return _as_rows(figures, intervals)
