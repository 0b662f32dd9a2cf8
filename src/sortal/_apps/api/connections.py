"""Closing the connections of clients that have stalled, which uvicorn would keep for ever."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

# While it is a client's turn to send or to read, it must move this many bytes in this many seconds,
# or finish. A bare timeout would let it hold on by sending a byte now and then.
LEAST_BYTES = 1000
PATIENCE_SECONDS = 10.0


class ImpatientProtocol(H11Protocol):
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self in self.connections:
            self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._received = 0
        self._unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check)

    def _check(self) -> None:
        request = self.cycle
        transport = self.transport
        is_under_way = request is not None and not request.response_complete
        is_our_turn = is_under_way and not (request.more_body and transport.is_reading())
        moved = self._received + abs(self._unsent - transport.get_write_buffer_size())
        if is_our_turn or moved >= LEAST_BYTES:
            self._wait()
        else:
            transport.abort()
