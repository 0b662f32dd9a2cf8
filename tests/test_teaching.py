"""True labels: `teach`, `relabel` and `sample --to-teach`."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from conftest import TICKETS, TOPICS, read_csv, varied, write_csv
from notices import DOUBT, allows
from test_auto import collection

import sortal
from sortal._estimators.refit import refit
from sortal._methods.auto import fit_auto
from sortal._methods.drift import Collection
from sortal._model import Lessons, Source
from sortal._model.scorer import TextScorer

ODD = "The courier was lovely about the invoice."


@pytest.mark.parametrize("speed", ["exact", "fastest"])
@allows(DOUBT, "These texts have drifted")
def test_a_taught_result_depends_on_its_text_alone(tiny, tickets, speed):
    texts = varied(tickets[0], 300)
    model = sortal.Classifier(TOPICS, speed=speed, **tiny).fit(texts).teach(*tickets)
    assert model.model_.neighbourhood is not None
    alone = np.vstack([model.predict_proba([text]) for text in texts[:30]])
    np.testing.assert_allclose(alone, model.predict_proba(texts)[:30], rtol=0, atol=1e-12)


def test_lessons_add_up_and_the_later_holds(model, tickets, tmp_path):
    texts, truth = tickets
    once = copy.copy(model).teach([*texts[:10], ODD], [*truth[:10], "billing"])
    copy.copy(model).teach([*texts[:5], ODD], [*truth[:5], "delivery"]).save(tmp_path / "m")
    twice = sortal.load(tmp_path / "m").teach([*texts[5:10], ODD], [*truth[5:10], "billing"])
    np.testing.assert_allclose(twice.predict_proba(texts), once.predict_proba(texts), atol=1e-4)
    assert twice.predict([ODD]) == twice.set_params(speed="fastest").predict([ODD]) == ["billing"]


@pytest.mark.parametrize("count", [2, 10])
def test_lessons_of_one_label_leave_the_others_alone(model, tickets, count):
    bills = [text for text, topic in zip(*tickets, strict=True) if topic == "billing"][:count]
    taught = copy.copy(model).teach(bills, ["billing"] * count)
    assert taught.score(*tickets) >= model.score(*tickets)


@pytest.mark.parametrize("count", [3, 30])
def test_correcting_only_the_mistakes_does_no_harm(model, count):
    evidence, truth = collection([400] * 4, 0)
    order = np.random.default_rng(0).permutation(len(truth))
    vectors, truth = evidence.texts[order], truth[order]
    summary, scorer = (
        Collection.of(vectors, evidence.background),
        TextScorer(fit_auto(evidence).head),
    )
    untaught = replace(model.model_, scorer=scorer, collection=summary)
    scores = scorer.score_vectors(vectors)
    rows = np.flatnonzero(scores.argmax(axis=1) != truth)[:count]
    assert len(rows) >= 3
    truths, ones = np.eye(4, dtype=np.int8)[truth[rows]], np.ones(len(rows), np.uint8)
    lessons = Lessons(
        *(rows, vectors[rows].astype("f2"), truths, scores[rows], ones * Source.PERSON, ones * 1.0),
        teachers=ones * 0,
        overruled=truths < 0,
    )
    after = refit(replace(untaught, lessons=lessons)).corrected(scores, vectors).argmax(axis=1)
    assert (after == truth).mean() > (scores.argmax(axis=1) == truth).mean() - 0.01


@allows(DOUBT)
def test_a_tagger_learns_a_topic_that_its_name_hides(tickets):
    texts, truth = tickets
    gold = [["T7"] if topic == "delivery" else [] for topic in truth]
    model = sortal.Tagger(["T7"], teacher="none").fit(texts)
    assert model.score(texts[34:], gold[34:]) < 0.5
    assert model.teach(texts[:34], gold[:34]).score(texts[34:], gold[34:]) > 0.7


def test_the_gold_column_is_never_the_text_and_blanks_are_skipped(cli, saved_model):
    rows = [{"text": "faulty product", "note": "Hm"}, {"text": "", "note": "Eh"}]
    run = cli("teach", saved_model, write_csv("in.csv", rows), "--gold=text", "--save=new")
    assert "Skipped 1 row with no gold label" in run.err
    assert sortal.load("new").predict_proba(["Hm"]).tolist() == [[0, 0, 0, 1]]


def test_an_unknown_gold_value_is_named_and_nothing_is_saved(cli, saved_model, tmp_path):
    run = cli("teach", saved_model, TICKETS, "--gold=topic", "--save=new")
    assert run.status == 2
    assert "'other' is not a known label" in run.err
    assert not (tmp_path / "new").exists()


def test_rows_worth_teaching_are_doubtful_and_are_no_audit(cli, saved_model):
    cli("predict", saved_model, TICKETS, "-o", "out.csv")
    cli("sample", "out.csv", "--to-teach", "-n", 8, "--model", saved_model, "-o", "s.csv")
    confidence, rows = [float(x["confidence"]) for x in read_csv("out.csv")], read_csv("s.csv")
    assert np.mean([confidence[int(row["row"]) - 1] for row in rows]) < np.mean(confidence) - 0.1
    write_csv("s.csv", [row | {"gold": "billing"} for row in rows])
    assert "Taught 8 rows" in cli("teach", saved_model, "s.csv", "--save=new").err
    run = cli("evaluate", "out.csv", "--audit=s.csv")
    assert (run.status, "not random" in run.err) == (2, True)


@pytest.mark.parametrize("kind", [sortal.Classifier, sortal.Tagger])
@allows(DOUBT)
def test_adding_renaming_and_merging_keep_every_lesson(kind, tickets, tiny):
    lessons = {"One.": "billing", "Two.": "delivery", "Three.": "faulty product"}
    model = kind(TOPICS, **tiny).fit(tickets[0]).teach([*lessons], [*lessons.values()])
    with pytest.raises(sortal.InputError, match=r"'billing', 'delivery'.*`formerly`"):
        model.relabel(["faulty product", "jobs"], tickets[0])
    labels = [
        sortal.Label("money", formerly=["billing"]),
        sortal.Label("orders", formerly=["delivery", "faulty product"]),
        "jobs",
    ]
    scores = model.relabel(labels, tickets[0]).predict_proba([*lessons])
    assert list(model.classes_) == ["jobs", "money", "orders"]
    assert (scores == 1).tolist() == [[False, True, False], *[[False, False, True]] * 2]


def test_relabel_from_the_command_line(cli, saved_model):
    run = cli("relabel", saved_model, TICKETS, "--label=billing", "--label=jobs", "--save=new")
    assert (run.status, list(sortal.load("new").classes_)) == (0, ["billing", "jobs"])
