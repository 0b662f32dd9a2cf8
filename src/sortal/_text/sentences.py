"""Splitting a text into the sentences that `tag` reads one by one."""

import textwrap

import sentencex

MAX_SENTENCES = 1000
# Text with no full stops is read in pieces of this length, in which a topic still stands out.
_LONGEST = 400


def sentences(text: str) -> list[str]:
    """One or more. Sortal does not know the language, and English rules serve for most."""
    found: list[str] = []
    for sentence in map(str.strip, sentencex.segment("en", text)):
        if len(sentence) > _LONGEST:
            found += textwrap.wrap(sentence, _LONGEST, break_on_hyphens=False)
        elif any(map(str.isalnum, sentence)):
            found.append(sentence)
    return found or [text[:_LONGEST]]
