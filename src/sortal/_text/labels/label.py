"""A label, and the checks that a set of labels has to pass."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

from sortal._io.messages import Advice, InputError, Key, listed, notify, public
from sortal._io.values import is_missing
from sortal._text.labels.judgement import is_judgement_or_feeling
from sortal._text.texts import as_text

MAX_LABELS = 5000
_CATCH_ALL_NAMES = {"other", "others", "none", "none of the above", "misc", "miscellaneous"}
# Each of these is the catch-all only if no label has a name above, or an earlier one of these.
_OR_ELSE = (
    r"others?\W*(\(.*|(please|specify|write in|describe|explain)\b.*)?",
    r"other (topics?|issues?|reasons?|subjects?|categor(y|ies))",
    r"(other|general|misc)\W+(and |or )?(other|general|misc|miscellaneous|unknown)",
    r"(some|any|every)thing else|none of (these|them)|no category|catch ?all",
    r"uncategori[sz]ed|unclassified|unknown",
    r"out of (scope|domain)|off topic|irrelevant|not relevant|unrelated|not applicable|n/a",
)
_DENIAL = re.compile(r"(?:not|non|no) (?:an? |about )?(.+)")


@public
@dataclass(frozen=True)
class Label:
    """A category: its name, and whatever else helps to say what belongs in it.

    `other=True` makes it the catch-all, for texts that are far from every other label. Left as
    None, that is decided by the name: "other", "none", "out of scope" and the like.
    In a `group`, it is that group's catch-all. `matches` lists whole answers that always get this
    label. `formerly` lists the labels whose corrections it takes over in `relabel`. `code` is its
    number in a codebook, which plays no part in sorting.

    Examples
    --------
    >>> import sortal
    >>> sortal.Label("delivery", description="Late or lost parcels", keywords=["courier"]).keywords
    ('courier',)
    """

    name: str
    _: KW_ONLY
    description: str = ""
    keywords: Sequence[str] = ()
    examples: Sequence[str] = ()
    group: str = ""
    other: bool | None = None
    matches: Sequence[str] = ()
    formerly: Sequence[str] = ()
    code: str = ""

    def __post_init__(self) -> None:
        name = _as_string(self.name, "A label's name")
        if as_text(name) is None:
            raise InputError(f"A label is empty ({self.name!r}). Give it a name or remove it.")
        if self.other not in (None, True, False):
            raise InputError(f"'other' of {name!r} must be true or false, not {self.other!r}.")
        tidy = {
            "name": name,
            "description": _as_string(self.description, f"The description of {name!r}"),
            "group": _as_string(self.group, f"The group of {name!r}"),
            "code": _as_string(self.code, f"The code of {name!r}"),
            "keywords": _as_strings(self.keywords, f"A keyword of {name!r}"),
            "examples": _as_strings(self.examples, f"An example of {name!r}"),
            "matches": _as_strings(self.matches, f"An answer that {name!r} matches"),
            "formerly": _as_strings(self.formerly, f"A former name of {name!r}"),
        }
        for field, value in tidy.items():
            object.__setattr__(self, field, value)


FIELDS = tuple(field.name for field in fields(Label))


def _as_string(value: object, what: str) -> str:
    if not is_missing(value) and not isinstance(value, str | numbers.Real):
        raise InputError(f"{what} must be text, not a {type(value).__name__}.")
    return "" if is_missing(value) else str(value)


def _as_strings(values: object, what: str) -> tuple[str, ...]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        values = [values]
    return tuple(text for value in values if (text := _as_string(value, what)).strip())


def as_words(name: str) -> str:
    """A name as the encoder should read it: card_arrival and CardArrival are two words."""
    name = re.sub(r"_+|(?<=\w)-(?=\w)", " ", unicodedata.normalize("NFC", name))
    if " " not in name.strip():
        name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)
    return as_text(re.sub(r"(?<=\w\w)&(?=\w\w)", " & ", name)) or name


def as_answer(text: str) -> str:
    """A whole answer, without regard to case or to the marks around it."""
    words = " ".join(text.replace("\u2019", "'").casefold().split())
    return words.strip(" .,;!?_*/-\u2013\u2014\u2026")


def has_catch_all_name(name: str) -> bool:
    return as_words(name).lower() in _CATCH_ALL_NAMES


def catch_alls_among(names: Sequence[str]) -> list[str]:
    """Those that their wording makes the catch-all. More than one is a mistake."""
    plain = [*filter(has_catch_all_name, names)]
    if plain:
        return plain
    read = {name: as_words(name).lower() for name in sorted(names)}
    for pattern in _OR_ELSE if len(names) > 1 else ():
        for name, words in read.items():
            if re.fullmatch(pattern, words):
                return [name]
    # To an encoder "not billing" is about billing. It does read "not satisfied" as a feeling.
    for name, words in read.items() if len(names) == 2 else ():
        denied = _DENIAL.fullmatch(words)
        subjects = {re.sub(r"^(an?|about) ", "", each) for each in read.values()}
        if denied and denied[1] in subjects and not is_judgement_or_feeling(denied[1]):
            return [name]
    return []


def is_catch_all(label: Label) -> bool:
    """Whether it takes the texts that fit no label at all. A group's own catch-all does not."""
    return bool(label.other) and not label.group


