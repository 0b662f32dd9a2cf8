"""Joining short requests that wait at the same time into one batch. None waits for company."""

import asyncio
import threading
from functools import partial
from typing import NamedTuple

from starlette.requests import ClientDisconnect
from starlette.requests import Request as Connection

from sortal._apps.api.queue import WorkQueue, listen_for_hang_up, run_on_thread
from sortal._workflows.service import MOST_JOINED, Answer, Request, Service

# One batch is encoded while the other's replies go out. More would only make each smaller.
_BATCHES_AT_ONCE = 2
# A longer request fills a batch well enough alone, and can be dropped part of the way through.
_MOST_TEXTS = 8
_MOST_CHARACTERS = 20_000


class _Waiting(NamedTuple):
    request: Request
    gone: threading.Event
    answer: asyncio.Future[Answer]


class Batcher:
    def __init__(self, service: Service, queue: WorkQueue) -> None:
        self._service = service
        self._queue = queue
        self._waiting: list[_Waiting] = []
        self._workers: set[asyncio.Task[None] | None] = set()

    async def predict(self, connection: Connection, request: Request) -> Answer:
        if not self._can_join(request):
            return await self._queue.run_for(connection, partial(self._service.predict, request))
        with self._queue.admit(), listen_for_hang_up(connection) as gone:
            answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
            self._waiting.append(_Waiting(request, gone, answer))
            if len(self._workers) < _BATCHES_AT_ONCE:
                self._workers.add(asyncio.create_task(self._work()))
            return await asyncio.shield(answer)

    def _can_join(self, request: Request) -> bool:
        """A teacher's budget is for each request, so one that may ask goes alone."""
        return (
            not self._service.teacher.is_given
            and 0 < len(request.texts) <= _MOST_TEXTS
            and sum(len(text or "") for text in request.texts) <= _MOST_CHARACTERS
        )

    async def _work(self) -> None:
        try:
            while self._waiting:
                async with self._queue.turns:
                    await self._answer(self._take_batch())
        finally:
            self._workers.discard(asyncio.current_task())

    def _take_batch(self) -> list[_Waiting]:
        """The request that has waited longest, and those after it that have the same options."""
        batch: list[_Waiting] = []
        rest = []
        size = 0
        for each in self._waiting:
            is_alike = not batch or each.request[1:] == batch[0].request[1:]
            if each.gone.is_set():
                each.answer.set_exception(ClientDisconnect())
            elif is_alike and size + len(each.request.texts) <= MOST_JOINED:
                batch.append(each)
                size += len(each.request.texts)
            else:
                rest.append(each)
        self._waiting = rest
        return batch

    async def _answer(self, batch: list[_Waiting]) -> None:
        if not batch:
            return
        work = partial(self._service.predict_together, [each.request for each in batch])
        try:
            answers = await run_on_thread(work)
        except Exception as error:  # noqa: BLE001 - it is raised in the request that caused it
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
                return
            for each in batch:
                await self._answer([each])
            return
        for each, answer in zip(batch, answers, strict=True):
            each.answer.set_result(answer)
