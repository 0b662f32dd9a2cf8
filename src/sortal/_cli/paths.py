"""Opening what a command reads, and checking the ones that it will write."""

from collections.abc import Iterable
from pathlib import Path

from sortal._cli.flags import Encoding, Machine, Reading
from sortal._encoders import EncoderSpec, resolve
from sortal._files import check_folder_of
from sortal._messages import InputError
from sortal._reader import Reader, usable_threads
from sortal._tables import Table, read_table, text_columns


def open_table(path: Path, reading: Reading, *expected: str) -> Table:
    return read_table(path, reading.encoding, [*(reading.column or []), *expected], reading.sheet)


def open_texts(path: Path, reading: Reading) -> tuple[Table, list[str]]:
    """The table, and its columns of text."""
    table = open_table(path, reading)
    return table, text_columns(table, reading.column or [])


def open_reader(machine: Machine, encoder: Encoding | EncoderSpec) -> Reader:
    if isinstance(encoder, Encoding):
        settings = {name: value for name, value in vars(encoder).items() if name != "encoder"}
        encoder = resolve(encoder.encoder, **settings)
    threads = usable_threads(machine.threads)
    return Reader(encoder, threads=threads, cache=not machine.no_cache, device=machine.device)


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
