"""GloVe (Pennington, Socher and Manning 2014): a text is the mean of its words' vectors."""

from pathlib import Path

from sortal._engines.encoders.families.family import Embed, Family
from sortal._engines.encoders.families.word_vectors import WordVectors, tokens
from sortal._engines.encoders.protocol import Vectors


def _load(path: Path) -> Embed:
    vectors = WordVectors(path)

    def embed(text: str, most: int) -> tuple[Vectors, bool]:
        words = tokens(text)
        rows = vectors.of(words[:most])
        return rows.mean(axis=0) if len(rows) else vectors.any_vector(), len(words) > most

    return embed


FAMILY = Family(
    ("*glove*.txt",),
    "glove.6B.300d.txt, unzipped, from Stanford NLP at nlp.stanford.edu/projects/glove",
    _load,
)
