"""Corpora, CLARET's three variants, and fine-tuning."""

import gzip
import json
import shutil
import sys

import numpy as np
import pytest
from conftest import FIXTURES, LABELS, TICKETS, TOPICS, read_csv, run_python
from names_alone import Classifier, Tagger
from notices import CATCH_ALL, DOUBT, allows

import sortal
from sortal._engines.corpus import Corpus, building
from sortal._methods import Evidence, claret
from sortal._methods.head import unit
from sortal._methods.selection import facility_location
from sortal._text.bundled import background_texts

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Model-written, on no label's subject, and none of the general text that Sortal measures from.
STRANGERS = [
    "The choir rehearses in the old chapel on Thursdays.",
    "Herons nest high in the alders by the weir.",
    "She finished the marathon in under four hours.",
    "Simmer the lentils with cumin for twenty minutes.",
    "The treaty ended thirty years of war.",
    "Jupiter has dozens of small moons.",
    "His second novel is set on a whaling ship.",
    "Tulips should be planted before the first frost.",
    "The goalkeeper saved two penalties in the final.",
    "Basalt forms when lava cools quickly.",
    "We watched the sunset from the top of the dunes.",
    "The violin sonata has three movements.",
    "Voters go to the polls in the spring.",
    "Knead the dough until it is smooth.",
    "The cathedral took two centuries to build.",
    "Wolves have returned to the northern valleys.",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, tickets):
    folder = tmp_path_factory.mktemp("corpus")
    with gzip.open(folder / "general.txt.gz", "wt") as file:
        file.write("\n".join([*background_texts()[:100], *tickets[0]]))
    run = run_python("-m", "sortal", "index", "general.txt.gz", TICKETS, "-o", "c", cwd=folder)
    assert "Indexed 160 distinct texts, from 212 rows" in run.err
    return folder / "c"


@pytest.mark.parametrize("method", claret.VARIANTS)
@pytest.mark.slow
@allows(CATCH_ALL, "The method claret-task does", DOUBT, "Nothing was retrieved for")
def test_each_variant_sorts_and_tags(method, corpus, tickets):
    options = {"method": method, "corpus": corpus}
    model = Classifier([*TOPICS, "other"], **options).fit([*tickets[0], *STRANGERS[:8]])
    assert model.score(*tickets) > 0.65
    found = {label for _, label in model.pseudo_labelled_}
    # Other's two seeds are unrelated texts, whose neighbourhoods need not meet.
    assert found >= {*TOPICS} if method == "claret-task-external" else found == {*TOPICS, "other"}
    unseen = model.predict(STRANGERS[8:]).count("other") / len(STRANGERS[8:])
    assert unseen > 1 / 3 > 2 * model.predict(tickets[0]).count("other") / len(tickets[0])
    assert Tagger(TOPICS, **options).fit(tickets[0]).score(*tickets) > 0.5


def test_a_corpus_has_its_own_encoder_where_none_is_named(cli, tiny):
    cli("index", TICKETS, "-o", "c", f"--encoder={tiny['encoder']}")
    model = Classifier(TOPICS, corpus="c").fit(["Mein Paket ist immer noch nicht angekommen."])
    assert model._model.encoder.id == str(tiny["encoder"])


def test_pseudo_labels_are_exported(cli):
    cli("classify", TICKETS, "--labels", LABELS, "--method=claret-task", "--pseudo-labels=p.csv")
    truth = {row["message"]: row["topic"] for row in read_csv(TICKETS)}
    assert np.mean([truth[row["text"]] == row["label"] for row in read_csv("p.csv")]) > 0.7


def test_the_grid_point_with_the_highest_entropy_is_chosen():
    random = np.random.default_rng(0)
    labels, general, texts = (unit(random.standard_normal((n, 8))) for n in (3, 50, 300))
    evidence = Evidence(labels, None, general, texts)
    grid = list(claret.trials("claret-task", evidence))
    assert [trial.theta["n1"] for trial in grid] == [10, 30, 50]
    assert claret.best_trial("claret-task", evidence).entropy == max(x.entropy for x in grid)


def test_only_texts_in_two_neighbourhoods_are_kept():
    classes = [[[1, 2, 3], [3, 4], [3, 2]], [[3, 5], [3, 5]]]
    found = claret._in_two([[*map(np.array, each)] for each in classes])
    assert [rows.tolist() for rows in found] == [[3, 2], [5]]


@pytest.mark.parametrize("seed", range(5))
def test_lazy_greedy_picks_what_plain_greedy_does(seed):
    points = unit(np.random.default_rng(seed).standard_normal((120, 6)))
    similarities, picks = points @ points.T, []
    for _ in range(12):
        picks.append(max(range(120), key=lambda e: similarities[[*picks, e]].max(axis=0).sum()))
    assert facility_location(similarities, 12).tolist() == picks


