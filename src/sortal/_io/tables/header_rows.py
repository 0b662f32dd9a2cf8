"""Headers of several rows, as survey tools write them: codes, then questions, then choices."""

import re
from collections.abc import Sequence

from sortal._io.tables.kinds import Kind, Line
from sortal._io.tables.row_signs import RowSigns
from sortal._io.tables.sources import Source

# SurveyMonkey's second row has these under a question that has one column.
_OPEN_ANSWER = "open-ended response"
PLAIN_ANSWERS = frozenset({"response", _OPEN_ANSWER})
IMPORT_ID = re.compile(r"""\{["']ImportId["']: ?["']([^"']*)""")  # Qualtrics' third row
QUESTION_CODE = re.compile(r"\b[QV]\d", re.IGNORECASE)
_LEAST_SUBHEADING_SIGNS = 3  # a first record may have a rare choice or two by chance


def count_header_rows(lines: Sequence[Line], at: int, source: Source) -> int:
    """Of the header that starts at `at`."""
    height = count_survey_rows(lines, at, source)
    if height > 1 or source.header_row is not None or at + 2 >= len(lines):
        return height
    second = RowSigns(lines, at + 1, source)
    return 2 if _has_subheadings(second, lines[at]) or _has_units(second) else 1


def count_survey_rows(lines: Sequence[Line], at: int, source: Source) -> int:
    """How many header rows a survey's export has from `at` on, or 1 if this is none."""
    first = lines[at]
    for height, line in enumerate(lines[at + 1 : at + 3], 2):
        if any(map(IMPORT_ID.match, line.cells)):
            is_title = len(first.filled) < len(lines[at + 1].filled) // 2
            return 1 if is_title else height
    if at + 2 >= len(lines):
        return 1
    second = RowSigns(lines, at + 1, source)
    if _has_survey_mark(second, first):
        return 2
    may_guess = source.header_row is None and not second.follows_gap
    return 2 if may_guess and _continues(second, first) else 1


def _has_survey_mark(second: RowSigns, first: Line) -> bool:
    """Whether the row has something that no record has."""
    own = second.line.filled
    above = first.filled
    lower_case = {cell.lower() for cell in own.values()}
    if own == above and len(own) > 1:
        return True
    if _OPEN_ANSWER in lower_case and not second.repeats:
        return True
    if len(above) < 2:
        return False
    if _leaves_out_an_id(second, first):
        is_surveymonkey = re.sub("[ _]", "", above.get(0, "").lower()) == "respondentid"
        if (is_surveymonkey and 0 not in own) or lower_case & PLAIN_ANSWERS:
            return True
    # Qualtrics has "Start Date" under "StartDate".
    if not own.keys() <= above.keys() or second.over_values <= second.like_values:
        return False
    return any(_keep_letters(cell) == _keep_letters(above[at]) for at, cell in own.items())


def _continues(second: RowSigns, first: Line) -> bool:
    """Whether the row has the questions for the codes in `first`, or fills in its gaps."""
    if second.like_values or Kind.VALUE in first.kinds:
        return False
    own = second.line.filled
    above = first.filled
    if all(at in above and " " not in above[at] for at in own):
        return _explains_codes(second, first)
    fills_gaps = any(at not in above and at in second.columns for at in own)
    is_plain = {Kind.STATEMENT, Kind.VALUE}.isdisjoint(second.line.kinds)
    return len(above) > 1 and fills_gaps and is_plain and _leaves_out_an_id(second, first)


def _explains_codes(second: RowSigns, first: Line) -> bool:
    line = second.line
    is_question = [line.kinds[at] is Kind.PROMPT for at in line.filled]
    codes = [at for at in line.filled if QUESTION_CODE.match(first.filled[at])]
    if second.over_values:
        return bool(codes) or (any(is_question) and not second.like_texts)
    is_one_sentence = not re.search("[.!] ", str(line))
    return len(codes) == len(first.filled) and all(is_question) and is_one_sentence


def _has_subheadings(second: RowSigns, first: Line) -> bool:
    """Whether the row's cells are none of the choices below them, as a record's would be."""
    own = second.line.filled
    kinds = second.line.kinds
    closed = {at: column for at, column in second.columns.items() if at in own and column.is_closed}
    if second.like_values:
        return False
    for at, column in closed.items():
        # A tick box's column holds nothing but its own heading, in some of its rows.
        is_tick_box = set(column.cells) == {own[at]} and not column.is_full
        if own[at] in column.cells and not is_tick_box:
            return False
    if any(kinds[at] is Kind.STATEMENT for at in own if at not in closed):
        return False

    unlike = second.over_values + sum(not column.holds_values for column in closed.values())
    # A heading that spans several columns is written over the first of them alone.
    gaps = (own.keys() - first.filled.keys()) & (second.core | closed.keys())
    is_spanned = any(at > min(first.filled) for at in gaps)
    questions = kinds.count(Kind.PROMPT)
    if not unlike or not (is_spanned or questions):
        return False
    explains_codes = questions > 0 and all(map(QUESTION_CODE.match, first.filled.values()))
    signs = unlike + is_spanned + max(questions, second.over_texts) + explains_codes
    return signs >= _LEAST_SUBHEADING_SIGNS


def _has_units(second: RowSigns) -> bool:
    """Or the headings in another language: different words, over several columns of values."""
    if second.like_values or second.like_texts or second.follows_gap:
        return False
    cells = second.line.filled.values()
    return second.over_values > 1 and len(set(cells)) == len(cells)


def _leaves_out_an_id(second: RowSigns, first: Line) -> bool:
    left_out = (first.filled.keys() - second.line.filled.keys()) & second.core
    return any(second.columns[at].holds_values for at in left_out)


def _keep_letters(cell: str) -> str:
    return "".join(filter(str.isalpha, cell.casefold())) or cell
