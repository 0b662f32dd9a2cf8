"""The local judge: its graph against transformers, its answers, and what it makes of labels."""

import json
import shutil

import numpy as np
import pytest
from conftest import run_python
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from sortal import InputError, Label
from sortal._engines.encoders.hub import JUDGE
from sortal._engines.teachers import (
    Query,
    Question,
    TeacherUnavailable,
    entailment,
    open_entailment,
    open_teacher,
)
from sortal._engines.teachers.claims import claims
from sortal._engines.teachers.deberta import PREMISE_TOKENS, Deberta
from sortal._engines.teachers.excerpts import LongText, WordSpace
from sortal._engines.teachers.judge import Judge
from sortal._text.bundled import background_texts
from sortal._text.labels import gather, keys

# Many of the questions have one.
pytestmark = pytest.mark.filterwarnings("ignore:.* is treated as the catch-all:sortal.Notice")

# Common words, since a judge's int8 scales are measured on English texts.
COMMON = "a the of and to in is was for on with at by it that from"
WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "nauseated", "face", *COMMON.split()]
RANDOM_WORDS = WordSpace(np.random.default_rng(0).normal(size=(2400, 16)))


def sentence(length, seed=0):
    return " ".join(np.random.default_rng(seed).choice(WORDS[6:], length))


PAIRS = [(sentence(length, length), sentence(3)) for length in (0, 1, 7, 40, PREMISE_TOKENS)]


@pytest.fixture(scope="module")
def tiny_judge(tmp_path_factory):
    """A random DeBERTa-v3's folder, and transformers' log odds for PAIRS."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("judge")
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=len(WORDS),
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=96,
        num_hidden_layers=3,
        num_attention_heads=4,
        max_position_embeddings=64,  # so that PAIRS reach past the last bucket of distances
        position_buckets=16,
        relative_attention=True,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        id2label={0: "contradiction", 1: "ENTAILMENT", 2: "neutral"},
    )
    model = transformers.DebertaV2ForSequenceClassification(config).eval()
    tokenizer = Tokenizer(models.WordLevel({x: at for at, x in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    with torch.no_grad():
        for values in model.parameters():  # biases start at 0, which would hide a missing one
            values += 0.2 * torch.randn_like(values)
        inputs = [torch.tensor([tokenizer.encode(*pair).ids]) for pair in PAIRS]
        logits = np.concatenate([model(ids).logits.numpy() for ids in inputs])
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder, logit(softmax(logits, axis=1)[:, 1])


def read(model, pairs):
    readings = {}
    for batch in model.batches(pairs):
        readings |= model.read(batch)
    return [readings[at] for at in range(len(pairs))]


@pytest.mark.parametrize(("bits", "tolerance"), [(32, 1e-4), (7, 0.08)])
@pytest.mark.slow
def test_the_graph_computes_what_transformers_does(tiny_judge, empty_cache, bits, tolerance):
    folder, expected = tiny_judge
    model = Deberta("tiny", folder, "1", bits)
    assert np.ptp(expected) > 0.4
    assert [x.log_odds for x in read(model, PAIRS)] == pytest.approx(expected, abs=tolerance)


@pytest.mark.slow
def test_a_pairs_result_depends_on_that_pair_alone():
    texts = ["It is late.", "It is broken.", "😡😡😡", "The box is blue.", "It came today. " * 60]
    pairs = [(text, f"This text is {x}.") for text in texts for x in ("urgent", "positive", "spam")]
    model = entailment.load_judge(JUDGE, *entailment.locate_judge(JUDGE))
    assert max(map(len, model.batches(pairs))) >= 6
    alone = [read(model, [pair])[0] for pair in pairs]
    assert np.array_equal([x.state for x in read(model, pairs)], [x.state for x in alone])
    together = open_entailment(cache=False, threads=3)(pairs[::-1])
    assert list(together[::-1]) == list(expit([x.log_odds for x in alone]))


@pytest.mark.slow
def test_what_matters_in_a_long_text_is_read_wherever_it_stands():
    filler = background_texts()[:60]
    complaint = "The waiter was rude, and the other employees ignored us."
    texts = [" ".join([*filler[:at], complaint, *filler[at:]]) for at in (0, 30, 60)]
    hypothesis = "One of the categories of this text is rude staff."
    pairs = [(text, hypothesis) for text in [*texts, " ".join(filler)]]
    *with_complaint, without = logit(open_entailment(cache=False)(pairs))
    assert min(with_complaint) > without + 3


@given(st.lists(st.integers(1, 80), min_size=1, max_size=30))
def test_an_excerpt_fits_keeps_its_order_and_starts_with_the_opening(lengths):
    ends = np.cumsum(lengths)
    sentences = [list(range(end - length, end)) for end, length in zip(ends, lengths, strict=True)]
    excerpt = LongText(sentences, RANDOM_WORDS).excerpt([500, 900], PREMISE_TOKENS)
    assert min(ends[-1], PREMISE_TOKENS - 32) <= len(excerpt) <= PREMISE_TOKENS
    assert excerpt == sorted(set(excerpt))
    assert excerpt[0] == 0


@pytest.mark.slow
def test_long_and_odd_texts_are_read(tiny_judge):
    judge, opening = open_entailment(str(tiny_judge[0]), cache=False), sentence(PREMISE_TOKENS)
    assert np.isfinite(judge([(opening + " a" * 500_000, "b"), ("! " * 900, "")])).all()
    assert judge([("a 🤢", "b")]) == judge([("a nauseated face", "b")])
    assert np.isfinite(judge([(opening, "b " * 1000), ("\ud800", "")])).all()


@pytest.mark.slow
def test_kept_pairs_serve_other_labels_with_no_model_loaded(tiny_judge, empty_cache, monkeypatch):
    def opened(labels):
        question = Question(gather(labels), multi_label=True)
        return open_teacher("local", question, model=tiny_judge[0])

    first = opened(["a b", "c d", "e f"])
    [(_, answer)] = first.answer([Query("g h secret", (2, 1))])
    assert (first.usage.calls, first.usage.tokens) == (1, answer.tokens)
    assert answer.tokens > 0
    monkeypatch.setattr(entailment, "_load", None)
    second = opened(["c d", "e f", "g"])
    assert not second.is_kept(Query("g h secret", (0, 2)))
    assert second.is_kept(Query("g h secret", (0, 1)))
    [(_, again)] = second.answer([Query("g h secret", (0, 1))])
    assert list(again.scores[:2]) == list(answer.scores[1:])
    assert (second.usage.calls, second.usage.reused) == (0, 1)
    assert b"secret" not in (empty_cache / "answers.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}, "not an entailment model"),
        ({"model_type": "bart"}, "built on DeBERTa-v3"),
        ({"conv_kernel_size": 3}, "built on DeBERTa-v3"),
    ],
)
@pytest.mark.slow
def test_a_model_that_cannot_judge_is_refused(tiny_judge, tmp_path, change, message):
    config = shutil.copytree(tiny_judge[0], tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        open_entailment(str(config.parent), cache=False)(PAIRS)


def test_a_judge_that_cannot_be_fetched_says_so_only_when_it_is_asked(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    teacher = open_teacher("local", Question(gather(["spam", "ham"])))
    assert not teacher.is_kept(Query("Win a prize"))
    with pytest.raises(TeacherUnavailable, match="Run once with a network"):
        list(teacher.answer([Query("Win a prize")]))


class Scripted:
    """An entailment model that gives each hypothesis the log odds of the first phrase in it."""

    name = "scripted"

    def __init__(self, odds):
        self.odds, self.asked = odds, []

    def log_odds(self, pairs):
        self.asked += pairs
        for pair in pairs:
            yield pair, next(odds for words, odds in self.odds.items() if words in pair[1]), 1


def scripted(labels, odds, candidates=(), **options):
    """Each label's score, and how many pairs that took."""
    question, model = Question(gather(labels), **options), Scripted(odds)
    [(_, answer)] = Judge(model, question).answer([Query("A text", candidates)])
    return dict(zip(keys(question.labels), answer.scores, strict=True)), len(model.asked)


