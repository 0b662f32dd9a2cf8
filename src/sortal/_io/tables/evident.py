"""Which column holds the customer's words: not the agent's reply, a status or an address.

Its heading can rule a column out, and the number of words picks among the rest. Where the two
disagree, or two columns are about as wordy, all are returned so that the user can be asked.
"""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from sortal._io.tables.paths import paths_in
from sortal._io.tables.table import Table

TEXT_HEADINGS = frozenset(
    {"text", "texts", "message", "body", "comment", "comments", "review", "content", "feedback"}
    | {"answer", "response", "sentence", "description", "tweet", "abstract"}
)
SAMPLE_ROWS = 500  # the columns are judged on this many

# What a heading's words say of its column. No measure of the cells tells a reply from a message.
_CUSTOMER = {"customer", "user", "requester", "client", "guest"}
_STAFF = {"agent", "developer", "internal", "private", "staff", "admin", "owner", "assignee"}
_STAFF |= {"resolution", "solution", "seller", "operator"}
_LABELLING = ("annotations.", "predictions.", "drafts.", "suggestions.", "responses.")  # by a tool
_NOTES = {"note", "notes"}
# These are the texts in a survey, and the staff's beside a customer's message.
_REPLIES = {"reply", "replies", "response", "responses", "answer"} | _NOTES
_LATER = {"last", "latest", "public"}  # a ticket's comments, after the first
_MESSAGES = (TEXT_HEADINGS - _REPLIES) | {"complaint", "ticket", "request", "query", "inquiry"}
_MESSAGES |= {"ab"}  # the abstract, in Web of Science's tables
_TOPICS = {"issue", "problem", "subject"}
_TITLES = {"subject", "title", "summary"}

_MOST_HEADING_WORDS = 4  # a longer one is a question, which may be about an agent
_MOST_CHOICES = 12  # distinct cells of a status, or of a closed question
_LEAST_PROSE_WORDS = 4  # in a cell, on average
_LEAST_MESSAGE_WORDS = 3  # the same, under a heading that says that it is a message
_MOST_RIVALS = 50  # each column is compared with these
_JUDGED_CHARACTERS = 1000  # of a cell
# Words, or single characters of the scripts that put no spaces between words.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|(?<!\S)[\"'(]?[^\W\d_]+[.,;:!?\"')]*(?!\S)")
_LOGGED = re.compile(r"\d[^;]{5,25}\d\d( [AP]M)?;[^; ]*;")  # Jira's comments: when;who;what


