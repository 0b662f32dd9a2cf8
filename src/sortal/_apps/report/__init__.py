"""One self-contained page about a sorted file. It has no script, and loads nothing."""

import jinja2

from sortal._io.messages import counted
from sortal._workflows.analysis import headlines, shares
from sortal._workflows.analysis.crosstabs import SIGNS
from sortal._workflows.analysis.report import Report

_FEWEST_SHOWN = 10  # rows: a share of fewer would only mislead, however it was marked

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": headlines.percent,
    "counted": counted,
    "number": "{:,.0f}".format,
    "width": "{:.2%}".format,
    "verb": headlines.verb,
    "described": headlines.described,
}
_TEMPLATES.globals |= {"SIGNS": SIGNS, "SMALL_BASE": shares.SMALL_BASE, "FEWEST": _FEWEST_SHOWN}


def render(report: Report) -> str:
    page = _TEMPLATES.get_template("page.html")
    return page.render(report=report, headlines=headlines.headlines(report))
