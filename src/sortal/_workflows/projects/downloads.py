"""What the workbench hands back: each is a file's name and its bytes."""

import io
import shutil
import tempfile
from itertools import count
from pathlib import Path

from sortal._estimators.distilling import distilled
from sortal._estimators.fitting import fitting_sample
from sortal._io.tables import write_rows
from sortal._model.predictor import Batch
from sortal._model.store import save_model
from sortal._text.labels.writing import as_yaml
from sortal._workflows.projects.session import Session
from sortal._workflows.sorting import Added


def _stem(session: Session) -> str:
    return session.review.name.removesuffix(".gz").rsplit(".", 1)[0] or "texts"


def results(session: Session) -> tuple[str, bytes]:
    (predictor, found, _), table = session.sorted, session.table
    tried = (Added(predictor.model.rule, "new_" * times) for times in count())
    added = next(each for each in tried if set(each.names).isdisjoint(table.columns))
    cells = zip(*added.columns(Batch(found, [], {}, {})), strict=True)
    rows = (
        row | dict(zip(added.names, new, strict=True))
        for row, new in zip(table.rows(), cells, strict=True)
    )
    write_rows(file := io.BytesIO(), table.format, [*table.columns, *added.names], rows, table)
    return f"{_stem(session)}-sorted{table.format}", file.getvalue()


def labels(session: Session) -> tuple[str, bytes]:
    return f"{_stem(session)}-labels.yaml", as_yaml(session.labels).encode()


def model(session: Session) -> tuple[str, bytes]:
    taught = session.sorted.predictor.model
    _, texts = fitting_sample(session.cells, taught.labels, clean=True, seed=0)
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch:
        save_model(distilled(taught, texts, session.embedder), Path(scratch, "model.sortal"))
        archive = shutil.make_archive(f"{scratch}/model", "zip", scratch, "model.sortal")
        return f"{_stem(session)}-model.zip", Path(archive).read_bytes()
