"""Noticing texts that an English encoder cannot read."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from sortal._io.messages import notify

# Under the twentieth that the docs promise, as some short texts cannot be placed.
_NOTABLE_SHARE = 0.03
# Texts with one of these words are taken as English. Most files then never load the
# identifier, which takes longer than a whole run on cached vectors.
_ENGLISH_WORD = re.compile(
    r"\b(the|and|with|that|this|from|for|you|your|have|has|not|are|it|its|what|how|why|when"
    r"|where|can|be|been|but|they|would|about|at|to|of|my)\b",
    re.IGNORECASE,
)
CHARACTERS = 300  # of a text, which is enough to tell its language
_FEWEST_WORDS = 4  # shorter English is often taken for something else
_SURE = 0.3  # of some other language, among a hundred; English fragments seldom reach it


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _is_foreign(text: str) -> bool:
    if text.isascii() and len(text.split()) < _FEWEST_WORDS:
        return False
    language, probability = _identifier().classify(text)
    # "zxx" is the code for what is no language at all, such as figures and links.
    return language not in {"en", "zxx"} and bool(probability > _SURE)


def notify_if_not_english(sample: Sequence[str]) -> None:
    notable = max(1, _NOTABLE_SHARE * len(sample))
    suspects = [text for text in sample if not _ENGLISH_WORD.search(text)]
    if len(suspects) >= notable and (foreign := sum(map(_is_foreign, suspects))) >= notable:
        notify(
            f"About {foreign / len(sample):.0%} of the texts seem not to be in English, and this "
            "encoder reads English only. Use --encoder multilingual "
            '(encoder="multilingual" in Python).'
        )
