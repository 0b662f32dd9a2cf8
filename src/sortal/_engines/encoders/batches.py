"""Grouping token sequences by their length, so that a batch needs no padding."""

from collections.abc import Iterable, Iterator, Sequence

# With fewer tokens in a batch, fetching the weights takes much of its time. With more, its arrays
# outgrow a core's cache.
BATCH_TOKENS = 384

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
