"""The flags of every command that reads a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from sortal._apps.command.flags import flag

if TYPE_CHECKING:
    from sortal._workflows.inputs import InputFile

INPUT_HELP = "CSV, TSV, a workbook, Parquet, JSON, JSONL, a text a line, a folder, or - for a pipe."
Input = Annotated[Path, Argument(metavar="INPUT", help=INPUT_HELP)]


@dataclass(frozen=True)
class Reading:
    column: Annotated[list[str] | None, flag("NAME", "The text column. Repeat to join.")] = None
    sheet: Annotated[str | None, flag("NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str | None, flag("NAME", "Such as cp1251.  [default: found]")] = None
    header_row: Annotated[
        int | None, flag("N", "The row that names the columns, or 0 for none.  [default: found]")
    ] = None

    def of(self, path: Path) -> "InputFile":
        from sortal._workflows.inputs import InputFile

        return InputFile(path, self.column or (), self.sheet, self.encoding, self.header_row)
