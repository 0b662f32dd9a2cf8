"""What is remembered of how a file was sorted, and files that answer several questions."""

import json
from pathlib import Path

import pytest
from conftest import LABELS, TICKETS, TOPICS, read_csv, write_csv
from sorted_files import audited, counts, reported, rows_of, write_sorted

from sortal._io.tables import read_table
from sortal._workflows.analysis import opening
from sortal._workflows.inputs import InputFile
from sortal._workflows.run_records import recall

SECRET = "Private: this customer was rude to us on the phone, and is not to be given any refund"


@pytest.fixture
def with_notes(cli):
    rows = [
        {"subject": x["message"], "notes": f"{SECRET} {SECRET} {x['id']}"}
        for x in read_csv(TICKETS)
    ]
    return write_csv("in.csv", rows)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_only_the_sorted_column_is_quoted(cli, with_notes, tiny_model, suffix):
    cli("predict", tiny_model, with_notes, "--column=subject", "-o", f"out.{suffix}")
    page = reported(cli, source=Path(f"out.{suffix}").rename(f"renamed.{suffix}"))
    assert "Private" not in page
    assert sum(row["message"] in page for row in read_csv(TICKETS)) >= 12


def test_a_record_survives_a_pipe_and_editing_and_holds_no_text(
    cli, with_notes, tiny_model, empty_cache
):
    Path("piped.csv").write_text(cli("predict", tiny_model, with_notes, "--column=subject").out)
    rows = [row | {"mine": "x"} for row in read_csv("piped.csv")[::-2]]
    rows[0]["predicted"] = "corrected"
    record = recall(read_table(Path(write_csv("edited.csv", rows))), "")
    assert (record.text_columns, [x.name for x in record.labels]) == (["subject"], TOPICS)
    assert b"password" not in (empty_cache / "runs.sqlite").read_bytes()
    others = [row | {"subject": f"Another text {at}"} for at, row in enumerate(rows)]
    assert recall(read_table(Path(write_csv("other.csv", others))), "") is None


def test_with_no_record_it_does_not_guess_between_two_columns(
    cli, with_notes, tiny_model, empty_cache
):
    cli("predict", tiny_model, with_notes, "--column=subject", "--no-cache", "-o", "out.csv")
    assert not (empty_cache / "runs.sqlite").exists()
    page = reported(cli)
    assert "not known which of 'notes', 'subject' was sorted" in page
    assert "Private" not in page
    assert "own words" in reported(cli, "--column=subject", "--model", tiny_model)


def test_with_no_record_a_lone_text_column_is_named(cli):
    write_sorted("out.csv", rows_of({"cat": 3}))
    assert "Taking the column 'text'" in reported(cli)


def test_with_no_record_short_texts_are_told_from_teams(cli):
    subjects = {"Late parcel": "delivery", "Lost parcel": "delivery", "Refund": "billing"}
    rows = [{"team": f"Team {x}", "subject": text} for x in "AB" for text in subjects]
    rows = [row | {"predicted": subjects[row["subject"]]} for row in rows]
    write_csv("out.csv", rows)
    assert "Taking the column 'subject'" in reported(cli)
    write_csv("out.csv", [{"notes": SECRET} | row for row in rows])
    assert "Private" not in reported(cli)


def test_nested_texts_are_quoted_with_a_record_or_without(cli, tiny_model):
    texts = [row["message"] for row in read_csv(TICKETS)[:3]]
    for name, flags in (("unrecorded", ["--no-cache"]), ("recorded", [])):
        Path("in.json").write_text(json.dumps([{"data": {"text": f"{name} {x}"}} for x in texts]))
        cli("predict", tiny_model, "in.json", "--column=data.text", *flags, "-o", "out.json")
        page = reported(cli, source="out.json")
        assert ("reset email" in page, "Taking the column 'data.text'" in page) == (
            True,
            bool(flags),
        )


def test_texts_are_read_with_the_encoder_that_sorted_them(cli, tiny, tiny_model, monkeypatch):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    opened, real = [], opening.open_embedder
    monkeypatch.setattr(opening, "open_embedder", lambda *x: opened.append(x[1].id) or real(*x))
    reported(cli)
    assert cli("sample", "out.csv", "--to-teach", "-n", 5, "-o", "s.csv").status == 0
    assert opened == [str(tiny["encoder"])] * 2


