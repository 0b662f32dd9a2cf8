"""Finding the message in a text that came with markup, greetings, signatures and quotes.

A step that would leave nothing of a text leaves it as it was.
"""

from sortal._io.values import CELL_BREAK, as_string
from sortal._text.cleaning.boilerplate import Boilerplate, learn_boilerplate
from sortal._text.cleaning.letters import RULES, strip_letter_parts
from sortal._text.cleaning.markup import strip_markup

__all__ = ["RULES", "Boilerplate", "learn_boilerplate", "message"]

# Past this, a cell is not read. It leaves room for the styles and images at the top of an e-mail.
_MOST_MARKUP = 2_000_000
# Of one text. Nobody joins more columns, so further breaks are a part of some binary cell.
_MOST_CELLS = 99


def message(value: object, most: int, rules: int = RULES) -> str:
    """A cell's text, less what can be told from that cell alone. It keeps its line breaks."""
    text = as_string(value)
    if CELL_BREAK in text:
        cells = text.split(CELL_BREAK, _MOST_CELLS)[:_MOST_CELLS]
        return CELL_BREAK.join(message(cell, most, rules) for cell in cells)
    if "<" in text or "&" in text:
        text = strip_markup(text[:_MOST_MARKUP]).strip() or text
    text = text.strip()[: 2 * most]  # some of it is spaces, which do not count
    return strip_letter_parts(text, rules) if "\n" in text or "\r" in text else text
