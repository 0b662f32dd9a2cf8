"""Noticing texts that an English encoder cannot read."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from sortal._io.messages import Advice, Option, notify

# Under the twentieth that the docs promise, as some short texts cannot be placed.
_NOTABLE_SHARE = 0.03
# From this share on, the multilingual encoder gains more on them than it loses on the English.
_LARGE_SHARE = 0.2
_PROBES = 1000  # texts, which is enough to tell a share
# Texts with one of these words are taken as English. Most files then never load the
# identifier, which takes longer than a whole run on cached vectors.
_ENGLISH_WORD = re.compile(
    r"\b(the|and|with|that|this|from|you|your|not|what|how|why|when|where|been|they|would|about)\b",
    re.IGNORECASE,
)
# Danish, Polish and others have these words too, but also letters that English lacks.
_SHARED_WORD = re.compile(r"\b(for|have|has|are|it|its|can|be|but|at|to|of|my)\b", re.IGNORECASE)
CHARACTERS = 300  # of a text, which is enough to tell its language
_FEWEST_WORDS = 4  # shorter English is often taken for something else
_SURE = 0.3  # of some other language, among a hundred; English fragments seldom reach it
# Of letters, in UTF-8. English has about 4, and so has Chinese.
_MIN_BYTES_A_TOKEN = 2.5
_PUNCTUATION = ".,!?'"  # each is a token, and they are many of a short sentence's


@functools.cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _is_foreign(text: str) -> bool:
    letters = "".join(filter(str.isalpha, text))  # emoji and curly quotes are no sign of a language
    if letters.isascii() and len(text.split()) < _FEWEST_WORDS:
        return False
    language, probability = _load_identifier().classify(text)
    # "zxx" is the code for what is no language at all, such as figures and links.
    return language not in {"en", "zxx"} and bool(probability > _SURE)


def _is_plainly_english(text: str) -> bool:
    return bool(_ENGLISH_WORD.search(text) or (text.isascii() and _SHARED_WORD.search(text)))


def _measure_foreign_share(sample: Sequence[str], least: float) -> float:
    """Of the first texts of a sample, or 0 if it is under `least`."""
    texts = [text[:CHARACTERS] for text in sample[:_PROBES]]
    enough = max(1, least * len(texts))
    suspects = [text for text in texts if not _is_plainly_english(text)]
    if len(suspects) < enough:
        return 0
    foreign = sum(map(_is_foreign, suspects))
    return foreign / len(texts) if foreign >= enough else 0


def is_language(text: str, tokens: int) -> bool:
    """Whether it is mostly letters, in words that an encoder reads in so few `tokens`.

    Ids, dates and codes have few letters, and garbled words fall apart into many tokens.
    """
    letters = "".join(mark for mark in text if unicodedata.category(mark)[0] in "LM")
    is_mostly_letters = 2 * len(letters) > len("".join(text.split()))
    word_tokens = tokens - sum(map(text.count, _PUNCTUATION))
    return is_mostly_letters and len(letters.encode()) >= _MIN_BYTES_A_TOKEN * word_tokens


def needs_multilingual(sample: Sequence[str]) -> bool:
    """Whether an English encoder would be the wrong one for texts like these."""
    return bool(_measure_foreign_share(sample, _LARGE_SHARE))


def notify_if_not_english(sample: Sequence[str]) -> None:
    share = _measure_foreign_share(sample, _NOTABLE_SHARE)
    if share:
        notify(
            f"About {share:.0%} of the texts seem not to be in English, and this encoder reads "
            "English only.",
            Advice("Use ", Option("encoder", "multilingual"), "."),
            code="not_english",
        )
