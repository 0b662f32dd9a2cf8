"""Hiding the product's name, which an encoder that does not know it would take for a subject."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sortal._methods.evidence import Ints
from sortal._text.terms import Terms
from sortal._text.words import words

# A brand is in at least this share of the clauses.
_LEAST_SHARE = 0.02
# Fewer clauses than this may share a name by chance.
_FEWEST_CLAUSES = 6
# It is this many times as common as any other such name. Among rival products, each is a theme.
_UNRIVALLED = 2
# A name that is the whole clause in this share of its rows is an answer, as "Brexit" is.
_STANDS_ALONE = 0.1
# A name in this share of the clauses is the brand, whatever they say.
_SURE_SHARE = 0.15
# A rarer one is if this share of its clauses only praise it, as nobody praises "Covid".
_PRAISED = 0.1


def hide_brand(
    clauses: list[str],
    rows: Ints,
    is_known: Callable[[str], bool],
    find_praise: Callable[[list[str]], NDArray[np.bool_]],
) -> list[str]:
    """The clauses with "it" for the brand, if there is one. `rows` says how many have each."""
    terms = Terms(clauses)
    least = max(_FEWEST_CLAUSES, _LEAST_SHARE * len(clauses))
    uses = {
        terms.spell(root): passages
        for root, passages in terms.passages.items()
        if len(root) == 1 and len(passages) >= least / _UNRIVALLED and terms.is_capitalised(root)
    }
    names = [name for name in uses if not is_known(name.lower())]
    if not names:
        return clauses
    name, *rivals = sorted(names, key=lambda name: -len(uses[name]))
    own = uses[name]
    if len(own) < least or (rivals and len(own) < _UNRIVALLED * len(uses[rivals[0]])):
        return clauses
    alone = [at for at in own if len(words(clauses[at])) == 1]
    if rows[alone].sum() >= _STANDS_ALONE * rows[own].sum():
        return clauses

    pattern = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
    hidden = [pattern.sub("it", clause) for clause in clauses]
    if len(own) >= _SURE_SHARE * len(clauses):
        return hidden
    return hidden if find_praise([hidden[at] for at in own]).mean() >= _PRAISED else clauses
