"""Running several jobs at once, so that stopping loses none that can still finish."""

import contextvars
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# How long Ctrl-C waits for the jobs that are under way. A second Ctrl-C ends the wait.
_GRACE_SECONDS = 10.0


def as_finished(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    at_once: Callable[[], int],
    stopping: threading.Event | None = None,
) -> Generator[Result, None, None]:
    """Each job's result, as it comes. After a failure no job starts, and those under way finish.

    `stopping` is set to tell them not to try again. They run on daemon threads, because a
    ThreadPoolExecutor would keep the process alive for as long as one of them hangs.
    """
    stopping = stopping or threading.Event()
    finished: queue.SimpleQueue[list[Result]] = queue.SimpleQueue()
    failures: list[BaseException] = []
    threads: list[threading.Thread] = []
    running = 0

    def run(job: Job) -> None:
        try:
            finished.put([work(job)])
        except BaseException as failure:  # noqa: BLE001 - it is raised in the caller's thread
            failures.append(failure)
            stopping.set()
            finished.put([])

    try:
        for job in jobs:
            while running >= at_once():
                yield from finished.get()
                running -= 1
            if failures:
                break
            context = contextvars.copy_context()  # so that a job's notices reach the caller
            threads = [thread for thread in threads if thread.is_alive()]
            threads.append(threading.Thread(target=context.run, args=(run, job), daemon=True))
            threads[-1].start()
            running += 1
        for _ in range(running):
            yield from finished.get()
    finally:
        stopping.set()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
    if failures:
        raise failures[0]