@pytest.mark.slow
def test_auto_borrows_from_a_corpus_only_where_texts_are_few(corpus, tickets):
    def scores(texts, **options):
        return Classifier(TOPICS, **options).fit(texts).predict_proba(tickets[0])

    assert not np.allclose(scores(tickets[0][:4], corpus=corpus), scores(tickets[0][:4]))
    assert np.allclose(scores(tickets[0], corpus=corpus), scores(tickets[0]))


@pytest.mark.slow
def test_a_large_corpus_is_an_inverted_file_that_finds_the_same(monkeypatch, tmp_path, model):
    monkeypatch.setattr(building, "MOST_EXACT", 100)
    vectors = unit(np.random.default_rng(0).standard_normal((2000, 16))).astype(np.float32)

    def encode(chunks):
        return ((chunk, vectors[[*map(int, chunk)]]) for chunk in chunks)

    spec = model._model.encoder
    building.build_corpus(tmp_path / "c", map(str, range(2000)), "", spec, encode, 0 * vectors[0])
    opened = Corpus(tmp_path / "c", spec)
    assert len(opened._centroids) > 1
    assert isinstance(opened._vectors, np.memmap)
    assert [opened[rows[0]] for rows in opened.nearest(vectors[:50], 3)] == [*map(str, range(50))]
    assert min(opened.nearest(vectors[:1], 2000)[0]) >= 0


def test_format_version_1_opens(model):
    opened = Corpus(FIXTURES / "corpus-v1", model._model.encoder)
    embedder = model._embedder(model._model.encoder)
    query = unit(embedder.hold(["a late parcel"]).vectors - embedder.background().mean(axis=0))
    assert opened[opened.nearest(query, 1)[0][0]] == "My parcel is late."


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], ["sortal index", "--corpus"]),
        (["--corpus=."], ["is not a corpus"]),
        (["--corpus=c", f"--encoder={MINILM}"], ["e5-small-v2", "all-MiniLM-L6-v2"]),
        (["--corpus=cut"], ["vectors.npy is truncated"]),
        (["--corpus=new"], ["version 2, which is newer"]),
    ],
)
@pytest.mark.slow
def test_a_corpus_that_cannot_be_used(cli, corpus, tmp_path, flags, words):
    for name in ("c", "cut", "new"):
        shutil.copytree(corpus, name)
    next(tmp_path.glob("cut/*/vectors.npy")).write_bytes(b"\x93NUMPY")
    manifest = tmp_path / "new/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    run = cli("classify", TICKETS, "--labels", LABELS, "--method=claret-external", *flags)
    assert run.status == 2
    assert all(word in run.err for word in words)


@pytest.mark.slow
def test_a_label_that_retrieves_nothing_stands_on_its_name(corpus):
    with pytest.warns(sortal.Notice, match="Nothing was retrieved for"):
        model = Classifier(TOPICS, method="claret-task-external", corpus=corpus).fit([])
    assert model.predict(["My parcel has not been delivered."]) == ["delivery"]


@pytest.mark.slow
def test_without_the_extra_nothing_is_encoded(cli, corpus, monkeypatch, encoded):
    monkeypatch.setitem(sys.modules, "faiss", None)
    run = cli("classify", TICKETS, "--labels", LABELS, "--corpus", corpus)
    assert (run.status, 'pip install ".[corpus]"' in run.err) == (2, True)
    assert not encoded


def test_index_replaces_nothing_but_a_corpus(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("index", TICKETS, "-o", tmp_path).status == 2
    assert [cli("index", source, "-o", "c").status for source in (TICKETS, "notes.txt")] == [0, 0]
    assert len(list((tmp_path / "c").iterdir())) == 2


@pytest.mark.slow
def test_a_fine_tuned_model_saves_loads_and_goes_on_training(tickets, tmp_path):
    pytest.importorskip("torch")
    texts, truth = tickets
    model = Classifier(TOPICS, method="claret-task", fine_tune=MINILM, threads=1)
    model.fit(texts).save(tmp_path / "m")
    loaded = sortal.load(tmp_path / "m", cache=False, threads=1)
    assert loaded.predict(texts) == model.predict(texts)
    assert loaded.score(texts, truth) > 0.75
    before = loaded._model.encoder.revision
    loaded.teach(texts[:8], truth[:8]).save(tmp_path / "m")
    assert sortal.load(tmp_path / "m")._model.encoder.revision != before
    assert sortal.load(tmp_path / "m", speed="balanced").score(texts, truth) > 0.6
