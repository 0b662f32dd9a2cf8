"""Building HTML in which every string is text, unless it was built here."""

import html
from collections.abc import Iterable, Sequence

_VOID = {"meta", "link"}


class Html(str):
    __slots__ = ()


Child = str | None | Iterable["Child"]


def _markup(child: Child) -> str:
    if child is None or isinstance(child, Html):
        return child or ""
    return html.escape(child) if isinstance(child, str) else "".join(map(_markup, child))


def element(tag: str, /, *children: Child, **attributes: str) -> Html:
    """`tag` may carry classes, as in "td.number"."""
    tag, *classes = tag.split(".")
    attributes |= {"class": " ".join(classes)} if classes else {}
    inside = "".join(f' {k.replace("_", "-")}="{html.escape(v)}"' for k, v in attributes.items())
    return Html(f"<{tag}{inside}>" + ("" if tag in _VOID else f"{_markup(children)}</{tag}>"))


def table(headings: Sequence[str], rows: Iterable[Sequence[Child]], align: str) -> Html:
    """`align` has an l or an r for each column. A wide table scrolls on its own."""

    def line(tag: str, cells: Sequence[Child]) -> Html:
        pairs = zip(cells, align, strict=True)
        return element("tr", (element(tag + ".number" * (side == "r"), x) for x, side in pairs))

    body = element("tbody", (line("td", row) for row in rows))
    return element("div.scroll", element("table", element("thead", line("th", headings)), body))


def page(title: str, head: Child, *body: Child) -> str:
    start = [
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
    ]
    return "<!doctype html>\n" + element(
        "html", element("head", start, head), element("body", body), lang="en"
    )
