"""Reading a collection for a tagger, and fitting the default head on what was read."""

from collections.abc import Sequence

from sortal._engines.embedder import Embedder
from sortal._estimators.encoder_choice import second_encoder
from sortal._estimators.fitting import Fitting
from sortal._estimators.remarks import fit_remark_scorer, relate_to_remarks
from sortal._methods.evidence import Passages
from sortal._methods.tag_fit import TagView, fit_tag_head
from sortal._methods.tag_head import TagHead
from sortal._model.passages import Part, PassageReader, Unit, flatten
from sortal._text.labels import Label
from sortal._text.labels.phrasing import named, phrases

# Fitting reads texts until they have this many passages.
_MOST_PASSAGES = 60_000
# With many labels it stops sooner, at this many scores, to stay within a gigabyte.
_MOST_SCORES = 10_000_000
# A second encoder reads this many passages for each text that it may read.
_PASSAGES_A_TEXT = 2


def read_passages(fitting: Fitting, min_keywords: int, unit: Unit) -> tuple[Passages, list[str]]:
    """Those of as many texts as there is room for, and the words of each passage."""
    reader = PassageReader(fitting.labels, min_keywords, unit)
    room = min(_MOST_PASSAGES, _MOST_SCORES // len(fitting.labels))
    parts: list[list[Part]] = []
    for text in fitting.texts:
        parts.append(reader.split(text))
        room -= len(parts[-1])
        if room <= 0:
            break
    return reader.read(fitting.texts[: len(parts)], parts, fitting.embedder.hold), flatten(parts)


def fit_default_head(fitting: Fitting, min_keywords: int) -> TagHead:
    embedder, topics = fitting.embedder, named(fitting.labels)
    passages, words = read_passages(fitting, min_keywords, "clause")
    views = [_read_view(topics, words, embedder)]
    second_words = words[: _PASSAGES_A_TEXT * fitting.second_reads]
    second = second_encoder(embedder.spec) if second_words else None
    if second is not None:
        views.append(_read_view(topics, second_words, embedder.of(second)))
    remarks = fit_remark_scorer(embedder)
    return fit_tag_head(views, passages, remarks, relate_to_remarks(topics, embedder))


def _read_view(topics: Sequence[Label], passages: Sequence[str], embedder: Embedder) -> TagView:
    return TagView(
        labels=embedder.means([phrases(label) for label in topics]),
        decoys=embedder.decoys(),
        background=embedder.background(),
        passages=embedder.hold(passages).vectors,
    )
