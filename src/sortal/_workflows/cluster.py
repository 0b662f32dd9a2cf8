"""Running a task on Dask distributed. The model travels to each worker through the scheduler."""

import logging
import secrets
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import dask.config
from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin, get_worker
from distributed.client import CancelledError

from sortal._engines.embedder import Embedder, usable_threads
from sortal._engines.encoders import EncoderSpec, with_files
from sortal._io.messages import Advice, InputError, Option, notify

if TYPE_CHECKING:
    from sortal._workflows.workers import Mapper, Task, Work

_CONNECT_SECONDS = 5  # a scheduler that is up answers at once
_CHUNKS_A_WORKER = 3  # under way at once: enough to keep it busy, and the client's memory flat
_SETTINGS = {
    "distributed.scheduler.allowed-failures": 10,
    "distributed.worker.profile.enabled": False,
}


class _Installed(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives this to every worker, and to any that joins or restarts."""

    def __init__(self, task: "Task", spec: EncoderSpec, device: str) -> None:
        self._task = task
        self._spec = spec
        self._device = device
        self._work: Work | None = None

    def setup(self, worker: Any) -> None:
        self._threads = worker.state.nthreads
        self._turn = threading.Lock()

    def __call__(self, texts: list[str]) -> Any:
        with self._turn:  # one chunk takes all of the worker's threads
            if self._work is None:
                threads = usable_threads(self._threads)
                embedder = Embedder(self._spec, threads=threads, cache=False, device=self._device)
                self._work = self._task.start(embedder)
            return self._work(texts)


def _work(name: str, texts: tuple[list[str]]) -> Any:
    plugin: Any = get_worker().plugins[name]
    return plugin(*texts)


class _Opaque(tuple[list[str]]):
    """Keeps Dask from searching the user's texts for the keys of its tasks."""

    __slots__ = ()


@contextmanager
def on_cluster(task: "Task", embedder: Embedder, address: str) -> Iterator["Mapper"]:
    name = f"sortal-{secrets.token_hex(8)}"
    spec = embedder.spec
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        if address == "local":
            address = stack.enter_context(_start_local(embedder.threads)).scheduler_address
        else:
            spec = with_files(spec)  # the workers may have no disk in common, and no network
        client = stack.enter_context(connect(address))
        client.register_plugin(_Installed(task.with_encoder(spec), spec, embedder.device), name)
        stack.callback(_uninstall, client, name)
        if not client.nthreads():
            notify(f"The cluster at {address} has no workers yet. Waiting for one to join.")

        def mapper(items: Iterable[tuple[Any, list[str]]]) -> Iterator[tuple[Any, Any]]:
            under_way: deque[tuple[Any, Any]] = deque()
            for kept, texts in items:
                under_way.append((kept, client.submit(_work, name, _Opaque([texts]), pure=False)))
                while len(under_way) >= _CHUNKS_A_WORKER * max(1, len(client.nthreads())):
                    yield _finish(*under_way.popleft())
            while under_way:
                yield _finish(*under_way.popleft())

        try:
            yield mapper
        except (CancelledError, KilledWorker) as error:
            raise OSError(0, "The cluster stopped. Run this again to resume", address) from error


def _finish(kept: Any, future: Any) -> tuple[Any, Any]:
    return kept, future.result()


def _uninstall(client: Any, name: str) -> None:
    with suppress(OSError, RuntimeError, ValueError):  # the scheduler may be gone
        if client.status == "running":
            client.unregister_worker_plugin(name)


def _start_local(processes: int) -> Any:
    return LocalCluster(
        n_workers=processes,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )


def connect(address: str) -> Any:
    try:
        return Client(address or "no address", timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}.",
            Advice(
                "Check that it is running and that the address is like tcp://HOST:8786, or give ",
                Option("cluster", "local"),
                ".",
            ),
        ) from error
