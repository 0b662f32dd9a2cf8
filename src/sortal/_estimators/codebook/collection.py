"""A collection as its themes are sought in it: its clauses, their vectors and their terms."""

import re
from collections.abc import Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sortal._engines.embedder import Embedder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.codebook.catalogue import Catalogue
from sortal._estimators.encoder_choice import second_encoder
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._text.labels import Label, as_words
from sortal._text.language import needs_multilingual
from sortal._text.sentences import Clauses, sentences
from sortal._text.spelling import correct_spelling
from sortal._text.terms import Root, Terms

# Where most texts have more characters than this, they are articles, each about one thing, and
# their sentences would be grouped by how such articles are written.
_LONG_TEXT = 400
# No more of a text is read, and no more of its clauses.
_MOST_CHARACTERS = 2000
_MOST_CLAUSES = 12
# Interviewers part a respondent's answers so.
_ANSWER_BREAK = re.compile(r"(?<!:)//+")

# A word may stand for the whole collection if this share of the texts has it, and this many.
_WIDESPREAD = 0.04
_FEWEST_WIDESPREAD = 6
# An everyday theme's word does so only if this share has it, and even the other texts are this
# many steps near to it: "camera" in reviews of one, but not "pay" in a staff survey.
_PREVAILING = 0.25
_NEAR_THE_REST = 0.8

# How much of the collection's mean is taken from a clause, to group it and to name it. All of it
# would turn the commonest theme's clauses into noise.
_GROUPING_CENTRING = 0.7
_NAMING_CENTRING = 0.5
# The weight of a clause's whole text, which tells what a fragment is about.
_CONTEXT = 0.3
# How near clauses lie is measured on this many, to their third nearest in another text.
_PROBES = 500
_NEIGHBOUR = 3
# A clause that is this many steps near to a label is about it.
_ABOUT_A_LABEL = 0.55

# What says nothing of any subject.
PRAISE = (
    "Good", "Excellent", "Very nice", "I love it", "The best", "Great service", "Thank you so much",
    "A great experience", "I am very satisfied", "Highly recommended", "Awesome", "Very useful",
    "Super",
)  # fmt: skip
BLAME = (
    "Bad", "Terrible", "The worst ever", "I hate it", "Very poor service", "A bad experience",
    "I am very disappointed", "Never again", "Do not use it", "Useless", "A waste",
)  # fmt: skip
NOTHING = ("I don't know", "No", "Nothing", "No comment", "That is all", "Everything")
_LIKE_A_REMARK = 0.9


