"""Running requests' work on a few threads, with a bounded queue."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from sortal._io.messages import watching

MAX_WAITING = 128
Result = TypeVar("Result")


class WorkQueue:
    def __init__(self, threads: int) -> None:
        self._turns, self.length = asyncio.Semaphore(threads), 0

    async def run(self, work: Callable[[], Result], lock: asyncio.Lock | None = None) -> Result:
        if self.length >= MAX_WAITING:
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})
        self.length += 1
        try:
            async with lock or nullcontext(), self._turns:
                return await asyncio.wrap_future(_started(work))
        finally:
            self.length -= 1

    async def run_for(self, request: Request, work: Callable[[], Result]) -> Result:
        """Like `run`, but the work is dropped if the client hangs up. The body has been read."""
        gone = threading.Event()

        async def listen() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            gone.set()

        def check(*progress: object) -> None:
            if gone.is_set():
                raise ClientDisconnect

        def stoppable() -> Result:
            check()
            with watching(check):
                return work()

        listening = asyncio.create_task(listen())
        try:
            return await self.run(stoppable)
        finally:
            listening.cancel()


def _started(work: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, since a pool's would hold up Ctrl-C until the work was done."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
