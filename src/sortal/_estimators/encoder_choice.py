"""The encoders that Sortal chooses itself: the first where the user names none, and the second."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sortal._engines.corpus.index import read_manifest
from sortal._engines.encoders import EncoderSpec, resolve
from sortal._engines.encoders.hub import MINILM, MULTILINGUAL
from sortal._io.defaults import ENCODER, MAX_TOKENS
from sortal._io.messages import Advice, InputError, Option, notify
from sortal._text.language import needs_multilingual


class Unnamed(str):
    """The default encoder's name, as it stands where the user gave none."""

    __slots__ = ()


UNNAMED = Unnamed(ENCODER)


def default_encoder(
    resolved: Callable[[str], EncoderSpec], sample: Sequence[str], corpus: Path | None = None
) -> EncoderSpec:
    """A corpus's own encoder, or else one for the language of a random sample of the texts."""
    if corpus is not None:
        built = read_manifest(corpus).get("encoder")
        name = built.get("id") if isinstance(built, dict) else None
        return resolved(name if isinstance(name, str) else ENCODER)
    if needs_multilingual(sample):
        try:
            spec = resolved(MULTILINGUAL)
        except InputError:
            notify(
                "Many of the texts are not in English, but the multilingual encoder could not be "
                "fetched, so the English one is used. Run once with a network."
            )
        else:
            notify(
                "Many of the texts are not in English, so the multilingual encoder is used.",
                Advice("Give ", Option("encoder"), " to choose another."),
            )
            return spec
    return resolved(ENCODER)


def second_encoder(first: EncoderSpec) -> EncoderSpec | None:
    """One that was trained otherwise than the default, and so makes other mistakes."""
    if first.id != ENCODER:
        return None
    tokens = min(first.max_tokens, MAX_TOKENS)
    try:
        return resolve(MINILM, precision=first.precision, prompt=None, max_tokens=tokens)
    except InputError:
        notify(
            f"The second encoder, {MINILM}, could not be fetched, so it is left out. That costs a "
            "point or so of accuracy. Run once with a network to have it."
        )
        return None
