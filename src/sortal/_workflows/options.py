"""From what a command was given to what the library takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec
from sortal._estimators.classifier import Classifier
from sortal._io.messages import Advice, InputError, Option
from sortal._text.labels import Label, gather


@dataclass(frozen=True)
class Machine:
    """How to run an encoder. None of it changes a result."""

    threads: int | None = None
    device: str = "cpu"
    cache: bool = True

    def open_embedder(self, spec: EncoderSpec) -> Embedder:
        return Embedder(spec, threads=self.threads, cache=self.cache, device=self.device)

    def choose_embedder(self, texts: Sequence[str]) -> Embedder:
        """That of the default encoder for these texts' language."""
        estimator = Classifier([], threads=self.threads, cache=self.cache, device=self.device)
        return estimator.open_embedder(texts)


def read_labels(names: Sequence[str] | None, file: Path | None) -> list[Label]:
    if names and file:
        raise InputError("Give ", Option("label"), " or ", Option("labels"), ", not both.")
    if not names and not file:
        raise InputError(
            "There are no labels.",
            Advice("Give ", Option("label"), " NAME for each, or ", Option("labels"), " FILE."),
        )
    return gather(file or names or [])


def open_embedder(options: dict[str, Any], spec: EncoderSpec | None = None) -> Embedder:
    """`options` are an estimator's keywords for the encoder and the machine. A `spec` wins."""
    estimator = Classifier([], **options)
    return (estimator.set_params(encoder=spec) if spec else estimator).open_embedder()
