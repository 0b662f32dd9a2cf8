"""Responses in the shapes that each service documents, for the stand-in in chat_server.py."""

import json
import random
from collections import Counter

from chat_server import HANG, HANG_UP, Response

import sortal


def as_json(status, body, **headers):
    return Response(
        status, json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
    )


def error(status, message, **fields):
    return as_json(status, {"error": {"message": message, **fields}})


def completion(content, finish_reason="stop", prompt_tokens=50, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5}
    return as_json(200, {"choices": [choice], "usage": usage})


def gemini_quota(delay, period="Minute"):
    details = [
        {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay}s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    fields = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return as_json(429, [{"error": fields}])


def error_in_a_choice(content):
    fault = {"code": 502, "message": "Provider disconnected unexpectedly"}
    choice = {"message": {"content": content}, "finish_reason": "error", "error": fault}
    return as_json(200, {"choices": [choice]})


BLOCK_PAGE = b"<!DOCTYPE html><html><head><title>Access denied by policy</title></head></html>"

# Each of these is about one text, and comes again whenever that text is sent.
REFUSALS = {
    "OpenRouter's moderation": error(
        403,
        "Your chosen model requires moderation and your input was flagged",
        code=403,
        metadata={"reasons": ["harassment"], "flagged_input": "my api key and credit balance"},
    ),
    "Azure's filter on the prompt": error(
        400,
        "The response was filtered due to the prompt triggering Azure OpenAI's content "
        "management policy.",
        code="content_filter",
        param="prompt",
    ),
    "Azure's filter on the reply": completion(None, "content_filter"),
    "OpenAI's refusal": completion(None, refusal="I can't help with that."),
    "OpenAI's limit on one request": error(429, "Request too large on tokens per min (TPM)."),
    "llama.cpp's context": error(400, "the request exceeds the available context size"),
    "Ollama's cut prompt": completion('{"label": "billing"}', prompt_tokens=4096),
    "an empty reply": completion(""),
    "thinking with no answer": completion("", reasoning_content="It may be\nbilling\nor not."),
    "thinking that never ends": completion("", "length", reasoning='{"label": "billing"}'),
    "a reply that is always cut": completion("billing", "length"),
    "a refusal with no cause": error(400, "Blocked"),
    "a crash": error(500, "Internal error"),
}

# Each of these passes.
DELAYS = {
    "Gemini's rate limit": gemini_quota(0.01),
    "an error inside a 200": as_json(200, {"error": {"code": 429, "message": "Rate limited"}}),
    "an error inside a choice": error_in_a_choice("billing"),
    "Anthropic's overload": error(529, "Overloaded", type="overloaded_error"),
    "llama.cpp's loading": error(503, "Loading model", type="unavailable_error"),
    "a gateway's page": Response(504, b"<html><title>504 Gateway Time-out</title></html>"),
}


class FailingEndpoint:
    """Each failure above befalls one text. Only a failed reply ever names "billing"."""

    def __init__(self, texts, labels, seed):
        draw = random.Random(seed)
        self._texts = texts
        self._labels = labels
        self._truth = {text: draw.choice(sorted({*labels} - {"billing"})) for text in texts}
        junk = ['{"label": "billing", "reason": "It was', "I cannot tell if it is billing."]
        lasting = [*REFUSALS.values(), *junk, HANG]
        passing = [*DELAYS.values(), HANG_UP]
        faulty = draw.sample(texts, len(lasting) + len(passing))
        self._always = dict(zip(faulty, lasting, strict=False))
        self._once = dict(zip(reversed(faulty), passing, strict=False))
        self._paid = Counter()

    @property
    def paid_twice(self):
        return sum(times > 1 for times in self._paid.values())

    def respond(self, request):
        if request.text in self._always:
            return self._always[request.text]
        if request.text in self._once:
            return self._once.pop(request.text)
        self._paid[request.text] += 1
        return f'Sure! {{"label": "{self._truth[request.text]}"}} I hope that helps.'

    def teach(self, server, options):
        """One fit. Gives how many texts were sent, were taught, and were taught wrongly or lost."""
        server.requests.clear()
        options |= {"teacher": server.url, "teacher_model": "failing", "clean": False}
        found = sortal.Classifier(self._labels, **options).fit(self._texts).predictions(self._texts)
        rows = zip(self._texts, found.labels, found.decided_by, strict=True)
        taught = {(text, label) for text, label, who in rows if who == "teacher"}
        answered = {(text, self._truth[text]) for text in self._paid}
        return (
            len({request.text for request in server.requests}),
            len(taught),
            len(taught ^ answered),
        )
