"""Groups, non-answers, audits, counts and drift."""

from collections import Counter

import numpy as np
import openpyxl
import pytest
from conftest import LABELS, TICKETS, TOPICS, read_csv, write_csv
from sklearn.metrics import cohen_kappa_score
from sorted_files import audited, build_once, counts, rows_of, write_sorted

import sortal
from sortal._io.messages import collecting_notices
from sortal._text.bundled import background_texts
from sortal._workflows.analysis.estimates import kappas

GROUPED = """
- {name: billing, group: account}
- {name: login, group: account}
- {name: other, group: account}
- {name: delivery, group: orders}
- {name: faulty product, group: orders}
- {name: other, group: orders}
"""


@pytest.fixture
def biased(cli):
    """Truly 500 of each label, but half of the dogs are called cats. The audit has 200 rows."""

    def build():
        predicted = ["cat", "dog", "cat", "cat"] * 250
        write_sorted("out.csv", [{"predicted": label, "confidence": 0.9} for label in predicted])
        return audited(cli, ["cat", "dog"] * 500)

    return build_once(build)


def test_a_sample_is_blind_seeded_and_has_a_drop_down(cli, tiny_flags):
    cli("classify", TICKETS, "--labels", LABELS, *tiny_flags, "--scores", "-o", "out.csv")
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


def test_kappa_matches_scikit_learn():
    random = np.random.default_rng(0)
    gold = random.random((500, 1)) < 0.3
    ours = gold ^ (random.random((500, 1)) < 0.2)
    assert kappas(ours, gold).value[0] == pytest.approx(cohen_kappa_score(ours[:, 0], gold[:, 0]))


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
def test_groups_have_their_own_catch_alls_counts_and_scores(cli, tmp_path, tiny_flags, command):
    (tmp_path / "labels.yaml").write_text(GROUPED)
    cli(command, TICKETS, "--labels=labels.yaml", *tiny_flags, "-o", "out.csv")
    rows, table = read_csv("out.csv"), counts(cli("count", "out.csv", "--labels=labels.yaml"))
    pairs = {(row["predicted"], row["predicted_group"]) for row in rows}
    assert ("delivery", "orders") in pairs
    assert ("delivery", "account") not in pairs
    assert {"account/other", "orders/other"} < {row["label"] for row in table}
    sizes = Counter(x for row in rows for x in {*row["predicted_group"].split("|")} if x)
    assert {row["group"]: int(row["group_count"]) for row in table if row["group"]} == sizes


def test_a_wrong_label_of_the_right_group_counts_for_the_group(cli):
    cases = [("login", "account", "login"), ("login", "account", "billing")]
    cases += [("billing", "account", "delivery"), ("delivery", "orders", "delivery")]
    names = ("predicted", "predicted_group", "truth")
    write_sorted("out.csv", [dict(zip(names, case, strict=True)) for case in cases])
    lines = [line.split() for line in cli("evaluate", "out.csv", "--gold=truth").out.splitlines()]
    assert ["accuracy", "0.500"] in lines
    assert ["group", "accuracy", "0.750"] in lines
    assert ["account", "0.667", "1.000", "0.800", "2", "3"] in lines
    assert ["orders", "1.000", "0.500", "0.667", "2", "1"] in lines


@pytest.mark.filterwarnings("ignore:(Do not|A non-answer|These answers):sortal.Notice")
def test_non_answers_get_no_topic_and_do_not_disturb_fitting(tiny, tickets):
    model = sortal.Classifier(TOPICS, **tiny).fit(tickets[0])
    noise = ["n/a", "Nothing.", "-", "N/A", "no comment"] * 20
    fitted = sortal.Classifier(TOPICS, **tiny).fit([*tickets[0], *noise])
    assert (fitted.predict_proba(tickets[0]) == model.predict_proba(tickets[0])).all()
    assert set(fitted.predict(noise)) == {None}
    labels = [*TOPICS, sortal.Label("no opinion", matches=["n/a", "pass"])]
    assert sortal.classify(["N/A.", "Pass", "-"], labels, **tiny) == [
        "no opinion",
        "no opinion",
        None,
    ]


