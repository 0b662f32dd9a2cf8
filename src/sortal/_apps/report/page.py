"""The report's page. It has no script, and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib import resources

import numpy as np

from sortal._apps.html import Child, Html, element, page, table
from sortal._io.messages import counted
from sortal._io.tables import Row
from sortal._workflows.analysis import counting, metrics
from sortal._workflows.analysis.findings import Findings
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_ALMOST_NOTHING = 0.1  # of an even share
_MOST_PAIRS, _MOST_IN_MATRIX, _MOST_PERIODS, _LONGEST_TEXT = 8, 25, 60, 400


def report(
    predictions: SortedFile,
    findings: Findings,
    *,
    audit: Checked | None,
    gold: Checked | None,
    periods: tuple[str, list[str]] | None,
    with_texts: bool,
) -> str:
    counts, name = counting.count(predictions, audit), predictions.table.path.name
    checked = gold or audit
    facts = [counted(len(predictions.given), "row"), counted(len(predictions.labels), "label")]
    facts.append("any number of tags a row" if predictions.multi_label else "one label a row")
    sections = [
        _counts(counts, audit, _trends(predictions, periods)),
        _groups(counts),
        _scores(checked, intervals=gold is None) if checked else None,
        _attention(predictions, counts, findings, with_texts),
        _texts(counts, findings) if with_texts else None,
    ]
    style = (resources.files("sortal") / "_apps" / "pages.css").read_text("utf-8")
    head = [
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("style", Html(style)),
    ]
    header = element(
        "header",
        element("p.eyebrow", "Sortal report"),
        element("h1", name),
        _note(" · ".join(facts)),
    )
    return page(f"{name}: Sortal report", head, element("main.document", header, sections))


def _section(title: str, *children: Child) -> Html:
    return element("section.card", element("h2", title), children)


def _note(text: str) -> Html:
    return element("p.muted", text)


def _trends(
    predictions: SortedFile, periods: tuple[str, list[str]] | None
) -> dict[str, list[tuple[str, float]]]:
    """Each label's share, period by period."""
    trends = defaultdict(list)
    for line in counting.count(predictions, None, periods) if periods else []:
        if periods and (period := line[periods[0]]) != counting.BLANK:
            trends[line["label"]].append((period, line["share"]))
    return {key: trends[key][-_MOST_PERIODS:] for key in predictions.keys if len(trends[key]) > 1}


def _bar(line: Row, most: float) -> Html:
    def percent(value: float) -> str:
        return f"{100 * value / most:.1f}%"

    parts = [element("span.fill", style=f"width:{percent(line['count'])}")]
    if line.get("high") is not None:
        place = f"left:{percent(line['low'])};width:{percent(line['high'] - line['low'])}"
        parts.append(element("span.range", style=place))
    return element("span.bar", parts)


def _trend(shares: Sequence[tuple[str, float]]) -> Html:
    most = max((share for _, share in shares), default=0) or 1
    columns = (
        element("span", style=f"height:{100 * share / most:.0f}%", title=f"{period}: {share:.1%}")
        for period, share in shares
    )
    ends = f"{shares[0][1]:.0%} → {shares[-1][1]:.0%}" if shares else ""
    return element("span.with-trend", element("span.trend", columns), ends)


def _estimate(line: Row, prefix: str = "") -> Child:
    value, low, high = (line.get(prefix + name) for name in ("estimate", "low", "high"))
    return (
        None if value is None else [f"{value:,} ", element("span.muted", f"({low:,} to {high:,})")]
    )


def _counts(
    counts: list[Row], audit: Checked | None, trends: dict[str, list[tuple[str, float]]]
) -> Html:
    most = max(max(line["count"], line.get("high") or 0) for line in counts) or 1
    columns: list[tuple[str, str, list[Child]]] = [
        ("Label", "l", [line["label"] for line in counts]),
        ("Rows", "r", [f"{line['count']:,}" for line in counts]),
        ("Share", "r", [f"{line['share']:.1%}" for line in counts]),
        ("", "l", [_bar(line, most) for line in counts]),
    ]
    note = "These are raw counts, which can be well off. An audit corrects them: see sortal sample."
    if audit:
        columns.append(("Estimate (95% interval)", "r", [_estimate(line) for line in counts]))
        note = (
            f"The estimates are corrected by an audit of {counted(len(audit.rows), 'random row')}."
        )
    if trends:
        first, *_, last = (period for period, _ in next(iter(trends.values())))
        cells: list[Child] = [_trend(trends.get(line["label"], [])) for line in counts]
        columns.append((f"Share, {first} to {last}", "l", cells))
    headings, align, values = zip(*columns, strict=True)
    return _section(
        "Counts", _note(note), table(headings, zip(*values, strict=True), "".join(align))
    )


