"""`tag` and the Tagger. The reviews are model-written."""

import itertools
import pickle

import numpy as np
import pytest
from conftest import LABELS, TICKETS, TOPICS, read_csv, share_right
from notices import CATCH_ALL, DOUBT, UNLABELLED, allows
from sklearn.base import clone

import sortal
from sortal._text.labels.wordnet import WordNet
from sortal._text.words import Mentions

ALONE = {"teacher": "none"}
PARTS = ["battery", "screen"]
REVIEWS = {
    "The battery is flat by lunchtime.": ["battery"],
    "The screen is bright and sharp.": ["screen"],
    "The screen flickers. Also, the battery drains overnight.": ["battery", "screen"],
    "My aunt grows tomatoes in her garden.": [],
}
FILLER = "We walked along the river and had lunch at an inn. The weather stayed fine all day. "


@pytest.fixture(scope="module")
def tagger():
    return sortal.Tagger(PARTS, **ALONE).fit([*REVIEWS])


@pytest.fixture
def wordnet():
    try:
        return WordNet.installed()
    except sortal.InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    "encoder",
    [
        "intfloat/e5-small-v2",
        pytest.param("sentence-transformers/all-MiniLM-L6-v2", marks=pytest.mark.slow),
    ],
)
def test_none_one_or_several(encoder):
    assert [*map(sorted, sortal.tag([*REVIEWS], PARTS, encoder=encoder, **ALONE))] == [
        *REVIEWS.values()
    ]


@pytest.mark.parametrize("text", REVIEWS)
@allows(DOUBT)
def test_a_single_text_and_a_single_label(text):
    assert sortal.tag([text], ["battery"], **ALONE) == [
        [x for x in REVIEWS[text] if x == "battery"]
    ]


@allows(DOUBT)
def test_a_topic_that_never_occurs_and_one_that_always_does(tickets):
    texts, truth = tickets
    assert not any(
        "volcanoes" in tags for tags in sortal.tag(texts, [*TOPICS, "volcanoes"], **ALONE)
    )
    bills = [text for text, topic in zip(texts, truth, strict=True) if topic == "billing"]
    assert share_right(sortal.tag(bills, ["billing"], **ALONE), [["billing"]] * len(bills)) > 0.7


@allows(CATCH_ALL, UNLABELLED)
def test_other_comes_alone_and_exactly_when_nothing_else_does():
    found = sortal.tag([*REVIEWS, ""], [*PARTS, "other"], **ALONE)
    assert [x and sorted(x) for x in found] == [*(x or ["other"] for x in REVIEWS.values()), None]


def test_a_topic_in_the_last_paragraph_is_found_and_explained(tagger):
    text = FILLER * 100 + "\n\nAt the end, the battery of my phone would not hold a charge."
    ((reason,),) = tagger.explain([text])
    assert (reason["label"], reason["keywords"]) == ("battery", ["battery"])
    assert reason["sentence"].startswith("At the end")


def test_a_text_past_the_sentence_limit_gets_a_notice(tagger):
    with pytest.warns(sortal.Notice, match="cut in 1 row: only the first 1,000 sentences"):
        tagger.predict(["It rained. " * 100_000])


@pytest.mark.slow
def test_min_confidence_trades_precision_for_recall_with_no_encoding(tickets, encoded):
    model = sortal.Tagger(TOPICS, **ALONE).fit(tickets[0])
    encoded.clear()
    counts = [
        sum(map(len, model.set_params(min_confidence=x).predict(tickets[0])))
        for x in (0.1, 0.5, 0.9)
    ]
    assert counts[0] > counts[1] > counts[2]
    assert not encoded


def test_a_result_depends_on_its_text_alone(tagger, tmp_path):
    tagger.save(tmp_path / "m")
    expected = tagger.predict_proba([*REVIEWS])
    copies = [sortal.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))]
    copies.append(clone(tagger).set_params(labels=PARTS[::-1]).fit([*REVIEWS][::-1]))
    for copy in copies:
        np.testing.assert_allclose([copy.predict_proba([x])[0] for x in REVIEWS], expected, 1e-6)


