"""Reading an endpoint's response: a completion, or an error in any of the services' shapes."""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal._engines.teachers.failures import ServerError

if TYPE_CHECKING:
    from sortal._engines.teachers.connection import Response

# What indexing into JSON of another shape can raise.
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
# The parts of an error that name its cause. Others, such as `flagged_input`, quote the prompt.
_CAUSE_FIELDS = ("message", "msg", "code", "type", "param", "loc", "raw", "quotaId", "error_type")
# Thinking that is no longer than this, with no answer after it, is the answer.
_LONGEST_BARE_ANSWER = 100
# A shorter line of a prompt could be among a server's own words by chance.
_SHORTEST_ECHO = 16

_TITLE = re.compile(r"<title>(.*?)</title>", re.DOTALL | re.IGNORECASE)
_GEMINI_DELAY = re.compile(r'retryDelay\\*"\s*:\s*\\*"(\d+(?:\.\d+)?)s')


class Completion(NamedTuple):
    text: str
    tokens: int = 0
    prompt_tokens: int = 0
    is_cut: bool = False
    is_filtered: bool = False


def read_response(
    response: "Response", prompt: str, quote: Callable[[str], str]
) -> Completion | ServerError:
    """`quote` makes the server's words fit to show."""
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        body = None
    if isinstance(body, list) and len(body) == 1:  # as Gemini sends its errors
        body = body[0]

    status = response.status
    error = _find_error(body)
    if 200 <= status < 300 and error is None:
        completion = read_completion(body)
        if completion:
            return completion
    elif 200 <= status < 300:
        status = _find_status(error)

    is_web_page = response.content.lstrip().startswith("<")
    if is_web_page:
        title = _TITLE.search(response.content)
        message = title[1] if title else ""
        words = ""
    else:
        message = _find_message(error or body) or response.content
        words = " ".join([message, *_list_causes(error or body)])
    # A text that an error echoes must not be taken for the server's own words.
    for line in prompt.splitlines():
        if len(line) >= _SHORTEST_ECHO:
            words = words.replace(line, "")
    wait = _read_delay(response)
    return ServerError(status, quote(message), words.lower(), wait, is_web_page)


def read_completion(body: Any) -> Completion | None:
    """None if it is no chat completion."""
    try:
        choice = body["choices"][0]
        ending = str(choice.get("finish_reason")).lower()
        is_filtered = ending.startswith(("content_filter", "refusal", "safety"))
        message = (choice.get("message") or {}) if is_filtered else choice["message"]
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        thinking = message.get("reasoning_content") or message.get("reasoning") or ""
    except _MISSHAPEN:
        return None
    return Completion(
        str(text).strip() or _find_answer_in_thinking(str(thinking).strip()),
        *_count_tokens(body),
        is_cut=ending in ("length", "max_tokens", "model_length"),
        is_filtered=is_filtered or bool(message.get("refusal")),
    )


def _find_answer_in_thinking(thinking: str) -> str:
    """LM Studio holds a thinking model to the schema too early, so its answer comes as thinking.

    Labels that are only weighed on the way are no answer, so only the end is read.
    """
    if thinking.endswith("}"):
        return thinking if thinking.startswith("{") else thinking[thinking.rfind("{") :]
    is_bare = len(thinking) <= _LONGEST_BARE_ANSWER and "\n" not in thinking
    return thinking if is_bare else ""


def _count_tokens(body: Any) -> tuple[int, int]:
    """All of them, and the prompt's."""
    with suppress(*_MISSHAPEN):
        usage = body["usage"]
        prompt = int(usage.get("prompt_tokens") or 0)
        return int(usage.get("total_tokens") or prompt + usage["completion_tokens"]), prompt
    return 0, 0


def _find_error(body: Any) -> Any:
    """OpenRouter reports one that comes after the model has started in a 200, or in its choice."""
    with suppress(*_MISSHAPEN):
        if body.get("error"):
            return body["error"]
        choice = body["choices"][0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            return choice.get("error") or "The model failed while it was answering"
    return None


def _find_status(error: Any) -> int:
    with suppress(*_MISSHAPEN):
        if 400 <= int(error["code"]) < 600:
            return int(error["code"])
    # LM Studio answers a wrong URL with 200 and "Unexpected endpoint or method".
    return 404 if "unexpected endpoint" in str(error).lower() else 502


def _find_message(error: Any) -> str:
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, Mapping):
        error = error.get("message") or error.get("msg") or error.get("detail")
        return _find_message(error) if isinstance(error, list) else str(error or "")
    return error if isinstance(error, str) else ""


def _list_causes(error: Any) -> list[str]:
    causes = []
    waiting = [error]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, Mapping):
            causes += [str(part[field]) for field in _CAUSE_FIELDS if part.get(field)]
            if "flagged_input" in part:
                causes.append("flagged")
            waiting += part.values()
    return causes


def _read_delay(response: "Response") -> float:
    """Retry-After holds seconds or a date. Gemini gives them in the body."""
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    delay = _GEMINI_DELAY.search(response.content)
    return float(delay[1]) if delay else 0.0
