"""Reading and writing a questions file."""

from pathlib import Path

import pytest

import sortal
from sortal._text.questions import as_names, check_names, questions_as_yaml, read_questions

GOOD = "good: {column: message, labels: [a, b]}\n"
BOMB = "".join(f"{n + 1}: &n{n + 1} [{', '.join([f'*n{n}'] * 10)}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x: {lables: [a, b]}", "'x': `lables` is not a key of a question. Did you mean `labels`?"),
        ("x: {labels: [a, b], api_key: sesame}", "'x': `api_key` is not a key"),
        ("x: {labels: [a, b], threads: 1}", "The keys are kind, column, labels"),
        ("x: {column: message}", "'x': It has no `labels`"),
        ("x: {labels: []}", "'x': `labels`: There are no labels"),
        ("x: {labels: [a, a]}", "'x': `labels`: The label 'a' is given twice"),
        ("x: {labels: [a]}", "'x': With the one label"),
        ("x: {labels: gone.yaml}", "'x': `labels`: The labels file gone.yaml does not exist"),
        ("x:\n  labels: a, b", "'x': `labels`: Put a list of labels in brackets"),
        ("x: {labels: [a, b], kind: tags}", "'x': `kind`: It must be one of 'classify', 'tag'"),
        ("x: {labels: [a, b], column: body}", "'x': in.csv has no column 'body'. Give `column`"),
        ("x: {labels: [a, b], column: {a: b}}", "'x': `column`: It must be text"),
        ("x: {labels: [a, b], sentiment: true}", "'x': `sentiment` is for tags"),
        ("x: {labels: [a, b], seed: 1.5}", "'x': `seed`: It must be a whole number"),
        ("x: {labels: [a, b], wide: perhaps}", "'x': `wide`: It must be true or false"),
        ("x: {labels: [a, b], min_confidence: 80%}", "'x': `min_confidence`: It must be a number"),
        ("x: {labels: [a, b], min_confidence: 80}", "'x': `min_confidence` must be a number from"),
        ("x: {labels: [a, b], method: best}", "'x': `method` must be one of"),
        ("x: {labels: [a, b], encoder: ./gone, column: id}", "'x': `encoder`: "),
        ("x: {labels: [a, b], max_tokens: 9999, column: id}", "'x': `max_tokens` must be"),
        ("x: {labels: [a, b], corpus: gone, column: id}", "'x': `corpus`: "),
        ("x: {labels: [a, b], teacher: 'http://sesame@127.0.0.1:1'}", "'x': `teacher`: It must"),
        ("x: {labels: [a, b], teacher_model: 'http://sesame@127.0.0.1:1'}", "A URL is never read"),
        ("x: {labels: [a, b], budget: -1}", "'x': `budget` must be a whole number"),
        ("x: {labels: [a, b], agreement: 95}", "'x': `agreement` must be above 0"),
        ("x: [a, b]", "'x': Expected its keys"),
        ("x: {labels: [a, b], api_key: sesame", "not well formed"),
        ("good: {labels: [a, b]}", "'good' is given twice"),
        ("Good: {labels: [a, b]}", "have one name"),
        ("../x: {labels: [a, b]}", "'../x' cannot name a question"),
        ("Manifest.json: {labels: [a, b]}", "cannot name a question"),
        ("".join(f"q{n}: x\n" for n in range(100)), "more questions than the limit of 100"),
        (f"0: &n0 a\n{BOMB}", "aliases repeat more than"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_before_any_work(cli, tiny_flags, encoded, content, message):
    Path("in.csv").write_text("id,message\n1,Late parcel\n")
    Path("q.yaml").write_text(GOOD + content)
    run = cli("run", "q.yaml", "in.csv", *tiny_flags, "--no-cache", "-o", "out.csv", "--save=set")
    assert (run.status, encoded) == (2, [])
    assert message in run.err
    assert "sesame" not in run.err
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "q.yaml"]


def test_a_written_questions_file_reads_back(tmp_path):
    labels = [sortal.Label("no"), sortal.Label("2024", keywords=["a, b"]), sortal.Label("x: y")]
    asked = {"yes": {"kind": "tag", "column": "1: Why?", "labels": labels, "question": None}}
    (tmp_path / "q.yaml").write_text(questions_as_yaml(asked))
    read = read_questions(tmp_path / "q.yaml")["yes"]
    assert (read.kind, read.columns, read.options) == ("tag", ("1: Why?",), {})
    assert {x.name: x.keywords for x in read.labels} == {x.name: x.keywords for x in labels}


def test_headings_become_names():
    headings = ["What went wrong?", "what/went: wrong", "?", "मेरा सवाल", "x" * 99]
    names = as_names(headings)
    assert names[:4] == ["what_went_wrong", "what_went_wrong_2", "question", "मेरा_सवाल"]
    check_names(names)
