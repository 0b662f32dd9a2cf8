"""`serve`."""

from dataclasses import replace
from pathlib import Path

from sortal._apps.command.flags import Deciding, Encoding, Machine
from sortal._apps.command.paths import open_embedder
from sortal._apps.command.terminal import say
from sortal._estimators.loading import load
from sortal._io.messages import needing


def serve(
    path: Path | None,
    host: str,
    port: int,
    token: str | None,
    names: list[str],
    workspace: Path,
    deciding: Deciding,
    encoding: Encoding,
    machine: Machine,
) -> None:
    with needing("serve", "`sortal serve`"):
        from sortal._apps import api
    access = api.Access(host, token, names)
    uncached = replace(machine, no_cache=True)
    model = load(path, **vars(deciding), **uncached.options()) if path else None
    # Labels that come in a request use the model's encoder, unless another is chosen.
    embedder = open_embedder(
        machine, model._model.encoder if model and encoding == Encoding() else encoding
    )
    options = {"encoder": embedder.spec, **machine.options()}
    embedder.background()  # a fault in an encoder should stop the start, and not the first request
    if model:
        model.predict(["Getting ready."])

    def announce(url: str) -> None:
        say(f"Serving at {url} (the API is at {url}/docs). Ctrl-C stops it.")

    api.serve(model, options, workspace, access, port, announce)
