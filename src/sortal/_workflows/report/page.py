"""One self-contained page about a sorted file. It has no script, and loads nothing."""

import html
from collections.abc import Sequence
from pathlib import Path

import jinja2

from sortal._io.files import replacing
from sortal._io.messages import Command, InputError, Option, Wording, counted
from sortal._workflows.analysis.crosstabs import SIGNS
from sortal._workflows.analysis.shares import SMALL_BASE
from sortal._workflows.analysis.sorted_file import NO_LABEL
from sortal._workflows.destinations import check_output
from sortal._workflows.report import scatter, wording
from sortal._workflows.report.bars import find_scale
from sortal._workflows.report.contents import Report
from sortal._workflows.report.headlines import choose_headlines
from sortal._workflows.report.layout import FEWEST_SHOWN

_MOST_DOUBTED = 12  # labels that are named in one sentence, which is three lines of a page

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sortal._workflows.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": wording.percent,
    "counted": counted,
    "number": "{:,.0f}".format,
    "width": "{:.2%}".format,
    "scale": find_scale,
    "level": wording.format_level,
    "step": wording.format_step,
    "minus": wording.with_minus,
    "heading": wording.name_heading,
    "outcome_name": wording.name_outcome,
    "driver_name": wording.name_driver,
    "time_name": wording.name_time,
    "change_name": wording.name_change,
    "change_description": wording.describe_change,
}
_TEMPLATES.globals |= {
    "NO_LABEL": NO_LABEL,
    "SIGNS": SIGNS,
    "SMALL_BASE": SMALL_BASE,
    "MOST_DOUBTED": _MOST_DOUBTED,
    "FEWEST": FEWEST_SHOWN,
    "lay_out": scatter.lay_out,
}


class Page(str):
    """The report's HTML. A notebook shows it in a frame, which keeps its styles to itself."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        style = "width:100%;height:50rem;border:0"
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self)}"></iframe>'
        )

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.encode(errors="replace"))


class _ForAReader(Wording):
    """Whoever is sent a report runs nothing, so has no use for advice about options."""

    def offers(self, named: Option | Command) -> bool:
        return False


def render_report(report: Report, notices: Sequence[str]) -> Page:
    notes = [_ForAReader().say(notice) for notice in notices]
    template = _TEMPLATES.get_template("page.html")
    return Page(template.render(report=report, headlines=choose_headlines(report), notes=notes))


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: the name must end in .html.")
    check_output(path)
