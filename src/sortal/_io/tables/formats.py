"""The formats of tables. A new one is a file of its own, and a line in `FORMATS`."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sortal._io.messages import InputError
from sortal._io.tables import delimited, jsons, papers, parquet, spss, workbooks, xlsx
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table, Writer
from sortal._io.tables.text_files import read_text_file


class Format(NamedTuple):
    read: Callable[[Source], Table]
    write: Writer | None = None
    signature: bytes | None = None  # how its files begin, whatever they are called
    # Refuses, before any long work, what it would not be able to write.
    check: Callable[[Sequence[str], Iterable[Row]], None] = lambda columns, rows: None
    holds_provenance: bool = False


def _read_xls(source: Source) -> Table:
    """One that is no workbook. Many programs give that name to text, so that Excel opens it."""
    if source.head(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise InputError(
            f"{source.path} is a web page or XML under the name of a workbook. "
            "Open it in a spreadsheet, and save it as .xlsx."
        )
    return delimited.read_delimited(source)


FORMATS = {
    ".csv": Format(delimited.read_delimited, delimited.write_csv),
    ".tsv": Format(delimited.read_delimited, delimited.write_tsv),
    ".xlsx": Format(
        workbooks.read_workbook,
        xlsx.write_xlsx,
        workbooks.ZIP,
        xlsx.check_fits,
        holds_provenance=True,
    ),
    ".xls": Format(_read_xls),
    ".xlsb": Format(workbooks.read_workbook),
    ".xlsm": Format(workbooks.read_workbook),
    ".ods": Format(workbooks.read_workbook),
    ".parquet": Format(
        parquet.read_parquet,
        parquet.write_parquet,
        b"PAR1\x15",
        parquet.check_installed,
        holds_provenance=True,
    ),
    ".json": Format(jsons.read_json, jsons.write_json),
    ".jsonl": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".ndjson": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".sav": Format(spss.read_spss, signature=spss.SIGNATURE),
    ".zsav": Format(spss.read_spss),
    ".ris": Format(papers.read_papers),
    ".nbib": Format(papers.read_papers),
    ".ciw": Format(papers.read_papers),
    ".txt": Format(read_text_file),
}
