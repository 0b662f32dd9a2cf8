"""Groups, non-answers, audits, counts and drift."""

import csv
import io
import warnings
from collections import Counter

import numpy as np
import openpyxl
import pytest
from conftest import LABELS, TICKETS, TOPICS, read_csv, write_csv
from sklearn.metrics import cohen_kappa_score

import sortal
from sortal._text.bundled import background_texts
from sortal._workflows.analysis.estimates import hit_rates, kappas, true_counts

GROUPED = """
- {name: billing, group: account}
- {name: login, group: account}
- {name: other, group: account}
- {name: delivery, group: orders}
- {name: faulty product, group: orders}
- {name: other, group: orders}
"""


def counts(run):
    assert run.status == 0, run.err
    return list(csv.DictReader(io.StringIO(run.out)))


@pytest.fixture
def biased(cli):
    """Truly 500 of each label, but half of the dogs are called cats. The audit has 200 rows."""
    truth = ["cat", "dog"] * 500
    predicted = ["cat", "dog", "cat", "cat"] * 250
    rows = [
        {"text": f"Pet number {at}", "predicted": x, "confidence": 0.9}
        for at, x in enumerate(predicted)
    ]
    cli("sample", write_csv("out.csv", rows), "-n", 200, "-o", "audit.csv")
    audit = [row | {"gold": truth[int(row["row"]) - 1]} for row in read_csv("audit.csv")]
    write_csv("audit.csv", audit)
    return audit


def test_a_sample_is_blind_seeded_and_has_a_drop_down(cli):
    cli("classify", TICKETS, "--labels", LABELS, "--scores", "-o", "out.csv")
    for name in ("a.xlsx", "a.csv", "b.csv"):
        cli("sample", "out.csv", "-n", 20, "-o", name)
    assert read_csv("a.csv") == read_csv("b.csv")
    book = openpyxl.load_workbook("a.xlsx")
    assert [cell.value for cell in book.active[1]] == ["row", *read_csv(TICKETS)[0], "gold"]
    (rule,) = book.active.data_validations.dataValidation
    assert [x.value for x in book[rule.formula1.split("!")[0]]["A"]] == [*TOPICS, "other"]


def test_an_audit_corrects_biased_counts(cli, biased):
    cat, dog = counts(cli("count", "out.csv", "--audit=audit.csv"))
    assert (cat["count"], dog["count"], cat["share"]) == ("750", "250", "0.75")
    for row in (cat, dog):
        assert 400 < int(row["low"]) <= 500 <= int(row["high"]) < 600
    assert int(cat["estimate"]) + int(dog["estimate"]) == 1000


def test_evaluate_gives_intervals_and_reports_blanks(cli, biased):
    write_csv("audit.csv", [biased[0] | {"gold": ""}, *biased[1:]])
    run = cli("evaluate", "out.csv", "--audit=audit.csv")
    assert "Skipped 1 row" in run.err
    assert all(word in run.out for word in ("199", "kappa", "95% intervals"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gold": "fish"}, "'fish' is not a known label"),
        ({"text": "Another file's text"}, "was not drawn from"),
        ({"row": "5000"}, "the row '5000'"),
    ],
)
def test_a_bad_audit_names_its_row(cli, biased, change, message):
    write_csv("audit.csv", [biased[0] | change, *biased[1:]])
    run = cli("count", "out.csv", "--audit=audit.csv")
    assert run.status == 2
    assert message in run.err
    assert (biased[0] | change)["row"] in run.err


def test_an_audit_with_no_gold_column_and_one_that_would_be_overwritten(cli, biased):
    assert cli("sample", "out.csv", "-o", "audit.csv").status == 2
    write_csv("audit.csv", [{"row": row["row"], "text": row["text"]} for row in biased])
    assert "no column 'gold'" in cli("evaluate", "out.csv", "--audit=audit.csv").err


