"""What people run today, as whole commands: python -m benchmarks.speed.peers PEER IN OUT LABEL...

It prints the seconds that the work took once the model was loaded.
"""

import functools
import json
import os
import sys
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


PEERS = {
    "cosine": cosine,
    "cosine-bf16": functools.partial(cosine, dtype="bfloat16"),
    "cosine-onnx": functools.partial(cosine, backend="onnx"),
    "cosine-openvino": functools.partial(cosine, backend="openvino"),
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