@pytest.mark.parametrize("topic", ["name", "keywords", "definitions", "mentions"])
@pytest.mark.parametrize("text", ["entire", "average", "sentences"])
@allows(DOUBT)
def test_the_twelve_pairs(text, topic, request):
    if topic == "definitions":
        request.getfixturevalue("wordnet")
    labels = [
        sortal.Label("battery", keywords=["charger"]),
        sortal.Label("screen", keywords=["display"]),
    ]
    model = sortal.Tagger(labels, text_embedding=text, topic_embedding=topic, threshold=0.8)
    scores = model.fit([*REVIEWS]).predict_proba([*REVIEWS])
    assert scores[0, 0] > scores[3, 0]
    assert scores[1, 1] > scores[3, 1]
    assert [*map(len, model.predict([*REVIEWS]))] == (scores >= 0.8).sum(axis=1).tolist()


def test_the_three_text_embeddings_are_the_papers(tagger):
    parts = ["The screen flickers.", "Also, the battery drains overnight."]
    embedder = tagger._embedder(tagger._model.encoder)
    whole, first, second, topic = embedder.hold([" ".join(parts), *parts, "battery"]).vectors
    mean = (first + second) / np.linalg.norm(first + second)
    expected = {"entire": whole, "average": mean, "sentences": second}
    for way, vector in expected.items():
        model = sortal.Tagger(["battery"], text_embedding=way).fit([])
        assert model.predict_proba([" ".join(parts)])[0, 0] == pytest.approx(vector @ topic, 1e-5)


def test_a_mention_is_the_name_or_enough_keywords_as_whole_words():
    mentions = Mentions([sortal.Label("C++", keywords=["pointer", "header file"])], 2, stems=False)
    texts = ["I like c++.", "Vitamin C", "a POINTER in a header file", "a pointer", "pointers"]
    assert mentions.table(texts)[:, 0].tolist() == [1, 0, 1, 0.5, 0]


def test_wordnet_gives_every_sense(wordnet):
    assert any("electricity" in each for each in wordnet.definitions("batteries"))


def test_without_wordnet_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(sortal.InputError, match="apt install wordnet-base"):
        sortal.tag(["a text"], PARTS, topic_embedding="definitions")


def test_keywords_are_suggested_from_the_collection(tickets):
    found = sortal.Tagger(TOPICS, **ALONE).fit(tickets[0]).suggest_keywords(tickets[0])
    assert "parcel" in found["delivery"]
    assert len({"password", "logging", "verification", "profile"} & {*found["account access"]}) > 1
    assert not {*found["delivery"]} & {*found["account access"]}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--threshold=1.5", "from 0 to 1"),
        ("--text-embedding=best", "'entire', 'average', 'sentences'"),
        ("--topic-embedding=best", "'name', 'keywords', 'definitions', 'mentions'"),
    ],
)
def test_bad_options_list_the_choices(cli, flag, message):
    run = cli("tag", TICKETS, "--label=billing", flag)
    assert (run.status, message in run.err) == (2, True)


@pytest.mark.parametrize(
    "name",
    ["out.csv", *(pytest.param(x, marks=pytest.mark.slow) for x in ("out.xlsx", "out.parquet"))],
)
def test_tag_predict_and_evaluate(cli, name):
    flags = ["--scores", "--wide", "--explain", "-o"]
    assert (
        cli("tag", TICKETS, "--labels", LABELS, "--save=m", "--teacher=none", *flags, name).status
        == 0
    )
    figures = dict(
        x.rsplit(None, 1)
        for x in itertools.takewhile(bool, cli("evaluate", name, "--gold=topic").out.splitlines())
    )
    assert min(float(figures[x]) for x in ("micro F1", "macro F1", "weighted F1", "LRAP")) > 0.8
    assert cli("predict", "m", TICKETS, *flags, "again.csv").status == 0
    row = read_csv("again.csv")[0]
    assert (row["predicted"], row["tag:account access"], row["tag:billing"]) == (
        "account access",
        "1",
        "0",
    )
    assert (row["reason_sentence"], row["reason_keywords"]) == (row["message"], "password")


def test_a_bar_inside_a_name_survives_a_csv(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        "text,gold\nThe battery and the screen broke.,battery\\|cell|screen\n"
    )
    cli(
        "tag",
        "in.csv",
        "--label=battery|cell",
        "--label=screen",
        "--min-confidence=0.1",
        "--teacher=none",
        "-o",
        "o.csv",
    )
    assert "micro F1         1.000" in cli("evaluate", "o.csv", "--gold=gold").out
