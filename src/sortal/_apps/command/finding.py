"""`find`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sortal
from sortal._apps.command import flags, summary
from sortal._apps.command.app import command
from sortal._apps.command.flags import Encoding, Machine, Writing, flag, switch
from sortal._apps.command.reading import Input, Reading

_CRITERION = "What to look for, such as 'a complaint about staff'."
_TEACHER = "Who is asked about the likeliest rows.  [default: auto, which is the local judge]"
_RECALL = "Ask until this share of the teacher's matches is found, with 95% confidence."


@command
def find(
    criterion: Annotated[str, Argument(metavar="CRITERION", help=_CRITERION)],
    source: Input,
    reading: Reading,
    encoder_flags: Encoding,
    machine: Machine,
    output: Annotated[Path | None, flags.out("OUT", "A file for all of the rows.")] = None,
    teacher: Annotated[str, flag("auto|none|local|URL", _TEACHER)] = "auto",
    teacher_model: Annotated[
        str | None, flag("NAME", "The endpoint's model, or another local judge.")
    ] = None,
    budget: Annotated[int | None, flag("N", "The most texts that it is asked about.")] = None,
    recall: Annotated[float | None, flag("0..1", _RECALL)] = None,
    question: Annotated[str | None, flag("TEXT", "What is being asked, in words.")] = None,
    save: Annotated[Path | None, flag("MODEL", "Save the model, for `sortal predict`.")] = None,
    with_encoder: Annotated[
        bool, switch("--with-encoder", "Save the encoder inside, so that it needs no network.")
    ] = False,
    speed: Annotated[str, flag("exact|balanced|fastest", "Trade accuracy for time.")] = "exact",
    prefix: Annotated[str, flag("TEXT", "Goes before the added columns' names.")] = "",
    keep_layout: Annotated[
        bool, switch("--keep-layout", "Write the results into a copy of the input.")
    ] = False,
    no_clean: flags.NoClean = False,
    seed: flags.Seed = 0,
) -> None:
    """Mark and rank the rows that match one criterion, and say how many may be missed."""
    from sortal._estimators.question import LONE, Question
    from sortal._workflows.sorting import Saving, fit_and_sort

    finder = sortal.Finder(
        criterion,
        teacher=teacher,
        teacher_model=teacher_model,
        budget=budget,
        recall=recall,
        question=question,
        speed=speed,
        clean=not no_clean,
        seed=seed,
        **encoder_flags.options(),
        **machine.options(),
    )
    where = Writing(output, prefix=prefix, keep_layout=keep_layout).where()
    saving = Saving(save, with_encoder)
    summary.show(fit_and_sort({LONE: Question(finder)}, reading.of(source), where, saving), where)
