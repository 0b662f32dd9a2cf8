"""The mean cosine between the engine's vectors and sentence-transformers'. Needs `train`."""

from unittest import mock

from sentence_transformers import SentenceTransformer

from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.results import publish
from sortal._engines.encoders import resolve
from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.runtime import weight_bits

ENCODERS = [
    "intfloat/e5-small-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual",
    "ibm-granite/granite-embedding-small-english-r2",
    "sentence-transformers/all-mpnet-base-v2",
]
ROWS = 20  # from each set


def main():
    folder = sets.data_folder(__doc__)
    names = ["agnews", "banking77", "20news", "yelp", "emotion", "gnad10_de"]
    texts = [text for name in names for text in sets.load(folder, name, ROWS).texts]
    texts = baselines.cleaned(texts)  # so that both read the same
    table = []
    for encoder in ENCODERS:
        spec = resolve(encoder, precision="fp32", prompt=None, max_tokens=None)
        model = SentenceTransformer(str(folder_of(spec)), device="cpu").float()
        model.max_seq_length = spec.max_tokens
        reference = model.encode(texts, prompt=spec.prompt, normalize_embeddings=True)
        row = {"encoder": spec.id}
        for title, bits in {"fp32": 32, "int8": 8, "int8, 7-bit weights": 7}.items():
            if bits == 8 and weight_bits("int8") == 7:
                continue  # they would overflow on this processor
            with mock.patch("sortal._engines.encoders.engine.weight_bits", return_value=bits):
                ours = baselines.vectors(texts, encoder, cache=False)
            row[title] = f"{(ours * reference).sum(axis=1).mean():.6f}"
        table.append(row)
    publish("fidelity", table)


if __name__ == "__main__":
    main()
