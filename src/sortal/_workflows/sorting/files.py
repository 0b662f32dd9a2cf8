"""`classify`, `tag` and `predict` on a file: check what can be checked, then fit, sort and save."""

from dataclasses import dataclass
from pathlib import Path

from sortal._estimators.base import (
    Estimator,
    fitted_predictor,
    gives_sentiment,
    predictor_for,
    predictor_of,
    rule_for,
)
from sortal._io.messages import InputError, counted, notify
from sortal._io.tables import output_format, save_rows
from sortal._methods.claret import VARIANTS
from sortal._model import Model
from sortal._model.store import check_model_destination, check_no_lesson_is_lost
from sortal._workflows.destinations import check_apart, check_output
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.job import Coding, Job, Outcome, Output
from sortal._workflows.workers import check_cluster

_LONG_RUN = 100_000  # rows, which take the encoder a quarter of an hour on a laptop


@dataclass(frozen=True)
class Saving:
    """What a fit leaves behind, besides the sorted rows."""

    model: Path | None = None
    with_encoder: bool = False
    pseudo_labels: Path | None = None


def fit_and_sort(
    estimator: Estimator,
    source: InputFile,
    output: Output,
    saving: Saving,
    labels_file: Path | None = None,
) -> Outcome:
    read = {"input": source.path, "labels_file": labels_file}
    _check_saving(estimator, saving, output, read)
    _check_output(output, read)
    with output.claimed():
        job = _job(estimator, source, output)
        advise(estimator, job)
        predictor = fitted_predictor(estimator, job.texts(0), distil=bool(saving.model))
        if saving.model:
            estimator.save(saving.model, with_encoder=saving.with_encoder)
        if saving.pseudo_labels:
            rows = [{"text": text, "label": label} for text, label in estimator.pseudo_labelled_]
            save_rows(saving.pseudo_labels, ["text", "label"], rows, job.table)
        outcome = job.run([predictor])
    outcome.remarks += speed_remarks(predictor.model, predictor.speed)
    if saving.model:
        agreement = _agreement(predictor.model) if predictor.speed == "exact" else ""
        outcome.remarks.append(f"Saved the model as {saving.model}. {agreement}".strip())
    return outcome


def sort(
    estimator: Estimator, source: InputFile, output: Output, cluster: str | None = None
) -> Outcome:
    """With a fitted estimator."""
    predictor = predictor_of(estimator)
    _check_output(output, {"input": source.path})
    check_cluster(cluster)
    with output.claimed():
        job = _job(estimator, source, output)
        advise(estimator, job, _agreement(predictor.model))
        outcome = job.run([predictor_for(estimator, job.texts(0), predictor.embedder)], cluster)
    outcome.remarks += speed_remarks(predictor.model, predictor.speed)
    return outcome


def speed_remarks(model: Model, speed: str) -> list[str]:
    if speed == "exact":
        return []
    return [_agreement(model) or "There were too few texts to test the faster speeds on."]


def _agreement(model: Model) -> str:
    if model.student is None or model.student.agreement is None:
        return ""
    share = model.student.agreement
    return f"On your texts, --speed fastest agrees with the encoder {share:.0%} of the time."


def _check_output(output: Output, read: dict[str, Path | None]) -> None:
    if output.path:
        output_format(output.path)
        check_output(output.path, "-o", **read)


def _check_saving(
    estimator: Estimator, saving: Saving, output: Output, read: dict[str, Path | None]
) -> None:
    pseudo = saving.pseudo_labels
    check_apart([("-o", output.path), ("--save", saving.model), ("--pseudo-labels", pseudo)])
    if saving.model:
        check_model_destination(saving.model)
        check_no_lesson_is_lost(saving.model, None)
    elif saving.with_encoder:
        raise InputError("--with-encoder puts the encoder inside a saved model. Give --save too.")
    if pseudo:
        if estimator.method not in VARIANTS and not estimator.fine_tune:
            raise InputError("--pseudo-labels needs a CLARET --method, or --fine-tune.")
        output_format(pseudo)
        check_output(pseudo, "--pseudo-labels", **read)


def _job(estimator: Estimator, source: InputFile, output: Output) -> Job:
    asked = (output.scores, output.wide, output.explain, gives_sentiment(estimator))
    added = Added(rule_for(estimator), output.prefix, *asked)
    table, columns = source.texts()
    return Job(table, [Coding(estimator, columns, added)], output)


def advise(estimator: Estimator, job: Job, agreement: str = "") -> None:
    if job.size >= _LONG_RUN and estimator.speed == "exact":
        notify(
            f"{counted(job.size, 'row')} will take a while. --speed balanced is about three times "
            f"as fast, and --speed fastest tens of times. {agreement}".strip()
        )