def test_intervals_hold_the_truth_for_common_and_rare_labels():
    random, marks = np.random.default_rng(0), np.eye(4, dtype=bool)
    truth = random.choice(4, 5000, p=[0.6, 0.3, 0.095, 0.005])
    gold = marks[truth]
    ours = marks[np.where(random.random(5000) < 0.7, truth, random.integers(4, size=5000))]
    held = []
    for rows in (random.permutation(5000)[:300] for _ in range(300)):
        pair = ours[rows], gold[rows]
        _, low, high = true_counts(ours.sum(axis=0), 5000, *pair, hit_rates(*pair))
        held.append((low <= gold.sum(axis=0)) & (gold.sum(axis=0) <= high))
    assert np.mean(held, axis=0).min() >= 0.92
    assert kappas(ours, gold).value[1] == pytest.approx(cohen_kappa_score(ours[:, 1], gold[:, 1]))


@pytest.mark.parametrize(
    ("dates", "flags", "months"),
    [
        (["2025-04-03T10:00", "2025-05-01"], [], ["2025-04", "2025-05"]),
        (["03/04/2025", "13/05/2025"], [], ["2025-04", "2025-05"]),
        (["3 April 2025", "May 1, 2025"], [], ["2025-04", "2025-05"]),
        (["03/04/2025", "01/05/2025"], ["--date-order=mdy"], ["2025-01", "2025-03"]),
        (["03/04/2025", "01/05/2025"], [], "could be read two ways"),
        (["2025-04-03", "soon"], [], "In row 2"),
    ],
)
def test_counts_by_month(cli, dates, flags, months):
    write_csv("out.csv", [{"day": day, "text": "Hi", "predicted": "cat"} for day in dates])
    run = cli("count", "out.csv", "--by=day:month", *flags)
    if isinstance(months, str):
        assert (run.status, months in run.err) == (2, True)
    else:
        assert [row["day"] for row in counts(run)] == months


@pytest.mark.parametrize("command", ["classify", "tag"])
def test_groups_have_their_own_catch_alls_counts_and_scores(cli, tmp_path, command):
    (tmp_path / "labels.yaml").write_text(GROUPED)
    cli(command, TICKETS, "--labels=labels.yaml", "-o", "out.csv")
    rows, table = read_csv("out.csv"), counts(cli("count", "out.csv", "--labels=labels.yaml"))
    assert (rows[0]["predicted"], rows[0]["predicted_group"]) == ("login", "account")
    assert {"account/other", "orders/other"} < {row["label"] for row in table}
    sizes = Counter(x for row in rows for x in {*row["predicted_group"].split("|")} if x)
    assert {row["group"]: int(row["group_count"]) for row in table if row["group"]} == sizes
    assert "group accuracy" in cli("evaluate", "out.csv", "--gold=id").out


def test_non_answers_get_no_topic_and_do_not_disturb_fitting(model, tickets):
    noise = ["n/a", "Nothing.", "-", "N/A", "no comment"] * 20
    fitted = sortal.Classifier(TOPICS).fit([*tickets[0], *noise])
    assert (fitted.predict_proba(tickets[0]) == model.predict_proba(tickets[0])).all()
    assert set(fitted.predict(noise)) == {None}
    labels = [*TOPICS, sortal.Label("no opinion", matches=["n/a", "pass"])]
    assert sortal.classify(["N/A.", "Pass", "-"], labels) == ["no opinion", "no opinion", None]


def test_doubtful_rows_are_counted_as_such(cli, saved_model):
    cli("predict", saved_model, TICKETS, "--min-confidence=0.8", "-o", "out.csv")
    doubtful = [row for row in read_csv("out.csv") if float(row["confidence"]) < 0.8]
    assert {row["predicted"] for row in doubtful} == {""}
    last = counts(cli("count", "out.csv"))[-1]
    assert (last["label"], int(last["count"])) == ("(doubtful)", len(doubtful))


def test_drift_is_noticed_and_a_fresh_sample_is_not(tickets):
    general = np.random.default_rng(0).permutation(background_texts()).tolist()
    fitted = sortal.Classifier(TOPICS).fit(general[:150])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fitted.predict(general[150:])
    with pytest.warns(sortal.Notice, match="drifted"):
        fitted.predict([*general[150:], *tickets[0]])
