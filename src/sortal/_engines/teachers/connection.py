"""The HTTP connection to a chat endpoint: its URL, key, certificates and proxies."""

import base64
import ipaddress
import json
import os
import re
import ssl
import time
import weakref
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

import certifi
import httpx
import truststore

from sortal._engines.teachers.failures import KEY_VARIABLE, TRIES, TryAgain, Unexplained
from sortal._engines.teachers.protocol import TeacherFailed
from sortal._io.messages import InputError

_PATH = "/chat/completions"
_CONNECT_SECONDS = 10
# Far past the longest reply that is asked for.
_MOST_BYTES = 1_000_000
_QUOTED_CHARACTERS = 300
# A shorter value in a URL's query is no key, and hiding it would garble a message.
_SHORTEST_SECRET = 4


class Response(NamedTuple):
    status: int
    headers: httpx.Headers
    content: str


class TimedOut(Exception):
    """No whole response came in time."""


class Connection:
    """Making one sends nothing. Several threads may use it at once."""

    def __init__(self, url: str) -> None:
        given = _parse_url(url)
        base = given.path.rstrip("/").removesuffix(_PATH)
        self.url = given.copy_with(userinfo=b"", path=base + _PATH, fragment=None)
        self.address = f"{given.scheme}://{given.netloc.decode()}{base}"  # with no login or query
        self.has_responded = False
        self._login = (given.username, given.password) if given.userinfo else None
        self._key = _read_key()

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    @property
    def is_azure(self) -> bool:
        """Whether it is Azure's dated API, which takes a key in a header of its own."""
        return "api-version" in self.url.params or "/openai/deployments/" in self.url.path

    def post(self, body: dict[str, Any], seconds: float, *, azure_key: bool) -> Response:
        headers = {"Content-Type": "application/json"}
        if self._key and azure_key:
            headers["api-key"] = self._key
        elif self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            return self._exchange(body, headers, seconds)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self._explain_unreachable(error) from None
        except httpx.TimeoutException:
            raise TimedOut from None
        except httpx.HTTPError as error:
            broken = f"The teacher at {self.address} keeps breaking off ({self.quote(str(error))})."
            raise TryAgain(Unexplained(broken)) from None

    def quote(self, words: str) -> str:
        """A server's own words: short, printable, and without any secret that they echo."""
        for secret in self._secrets:
            words = words.replace(secret, "***")
        words = " ".join(words.split())[:_QUOTED_CHARACTERS]
        return "".join(filter(str.isprintable, words))

    def _exchange(self, body: dict[str, Any], headers: dict[str, str], seconds: float) -> Response:
        data = json.dumps(body).encode()  # as ASCII, which a lone surrogate survives
        timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        deadline = time.monotonic() + seconds
        content = b""
        with self._client.stream(
            "POST", self.url, content=data, headers=headers, timeout=timeout
        ) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _MOST_BYTES:
                    break
                if time.monotonic() > deadline:  # httpx times only the gap between chunks
                    raise TimedOut
        self.has_responded = True
        return Response(response.status_code, response.headers, content.decode(errors="replace"))

    def _explain_unreachable(self, error: httpx.HTTPError) -> TeacherFailed:
        what = f"The teacher at {self.address} cannot be reached ({self.quote(str(error))})."
        if _is_about_a_certificate(error):
            return TeacherFailed(
                f"{what} Its certificate is not trusted. If your company inspects TLS, add its "
                "certificate to the system's store, or name the file in SSL_CERT_FILE."
            )
        if isinstance(error, httpx.ProxyError):
            failure = TeacherFailed(
                f"{what} The proxy refused it: check HTTPS_PROXY, and its rules."
            )
        else:
            failure = TeacherFailed(f"{what} Check the URL, and that the server is running.")
        return TryAgain(failure, TRIES if self.has_responded else 1)

    @cached_property
    def _secrets(self) -> list[str]:
        """In each form that a server may echo. The longest first, as one may hold another."""
        query = self.url.query.decode()
        values = [pair.partition("=")[2] or pair for pair in query.split("&")]
        values += [value for _, value in self.url.params.multi_items()]
        secrets = [value for value in values if len(value) >= _SHORTEST_SECRET]
        secrets += [self._key, query]
        if self._login:
            user, password = self._login
            encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
            secrets += [f"{user}:{password}", password or user, encoded, encoded.rstrip("=")]
        forms = set()
        for secret in filter(None, secrets):
            forms |= {secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]}
        return sorted(forms, key=len, reverse=True)

    @cached_property
    def _client(self) -> httpx.Client:
        try:
            trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if self.url.scheme == "https":
                _add_certificates(trusted)
            # A transport of our own turns off the environment's proxies.
            is_local = _is_this_machine(self.url.host)
            client = httpx.Client(
                auth=None if self._key else self._login,
                verify=trusted,
                follow_redirects=False,
                transport=httpx.HTTPTransport(verify=trusted) if is_local else None,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise TeacherFailed(
                f"No connection to {self.address} can be set up ({type(error).__name__}). Check "
                "HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. A SOCKS proxy needs: pip install socksio"
            ) from None
        weakref.finalize(self, client.close)
        return client


def _add_certificates(context: ssl.SSLContext) -> None:
    """The user's, or else Mozilla's, beside those of the system's store, where a company's are."""
    file = os.environ.get("SSL_CERT_FILE") or certifi.where()
    context.load_verify_locations(file, os.environ.get("SSL_CERT_DIR") or None)


def _is_about_a_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _parse_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    # It is not quoted, since it may hold a password.
    raise InputError("The teacher's URL cannot be read. Write it as http://127.0.0.1:11434/v1.")


def _read_key() -> str:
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
