"""What people run today, as whole commands: python -m benchmarks.peers PEER IN OUT LABEL...

It prints the seconds that the work took once the model was loaded.
"""

import json
import sys
import time
from pathlib import Path


def cosine(labels):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("intfloat/e5-small-v2", device="cpu", local_files_only=True)
    model.max_seq_length = 256

    def run(texts):
        ours, theirs = (model.encode(each, prompt="query: ") for each in (texts, labels))
        return [labels[best] for best in model.similarity(ours, theirs).argmax(dim=1)]

    return run


def entailment(labels):
    from transformers import pipeline

    model = pipeline("zero-shot-classification", model="facebook/bart-large-mnli", device="cpu")
    return lambda texts: [answer["labels"][0] for answer in model(texts, labels)]


def main():
    peer, source, output, *labels = sys.argv[1:]
    run = {"cosine": cosine, "entailment": entailment}[peer](labels)
    texts = [json.loads(line)["text"] for line in Path(source).read_text().splitlines()]
    start = time.perf_counter()
    predicted = run(texts)
    print(time.perf_counter() - start)
    Path(output).write_text("".join(json.dumps({"predicted": name}) + "\n" for name in predicted))


if __name__ == "__main__":
    main()
