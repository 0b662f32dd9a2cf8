"""A client for servers that speak OpenAI's chat protocol."""

import re
import threading
import time
from typing import Any

import tenacity

from sortal._engines.teachers.connection import Connection, TimedOut
from sortal._engines.teachers.dialect import Dialect, Prompt
from sortal._engines.teachers.failures import (
    Caller,
    ServerError,
    TextRefused,
    TryAgain,
    Unexplained,
    sort_failure,
)
from sortal._engines.teachers.patience import VARIABLE, Pace
from sortal._engines.teachers.replies import without_thinking
from sortal._engines.teachers.responses import Completion, read_response

# The room for a reply, in tokens: enough for a little thinking, and an end to rambling.
USUAL_ROOM = 1024
# A reply that was cut gets more room, and one that a server has no space for gets less.
_ROOM_STEP = 4
_LEAST_ROOM = 64
_MOST_ROOM = 16_384

# Each pause is twice the last.
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 16
# Each costs a whole timeout.
_TRIES_AFTER_SILENCE = 2

# A prompt that Ollama has cut to fit has the tokens of its context, which is a power of two, or of
# half of it, give or take the few that it keeps from the start.
_CUT_PROMPT_SIZES = {2**power + more for power in range(11, 19) for more in (-1, 0, 2)}
# No ordinary text has so many characters to a token, so some of the prompt was not read.
_MOST_CHARACTERS_A_TOKEN = 8
# A smaller count than this is no context's size.
_SMALLEST_CONTEXT = 500

# vLLM counts the room for the reply against the context.
_TOO_MUCH_ROOM = re.compile(
    r"max_\w*tokens.{0,40}(too large|greater than|must be|less than)"
    r"|[1-9]\d* (in the (completion|output)|output tokens)"
)
# OpenAI reports some replies that were cut as errors.
_TOO_LITTLE_ROOM = re.compile(r"output limit was reached")


