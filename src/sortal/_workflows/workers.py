"""Doing a task's work on chunks of texts, in order, in this process or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Self

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec
from sortal._io.messages import Option, needing

Work = Callable[[list[Any]], Any]  # on one chunk's texts
# In: whatever the caller wants back, and the texts. Out: that same thing, and their result.
Mapper = Callable[[Iterable[tuple[Any, list[Any]]]], Iterator[tuple[Any, Any]]]


class Task(Protocol):
    """It is pickled, and started once in each process."""

    def start(self, embedder: Embedder) -> Work: ...

    def with_encoder(self, spec: EncoderSpec) -> Self: ...


def check_cluster(address: str | None) -> None:
    """Before a teacher is paid for a run that could not go on."""
    if address is not None:
        with needing("dask", Option("cluster")):
            from sortal._workflows.cluster import connect
        if address != "local":
            connect(address).close()


@contextmanager
def workers(task: Task, embedder: Embedder, address: str | None) -> Iterator[Mapper]:
    if address is None:
        work = task.start(embedder)
        yield lambda items: ((kept, work(texts)) for kept, texts in items)
    else:
        with needing("dask", Option("cluster")):
            from sortal._workflows.cluster import on_cluster
        with on_cluster(task, embedder, address) as mapper:
            yield mapper