@pytest.mark.slow
def test_with_no_record_german_texts_get_the_multilingual_encoder(cli):
    texts = [
        f"Mein Paket ist seit {days} Tagen nicht angekommen, bitte helfen Sie mir."
        for days in range(40)
    ]
    write_csv("out.csv", [{"text": text, "predicted": "Lieferung"} for text in texts])
    (file,) = opening.Sorted(InputFile(Path("out.csv"))).files()
    assert not opening.embedder_of(file, texts, {}).spec.english_only


def test_tags_are_known_for_tags_even_with_one_in_each_row(cli, tiny_flags):
    texts = [{"note": "", "text": f"{x} {x}"} for x in ["billing", "delivery"] * 3]
    cli(
        "tag",
        write_csv("in.csv", texts),
        "--label=billing",
        "--label=delivery",
        "--label=login",
        *tiny_flags,
        "-o",
        "out.csv",
    )
    assert {row["predicted"] for row in read_csv("out.csv")} == {"billing", "delivery"}
    audited(cli, ["billing|login", "none"] * 3)
    run = cli("evaluate", "out.csv", "--audit=audit.csv")
    assert ("micro recall     0.500" in run.out, "read as tags" in run.err) == (True, False)


def test_with_no_record_an_audit_shows_that_they_are_tags(cli):
    write_sorted("out.csv", rows_of({"cat": 2, "dog": 2}))
    audited(cli, ["cat|dog", "none", "dog", "dog"])
    run = cli("count", "out.csv", "--audit=audit.csv")
    assert ([row["estimate"] for row in counts(run)], "read as tags" in run.err) == (
        ["1", "3"],
        True,
    )


@pytest.fixture
def two_questions(cli, tiny_flags):
    questions = {
        "topic": {"column": "message", "labels": str(LABELS)},
        "tone": {"column": "message", "question": "Is it kind?", "labels": ["thanks", "angry"]},
    }
    Path("questions.yaml").write_text(json.dumps(questions))
    run = cli("run", "questions.yaml", TICKETS, *tiny_flags, "--save=set", "-o", "out.csv")
    assert run.status == 0, run.err


def test_every_command_takes_a_file_of_several_questions(cli, two_questions):
    assert {row["question"] for row in counts(cli("count", "out.csv", "--model=set"))} == {
        "topic",
        "tone",
    }
    assert {x["label"] for x in counts(cli("count", "out.csv", "--prefix=tone"))} == {
        "thanks",
        "angry",
    }
    changes = counts(cli("compare", "out.csv", "out.csv", "--no-texts"))
    assert {(x["question"], x["change"]) for x in changes} == {("topic", "0.0"), ("tone", "0.0")}
    for command in (["evaluate", "--gold=topic"], ["sample", "--to-teach", "-o", "s.csv"]):
        run = cli(command[0], "out.csv", *command[1:])
        assert (run.status, "--prefix one of 'topic_', 'tone_'" in run.err) == (2, True)

    cli("sample", "out.csv", "-n", 20, "-o", "audit.csv")
    assert [*read_csv("audit.csv")[0]] == ["row", *read_csv(TICKETS)[0], "topic_gold", "tone_gold"]
    write_csv("audit.csv", [row | {"topic_gold": row["topic"]} for row in read_csv("audit.csv")])
    assert cli("sample", "out.csv", "-o", "audit.csv").status == 2
    assert "== topic ==" in cli("evaluate", "out.csv", "--audit=audit.csv").out
    page = reported(cli, "--audit=audit.csv", "--model=set")
    assert "topic Checked by a person" in page
    assert ("tone Checked by a person" in page, "Is it kind?" in page) == (False, True)


def test_an_audit_of_one_question_is_matched_to_it(cli, two_questions):
    audited(cli, ["angry"] * 60, 20, "--prefix=tone_")
    table = counts(cli("count", "out.csv", "--audit=audit.csv"))
    assert {x["label"]: x["estimate"] for x in table if x["estimate"]} == {
        "angry": "60",
        "thanks": "0",
    }
