"""A token table that imitates the encoder: a text's vector is a weighted sum of its tokens' rows.

It is a ridge regression from TF-IDF, joined with the weighted sum of the encoder's own input
embeddings, which carry it over to tokens that it never met. Since it gives vectors and not
scores, every head and every correction works on it unchanged.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, Sparse, unit
from sortal._methods.scopes import Roles, emphasis

_IDF_POWER = 0.75
_EMBEDDING_WEIGHT = 2.0  # against the TF-IDF, whose mean square is 1
_PENALTY = 1.0  # the ridge's, on the same scale
_TOLERANCE = 0.02  # of conjugate gradients
_MOST_STEPS = 100  # likewise
_COMPANY_WEIGHT = 2.0  # of the tokens that a token is used with, against its own embedding
_USES_FOR_HALF = 5  # that earn them half of that weight


class Company(NamedTuple):
    """What the texts that use a token are like. It needs no encoder, so every text can count."""

    tokens: Ints
    rows: Floats  # for each of them, something to add to its input embedding


@dataclass(frozen=True, eq=False)
class Student:
    mean: Floats
    weights: Floats  # each token's IDF
    tokens: Ints  # those that it has met
    rows: Floats  # a vector for each of them
    mapping: Floats  # from an input embedding to a vector
    # Measured on texts that it did not learn from, where there were enough.
    agreement: float | None = None  # with the encoder's labels
    cut_off: float | None = None  # the sureness below which `balanced` asks the encoder
    roles: Roles | None = None  # if it heeds negation and contrast

    @classmethod
    def blank(cls, counts: Sparse, vectors: Floats, embeddings: Floats) -> Self:
        """One that has the collection's mean and its IDF, and has learned nothing more.

        `vectors` need only be those of some of the texts.
        """
        present = counts.copy()
        present.sum_duplicates()
        uses = np.bincount(present.indices, minlength=counts.shape[1])
        weights = (np.log((counts.shape[0] + 1) / (uses + 1)) + 1) ** _IDF_POWER
        width = vectors.shape[1]
        rows, mapping = np.zeros((0, width)), np.zeros((embeddings.shape[1], width))
        return cls(vectors.mean(axis=0), weights.astype(np.float16), uses[:0], rows, mapping)

    def table(self, embeddings: Floats) -> Floats:
        """A row for every token."""
        embeddings = embeddings[:, : len(self.mapping)]  # release 0.1 found none in some encoders
        table = embeddings @ self.mapping.astype(np.float32)
        table[self.tokens] += self.rows
        return np.asarray(table)

    def features(self, counts: Sparse) -> Sparse:
        weighted = counts.copy()
        weighted.data = self.weights[counts.indices].astype(np.float32)
        totals = weighted @ np.ones(counts.shape[1], np.float32)
        weighted.data /= np.repeat(np.sqrt(totals), np.diff(counts.indptr))
        if self.roles is not None:
            weighted.data *= emphasis(counts, self.roles)
        return weighted

    def company(self, counts: Sparse, embeddings: Floats) -> Company:
        tokens = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]))
        features = self.features(counts)
        texts = features @ embeddings
        texts = unit(texts - texts.mean(axis=0))
        features = features[:, tokens]
        uses = features.sum(axis=0) + _USES_FOR_HALF * features.sum() / max(features.nnz, 1)
        return Company(tokens, _COMPANY_WEIGHT * (features.T @ texts) / uses[:, None])

    def absorbing(self, company: Company) -> Self:
        """One that learned with `company` added to the embeddings, made to run without it."""
        tokens = np.union1d(self.tokens, company.tokens)
        rows = np.zeros((len(tokens), len(self.mean)), np.float32)
        rows[np.searchsorted(tokens, company.tokens)] = company.rows @ self.mapping.astype("f4")
        rows[np.searchsorted(tokens, self.tokens)] += self.rows
        return replace(self, tokens=tokens, rows=rows.astype(np.float16))

    def vectors(self, counts: Sparse, table: Floats) -> Floats:
        """What the encoder's vectors are expected to be, so a little short of unit length."""
        vectors = self.features(counts) @ table
        vectors += self.mean
        return np.asarray(vectors)

    def updated(self, counts: Sparse, vectors: Floats, embeddings: Floats) -> Self:
        """With a regression on what it gets wrong about these texts added."""
        embeddings = embeddings[:, : len(self.mapping)]  # release 0.1 found none in some encoders
        features = self.features(counts)
        features.sum_duplicates()
        tokens = np.union1d(self.tokens, features.indices)
        sparse, dense = features[:, tokens], features @ embeddings
        errors = vectors - self.mean - dense @ self.mapping.astype(np.float32)
        errors -= features[:, self.tokens] @ self.rows.astype(np.float32)
        scales = [
            len(vectors) / (np.vdot(sparse.data, sparse.data) + 1e-9),
            _EMBEDDING_WEIGHT * len(vectors) / (np.vdot(dense, dense) + 1e-9),
        ]
        duals = _ridge_duals(sparse, dense, scales, errors.astype(np.float32, copy=False))
        rows = scales[0] * (sparse.T @ duals)
        rows[np.searchsorted(tokens, self.tokens)] += self.rows
        mapping = (self.mapping + scales[1] * (dense.T @ duals)).astype(np.float16)
        return replace(self, tokens=tokens, rows=rows.astype(np.float16), mapping=mapping)


def _ridge_duals(sparse: Sparse, dense: Floats, scales: list[float], rest: Floats) -> Floats:
    """Solves (sum of scale * X X' + penalty) duals = rest, for every column at once.

    The dense block has the large eigenvalues, so the preconditioner is the same system with the
    sparse block taken as the identity, which Woodbury's formula inverts. The tables have a row for
    each text, so they are changed in place, `rest` among them.
    """
    dense = np.float32(np.sqrt(scales[1])) * dense
    gram = dense.T.astype(np.float64) @ dense + (_PENALTY + 1) * np.eye(dense.shape[1])
    blocks = np.array_split(dense, 8)  # solving takes three copies, in double precision
    inverse = np.hstack([np.linalg.solve(gram, block.T).astype(np.float32) for block in blocks])
    duals, step, spare = np.zeros_like(rest), np.zeros_like(rest), np.empty_like(rest)
    size, enough = np.ones(rest.shape[1], np.float32), _TOLERANCE * np.linalg.norm(rest)
    for _ in range(_MOST_STEPS):
        eased = np.subtract(rest, dense @ (inverse @ rest), out=spare)
        size, earlier = np.einsum("ij,ij->j", rest, eased), size
        step *= size / (earlier + 1e-20)
        step += eased
        pushed = np.matmul(dense, dense.T @ step, out=spare)
        pushed += _PENALTY * step
        pushed += sparse @ (np.float32(scales[0]) * (sparse.T @ step))
        length = size / (np.einsum("ij,ij->j", step, pushed) + 1e-20)
        duals += length * step
        rest -= length * pushed
        if np.linalg.norm(rest) <= enough:
            break
    return duals
