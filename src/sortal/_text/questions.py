"""A questions file: for each question its name, its column, its labels and its options."""

import difflib
import numbers
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sortal._io.messages import Advice, InputError, Option, about, listed
from sortal._text.labels import Label, gather
from sortal._text.labels.documents import NULLS, SUFFIXES, TRUTHS, open_small_file, read_document
from sortal._text.labels.files import labels_in
from sortal._text.labels.writing import as_entry

MAX_QUESTIONS = 100  # more than any questionnaire has, and each is a model in memory
# The keys that add columns, as those flags do.
EXTRA_COLUMNS = ("scores", "wide", "explain", "codes")
TAG_KEYS = ("sentiment", "text_embedding", "topic_embedding", "threshold", "min_keywords")
# A name is also that of its model's folder, so it has to be one that every system allows.
_NAME = re.compile(
    r'(?![. ]|manifest\.json$)[^\x00-\x1f\ud800-\udfff/\\:*?"<>|]{1,60}(?<![. ])', re.I
)
_EXAMPLE = "`topic:` and under it, indented, `column: message` and `labels: [billing, delivery]`"


class Wanted(NamedTuple):
    """One question, as it was written."""

    kind: str  # classify or tag
    columns: tuple[str, ...]
    labels: list[Label]
    labels_file: Path | None
    extra_columns: tuple[str, ...]
    options: dict[str, Any]  # the estimator's keywords


def read_questions(path: Path) -> dict[str, Wanted]:
    source = open_small_file(path, "questions file")
    if source.suffix not in SUFFIXES:
        raise InputError(
            f"{path} is not a questions file, whose name ends in .yaml, .yml or .json. "
            "Give the questions first, and then the file of texts."
        )
    document = read_document(source)
    with about(str(path), notices=False):
        return questions_in(document, path.parent)


def questions_in(document: object, folder: Path) -> dict[str, Wanted]:
    """Paths in it start from `folder`."""
    if not isinstance(document, Mapping) or not document:
        raise InputError(f"Expected questions, each under its name, such as {_EXAMPLE}.")
    check_names(document)
    questions = {}
    for name, entry in document.items():
        with about(subject(name)):
            questions[name] = _read_question(entry, folder)
    return questions


def subject(name: str) -> str:
    """What a message about the question starts with. A lone model has no name."""
    return f"Question {name!r}" if name else ""


def check_names(names: Collection[object]) -> None:
    if len(names) > MAX_QUESTIONS:
        raise InputError(f"There are more questions than the limit of {MAX_QUESTIONS}.")
    seen: dict[str, str] = {}
    for name in names:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(
                f"{name!r:.70} cannot name a question, since it also names columns and a folder. "
                "Give a short name, such as `urgency`, and put the wording under `question`."
            )
        key = unicodedata.normalize("NFC", name).casefold()
        if key in seen:
            raise InputError(
                f"The questions {listed([seen[key], name])} have one name. Change one."
            )
        seen[key] = name


def as_names(wordings: Iterable[str]) -> list[str]:
    """Distinct names that questions may have, from headings such as "What went wrong?"."""
    names: dict[str, str] = {}
    for wording in wordings:
        words = "".join(x if unicodedata.category(x)[0] in "LMN" else " " for x in wording).split()
        name = stem = unicodedata.normalize("NFC", "_".join(words).lower())[:40] or "question"
        for number in count(2):
            if name.casefold() not in names:
                break
            name = f"{stem}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def questions_as_yaml(questions: Mapping[str, Mapping[str, Any]]) -> str:
    """A questions file. Each question maps its keys to their values, and None is left out."""
    check_names(questions)

    def plain(value: Any) -> Any:
        if isinstance(value, Label):
            entry = as_entry(value)
            return entry if len(entry) > 1 else value.name
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    document = {
        name: {key: plain(value) for key, value in entry.items() if value is not None}
        for name, entry in questions.items()
    }
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False, width=1000)


def _read_question(entry: object, folder: Path) -> Wanted:
    if not isinstance(entry, Mapping):
        raise InputError(f"Expected its keys under its name, such as {_EXAMPLE}.")
    given: dict[str, Any] = {}
    for key, value in _normalise_keys(entry).items():
        is_blank = isinstance(value, str) and value.strip() in NULLS
        turns_prompt_off = key == "prompt" and value == ""
        if value is not None and (turns_prompt_off or not is_blank):
            with about(f"`{key}`", notices=False):
                given[key] = _READERS[key](value, folder)
    if "labels" not in given:
        raise InputError("It has no `labels`. Give a list of them, or the path of a labels file.")
    kind = given.pop("kind", "classify")
    labels, file = given.pop("labels")
    if kind != "tag":
        given = {key: value for key, value in given.items() if (key, value) != ("sentiment", False)}
        misplaced = [key for key in given if key in TAG_KEYS]
        if misplaced:
            raise InputError(f"`{misplaced[0]}` is for tags. Add `kind: tag`, or remove it.")
    if "no_clean" in given:
        given["clean"] = not given.pop("no_clean")
    extra = tuple(key for key in EXTRA_COLUMNS if given.pop(key, False))
    return Wanted(kind, given.pop("column", ()), labels, file, extra, given)


