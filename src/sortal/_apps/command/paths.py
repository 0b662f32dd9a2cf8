"""Opening what a command reads, and checking the ones that it will write."""

from collections.abc import Iterable
from pathlib import Path

from sortal._apps.command.flags import Encoding, Machine
from sortal._engines.embedder import Embedder, usable_threads
from sortal._engines.encoders import EncoderSpec, resolve
from sortal._io.files import check_folder_of
from sortal._io.messages import InputError


def open_embedder(machine: Machine, encoder: Encoding | EncoderSpec) -> Embedder:
    if isinstance(encoder, Encoding):
        settings = {name: value for name, value in vars(encoder).items() if name != "encoder"}
        encoder = resolve(encoder.encoder, **settings)
    threads = usable_threads(machine.threads)
    return Embedder(encoder, threads=threads, cache=not machine.no_cache, device=machine.device)


def check_output(output: Path, flag: str = "-o", **read: Path | None) -> None:
    """`read` names the files that the command reads, none of which may be replaced."""
    check_folder_of(output)
    if output.exists() and not output.is_file():
        raise InputError(f"{flag} names {output}, which is not a file. Choose another name.")
    for role, path in read.items():
        if path and path.exists() and output.exists() and output.samefile(path):
            role = role.replace("_", " ")
            raise InputError(f"{flag} names the {role}, {output}. Choose another name.")


def check_apart(destinations: Iterable[tuple[str, Path | None]]) -> None:
    taken: dict[Path, str] = {}
    for flag, path in destinations:
        if path and (earlier := taken.setdefault(path.resolve(), flag)) != flag:
            raise InputError(f"{earlier} and {flag} both name {path}. Give each its own name.")
