"""`classify`, `tag`, `run` and `predict` on a file: check what can be checked, fit, sort, save."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sortal._estimators.classifier import Classifier
from sortal._estimators.question import (
    LONE,
    Question,
    QuestionSet,
    check_destination,
    find_columns,
    fit_questions,
    open_predictors,
    save_questions,
    with_columns,
    with_default_columns,
)
from sortal._estimators.questions import Questions, as_question_set
from sortal._estimators.tagger import Tagger
from sortal._io.messages import Advice, InputError, Message, Option, counted, notify
from sortal._io.tables import output_format, save_rows
from sortal._methods.claret import VARIANTS
from sortal._model import Model
from sortal._model.predictor import Predictor
from sortal._text.questions import EXTRA_COLUMNS
from sortal._workflows.destinations import check_apart, check_output
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting.columns import Added, AddedMatches
from sortal._workflows.sorting.job import Coding, Job, Outcome, Output
from sortal._workflows.sorting.search_job import SearchJob
from sortal._workflows.workers import check_cluster

_LONG_RUN = 100_000  # rows, which take the encoder a quarter of an hour on a laptop


@dataclass(frozen=True)
class Saving:
    """What a fit leaves behind, besides the sorted rows."""

    model: Path | None = None
    with_encoder: bool = False
    pseudo_labels: Path | None = None


def fit_and_sort(
    model: Classifier | Tagger | Questions,
    source: InputFile,
    output: Output,
    saving: Saving,
    **read: Path | None,
) -> Outcome:
    """`read` names the files that the model was made from, none of which may be written over."""
    questions = with_default_columns(as_question_set(model), source.columns)
    read["input"] = source.path
    for name, question in questions.items():
        read[f"labels_file_of_{name!r}"] = question.labels_file
    _check_saving(questions, saving, output, read)
    _check_output(output, read)

    with output.claimed():
        job = _plan_job(questions, source, output)
        _advise_on_speed(questions, job)
        predictors = fit_questions(
            questions, job.table, job.text_columns, distil=bool(saving.model)
        )
        if saving.model:
            save_questions(questions, saving.model, with_encoder=saving.with_encoder)
        if saving.pseudo_labels:
            pairs = questions[LONE].estimator.pseudo_labelled_
            rows = [{"text": text, "label": label} for text, label in pairs]
            save_rows(saving.pseudo_labels, ["text", "label"], rows, job.table)
        outcome = _run(questions, job, predictors)

    if saving.model and LONE in questions:
        agreement = _state_agreement(predictors[0].model) if predictors[0].speed == "exact" else ""
        outcome.remarks.append(Message(f"Saved the model as {saving.model}.", Advice(agreement)))
    elif saving.model:
        outcome.remarks.append(f"Saved the questions and their models as {saving.model}.")
    return outcome


def sort(
    model: Classifier | Tagger | Questions,
    source: InputFile,
    output: Output,
    cluster: str | None = None,
) -> Outcome:
    """With a fitted model. Whatever would stop the run does so before a teacher is paid."""
    questions = with_columns(as_question_set(model), source.columns)
    for question in questions.values():
        question.estimator.predictor()
    _check_output(output, {"input": source.path})
    check_cluster(cluster)

    with output.claimed():
        job = _plan_job(questions, source, output)
        agreement = _state_agreement(job.codings[0].estimator.model_)
        _advise_on_speed(questions, job, agreement)
        predictors = open_predictors(questions, job.table, job.text_columns)
        return _run(questions, job, predictors, cluster)


def plan_columns(name: str, question: Question, output: Output) -> Added:
    """The columns that one question adds. Those of a set start with the question's name."""
    prefix = output.prefix if name == LONE else f"{output.prefix}{name}_"
    rule = question.estimator.make_rule()
    if rule.kind == "finder":
        return AddedMatches(rule, prefix)
    asked = {x: getattr(output, x) or x in question.extra_columns for x in EXTRA_COLUMNS}
    sentiment = question.estimator.gives_sentiment
    return Added(rule, prefix, sentiment=sentiment, **asked)


def _plan_job(questions: QuestionSet, source: InputFile, output: Output) -> Job:
    # The columns' names help to find the sheet and the header.
    expected = [name for x in questions.values() for name in x.columns or x.fitted_columns]
    table = replace(source, columns=expected).table()
    columns = find_columns(questions, table)
    codings = [
        Coding(question.estimator, own, plan_columns(name, question, output))
        for (name, question), own in zip(questions.items(), columns, strict=True)
    ]
    if output.codes and not any(x.code for each in codings for x in each.added.rule.labels):
        raise InputError(
            Option("codes", True), " needs labels that have a `code`, as a codebook gives them."
        )
    if isinstance(codings[0].added, AddedMatches):
        # Its scores make the ranks, so a run that resumes needs them too.
        added = replace(codings[0].added, ranked=True, scores=True)
        return SearchJob(table, [codings[0]._replace(added=added)], output)
    return Job(table, codings, output)


def _run(
    questions: QuestionSet, job: Job, predictors: Sequence[Predictor], cluster: str | None = None
) -> Outcome:
    outcome = job.run(predictors, cluster)
    outcome.questions = [name for name in questions if name != LONE]
    for name, predictor in zip(questions, predictors, strict=True):
        if predictor.speed != "exact":
            untested = "There were too few texts to test the faster speeds on."
            remark = _state_agreement(predictor.model) or untested
            outcome.remarks.append(Message("" if name == LONE else f"{name}: ", remark))
    return outcome


def _state_agreement(model: Model) -> str:
    if model.student is None or model.student.agreement is None:
        return ""
    return Message(
        "On your texts, ",
        Option("speed", "fastest"),
        f" agrees with the encoder {model.student.agreement:.0%} of the time.",
    )


def _advise_on_speed(questions: QuestionSet, job: Job, agreement: str = "") -> None:
    if job.size >= _LONG_RUN and any(x.estimator.speed == "exact" for x in questions.values()):
        notify(
            f"{counted(job.size, 'row')} will take a while.",
            Advice(
                Option("speed", "balanced"),
                " is about three times as fast, and ",
                Option("speed", "fastest"),
                " tens of times.",
            ),
            Advice(agreement),
        )


def _check_output(output: Output, read: dict[str, Path | None]) -> None:
    if output.path:
        output_format(output.path)
        check_output(output.path, "output", **read)


def _check_saving(
    questions: QuestionSet, saving: Saving, output: Output, read: dict[str, Path | None]
) -> None:
    pseudo = saving.pseudo_labels
    check_apart([("output", output.path), ("save", saving.model), ("pseudo_labels", pseudo)])
    if saving.model:
        check_destination(questions, saving.model)
        is_inside = output.path and saving.model.resolve() in output.path.resolve().parents
        if is_inside and LONE not in questions:
            raise InputError(
                Option("output"), f" names a file inside {saving.model}. Put it somewhere else."
            )
    elif saving.with_encoder:
        raise InputError(
            Option("with_encoder", True),
            " puts the encoder inside a saved model.",
            Advice("Give ", Option("save"), " too."),
        )

    if pseudo:
        estimator = questions[LONE].estimator
        if estimator.method not in VARIANTS and not estimator.fine_tune:
            needed = Message("a CLARET ", Option("method"), ", or ", Option("fine_tune"))
            raise InputError(Option("pseudo_labels"), " needs ", needed, ".")
        output_format(pseudo)
        check_output(pseudo, "pseudo_labels", **read)
