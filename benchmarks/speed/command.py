"""Start-up, sorting and the engine, as ratios within one run. Needs `train` and an idle machine."""

import json
import sys

import numpy as np
from joblib import cpu_count
from tokenizers import Tokenizer

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.processes import SORTAL, measure, scratch_folder, timed, write_texts
from benchmarks.results import markdown, publish
from sortal._engines.encoders.hub import locate
from sortal._engines.encoders.runtime import weight_bits
from sortal._estimators.fine_tuning import has_bf16
from sortal._io.defaults import ENCODER, MAX_TOKENS

ROWS = 4000
TAUGHT_ROWS = 100
STARTS = 7  # of each short command, of which the median counts
TURNS = 3  # of the engine and its limit, of which the best counts
BARE_IMPORTS = (
    "import os; os.environ['ORT_DISABLE_TELEMETRY'] = '1'; import onnxruntime, tokenizers"
)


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


def time_start_up(data, model, scratch):
    """`predict` on one text, against the imports that no such program can do without."""
    taught = sortal.load(model).teach(data.texts[:TAUGHT_ROWS], data.gold[:TAUGHT_ROWS])
    taught.save(scratch / "taught")
    one = write_texts(scratch / "one.jsonl", data.texts[-1:])
    flags = [one, "--no-cache", "-o", scratch / "one.csv"]
    commands = {
        "importing onnxruntime and tokenizers": [sys.executable, "-c", BARE_IMPORTS],
        "`predict` on one text": [*SORTAL, "predict", model, *flags],
        "the same with a taught model": [*SORTAL, "predict", scratch / "taught", *flags],
    }
    turns = [[measure(*command).seconds for command in commands.values()] for _ in range(STARTS)]
    seconds = np.median(turns, axis=0)
    return [
        {"": name, "seconds": f"{each:.2f}", "ratio": each / seconds[0]}
        for name, each in zip(commands, seconds, strict=True)
    ]


def time_peers(data, scratch, back_ends):
    """Texts a second of sentence-transformers, once loaded, in each way that it can run here."""
    texts = data.texts[: len(data.texts) // 2]  # it is slow, and its rate is steady
    arguments = [write_texts(scratch / "half.jsonl", texts), scratch / "peer.jsonl", *data.names]
    ways = {"in fp32": (sys.executable, "cosine")}
    if has_bf16("cpu"):
        ways["in bf16"] = (sys.executable, "cosine-bf16")
    if back_ends:
        ways["on ONNX"] = (back_ends, "cosine-onnx")
        ways["on OpenVINO"] = (back_ends, "cosine-openvino")
    rates = {}
    for way, (python, peer) in ways.items():
        run = measure(python, "-m", "benchmarks.speed.peers", peer, *arguments)
        rates[f"sentence-transformers {way}"] = len(texts) / float(run.output)
    return rates


def time_sorting(data, model, scratch, back_ends):
    command = [*SORTAL, "classify", "--teacher=none", "--no-cache", "-o", scratch / "out.jsonl"]
    command += [f"--label={name}" for name in data.names]
    rows = write_texts(scratch / "rows.jsonl", data.texts)
    loaded = sortal.load(model, cache=False)
    loaded.predict(data.texts[:1])
    seconds = {
        "`classify`, the whole command": measure(*command, rows).seconds,
        "`predict` at `exact`": timed(loaded.predict, data.texts),
    }
    ours = {name: len(data.texts) / each for name, each in seconds.items()}
    peers = time_peers(data, scratch, back_ends)
    return [
        {
            "": name,
            "texts a second": round(rate),
            "times fp32": f"{rate / peers['sentence-transformers in fp32']:.2f}",
            "times its fastest": f"{rate / max(peers.values()):.2f}",
        }
        for name, rate in (ours | peers).items()
    ]


def time_engine(texts):
    # One reading of the limit, taken in a slow moment, would flatter the engine.
    turns = [
        (arithmetic_limit(texts), len(texts) / timed(baselines.vectors, texts, cache=False))
        for _ in range(TURNS)
    ]
    limit, engine = np.max(turns, axis=0)
    return [
        {"": name, "texts a second": round(rate), "share of the limit": f"{rate / limit:.0%}"}
        for name, rate in {"arithmetic limit": limit, "the engine": engine}.items()
    ]


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="another number is only printed")
    parser.add_argument(
        "--back-ends",
        metavar="PYTHON",
        help="one with sentence-transformers[onnx,openvino], to time those too. Uninstall its"
        " openvino-telemetry first",
    )
    given = parser.parse_args()
    data = sets.load(given.data, "agnews", given.rows)
    quarter = data.texts[: given.rows // 4]

    def show(name, table):
        if given.rows == ROWS:
            publish(name, table)
        else:
            print(markdown(table))

    with scratch_folder() as scratch:
        model = scratch / "model"
        data.estimator(teacher="none").fit(quarter).save(model)  # which also builds the graphs
        show("start_up", time_start_up(data, model, scratch))
        show("speed", time_sorting(data, model, scratch, given.back_ends))
    if weight_bits("int8") == 8:
        show("limit", time_engine(quarter))


if __name__ == "__main__":
    main()
