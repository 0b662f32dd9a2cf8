"""Refusing, before any work is done, to write where something of the user's would be lost."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from sortal._io.files import check_folder_of
from sortal._io.messages import Advice, InputError, Message, Option, collecting_notices
from sortal._io.tables import read_table

# The columns that a sample has besides the file's own.
ROW = "row"
GOLD = "gold"
PICKED = "picked"
DRAWN_WHERE = "drawn_where"
SAMPLE_COLUMNS = (ROW, GOLD, PICKED, DRAWN_WHERE)
_STORED = ("manifest.json", "review.json")  # of a model or a corpus, and of a review


def check_output(output: Path, option: str = "output", **read: Path | None) -> None:
    """`read` names the files that the command reads, none of which may be replaced."""
    check_folder_of(output)
    if not output.exists():
        return
    if not output.is_file():
        raise InputError(
            Option(option), f" names {output}, which is not a file. Choose another name."
        )
    for role, path in read.items():
        if path and path.exists() and output.samefile(path):
            role = role.replace("_", " ")
            raise InputError(Option(option), f" names the {role}, {output}. Choose another name.")
    if _is_stored_by_sortal(output.resolve()):
        raise InputError(
            Option(option),
            f" names {output}, which is part of a saved model, corpus or review. Choose another "
            "name.",
        )
    if _is_filled_sample(output):
        raise InputError(
            f"{output} is a sample with labels filled in.",
            Advice("Choose another name for ", Option(option), "."),
        )


def check_apart(destinations: Iterable[tuple[str, Path | None]]) -> None:
    """Each destination is an option's name, and the path that it was given."""
    taken: dict[Path, str] = {}
    for option, path in destinations:
        if path is None:
            continue
        earlier = taken.setdefault(path.resolve(), option)
        if earlier != option:
            both = Message(Option(earlier), " and ", Option(option))
            raise InputError(both, f" both name {path}. Give each its own name.")


def _is_stored_by_sortal(path: Path) -> bool:
    """Whether it is a manifest of Sortal's, or in a folder of files that one names."""
    for folder, inner in zip(path.parents[:3], (path, *path.parents), strict=False):
        for name in _STORED:
            with suppress(OSError, ValueError, AttributeError):
                manifest = json.loads((folder / name).read_bytes())
                if manifest.get("format", "").startswith("sortal-"):
                    return inner.name == name or inner.name in manifest.values()
    return False


def _is_filled_sample(path: Path) -> bool:
    with suppress(InputError), collecting_notices():  # if it is no table, it is no sample
        table = read_table(path, expected=SAMPLE_COLUMNS)
        # A sample ends with a gold column for each question, and a result with its answers.
        last = takewhile(lambda name: not name.endswith("predicted"), reversed(table.columns))
        golds = [name for name in last if name.endswith(GOLD)] if ROW in table.columns else []
        return bool(golds) and any(row.get(name) for row in table.rows() for name in golds)
    return False
