"""Old against new."""

import pytest
from conftest import read_csv, write_csv
from sklearn.metrics import precision_recall_fscore_support

import sortal
from sortal._workflows.diff import diff

TEXTS = [f"{word} number {at}" for word in ("parcel", "invoice", "password") for at in range(8)]
GOLD = [text.split()[0] for text in TEXTS]


@pytest.fixture(scope="module")
def old(tiny):
    return sortal.Classifier(["parcel", "invoice"], **tiny).fit([])


@pytest.fixture(scope="module")
def new(tiny):
    return sortal.Classifier(["parcel", "invoice", "password"], **tiny).fit([])


def test_it_gives_the_rows_that_change_and_each_labels_scores(old, new):
    with pytest.warns(sortal.Notice, match="model: No text"):
        found = sortal.diff(old, new, [*TEXTS, None], [*GOLD, None])
    before, after = old.predict(TEXTS), new.predict(TEXTS)
    changed = [at for at in range(24) if before[at] != after[at]]
    assert [change["position"] for change in found.changes] == changed != []
    for which, given in (("old", before), ("new", after)):
        _, recall, f1, _ = precision_recall_fscore_support(GOLD, given, zero_division=0)
        assert [row[f"{which}_f1"] for row in found.labels] == pytest.approx(f1, abs=1e-4)
        assert [row[f"{which}_recall"] for row in found.labels] == pytest.approx(recall, abs=1e-4)
    assert (found.rows, found.scored, found.fixed, found.broken) == (25, 24, 8, 0)
    assert found.significant
    assert not diff(new, new, TEXTS, GOLD).significant


def test_taught_rows_are_not_scored_and_a_renamed_label_keeps_its_score(old, tiny):
    labels = [sortal.Label("parcel number", formerly=["parcel"]), "invoice"]
    renamed = sortal.Classifier(labels, **tiny).fit([]).teach(TEXTS[8:10], GOLD[8:10])
    with pytest.warns(sortal.Notice, match="was taught them: 2 rows"):
        found = diff(old, renamed, TEXTS[:16], GOLD[:16])
    assert [(x["label"], x["old_recall"]) for x in found.labels] == [
        ("invoice", 1),
        ("parcel number", 1),
    ]
    assert found.scored == 14


def test_the_command_writes_the_changed_rows_whole(cli, old, new):
    old.save("old")
    new.save("new")
    rows = [{"id": f"0{at}", "text": x, "gold": GOLD[at]} for at, x in enumerate(TEXTS)]
    run = cli("diff", "old", "new", write_csv("rows.csv", rows), "-o", "changes.csv")
    written = read_csv("changes.csv")
    assert [{name: row[name] for name in rows[0]} for row in written] == rows[16:]
    assert {row["new_predicted"] for row in written} == {"password"}
    assert "8 of 24 rows would change" in run.out
    assert "fixes 8 and breaks 0" in run.out
    assert cli("diff", "old", "new", "rows.csv", "-o", "rows.csv").status == 2