def keys(labels: Sequence[Label]) -> list[str]:
    """What each label is called in results: its name or, if two share that, group/name."""
    uses = Counter(label.name for label in labels)
    return [f"{x.group}/{x.name}" if uses[x.name] > 1 and x.group else x.name for x in labels]


def as_label(entry: object) -> Label:
    """A label from a name or from a mapping of its fields."""
    if isinstance(entry, Label):
        return entry
    if not isinstance(entry, Mapping):
        return Label(entry if is_missing(entry) else _as_string(entry, "A label"))  # type: ignore[arg-type]
    given: dict[str, Any] = {str(key).strip().lower(): value for key, value in entry.items()}
    unknown = [key for key in given if key not in FIELDS]
    if unknown:
        raise InputError(
            f"A label has the unknown field {listed(unknown)}. The fields are {listed(FIELDS)}; "
            "a name that holds a colon needs quotes."
        )
    if "name" not in given:
        raise InputError(f"A label has {listed(given)} but no 'name'. Give it one.")
    return Label(**given)


def check_how_many(labels: int) -> None:
    if labels > MAX_LABELS:
        raise InputError(f"There are more labels than the limit of {MAX_LABELS:,}.")


def checked(labels: Sequence[Label]) -> list[Label]:
    """The labels in order, with the catch-all last and `other` settled as True or False."""
    if not labels:
        raise InputError("There are no labels. Name the categories to sort the texts into.")
    check_how_many(len(labels))
    _refuse_twins(labels)
    groups: dict[str, list[Label]] = {}
    for label in labels:
        groups.setdefault(label.group, []).append(label)
    settled = [label for members in groups.values() for label in _settle_catch_all(members)]
    return sorted(settled, key=lambda label: (is_catch_all(label), label.name, label.group))


def _settle_catch_all(group: list[Label]) -> list[Label]:
    where = f" of the group {group[0].group!r}" if group[0].group else ""
    others = [label.name for label in group if label.other]
    if not others:
        ordinary = {label.name for label in group if label.other is False}
        names = [x.name for x in group if not (x.name in ordinary and has_catch_all_name(x.name))]
        others = [name for name in catch_alls_among(names) if name not in ordinary]
        if len(others) == 1:
            notify(
                f"{others[0]!r} is treated as the catch-all{where}, for texts that fit no other "
                "label.",
                Advice(
                    "Give it ", Key("other", False), " in a labels file to make it an ordinary one."
                ),
                code="catch_all",
            )
    if len(others) > 1:
        raise InputError(
            f"There can be one catch-all label{where}, and there are {len(others)}: "
            f"{listed(others)}. Keep one.",
            Advice("The rest can be ordinary labels, with ", Key("other", False), "."),
        )
    return [replace(label, other=label.name in others) for label in group]


def _refuse_twins(labels: Sequence[Label]) -> None:
    twice = [key for key, uses in Counter(keys(labels)).items() if uses > 1]
    if twice:
        raise InputError(f"The label {twice[0]!r} is given twice. Remove one.")
    meanings: dict[object, Label] = {}
    answers: dict[str, Label] = {}
    for label in labels:
        words = as_words(label.name).lower()
        meaning = (words, label.group, label.description, label.keywords, label.examples)
        twin = meanings.setdefault(meaning, label)
        if twin is not label:
            raise InputError(
                f"The labels {twin.name!r} and {label.name!r} read the same. "
                "Remove one, or describe how they differ."
            )
        for answer in label.matches:
            twin = answers.setdefault(as_answer(answer), label)
            if twin is not label:
                raise InputError(
                    f"Both {twin.name!r} and {label.name!r} match {answer!r}. Remove it from one."
                )