def _normalise_keys(entry: Mapping[Any, Any]) -> dict[str, Any]:
    """Under the keys' own spellings, on top of any that YAML's `<<: *other` brings in."""
    own: dict[str, Any] = {}
    for written, value in entry.items():
        key = re.sub("[- ]", "_", str(written).strip().lower().removeprefix("--"))
        key = _SPELLINGS.get(key, key)
        if key in own:
            raise InputError(f"`{key}` is given twice. Remove one.")
        if key not in _READERS and not (key == "<<" and isinstance(value, Mapping)):
            near = difflib.get_close_matches(key[:60], _READERS, 1, cutoff=0.75)
            mend = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(_READERS)}."
            raise InputError(f"`{str(written)[:60]}` is not a key of a question. {mend}")
        own[key] = value
    inherited = _normalise_keys(own.pop("<<")) if "<<" in own else {}
    return inherited | own


# Each of these reads one key's value, which from YAML is always text.


def _read_text(value: object, _: Path) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError("It must be text. Put it in quotes if it holds brackets or a colon.")
    return str(value)


def _read_whole_number(value: Any, _: Path) -> int:
    if isinstance(value, numbers.Integral) or re.fullmatch(r"-?[0-9]{1,18}", str(value).strip()):
        return int(value)
    raise InputError(f"It must be a whole number, not {value!r:.40}.")


def _read_number(value: Any, _: Path) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"It must be a number, such as 0.8, not {value!r:.40}.") from None


def _read_truth(value: object, _: Path) -> bool:
    truth = TRUTHS.get(str(value).strip().lower())
    if truth is None:
        raise InputError(f"It must be true or false, not {value!r:.40}.")
    return truth


def _read_kind(value: object, _: Path) -> object:
    if value not in ("classify", "tag"):
        raise InputError(f"It must be one of 'classify', 'tag', not {value!r}.")
    return value


def _read_columns(value: object, folder: Path) -> tuple[str, ...]:
    names = value if isinstance(value, list | tuple) else [value]
    return tuple(_read_text(name, folder) for name in names)


def _read_labels(value: Any, folder: Path) -> tuple[list[Label], Path | None]:
    if isinstance(value, str | os.PathLike):
        if "," in str(value) and not os.path.lexists(folder / value):
            raise InputError("Put a list of labels in brackets, such as [billing, delivery].")
        file = _read_path(value, folder)
        return gather(file), file
    is_list = isinstance(value, Iterable) and not isinstance(value, Mapping)
    return gather(labels_in(list(value) if is_list else value)), None


def _read_teacher(value: object, _: Path) -> object:
    if callable(value) or value in ("auto", "none", "local"):
        return value
    # What was given is not quoted, since a URL may hold a password.
    raise InputError(
        "It must be auto, none or local.",
        Advice(
            "A URL is never read from the questions: give it as ",
            Option("teacher"),
            ", and leave this key out.",
        ),
    )


def _read_path(value: object, folder: Path) -> Path:
    name = _read_text(value, folder)
    if "://" in name:
        raise InputError("A URL is never read from the questions. Give a name or a path.")
    if "\0" in name or any(len(part.encode(errors="replace")) > 255 for part in Path(name).parts):
        raise InputError("That cannot be the name of a file.")
    return folder / name


def _read_model(value: object, folder: Path) -> str:
    """A folder beside the questions, or else a name."""
    path = _read_path(value, folder)
    return str(path.absolute() if path.is_dir() else value)


_READERS: dict[str, Callable[[Any, Path], Any]] = {
    "kind": _read_kind,
    "column": _read_columns,
    "labels": _read_labels,
    "teacher": _read_teacher,
    "corpus": _read_path,
    **dict.fromkeys(["encoder", "teacher_model", "fine_tune"], _read_model),
    **dict.fromkeys(["question", "method", "speed", "prompt", "precision"], _read_text),
    **dict.fromkeys(["text_embedding", "topic_embedding"], _read_text),
    **dict.fromkeys(["budget", "max_tokens", "seed", "min_keywords"], _read_whole_number),
    **dict.fromkeys(["agreement", "min_confidence", "threshold"], _read_number),
    **dict.fromkeys(["sentiment", "clean", "no_clean", *EXTRA_COLUMNS], _read_truth),
}
_SPELLINGS = {"columns": "column", "label": "labels"}
