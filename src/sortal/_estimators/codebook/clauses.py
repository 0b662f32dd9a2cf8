"""Cutting a collection's texts into the pieces that each make one point."""

import re

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.head import unit
from sortal._text.sentences import Clauses, sentences

# A text's subject shows in its start, and the rest would only take time.
_MOST_CHARACTERS = 2000
# So that one long text cannot make a group alone.
_MOST_CLAUSES = 12
# A text of more characters than this is read by sentences, as `tag` reads it.
_LONG_TEXT = 400
# Interviewers part a respondent's answers so.
_ANSWER_BREAK = re.compile(r"(?<!:)//+")

# Most articles have more characters than this.
_SHORTEST_ARTICLE = 150
# Coherence is measured on this many texts, which is enough for a mean.
_PROBES = 60
# So that the longest texts do not outweigh the rest.
_PROBED_SENTENCES = 4
# The cosine of an article's sentences, in steps. News and abstracts have 1, and reviews 0.25.
_COHERENT = 0.32


def are_articles(texts: list[str], embedder: Embedder, step: float) -> bool:
    """Whether each text is about one thing, so that its pieces would only group by their style."""
    if np.median([len(text) for text in texts]) < _SHORTEST_ARTICLE:
        return False
    probes = [sentences(text[:_MOST_CHARACTERS])[:_PROBED_SENTENCES] for text in texts[:_PROBES]]
    text_of = np.repeat(np.arange(len(probes)), [len(probe) for probe in probes])
    vectors = embedder.hold([sentence for probe in probes for sentence in probe]).vectors
    points = unit(vectors - vectors.mean(axis=0))
    is_pair = np.triu(text_of[:, None] == text_of, k=1)
    return bool(is_pair.any() and (points @ points.T)[is_pair].mean() > _COHERENT * step)


def split_texts(texts: list[str], *, whole: bool) -> list[list[str]]:
    """One or more pieces of each."""
    texts = [text[:_MOST_CHARACTERS] for text in texts]
    if whole:
        return [[text] for text in texts]
    cut = Clauses()
    found = []
    for text in texts:
        answers = [answer for answer in _ANSWER_BREAK.split(text) if answer.strip()]
        pieces = [sentence for answer in answers for sentence in sentences(answer)]
        if len(text) <= _LONG_TEXT:
            pieces = [clause for sentence in pieces for clause in cut(sentence)]
        found.append(pieces[:_MOST_CLAUSES] or [text])
    return found
