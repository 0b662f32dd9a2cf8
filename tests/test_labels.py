"""Labels, in Python and in files."""

import json

import pytest
from conftest import EXAMPLES, TOPICS, read_csv, share_right
from hypothesis import given, settings
from hypothesis import strategies as st
from names_alone import Classifier, classify

import sortal
from sortal import Label
from sortal._io.messages import collecting_notices
from sortal._text.labels import as_words, gather

# Many of the sets of labels have one. One test is about this notice.
pytestmark = pytest.mark.filterwarnings("ignore:.* is treated as the catch-all:sortal.Notice")
# For tests of what is sorted where, whatever the verdict makes of so few or such odd labels.
whatever_the_verdict = pytest.mark.filterwarnings(
    "ignore:(Do not (use|rely)|These answers have not been checked):sortal.Notice"
)

ODD_NAMES = ["Food, Drink & Dining", "C++", "a/b", "{x}", "[red]", "Café", "[/b]", "=SUM(A1)"]


def test_names_come_back_as_typed(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "How do I use templates in C++?"}\n')
    run = cli(
        "classify",
        "in.jsonl",
        "--teacher=none",
        "--scores",
        *(f"--label={name}" for name in ODD_NAMES),
    )
    assert run.records[0]["predicted"] == "C++"
    assert [key for key in run.records[0] if ":" in key] == [
        f"score:{n}" for n in sorted(ODD_NAMES)
    ]
    assert all(name in run.err for name in ODD_NAMES)


@pytest.mark.parametrize("name", ["card_arrival", "card-arrival", "CardArrival", "CARD_ARRIVAL"])
def test_joined_words_are_read_apart(name):
    assert as_words(name).lower() == "card arrival"


@pytest.mark.slow
def test_joined_words_are_understood():
    texts = ["When will my new card get here?"]
    plain = Classifier(["card arrival", "Aardvarks"]).fit([])
    joined = Classifier(["CARD_ARRIVAL", "Aardvarks"]).fit([])
    assert joined.predict(texts) == ["CARD_ARRIVAL"]
    assert (joined.predict_proba(texts) == plain.predict_proba(texts)).all()


@pytest.mark.parametrize("name", ["iPhone", "R&D", "C++", "PayPal refunds", "ATMs"])
def test_single_words_are_not_split(name):
    assert as_words(name) == name


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["billing", "tax", "billing"], "'billing' is given twice"),
        (["Billing", "billing"], "'Billing' and 'billing' read the same"),
        (["billing", " "], "empty"),
        (["billing", None], "empty"),
        ([], "no labels"),
        (["billing"], r"Add a label named 'other'.*Or use `sortal.find\(\)` or `sortal.tag\(\)`"),
        ("billing", "as a list"),
        (["billing", "other", "none"], "one catch-all"),
        ([{"name": "billing", "keyword": "x"}, "tax"], "unknown field 'keyword'"),
        ([str(number) for number in range(5001)], "limit of 5,000"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(sortal.InputError, match=message):
        classify(["a text"], labels)


@pytest.mark.slow
def test_the_order_of_labels_changes_nothing(model, tickets):
    other = Classifier(TOPICS[::-1]).fit(tickets[0])
    scores = other.predict_proba(tickets[0])
    assert list(other.classes_) == sorted(TOPICS)
    assert (scores == model.predict_proba(tickets[0])).all()
    assert list(other.classes_[scores.argmax(axis=1)]) == other.predict(tickets[0])


@pytest.mark.parametrize("name", ["other", "None", "MISCELLANEOUS"])
def test_some_names_imply_the_catch_all(name):
    with pytest.warns(sortal.Notice, match=f"'{name}' is treated as the catch-all"):
        assert [label.name for label in gather(["billing", name]) if label.other] == [name]
    assert not any(label.other for label in gather(["billing", Label(name, other=False)]))


def catch_alls(*names):
    return [label.name for label in gather(names) if label.other]


@pytest.mark.parametrize(
    "name",
    [
        *("Other (please specify)", "Other - please specify:", "Other...", "Other/Unknown"),
        *("irrelevant", "out_of_scope", "Off-topic", "Something else", "Uncategorised"),
    ],
)
def test_looser_names_imply_it_unless_another_label_is_the_catch_all(name):
    assert catch_alls("billing", "tax", name) == [name]
    assert catch_alls("billing", name, "none") == ["none"]
    assert catch_alls("billing", name, Label("rest", other=True)) == ["rest"]
    assert catch_alls("billing", Label(name, other=False)) == []


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["tax", "irrelevant", "Other (please specify)"], ["Other (please specify)"]),
        (["billing", "not billing"], ["not billing"]),
        (["A refund", "Non-refund"], ["Non-refund"]),
        (["tax", "other drivers"], []),
        (["irrelevant"], []),
        (["satisfied", "not satisfied"], []),
        (["urgent", "not urgent"], []),
        (["delivered", "not delivered", "billing"], []),
    ],
)
def test_which_label_is_the_catch_all(names, expected):
    assert catch_alls(*names) == catch_alls(*names[::-1]) == expected


