"""Tags for every point that a text makes. The reviews are model-written and model-labelled."""

import re

import numpy as np
import pytest
from conftest import FIXTURES, read_csv
from hypothesis import given
from hypothesis import strategies as st
from notices import DOUBT, allows

import sortal
from sortal._text.bundled import background_texts
from sortal._text.sentences import Clauses
from sortal._text.words import Mentions, suggested_keywords

KEYWORDS = {
    "bathroom": ["shower", "toilet", "bath", "sink"],
    "bed": ["mattress", "pillow", "sheets"],
    "check-in": ["reception", "key", "arrival"],
    "cleanliness": ["clean", "dirty", "dust", "stain"],
    "food": ["breakfast", "dinner", "restaurant", "menu"],
    "heating and cooling": ["heating", "radiator", "air conditioning"],
    "location": ["central", "close", "walk"],
    "noise": ["noisy", "quiet", "loud"],
    "parking": ["park", "car"],
    "pool": ["swim", "sauna"],
    "price": ["cheap", "expensive", "value", "cost"],
    "staff": ["service", "manager", "receptionist", "waiter"],
    "wifi": ["internet", "online"],
}
UNRELATED = " ".join(background_texts()[40:60])


def tags(texts, labels):
    """With no student to distil, which takes longer than all the rest."""
    predictor = sortal.Tagger(labels, teacher="none").fit_predictor(texts)
    return [*map(set, predictor.predictions(texts).labels)]


@pytest.mark.parametrize(
    ("text", "true", "others"),
    [
        (
            "The room was dirty. The breakfast was cold. The staff were rude.",
            ["cleanliness", "food", "staff"],
            ["location", "price"],
        ),
        (
            "Great sound, good price, long battery life and a nice screen.",
            ["sound", "price", "battery", "screen"],
            ["delivery"],
        ),
        (f"{UNRELATED} You charged my card twice.", ["billing"], ["delivery"]),
        (UNRELATED, [], ["billing", "delivery"]),
        ("This is not urgent, next month is fine", [], ["urgent"]),
        ("This is urgent, next month is too late", ["urgent"], []),
        ("Lovely room, no TV", ["TV"], ["parking"]),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
@allows(DOUBT)
def test_each_point_earns_its_tag(text, true, others):
    assert tags([text], [*true, *others]) == [{*true}]


def test_with_keywords_it_beats_a_regex_and_finds_most_answers_whole():
    rows = read_csv(FIXTURES / "hotel_reviews.tsv", delimiter="\t")
    texts, truth = [x["text"] for x in rows], [{*x["gold"].split("|")} - {""} for x in rows]

    def f1(found):
        hits = sum(len(a & b) for a, b in zip(found, truth, strict=True))
        return 2 * hits / sum(map(len, [*found, *truth]))

    patterns = {name: rf"(?i)\b({'|'.join([name, *own])})" for name, own in KEYWORDS.items()}
    matched = [{name for name, x in patterns.items() if re.search(x, text)} for text in texts]
    ours = tags(texts, [sortal.Label(name, keywords=own) for name, own in KEYWORDS.items()])
    assert f1(ours) > f1(matched)
    assert np.mean([b <= a for a, b in zip(ours, truth, strict=True) if len(b) > 1]) > 0.6


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("It isn't really urgent", -1),
        ("Not urgent", -1),
        ("nothing urgent here", -1),
        ("A non-urgent matter", -1),
        ("That's not a refund", -1),
        ("It was not urgent then, it is urgent now", 1),
        ("I was not refunded", 1),
        ("You did not refund me", 1),
        ("There isn't a refund on my statement", 1),
        ("Still no refund", 1),
    ],
)
def test_a_denial_is_told_from_a_complaint(text, mention):
    mentions = Mentions([sortal.Label("urgent"), sortal.Label("refund")], 2, stems=True)
    assert mentions.table([text], denials=True).sum() == mention


def test_clauses_are_not_cut_inside_numbers_or_names():
    found = Clauses(["Pay and benefits"])(
        "The pay and benefits, at 1,000 by 10:30, but it is, rain"
    )
    assert found == ["The pay and benefits", "rain"]
    assert Clauses()("We paid 1,000 at 10:30") == ["We paid 1,000 at 10:30"]


@given(st.lists(st.sampled_from(["food", " and ", ", ", "(", "it", " ", "料理", "1", "..."])))
def test_a_clause_is_a_stretch_of_its_sentence(pieces):
    found = Clauses()(sentence := "".join(pieces))
    assert re.search(".*".join(map(re.escape, found)), sentence)
    assert found == [sentence] or (len(found) > 1 and all(found))


@allows(DOUBT)
def test_a_long_text_is_encoded_once(tiny, encoded):
    text = " ".join(f"Parcel {at} came late, and the box was wet." for at in range(30))
    tagger = sortal.Tagger(["delivery"], cache=False, **tiny)
    tagger.fit_predictor([text]).predictions([text])
    assert sum(len(each) for each in encoded if each in text and len(each) > 9) <= len(text)


def test_suggested_keywords_are_neither_praise_nor_shared():
    tagged = {f"good toast in room {at}": ["food"] for at in range(2)}
    tagged |= {f"cheap room {at}": ["price"] for at in range(2)}
    tagged |= {f"filler {at}": [] for at in range(4)}
    found = suggested_keywords(tagged, [sortal.Label("food"), sortal.Label("price")], 5)
    assert found == {"food": ["toast"], "price": ["cheap"]}
