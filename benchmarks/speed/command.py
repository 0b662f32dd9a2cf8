"""The whole command beside its peers, in one run. Needs `train`, and an otherwise idle machine."""

import json
import sys

import numpy as np
from joblib import cpu_count
from tokenizers import Tokenizer

from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.processes import SORTAL, measure, scratch_folder, timed, write_texts
from benchmarks.results import publish
from sortal._engines.encoders.hub import locate
from sortal._engines.encoders.runtime import weight_bits
from sortal._estimators.fine_tuning import has_bf16
from sortal._io.defaults import ENCODER, MAX_TOKENS

ROWS, ENTAILMENT_ROWS, TURNS = 4000, 40, 4


def matrix_rate():
    """The best fp32 operations a second of a large matrix product, on every core."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    size = 1536
    matrix = np.random.default_rng(0).random((size, size), np.float32)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [size, size]) for name in "xy")
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph([node], "rate", [x], [y], [numpy_helper.from_array(matrix, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cpu_count()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return 2 * size**3 / min(timed(session.run, None, {"x": matrix}) for _ in range(30))


def arithmetic_limit(texts):
    """Texts a second, were the matrix products all the work, on a processor with VNNI."""
    folder, _ = locate(ENCODER)
    config = json.loads((folder / "config.json").read_text())
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokens = np.array([len(tokenizer.encode(f"query: {text}")) for text in texts])
    width, layers = config["hidden_size"], config["num_hidden_layers"]
    int8 = 2 * layers * width * (4 * width + 2 * config["intermediate_size"]) * tokens
    attention = 4 * layers * width * tokens**2  # this stays in fp32
    return matrix_rate() / (int8 / 4 + attention).mean()  # VNNI: four products for one of fp32


def main():
    parser = sets.parser(__doc__)
    parser.add_argument(
        "--back-ends",
        metavar="PYTHON",
        help="one with sentence-transformers[onnx,openvino], to time those too. Uninstall its"
        " openvino-telemetry first",
    )
    given = parser.parse_args()
    data = sets.load(given.data, "agnews", ROWS)
    names = [label["name"] for label in data.labels]
    with scratch_folder() as scratch:
        rows = write_texts(scratch / "rows.jsonl", data.texts)
        few = write_texts(scratch / "few.jsonl", data.texts[:ENTAILMENT_ROWS])
        out = scratch / "out.jsonl"
        ours = [*SORTAL, "classify", "--teacher=none", "--no-cache", "-o", out]
        ours += [f"--label={name}" for name in names]
        peer = [sys.executable, "-m", "benchmarks.speed.peers"]
        measure(*ours, few)  # a machine's first run also builds the graph
        rate = ROWS / measure(*ours, rows).seconds
        cosine = measure(*peer, "cosine", rows, out, *names)
        others = {}
        if has_bf16("cpu"):
            others["in bf16"] = measure(*peer, "cosine-bf16", rows, out, *names)
        for name in ("ONNX", "OpenVINO") if given.back_ends else ():
            command = [given.back_ends, *peer[1:], f"cosine-{name.lower()}"]
            others[f"on {name}"] = measure(*command, rows, out, *names)
        entailment = measure(*peer, "entailment", few, out, *names)
    peers = {
        "Sortal, the whole command": rate,
        "sentence-transformers, the whole command": ROWS / cosine.seconds,
        "sentence-transformers, once loaded": ROWS / float(cosine.output),
        **{f"the same {how}, once loaded": ROWS / float(x.output) for how, x in others.items()},
        "bart-large-mnli pipeline, once loaded": ENTAILMENT_ROWS / float(entailment.output),
    }
    table = [
        {
            "system": name,
            "texts a second": f"{theirs:.3g}",
            "Sortal's lead": f"{rate / theirs:.1f}x",
        }
        for name, theirs in peers.items()
    ]
    if weight_bits("int8") != 8:
        publish("speed_without_vnni", table)
        return
    publish("speed", table)
    baselines.vectors(data.texts[:1], cache=False)  # loads the engine, with its telemetry off
    # One reading of the limit, taken in a slow moment, would flatter the engine.
    turns = [
        (arithmetic_limit(data.texts), ROWS / timed(baselines.vectors, data.texts, cache=False))
        for _ in range(TURNS)
    ]
    limit, engine = np.max(turns, axis=0)
    shares = {"arithmetic limit": limit, "the engine alone": engine, "the whole command": rate}
    table = [
        {"": name, "texts a second": round(each), "share of the limit": f"{each / limit:.0%}"}
        for name, each in shares.items()
    ]
    publish("limit", table)


if __name__ == "__main__":
    main()