@dataclass(eq=False)
class Candidate:
    """A column, or a path into one, and the texts that its first rows have."""

    name: str
    heading: str  # the name, or the last key of the path
    is_nested: bool = False
    is_in_list: bool = False
    cells: list[str] = field(default_factory=list)

    @cached_property
    def words(self) -> int:
        return sum(len(_WORD.findall(cell)) for cell in self.cells)

    @cached_property
    def distinct_words(self) -> int:
        return sum(len(_WORD.findall(cell)) for cell in set(self.cells))

    @cached_property
    def terms(self) -> list[str]:
        """Of the name: reply and content for replyContent."""
        spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", self.name)
        terms = re.findall(r"[^\W\d_]+", spaced.lower())
        is_question = len(terms) > _MOST_HEADING_WORDS or "?" in self.name
        return [] if is_question and not self.is_nested else terms

    def has_term(self, terms: Set[str]) -> bool:
        return not terms.isdisjoint(self.terms)

    @property
    def depth(self) -> int:
        """A record's own text comes before a nested one, and that before one of a list."""
        return self.is_nested + self.is_in_list

    @property
    def is_named(self) -> bool:
        return self.heading.strip().lower() in TEXT_HEADINGS

    @property
    def is_prose(self) -> bool:
        return bool(self.cells) and self.words >= _LEAST_PROSE_WORDS * len(self.cells)

    @cached_property
    def is_closed(self) -> bool:
        return len(set(self.cells)) <= min(_MOST_CHOICES, len(self.cells) // 3)

    @cached_property
    def is_staffs(self) -> bool:
        if 2 * sum(bool(_LOGGED.match(cell)) for cell in self.cells) > len(self.cells):
            return True
        is_marked = self.has_term(_STAFF) or self.name.startswith(_LABELLING)
        return is_marked and not self.has_term(_CUSTOMER)

    @cached_property
    def is_reply(self) -> bool:
        is_later_comment = "comment" in self.terms and self.has_term(_LATER)
        return (is_later_comment or self.has_term(_REPLIES)) and not self.has_term(_CUSTOMER)

    @property
    def is_called_a_message(self) -> bool:
        """A description may as well be of an author or a product."""
        is_marked = not (_MESSAGES - {"description"}).isdisjoint(self.terms[-1:])
        return is_marked and not (self.is_staffs or self.is_reply)

    def rivals(self, wordier: "Candidate") -> bool:
        """Whether its heading makes it as likely as a column with far more words."""
        if wordier.is_called_a_message or not wordier.terms or not self.is_called_a_message:
            return False
        is_filled = 2 * len(self.cells) > len(wordier.cells)
        is_worded = self.words >= _LEAST_MESSAGE_WORDS * len(self.cells)
        is_varied = wordier.is_closed or not self.is_closed
        return is_filled and is_worded and is_varied and self.depth <= wordier.depth

    def gives_way_to(self, other: "Candidate") -> bool:
        """Whether `other` is likelier to be the customer's words, however many this one has."""
        if not other.words or other.is_staffs:
            return False
        # Notes beside a subject may be all that is known of what the customer said.
        messages = _MESSAGES if self.has_term(_NOTES) else _MESSAGES | _TOPICS
        is_message = other.has_term(messages) and not other.is_reply
        if self.is_staffs:
            signs = [is_message, other.is_prose, not other.is_closed]
            return other.is_named or sum(signs) >= 2
        is_poorer = other.distinct_words < self.distinct_words
        if self.is_reply and is_message and (other.is_named or other.is_prose):
            # Every row has a message, and only some have a reply.
            is_a_choice = other.is_closed and is_poorer and not self.is_closed
            return len(other.cells) >= len(self.cells) and not is_a_choice
        if other.is_named and other.depth < self.depth:
            return True
        if other.name in (f"{self.name}_text", re.sub("(raw|html|plain)_|_html", "", self.name)):
            return 2 * other.words >= self.words  # the same words, without markup
        if self.is_named or other.is_closed or other.is_reply or not other.is_prose:
            return False
        return self.terms == ["tags"] or (self.is_closed and not is_poorer)


def list_candidates(table: Table, columns: Sequence[str]) -> list[Candidate]:
    """The wordiest first."""
    found = {name: Candidate(name, name) for name in columns}
    containers = set()
    for row in islice(table.rows(), SAMPLE_ROWS):
        for column in columns:
            cell = row.get(column)
            inner = list(paths_in(cell, column))
            if inner:
                containers.add(column)
            elif isinstance(cell, str) and cell.strip():
                found[column].cells.append(cell[:_JUDGED_CHARACTERS])
            seen = set()  # a path through a list stands for its first item
            for path, text, is_in_list in inner:
                if isinstance(text, str) and path not in seen:
                    seen.add(path)
                    key = path.rpartition(".")[2]
                    new = Candidate(path, key, is_nested=True, is_in_list=is_in_list)
                    found.setdefault(path, new).cells.append(text[:_JUDGED_CHARACTERS])
    every = [each for each in found.values() if each.cells or each.name not in containers]
    return sorted(every or found.values(), key=lambda each: -each.words)


def shortlist(table: Table, columns: Sequence[str]) -> list[Candidate]:
    """Those that may hold the texts. A column called "text" does."""
    every = list_candidates(table, columns)
    has_nested = any(each.is_nested and each.is_prose for each in every)
    for each in every:
        if each.name.strip().lower() == "text" and (each.cells or not has_nested):
            return [each]
    rivals = [each for each in every if each.is_prose or each.is_named or each.terms][:_MOST_RIVALS]

    def is_beaten(candidate: Candidate) -> bool:
        return any(candidate.gives_way_to(rival) for rival in rivals if rival is not candidate)

    return [each for each in every if not is_beaten(each)] or every


def choose_likeliest(found: list[Candidate]) -> list[Candidate]:
    """The evident one alone, or else all that are about as likely."""
    wordiest = _find_wordiest(found)
    rivals = [each for each in found if each not in wordiest and each.rivals(wordiest[0])]
    return rivals + wordiest


def _find_wordiest(found: list[Candidate]) -> list[Candidate]:
    close = [each for each in found if 2 * each.words >= found[0].words]
    nested = [each for each in close if each.is_nested and each.heading == "text"]
    if nested:
        close = nested
    named = [each for each in found if each.is_named]
    if named == [close[0]]:
        return named
    # A ticket's subject is only a part of what its description says.
    bodies = [each for each in close if _TITLES.isdisjoint(each.terms[-1:])]
    if len(bodies) == 1 and bodies[0].has_term(TEXT_HEADINGS):
        return bodies
    return close
