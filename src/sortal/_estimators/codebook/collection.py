"""A collection as its themes are sought in it: its clauses, their vectors and their terms."""

from collections.abc import Mapping
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from sortal._engines.embedder import Embedder
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.codebook.brand import hide_brand
from sortal._estimators.codebook.catalogue import Catalogue
from sortal._estimators.codebook.clauses import are_articles, split_texts
from sortal._estimators.encoder_choice import second_encoder
from sortal._methods.dense_groups import assign
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.remarks import KINDS, fit_remarks, fit_resemblance
from sortal._text.bundled import everyday_topics, sample_remarks
from sortal._text.labels import Label, as_words
from sortal._text.language import needs_multilingual
from sortal._text.spelling import correct_spelling, repair_garbled
from sortal._text.terms import Root, Terms
from sortal._text.words import words

# A proper name may stand for the whole collection if this share of the texts has it.
_WIDESPREAD_NAME = 0.03
# Any other word that the catalogue lacks needs more, since it may be a theme.
_WIDESPREAD_RARE_WORD = 0.05
# A word that the catalogue has needs most.
_WIDESPREAD_WORD = 0.1
# Fewer texts than this may share a word by chance.
_FEWEST_WIDESPREAD = 6
# Long texts share hundreds of words, and only the commonest can be the product's.
_MOST_COMMON_WORDS = 8
# An everyday theme's word stands for the whole only if this share of the texts has it.
_PREVAILING = 0.25
# For such a word, even the other texts have to be this many steps near to it: "camera" in reviews
# of one, but not "pay" in a staff survey.
_NEAR_THE_REST = 0.8

