"""`serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sortal._apps.command.app import command
from sortal._apps.command.flags import Asking, Deciding, Encoding, Machine, flag
from sortal._apps.command.terminal import say
from sortal._io.messages import needing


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
    deciding: Deciding,
    asking: Asking,
    encoder_flags: Encoding,
    machine: Machine,
) -> None:
    """Run the workbench and the JSON API, which asks no teacher unless one is given."""
    with needing("serve", "`sortal serve`"):
        from sortal._apps import api
    from sortal._workflows.serving import Service

    access = api.Access(host, token, allow_host or [])
    options, own = encoder_flags.options() | machine.options(), encoder_flags == Encoding()
    service = Service(model, options, deciding.options(), asking.options(), own_encoder=own)

    def announce(url: str) -> None:
        say(f"Serving at {url} (the API is at {url}/docs). Ctrl-C stops it.")

    api.serve(service, workspace, access, port, announce)
