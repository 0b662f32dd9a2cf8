"""Bounding the numerical libraries' thread pools, from any number of threads at once."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_COUNTING = threading.RLock()  # a generator that is collected may end its call inside another's
# One entry for each call under way. All are the same: what restores the sizes that the first found.
_under_way: list[AbstractContextManager[Any]] = []


@contextmanager
def at_most_threads(threads: int | None) -> Iterator[None]:
    """With None it sets no limit, and only undoes any that the code inside leaves behind.

    BLAS has one pool for the whole process. A call that began under another's limit would put that
    limit back as it ended, for good. So the last call to end restores what the first one found.
    """
    if threads is not None:
        import scipy.linalg  # noqa: F401  (it has a BLAS of its own, bounded only if it is loaded)

    pools = ThreadpoolController()
    with _COUNTING:
        _under_way.append(_under_way[0] if _under_way else pools.select(user_api="blas").limit())
    try:
        with pools.limit(limits=threads):
            yield
    finally:
        with _COUNTING:
            restoring = _under_way.pop()
            if not _under_way:
                with restoring:  # which acts as it exits
                    pass