def _groups(counts: list[Row]) -> Html | None:
    if not (lines := {line["group"]: line for line in counts if line.get("group")}):
        return None
    width = 4 if "estimate" in counts[0] else 3
    rows = [
        [name, f"{line['group_count']:,}", f"{line['group_share']:.1%}", _estimate(line, "group_")][
            :width
        ]
        for name, line in sorted(lines.items(), key=lambda item: -item[1]["group_count"])
    ]
    headings = ["Group", "Rows", "Share", "Estimate (95% interval)"]
    return _section("Groups", table(headings[:width], rows, "lrrr"[:width]))


def _scores(checked: Checked, *, intervals: bool) -> Html:
    figures, columns = (
        metrics.overall(checked, intervals=intervals),
        metrics.by_label(checked, intervals=intervals),
    )
    if groups := checked.by_group():
        figures["group accuracy"] = metrics.overall(groups, intervals=intervals)["accuracy"]
    tiles = (element("div", element("dt", name), element("dd", x)) for name, x in figures.items())
    rows = sorted(zip(*columns.values(), strict=True))
    return _section(
        "Scores against the true labels",
        element("dl.tiles", tiles),
        table([name[0].upper() + name[1:] for name in columns], rows, "l".ljust(len(columns), "r")),
        _matrix(checked),
    )


def _matrix(checked: Checked) -> Child:
    shown = np.argsort(-checked.gold.sum(axis=0), kind="stable")[:_MOST_IN_MATRIX]
    gold, predicted, names = checked.gold[:, shown], checked.predicted[:, shown], checked.keys
    # Off the diagonal, a row counts where one label was missed and the other wrongly given.
    cells = (gold & ~predicted).T.astype(int) @ (predicted & ~gold)
    cells += np.diag((gold & predicted).sum(axis=0))

    def cell(row: int, column: int) -> Html:
        shade = cells[row, column] / max(1, gold[:, row].sum())
        title = f"Truly {names[shown[row]]}, predicted as {names[shown[column]]}"
        kind = "span.heat" + ".wrong" * (row != column)
        return element(
            kind, f"{cells[row, column] or ''}", style=f"--shade:{min(shade, 1):.2f}", title=title
        )

    places = range(len(shown))
    rows = [
        [f"{at + 1}. {names[shown[at]]}", *(cell(at, other) for other in places)] for at in places
    ]
    note = "Each row is a true label, and each column the label that was predicted."
    note += f" These are the {len(shown)} commonest labels." * (len(shown) < len(names))
    grid = table(["", *(str(at + 1) for at in places)], rows, "l" + "r" * len(shown))
    return [element("h3", "Confusion matrix"), _note(note), element("div.matrix", grid)]


def _attention(
    predictions: SortedFile, counts: list[Row], findings: Findings, with_texts: bool
) -> Html:
    def parts() -> Iterator[Child]:
        yield element(
            "h3",
            "Labels that come together" if predictions.multi_label else "Labels that get confused",
        )
        if pairs := findings.pairs.most_common(_MOST_PAIRS):
            yield _note("Many texts fit both. Merge them, or add keywords that tell them apart.")
            rows = [(a, b, f"{number / findings.read:.1%}") for (a, b), number in pairs]
            yield table(["Label", "And", "Share of texts"], rows, "llr")
        else:
            yield _note("None.")
        yield element("h3", "Labels that match almost nothing")
        bar = _ALMOST_NOTHING / max(5, len(predictions.labels))
        rare = [x for x in counts[: len(predictions.labels)] if x["share"] < bar]
        chips = [element("li", f"{x['label']} ({counted(x['count'], 'row')})") for x in rare]
        yield element("ul.chips", chips) if rare else _note("None.")
        yield element("h3", "Groups of texts that no label fits")
        yield None if findings.missed else _note("None was found.")
        for number, (label, share) in enumerate(findings.missed, 1):
            yield element(
                "h4", f"{label.name if with_texts else f'Group {number}'}: {share:.0%} of the texts"
            )
            if with_texts:
                yield element("ul.chips", (element("li", word) for word in label.keywords))
                yield element("ul.quotes", (element("li", text) for text in label.examples))

    return _section(
        "Worth a look",
        _note(f"From {counted(findings.read, 'different text')}, drawn at random."),
        parts(),
    )


def _texts(counts: list[Row], findings: Findings) -> Html:
    def quotes(title: str, pairs: list[tuple[float, str]]) -> Html | None:
        items = [
            element(
                "li",
                text[:_LONGEST_TEXT],
                "…" * (len(text) > _LONGEST_TEXT),
                element("span.muted", f" {sure:.2f}"),
            )
            for sure, text in pairs
        ]
        return element("div", element("h4", title), element("ul.quotes", items)) if items else None

    blocks = (
        [
            element("h3", key),
            element(
                "div.halves",
                quotes("Typical", findings.typical[key]),
                quotes("Doubtful", findings.doubtful[key]),
            ),
        ]
        for key in (line["label"] for line in counts)
        if key in findings.typical
    )
    return _section("The texts", _note("Each is followed by its confidence."), blocks)
