"""The external corpus: texts and their vectors, in a folder that is memory-mapped."""

from sortal._engines.corpus.index import Corpus

__all__ = ["Corpus"]
