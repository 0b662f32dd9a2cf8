"""The application that each command is added to."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any

import typer

import sortal

app = typer.Typer(
    help="Sort texts into the categories that you name, with no labelled data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sortal {sortal.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Add a command. An argument that is a dataclass stands for a group of flags.

    A command imports its work inside itself, to keep --help quick.
    """

    @functools.wraps(function)
    def run(**given: Any) -> None:
        _limit_thread_pools(given.get("threads"))
        _call_with_groups(function, given)

    # Typer reads the signature, and has to see each group's flags as arguments of their own.
    flags = [each.replace(kind=each.KEYWORD_ONLY) for each in _list_flags(function)]
    vars(run)["__signature__"] = inspect.Signature(flags)
    run.__annotations__ = {each.name: each.annotation for each in flags}
    return app.command()(run)


def _list_flags(command_or_group: Any) -> list[inspect.Parameter]:
    flags = []
    for parameter in inspect.signature(command_or_group).parameters.values():
        if is_dataclass(parameter.annotation):
            flags += _list_flags(parameter.annotation)
        else:
            flags.append(parameter)
    return flags


def _call_with_groups(command_or_group: Any, given: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(command_or_group).parameters.items():
        if is_dataclass(parameter.annotation):
            arguments[name] = _call_with_groups(parameter.annotation, given)
        else:
            arguments[name] = given[name]
    return command_or_group(**arguments)


def _limit_thread_pools(threads: int | None) -> None:
    """The numerical libraries size their pools as they are imported."""
    if threads and threads > 0 and "numpy" not in sys.modules:
        for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
            os.environ[f"{library}_NUM_THREADS"] = str(threads)
