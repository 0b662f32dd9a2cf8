"""Which of a project's columns its rows can be grouped, dated or measured by."""

from dataclasses import replace
from itertools import islice

from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Table
from sortal._workflows.analysis import periods
from sortal._workflows.analysis.outcomes import read_outcome
from sortal._workflows.projects.result_tables import find_marks_of_earlier_runs, open_stored_table
from sortal._workflows.projects.workspace import Workspace

MOST_GROUPS = 120  # ten years of months, and more than a table can show
_LOOKED_AT = 2000  # rows, so that a large file keeps the page waiting no longer
_FEW_ROWS = 10  # in which every value may differ without being an id


def find_column_roles(workspace: Workspace, project: str) -> dict[str, list[str]]:
    """Of those that every file has, and no question reads."""
    now = workspace.project(project)
    table = open_stored_table(workspace, now, now.first_file)
    texts = {name for question in now.questions.values() for name in question.columns}
    unusable = texts | find_marks_of_earlier_runs(table.columns)
    shared = [
        x for x in table.columns if x not in unusable and all(x in y.columns for y in now.files)
    ]
    dates = [name for name in periods.find_date_columns(table, texts) if name in shared]
    rows = list(islice(table.rows(), _LOOKED_AT))
    first_rows = replace(table, rows=rows.__iter__)
    found: dict[str, list[str]] = {"dates": dates, "groups": [], "outcomes": []}
    for name in shared:
        cells = [row[name].strip() for row in rows if row[name].strip()]
        values = set(cells)
        is_id = len(values) == len(cells) > _FEW_ROWS
        if name in dates or is_id or not values:
            continue
        if len(values) <= MOST_GROUPS:
            found["groups"].append(name)
        if len(values) > 1 and _is_outcome(first_rows, name):
            found["outcomes"].append(name)
    return found


def _is_outcome(table: Table, column: str) -> bool:
    """Only a column that the report will take is offered."""
    try:
        with collecting_notices():
            read_outcome(table, column)
    except InputError:
        return False
    return True
