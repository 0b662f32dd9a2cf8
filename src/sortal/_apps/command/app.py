"""The application that each command is added to."""

from collections.abc import Callable
from typing import Annotated

import typer

import sortal
from sortal._apps.command.flags import flattened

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
    """A command imports its work inside itself, to keep --help quick."""
    return app.command()(flattened(function))
