"""Grouping token sequences by their length, so that a batch needs no padding."""

from collections.abc import Iterable, Iterator, Sequence

# With fewer tokens in a batch, fetching the weights takes much of its time. With more, its arrays
# outgrow a core's cache.
BATCH_TOKENS = 384
# A server's few texts seldom have one length, so an encoder's call takes this many batches.
JOINED_BATCHES = 4

Batch = dict[int, Sequence[int]]  # each sequence's position, and its tokens


def batch_by_length(sequences: Iterable[Sequence[int]], max_tokens: int) -> Iterator[Batch]:
    """Each batch comes as soon as one more sequence would take it past `max_tokens`."""
    filling: dict[int, Batch] = {}
    for position, tokens in enumerate(sequences):
        batch = filling.setdefault(len(tokens), {})
        batch[position] = tokens
        if len(tokens) * (len(batch) + 1) > max_tokens:
            yield filling.pop(len(tokens))
    yield from filling.values()


def join_batches(batches: Iterable[Batch], max_tokens: int) -> Iterator[list[Batch]]:
    """Small batches go together, up to `JOINED_BATCHES` of them and `max_tokens` in all."""
    joined: list[Batch] = []
    total = 0
    for batch in batches:
        size = sum(len(tokens) for tokens in batch.values())
        if joined and (total + size > max_tokens or len(joined) == JOINED_BATCHES):
            yield joined
            joined = []
            total = 0
        joined.append(batch)
        total += size
    if joined:
        yield joined
