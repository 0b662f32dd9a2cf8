"""A stand-in for a chat endpoint, on 127.0.0.1.

with chat_server(lambda request: "billing" if "refund" in request.text else "other") as server:
    ...  # give server.url as the teacher, then look at server.requests
"""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 12  # what each reply says that it used


@dataclass
class Request:
    number: int  # from 0, in the order of arrival
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """The text that is asked about."""
        prompt = self.body["messages"][-1]["content"]
        return prompt.removeprefix("<text>\n").removesuffix("\n</text>")


@dataclass
class Response:
    """Anything but a completion. The body is bytes, an error's message, or an iterator of bytes."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


HANG = object()  # no answer until the server closes
HANG_UP = object()  # the connection is closed with no answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            request = Request(len(server.requests), self.path, dict(self.headers), body)
            server.requests.append(request)
        reply = server.respond(request)
        if reply is HANG:
            server.closing.wait()
        elif reply is not HANG_UP:
            with suppress(ConnectionError):
                self._send(reply if isinstance(reply, Response) else _completion(reply))

    def _send(self, response):
        body = response.body
        if isinstance(body, str):
            body = json.dumps({"error": {"message": body}}).encode()
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass


def _completion(content):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    reply = {"choices": [choice], "usage": {"total_tokens": TOKENS}}
    return Response(200, json.dumps(reply).encode(), {"Content-Type": "application/json"})


@contextmanager
def chat_server(respond, tls=None):
    """`respond(request)` gives the reply's words, a Response, HANG or HANG_UP.

    The server has `url`, `requests`, and `respond`, which a test may replace.
    With an SSLContext as `tls`, it speaks HTTPS.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        server.respond, server.requests = respond, []
        server.lock, server.closing = threading.Lock(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
