"""What is checked before a request reaches a route: its host, origin, token and size."""

import ipaddress
import json
import secrets
import socket
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortal import InputError

MAX_BODY = 10_000_000  # bytes, which hold a full request of long texts
MAX_UPLOAD = 100_000_000  # bytes of a file for the workbench, which is held in memory
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """Hugging Face's client shows the `error` field."""
    return Response(json.dumps({"error": message}), status, headers, "application/json")


def _parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def _is_local(host: str) -> bool:
    address = _parse_address(host)
    return host == "localhost" or (address is not None and address.is_loopback)


@dataclass(frozen=True)
class Access:
    host: str
    token: str | None = field(repr=False)
    names: Sequence[str] = ()  # that requests may give as their Host, beside the machine's own

    def __post_init__(self) -> None:
        if not self.token and (self.names or not _is_local(self.host)):
            raise InputError(
                "Other machines could reach this server, so it needs a token. Set SORTAL_TOKEN "
                "to a long secret, which clients then send as `Authorization: Bearer SECRET`."
            )

    def knows(self, host: str) -> bool:
        """A page elsewhere can point a name of its own at this machine, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if _is_local(name) or name in map(str.lower, self.names):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return not _is_local(self.host) and (name in own or _parse_address(name) is not None)


class Guard:
    def __init__(
        self, app: ASGIApp, access: Access, public: Collection[str], uploads: Collection[str]
    ) -> None:
        """The `public` paths hold nothing of the user's, and can be read with no token.

        The `uploads` take a larger body than the rest.
        """
        self._app = app
        self._access = access
        self._public = public
        self._uploads = uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        most = MAX_UPLOAD if scope["path"] in self._uploads else MAX_BODY
        size = 0
        too_large = f"The body is past the limit of {most // 10**6} MB."

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > most:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        refused = self._find_refusal(scope, headers)
        if not refused and int(headers.get("content-length", 0)) > most:
            refused = refusal(413, too_large)
        await (refused or self._app)(scope, counting, with_headers)

    def _find_refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        origin = headers.get("origin")
        token = self._access.token
        if not self._access.knows(host):
            return refusal(
                403, "This Host is not allowed. Start the server with --allow-host NAME."
            )
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "Requests from another Origin are not allowed.")
        if token and not (scope["method"] == "GET" and scope["path"] in self._public):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if (
                not secrets.compare_digest(given.encode("latin-1"), token.encode())
                or scheme.lower() != "bearer"
            ):
                return refusal(
                    401,
                    "Send the server's token as a bearer token.",
                    {"WWW-Authenticate": "Bearer"},
                )
        return None
