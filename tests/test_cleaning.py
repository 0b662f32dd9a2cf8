"""Finding the message in an e-mail. Every text here is model-written."""

import numpy as np
import pytest
from conftest import FIXTURES, TOPICS, read_csv, write_csv
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal._text.cleaning import learn_boilerplate, message
from sortal._text.texts import as_text

SAID = "My parcel is late."
FOOTERS = ["Example Bank plc, payments and invoices", "Example Couriers: we deliver parcels daily"]


@pytest.mark.parametrize(
    "text",
    [
        f"Hi team,\n\n{SAID}\n\nKind regards,\nFront desk",
        f"{SAID}\r\n\r\nOn 3 May, Support wrote:\r\n> Your invoice is attached.",
        f"On 3 May, Support wrote:\n> Your invoice is attached.\n\n{SAID}",
        f"{SAID}\n> Your invoice is attached.\nThanks,\nFront desk",
        f"{SAID}\n-----Original Message-----\nYour invoice is attached.",
        f"{SAID}\nFrom: Support\nSent: Monday\nYour invoice is attached.",
        f"{SAID}\n--\nFront desk, on the ground floor of the main building",
        f"{SAID}\nSent from my iPhone",
        "<style>p {}</style><p>My&nbsp;parcel is <b>late</b>.</p><blockquote>Hello</blockquote>",
    ],
)
def test_the_message_alone_is_left(text):
    assert as_text(message(text, 1000)) == SAID


@pytest.mark.parametrize(
    "text", ["a < b and c > d", "Write to <help@example.com>", "Thanks,", "> Only a quote"]
)
def test_what_is_all_of_a_text_stays(text):
    assert message(text, 1000) == text


@pytest.mark.parametrize(
    "last",
    [
        *("Please cancel my account", "CANCEL MY ACCOUNT", "Refund please", "Any news?"),
        *("Wrong size sent again", "Bitte Konto löschen", "请取消我的账户"),
    ],
)
def test_a_request_after_the_sign_off_stays(last):
    assert message(f"Order 12\nThanks\n{last}", 1000) == f"Order 12\n{last}"
    assert message(f"Order 12\nThanks\n{last}\nFront desk", 1000) == f"Order 12\n{last}"


@pytest.mark.parametrize(
    "last", ["Head of Sales", "Example Ltd.", "+44 20 7946 0000", "me@example.com", "Büro Köln"]
)
def test_a_signature_goes(last):
    assert message(f"{SAID}\nThanks\n{last}", 1000) == SAID


def test_a_request_in_the_greeting_stays():
    assert message("Hello please cancel\nOrder 12", 1000) == "Hello please cancel\nOrder 12"


def test_each_saved_model_cleans_as_it_did_when_it_was_taught(tiny_model, tmp_path):
    text = "Order 12\nThanks\nPlease cancel my account"
    released = sortal.load(FIXTURES / "release-1" / "classifier.sortal")
    released.save(tmp_path / "again")
    assert sortal.load(tmp_path / "again").model_.prepare(text) == "Order 12"
    assert sortal.load(tiny_model).model_.prepare(text) == "Order 12 Please cancel my account"


def test_a_passage_that_the_writer_cites_stays():
    assert message("> Free returns\nThat was not true.", 1000) == "Free returns\nThat was not true."


def test_repeated_lines_go_unless_they_are_the_message(tickets):
    texts = [f"{text}\nTicket {at}: {FOOTERS[0]}" for at, text in enumerate(tickets[0])]
    texts += [f"{SAID}\nTicket {at}: {FOOTERS[0]}" for at in range(10)]
    learned = learn_boilerplate(texts)
    assert [learned.strip(text) for text in texts] == [*tickets[0], *[SAID] * 10]
    assert learned.strip(f"Ticket 1: {FOOTERS[0]}") == f"Ticket 1: {FOOTERS[0]}"


@pytest.mark.slow
def test_a_saved_model_cleans_and_the_cells_stay(cli, model, tickets):
    dressed = [f"Hello,\n\n{text}\n\n{FOOTERS[at % 2]}" for at, text in enumerate(tickets[0])]
    labels = [f"--label={name}" for name in TOPICS] + ["--teacher=none"]
    source = write_csv("in.csv", [{"id": at, "text": text} for at, text in enumerate(dressed)])
    cli("classify", source, *labels, "--save=m", "-o", "out.csv")
    cli("classify", source, *labels, "--save=raw", "--no-clean")
    assert [row["text"] for row in read_csv("out.csv")] == dressed
    bare = model.predict_proba(tickets[0])
    assert np.allclose(sortal.load("m").predict_proba(dressed), bare, atol=1e-4)
    with pytest.warns(sortal.Notice, match="Do not use"):  # the footers mislead it
        assert not np.allclose(sortal.load("raw").predict_proba(dressed), bare, atol=0.1)


@given(
    st.lists(
        st.sampled_from(
            ["<p>", "<![x", "&#99999999;", "<!--", "\n", "> ", "--", "Hi,", "<b", " ", "Thanks,"]
        )
    )
)
def test_no_markup_or_letter_hides_a_text_altogether(parts):
    assert as_text(message("".join([*parts, "x"]), 1000))
