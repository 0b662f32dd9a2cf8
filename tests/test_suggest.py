"""`suggest`, and the themes that `compare` and the report name in the same way."""

import random
import re

import pytest
import yaml
from conftest import EXAMPLES, TICKETS, TOPICS, read_csv, write_csv
from sklearn.metrics import normalized_mutual_info_score

import sortal
from sortal._estimators.codebook.themes import find_themes, name_groups
from sortal._text.catalogue import read_catalogue
from sortal._text.spelling import correct_spelling
from sortal._text.terms import Terms
from sortal._text.words import words
from sortal._workflows.options import open_embedder

SURVEY = EXAMPLES / "survey.csv"

# Model-written reviews of a made-up scooter app. Half of them say nothing.
ISSUES = {
    "price|charges": [
        "Vexa is far too expensive",
        "The price is too high for a short trip",
        "Too expensive these days",
        "It costs more than a bus",
        "Cheap and affordable",
    ],
    "battery": [
        "The battery died halfway",
        "Vexa's battery never lasts",
        "My scooter had a flat battery",
        "Battery life is poor",
        "The batery ran out after a mile",
    ],
    "login": [
        "I cannot log in to Vexa",
        "Login fails every time",
        "It will not let me sign in",
        "Unable to log in to my account",
    ],
    "customer": [
        "Customer support never helps",
        "Vexa customer service was useless",
        "The support team ignored my complaint",
        "No help from customer service",
    ],
    "kickstand": [
        "The kickstand is loose",
        "My kickstand would not fold",
        "A kickstand scraped the ground",
        "Fix the kickstand",
    ],
}
PRAISE = ["Good", "Nice app", "Very good", "Excellent", "Vexa is great", "Love Vexa", "Super"]
GARBLED = [each.encode().decode("cp1252") for each in ("👌👌", "😊😊😊", "👌😊")]
ENDINGS = ["", ".", "!", ". Not happy.", ". Thanks.", ", sadly"]
REVIEWS = [
    *(text + ending for texts in ISSUES.values() for text in texts for ending in ENDINGS),
    *PRAISE * 18,
    *(f"{praise} {emoji}" for praise in PRAISE for emoji in GARBLED),
    *["", "n/a"] * 5,
]


@pytest.fixture(scope="module")
def codebook():
    with pytest.warns(sortal.Notice, match="21 have garbled characters"):
        return sortal.suggest(REVIEWS)


def names_in(run):
    return [label["name"] for label in yaml.safe_load(run.out)]


def test_one_products_reviews_give_a_label_for_each_issue(codebook):
    names = [label.name for label in codebook]
    for issue in ISSUES:
        assert [name for name in names if re.search(issue, name)], (issue, names)
    assert len(names) <= len(ISSUES) + 2
    assert all(name.isascii() and "vexa" not in name.lower() for name in names)
    assert all(label.description and label.examples for label in codebook)


def test_praise_with_no_subject_is_a_label_of_its_own(codebook):
    assert codebook.shares["general praise"] == pytest.approx(147 / len(REVIEWS), abs=0.05)
    others = [texts for name, texts in codebook.texts.items() if name != "general praise"]
    assert not {text for texts in others for text in texts} & {*PRAISE}


def test_shares_are_of_rows_and_misspellings_count(codebook):
    (battery,) = (name for name in codebook.shares if "battery" in name)
    assert codebook.shares[battery] == pytest.approx(30 / len(REVIEWS), abs=0.02)
    assert "The batery ran out after a mile" in codebook.texts[battery]
    assert codebook.unanswered == pytest.approx(10 / len(REVIEWS))
    assert 0.85 < codebook.coverage <= 1 - codebook.unanswered + 1e-9


@pytest.mark.filterwarnings("ignore:.*garbled:sortal.Notice")
@pytest.mark.slow
def test_the_order_of_the_rows_does_not_matter(codebook):
    assert sortal.suggest(random.Random(0).sample(REVIEWS, len(REVIEWS))) == codebook


def test_a_name_that_people_give_as_their_answer_is_a_theme_and_no_brand():
    brexit = ["Brexit", "Brexit!", "Brexit is a mess", "The cost of Brexit", "Getting Brexit done"]
    brexit += ["Brexit talks", "Brexit and the EU"]
    labels = sortal.suggest([*brexit, *ISSUES["battery"], *ISSUES["login"], *ISSUES["customer"]])
    assert "Brexit" in [label.name for label in labels]


@pytest.mark.slow
def test_unusual_words_are_not_taken_for_praise():
    asks = ["How do I verify", "Where is the code for", "Why must I verify", "Can you revert"]
    things = ["my top-up?", "the top-up?", "an auto top-up?", "this top-up code?"]
    labels = sortal.suggest(
        [*(f"{ask} {thing}" for ask in asks for thing in things), *ISSUES["login"]]
    )
    assert [label.name for label in labels if label.name.startswith("general")] == []


