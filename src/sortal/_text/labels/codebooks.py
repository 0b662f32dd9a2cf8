"""Labels in a table: a codebook, under the headings that people and their programs give one."""

import csv
import re
from collections import Counter
from itertools import islice

from sortal._io.messages import InputError, collecting_notices, listed, notify
from sortal._io.tables import Table
from sortal._io.tables.cells import as_cell
from sortal._io.tables.reader import read_source
from sortal._io.tables.sources import Source
from sortal._text.labels.label import FIELDS, MAX_LABELS, as_words, catch_alls_among

Columns = dict[str, list[str]]  # the cells under each heading
Entry = dict[str, str]  # a label's fields, as text

# What a heading may be called, for each level of a codebook from the finest up. The finest
# level that a table has holds its labels, and the next one their groups.
_LEVELS = (
    "(sub|child) ?(code|label)",
    "name|label|title",
    "code|kode|tag|node|class|intent",
    "(sub|child) ?(category|theme|topic)",
    "category|categorie|kategorie|topic",
    "theme|domain|net",
)
_NAMES = 1  # the position of that level
_CODES = 2  # and of this one
# The first of these that a heading's words fit gives its field. What a label is not has none.
_FIELDS = {
    "": r".*\b(not|non|exclu\w*|counter\w*|atypical|count|frequency)\b.*",
    "examples": r".*\b(example|quote|quotation|exemplar|\w*beispiel)\b.*",
    "keywords": r".*\b(key ?word|key phrase|synonym|term)\b.*",
    "description": r".*\b(definition|description|memo|meaning|inclusion|beschreibung)\b.*"
    r"|comment|explanation|when to use",
    "group": r"(parent|main|top)\b.*|(code )?group( \d+)?",
    "code": r"(\w+ )?(id|no|nr|number|value)|numeric code|#",
}
_LONE_HEADINGS = {"name", "names", "label", "labels", "category", "categories", "topic", "topics"}
_CODE_HEADINGS = {"code", "codes", "theme", "themes"}  # of a lone column, or its first label
_HEADINGS = _LONE_HEADINGS | _CODE_HEADINGS | {"definition", "description", "keywords", "examples"}
_NUMERIC = re.compile(r"-?\d+([.-]\d+)*\.?")
_CODE = re.compile(r"\w{0,4}[-_. ]?\d+([.-]\d+)*[a-z.]?")  # 12, 1.2, B7, BIL-02
# Between a code and its parent, in QualCoder, MAXQDA and NVivo. "age > 65" is one name.
_STEP = re.compile(r"\s*>>\s*|\s+>\s+(?=[^\W\d])|\s*\\+\s*")
_MOST_TITLE_LINES = 3
_LEAST_DEFINITION_WORDS = 3  # more than a heading has


def read_codebook(source: Source) -> list[Entry]:
    with collecting_notices():
        table = read_source(source, expected=_HEADINGS)
    if len(table.columns) == 1:  # whose labels may well be called "code" or "description"
        return _read_lone_column(read_source(source, headings=_LONE_HEADINGS))
    table = read_source(source, expected=_HEADINGS)  # again, now with its notices
    columns = _read_columns(table)
    rows = [list(cells) for cells in zip(*columns.values(), strict=True)]
    if not table.has_header:
        return _read_without_header(rows, source)
    is_known = any(map(_is_known, table.columns))
    if not is_known and len(table.columns[-1].split()) >= _LEAST_DEFINITION_WORDS:
        return _read_without_header([table.columns, *rows], source)  # the header was a label
    return _make_entries(columns, source)


def read_text_codebook(source: Source) -> list[Entry] | None:
    """A table in a text file, which has a header or tabs. None if it has a name on each line."""
    lines = list(islice(filter(str.strip, source.text.lines()), MAX_LABELS + 2))
    if any(map(_is_header, lines[:_MOST_TITLE_LINES])):
        return read_codebook(source)
    if not any("\t" in line.strip() for line in lines):
        return None
    try:
        rows = list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:  # its quotes are a part of its texts
        rows = [line.split("\t") for line in lines]
    return _read_without_header(rows, source)


def _is_header(line: str) -> bool:
    """One heading beside a long cell is not enough: a label may be called "description"."""
    cells = [cell.strip(' "\r\n') for cell in re.split("[\t,;]", line)]
    known = [x for x in cells if len(x.split()) < _LEAST_DEFINITION_WORDS and _is_known(x)]
    is_terse = "\t" in line and all(len(x.split()) < _LEAST_DEFINITION_WORDS for x in cells)
    return (len(known) > 1 or is_terse) and any(cell.lower() in _HEADINGS for cell in known)


def _is_known(heading: str) -> bool:
    return bool(_find_field(heading)) or _find_level(heading) is not None


