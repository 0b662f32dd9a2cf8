"""Storing a benchmark's table, and putting it into docs/results.md."""

import json
import platform
import re
from importlib.metadata import version
from pathlib import Path

from joblib import cpu_count

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "results.md"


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
    """`rows` are dicts with the same keys. The page marks the table's place with its name."""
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
    (ROOT / "benchmarks" / "results" / f"{name}.json").write_text(stored + "\n")
    table = markdown(rows)
    print(table)
    place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    PAGE.write_text(place.sub(lambda _: f"\n{table}\n", PAGE.read_text("utf-8"), 1), "utf-8")
