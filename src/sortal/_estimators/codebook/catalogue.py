"""The catalogue of everyday themes, as one encoder sees it."""

from collections.abc import Sequence

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.head import Floats, unit
from sortal._text.catalogue import read_catalogue
from sortal._text.words import stem, words

# A theme's bare name, beside the same name with its description.
_NAME_WEIGHT = 0.5


class Catalogue:
    """`step` is the usual cosine between an entry and the entry that is most like it.

    Encoders spread their cosines differently, so every bar is given as a multiple of that. It is
    0.45 for all-MiniLM-L6-v2.
    """

    def __init__(self, embedder: Embedder) -> None:
        self.entries = read_catalogue()
        self._embedder = embedder
        names = [entry.name for entry in self.entries]
        descriptions = [entry.description for entry in self.entries]
        self.stems = {stem(word) for line in [*names, *descriptions] for word in words(line)}
        self._mean_name = embedder.hold(names, "Getting ready").vectors.mean(axis=0)
        vectors = self._embed(names, descriptions)
        self._mean_entry = vectors.mean(axis=0)
        self.vectors = unit(vectors - self._mean_entry)

        cosines = self.vectors @ self.vectors.T
        np.fill_diagonal(cosines, -1)
        self.step = float(np.median(cosines.max(axis=1)))

    def embed_terms(self, terms: Sequence[str]) -> Floats:
        """The direction of each, from an ordinary name."""
        return unit(self._embedder.hold(terms, "Reading words").vectors - self._mean_name)

    def embed_themes(self, names: Sequence[str], descriptions: Sequence[str]) -> Floats:
        """The directions of further themes, which compare with the catalogue's own."""
        return unit(self._embed(names, descriptions) - self._mean_entry)

    def _embed(self, names: Sequence[str], descriptions: Sequence[str]) -> Floats:
        pairs = zip(names, descriptions, strict=True)
        lines = [f"{name}: {description}" if description else name for name, description in pairs]
        described = self._embedder.hold(lines, "Getting ready").vectors
        return unit(described + _NAME_WEIGHT * self._embedder.hold(names).vectors)
