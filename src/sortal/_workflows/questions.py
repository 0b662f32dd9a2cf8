"""`run`, and `predict` with a set of questions: check what can be checked, fit, answer and save."""

from dataclasses import replace
from pathlib import Path

from sortal._estimators.base import gives_sentiment, rule_for
from sortal._estimators.questions import (
    Questions,
    columns_in,
    fitted_predictors,
    from_parts,
    predictors_for,
    questions_of,
)
from sortal._io.messages import InputError, listed
from sortal._io.tables import output_format
from sortal._model.predictor import Predictor
from sortal._model.question_sets import check_set_destination
from sortal._text.questions import EXTRA_COLUMNS
from sortal._workflows.destinations import check_apart, check_output
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting import Added, Outcome, Output, Saving
from sortal._workflows.sorting.files import advise, speed_remarks
from sortal._workflows.sorting.job import Coding, Job
from sortal._workflows.workers import check_cluster


def fit_and_answer(
    questions: Questions, file: Path, source: InputFile, output: Output, saving: Saving
) -> Outcome:
    """`file` is the one that the questions came from. --column is for those that name none."""
    questions = from_parts(
        {
            name: question._replace(columns=question.columns or tuple(source.columns))
            for name, question in questions_of(questions).items()
        }
    )
    _check_saving(questions, saving, output)
    _check_output(questions, output, input=source.path, questions_file=file)
    with output.claimed():
        job = _job(questions, source, output)
        columns = [coding.text_columns for coding in job.codings]
        predictors = fitted_predictors(questions, job.table, columns, distil=bool(saving.model))
        if saving.model:
            questions.save(saving.model, with_encoder=saving.with_encoder)
        outcome = _run(questions, job, predictors)
    if saving.model:
        outcome.remarks.append(f"Saved the questions and their models as {saving.model}.")
    return outcome


def answer(
    questions: Questions, source: InputFile, output: Output, cluster: str | None = None
) -> Outcome:
    """With fitted questions. --column takes the place of the one that they all read."""
    if source.columns:
        parts = questions_of(questions)
        if len(read := {question.columns for question in parts.values()} - {()}) > 1:
            raise InputError(
                "--column cannot stand for the different columns that the questions read: "
                f"{listed(sorted({name for columns in read for name in columns}))}. Leave it "
                "out, and give the file those headings."
            )
        given = tuple(source.columns)
        questions = from_parts({name: x._replace(columns=given) for name, x in parts.items()})
    _check_output(questions, output, input=source.path)
    check_cluster(cluster)
    with output.claimed():
        job = _job(questions, source, output)
        columns = [coding.text_columns for coding in job.codings]
        return _run(questions, job, predictors_for(questions, job.table, columns), cluster)


def _check_saving(questions: Questions, saving: Saving, output: Output) -> None:
    check_apart([("-o", output.path), ("--save", saving.model)])
    if saving.model:
        check_set_destination(saving.model, dict.fromkeys(questions))
        if output.path and saving.model.resolve() in output.path.resolve().parents:
            raise InputError(f"-o names a file inside {saving.model}. Put it somewhere else.")
    elif saving.with_encoder:
        raise InputError("--with-encoder puts the encoder inside a saved model. Give --save too.")


def _check_output(questions: Questions, output: Output, **read: Path | None) -> None:
    if output.path:
        output_format(output.path)
        for at, question in enumerate(questions_of(questions).values(), 1):
            read[f"labels_file_of_question_{at}"] = question.labels_file
        check_output(output.path, "-o", **read)


def _job(questions: Questions, source: InputFile, output: Output) -> Job:
    parts = questions_of(questions)
    named = dict.fromkeys(name for question in parts.values() for name in question.columns)
    table, codings = replace(source, columns=[*named]).table(), []
    for (name, question), columns in zip(parts.items(), columns_in(questions, table), strict=True):
        extra = {x: getattr(output, x) or x in question.extra_columns for x in EXTRA_COLUMNS}
        extra["sentiment"] = gives_sentiment(question.estimator)
        added = Added(rule_for(question.estimator), f"{output.prefix}{name}_", **extra)
        codings.append(Coding(question.estimator, columns, added))
    job = Job(table, codings, output)
    advise(next(iter(questions.values())), job)
    return job


def _run(
    questions: Questions, job: Job, predictors: list[Predictor], cluster: str | None = None
) -> Outcome:
    outcome = job.run(predictors, cluster)
    for name, predictor in zip(questions, predictors, strict=True):
        outcome.remarks += [f"{name}: {x}" for x in speed_remarks(predictor.model, predictor.speed)]
    return outcome
