"""A teacher that replies in words, such as an endpoint or a function, behind its kept answers."""

import itertools
import json
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

from sortal._engines.cache import key_digest
from sortal._engines.teachers.answer_log import NO_LABEL, AnswerLog
from sortal._engines.teachers.failures import TextRefused, Unexplained
from sortal._engines.teachers.kept import Kept
from sortal._engines.teachers.protocol import Answer, Query, Question, TeacherFailed, Usage
from sortal._engines.teachers.replies import Choice, ReplyReader, is_whole
from sortal._io.messages import notify
from sortal._text.labels import keys

# So many unexplained failures, with no answer to any text that went after them, are the server's
# fault. An answer to an earlier text shows nothing, however late it arrives.
_MOST_FAILURES = 5

# What is kept for a text is the positions of its labels, as JSON, or one of these.
_NAMED_NO_LABEL = b'"unusable"'
_FAILED_ALONE = b'"failed"'  # while later texts were answered. It is asked again


class Reply(NamedTuple):
    text: str  # the one that was asked about
    content: object
    tokens: int = 0
    refusal: TextRefused | None = None
    was_sent: bool = True


Keep = Callable[[list[Reply]], None]


class Source(Protocol):
    description: str
    cache_key: object | None  # what its answers are kept under; None if it has no lasting name

    def ask(
        self, texts: list[str], keep: Keep, *, has_worked: bool
    ) -> Generator[Reply, None, None]:
        """A reply for each text. `keep` gets each at once, even if the caller has stopped.

        `has_worked` says whether it has ever answered, in this run or in an earlier one.
        """
        ...


class ReplyTeacher:
    is_judge = False

    def __init__(
        self, source: Source, question: Question, cache: bool, log: AnswerLog | None
    ) -> None:
        self.description = source.description
        self.usage = Usage()
        self._source = source
        self._question = question
        self._log = log
        self._reader = ReplyReader(question)
        self._is_cached = cache and source.cache_key is not None
        self._kept = Kept(on_disk=self._is_cached)
        meanings = [
            (x.name, x.group, x.description, x.keywords, x.examples, x.other)
            for x in question.labels
        ]
        asked = (source.cache_key, question.text or None, question.multi_label, meanings)
        self._asked = key_digest(asked)

        self._has_answers = False  # new or kept
        self._turns = itertools.count(1)  # each text that is asked takes the next
        self._last_answered_turn = 0
        self._suspects: dict[int, Reply] = {}  # the unexplained failures after that, by turn
        self._causes_told: set[str] = set()

    def is_kept(self, query: Query) -> bool:
        return bool(self._read_kept([query.text]))

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        kept = self._read_kept([query.text for query in queries])
        self._has_answers |= bool(kept)
        self._add_to_log(kept)
        waiting: dict[str, list[int]] = {}
        for at, query in enumerate(queries):
            if query.text in kept:
                self.usage.reused += 1
                yield at, self._count(kept[query.text])
            else:
                waiting.setdefault(query.text, []).append(at)
        try:
            yield from self._ask(waiting)
        except TeacherFailed as failure:
            raise TeacherFailed(failure, self._say_what_is_kept()) from failure.__cause__

    def _ask(self, waiting: dict[str, list[int]]) -> Iterator[tuple[int, Answer]]:
        failed_before = self._kept.read([self._key(text) for text in waiting]).values()
        has_worked = self._has_answers or _FAILED_ALONE in failed_before
        turns = {text: next(self._turns) for text in waiting}
        replies = self._source.ask(list(waiting), self._keep, has_worked=has_worked)
        try:
            for reply in replies:
                first, *copies = waiting[reply.text]
                if reply.refusal:
                    self._pass_over(reply, turns[reply.text])
                elif reply.was_sent:
                    self._clear_suspects(turns[reply.text])
                choice = self._reader.read(reply.content)
                self.usage.calls += reply.was_sent
                self.usage.reused += len(copies)
                yield first, self._count(choice, reply.tokens)
                for at in copies:
                    yield at, self._count(choice)
        finally:
            replies.close()  # which lets the requests that are under way finish
        if self._suspects and not self._has_answers:
            raise TeacherFailed(self._suspects[max(self._suspects)].refusal or "")

    # Telling a text that fails from a server that does.

    def _pass_over(self, reply: Reply, turn: int) -> None:
        assert reply.refusal is not None
        key = self._key(reply.text)
        if isinstance(reply.refusal, Unexplained):
            if turn < self._last_answered_turn:
                self._kept.write({key: _FAILED_ALONE})
            elif self._kept.read([key]).get(key) != _FAILED_ALONE:
                self._suspects[turn] = reply
        if len(self._suspects) >= _MOST_FAILURES:
            raise TeacherFailed(reply.refusal, f" That makes {_MOST_FAILURES} texts in a row.")
        # Causes that differ only in a count or an id are told once.
        cause = "".join(filter(str.isalpha, str(reply.refusal)))[:120]
        if cause not in self._causes_told:
            self._causes_told.add(cause)
            notify("A text was passed over, and will be asked again next time. ", reply.refusal)

    def _clear_suspects(self, answered_turn: int) -> None:
        self._has_answers = True
        self._last_answered_turn = max(self._last_answered_turn, answered_turn)
        cleared = [
            self._suspects.pop(turn) for turn in list(self._suspects) if turn < answered_turn
        ]
        if cleared:
            self._kept.write({self._key(reply.text): _FAILED_ALONE for reply in cleared})

    # Keeping the answers.

    def _key(self, text: str) -> bytes:
        return key_digest((self._asked, text))

    def _read_kept(self, texts: list[str]) -> dict[str, Choice]:
        texts_by_key = {self._key(text): text for text in texts}
        kept: dict[str, Choice] = {}
        for key, row in self._kept.read(list(texts_by_key)).items():
            if row == _NAMED_NO_LABEL:
                kept[texts_by_key[key]] = None
            elif row.startswith(b"["):
                kept[texts_by_key[key]] = json.loads(row)
        return kept

    def _keep(self, replies: list[Reply]) -> None:
        """The labels named are kept, and not the reply, which may quote the text."""
        choices = {reply.text: self._reader.read(reply.content) for reply in replies}
        rows = {}
        for reply in replies:
            if choices[reply.text] is not None:
                rows[self._key(reply.text)] = json.dumps(choices[reply.text]).encode()
            elif is_whole(reply.content):
                rows[self._key(reply.text)] = _NAMED_NO_LABEL
        self._kept.write(rows)
        self._add_to_log(choices)

    def _add_to_log(self, choices: dict[str, Choice]) -> None:
        if self._log is None:
            return
        names = keys(self._question.labels)
        answers: dict[str, str | list[str]] = {}
        for text, choice in choices.items():
            if choice is not None and self._question.multi_label:
                answers[text] = [names[at] for at in choice]
            elif choice is not None:
                answers[text] = names[choice[0]] if choice else NO_LABEL
        self._log.add(answers, names)

    def _count(self, choice: Choice, tokens: int = 0) -> Answer:
        self.usage.tokens += tokens
        self.usage.unusable += choice is None
        return Answer(self._reader.as_scores(choice), tokens)

    def _say_what_is_kept(self) -> str:
        if not self._has_answers:
            return ""
        if self._kept.has_lost_some:
            return " The cache could not be written, so another run pays for these answers again."
        if self._is_cached:
            return " The answers so far are kept, so another run asks only what is left."
        if self._source.cache_key is None:
            return " To keep a function's answers between runs, name it with teacher_model."
        return " The answers so far are not kept, because the cache is off."
