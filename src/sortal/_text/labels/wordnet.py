"""Definitions from WordNet's database files, whose layout is in its manual page wndb(5)."""

import os
from pathlib import Path
from typing import Self

from sortal._io.messages import InputError

_USUAL_FOLDERS = ("/usr/share/wordnet", "~/nltk_data/corpora/wordnet")
_PARTS = ("noun", "adj", "verb", "adv")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"))
_MOST_SENSES = 8  # they come commonest first


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, dict[str, str]] = {}
        for part in _PARTS:
            lines = (folder / f"index.{part}").read_text("latin-1").splitlines()
            self._entries[part] = dict(line.split(" ", 1) for line in lines)

    @classmethod
    def installed(cls) -> Self:
        named = os.environ.get("WNSEARCHDIR")
        files = [f"{kind}.{part}" for kind in ("index", "data") for part in _PARTS]
        for place in [named] if named else _USUAL_FOLDERS:
            folder = Path(place).expanduser()
            if all((folder / file).is_file() for file in files):
                return cls(folder)
        raise InputError(
            "Definitions need WordNet, which was not found. On Debian or Ubuntu, run: apt install "
            "wordnet-base. Elsewhere, get the database files from wordnet.princeton.edu and set "
            "WNSEARCHDIR to the folder that holds index.noun."
        )

    def definitions(self, phrase: str) -> list[str]:
        """The definitions of a word's or phrase's senses, without their example sentences."""
        typed = "_".join(phrase.lower().split())
        forms = [typed, *(typed[: -len(s)] + end for s, end in _PLURALS if typed.endswith(s))]
        found = []
        for part, entries in self._entries.items():
            for form in filter(None, forms):
                fields = entries.get(form, "").split()
                if fields:
                    senses = int(fields[1])  # whose offsets end the line
                    found += [self._read_gloss(part, int(at)) for at in fields[-senses:]]
        return found[:_MOST_SENSES]

    def _read_gloss(self, part: str, offset: int) -> str:
        with (self._folder / f"data.{part}").open("rb") as file:
            file.seek(offset)
            line = file.readline().decode("latin-1")
        return line.partition(" | ")[2].partition('; "')[0].strip()