class Collection:
    """`rows` gives each distinct, cleaned text, and how many rows have it.

    Clauses and texts are known by their positions. Only the clauses in `subjects` can have a
    theme. If the texts are those that got one label, these are the clauses about it.
    """

    def __init__(
        self, rows: Mapping[str, int], embedder: Embedder, inside: Label | None = None
    ) -> None:
        # The default's second encoder is the better of the two at short phrases, and the quicker.
        self._embedder = embedder.of(second_encoder(embedder.spec) or embedder.spec)
        self.catalogue = Catalogue(self._embedder)
        self.inside = inside
        self.texts = list(rows)
        self.rows = np.array(list(rows.values()))
        self.is_english = not needs_multilingual(self.texts)

        of_text = _split_texts(self.texts)
        self.text_of = np.repeat(np.arange(len(of_text)), [len(each) for each in of_text])
        self.clauses = list(chain.from_iterable(of_text))
        corrected = correct_spelling(self.clauses, self.is_known)
        self.terms = Terms(corrected)

        self._general = self._embedder.background().mean(axis=0)
        self._vectors = self._embedder.hold(corrected).vectors - self._general
        self._mean = self._vectors.mean(axis=0)
        self.common_words = self._find_common_words()
        distinctive = self._remove_words(self._vectors, self.common_words)

        self.is_praise, self.is_blame, is_remark = self._find_remarks(unit(distinctive))
        has_term = [not set(roots) <= self.common_words for roots in self.terms.of_passage]
        self.has_subject = np.array(has_term) & ~is_remark
        is_wanted = self.has_subject & self._find_clauses_about(inside)
        self.subjects = np.flatnonzero(is_wanted)
        self.points = self._place_clauses(distinctive)
        self.reach = min(self.catalogue.step, self._measure_nearness())

    def is_known(self, word: str) -> bool:
        """Whether the encoder's vocabulary has it whole, as it has the common words."""
        return len(np.frombuffer(lexicon_of(self._embedder.spec)[word], np.int32)) == 1

    def embed_label(self, label: Label) -> Floats:
        details = label.description or ", ".join(label.keywords)
        return np.asarray(self.catalogue.embed_themes([as_words(label.name)], [details])[0])

    def find_direction(self, clauses: Ints) -> Floats:
        """What they are about, with the common words left in, to compare with names."""
        return unit(self._vectors[clauses].mean(axis=0) - _NAMING_CENTRING * self._mean)

    def find_direction_without(self, term: Root) -> Floats:
        """What the texts that lack a term are about."""
        has_term = np.isin(self.text_of, self.text_of[self.terms.passages[term]])
        return unit(self._vectors[~has_term].sum(axis=0))

    def find_texts(self, clauses: Ints) -> Ints:
        return np.unique(self.text_of[clauses])

    def count_rows(self, clauses: Ints) -> int:
        return int(self.rows[self.find_texts(clauses)].sum())

    def _find_common_words(self) -> set[Root]:
        """Those that name what all the texts are about, such as the product or its brand."""
        step = self.catalogue.step
        least = max(_FEWEST_WIDESPREAD, _WIDESPREAD * len(self.texts))
        found = set()
        for root, clauses in self.terms.passages.items():
            if len(root) > 1 or len(clauses) < least:
                continue
            texts = len(self.find_texts(np.array(clauses)))
            if texts < least:
                continue
            word = self.catalogue.embed_terms([self.terms.spell(root)])[0]
            is_everyday = (self.catalogue.vectors @ word).max() >= step
            if not is_everyday and self._is_scattered(root):
                found.add(root)
            elif texts >= _PREVAILING * len(self.texts):
                is_in_all = texts == len(self.texts)
                if is_in_all or self.find_direction_without(root) @ word > _NEAR_THE_REST * step:
                    found.add(root)
        return found

    def _is_scattered(self, word: Root) -> bool:
        """Whether the clauses that have a word are about many things, once it is taken out."""
        clauses = self.terms.passages[word]
        points = unit(self._remove_words(self._vectors[clauses] - self._mean, {word}))
        total = points.sum(axis=0)
        mean_cosine = (total @ total - len(points)) / (len(points) * (len(points) - 1))
        return bool(mean_cosine < self.catalogue.step**2)

    def _remove_words(self, vectors: Floats, words: set[Root]) -> Floats:
        """Otherwise the clauses that name the product would make the largest group."""
        directions = self.catalogue.embed_terms([self.terms.spell(root) for root in sorted(words)])
        axes = np.linalg.qr(directions.T)[0]
        return np.asarray(vectors - vectors @ axes @ axes.T)

    def _find_remarks(self, vectors: Floats) -> tuple[NDArray[np.bool_], ...]:
        remarks = self._embedder.hold([*PRAISE, *BLAME, *NOTHING]).vectors - self._general
        like = vectors @ unit(remarks).T
        subject = (vectors @ self.catalogue.vectors.T).max(axis=1)
        is_remark = like.max(axis=1) > np.maximum(subject, _LIKE_A_REMARK * self.catalogue.step)
        kind = np.digitize(like.argmax(axis=1), [len(PRAISE), len(PRAISE) + len(BLAME)])
        return is_remark & (kind == 0), is_remark & (kind == 1), is_remark

    def _find_clauses_about(self, label: Label | None) -> NDArray[np.bool_]:
        """A text raises other subjects too. Where no clause is near the label, all of them stay."""
        if label is None:
            return np.ones(len(self.clauses), bool)
        cosines = unit(self._vectors) @ self.embed_label(label)
        is_about = cosines >= _ABOUT_A_LABEL * self.catalogue.step
        return np.asarray(is_about | ~np.isin(self.text_of, self.text_of[is_about]))

    def _place_clauses(self, vectors: Floats) -> Floats:
        """The unit vectors that they are grouped by."""
        mean = vectors[self.subjects].sum(axis=0) / max(len(self.subjects), 1)
        points = unit(vectors - _GROUPING_CENTRING * mean)
        texts = np.zeros((len(self.texts), points.shape[1]), points.dtype)
        np.add.at(texts, self.text_of[self.subjects], points[self.subjects])
        return unit(points + _CONTEXT * unit(texts)[self.text_of])

    def _measure_nearness(self) -> float:
        """The fewer and the more varied the texts, the further apart a theme's clauses lie."""
        if len(self.find_texts(self.subjects)) <= _NEIGHBOUR:
            return self.catalogue.step
        probes = self.subjects[:_PROBES]
        cosines = self.points[probes] @ self.points[self.subjects].T
        cosines[self.text_of[probes, None] == self.text_of[self.subjects]] = -1
        return float(np.median(np.partition(cosines, -_NEIGHBOUR, axis=1)[:, -_NEIGHBOUR]))


def _split_texts(texts: list[str]) -> list[list[str]]:
    texts = [text[:_MOST_CHARACTERS] for text in texts]
    if np.median([len(text) for text in texts]) > _LONG_TEXT:
        return [[text] for text in texts]
    cut = Clauses()
    found = []
    for text in texts:
        answers = [answer for answer in _ANSWER_BREAK.split(text) if answer.strip()]
        parts = [sentence for answer in answers for sentence in sentences(answer)]
        if len(text) <= _LONG_TEXT:
            parts = [clause for sentence in parts for clause in cut(sentence)]
        found.append(parts[:_MOST_CLAUSES] or [text])
    return found
