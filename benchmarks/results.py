"""Storing benchmarks' tables. Run alone, it rebuilds the results pages from the stored ones."""

import json
import platform
import re
from importlib.metadata import version
from pathlib import Path

from joblib import cpu_count

ROOT = Path(__file__).parent.parent
STORED = ROOT / "benchmarks" / "results"
_PLACE = re.compile(r"(<!-- (\w+)(, timed)? -->\n).*?<!-- end -->", re.DOTALL)


def _processor():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.processor()


def _cell(value):
    if value is None:
        return ""
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def markdown(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([*map(_cell, row.values())] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def publish(name, rows):
    """`rows` are dicts with the same keys. The page marks the table's place with its name.

    A mark that ends in ", timed" also gets the name of the processor.
    """
    print(markdown(rows), flush=True)
    _store(name, rows)


def _store(name, rows):
    rows = [
        {key: round(float(v), 3) if isinstance(v, float) else v for key, v in row.items()}
        for row in rows
    ]
    machine = {
        "processor": _processor(),
        "cores": cpu_count(),
        "python": platform.python_version(),
        "onnxruntime": version("onnxruntime"),
    }
    stored = json.dumps({"machine": machine, "rows": rows}, indent=1)
    (STORED / f"{name}.json").write_text(stored + "\n")
    rebuild()


def publish_some(name, rows, order):
    """These rows replace the stored ones that have the same first cell, which `order` lists."""
    path = STORED / f"{name}.json"
    stored = json.loads(path.read_text())["rows"] if path.exists() else []
    stored = [row for row in stored if list(row) == list(rows[0])]
    by_key = {next(iter(row.values())): row for row in [*stored, *rows]}
    print(markdown(rows), flush=True)
    _store(name, [by_key[key] for key in order if key in by_key])


def rebuild():
    def filled(place):
        path = STORED / f"{place[2]}.json"
        if not path.exists():
            return f"{place[1]}\nNot measured.\n\n<!-- end -->"
        stored = json.loads(path.read_text())
        caption = f"Timed on: {stored['machine']['processor']}.\n\n" if place[3] else ""
        return f"{place[1]}\n{markdown(stored['rows'])}\n{caption}<!-- end -->"

    for page in (ROOT / "docs").rglob("*.md"):
        before = page.read_text("utf-8")
        after = _PLACE.sub(filled, before)
        if after != before:
            page.write_text(after, "utf-8")


if __name__ == "__main__":
    rebuild()