@pytest.mark.parametrize("fitted_on", [0, pytest.param(48, marks=pytest.mark.slow)])
@whatever_the_verdict
def test_a_denied_subject_is_everything_else(tickets, fitted_on):
    texts = ["What a lovely photo.", "I was charged twice.", *tickets[0]]
    denied, other = (
        Classifier(["billing", rest]).fit(tickets[0][:fitted_on]).predict(texts)
        for rest in ("not billing", "other")
    )
    assert denied[:2] == ["not billing", "billing"]
    assert [x == "billing" for x in denied] == [x == "billing" for x in other]


@pytest.mark.parametrize("labels", [["👍", "👎"], ["👍🏽 review", "👎🏽 review"], ["😀", "😠"]])
@pytest.mark.slow
@whatever_the_verdict
def test_emoji_as_labels_are_read(labels):
    assert classify(["I love it, great job.", "Terrible, I hate it."], labels) == labels


@pytest.mark.parametrize(
    ("labels", "answers"),
    [
        (["agree", "disagree"], {"No": "disagree", "Yes!": "agree", "👍": "agree", "n/a": None}),
        (["Yes", "No"], {"Nope": "No", "nah.": "No", "Yep": "Yes", "no": "No", "dunno": None}),
        (["positive", "negative"], {"👎": "negative", "😡😡": "negative", "👍🏽": "positive"}),
        (["positive", "negative"], {"No": None, "👍👎": None, "🦆": None, ":)": None}),
        (["👍", "👎"], {"👍": "👍", "😡": "👎"}),
        (["billing", "tax"], dict.fromkeys(["No opinion", "Prefer not to say.", "👍", "Nope"])),
        (["billing", "No opinion"], {"no opinion": "No opinion", "Dunno": None}),
        ([Label("birds", matches=["🦆"]), "tax"], {"🦆": "birds"}),
    ],
)
def test_whole_answers(tiny, labels, answers):
    with collecting_notices() as notices:
        assert sortal.classify([*answers], labels, **tiny) == [*answers.values()]
    assert any("A non-answer" in notice for notice in notices) == (None in answers.values())


@pytest.mark.parametrize(
    ("method", "fitted_on"), [("auto", 0), ("auto", 10), ("auto", 60), ("similarity", 60)]
)
@pytest.mark.slow
@whatever_the_verdict
def test_the_catch_all_takes_far_texts_whatever_its_name(method, fitted_on):
    rows = read_csv(EXAMPLES / "tickets.csv")
    texts = [row["message"] for row in rows]

    def far(name):
        model = Classifier([*TOPICS, Label(name, other=True)], method=method)
        return [label == name for label in model.fit(texts[:fitted_on]).predict(texts)]

    assert far("out of scope") == far("a billing matter")
    found = [row["topic"] for row, is_far in zip(rows, far("rest"), strict=True) if is_far]
    assert found.count("other") >= 6
    assert len(found) - found.count("other") <= 10


@pytest.mark.parametrize(
    "strangers", [4, *(pytest.param(x, marks=pytest.mark.slow) for x in (0, 8))]
)
def test_the_catch_all_takes_as_many_texts_as_need_it(tickets, strangers):
    rows = read_csv(EXAMPLES / "tickets.csv")
    others = [row["message"] for row in rows if row["topic"] == "other"][:strangers]
    predicted = classify([*others, *tickets[0]], [*TOPICS, "other"])
    assert predicted[:strangers].count("other") >= 0.75 * strangers
    assert predicted[strangers:].count("other") <= 2