class Chat:
    """Making one sends nothing. Several threads may use it at once."""

    def __init__(self, url: str, model: str | None = None) -> None:
        self._connection = Connection(url)
        self._model = model
        self._dialect = Dialect(azure_key=self._connection.is_azure)
        self._room = USUAL_ROOM  # as the last answer had it
        self._longest_prompt = 0  # in tokens, of those that were read whole
        self._has_answered = False
        self.has_worked = False  # in this run, or in an earlier one
        self.pace = Pace()
        self.address = self._connection.address
        self.cache_key = (str(self._connection.url), model)
        self.description = f"{model} at {self.address}" if model else self.address

    def reply(
        self, prompt: str, *, max_tokens: int = USUAL_ROOM, schema: dict[str, Any] | None = None
    ) -> str:
        """The model's whole answer to one prompt, without its thinking.

        `max_tokens` is the room to start with. TextRefused means that other prompts may work.
        """
        room = max(max_tokens, self._room)
        completion = self.complete(Prompt(prompt, schema=schema), threading.Event(), room)
        return without_thinking(completion.text)

    def complete(self, prompt: Prompt, stopping: threading.Event, room: int = 0) -> Completion:
        """A reply that is whole and not empty. `stopping` ends the retries."""
        paid: list[Completion] = []
        try:
            self._ask_until_whole(prompt, room or self._room, stopping, paid)
        except TextRefused as refusal:
            refusal.tokens = sum(completion.tokens for completion in paid)
            raise
        return paid[-1]._replace(tokens=sum(completion.tokens for completion in paid))

    def _ask_until_whole(
        self, prompt: Prompt, room: int, stopping: threading.Event, paid: list[Completion]
    ) -> None:
        """Adds each completion to `paid`. Unless it raises, the last one is the answer."""
        rooms_tried = set()
        while room >= _LEAST_ROOM and room not in rooms_tried:
            rooms_tried.add(room)
            completion = self._request_patiently(prompt, room, stopping)
            if completion is None:
                room //= _ROOM_STEP
                continue
            paid.append(completion)
            self._check_was_read(prompt, completion)
            if completion.is_cut:
                room = min(room * _ROOM_STEP, _MOST_ROOM)
                continue
            if not without_thinking(completion.text):
                raise TextRefused(f"The teacher at {self.address} sent an empty reply.")
            self._room = room
            return
        if room < _LEAST_ROOM:
            raise TextRefused(f"The prompt is too long for the context of {self.description}.")
        raise Unexplained(
            f"The teacher at {self.address} was cut off at the limit on its reply's length, even "
            f"with room for {max(rooms_tried):,} tokens. If the model thinks aloud, turn that off "
            "or choose another."
        )

    def _check_was_read(self, prompt: Prompt, completion: Completion) -> None:
        if completion.is_filtered:
            raise TextRefused(
                f"The teacher at {self.address} refused it, or its content filter did."
            )
        read = completion.prompt_tokens
        characters = len(prompt.instructions) + len(prompt.text)
        is_too_few = _SMALLEST_CONTEXT <= read < characters / _MOST_CHARACTERS_A_TOKEN
        if read > self._longest_prompt and (read in _CUT_PROMPT_SIZES or is_too_few):
            raise TextRefused(
                f"The teacher at {self.address} read only {read:,} tokens of the prompt, and so "
                "lost the labels at its start. Give the server a longer context: for Ollama, set "
                "OLLAMA_CONTEXT_LENGTH."
            )
        self._longest_prompt = max(self._longest_prompt, read)

    def _request_patiently(
        self, prompt: Prompt, room: int, stopping: threading.Event
    ) -> Completion | None:
        def is_spent(state: Any) -> bool:
            return bool(state.attempt_number >= state.outcome.exception().tries)

        def pause(seconds: float) -> None:
            stopping.wait(seconds)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            stop=is_spent,
            wait=tenacity.wait_exponential(_FIRST_PAUSE_SECONDS, max=_LONGEST_PAUSE_SECONDS)
            + tenacity.wait_random(0, _FIRST_PAUSE_SECONDS),
            sleep=pause,
            reraise=True,
        )
        try:
            return retrying(self._request, prompt, room, stopping)
        except TryAgain as failure:
            raise failure.lasting from None

    def _request(self, prompt: Prompt, room: int, stopping: threading.Event) -> Completion | None:
        """In the form that the server takes. None if it has no space for so long a reply."""
        dialect = self._dialect
        while True:
            outcome = self._send(dialect, prompt, room, stopping)
            if isinstance(outcome, Completion):
                self._dialect = dialect
                self._has_answered = self.has_worked = True
                return outcome
            if outcome.mentions(_TOO_LITTLE_ROOM):
                return Completion("", is_cut=True)
            if outcome.status in (400, 422) and outcome.mentions(_TOO_MUCH_ROOM):
                return None
            adapted = dialect.adapt(outcome, prompt, is_proven=self._has_answered)
            if adapted is None:
                break
            dialect = adapted

        caller = Caller(self.address, self._model, self._connection.has_key, self.has_worked)
        failure = sort_failure(outcome, caller)
        if isinstance(failure, TryAgain):
            self.pace.hold_all(failure.wait)
        raise failure

    def _send(
        self, dialect: Dialect, prompt: Prompt, room: int, stopping: threading.Event
    ) -> Completion | ServerError:
        body = dialect.build_request(prompt, self._model, room)
        with self.pace.take_turn(stopping) as under_way:
            seconds = self.pace.seconds_allowed(room / USUAL_ROOM)
            start = time.monotonic()
            try:
                response = self._connection.post(body, seconds, azure_key=dialect.azure_key)
            except TimedOut:
                self.pace.record_timeout()
                silence = Unexplained(
                    f"The teacher at {self.address} did not answer within {seconds:g} seconds. "
                    f"Check the server or, if it needs longer, raise {VARIABLE}."
                )
                raise TryAgain(silence, _TRIES_AFTER_SILENCE if self._has_answered else 1) from None
            outcome = read_response(response, prompt.text, self._connection.quote)
            if isinstance(outcome, Completion):
                self.pace.record_answer((time.monotonic() - start) / under_way)
        return outcome
