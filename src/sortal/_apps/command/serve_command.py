"""`serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sortal._apps.command.app import command
from sortal._apps.command.flags import Deciding, Encoding, Log, Machine, TeacherOptions, flag
from sortal._apps.command.terminal import say
from sortal._io.messages import InputError, needing


@command
def serve(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="For /predict.")] = None,
    *,
    host: Annotated[
        str, flag("ADDRESS", "Any but this machine's own needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, flag("N", "0 takes any free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(metavar="SECRET", envvar="SORTAL_TOKEN", help="A bearer token to demand."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, flag("NAME", "A name that clients reach it by, as behind a proxy.")
    ] = None,
    workspace: Annotated[
        Path, flag("FOLDER", "Where the workbench keeps files and corrections.")
    ] = Path("sortal-workbench"),
    total_budget: Annotated[
        str | None,
        flag("N|unlimited", "The most texts that an endpoint is sent in all.  [default: 1000]"),
    ] = None,
    log: Log = None,
    spot_check: Annotated[
        float, flag("0..1", "The share of texts that the teacher checks, for the metrics.")
    ] = 0.0,
    deciding: Deciding,
    asking: TeacherOptions,
    encoder_flags: Encoding,
    machine: Machine,
) -> None:
    """Run the workbench and the JSON API, which asks no teacher unless one is given."""
    with needing("serve", "`sortal serve`"):
        from sortal._apps import api
    from sortal._workflows.service import Service

    access = api.Access(host, token, allow_host or [])
    service = Service(
        model,
        encoder_flags.options() | machine.options(),
        deciding.options(),
        asking.options(),
        own_encoder=encoder_flags == Encoding(),
        total_budget=_read_total_budget(total_budget),
        log=log,
        spot_check=spot_check,
    )

    def announce(url: str) -> None:
        say(f"Serving at {url} (the API is at {url}/docs). Ctrl-C stops it.")

    api.serve(service, workspace, access, port, announce)


def _read_total_budget(given: str | None) -> int | None:
    from sortal._workflows.service import USUAL_TOTAL_BUDGET

    if given is None:
        return USUAL_TOTAL_BUDGET
    if given == "unlimited":
        return None
    if not given.isdecimal():
        raise InputError(f"--total-budget must be a whole number or `unlimited`, not {given!r}.")
    return int(given)
