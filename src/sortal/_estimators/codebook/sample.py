"""The rows that a codebook is drawn from."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sortal._io.messages import counted, notify
from sortal._io.values import each
from sortal._text.cleaning import learn_boilerplate, message
from sortal._text.labels import Label
from sortal._text.labels.answers import Answers
from sortal._text.spelling import repair_garbled
from sortal._text.texts import MAX_CHARACTERS, as_text

# Rows are drawn until this many different texts are among them. More add time, and few themes.
MOST_TEXTS = 4000
# Where most rows repeat each other, no more than this many are drawn.
_MOST_ROWS = 20_000


class RowSample(NamedTuple):
    texts: Counter[str]  # each distinct, cleaned text, and how many of the rows have it
    rows: int  # with the blanks and non-answers, which have no text


def sample_rows(
    values: Iterable[object],
    known: Sequence[Label] = (),
    *,
    clean: bool = True,
    seed: int = 0,
    most: int = MOST_TEXTS,
) -> RowSample:
    """Rows, and not distinct texts, so that a theme's share of them is its share of the file."""
    cells = (message(value, MAX_CHARACTERS) if clean else value for value in each(values))
    drawn = _repair_with_notice(_draw((as_text(cell) or "" for cell in cells), seed))
    if clean:
        boilerplate = learn_boilerplate([text for text in dict.fromkeys(drawn) if text])
        drawn = [as_text(boilerplate.strip(text)) or "" for text in drawn]

    answers = Answers(known)
    texts: Counter[str] = Counter()
    rows = 0
    for text in drawn:
        if len(texts) == most:
            break
        rows += 1
        if text and answers.of(text) is None:
            texts[text] += 1
    return RowSample(texts, rows)


def _draw(texts: Iterable[str], seed: int) -> list[str]:
    """A reservoir sample, in a random order. If it takes every row, their order does not matter."""
    generator = random.Random(int(seed))
    drawn: list[str] = []
    for seen, text in enumerate(texts):
        if seen < _MOST_ROWS:
            drawn.append(text)
            continue
        place = generator.randrange(seen + 1)
        if place < _MOST_ROWS:
            drawn[place] = text
    drawn.sort()
    generator.shuffle(drawn)
    return drawn


def _repair_with_notice(texts: list[str]) -> list[str]:
    repaired = [repair_garbled(text) for text in texts]
    garbled = [text for text, mended in zip(texts, repaired, strict=True) if text != mended]
    if garbled:
        example = next(word for word in garbled[0].split() if not word.isascii())
        notify(
            f"Of {counted(len(texts), 'row')}, {len(garbled):,} have garbled characters, such as "
            f"{example[:20]!r}: they were once read with the wrong encoding. They were repaired "
            "to suggest labels, but are sorted as they stand. If you can, export them again."
        )
    return repaired
