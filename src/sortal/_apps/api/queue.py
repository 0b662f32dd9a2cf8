"""Running requests' work on a few threads, with a bounded queue."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from sortal._io.messages import watching

MAX_WAITING = 128  # requests: past this, a quick refusal serves a client better than a long wait
Result = TypeVar("Result")


class WorkQueue:
    def __init__(self, threads: int) -> None:
        self.turns = asyncio.Semaphore(threads)
        self.length = 0

    @contextmanager
    def admit(self) -> Iterator[None]:
        """Around all of a request's waiting and work."""
        if self.length >= MAX_WAITING:
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})
        self.length += 1
        try:
            yield
        finally:
            self.length -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        with self.admit():
            async with self.turns:
                return await run_on_thread(work)

    async def run_for(self, request: Request, work: Callable[[], Result]) -> Result:
        """Like `run`, but the work is dropped if the client hangs up."""
        with listen_for_hang_up(request) as gone:

            def check(*progress: object) -> None:
                if gone.is_set():
                    raise ClientDisconnect

            def stoppable() -> Result:
                check()
                with watching(check):
                    return work()

            return await self.run(stoppable)


@contextmanager
def listen_for_hang_up(request: Request) -> Iterator[threading.Event]:
    """An event that is set once the client has gone. The body has been read."""
    gone = threading.Event()

    async def listen() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        gone.set()

    listening = asyncio.create_task(listen())
    try:
        yield gone
    finally:
        listening.cancel()


async def run_on_thread(work: Callable[[], Result]) -> Result:
    """A daemon thread, since a pool's would hold up Ctrl-C until the work was done."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