def best(scores):
    return max((score, label) for label, score in scores.items() if not np.isnan(score))[1]


@pytest.mark.parametrize(("billing", "label"), [(0.5, "billing"), (-0.5, "other")])
def test_only_candidates_are_judged_and_the_catch_all_wins_if_none_is_entailed(billing, label):
    labels = ["billing", "delivery", "returns", "other"]
    scores, pairs = scripted(labels, {"billing": billing, "returns": -8}, (2, 0, 3))
    assert (best(scores), pairs) == (label, 2)
    assert np.isnan(scores["delivery"])
    assert np.nansum(list(scores.values())) == pytest.approx(1)


def test_each_tag_stands_alone():
    odds = {"food": 4, "staff": 3, "price": -4}
    scores, pairs = scripted([*odds, "other"], odds, multi_label=True)
    assert ([x for x, score in scores.items() if score > 0.5], pairs) == (["food", "staff"], 3)


def test_a_close_call_is_settled_with_a_second_wording():
    odds = {'"billing"': -6, '"delivery"': -1, "billing": 2, "delivery": 1, "returns": -5}
    scores, pairs = scripted(["billing", "delivery", "returns", "other"], odds)
    assert (best(scores), pairs) == ("delivery", 5)


@pytest.mark.parametrize(
    ("labels", "odds", "label"),
    [
        (["billing", "not billing"], {"billing": 3}, "billing"),
        (["billing", "not_billing", "other"], {"billing": -3}, "not_billing"),
        (["Complaint", "Not a complaint"], {"Complaint": -3}, "Not a complaint"),
        (["spam", "non-spam"], {"spam": -3}, "non-spam"),
        (["happy", "not happy", "neutral"], {"happy": -9, "neutral": 4}, "neutral"),
        (["Priority: high", "Priority: low"], {"urgent": 1}, "Priority: high"),
        (["high priority", "medium priority", "low priority"], {"urgent": 1}, "medium priority"),
        (["urgent", "high", "normal", "low"], {"urgent": 2}, "high"),
        (["urgent", "high", "normal", "low"], {"urgent": -6}, "low"),
    ],
)
def test_a_denial_or_a_level_of_urgency_costs_no_pair_of_its_own(labels, odds, label):
    scores, pairs = scripted(labels, odds)
    assert (best(scores), pairs) == (label, len(odds))