# How much of the collection's mean is taken from a clause, to group it. All of it would turn the
# commonest theme's clauses into noise.
_GROUPING_CENTRING = 0.7
# Less is taken to name a group, since what the texts share tells the sense of their words.
_NAMING_CENTRING = 0.5
# The weight of a clause's whole text, which tells what a fragment is about.
_CONTEXT = 0.3
# How near clauses lie is measured on this many, which is enough for a median.
_PROBES = 500
# It is measured to the third nearest in another text, since a theme takes a few texts.
_NEIGHBOUR = 3
# A clause that is this many steps near to a label is about it.
_ABOUT_A_LABEL = 0.55
# A clause has no subject if it resembles the sample remarks by more than this, from 0 to 1.
_REMARK = 0.45
# An article says much besides its subject, so its cosine with any name is lower by this factor.
_ARTICLE_FIT = 0.85
# A trade is well represented if its entries draw this much of what the average entry draws.
_REPRESENTED = 0.5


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
        readable = [repair_garbled(text) for text in self.texts]
        self.is_english = not needs_multilingual(readable)

        step = self.catalogue.step
        whole = are_articles(readable, self._embedder, step)
        self._unit_of_fit = _ARTICLE_FIT * step if whole else step
        of_text = split_texts(readable, whole=whole)
        self.text_of = np.repeat(np.arange(len(of_text)), [len(each) for each in of_text])
        self.clauses = list(chain.from_iterable(of_text))
        corrected = correct_spelling(self.clauses, self.is_known)
        corrected = hide_brand(corrected, self.rows[self.text_of], self.is_known, self._find_praise)
        self.terms = Terms(corrected)
        wordings = [" ".join(words(clause)) for clause in corrected]
        self._wording_of = np.unique(wordings, return_inverse=True)[1]

        general = self._embedder.background().mean(axis=0)
        self._vectors = self._embedder.hold(corrected).vectors - general
        self._mean = self._vectors.mean(axis=0)
        self.common_words = self._find_common_words()
        distinctive = self._remove_words(self._vectors, self.common_words)

        self.kinds = self._find_remarks(unit(distinctive + general))
        is_remark = self.kinds != ""
        has_term = [not set(roots) <= self.common_words for roots in self.terms.of_passage]
        self.has_subject = np.array(has_term) & ~is_remark
        self.subjects = np.flatnonzero(self.has_subject & self._find_clauses_about(inside))

        self.points = self._place_clauses(distinctive)
        self.reach = min(step, self._measure_nearness())
        self.trade_support = self._measure_trades()

    def is_known(self, word: str) -> bool:
        """Whether the encoder's vocabulary has it whole, as it has the common words."""
        return len(np.frombuffer(lexicon_of(self._embedder.spec)[word], np.int32)) == 1

    def embed_label(self, label: Label) -> Floats:
        details = label.description or ", ".join(label.keywords)
        return np.asarray(self.catalogue.embed_themes([as_words(label.name)], [details])[0])

    def measure_fit(self, names: Floats, clauses: Ints) -> Floats:
        """Each name's cosine with the clauses' mean, in steps.

        The common words count here, since they tell the sense of the rest. Inside one label they
        would drown it: "rude", where every clause has "driver".
        """
        direction = self._vectors[clauses].mean(axis=0) - _NAMING_CENTRING * self._mean
        if self.inside:
            direction = self._remove_words(direction, self.common_words)
            names = unit(self._remove_words(names, self.common_words))
        return np.asarray(names @ unit(direction) / self._unit_of_fit)

    def measure_breadth(self, name: Floats, clauses: Ints) -> float:
        """A name's mean cosine with the further half of the clauses, in steps."""
        cosines = np.sort(self.points[clauses] @ name)
        return float(cosines[: max(1, len(cosines) // 2)].mean() / self.catalogue.step)

    def measure_fit_without(self, name: Floats, term: Root) -> float:
        """A name's cosine with the mean of all the texts that lack a term, in steps."""
        has_term = np.isin(self.text_of, self.text_of[self.terms.passages[term]])
        rest = self._vectors if has_term.all() else self._vectors[~has_term]
        return float(unit(rest.sum(axis=0)) @ name / self.catalogue.step)

    def find_texts(self, clauses: Ints) -> Ints:
        return np.unique(self.text_of[clauses])

    def drop_repeats(self, clauses: Ints) -> Ints:
        """One clause of each wording. A form letter shows no more for being sent often."""
        return clauses[np.unique(self._wording_of[clauses], return_index=True)[1]]

    def count_rows(self, clauses: Ints) -> int:
        return int(self.rows[self.find_texts(clauses)].sum())

    def count_non_answers(self) -> int:
        """The rows that have no subject, and neither praise nor blame."""
        says_something = self.has_subject | np.isin(self.kinds, ["praise", "blame"])
        return int(self.rows.sum()) - self.count_rows(np.flatnonzero(says_something))

    def _find_remarks(self, vectors: Floats) -> NDArray[np.str_]:
        """For each clause, "praise", "blame" or "non-answer" if it is no more than that, or ""."""
        embedder = self._embedder
        samples = sample_remarks()
        remarks = [embedder.bundled(samples[kind]) for kind in KINDS]
        subjects = embedder.bundled([*samples["subject"], *everyday_topics()])
        others = np.vstack([subjects, embedder.background()])
        is_remark = fit_resemblance(np.vstack(remarks), others)(vectors) > _REMARK
        kinds = np.array(KINDS)[fit_remarks(remarks, others)(vectors).argmax(axis=1)]
        return np.where(is_remark, kinds, "")

    def _find_praise(self, clauses: list[str]) -> NDArray[np.bool_]:
        return np.asarray(self._find_remarks(self._embedder.hold(clauses).vectors) == "praise")

    def _find_common_words(self) -> set[Root]:
        """Those that name what all the texts are about, such as the product or its brand."""
        least = max(_FEWEST_WIDESPREAD, _WIDESPREAD_NAME * len(self.texts))
        texts = {
            root: len(self.find_texts(np.array(clauses)))
            for root, clauses in self.terms.passages.items()
            if len(root) == 1 and len(clauses) >= least
        }
        shares = {
            root: texts[root] / len(self.texts)
            for root in sorted(texts, key=lambda root: -texts[root])
            if texts[root] >= least
        }
        found = (root for root, share in shares.items() if self._is_common(root, share))
        return set(islice(found, _MOST_COMMON_WORDS))

    def _is_common(self, root: Root, share: float) -> bool:
        word = self.terms.spell(root)
        if root[0] in self.catalogue.stems:
            least = _WIDESPREAD_WORD
        elif self.terms.is_capitalised(root):
            least = _WIDESPREAD_NAME
        else:
            least = _WIDESPREAD_RARE_WORD
        if share < least:
            return False
        vector = self.catalogue.embed_terms([word])[0]
        if share >= _PREVAILING and self.measure_fit_without(vector, root) > _NEAR_THE_REST:
            return True
        is_everyday_theme = (self.catalogue.vectors @ vector).max() >= self.catalogue.step
        return not is_everyday_theme and self.is_scattered(root)

    def is_scattered(self, word: Root) -> bool:
        """Whether the clauses that have a word are about many things, once it is taken out."""
        clauses = self.terms.passages[word]
        points = unit(self._remove_words(self._vectors[clauses] - self._mean, {word}))
        total = points.sum(axis=0)
        mean_cosine = (total @ total - len(points)) / (len(points) * (len(points) - 1))
        return bool(mean_cosine < self.catalogue.step**2)

    def _remove_words(self, vectors: Floats, roots: set[Root]) -> Floats:
        """Otherwise the clauses that name the product would make the largest group."""
        directions = self.catalogue.embed_terms([self.terms.spell(root) for root in sorted(roots)])
        axes = np.linalg.qr(directions.T)[0]
        return np.asarray(vectors - vectors @ axes @ axes.T)

    def _find_clauses_about(self, label: Label | None) -> NDArray[np.bool_]:
        """A text raises other subjects too. If no clause is near the label, the nearest stays."""
        if label is None:
            return np.ones(len(self.clauses), bool)
        cosines = unit(self._vectors) @ self.embed_label(label)
        nearest = np.full(len(self.texts), -1, cosines.dtype)
        np.maximum.at(nearest, self.text_of, cosines)
        least = np.minimum(nearest[self.text_of], _ABOUT_A_LABEL * self.catalogue.step)
        return np.asarray(cosines >= least)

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

    def _measure_trades(self) -> Floats:
        """For each entry, from 0 to 1: whether the texts raise the other themes of its group.

        In reviews of a camera, "street lighting" is near the clauses on low light, but nothing
        else there is about neighbourhoods.
        """
        catalogue = self.catalogue
        found = assign(self.points[self.subjects], catalogue.vectors, self.reach)
        votes = np.array([len(clauses) for clauses in found])
        groups = np.array([entry.group for entry in catalogue.entries])
        is_sibling = (groups[:, None] == groups) & ~np.eye(len(groups), dtype=bool)
        siblings = is_sibling @ votes / is_sibling.sum(axis=1)
        return np.asarray(np.minimum(siblings / max(_REPRESENTED * votes.mean(), 1e-9), 1))
