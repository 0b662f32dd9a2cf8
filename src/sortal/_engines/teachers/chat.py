"""A client for servers that speak OpenAI's chat protocol."""

import ipaddress
import json
import os
import re
import threading
import time
import weakref
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, NamedTuple

import httpx
import tenacity

from sortal._engines.teachers.patience import VARIABLE, timeout_seconds
from sortal._engines.teachers.protocol import TeacherFailed
from sortal._engines.teachers.replies import without_thinking
from sortal._io.messages import InputError

KEY_VARIABLE = "SORTAL_TEACHER_KEY"
_PATH = "/chat/completions"
_TRIES = 7
_TRIES_AFTER_SILENCE = 2  # each costs a whole timeout
_FIRST_PAUSE_SECONDS = 0.5  # doubled each time, so that the tries span half a minute
_LONGEST_PAUSE_SECONDS = 120  # a server that asks for more has run out of quota
_CONNECT_SECONDS = 10
_MOST_TOKENS = 1024  # room for a model that thinks aloud, and an end to one that rambles
_MOST_BYTES = 1_000_000  # far past a reply of that many tokens
_QUOTED_CHARACTERS = 300

# Servers give one status, 400, for all of these, so only their words tell them apart.
_ABOUT_THE_TEXT = re.compile(r"context|too (long|large)|content.?(filter|policy|management)")
_ABOUT_THE_MODEL = re.compile(
    r"(invalid|unknown|valid|such|provide an?|missing) model"
    r"|model\b.{0,200}(not found|not exist|required)"
)
_ABOUT_THE_KEY = re.compile(r"api.?key")
_OPTIONAL = {
    "response_format": re.compile(r"response.?format|json.?schema|grammar|structured"),
    "temperature": re.compile(r"temperature"),
    "max_tokens": re.compile(r"max_tokens"),
}


class Completion(NamedTuple):
    text: str
    tokens: int


class TextRefused(TeacherFailed):
    """The server would not answer this prompt, though it may answer others."""


class _Passing(TeacherFailed):
    """A failure that may not happen again."""

    def __init__(self, message: str, tries: int = _TRIES) -> None:
        super().__init__(message)
        self.tries = tries


