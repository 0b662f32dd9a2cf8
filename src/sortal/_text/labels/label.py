"""A label, and how its name is read."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from sortal._io.messages import InputError, listed, public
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
    texts = (_as_string(value, what) for value in values)
    return tuple(text for text in texts if text.strip())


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
    plain = list(filter(has_catch_all_name, names))
    if plain:
        return plain
    if len(names) < 2:
        return []
    read = {name: as_words(name).lower() for name in sorted(names)}
    for pattern in _OR_ELSE:
        for name, words in read.items():
            if re.fullmatch(pattern, words):
                return [name]
    return _find_denial(read) if len(names) == 2 else []


def _find_denial(read: dict[str, str]) -> list[str]:
    """To an encoder "not billing" is about billing. It does read "not satisfied" as a feeling."""
    subjects = {re.sub(r"^(an?|about) ", "", words) for words in read.values()}
    for name, words in read.items():
        denied = _DENIAL.fullmatch(words)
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
        return Label(_as_string(entry, "A label"))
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
