"""Sorted files made up for the tests of counts, comparisons and reports."""

import csv
import html
import io
import re
from pathlib import Path

from conftest import read_csv, write_csv

_BUILT = {}


def build_once(build):
    """Runs `build` in the working folder for the first test. Later ones get copies of its files."""
    if build.__code__ not in _BUILT:
        result = build()
        files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        _BUILT[build.__code__] = result, files
    result, files = _BUILT[build.__code__]
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return result


def counts(run):
    assert run.status == 0, run.err
    return list(csv.DictReader(io.StringIO(run.out)))


def rows_of(sizes, **cells):
    """So many rows of each label."""
    labels = [label for label, size in sizes.items() for _ in range(size)]
    return [{**cells, "predicted": label, "confidence": 0.9} for label in labels]


def write_sorted(path, rows):
    """With an id and a text of its own in each row."""
    return write_csv(
        path, [{"id": at, "text": f"Pet number {at}"} | x for at, x in enumerate(rows)]
    )


def audited(cli, truth, number=200, *flags):
    """Draws audit.csv from out.csv, and fills it in from a list of every row's true label."""
    Path("audit.csv").unlink(missing_ok=True)
    assert cli("sample", "out.csv", "-n", number, "-o", "audit.csv", *flags).status == 0
    audit = [row | {"gold": truth[int(row["row"]) - 1]} for row in read_csv("audit.csv")]
    write_csv("audit.csv", audit)
    return audit


def reported(cli, *flags, source="out.csv"):
    """The words on the report's page."""
    run = cli("report", source, "-o", "report.html", *flags)
    assert run.status == 0, run.err
    body = Path("report.html").read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
