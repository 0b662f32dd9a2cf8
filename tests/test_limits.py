"""The stated limits."""

import gzip
import json
import sys
import zipfile

import openpyxl
import pytest
from conftest import TICKETS, run_python
from table_files import workbook

from sortal import InputError
from sortal._io.tables import read_table


def too_large(path):
    """A small file that is past one of the stated limits."""
    match path.name:
        case "cell.csv.gz":
            path.write_bytes(gzip.compress(b'id,text\n1,"' + b"a" * 50_000_001 + b'"\n', 1))
        case "columns.csv":
            path.write_text(
                "".join(f"c{at}," for at in range(17_000)) + "text\n" + "1," * 17_000 + "a"
            )
        case "deep.json" | "deep.yaml":
            path.write_text("[" * 100_000)
        case "large.json" | "large.yaml":
            with path.open("wb") as file:
                file.write(b"[" + b" " * 100_000)
                for _ in range(501 if path.suffix == ".json" else 11):
                    file.write(b" " * 10**6 + b"\n")
        case "line.txt":
            path.write_text("a" * 50_000_001)
        case "tall.xlsx":
            book = openpyxl.Workbook()
            book.active["A1"], book.active["A999999"] = "text", "the last row"
            book.save(short := path.with_name("short.xlsx"))
            with zipfile.ZipFile(short) as old, zipfile.ZipFile(path, "w") as new:
                for name in old.namelist():
                    new.writestr(name, old.read(name).replace(b'999999"', b'1048577"'))
        case "wide.xlsx":
            far = b"".join(
                b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (n, n) for n in range(2, 7000)
            )
            with (
                zipfile.ZipFile(workbook(path.with_stem("short"), Sheet=[["text"]])) as old,
                zipfile.ZipFile(path, "w") as new,
            ):
                for name in old.namelist():
                    new.writestr(name, old.read(name).replace(b"</row>", b"</row>" + far))
        case "many.json":
            path.write_text(json.dumps([f"label {at}" for at in range(5001)]))
        case "packed.txt.gz":
            path.write_bytes(gzip.compress(b"a\n" * 5_000_000) * 60)
        case "packed.xlsx":
            with (
                zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
                book.open("xl/sharedStrings.xml", "w") as member,
            ):
                for _ in range(101):
                    member.write(bytes(10**7))
    return path


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize(
    "name",
    [
        "cell.csv.gz",
        "columns.csv",
        "deep.json",
        "large.json",
        "line.txt",
        "tall.xlsx",
        "large.yaml",
        "packed.txt.gz",
        "packed.xlsx",
        "deep.yaml",
        "many.json",
    ],
)
def test_each_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, name):
    path = too_large(tmp_path / name)
    is_labels = name in ("deep.yaml", "large.yaml", "many.json")
    arguments = [TICKETS, "--labels", path] if is_labels else [path, "--label=a", "--label=b"]
    code = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import sortal.__main__
"""
    run = run_python("-c", code, "classify", "--threads=1", *arguments)
    assert (run.status, "limit" in run.err) == (2, True), run.err


def test_too_many_cells_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    path = too_large(tmp_path / "wide.xlsx")
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(InputError, match="100,000,000 cells"):
        read_table(path)
