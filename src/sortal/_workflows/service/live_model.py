"""A saved model that is opened again whenever it is saved again."""

import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sortal._estimators.loading import load_one
from sortal._io.messages import notify
from sortal._model.saved_format import fingerprint
from sortal._workflows.service.answers import Request, answer_with

_POLL_SECONDS = 0.2  # a look costs only a few calls of stat
_FINGERPRINT_BYTES = 8  # short enough to read in a log


class Version:
    """One model, ready to answer. A request keeps to the version that it started with."""

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self.estimator = load_one(path, **options)
        self.alone = self.estimator.with_referee(None)
        self.predictor = self.estimator.predictor()
        self.fingerprint = fingerprint(self.predictor.model)[:_FINGERPRINT_BYTES].hex()
        # A first answer finds any fault before a client does. It has the notices that all have.
        self.usual_notices = answer_with(self.predictor, Request(["This is a first text."])).notices
        self.spot_checks: Counter[bool] = Counter()  # by whether the teacher agreed


class LiveModel:
    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        """`options` are those of `sortal.load`."""
        self._path = path
        self._options = options
        self._stamp = _stamp_files(path)
        self.current = Version(path, options)
        self.swaps = 0
        self.refusals = 0
        watch = weakref.WeakMethod(self._refresh)
        threading.Thread(target=_repeat_while_alive, args=(watch,), daemon=True).start()

    def _refresh(self) -> None:
        stamp = _stamp_files(self._path)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            version = Version(self._path, self._options)
        except Exception as error:  # noqa: BLE001 - whatever is wrong with it, the old one stays
            time.sleep(_POLL_SECONDS)
            if _stamp_files(self._path) == stamp:  # or else it was still being copied
                self.refusals += 1
                notify(
                    f"Still serving {self.current.fingerprint}: the new model is refused. ", error
                )
            return
        if version.fingerprint != self.current.fingerprint:
            earlier = self.current
            self.current = version
            self.swaps += 1
            notify(f"Now serving {version.fingerprint}, in place of {earlier.fingerprint}.")


def _repeat_while_alive(method: weakref.WeakMethod[Callable[[], None]]) -> None:
    while True:
        time.sleep(_POLL_SECONDS)
        refresh = method()
        if refresh is None:
            return
        refresh()
        del refresh


def _stamp_files(path: Path) -> list[tuple[object, ...]]:
    """It changes when a folder or a zip file is written, replaced, or linked elsewhere."""
    stamps: list[tuple[object, ...]] = []
    with suppress(OSError):
        for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
            status = file.stat()
            stamps.append((file, status.st_ino, status.st_size, status.st_ctime_ns))
    return stamps
