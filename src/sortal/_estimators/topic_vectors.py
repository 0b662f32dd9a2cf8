"""The four topic embeddings of Sarkar, Feng and Santu's table 2."""

from collections.abc import Sequence

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._methods.cosines import mention_means
from sortal._methods.head import Floats, unit
from sortal._text.labels import Label, as_words
from sortal._text.labels.phrasing import Phrases, bare_name
from sortal._text.labels.wordnet import WordNet
from sortal._text.words import Mentions

TOPIC_EMBEDDINGS = ("name", "keywords", "definitions", "mentions")


def _list_terms(label: Label) -> Phrases:
    return [(as_words(term), 1.0) for term in (label.name, *label.keywords)]


def embed_topics(
    way: str, labels: Sequence[Label], texts: Sequence[str], embedder: Embedder, min_keywords: int
) -> Floats:
    if way == "name":
        return embedder.means([bare_name(label) for label in labels])
    topics = embedder.means([_list_terms(label) for label in labels])
    if way == "definitions":
        return _embed_definitions(labels, topics, texts, embedder)
    if way == "mentions" and texts:
        explicit = Mentions(labels, min_keywords, stems=False).table(texts) // 1
        return mention_means(embedder.hold(texts).vectors, explicit, topics)
    return topics


def _embed_definitions(
    labels: Sequence[Label], topics: Floats, texts: Sequence[str], embedder: Embedder
) -> Floats:
    """A word's first sense can mislead, so each takes the one nearest its topic and the texts."""
    wordnet, general = WordNet.installed(), embedder.background().mean(axis=0)
    domain = unit(embedder.hold(texts).vectors.mean(axis=0) - general) if texts else 0

    def definitions(term: str, topic: Floats) -> Phrases:
        senses = wordnet.definitions(term)
        if senses:
            vectors = unit(embedder.hold(senses, "Reading labels").vectors - general)
            return [(senses[np.argmax(vectors @ (unit(topic - general) + domain))], 1.0)]
        # A phrase that WordNet lacks is defined word by word, and such a word stands for itself.
        parts = term.split()
        if len(parts) == 1:
            return [(term, 1.0)]
        return [(text, 1 / len(parts)) for part in parts for text, _ in definitions(part, topic)]

    return embedder.means(
        [
            [phrase for term, _ in _list_terms(label) for phrase in definitions(term, topic)]
            for label, topic in zip(labels, topics, strict=True)
        ]
    )