def test_doubtful_rows_are_counted_as_such(cli, tiny_flags):
    cli(
        "classify",
        TICKETS,
        "--labels",
        LABELS,
        *tiny_flags,
        "--min-confidence=0.8",
        "-o",
        "out.csv",
    )
    doubtful = [row for row in read_csv("out.csv") if float(row["confidence"]) < 0.8]
    assert {row["predicted"] for row in doubtful} == {""}
    last = counts(cli("count", "out.csv"))[-1]
    assert (last["label"], int(last["count"])) == ("(doubtful)", len(doubtful))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Do not (use|rely):sortal.Notice")  # the labels fit no such text
def test_drift_is_noticed_and_a_fresh_sample_is_not(tickets):
    general = np.random.default_rng(0).permutation(background_texts()).tolist()
    fitted = sortal.Classifier(TOPICS, teacher="none").fit(general[:150])
    with collecting_notices() as notices:
        fitted.predict(general[150:])
    assert not any("drifted" in notice for notice in notices)
    with pytest.warns(sortal.Notice, match="drifted"):
        fitted.predict([*general[150:], *tickets[0]])


@pytest.mark.slow
def test_an_audit_keeps_a_true_change_over_time(cli):
    random, names = np.random.default_rng(0), np.array(["billing", "delivery", "login", "fault"])
    truth = np.concatenate(
        [random.choice(4, 300, p=[x, 0.6 - x, 0.33, 0.07]) for x in (0.15, 0.3, 0.45)]
    )
    given = np.where(
        random.random(900) < 0.75, truth, random.choice(4, 900, p=[0.4, 0.2, 0.2, 0.2])
    )
    days = [f"2025-0{1 + at // 300}-15" for at in range(900)]
    write_sorted(
        "out.csv", [{"day": d, "predicted": x} for d, x in zip(days, names[given], strict=True)]
    )
    true = np.array([np.bincount(month) for month in truth.reshape(3, 300)])
    for seed in range(5):
        audited(cli, names[truth], 200, f"--seed={seed}")
        table = counts(cli("count", "out.csv", "--by=day:month", "--audit=audit.csv"))
        raw, estimate = (
            np.array([[int(x[column]) for x in table if x["label"] == name] for name in names]).T
            for column in ("count", "estimate")
        )
        errors = [np.abs(x[2] - x[0] - (true[2] - true[0]))[:2].sum() for x in (raw, estimate)]
        assert errors[1] <= errors[0]
        assert (estimate > true / 3).all()


def test_an_audit_of_every_row_gives_each_part_its_true_counts(cli):
    write_sorted(
        "out.csv", rows_of({"cat": 15, "dog": 5}, site="a") + rows_of({"cat": 20}, site="b")
    )
    audited(cli, ["cat"] * 15 + ["dog"] * 17 + ["cat"] * 8)
    table = counts(cli("count", "out.csv", "--by=site", "--audit=audit.csv"))
    assert [row["estimate"] for row in table] == ["15", "5", "8", "12"]


def test_a_figure_that_rests_on_no_audited_row_is_a_dash(cli, biased):
    write_csv("labels.csv", [{"name": name} for name in ("cat", "dog", "fish", "newt")])
    write_csv("audit.csv", [biased[0] | {"gold": "newt"}, *biased[1:]])
    out = cli("evaluate", "out.csv", "--audit=audit.csv", "--labels=labels.csv").out
    lines = {
        line.split()[0]: line.split()[1:] for line in out.split("Commonest")[0].splitlines() if line
    }
    assert lines["fish"] == ["-", "-", "-", "-", "0", "0"]
    assert (lines["newt"][:2], lines["newt"][-3:]) == (["-", "0.000"], ["-", "1", "0"])


