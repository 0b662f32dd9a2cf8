"""The topic-inference paper's baselines, GFLM and GloVe."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import sets
from benchmarks.accuracy.tagging import best_micro_f1
from benchmarks.papers.figures import TOPIC_BASELINES
from benchmarks.papers.topic_pairs import PAPER_SETS
from benchmarks.results import publish
from sortal._engines.encoders.families.word_vectors import WordVectors, tokens
from sortal._text.labels import gather
from sortal._text.words import Mentions

BACKGROUND, ROUNDS = 0.7, 20  # GFLM's lambda, and its rounds of EM


def gflm(texts, explicit):
    """Karmaker Santu et al. 2016. Returns the scores of GFLM-Word and GFLM-Sentence."""
    counts = CountVectorizer().fit_transform(texts).tocoo()
    s, w, c = counts.row, counts.col, counts.data[:, None]
    background = np.bincount(w, counts.data) / counts.sum()
    topic = 1 + np.log1p(counts.T @ explicit) * np.log1p(len(texts) / np.bincount(w))[:, None]
    topic /= topic.sum(axis=0)
    pi = np.full(explicit.shape, 1 / explicit.shape[1])
    for _ in range(ROUNDS):
        joint = pi[s] * topic[w]
        m, general = joint.sum(axis=1, keepdims=True), BACKGROUND * background[w, None]
        claim = joint / m * (1 - general / (general + (1 - BACKGROUND) * m))  # z (1 - b)
        pi = np.zeros_like(pi)
        np.add.at(pi, s, c * claim)
        pi /= pi.sum(axis=1, keepdims=True) + 1e-12
    word = np.zeros_like(pi)
    np.maximum.at(word, s, claim)
    return np.maximum(word, explicit), np.maximum(pi, explicit)


def glove(vectors, texts, names):
    """The scores of the four variants: the nearest word or the mean, by either distance."""

    def rows(text):
        found = vectors.of(tokens(text))
        return found if len(found) else vectors.any_vector()[None]

    topics, words = np.array([rows(name).mean(axis=0) for name in names]), [*map(rows, texts)]
    for parts in (words, [each.mean(axis=0, keepdims=True) for each in words]):
        for metric in ("euclidean", "cosine"):
            yield -np.array([cdist(each, topics, metric).min(axis=0) for each in parts])


def scores_of(data, vectors):
    labels, gold = gather(data.names), data.marks(data.gold)
    explicit = Mentions(labels, 1, stems=False).table(data.texts).astype(float)
    tables = [*gflm(data.texts, explicit), *glove(vectors, data.texts, data.names)]
    return [best_micro_f1(gold, table) for table in tables]


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("glove", type=Path, help="a file of GloVe's vectors")
    given = parser.parse_args()
    vectors, table = WordVectors(given.glove), []
    for at, data in enumerate(sets.load(given.data, name) for name in PAPER_SETS):
        cells = zip(TOPIC_BASELINES.items(), scores_of(data, vectors), strict=True)
        row = {k: f"{ours:.1f}" + (f" ({x[at]})" if at < len(x) else "") for (k, x), ours in cells}
        table.append({"set": data.name, **row})
    publish("word_models", table)


if __name__ == "__main__":
    main()