class Chat:
    """Making one sends nothing. Several threads may use it at once."""

    def __init__(self, url: str, model: str | None = None) -> None:
        given = _parsed(url)
        base = given.path.rstrip("/").removesuffix(_PATH)
        self._url = given.copy_with(userinfo=b"", path=base + _PATH, fragment=None)
        self._login = (given.username, given.password) if given.userinfo else None
        self._key = _key()
        self._model, self._timeout = model, timeout_seconds()
        self._address = f"{given.scheme}://{given.netloc.decode()}{base}"  # a query may hold a key
        self._refused_fields: set[str] = set()
        self._not_before = 0.0  # a server's Retry-After holds for every thread
        self.has_answered = False
        self.identity = (str(self._url), model)
        self.description = f"{model} at {self._address}" if model else self._address

    def reply(self, prompt: str) -> str:
        """The model's answer to one prompt, without its thinking."""
        return without_thinking(self.complete([{"role": "user", "content": prompt}]).text)

    def complete(
        self,
        messages: list[dict[str, str]],
        schema: dict[str, Any] | None = None,
        stopping: threading.Event | None = None,
    ) -> Completion:
        """The reply follows `schema` if the server can see to that. `stopping` ends the retries."""
        stop = stopping or threading.Event()
        body: dict[str, Any] = {"messages": messages, "temperature": 0, "max_tokens": _MOST_TOKENS}
        if self._model:
            body["model"] = self._model
        if schema:
            form = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}

        def pause(seconds: float) -> None:
            if stop.wait(max(seconds, self._not_before - time.monotonic())):
                raise TeacherFailed(f"The request to {self._address} was called off.")

        def is_spent(state: Any) -> bool:
            return bool(state.attempt_number >= state.outcome.exception().tries)

        pause(0)
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            stop=is_spent,
            wait=tenacity.wait_exponential(_FIRST_PAUSE_SECONDS)
            + tenacity.wait_random(0, _FIRST_PAUSE_SECONDS),
            sleep=pause,
            reraise=True,
        )(self._attempt, body)

    def _attempt(self, wanted: dict[str, Any]) -> Completion:
        """A request, made again without any optional field that the server turns down."""
        dropped = set(self._refused_fields)
        while True:
            body = {name: value for name, value in wanted.items() if name not in dropped}
            response, content = self._post(body)
            if response.is_success:
                completion = self._completion(content)
                self._refused_fields |= dropped
                self.has_answered = True
                return completion
            if not (field := self._field_at_fault(response.status_code, content.lower(), body)):
                raise self._failure(response, content)
            dropped.add(field)

    @cached_property
    def _client(self) -> httpx.Client:
        try:
            client = httpx.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                auth=None if self._key else self._login,
                timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)),
                follow_redirects=False,
                # A transport of our own turns off the environment's proxies.
                transport=httpx.HTTPTransport() if _is_this_machine(self._url.host) else None,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise TeacherFailed(
                f"No connection to {self._address} can be set up ({type(error).__name__}). Check "
                "HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. A SOCKS proxy needs: pip install socksio"
            ) from None
        weakref.finalize(self, client.close)
        return client

    def _post(self, body: dict[str, Any]) -> tuple[httpx.Response, str]:
        deadline, content = time.monotonic() + self._timeout, b""
        data = json.dumps(body).encode()  # as ASCII, which a lone surrogate survives
        headers = {"Content-Type": "application/json"}
        try:
            with self._client.stream("POST", self._url, content=data, headers=headers) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MOST_BYTES:
                        break
                    if time.monotonic() > deadline:  # httpx times only the gap between chunks
                        raise httpx.ReadTimeout("")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise _Passing(
                f"The teacher at {self._address} cannot be reached ({self._quoted(str(error))}). "
                "Check the URL, and that the server is running.",
                _TRIES if self.has_answered else 1,
            ) from None
        except httpx.TimeoutException:
            raise _Passing(
                f"The teacher at {self._address} did not answer within {self._timeout:g} seconds. "
                f"Check the server or, if it needs longer, raise {VARIABLE}.",
                _TRIES_AFTER_SILENCE,
            ) from None
        except httpx.HTTPError as error:
            raise _Passing(
                f"The teacher at {self._address} keeps breaking off ({self._quoted(str(error))})."
            ) from None
        return response, content.decode(errors="replace")

    def _completion(self, content: str) -> Completion:
        try:
            reply = json.loads(content)
            text = reply["choices"][0]["message"].get("content") or ""
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise (TextRefused if self.has_answered else TeacherFailed)(
                f"The teacher at {self._address} sent something that is not a chat completion "
                f"({self._quoted(content)}). Give the URL of its API, which usually ends in /v1."
            ) from None
        tokens = 0
        with suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError):
            used = reply["usage"]
            tokens = int(
                used.get("total_tokens") or used["prompt_tokens"] + used["completion_tokens"]
            )
        return Completion(str(text), tokens)

    def _field_at_fault(self, status: int, said: str, body: dict[str, Any]) -> str | None:
        if status in (400, 422, 500, 501):
            for field, mention in _OPTIONAL.items():
                if field in body and mention.search(said):
                    return field
        causes = (_ABOUT_THE_TEXT, _ABOUT_THE_MODEL, _ABOUT_THE_KEY)
        unexplained = status in (400, 422) and not any(cause.search(said) for cause in causes)
        if unexplained and "response_format" in body and not self.has_answered:
            return "response_format"
        return None

    def _failure(self, response: httpx.Response, content: str) -> TeacherFailed:
        status, said = response.status_code, content.lower()
        quoted = f" ({self._quoted(content)})" if content.strip() else ""
        what = f"The teacher at {self._address} answered {status}{quoted}."
        if status < 400:
            return TeacherFailed(f"{what} Sortal follows no redirect: give the final URL.")
        if status in (401, 403) or (status == 400 and _ABOUT_THE_KEY.search(said)):
            mend = "Check the key in" if self._key else "It needs a key: put one in"
            return TeacherFailed(f"{what} {mend} {KEY_VARIABLE}.")
        if status == 402 or "insufficient_quota" in said:
            return TeacherFailed(f"{what} Check the account's credit.")
        if status in (408, 429) or status >= 500:
            if (pause := _retry_after(response)) > _LONGEST_PAUSE_SECONDS:
                return TeacherFailed(f"{what} It asks for a wait of {pause:,.0f} seconds.")
            self._not_before = max(self._not_before, time.monotonic() + pause)
            return _Passing(f"{what} It was tried {_TRIES} times: try again later.")
        if status == 413 or _ABOUT_THE_TEXT.search(said):
            return TextRefused(what)
        if status in (404, 405) or _ABOUT_THE_MODEL.search(said):
            mend = f"Check the model's name, {self._model!r}," if self._model else "Name a model"
            return TeacherFailed(
                f"{what} {mend} in --teacher-model, and check the URL, which usually ends in /v1."
            )
        return TextRefused(what) if self.has_answered else TeacherFailed(what)

    def _quoted(self, content: str) -> str:
        """A server's own words: short, printable, and without a secret that they echo."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            error = json.loads(content)["error"]
            content = str(error if isinstance(error, str) else error["message"])
        for secret in (self._key, self._login and self._login[1], self._url.query.decode()):
            content = content.replace(secret, "***") if secret else content
        words = " ".join(content.split())[:_QUOTED_CHARACTERS]
        return "".join(filter(str.isprintable, words))


def _parsed(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    # It is not quoted, since it may hold a password.
    raise InputError("The teacher's URL cannot be read. Write it as http://127.0.0.1:11434/v1.")


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
    return key


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return bool(re.fullmatch(r"(.+\.)?localhost\.?|127(\.\d+)+", host))


def _retry_after(response: httpx.Response) -> float:
    """In seconds. The header holds either those or a date."""
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0.0, float(parsedate_to_datetime(header).timestamp()) - time.time())
    return 0.0
