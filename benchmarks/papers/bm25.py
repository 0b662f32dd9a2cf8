"""CLARET-task-external with BM25 for dense retrieval, and the supervised ceiling. Needs bm25s."""

import bm25s
import numpy as np
from scipy.stats import entropy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from benchmarks import sets
from benchmarks.papers import baselines, external
from benchmarks.papers.figures import CLARET_BASELINES, CLARET_SETS
from benchmarks.results import publish
from sortal._engines.corpus import Corpus
from sortal._methods.claret import RivalsHead, _classifier
from sortal._methods.evidence import Passages
from sortal._methods.head import unit
from sortal._methods.selection import facility_location

KEYWORDS, N3, M = 20, (100, 200, 300), (100, 300, 500)


def searcher(texts):
    """A function from a query to the rows that match it at all, best first."""
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def search(query):
        (words,) = bm25s.tokenize(query, return_ids=False, show_progress=False)
        scores = index.get_scores(words) if words else np.zeros(len(texts))
        return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]

    return search


def queries(data):
    """Section 4.3: for each class, the keywords of the texts that its name retrieves."""
    search, vectoriser = searcher(data.texts), TfidfVectorizer(stop_words="english")
    weights, words = vectoriser.fit_transform(data.texts), vectoriser.get_feature_names_out()
    named, n1 = [x for x in data.names if x not in data.catch_alls], len(data.texts) // 10
    matches = [search(name) for name in named]
    seeds = [rows[: max(2, n1 // len(data.names))] for rows in matches]
    if len(named) < len(data.names) or isinstance(data.gold[0], list):  # Other matches no name
        rest = np.setdiff1d(np.arange(len(data.texts)), np.concatenate(matches))
        seeds.append(rest[: n1 // len(data.names)])
    totals = [np.asarray(weights[rows].sum(axis=0)).ravel() for rows in seeds]
    return named, [
        words[np.argsort(-total)[: min(KEYWORDS, np.count_nonzero(total))]].tolist() or [name]
        for total, name in zip(totals, [*named, "other"], strict=False)
    ]


def sparse_claret(data, corpus, search):
    (named, keywords), vectors = queries(data), baselines.vectors(data.texts)
    general, heads = baselines.embedder().background().mean(axis=0), []
    found = [[search(word)[: max(N3)] for word in words] for words in keywords]
    for n3 in N3:
        rows = [np.unique(np.concatenate([[0], *(r[:n3] for r in each)])) for each in found]
        pools = [corpus.vectors(each) for each in rows]
        picked = [pool[facility_location(pool @ pool.T.copy(), max(M))] for pool in pools]
        heads += [_classifier([each[:m] for each in picked], general) for m in M]
    head = max(heads, key=lambda head: entropy(np.bincount(head.named(vectors).argmax(axis=1))))
    if not isinstance(data.gold[0], list):
        return data.score([[*named, *data.catch_alls][at] for at in head.named(vectors).argmax(1)])
    scores = RivalsHead(head).scores(Passages(vectors, vectors, None, None))
    tags = [[n for n, x in zip(named, row, strict=True) if x >= 0.5] for row in scores]
    return data.score([each or data.catch_alls for each in tags], scores)


def ceiling(data):
    """A linear head on the true labels, in five folds."""
    vectors, gold = baselines.vectors(data.texts), data.marks(data.gold)
    points, head = unit(vectors - vectors.mean(axis=0)), baselines.linear_head()
    if not isinstance(data.gold[0], list):
        return data.score(cross_val_predict(head, points, data.gold, cv=KFold()).tolist())
    head = OneVsRestClassifier(head.set_params(class_weight="balanced"))
    scores = cross_val_predict(head, points, gold, cv=KFold(), method="predict_proba")
    return data.score([np.array(data.names)[row >= 0.5].tolist() for row in scores], scores)


def main():
    folder, table = sets.data_folder(__doc__), []
    corpus = Corpus(external.corpus(folder), baselines.embedder().spec)
    search = searcher([corpus[at] for at in range(len(corpus))])
    for name, theirs in zip(CLARET_SETS, CLARET_BASELINES["BM25"], strict=True):
        data = sets.load(folder, name)
        row = {"set": name, "BM25": sparse_claret(data, corpus, search), "BM25, paper": theirs}
        ours = data.score_of(data.estimator(teacher="none").fit(data.texts))
        table.append({**row, "Sortal": ours, "supervised ceiling": ceiling(data)})
    publish("bm25", table)


if __name__ == "__main__":
    main()
