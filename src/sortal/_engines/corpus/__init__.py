"""The external corpus: texts and their vectors, in a folder that is memory-mapped."""

from sortal._engines.corpus.index import Corpus, as_indexed

__all__ = ["Corpus", "as_indexed"]
