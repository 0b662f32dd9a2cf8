"""What a terminal shows after a run."""

import sys
from collections.abc import Sequence

from sortal._apps.command.terminal import show_table
from sortal._io.tables import Row
from sortal._io.tables.columns import text_of
from sortal._model import Model
from sortal._text.words import suggested_keywords
from sortal._workflows.sorting import Digest, Job

PREVIEW_ROWS = 10
_FEW_LABELS = 20  # past this, the summary gives one typical text a label and not two
_KEYWORDS = 5


def agreement(model: Model) -> str:
    if model.student is None or model.student.agreement is None:
        return ""
    share = model.student.agreement
    return f"On your texts, --speed fastest agrees with the encoder {share:.0%} of the time."


def preview(job: Job, rows: Sequence[Row]) -> None:
    def shown(value: object) -> str:
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        return f"{value:.2f}" if isinstance(value, float) else str(value or "")

    prefix = job.added.prefix
    last = "reason_sentence" if job.added.explain else "text"
    cells = [
        (
            shown(row[f"{prefix}predicted"]),
            shown(row[f"{prefix}confidence"]),
            shown(row[prefix + last]) if job.added.explain else text_of(row, job.columns),
        )
        for row in rows
    ]
    show_table(sys.stdout, ["predicted", "confidence", last], cells, "lrt")
    if job.size > len(rows):
        print(f"... and {job.size - len(rows):,} more. Give -o FILE to keep them all.")


def show(digest: Digest, model: Model) -> None:
    shown, rows = 2 if len(model.keys) <= _FEW_LABELS else 1, []
    ranked = sorted(model.keys, key=lambda key: -digest.sizes[key])
    for key, size in [*((key, digest.sizes[key]) for key in ranked), ("", digest.unlabelled)]:
        if key or size:
            typical = [text for _, text in digest.typical.get(key, [])][:shown] or [""]
            rows.append((key or "(no label)", f"{size:,}", f"{size / digest.rows:.0%}", typical[0]))
            rows += [("", "", "", text) for text in typical[1:]]
    _spaced(["label", "rows", "share", "most typical texts"], rows, "lrrt")
    if digest.tagged:
        found = suggested_keywords(digest.tagged, model.labels, _KEYWORDS)
        if keywords := [(key, ", ".join(found[key])) for key in ranked if found[key]]:
            _spaced(["label", "keywords that you could add"], keywords, "lt")
    print(file=sys.stderr)


def _spaced(headings: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> None:
    print(file=sys.stderr)
    show_table(sys.stderr, headings, rows, align)