@pytest.mark.parametrize(
    ("label", "question", "words"),
    [
        ("card_not_working", None, "is card not working."),
        ("not received", None, "is not received."),
        (Label("A1", description="Late\nparcels."), None, "is A1 (Late parcels)."),
        (Label("access", keywords=["login", "password"]), None, "is access (login, password)."),
        (Label("price", group="food"), None, "is food: price."),
        (Label("other", group="food"), None, "is food."),
        (Label("high priority", description="A big client"), None, "priority (A big client)."),
        ("👍", None, "is 👍 (thumbs up sign)."),
        ("{x}", "Is it {y}?", "Is it {y}? The category of this text is {x}."),
        ("high", "How happy is the customer?", "customer? The category of this text is high."),
        ("high", "How soon does this need an answer?", "is urgent."),
    ],
)
def test_a_hypothesis_holds_what_is_known_of_its_label(label, question, words):
    assert claims(Question(gather([label]), question))[0].hypothesis.endswith(words)


URGENCY = {
    "My card was stolen.": 0,
    "Our whole site is down and customers cannot pay.": 0,
    "This is not urgent, next month is fine": 1,
    "Which currencies do you support?": 1,
}
FEELINGS = {"The box is blue.": 1, "It is okay, I suppose.": 1, "👎": 2, "😡": 2, "👍": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "truths"),
    [
        (["high priority", "low priority"], URGENCY),
        (["urgent", "not urgent"], URGENCY),
        (["billing", "not billing"], {"I was charged twice.": 0, "What a lovely photo.": 1}),
        (["billing", "other"], {"I was charged twice.": 0, "What a lovely photo.": 1}),
        (["positive", "neutral", "negative"], FEELINGS | {"❤️": 0, "🤮": 2, "🥰": 0}),
        (["👍", "👎"], {"I love it, works great.": 0, "It broke in a day.": 1, "Never again": 1}),
        (["😀", "😐", "😞"], {"I love it.": 0, "It is okay, I suppose.": 1, "It broke.": 2}),
    ],
)
def test_the_judge_answers_questions_that_need_judgement(labels, truths):
    question = Question(gather(labels))
    answers = sorted(open_teacher("local", question).answer([Query(text) for text in truths]))
    chosen = [question.labels[answer.scores.argmax()].name for _, answer in answers]
    assert chosen == [labels[truth] for truth in truths.values()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "tags", "absent"),
    [
        ("Our whole site is down and customers cannot pay.", ["urgent"], []),
        ("This is not urgent, next month is fine", [], ["urgent"]),
        (
            "Great sound, good price, long battery life and a nice screen.",
            ["battery", "price", "screen", "sound"],
            ["delivery"],
        ),
    ],
)
def test_the_judge_finds_each_tag_that_applies(text, tags, absent):
    question = Question(gather(tags + absent), multi_label=True)
    [(_, answer)] = open_teacher("local", question).answer([Query(text)])
    assert list(np.array(keys(question.labels))[answer.scores > 0.5]) == tags


@pytest.mark.slow
def test_the_judge_in_int8_agrees_with_transformers_and_needs_no_torch():
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    premises = ["Ok. But i finish at 6.", "Sales rose by 12% to EUR 3.1 mn.", *URGENCY]
    pairs = [(x, f"This text is {label}.") for x in premises for label in ("urgent", "positive")]
    code = f"""
import sys
from sortal._engines.teachers import open_entailment
print(open_entailment(cache=False)({pairs!r}).tolist())
assert "torch" not in sys.modules
"""
    run = run_python("-c", code)
    assert run.status == 0, run.err
    folder = open_entailment()._located[0]
    kind = transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        inputs = tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
        logits = model(**inputs).logits.numpy()
    errors = abs(logit(json.loads(run.out)) - (logits[:, 0] - logits[:, 1]))
    # Log odds run from -10 to 10, and plain dynamic int8 is out by about 3.
    assert errors.mean() < 0.3
    assert errors.max() < 1
