"""The form of request that a server takes, which is learnt from what it refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from sortal._engines.teachers.failures import ServerError

# The statuses with which servers turn down a field. llama.cpp's is 500.
_BAD_REQUEST = (400, 422, 500, 501)

_SCHEMA = re.compile(r"response.?format|json.?(schema|mode)|grammar|structured")
_TEMPERATURE = re.compile(r"temperature")
_SYSTEM_ROLE = re.compile(
    r"system.{0,3}(role|message|prompt|instruction)|support '?system|developer instruction"
    r"|roles must alternate|only user and assistant"
)
_AZURE_KEY = re.compile(r"subscription key")


@dataclass(frozen=True)
class Prompt:
    text: str
    instructions: str = ""
    schema: dict[str, Any] | None = None  # that the reply follows, if the server can see to that


@dataclass(frozen=True)
class Dialect:
    azure_key: bool = False  # the key goes in `api-key`, and not as a bearer token
    schema: bool = True
    temperature: bool = True
    system_role: bool = True
    limit_field: str | None = "max_tokens"
    has_switched_key: bool = False

    def build_request(self, prompt: Prompt, model: str | None, max_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {"messages": self._build_messages(prompt)}
        if model:
            body["model"] = model
        if self.temperature:
            body["temperature"] = 0
        if self.limit_field:
            body[self.limit_field] = max_tokens
        if self.schema and prompt.schema:
            form = {"name": "answer", "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        return body

    def _build_messages(self, prompt: Prompt) -> list[dict[str, str]]:
        if prompt.instructions and self.system_role:
            return [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.text},
            ]
        return [{"role": "user", "content": f"{prompt.instructions}\n\n{prompt.text}".lstrip()}]

    def adapt(self, error: ServerError, prompt: Prompt, *, is_proven: bool) -> Self | None:
        """Another to try, without what the error objects to. None if that cannot help.

        Until one `is_proven` by an answer, a refusal that gives no cause is put down to the schema.
        """
        # Azure takes a key in one header, and a token from Entra ID in the other.
        is_azure = self.azure_key or error.mentions(_AZURE_KEY)
        if error.status == 401 and is_azure and not (is_proven or self.has_switched_key):
            return replace(self, azure_key=not self.azure_key, has_switched_key=True)
        if error.status not in _BAD_REQUEST:
            return None
        has_schema = self.schema and prompt.schema is not None
        if has_schema and error.mentions(_SCHEMA):
            return replace(self, schema=False)
        if self.temperature and error.mentions(_TEMPERATURE):
            return replace(self, temperature=False)
        if self.system_role and prompt.instructions and error.mentions(_SYSTEM_ROLE):
            return replace(self, system_role=False)
        if self.limit_field and self.limit_field in error.words and not error.has_known_cause:
            # OpenAI's reasoning models know it by another name.
            is_old_name = self.limit_field == "max_tokens"
            return replace(self, limit_field="max_completion_tokens" if is_old_name else None)
        if has_schema and error.status < 500 and not (is_proven or error.has_known_cause):
            return replace(self, schema=False)
        return None