def test_evaluate_shows_what_each_least_confidence_would_keep(cli):
    cases = [("a", 0.55), ("b", 0.58), ("b", 0.7), ("a", 0.75), ("a", 0.92)]
    write_sorted("out.csv", [{"truth": "a", "predicted": x, "confidence": c} for x, c in cases])
    table = cli("evaluate", "out.csv", "--gold=truth").out.partition("would keep\n")[2]
    assert [" ".join(line.split()) for line in table.splitlines()] == [
        "--min-confidence rows kept share accuracy",
        "0.5 5 100.0% 0.600",
        "0.6 3 60.0% 0.667",
        "0.7 3 60.0% 0.667",
        "0.8 1 20.0% 1.000",
        "0.9 1 20.0% 1.000",
    ]


def test_evaluate_shows_what_each_least_confidence_would_keep_of_tags(cli):
    cases = [("a", "a|b", "0.75|0.55"), ("a|b", "b", "0.65")]
    names = ("truth", "predicted", "confidence")
    write_sorted("out.csv", [dict(zip(names, case, strict=True)) for case in cases])
    table = cli("evaluate", "out.csv", "--gold=truth").out.partition("would keep\n")[2]
    assert [line.split() for line in table.splitlines()[1:]] == [
        ["0.5", "3", "0.667", "0.667"],
        ["0.6", "2", "1.000", "0.667"],
        ["0.7", "1", "1.000", "0.333"],
    ]


FELT = [
    {"predicted": "food|staff", "confidence": "0.9|0.8", "sentiment": "positive|negative"},
    {"predicted": "staff", "confidence": "0.9", "sentiment": "negative"},
    {"predicted": "staff|food", "confidence": "0.9|0.6", "sentiment": "mixed|positive"},
    {"predicted": "", "confidence": "", "sentiment": ""},
]


def test_each_tag_is_split_by_its_own_sentiment(cli):
    write_sorted("out.csv", FELT)
    staff, food, _ = counts(cli("count", "out.csv"))
    assert [*staff.values()] == ["staff", "3", "0.75", "0", "2", "0", "1"]
    assert (food["positive"], food["negative"]) == ("2", "0")
    long = counts(cli("count", "out.csv", "--by=sentiment"))
    found = {(x["sentiment"], x["label"]): x["count"] for x in long if x["count"] != "0"}
    assert found == {("positive", "food"): "2", ("negative", "staff"): "2", ("mixed", "staff"): "1"}
    cli("sample", "out.csv", "-o", "s.csv")
    assert "sentiment" not in read_csv("s.csv")[0]


def test_a_users_own_sentiment_column_is_only_a_column(cli):
    write_sorted("out.csv", [{"sentiment": "positive"} | row for row in FELT])
    assert [*counts(cli("count", "out.csv"))[0]] == ["label", "count", "share"]
    assert "positive|negative" in {
        x["sentiment"] for x in counts(cli("count", "out.csv", "--by=sentiment"))
    }
    cli("sample", "out.csv", "-o", "s.csv")
    assert "sentiment" in read_csv("s.csv")[0]


def test_a_mark_that_was_edited_by_hand_gets_a_notice(cli):
    rows = [row | {"tag:cat": 1, "tag:dog": 0} for row in rows_of({"cat": 3})]
    assert "disagree" not in cli("count", write_sorted("out.csv", rows)).err
    rows[1]["tag:dog"] = 1
    assert "In 1 row (the first is row 2)" in cli("count", write_sorted("out.csv", rows)).err


def test_a_few_cells_that_are_no_dates_are_named_and_set_apart(cli):
    write_sorted(
        "out.csv", rows_of({"cat": 30}, day="2025-04-03") + rows_of({"cat": 1}, day="unknown")
    )
    run = cli("count", "out.csv", "--by=day:month")
    assert [(x["day"], x["count"]) for x in counts(run)] == [("(blank)", "1"), ("2025-04", "30")]
    assert "'unknown' in row 31" in run.err
