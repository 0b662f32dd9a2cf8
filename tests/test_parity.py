"""Each kind of encoder against its own library, mostly on tiny models with random weights."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import TICKETS, TOPICS, read_csv
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import sortal
from sortal._engines.encoders import open_encoder, resolve
from sortal._engines.encoders.hub import folder_of
from sortal._engines.encoders.lexicon import Lexicon
from sortal._engines.encoders.torch_engine import TorchEncoder
from sortal._methods.head import unit

# Random weights sort nothing well, as the verdict says.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice"),
]

MESSAGES = [row["message"] for row in read_csv(TICKETS)]
# The long one passes the limit, and so MPNet's farthest bucket and ModernBERT's window.
TEXTS = [*MESSAGES[:4], "parcel", "An unheard-of xyzzy", " ".join(MESSAGES)]
WIDTH = 32
SIZES = {"hidden_size": WIDTH, "num_attention_heads": 4, "num_hidden_layers": 3}


@pytest.fixture(scope="module")
def library():
    return pytest.importorskip("sentence_transformers", reason="needs the train extra")


def word_tokenizer():
    words = sorted({word for text in MESSAGES for word in text.lower().split() if word.isalpha()})
    vocabulary = {word: at for at, word in enumerate(["[CLS]", "[PAD]", "[SEP]", "[UNK]", *words])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return tokenizer


def save_random(folder, kind, maker="AutoModel", dtype="float32", **settings):
    import torch
    import transformers

    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=word_tokenizer(), pad_token="[PAD]", unk_token="[UNK]"
    )
    tokenizer.save_pretrained(folder)
    settings = SIZES | {"intermediate_size": 48, "max_position_embeddings": 514} | settings
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), pad_token_id=1, **settings
    )
    torch.manual_seed(0)
    model = getattr(transformers, maker).from_config(config)
    for tensor in model.parameters():  # biases start at zero, which would hide a missing one
        tensor.data += 0.2 * torch.randn_like(tensor)
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    return folder


def spec_of(folder, precision="fp32"):
    return resolve(folder, precision=precision, prompt=None, max_tokens=None)


def ours(spec, texts=TEXTS, cache=False):
    return open_encoder(spec, threads=1, cache=cache).encode(texts)


def theirs(library, folder, **options):
    model = library.SentenceTransformer(str(folder), device="cpu").float()
    model.max_seq_length = 256
    return model.encode(TEXTS, normalize_embeddings=True, **options)


def with_modules(library, folder, pooling="mean", dense=False, **options):
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling

    body = library.SentenceTransformer(str(save_random(folder / "body", "bert")), device="cpu")[0]
    modules = [body, Pooling(WIDTH, pooling_mode=pooling), *[Dense(WIDTH, 16)] * dense]
    return library.SentenceTransformer(modules=modules, device="cpu", **options)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bert", {"maker": "AutoModelForMaskedLM", "dtype": "bfloat16"}),
        ("roberta", {}),
        ("xlm-roberta", {"dtype": "float16"}),
        ("mpnet", {}),
        ("distilbert", {"hidden_dim": 48, "maker": "AutoModelForMaskedLM"}),
        ("modernbert", {"local_attention": 8, "global_attn_every_n_layers": 2}),
        ("modernbert", {"norm_bias": True, "mlp_bias": True, "attention_bias": True}),
    ],
)
def test_a_transformer_runs_with_no_torch(library, tmp_path, monkeypatch, kind, settings):
    expected = theirs(library, save_random(tmp_path, kind, **settings))
    for module in ("torch", "transformers", "sentence_transformers"):
        monkeypatch.setitem(sys.modules, module, None)
    found = ours(spec_of(tmp_path))
    np.testing.assert_allclose(found.vectors, expected, atol=2e-5)
    assert found.truncated.tolist() == [False] * 6 + [True]
    assert (ours(spec_of(tmp_path, "int8")).vectors * expected).sum(axis=1).min() > 0.99
    assert Lexicon(spec_of(tmp_path)).embeddings().shape[1] == WIDTH


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_the_middle_layers_are_those_that_a_gpu_would_give(library, tmp_path, kind):
    spec = spec_of(save_random(tmp_path, kind))
    on_torch = TorchEncoder(spec, 1, "cpu", ()).encode(TEXTS)
    assert on_torch.middle.shape == (len(TEXTS), 2 * WIDTH)
    for cache in (False, True, True):
        np.testing.assert_allclose(ours(spec, cache=cache).middle, on_torch.middle, atol=1e-3)
        np.testing.assert_allclose(ours(spec, cache=cache).vectors, on_torch.vectors, atol=2e-5)


@pytest.mark.parametrize(
    "name",
    ["sentence-transformers/all-mpnet-base-v2", "ibm-granite/granite-embedding-small-english-r2"],
)
def test_real_weights_survive_int8(library, name):
    """They have outliers that random ones lack. With all of MPNet in int8, it is 0.92."""
    spec = spec_of(name, "int8")
    expected = theirs(library, folder_of(spec))
    assert (ours(spec).vectors * expected).sum(axis=1).mean() > 0.98


def test_modernbert_as_transformers_4_wrote_it(library, tmp_path):
    path = save_random(tmp_path, "modernbert", local_attention=8) / "config.json"
    config = json.loads(path.read_text())
    del config["rope_parameters"], config["layer_types"]
    earlier = {
        "global_rope_theta": 500.0,
        "local_rope_theta": 50.0,
        "global_attn_every_n_layers": 2,
    }
    path.write_text(json.dumps(config | earlier))
    np.testing.assert_allclose(
        ours(spec_of(tmp_path)).vectors, theirs(library, tmp_path), atol=2e-5
    )


@pytest.mark.parametrize(
    ("pooling", "dense", "width", "expected"),
    [
        ("cls", False, None, "cls"),
        ("max", False, 8, "max:8"),
        ("mean", True, 8, "model"),
    ],
)
def test_pooling_prompt_and_width(library, tmp_path, pooling, dense, width, expected):
    prompts = {"query": "where ", "Classification": "order "}
    options = {"prompts": prompts, "default_prompt_name": "query", "truncate_dim": width}
    with_modules(library, tmp_path, pooling, dense, **options).save(str(tmp_path / "m"))
    spec = spec_of(tmp_path / "m")
    assert spec.pooling == expected
    reference = theirs(library, tmp_path / "m", prompt_name="Classification")
    np.testing.assert_allclose(ours(spec).vectors, reference, atol=2e-5)


def test_a_model_that_was_saved_to_run_on_torch_still_does(library, tmp_path):
    """Sortal 0.1 ran MPNet there, and wrote its pooling as "model"."""
    spec = replace(spec_of(save_random(tmp_path, "mpnet")), pooling="model")
    assert type(open_encoder(spec, threads=1, cache=False)).__name__ == "TorchEncoder"
    np.testing.assert_allclose(ours(spec).vectors, theirs(library, tmp_path), atol=1e-6)


def test_a_decoder_runs_on_torch_and_gives_the_student_its_table(library, tmp_path):
    settings = {"num_key_value_heads": 2, "head_dim": 8, "dtype": "bfloat16"}
    spec = spec_of(save_random(tmp_path, "qwen3", **settings))
    assert (spec.pooling, Lexicon(spec).embeddings().shape[1]) == ("model", WIDTH)
    np.testing.assert_allclose(ours(spec).vectors, theirs(library, tmp_path), atol=2e-5)


def test_a_retrained_dense_layer_gives_fresh_vectors(library, tmp_path):
    model, folder = with_modules(library, tmp_path, dense=True), tmp_path / "m"
    model.save(str(folder))
    before = ours(spec_of(folder), cache=True).vectors
    model[2].linear.weight.data *= -1
    model[2].save(str(folder / "2_Dense"))
    after = ours(spec_of(folder), cache=True).vectors
    np.testing.assert_allclose(after, theirs(library, folder), atol=2e-5)
    assert (before * after).sum(axis=1).max() < 0.5


@pytest.mark.filterwarnings("ignore:The text was cut:sortal.Notice")
def test_a_model_carries_a_dense_layer_unless_it_is_a_pickle(library, tmp_path):
    model, folder = with_modules(library, tmp_path, dense=True), tmp_path / "encoder"
    model.save(str(folder))
    fitted = sortal.Classifier(TOPICS, encoder=folder, method="similarity", cache=False).fit([])
    expected = fitted.predict_proba(TEXTS)
    fitted.save(tmp_path / "m", with_encoder=True)
    (folder / "2_Dense/model.safetensors").unlink()
    model[2].save(str(folder / "2_Dense"), safe_serialization=False)
    assert (sortal.load(tmp_path / "m", cache=False).predict_proba(TEXTS) == expected).all()
    with pytest.raises(sortal.InputError, match="cannot carry"):
        fitted.set_params(encoder=folder).fit([]).save(tmp_path / "n", with_encoder=True)


@pytest.mark.parametrize("variant", ["plain", "int8", "shared rows"])
def test_model2vec(tmp_path, variant):
    model2vec = pytest.importorskip("model2vec")
    tokenizer, random = word_tokenizer(), np.random.default_rng(0)
    size, options = tokenizer.get_vocab_size(), {}
    table = random.standard_normal((size, WIDTH), np.float32)
    if variant == "int8":
        table = (20 * table).astype(np.int8)
    if variant == "shared rows":
        options = {"token_mapping": random.integers(20, size=size), "weights": random.random(size)}
        table = table[:20]
    model = model2vec.StaticModel(table, tokenizer, normalize=True, **options)
    model.save_pretrained(tmp_path)
    texts = [*TEXTS[:-1], "xyzzy"]
    np.testing.assert_allclose(
        ours(spec_of(tmp_path), texts).vectors, model.encode(texts), atol=1e-5
    )


@pytest.mark.parametrize("dense", [False, True])
def test_sentence_transformers_static_embedding(library, tmp_path, dense):
    from sentence_transformers.sentence_transformer.modules import Dense, StaticEmbedding

    modules = [StaticEmbedding(word_tokenizer(), embedding_dim=WIDTH), *[Dense(WIDTH, 16)] * dense]
    model = library.SentenceTransformer(modules=modules, device="cpu")
    model.save(str(tmp_path))
    found = ours(spec := spec_of(tmp_path))
    assert (spec.pooling, found.truncated[-1]) == ("model" if dense else "static", True)
    np.testing.assert_allclose(found.vectors[:-1], unit(model.encode(TEXTS[:-1])), atol=1e-5)