@pytest.mark.parametrize(
    "name", ["labels.yaml", pytest.param("labels.json", marks=pytest.mark.slow)]
)
def test_suggested_labels_sort_as_they_are(cli, name):
    run = cli("suggest", TICKETS, "-o", name)
    assert re.search(r"cover about \d+% of the 60 rows", run.err)
    cli("classify", TICKETS, "--labels", name, "--teacher=none", "-o", "out.csv")
    pairs = [(row["topic"], row["predicted"]) for row in read_csv("out.csv")]
    assert normalized_mutual_info_score(*zip(*pairs, strict=True)) > 0.65
    assert cli("suggest", TICKETS, "-o", name).status == 2  # it may have been edited


@pytest.mark.slow
def test_given_labels_it_proposes_only_what_they_miss(tickets, model):
    def proposed(known):
        return [set(model.predict(label.examples)) for label in sortal.suggest(tickets[0], known)]

    whole, lacking = proposed(TOPICS), proposed(TOPICS[1:])
    assert len(whole) <= 1
    # The missing subject may come as several themes, such as passwords and signing up.
    assert sum(topics != {"account access"} for topics in lacking) <= 1
    assert {"account access"} in lacking
    assert {"account access"} not in whole


def test_missing_value_codes_are_counted_as_no_answer():
    codes = ["<DK>", "-99", "#N/A", "I really have no idea"]
    labels = sortal.suggest([*codes, *ISSUES["login"], *ISSUES["customer"]])
    assert labels.unanswered == pytest.approx(1 / 3)


@pytest.mark.slow
def test_a_few_dozen_answers_get_their_subjects_names(cli):
    names = names_in(cli("suggest", SURVEY, "--column=answer"))
    assert {"pay", "managers", "training"} <= {*names}
    assert len({*names}) == len(names)


@pytest.mark.slow
def test_fewer_labels_are_broader_and_cover_as_much():
    texts = [row["Description"] for row in read_csv(EXAMPLES / "helpdesk" / "export.csv")]
    fine, broad = sortal.suggest(texts), sortal.suggest(texts, number=3)
    assert len(fine) > 8
    assert {x.name for x in broad} == {"accounts", "orders and delivery", "price and payment"}
    assert broad.coverage > 0.9 * fine.coverage


def test_where_gives_the_issues_inside_a_label_with_it_as_their_group(cli):
    source = EXAMPLES / "helpdesk" / "export.csv"
    rows = [{"text": x["Description"], "predicted": x["topic"]} for x in read_csv(source)]
    run = cli("suggest", write_csv("sorted.csv", rows), "--where=predicted=billing")
    assert "refunds" in names_in(run)
    assert {label["group"] for label in yaml.safe_load(run.out)} == {"billing"}
    assert not re.search("deliver|parcel|password", " ".join(names_in(run)))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["The same"] * 50, "at least 6"),
        ([f"{at} + {at * at} = ?" for at in range(12)], "No theme recurs|at least 6"),
    ],
)
def test_texts_that_have_no_themes_are_refused(cli, texts, message):
    run = cli("suggest", write_csv("in.csv", [{"text": text} for text in texts]), "--column=text")
    assert run.status == 2
    assert re.search(message, run.err)


NEPALI = ["नेपाली टोलीले फुटबल खेल जित्यो", "बैंकले ब्याजदर बढायो", "क्रिकेट खेलमा खेलाडीले शतक बनाए"]


def test_vowel_signs_do_not_break_a_word():
    assert [words(text) for text in NEPALI] == [text.split() for text in NEPALI]
    assert ("बैंकले", "ब्याजदर") in Terms(NEPALI).passages


@pytest.mark.slow
def test_names_in_another_script_are_whole_words():
    texts = [f"{text} {when}" for text in NEPALI for when in ("", "आज", "हिजो", "फेरि", "यस वर्ष")]
    labels = sortal.suggest(texts, encoder="multilingual")
    terms = [term for label in labels for term in (label.name, *label.keywords)]
    assert len(labels) >= 2
    assert {*" ".join(terms).split()} <= {*" ".join(texts).split()}


def test_a_slip_is_read_as_the_word_that_others_spell_rightly():
    texts = ["the economy", "Economy", "ecomony", "economic", "colony"]
    corrected = correct_spelling(texts, {"economy", "economic", "colony"}.__contains__)
    assert corrected == ["the economy", "Economy", "economy", "economic", "colony"]


def test_only_a_proper_name_keeps_its_capitals():
    terms = Terms(["Delays in Leeds", "Delays near Leeds", "I left leeds", "AWFUL DELAYS"])
    assert [terms.spell((root,)) for root in ("leed", "delay")] == ["Leeds", "delays"]


def test_the_catalogue_names_each_theme_once():
    names = [entry.name.casefold() for entry in read_catalogue()]
    assert len(names) == len({*names}) > 300


def test_the_reports_themes_are_subjects_and_never_garbled_or_praise():
    """The report and `compare` read the texts as they were sorted, with nothing repaired."""
    emoji = [each * count for each in GARBLED for count in range(1, 9)]
    texts, embedder = [*filter(None, REVIEWS), *emoji], open_embedder({})
    names = [theme.label.name for theme in find_themes(texts, embedder)]
    assert "login problems" in names
    assert all(name.isascii() for name in names)

    groups = [[texts.index(text) for text in own] for own in (ISSUES["login"], PRAISE, emoji)]
    login, *rest = name_groups(texts, groups, embedder)
    assert (login.name, rest) == ("login problems", [None, None])
