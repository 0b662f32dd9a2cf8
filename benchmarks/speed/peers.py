"""What people run today, as whole commands: python -m benchmarks.speed.peers PEER IN OUT LABEL...

It prints the seconds that the work took once the model was loaded.
"""

import functools
import json
import os
import sys
import tempfile
import time
from pathlib import Path

ENCODER = "intfloat/e5-small-v2"


def cosine(labels, dtype="float32", **options):
    from sentence_transformers import SentenceTransformer

    options = options or {"model_kwargs": {"dtype": dtype}}
    model = SentenceTransformer(ENCODER, device="cpu", **options)
    model.max_seq_length = 256

    def run(texts):
        ours, theirs = (model.encode(each, prompt="query: ") for each in (texts, labels))
        return [labels[best] for best in model.similarity(ours, theirs).argmax(dim=1)]

    return run


def entailment(labels, dtype="float32", **options):
    from transformers import pipeline

    model = pipeline(
        "zero-shot-classification", model="facebook/bart-large-mnli", device="cpu", dtype=dtype
    )
    return lambda texts: [answer["labels"][0] for answer in model(texts, labels, **options)]


def setfit(labels):
    """The recipe of SetFit's zero-shot tutorial, on Sortal's encoder."""
    from setfit import SetFitModel, Trainer, TrainingArguments, get_templated_dataset

    model = SetFitModel.from_pretrained(ENCODER, device="cpu")
    model.model_body.max_seq_length = 256
    examples = get_templated_dataset(candidate_labels=labels, sample_size=8)
    with tempfile.TemporaryDirectory() as scratch:
        settings = TrainingArguments(
            scratch, batch_size=32, num_epochs=1, save_strategy="no", report_to="none"
        )
        Trainer(model=model, args=settings, train_dataset=examples).train()
    return lambda texts: [labels[int(best)] for best in model.predict(texts)]


PEERS = {
    "cosine": cosine,
    "cosine-bf16": functools.partial(cosine, dtype="bfloat16"),
    "cosine-onnx": functools.partial(cosine, backend="onnx"),
    "cosine-openvino": functools.partial(cosine, backend="openvino"),
    "entailment": entailment,
}


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    peer, source, output, *labels = sys.argv[1:]
    run = PEERS[peer](labels)
    texts = [json.loads(line)["text"] for line in Path(source).read_text().splitlines()]
    start = time.perf_counter()
    predicted = run(texts)
    print(time.perf_counter() - start)
    Path(output).write_text("".join(json.dumps({"predicted": name}) + "\n" for name in predicted))


if __name__ == "__main__":
    main()
