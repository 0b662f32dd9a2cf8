"""The time that `tag` takes on long texts, against `classify`'s."""

import sortal
from benchmarks import sets
from benchmarks.processes import timed
from benchmarks.results import publish
from sortal._model.passages import LONG

# About as many as `classify` reads. `tag` reads on to the end of a longer text.
READ_CHARACTERS = 1000


def row(kind, texts, models):
    classify, tag = (timed(model.predict, texts) for model in models)
    return {
        "texts": kind,
        "mean characters": sum(map(len, texts)) // len(texts),
        "classify, s": classify,
        "tag, s": tag,
        "ratio": f"{tag / classify:.2f}",
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=150)
    given = parser.parse_args()
    data = sets.load(given.data, "reuters21578")
    kinds = (sortal.Classifier, sortal.Tagger)
    models = [kind(data.labels, teacher="none").fit([]).set_params(cache=False) for kind in kinds]
    for model in models:
        model.predict(["Getting ready."])
    long = [text for text in data.texts if len(text) > LONG]
    whole = [text for text in long if len(text) <= READ_CHARACTERS]
    both = {"that both read whole": whole, "of any length": long}
    publish("long_texts", [row(kind, texts[: given.rows], models) for kind, texts in both.items()])


if __name__ == "__main__":
    main()
