"""A teacher that replies in words, such as an endpoint or a function, behind its kept answers."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sortal._engines.cache import key_digest
from sortal._engines.teachers.kept import Kept
from sortal._engines.teachers.protocol import Answer, Query, Question, Scores, TeacherFailed, Usage
from sortal._engines.teachers.replies import Choice, ReplyReader
from sortal._text.labels import is_catch_all


class Reply(NamedTuple):
    text: str  # the one that was asked about
    content: object
    tokens: int = 0


Keep = Callable[[list[Reply]], None]


class Source(Protocol):
    description: str
    identity: object | None  # what its answers are kept under; None if it has no lasting one

    def ask(self, texts: list[str], keep: Keep) -> Iterator[Reply]:
        """A reply for each text. `keep` gets each at once, even if the caller has stopped."""
        ...


class AskingTeacher:
    is_judge = False

    def __init__(self, source: Source, question: Question, cache: bool) -> None:
        self.description, self.usage = source.description, Usage()
        self._source, self._question = source, question
        self._reader = ReplyReader(question)
        self._kept = Kept(on_disk=cache and source.identity is not None)
        meanings = [
            (x.name, x.group, x.description, x.keywords, x.examples, x.other)
            for x in question.labels
        ]
        asked = (source.identity, question.text or None, question.multi_label, meanings)
        self._asked = key_digest(asked)

    def is_kept(self, query: Query) -> bool:
        return bool(self._kept.read([self._key(query.text)]))

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        keys = [self._key(query.text) for query in queries]
        kept = self._kept.read(keys)
        waiting: dict[str, list[int]] = {}
        for at, (query, key) in enumerate(zip(queries, keys, strict=True)):
            if key in kept:
                self.usage.reused += 1
                yield at, self._counted(json.loads(kept[key]))
            else:
                waiting.setdefault(query.text, []).append(at)
        try:
            for reply in self._source.ask(list(waiting), self._keep):
                first, *copies = waiting[reply.text]
                choice = self._reader.read(reply.content)
                self.usage.calls += 1
                self.usage.reused += len(copies)
                yield first, self._counted(choice, reply.tokens)
                yield from ((at, self._counted(choice)) for at in copies)
        except TeacherFailed as failure:
            raise TeacherFailed(f"{failure}{self._what_is_kept()}") from failure.__cause__

    def _key(self, text: str) -> bytes:
        return key_digest((self._asked, text))

    def _keep(self, replies: list[Reply]) -> None:
        """The labels named are kept, and not the reply, which may quote the text."""
        self._kept.write(
            {self._key(x.text): json.dumps(self._reader.read(x.content)).encode() for x in replies}
        )

    def _counted(self, choice: Choice, tokens: int = 0) -> Answer:
        self.usage.tokens += tokens
        self.usage.unusable += choice is None
        return Answer(None if choice is None else self._scores(choice), tokens)

    def _scores(self, choice: list[int]) -> Scores:
        scores = np.zeros(len(self._question.labels))
        scores[choice] = 1
        if is_catch_all(self._question.labels[-1]):
            scores[-1] = not scores[:-1].any()
        return scores

    def _what_is_kept(self) -> str:
        if not self.usage.calls + self.usage.reused:
            return ""
        if self._kept.on_disk:
            return " The answers so far are kept, so another run asks only what is left."
        if self._source.identity is None:
            return " To keep a function's answers between runs, name it with teacher_model."
        return " The answers so far are not kept, because the cache is off."
