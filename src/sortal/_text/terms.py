"""The words and short phrases of a collection, which may name its themes."""

import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sortal._text.words import is_keyword, list_combining_marks, stem

Root = tuple[str, ...]  # the stems of a term's words, which all its forms share

# A longer word is a code, or a sentence in a script with no spaces.
_LONGEST_WORD = 30
# A term is a proper name if it has capitals inside a sentence in this share of its uses there.
# Many people type names without them.
_PROPER_SHARE = 1 / 3
# These may stand inside a phrase, as in "cost of living".
_LINKING_WORDS = {"of", "in", "on"}
# What follows one of these is most often a noun, or leads up to one.
_BEFORE_NOUNS = {"a", "an", "the", "my", "our", "your", "their", "his", "her", "its", "no"}
_BEFORE_NOUNS |= {"of", "in", "on", "with", "for", "about", "from"}


@functools.cache
def _compile_token_pattern() -> re.Pattern[str]:
    """Words, with "check-in" whole, and the punctuation between them."""
    word = rf"[^\W_](?:[^\W_]|[{list_combining_marks()}])*"
    return re.compile(rf"{word}(?:[-'\u2019]{word})*[+#]*|\S")


def split_tokens(text: str) -> list[str]:
    return _compile_token_pattern().findall(unicodedata.normalize("NFC", text))


@functools.lru_cache(maxsize=1 << 16)
def find_root(term: str) -> Root:
    return tuple(stem(word) for word in term.lower().split())


@functools.lru_cache(maxsize=1 << 16)
def _could_be_term(token: str) -> bool:
    is_contraction = "'" in token or "\u2019" in token
    return is_keyword(token.lower()) and len(token) <= _LONGEST_WORD and not is_contraction


def _find_terms(text: str) -> Iterator[tuple[str, bool]]:
    """Each word and phrase, and whether it seems to be used as a noun."""
    tokens = [*split_tokens(text), "."]
    usable = [_could_be_term(token) for token in tokens]
    follows_article = False
    for at, token in enumerate(tokens):
        if not usable[at]:
            follows_article = token.lower() in _BEFORE_NOUNS
            continue
        # In "the old town", "old" is no noun. In "my top-up failed twice", "top-up" may be.
        qualifies_next = usable[at + 1] and not usable[at + 2]
        is_noun = follows_article and not qualifies_next
        yield token, is_noun
        if at >= 1 and usable[at - 1]:
            yield " ".join(tokens[at - 1 : at + 1]), is_noun
        if at >= 2 and usable[at - 2] and tokens[at - 1].lower() in _LINKING_WORDS:
            yield " ".join(tokens[at - 2 : at + 1]), True


class Terms:
    """Which passages have each term, and how it is most often written."""

    def __init__(self, passages: Iterable[str]) -> None:
        self.of_passage: list[list[Root]] = []
        self.passages: dict[Root, list[int]] = defaultdict(list)
        self._spellings: dict[Root, Counter[str]] = defaultdict(Counter)
        self._inner_spellings: dict[Root, Counter[str]] = defaultdict(Counter)
        self._noun_uses: Counter[Root] = Counter()
        for at, passage in enumerate(passages):
            roots: dict[Root, None] = {}
            has_lower_case = any(word.islower() for word in passage.split())
            for term, is_noun in _find_terms(passage):
                root = find_root(term)
                roots[root] = None
                self._spellings[root][term] += 1
                self._noun_uses[root] += is_noun
                if has_lower_case and not passage.startswith(term):
                    self._inner_spellings[root][term] += 1
            self.of_passage.append(list(roots))
            for root in roots:
                self.passages[root].append(at)

    def spell(self, root: Root) -> str:
        """Its commonest form, in lower case unless it is a proper name."""
        forms: Counter[str] = Counter()
        for spelling, uses in self._spellings[root].items():
            forms[spelling.lower()] += uses
        form = forms.most_common(1)[0][0]

        inner = self._inner_spellings[root]
        for spelling, uses in inner.most_common():
            is_usual = uses > 1 and uses >= _PROPER_SHARE * inner.total()
            if is_usual and spelling != form and spelling.lower() == form:
                return spelling
        return form

    def is_capitalised(self, root: Root) -> bool:
        """Whether most of its uses are."""
        spellings = self._spellings[root]
        capitalised = sum(uses for spelling, uses in spellings.items() if spelling[0].isupper())
        return capitalised > spellings.total() / 2

    def noun_share(self, root: Root) -> float:
        return self._noun_uses[root] / self._spellings[root].total()

    def count(self, passages: Sequence[int]) -> Counter[Root]:
        return Counter(root for at in passages for root in self.of_passage[at])
