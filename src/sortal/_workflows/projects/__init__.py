"""The workbench: a file, its labels and its corrections, kept in a folder between runs."""

import hashlib
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError
from sortal._model import Model
from sortal._text.labels.writing import as_entry
from sortal._workflows.projects.review import Review, current_folder, make_current, store_file
from sortal._workflows.projects.session import Session, first_column


class Workbench:
    def __init__(self, workspace: Path, options: dict[str, Any], model: Model | None) -> None:
        """A new file starts with the labels of `model`."""
        self._workspace, self._options, self._model = workspace, options, model
        self._session: Session | None = None

    @property
    def current(self) -> Session | None:
        if self._session is None and (folder := current_folder(self._workspace)):
            self._session = Session(Review.read(folder), self._options)
        return self._session

    @property
    def session(self) -> Session:
        if (session := self.current) is None:
            raise InputError("Open a file first.")
        return session

    def of(self, file: str) -> Session:
        if self.session.review.folder.name != file:
            raise InputError("Another file was opened, in another window. Reload this page.")
        return self.session

    def open(self, name: str, data: bytes) -> None:
        """A file that was open before comes back with its labels and corrections."""
        folder = self._workspace / hashlib.sha256(data).hexdigest()[:16]
        if not folder.exists():
            labels = [as_entry(label) for label in self._model.labels] if self._model else []
            several = bool(self._model and self._model.rule.multi_label)
            store_file(folder, name, data, first_column, labels=labels, several=several)
        self._session = Session(Review.read(folder), self._options)
        make_current(folder)

    def progress(self) -> dict[str, int]:
        return self._session.progress() if self._session else {}
