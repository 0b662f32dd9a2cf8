"""Naming a group of clauses: from the catalogue or, where that has nothing, in their own words.

A fit is a cosine, as a multiple of the catalogue's `step`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sortal._estimators.codebook.collection import Collection
from sortal._methods.dense_groups import find_centres
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._text.labels import as_words
from sortal._text.language import needs_multilingual
from sortal._text.terms import Root, find_root

# Below this, the nearest entry is often another sense of a word: "books" for booking a ride.
_ENTRY_FITS = 1.24
# From here on, the entry is the name, whatever the texts call it.
_ENTRY_IS_SURE = 1.44
# A term is in the clauses themselves, so it is near them more easily than an entry is.
_TERM_HANDICAP = 0.38
# Below this, after its handicap, a term is one word among many that the group uses.
_TERM_FITS = 1.1
# An entry of a trade that the texts are not about has to fit better by this much.
_OTHER_TRADE_HANDICAP = 0.35
# It does not if two of the group's nearest entries, this many, are of that trade: "price" and
# "price increases". A word in another sense brings only one entry near.
_NEAREST_ENTRIES = 3
# A name that fits even the texts that lack it this well is another name for the product.
_IS_THE_PRODUCT = 0.9
# So is a word that is this near to one of the collection's common words, if its clauses share
# nothing else: "cab", beside "Uber".
_SYNONYM = 0.8
# A phrase says more than a word does.
_PHRASE_BONUS = 0.11

# Each term that is tried has to be encoded.
_TERMS_TRIED = 25
# A name is in this share of the group's clauses, or it names only a corner of them.
_NAME_COVERS = 0.2
# This share of its uses are in the group, or it names other groups as well.
_NAME_USES_INSIDE = 0.3
# This share of an English name's uses is as a noun: "super" and "drive" name nothing.
_AS_NOUN = 0.15
# An English word that the encoder does not know may be misspelt, unless this many clauses have it.
_USES_OF_A_REAL_WORD = 4

# Few enough for a person to check.
_KEYWORDS = 5
# A keyword earns a tag, so this share of its uses has to be in the group.
_KEYWORD_USES_INSIDE = 0.4
# It has to mean what the group means, and not only occur in it.
_KEYWORD_FITS = 0.9
# Two words that stand together less often than this may be no phrase: "help middle".
_USES_OF_A_PHRASE = 3


class Name(NamedTuple):
    text: str
    vector: Floats
    fit: float
    description: str = ""  # a term has none, and no group
    group: str = ""

    @property
    def is_listed(self) -> bool:
        """Whether it is the catalogue's, and not a term of the texts."""
        return bool(self.description)


class Group(NamedTuple):
    clauses: Ints
    name: Name


def place_groups(collection: Collection, groups: Sequence[Group]) -> Floats:
    """Each one's centre, which lies halfway between its clauses and its name."""
    centres = find_centres(collection.points, [group.clauses for group in groups])
    return unit(centres + np.reshape([group.name.vector for group in groups], centres.shape))


def choose_name(collection: Collection, clauses: Ints) -> Name | None:
    """None where no name fits well enough for a person to trust it."""
    entry = choose_entry(collection, clauses)
    if collection.is_english and entry.fit >= _ENTRY_IS_SURE:
        return entry

    roots = _list_terms(collection, clauses)
    roots = [root for root in roots if _could_name(collection, root, clauses)]
    term = _choose_among(collection, roots, clauses)
    if not term or term.fit < _TERM_FITS or _is_foreign(collection, clauses):
        return entry if entry.fit >= _ENTRY_FITS else None
    if entry.fit < _ENTRY_FITS or not collection.is_english:
        return term
    says_more = not set(find_root(term.text)) <= set(find_root(entry.text))
    return term if says_more and term.fit > entry.fit else entry


def choose_entry(collection: Collection, clauses: Ints) -> Name:
    """The catalogue's best, however poor."""
    return next(rank_entries(collection, clauses))


def rank_entries(collection: Collection, clauses: Ints) -> Iterator[Name]:
    """The best first."""
    catalogue = collection.catalogue
    fits = collection.measure_fit(catalogue.vectors, clauses)
    nearest = [catalogue.entries[at].group for at in np.argsort(-fits)[:_NEAREST_ENTRIES]]
    is_backed = np.array([nearest.count(entry.group) > 1 for entry in catalogue.entries])
    fits = fits - _OTHER_TRADE_HANDICAP * np.where(is_backed, 0, 1 - collection.trade_support)
    for at in np.argsort(-fits, kind="stable"):
        text, description, group = catalogue.entries[at]
        entry = Name(text, catalogue.vectors[at], float(fits[at]), description, group)
        if not _is_the_product(collection, entry):
            yield entry


