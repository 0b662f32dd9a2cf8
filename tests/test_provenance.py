"""What travels with a sorted file, and files that answer several questions."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from conftest import LABELS, TICKETS, TOPICS, read_csv, write_csv
from sorted_files import audited, build_once, counts, reported, rows_of, write_sorted
from table_files import EXPORTS

from sortal._io.tables import read_table
from sortal._workflows.options import Machine
from sortal._workflows.provenance import find_provenance

SECRET = "Private: this customer was rude to us on the phone, and is not to be given any refund"
UNKNOWN = "says how it was sorted"


@pytest.fixture
def with_notes(cli):
    rows = [
        {"subject": x["message"], "notes": f"{SECRET} {SECRET} {x['id']}"}
        for x in read_csv(TICKETS)
    ]
    return write_csv("in.csv", rows)


@pytest.mark.parametrize(
    "suffix",
    [
        "csv",
        pytest.param("xlsx", marks=pytest.mark.slow),
        pytest.param("parquet", marks=pytest.mark.slow),
    ],
)
def test_a_copy_on_another_machine_gives_the_same_report(
    cli, with_notes, tiny_flags, suffix, monkeypatch, tmp_path
):
    labels = ["--label=urgent", "--label=not urgent"]
    cli("classify", with_notes, *labels, *tiny_flags, "--column=subject", "-o", f"out.{suffix}")
    page = reported(cli, source=f"out.{suffix}")
    assert "Do not rely on" in page
    assert "Private" not in page
    assert sum(row["message"] in page for row in read_csv(TICKETS)) >= 3
    first, other = Path("report.html").read_bytes(), tmp_path / "other"
    other.mkdir()
    for path in Path().glob("out.*"):
        shutil.copy(path, other)
    assert len([*other.iterdir()]) == (2 if suffix == "csv" else 1)
    monkeypatch.setenv("SORTAL_CACHE", str(tmp_path / "empty"))
    reported(cli, source=other / f"out.{suffix}")
    assert Path("report.html").read_bytes() == first


def test_it_survives_editing_and_holds_no_text(cli, with_notes, tiny_flags):
    labels = [f"--label={name}" for name in TOPICS]
    cli("classify", with_notes, *labels, *tiny_flags, "--column=subject", "-o", "out.csv")
    rows = [row | {"mine": "x"} for row in read_csv("out.csv")[::-2]]
    rows[0]["predicted"], rows[1]["predicted"] = "", "corrected"
    page = reported(cli, source=write_csv("out.csv", rows))
    assert ("own words" in page, "Private" in page) == (True, False)
    assert "A person gave the answer for 2 rows" in page
    assert "password" not in Path("out.csv.sortal.json").read_text()


def test_a_file_that_has_taken_anothers_place_does_not_inherit_it(cli, with_notes, tiny_model):
    cli("predict", tiny_model, with_notes, "--column=notes", "-o", "out.csv")
    Path("out.csv").write_text(cli("predict", tiny_model, with_notes, "--column=subject").out)
    assert UNKNOWN in cli("count", "out.csv").err
    assert "Private" not in reported(cli)


def test_without_it_nothing_is_quoted_until_the_column_is_given(cli, with_notes, tiny_model):
    cli("predict", tiny_model, with_notes, "--column=subject", "-o", "out.csv")
    for damage in ("", "{", "[]", '{"format": "sortal-provenance", "version": 9}'):
        Path("out.csv.sortal.json").write_text(damage)
        page = reported(cli)
        assert "It is not known how this was sorted" in page
        assert "not known which column was sorted" in page
        assert "own words" not in page
    assert "own words" in reported(cli, "--column=subject", "--model", tiny_model)


def test_a_second_run_keeps_that_of_the_first(cli, with_notes, tiny_model):
    cli("predict", tiny_model, with_notes, "--column=subject", "--prefix=a_", "-o", "one.csv")
    cli("predict", tiny_model, "one.csv", "--column=notes", "--prefix=b_", "-o", "two.xlsx")
    found = find_provenance(read_table(Path("two.xlsx")))
    assert {x: each.text_columns for x, each in found.items()} == {
        "a_": ["subject"],
        "b_": ["notes"],
    }


def test_nested_texts_are_quoted(cli, tiny_model):
    texts = [row["message"] for row in read_csv(TICKETS)[:3]]
    Path("in.json").write_text(json.dumps([{"data": {"text": text}} for text in texts]))
    cli("predict", tiny_model, "in.json", "--column=data.text", "-o", "out.json")
    assert "reset email" in reported(cli, source="out.json")


def correct_a_csv(path):
    rows = read_csv(path)
    rows[3]["predicted"] = "other"
    write_csv(path, rows)


def add_a_column(path):
    write_csv(path, [{"checked": "yes"} | row for row in read_csv(path)])


def correct_a_workbook(path):
    book = openpyxl.load_workbook(path)
    book.active.cell(4, book.active.max_column - 1, "other")
    book.save(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [("out.csv", correct_a_csv), ("out.csv", add_a_column), ("out.xlsx", correct_a_workbook)],
)
def test_a_rerun_does_not_erase_what_a_person_has_done(cli, tiny_model, name, change):
    command = ["predict", tiny_model, TICKETS, "-o", name]
    assert [cli(*command).status, cli(*command, "--min-confidence=0.6").status] == [0, 0]
    change(name)
    before, run = Path(name).read_bytes(), cli(*command)
    assert (run.status, "corrections would be lost" in run.err) == (2, True)
    assert Path(name).read_bytes() == before


def test_a_sorted_file_of_unknown_origin_is_kept_unless_it_is_the_same(cli, tiny_model):
    Path("out.csv").write_text(cli("predict", tiny_model, TICKETS).out)
    assert "kept as" not in cli("predict", tiny_model, TICKETS, "-o", "out.csv").err
    Path("out.csv.sortal.json").unlink()
    correct_a_csv("out.csv")
    before = Path("out.csv").read_bytes()
    assert "kept as out-earlier-1.csv" in cli("predict", tiny_model, TICKETS, "-o", "out.csv").err
    assert Path("out-earlier-1.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "output", "flags"),
    [
        pytest.param("qualtrics.csv", "out.xlsx", [], marks=pytest.mark.slow),
        pytest.param("surveymonkey_wide.csv", "out.csv", [], marks=pytest.mark.slow),
        pytest.param("no_header.csv", "out.csv", ["--keep-layout"], marks=pytest.mark.slow),
        pytest.param("sidenote.csv", "out.csv", ["--keep-layout"], marks=pytest.mark.slow),
        pytest.param("blank_heading.csv", "out.tsv", [], marks=pytest.mark.slow),
        ("formulas.xlsx", "out.xlsx", ["--keep-layout"]),
        pytest.param("summary_first.xlsx", "out.xlsx", ["--keep-layout"], marks=pytest.mark.slow),
        ("argilla.json", "out.json", []),
        pytest.param("argilla.json", "out.parquet", [], marks=pytest.mark.slow),
    ],
)
def test_an_untouched_output_is_known_and_is_replaced(cli, tiny_flags, name, output, flags):
    labels = ["--label==billing", "--label=2024", "--label=delivery", "--label=other"]
    for _ in range(2):
        run = cli("tag", EXPORTS / name, *labels, *tiny_flags, *flags, "-o", output)
        assert (run.status, "kept as" in run.err) == (0, False), run.err
    assert UNKNOWN not in cli("count", output).err


def test_a_users_columns_are_never_taken_for_sortals_own(cli, tiny_model):
    own = {"NPS score: why?": "x", "self confidence": "high", "score:mine": 1, "tag:vip": 1}
    rows = [{"message": row["message"], **own} for row in read_csv(TICKETS)]
    piped = cli("predict", tiny_model, write_csv("in.csv", rows), "--column=message").out
    Path("out.csv").write_text(piped)
    cli("sample", "out.csv", "-o", "audit.csv")
    assert [*read_csv("audit.csv")[0]] == ["row", "message", *own, "gold"]
    assert {row["label"] for row in counts(cli("count", "out.csv"))} <= {*TOPICS}
    write_csv("why.csv", [{"NPS score: why?": row["message"], "gold": "billing"} for row in rows])
    assert cli("teach", tiny_model, "why.csv", "--save=taught").status == 0


def test_texts_are_read_with_the_encoder_that_sorted_them(cli, tiny, tiny_model, monkeypatch):
    cli("predict", tiny_model, TICKETS, "-o", "out.csv")
    opened, real = [], Machine.open_embedder
    monkeypatch.setattr(Machine, "open_embedder", lambda *x: opened.append(x[1].id) or real(*x))
    reported(cli)
    assert cli("sample", "out.csv", "--to-teach", "-n", 5, "-o", "s.csv").status == 0
    assert opened == [str(tiny["encoder"])] * 2


def test_tags_are_known_for_tags_even_with_one_in_each_row(cli, tiny_flags):
    texts = [{"note": "", "text": f"{x} {x}"} for x in ["billing", "delivery"] * 3]
    labels = ["--label=billing", "--label=delivery", "--label=login"]
    cli("tag", write_csv("in.csv", texts), *labels, *tiny_flags, "-o", "out.csv")
    assert {row["predicted"] for row in read_csv("out.csv")} == {"billing", "delivery"}
    audited(cli, ["billing|login", "none"] * 3)
    run = cli("evaluate", "out.csv", "--audit=audit.csv")
    assert ("micro recall     0.500" in run.out, "read as tags" in run.err) == (True, False)


def test_without_it_an_audit_shows_that_they_are_tags(cli):
    write_sorted("out.csv", rows_of({"cat": 2, "dog": 2}))
    audited(cli, ["cat|dog", "none", "dog", "dog"])
    run = cli("count", "out.csv", "--audit=audit.csv")
    assert [row["estimate"] for row in counts(run)] == ["1", "3"]
    assert "read as tags" in run.err


@pytest.fixture
def two_questions(cli, tiny_flags):
    def build():
        questions = {
            "topic": {"column": "message", "labels": str(LABELS)},
            "tone": {"column": "message", "question": "Is it kind?", "labels": ["thanks", "angry"]},
        }
        Path("questions.yaml").write_text(json.dumps(questions))
        run = cli("run", "questions.yaml", TICKETS, *tiny_flags, "--save=set", "-o", "out.csv")
        assert run.status == 0, run.err

    return build_once(build)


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
    assert page.count("In 20 rows drawn at random") == 1
    assert "Is it kind?" in page


def test_an_audit_of_one_question_is_matched_to_it(cli, two_questions):
    audited(cli, ["angry"] * 60, 20, "--prefix=tone_")
    table = counts(cli("count", "out.csv", "--audit=audit.csv"))
    estimates = {x["label"]: int(x["estimate"]) for x in table if x["estimate"]}
    assert (estimates.keys(), sum(estimates.values())) == ({"angry", "thanks"}, 60)
    assert estimates["angry"] >= 50