@whatever_the_verdict
def test_one_label_and_a_catch_all(tickets):
    predicted = classify(tickets[0], ["delivery", Label("rest", other=True)])
    assert share_right(predicted, [t if t == "delivery" else "rest" for t in tickets[1]]) > 0.8


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [
        ("description", "Charges, invoices and refunds", "Late or lost parcels"),
        ("keywords", ["invoice", "refund", "payment"], ["parcel", "courier", "shipping"]),
        (
            "examples",
            ["You billed me twice", "Please refund my payment", "The invoice is wrong"],
            ["The courier lost my box", "My package is late", "When will it be shipped?"],
        ),
    ],
)
@whatever_the_verdict
@pytest.mark.slow
def test_details_give_meaning_to_opaque_names(tickets, field, first, second):
    codes = {"billing": "T1", "delivery": "T2"}
    texts, truth = zip(
        *((x, codes[y]) for x, y in zip(*tickets, strict=True) if y in codes), strict=True
    )
    labels = [Label("T1", **{field: first}), Label("T2", **{field: second})]
    assert share_right(classify(texts, labels), truth) > 0.85


FULL = [
    Label("billing", description="Fees, tax", keywords=["fee", "VAT"], group="money", other=False),
    Label("rest", other=True),
]
FILES = {
    "a.yaml": "- name: billing\n  description: Fees, tax\n  keywords: [fee, VAT]\n  group: money\n"
    "- {name: rest, other: yes}\n",
    "b.yml": "labels:\n  billing: {description: 'Fees, tax', keywords: 'fee, VAT', group: money}\n"
    "  rest:\n    other: true\n",
    "c.json": json.dumps([vars(label) for label in FULL]),
    "d.csv": "name,description,keywords,group,other\n"
    'billing,"Fees, tax",fee|VAT,money,\nrest,,,,TRUE\n',
    "e.csv": "Label;Description;Keywords;Group;Other\r\n"
    "billing;Fees, tax;fee, VAT;money;\r\nrest;;;;x\r\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_labels(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert gather(tmp_path / name) == FULL


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("a.yaml", "- yes\n- no\n- 2024\n- 1.50\n- null\n", ["1.50", "2024", "no", "null", "yes"]),
        ("a.json", "[2024, 1.50]", ["1.50", "2024"]),
        ("a.txt", "Food, Drink\r\n\r\n  C# \r\n", ["C#", "Food, Drink"]),
        ("a.csv", "billing\ntax\n", ["billing", "tax"]),
        ("a.csv", "name\nFood, Drink\ntax\n", ["Food, Drink", "tax"]),
    ],
)
def test_names_in_files_stay_as_typed(tmp_path, name, content, names):
    (tmp_path / name).write_bytes(content.encode())
    assert [label.name for label in gather(tmp_path / name)] == names


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "tax: a\nfees: b\ntax: c\n", "'tax' is given twice"),
        ("a.json", '{"tax": "a", "tax": "b"}', "'tax' is given twice"),
        ("a.yaml", "- name: a\n- name: [b\n", "line 2"),
        ("a.yaml", "billing\ndelivery\n", "start each with '- '"),
        ("a.yaml", "- name: a\n  other: maybe\n", "true or false"),
        ("a.yaml", "- [red]\n- blue\n", "must be text"),
        ("a.json", '["a",\n]', "line 2"),
        ("a.json", "[" * 5000, "nested too deeply"),
        ("a.csv", "billing,fees\ntax,VAT\n", "must name the columns"),
        ("a.txt", "", "no labels"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(sortal.InputError, match=message):
        gather(tmp_path / name)


@settings(max_examples=40)
@given(
    st.sampled_from([".yaml", ".json", ".csv", ".txt"]),
    st.lists(st.sampled_from([*'[]{}:,-"\n *&!?', "name", "other", "keywords", "a", "1"])).map(
        "".join
    ),
)
def test_any_file_gives_labels_or_an_input_error(tmp_path, suffix, content):
    path = tmp_path / f"labels{suffix}"
    path.write_text(content)
    try:
        with collecting_notices():
            labels = gather(path)
    except sortal.InputError:
        return
    assert labels
    assert all(isinstance(label.name, str) and label.name.strip() for label in labels)