def _read_columns(table: Table) -> Columns:
    rows = list(islice(table.rows(), MAX_LABELS + 2))  # enough to be refused
    return {name: [as_cell(row[name]).strip() for row in rows] for name in table.columns}


def _read_lone_column(table: Table) -> list[Entry]:
    [(heading, names)] = _read_columns(table).items()
    if table.has_header and heading.lower() in _CODE_HEADINGS:
        notify(f"{heading!r} is read as the heading of {table.path}. If not, put 'name' above it.")
    elif table.has_header and heading.lower() not in _LONE_HEADINGS:
        names.insert(0, heading)
    return [{"name": name} for name in names if name]


def _read_without_header(rows: list[list[str]], source: Source) -> list[Entry]:
    """A number if there is one, a name, and then its definition."""
    width = max(map(len, rows))
    cells = [[row[at].strip() if at < len(row) else "" for row in rows] for at in range(width)]
    headings = ["code", "definition", *(f"column {at + 1}" for at in range(2, width))]
    if width > 2 and _all_fit(_NUMERIC, cells[0]):
        headings = ["number", "code", "definition", *headings[3:]]
    elif width > 1 and all(map(_looks_like_a_definition, cells[0], cells[1])):
        raise InputError(
            f"It is not evident which column of {source.path} holds the labels, since the first "
            "has longer cells than the second. Add a first row that names the columns, such as "
            "'name' and 'description'."
        )
    return _make_entries(dict(zip(headings, cells, strict=False)), source)


def _looks_like_a_definition(cell: str, name: str) -> bool:
    words = len(cell.split())
    return words > _LEAST_DEFINITION_WORDS and 0 < 2 * len(name.split()) <= words


def _normalise(heading: str) -> str:
    """Its words in the singular: "Example quotes (optional)" is "example quote"."""
    words = re.sub(r"\(.*\)", "", as_words(heading).lower()).strip(" .:*")
    return re.sub(r"(?<=\w\w[^s])s\b", "", re.sub(r"ies\b", "y", words))


def _find_field(heading: str) -> str | None:
    if heading.lower() in FIELDS and heading.lower() not in ("name", "code"):
        return heading.lower()
    words = _normalise(heading)
    return next((field for field, known in _FIELDS.items() if re.fullmatch(known, words)), None)


def _find_level(heading: str) -> int | None:
    if _find_field(heading) is not None:
        return None
    words = _normalise(heading)
    for wording in (words, re.sub(r" (name|label|title)$", "", words)):
        for level, known in enumerate(_LEVELS):
            if re.fullmatch(known, wording):
                is_name = level == _CODES and wording != words  # "Code name"
                return _NAMES if is_name else level
    return None


