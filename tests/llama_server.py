"""A real llama.cpp server with a small model, on 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from conftest import ROOT, wait_until

from sortal._engines.encoders.weights import Weights

MODEL, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
KEY = "a-test-key"


def write_gguf(folder, path):
    """llama.cpp reads its own format alone, and the model is published as safetensors."""
    gguf = pytest.importorskip("gguf")
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if x in special else kinds.NORMAL for x in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])

    weights = Weights(folder / "model.safetensors")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name in weights.names:
        tensor = weights(name)
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates adjacent channels together
            halves = tensor.reshape(-1, 2, half_head, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        writer.add_tensor(
            names.get_name(name, [".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def run_llama(folder):
    """The server's URL."""
    from huggingface_hub import snapshot_download

    places = [str(venv / "llama" / "bin") for venv in (ROOT / ".venv", Path(sys.prefix))]
    program = shutil.which("llama-server", path=os.pathsep.join([*places, *os.get_exec_path()]))
    if not program:
        pytest.skip("there is no llama-server: run .ci/install-llama")
    files = snapshot_download(MODEL, revision=REVISION, allow_patterns=["*.json", "model.*"])
    model = folder / "model.gguf"
    write_gguf(Path(files), model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --ctx-size 4096 --parallel 1"
    command = [program, "--model", model, "--threads", "1", "--offline", *options.split()]
    with subprocess.Popen(command) as server:

        def is_ready():
            assert server.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            model.unlink()