def _is_the_product(collection: Collection, entry: Name) -> bool:
    """Whether it names what all the texts are about: "mobile phones", in reviews of one."""
    root = find_root(entry.text)
    if _names_the_whole(collection, root):
        return True
    is_common = root[-1:] in collection.common_words
    return is_common and collection.measure_fit_without(entry.vector, root[-1:]) > _IS_THE_PRODUCT


def choose_term(collection: Collection, clauses: Ints) -> Name | None:
    """The group's nearest term, however poor."""
    return _choose_among(collection, _list_terms(collection, clauses), clauses)


def choose_keywords(collection: Collection, clauses: Ints, name: str) -> list[str]:
    """The group's own terms, none of which holds the name or an earlier one."""
    terms = collection.terms
    counts = terms.count(clauses.tolist())
    roots = [
        root
        for root in _list_terms(collection, clauses)
        if counts[root] >= _KEYWORD_USES_INSIDE * len(terms.passages[root])
        and (len(root) == 1 or counts[root] >= _USES_OF_A_PHRASE)
    ]
    words = [terms.spell(root) for root in roots]
    fits = collection.measure_fit(collection.catalogue.embed_terms(words), clauses)
    taken = [set(find_root(name))]
    keywords = []
    for root, word, fit in zip(roots, words, fits, strict=True):
        is_new = not any(other <= set(root) for other in taken)
        if is_new and fit >= _KEYWORD_FITS:
            taken.append(set(root))
            keywords.append(word)
    return keywords[:_KEYWORDS]


def _list_terms(collection: Collection, clauses: Ints) -> list[Root]:
    """Those that several different clauses have, the most characteristic first."""
    terms = collection.terms
    counts = terms.count(clauses.tolist())
    roots = [
        root
        for root, count in terms.count(collection.drop_repeats(clauses).tolist()).items()
        if count > 1 and not _names_the_whole(collection, root) and _is_well_spelt(collection, root)
    ]
    roots.sort(key=lambda root: -(counts[root] ** 2) / len(terms.passages[root]))
    return roots[:_TERMS_TRIED]


def _names_the_whole(collection: Collection, root: Root) -> bool:
    """Whether it says no more than the product's name, or the label that all the texts have."""
    shared = find_root(as_words(collection.inside.name)) if collection.inside else ()
    return all((word,) in collection.common_words or word in shared for word in root)


def _is_well_spelt(collection: Collection, root: Root) -> bool:
    terms = collection.terms
    return not collection.is_english or all(
        collection.is_known(word)
        or collection.is_known(stem)
        or (word.isascii() and len(terms.passages.get((stem,), ())) >= _USES_OF_A_REAL_WORD)
        for word, stem in zip(terms.spell(root).split(), root, strict=True)
    )


def _could_name(collection: Collection, root: Root, clauses: Ints) -> bool:
    terms = collection.terms
    inside = np.isin(terms.passages[root], clauses).sum()
    if inside < max(_NAME_COVERS * len(clauses), _NAME_USES_INSIDE * len(terms.passages[root])):
        return False
    if collection.is_english and not _is_noun(collection, root):
        return False
    return not _stands_for_the_product(collection, root)


def _is_noun(collection: Collection, root: Root) -> bool:
    """A rare word is most often the name of a thing, which needs no article: "bluetooth"."""
    if collection.terms.noun_share(root) >= _AS_NOUN:
        return True
    forms = (root[0], collection.terms.spell(root))
    return len(root) == 1 and not any(map(collection.is_known, forms))


def _stands_for_the_product(collection: Collection, root: Root) -> bool:
    """Whether a term holds the product's name, is a model's number, or is another word for it."""
    if any((word,) in collection.common_words for word in root):
        return True
    catalogue = collection.catalogue
    terms = collection.terms
    vector = catalogue.embed_terms([terms.spell(root)])[0]
    if collection.measure_fit_without(vector, root) >= _IS_THE_PRODUCT:
        return True
    if len(root) > 1:
        return False
    if any(character.isdigit() for character in root[0]):
        return True
    common = catalogue.embed_terms([terms.spell(word) for word in collection.common_words])
    is_near = (common @ vector > _SYNONYM * catalogue.step).any()
    return bool(is_near) and collection.is_scattered(root)


def _choose_among(collection: Collection, roots: list[Root], clauses: Ints) -> Name | None:
    if not roots:
        return None
    words = [collection.terms.spell(root) for root in roots]
    vectors = collection.catalogue.embed_terms(words)
    is_phrase = np.array([len(root) > 1 for root in roots])
    fits = collection.measure_fit(vectors, clauses) + _PHRASE_BONUS * is_phrase - _TERM_HANDICAP
    best = int(fits.argmax())
    return Name(words[best], vectors[best], float(fits[best]))


def _is_foreign(collection: Collection, clauses: Ints) -> bool:
    """An English encoder puts a few texts of another language together, whatever they say."""
    texts = [collection.texts[at] for at in collection.find_texts(clauses)]
    return collection.is_english and needs_multilingual(texts)
