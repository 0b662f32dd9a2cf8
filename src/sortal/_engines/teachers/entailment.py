"""How likely a premise is to entail a hypothesis. Each pair is worked out once, and kept."""

import functools
import struct
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sortal._engines.cache import key_digest
from sortal._engines.encoders.batches import Batch
from sortal._engines.encoders.hub import JUDGE, PINNED, Role, locate
from sortal._engines.encoders.runtime import weight_bits
from sortal._engines.teachers.deberta import VERSION, Deberta, Pair
from sortal._engines.teachers.kept import Kept
from sortal._engines.teachers.parallel import as_finished
from sortal._engines.teachers.protocol import Scores, TeacherUnavailable
from sortal._io.messages import Advice, InputError, Option
from sortal._methods.logistic import expit

_REVISION = PINNED[JUDGE]
_A_JUDGE = Role("judge", Option("teacher_model"), f"a name such as {JUDGE}")
_NUMBER = struct.Struct("<f")

_load = functools.lru_cache(maxsize=1)(Deberta)  # shared by the whole process
_loading = threading.Lock()


def locate_judge(name: str, revision: str | None = None) -> tuple[Path, str]:
    """Its folder and revision. It is fetched if it is not here."""
    try:
        return locate(name, revision or (_REVISION if name == JUDGE else None), _A_JUDGE)
    except InputError as error:
        # A judge that the user named wrongly is theirs to mend, and no run goes on without it.
        if name != JUDGE:
            raise
        raise TeacherUnavailable(
            f"The local judge, {JUDGE} (370 MB), is not on this machine, and could not be "
            "downloaded from huggingface.co. Run once with a network.",
            Advice("Or copy its folder here, and give that as ", _A_JUDGE.option, "."),
        ) from error


def load_judge(name: str, folder: Path, revision: str) -> Deberta:
    with _loading:
        return _load(name, folder, revision, weight_bits("int8"))


class Entailment:
    """The model is fetched and loaded only when a pair is not kept."""

    def __init__(self, model: str | None = None, *, cache: bool = True, threads: int = 1) -> None:
        self.name = model or JUDGE
        self._threads = threads
        self._bits = weight_bits("int8")
        self._kept = Kept(on_disk=cache)

    def __call__(self, pairs: Sequence[Pair]) -> Scores:
        """Each pair's probability of entailment."""
        log_odds = {pair: value for pair, value, _ in self.log_odds(pairs)}
        return np.asarray(expit(np.array([log_odds[pair] for pair in pairs], np.float64)))

    def kept(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """The log odds of those that have been worked out before."""
        keys = {self._key(pair): pair for pair in pairs}
        rows = self._kept.read(list(keys))
        return {keys[key]: _NUMBER.unpack(row)[0] for key, row in rows.items()}

    def log_odds(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, float, int]]:
        """Each distinct pair as it is ready, with its log odds and the tokens that it cost."""
        kept = self.kept(pairs)
        yield from ((pair, value, 0) for pair, value in kept.items())
        missing = [pair for pair in dict.fromkeys(pairs) if pair not in kept]
        if not missing:
            return
        model = load_judge(self.name, *self._located)

        def work_out(batch: Batch) -> list[tuple[Pair, float, int]]:
            found = [(missing[at], x.log_odds, x.tokens) for at, x in model.read(batch).items()]
            self._kept.write({self._key(pair): _NUMBER.pack(value) for pair, value, _ in found})
            return found

        for found in as_finished(work_out, model.batches(missing), lambda: self._threads):
            yield from found

    @functools.cached_property
    def _located(self) -> tuple[Path, str]:
        return locate_judge(self.name)

    def _key(self, pair: Pair) -> bytes:
        revision = _REVISION if self.name == JUDGE else self._located[1]
        return key_digest(("entailment", VERSION, revision, self._bits, *map(str, pair)))