def _all_fit(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return all(pattern.fullmatch(cell) for cell in cells if cell)


def _count_distinct(cells: list[str]) -> int:
    """How many different values there are."""
    return len(set(cells) - {""})


def _assign_fields(columns: Columns, source: Source) -> dict[str, list[str]]:
    """The headings that fill each field."""
    fields: dict[str, list[str]] = {}
    for heading in columns:
        field = _find_field(heading)
        if field:
            fields.setdefault(field, []).append(heading)
    for field, headings in fields.items():  # a column that has the field's own name is all of it
        fields[field] = [heading for heading in headings if heading.lower() == field] or headings

    levels = {}
    for heading, cells in columns.items():
        level = _find_level(heading)
        if level is not None and any(cells):
            levels[heading] = level
    name = _choose_names(columns, levels, fields, source)
    fields = {field: [x for x in headings if x != name] for field, headings in fields.items()}
    fields["name"] = [name]
    for heading in sorted(levels.keys() - {name}, key=lambda x: (levels[x], x)):
        cells = columns[heading]
        is_beside_its_name = levels[heading] == _CODES and levels.get(name) == _NAMES
        is_code = is_beside_its_name or _all_fit(_CODE, cells)
        if is_code and _count_distinct(cells) >= _count_distinct(columns[name]):
            fields["code"] = [heading, *fields.get("code", [])]
        elif levels[heading] > levels.get(name, 0) and not _all_fit(_NUMERIC, cells):
            fields.setdefault("group", []).append(heading)
    return {
        field: headings[:1] if field in ("code", "group") else headings
        for field, headings in fields.items()
    }


def _choose_names(
    columns: Columns, levels: dict[str, int], fields: dict[str, list[str]], source: Source
) -> str:
    """The heading over the labels."""
    for heading in columns:
        if heading.lower() == "name":
            return heading
    likely = _find_likely_names(columns, levels, fields)
    if len(likely) != 1:
        raise InputError(
            f"It is not evident which column of {source.path} holds the labels: "
            f"{listed(likely or columns)}. Its first row must name the columns: "
            "call that one 'name'."
        )
    if likely[0] not in levels:
        notify(f"Reading the labels from the column {likely[0]!r} of {source.path}.")
    return likely[0]


def _find_likely_names(
    columns: Columns, levels: dict[str, int], fields: dict[str, list[str]]
) -> list[str]:
    unknown = [x for x in columns if _find_field(x) is None and _find_level(x) is None]
    definition = fields.get("description", [])[:1]
    worded = [heading for heading in levels if not _all_fit(_CODE, columns[heading])]
    if worded:
        finest = min(levels[heading] for heading in worded)
        likely = [heading for heading in worded if levels[heading] == finest]
        codes = [heading for heading in levels if heading not in worded] + fields.get("code", [])
        has_more_codes = any(
            _count_distinct(columns[x]) > _count_distinct(columns[likely[0]]) for x in codes
        )
        if finest > _CODES and has_more_codes:  # a code frame: categories, with numbered wordings
            return definition or unknown
        return likely

    # No level has words. The first of these that the table has will do.
    plainly_called = [heading for heading in levels if heading.lower() in _LONE_HEADINGS]
    is_codebook = bool(levels or fields)
    other_words = [x for x in unknown if is_codebook and not _all_fit(_CODE, columns[x])]
    lettered_codes = [x for x in levels if not _all_fit(_NUMERIC, columns[x])]
    return plainly_called or other_words or lettered_codes or definition or list(levels)


def _make_entries(columns: Columns, source: Source) -> list[Entry]:
    fields = _assign_fields(columns, source)
    used = {heading for headings in fields.values() for heading in headings}
    unused = [heading for heading in columns if heading not in used and any(columns[heading])]
    if unused:
        notify(f"Ignored {listed(unused)} in {source.path}. A label's fields are {listed(FIELDS)}.")
    entries = []
    for at in range(len(columns[fields["name"][0]])):
        cells = {field: [columns[x][at] for x in headings] for field, headings in fields.items()}
        entries.append({field: "\n".join(filter(None, each)) for field, each in cells.items()})
    # Under Sortal's own headings a cell means just what it says.
    if fields["name"][0].lower() not in _LONE_HEADINGS:
        entries = list(map(_split_path, entries))
    group = fields.get("group", [""])[0]
    if group.lower() == "group":
        return entries
    if _find_level(group) is not None:
        _fill_groups_down(entries, group, source)
    entries = _drop_parents(entries, source)
    # Alone in a category, "Other" is for texts that fit no label, and not for that category's.
    sizes = Counter(entry["group"] for entry in entries)
    catch_alls = catch_alls_among([entry["name"] for entry in entries if entry["name"]])
    for entry in entries:
        if catch_alls == [entry["name"]] and sizes[entry["group"]] == 1:
            entry["group"] = ""
    return entries


def _split_path(entry: Entry) -> Entry:
    """shipping>>delivery is the label delivery in the group shipping."""
    *above, name = _STEP.split(entry["name"])
    if not (name and any(above)):
        return entry
    return entry | {"name": name, "group": entry.get("group") or above[-1]}


def _fill_groups_down(entries: list[Entry], heading: str, source: Source) -> None:
    """A category that is written once stands for the rows below it too, as a merged cell does."""
    groups = [entry["group"] for entry in entries if entry["group"]]
    if len(set(groups)) < len(groups):
        return
    catch_alls = catch_alls_among([entry["name"] for entry in entries if entry["name"]])
    above = ""
    filled = []
    for entry in entries:
        above = entry["group"] or above
        if above != entry["group"] and entry["name"] not in catch_alls:
            entry["group"] = above
            filled.append(entry["name"])
    if filled:
        notify(f"In {source.path}, {listed(filled, 5)} took the {heading!r} of the row above.")


def _drop_parents(entries: list[Entry], source: Source) -> list[Entry]:
    """A row that others are under is their group, and no label beside them."""
    names_by_code = {entry["code"]: entry["name"] for entry in entries if entry.get("code")}
    for entry in entries:
        group = entry.get("group", "")
        entry["group"] = names_by_code.get(group) or group
        if not entry["name"]:  # a category on a row of its own
            entry["name"] = entry["group"]
            entry["group"] = ""
    groups = {entry["group"] for entry in entries if entry["group"]}
    parents = [x for x in entries if x["name"] in groups and x["name"] != x["group"]]
    if parents:
        names = listed(entry["name"] for entry in parents)
        notify(
            f"A code with others below it is their group, and no label: {names} in {source.path}."
        )
    return [x for x in entries if x["name"] not in groups or x["name"] == x["group"]]
