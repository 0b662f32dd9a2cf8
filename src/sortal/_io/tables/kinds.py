"""What a cell looks like, and what a column is made of. Headers are told from data by these."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property


class Kind(Enum):
    BLANK = auto()
    MISSING = auto()  # N/A
    VALUE = auto()  # a number, a date, an address
    CODE = auto()  # T-17 or Q2, which may be an id or a heading
    NAME = auto()  # a few words
    PROMPT = auto()  # what a survey asks
    PHRASE = auto()  # more words than a name has
    STATEMENT = auto()  # a sentence, or anything in the first person


WORDS = frozenset({Kind.NAME, Kind.PROMPT, Kind.PHRASE, Kind.STATEMENT})
_MOST_NAME_WORDS = 3
_JUDGED_CHARACTERS = 300  # of a cell, so that a long one costs no more time
_MISSING = {"n/a", "na", "#n/a", "nan", "null", "none", "unknown", "tbd", "-", "--", "?"}
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")  # scripts with no spaces between words
_CALENDAR = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|[ap]m|utc|gmt|[cemp][des]?t|(?<=\d)[tz])(?![a-z])"
)
_NUMBER = re.compile(r"[\W_]*\d[\d\W_]*")
_ADDRESS = re.compile(r'https?://\S+|\S+@\S+\.\w+|\{["\'].*|true|false', re.DOTALL)
_FIRST_PERSON = re.compile(r"\b(i|my|me|mine|ich|mein\w{0,2}|mir|mich|je|j'ai|mon|mes|mi|mijn)\b")
_QUESTION_MARKS = ("?", "\uff1f")
_AFTER_A_QUESTION = re.compile(r"\s*(\([^()]*\)|\*)$")  # "(optional)", or a required one's star
# Customers ask these, unless they go on as a survey does: "Do you have any comments for us?"
_CLOSED_QUESTION = re.compile(
    r"(can|could|do|does|did|is|are|was(?= the| it)|has|have|will|would|where|when|who|hi|hello)\b"
    r"(?!.*\b(any\w*|us|our|we|why|recommend|satisfied)\b)"
)
_REQUEST = re.compile(
    r"((please|briefly|in your own words),? )*(tell us|let us know|describe)\b|q\d+\b\W* \w"
    r"|please (explain|share|list|specify|give|provide|leave|add)\b.*\b(your|any|why|below)\b"
    r"|(?!no |thanks)(\S+ ){3,7}(comments|feedback|suggestions|remarks|answers|responses):?$"
)


def count_words(cell: str) -> int:
    """In a script without spaces, three characters count as a word."""
    unspaced = 0 if cell.isascii() else len(_UNSPACED.findall(cell))
    return len(cell.split()) + unspaced // 3


def kind_of(cell: str) -> Kind:
    text = cell.strip().lower()
    if not text:
        return Kind.BLANK
    start = text[:_JUDGED_CHARACTERS]
    if text in _MISSING:
        return Kind.MISSING
    if _ADDRESS.fullmatch(start) or _NUMBER.fullmatch(_CALENDAR.sub("", start)):
        return Kind.VALUE
    words = count_words(start)
    if words == 1 and any(map(str.isdigit, start)) and start.isascii():
        return Kind.CODE
    if words > 1 and _FIRST_PERSON.search(start):
        return Kind.STATEMENT
    is_question = _AFTER_A_QUESTION.sub("", text[-_JUDGED_CHARACTERS:]).endswith(_QUESTION_MARKS)
    if _REQUEST.match(start) or (is_question and not _CLOSED_QUESTION.match(start)):
        return Kind.PROMPT
    if text.endswith((".", "!", "?", "\u3002", "\uff01")):
        return Kind.STATEMENT
    return Kind.NAME if words <= _MOST_NAME_WORDS else Kind.PHRASE


def _shape_of(cell: str) -> str:
    """What the values of one column have in common: T-9 for both T-1 and T-17."""
    text = cell.strip().lower()[:_JUDGED_CHARACTERS]
    if _ADDRESS.fullmatch(text):
        return "address"
    return re.sub(r"\d\d?", "9", _CALENDAR.sub("m", text))


def normalise_heading(name: str) -> str:
    """A heading as a person would type it again."""
    words = name.replace("\u2019", "'").casefold().split()
    return " ".join(words).rstrip(" ?:.*") or name.strip()


@dataclass(frozen=True)
class Line:
    """A row of a sheet or of a delimited file, as text."""

    number: int  # from 1, as a spreadsheet shows it
    cells: Sequence[str]

    @cached_property
    def kinds(self) -> list[Kind]:
        return list(map(kind_of, self.cells))

    @cached_property
    def filled(self) -> dict[int, str]:
        return {at: cell.strip() for at, cell in enumerate(self.cells) if cell.strip()}

    @cached_property
    def has_text(self) -> bool:
        return not {Kind.PHRASE, Kind.STATEMENT, Kind.PROMPT}.isdisjoint(self.kinds)

    @cached_property
    def is_personal(self) -> bool:
        """Whether it has a sentence in the first person, as a title seldom has."""
        cells = (self.cells[at] for at, kind in enumerate(self.kinds) if kind is Kind.STATEMENT)
        starts = (cell[:_JUDGED_CHARACTERS].lower() for cell in cells)
        return any(count_words(x) > _MOST_NAME_WORDS and _FIRST_PERSON.search(x) for x in starts)

    def __str__(self) -> str:
        return " | ".join(self.filled.values())


@dataclass(frozen=True)
class Column:
    """What some rows hold at one position."""

    cells: list[str]  # those that are not blank
    kinds: Counter[Kind]
    is_core: bool  # most rows fill it, unlike a column of side notes
    is_full: bool  # every row does

    @cached_property
    def holds_values(self) -> bool:
        known = len(self.cells) - self.kinds[Kind.MISSING]
        return 2 * (self.kinds[Kind.VALUE] + self.kinds[Kind.CODE]) > known

    @cached_property
    def holds_texts(self) -> bool:
        """A third is enough, since many answers to a survey are a word or two."""
        long = self.kinds[Kind.PHRASE] + self.kinds[Kind.STATEMENT] + self.kinds[Kind.PROMPT]
        return 3 * long >= len(self.cells) and not self.holds_values

    @property
    def is_closed(self) -> bool:
        """Whether its cells are a few choices, each of which comes again and again."""
        return 2 * len(set(self.cells)) <= len(self.cells)

    @property
    def is_mostly_questions(self) -> bool:
        return 2 * sum(cell.endswith(_QUESTION_MARKS) for cell in self.cells) > len(self.cells)

    def has_shape_of(self, cell: str) -> bool:
        return _shape_of(cell) in map(_shape_of, self.cells)


def describe_columns(lines: Sequence[Line]) -> dict[int, Column]:
    """By position, each column in which these rows have a cell."""
    cells: dict[int, list[str]] = {}
    kinds: dict[int, Counter[Kind]] = {}
    for line in lines:
        for at, cell in line.filled.items():
            cells.setdefault(at, []).append(cell)
            kinds.setdefault(at, Counter())[line.kinds[at]] += 1
    return {
        at: Column(
            own, kinds[at], is_core=2 * len(own) > len(lines), is_full=len(own) == len(lines)
        )
        for at, own in cells.items()
    }
