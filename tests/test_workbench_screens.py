"""The whole job, and what goes wrong on the way, by keyboard in real Chromium."""

import re
from urllib.parse import urlsplit

import openpyxl
import pytest
from bench import Window, as_csv, running, service_for
from conftest import TICKETS, read_csv, varied, write_csv
from pages import (
    active,
    assert_accessible,
    choose_file,
    press,
    saved,
    show,
    tab_to,
    use,
    watched_page,
)
from playwright.sync_api import expect
from table_files import EXPORTS, TEXTS

pytestmark = pytest.mark.slow
BACK = "Shift+Tab"


@pytest.fixture(scope="module")
def url(tiny, tmp_path_factory):
    with running(service_for(tiny), tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page


def test_select_all_a_tag_and_enter_reach_every_row(page, url):
    a = Window(url).open(as_csv(varied(TEXTS, 80)), ["courier", "xylophone"], multi_label=True)
    show(page, a).get_by_text("Select all").click()
    page.get_by_text("80 selected").wait_for()
    press(page, "2", "Enter")
    saved(page)
    assert [who for tags, who in a.search().values() if "xylophone" in tags] == ["person"] * 80

    ticked = [int(row.get_attribute("data-key")) for row in page.locator(".row").all()[:2]]
    for row in ticked:
        page.get_by_label(f"Select: Row {row}", exact=True).check()
    press(page, "Backspace")
    page.get_by_label(f"Select: Row {ticked[0]}", exact=True).check()
    page.get_by_role("button", name="No tags", exact=True).click()
    saved(page)
    assert [a.checked().get(row) for row in ticked] == [[], None]
    a.settled()
    page.get_by_label(f"Select: Row {ticked[1]}", exact=True).check()
    expect(page.locator(f".row[data-key='{ticked[1]}']")).not_to_contain_text("Not sorted")
    press(page, "Enter")
    expect(page.locator(".sorting")).to_contain_text("80 checked")


def test_the_search_is_true_to_what_is_shown(page, url):
    show(page, Window(url).open(as_csv(TEXTS)))
    page.get_by_label("Who decided").select_option("unchecked")
    press(page, "Escape", "/")
    page.keyboard.type("came\n")
    expect(page.locator(".total")).to_have_text("2 rows")
    press(page, "1")
    expect(page.locator(".total")).to_have_text("1 row")
    saved(page)
    page.reload()
    expect(page.get_by_label("Search the texts")).to_have_value("came")
    expect(page.locator(".row")).to_have_count(1)
    press(page, "/", "Escape")
    expect(page.locator(".row")).to_have_count(5)

    page.route("**/workbench/**", lambda route: route.abort())
    press(page, "/")
    page.keyboard.type("came\n")
    expect(page.locator(".row")).to_have_count(0)
    expect(page.locator("#alerts")).to_contain_text("may be out of date")
    page.unroute_all()
    expect(page.locator(".row")).to_have_count(1)


def test_changes_wait_for_their_own_workspace_in_any_tab(page, tiny, tmp_path):
    service = service_for(tiny)
    with running(service, tmp_path / "right") as url:
        show(page, a := Window(url).open(as_csv(TEXTS)))
        (home := page.context.new_page()).goto(url)
        home.locator(".projects").wait_for()
    row = active(page)
    press(page, "2")
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    expect(page.locator("#alerts")).to_contain_text("not saved yet")
    expect(page.locator(".row", has_text="Not saved yet")).to_have_count(1)
    page.close()
    with running(service, tmp_path / "wrong", port=urlsplit(url).port):
        expect(home.locator("#alerts")).to_contain_text("not in the workspace")
        expect(home.locator("#saving")).to_have_text("1 change not saved")
        expect(home.locator(".projects")).to_have_count(0)
    with running(service, tmp_path / "right", port=urlsplit(url).port):
        expect(home.locator(".projects")).to_contain_text("1 of 6 checked")
        assert a.checked() == {row: ["billing"]}


def test_undo_goes_to_its_question_and_a_form_can_insist(page, url):
    a = Window(url).open(as_csv(TEXTS))
    a.act("add question", name="Second", columns=["text"])
    page.set_viewport_size({"width": 640, "height": 360})
    show(page, a)
    press(page, "ArrowDown", "2")
    page.get_by_role("link", name="Second").click()
    page.get_by_text("Start with your labels").wait_for()
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("“billing”, in “Topic”")
    expect(page.locator(".questions [aria-current=page]")).to_have_text("Topic")
    expect(page.locator(".row.active")).to_be_focused()
    press(page, *["ArrowDown"] * 3)
    buttons, toast = (page.locator(x).bounding_box() for x in (".choices", "#toast"))
    assert buttons["y"] + buttons["height"] <= toast["y"]

    page.get_by_label("Edit billing").click()
    a.act("edit label", label="billing", name="theirs")
    page.get_by_label("Name", exact=True).fill("mine")
    page.get_by_label("Keywords").fill("orders over 1,000, fees")
    press(page, "Enter")
    expect(page.locator("dialog .problem")).to_contain_text("save it again")
    page.get_by_text("Merge…").click()  # which saves the edits first
    page.get_by_label("Into").wait_for()
    press(page, "Escape")
    page.get_by_label("New labels").fill("returns\tSending things back\npraise\tKind words")
    press(page, "Enter")
    page.get_by_label("Edit praise").wait_for()
    a.look()
    assert a.labels["mine"]["keywords"] == ["orders over 1,000", "fees"]
    assert [x["description"] for x in a.labels.values()][4:] == [
        "Sending things back",
        "Kind words",
    ]


def test_the_preview_keeps_its_ticks_and_names_an_empty_sheet(page, url, tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "note", "text"), *((at, "x", text) for at, text in enumerate(TEXTS))]:
        book.active.append(row)
    book.create_sheet("Blank")
    book.save(tmp_path / "book.xlsx")
    page.goto(url)
    choose_file(page, "Open a file", tmp_path / "book.xlsx")
    page.get_by_label("note").check()
    page.get_by_label("Header row").select_option("0")
    expect(page.locator("tbody tr")).to_have_count(7)
    expect(page.locator("th.chosen")).to_have_count(2)
    page.get_by_label("Sheet").select_option("Blank")
    expect(page.locator(".note.warning")).to_contain_text("Blank")
    page.get_by_text("Any number of tags").click()
    expect(page.locator("table")).to_have_count(0)
    page.get_by_text("Cancel").click()
    choose_file(page, "Open a file", EXPORTS / "qualtrics.csv")
    expect(page.locator("th.chosen")).to_have_text("Q2: What went wrong with your order?")


def test_from_no_labels_to_a_codebook_and_its_sub_issues(page, url, tickets):
    a = Window(url).open(as_csv(varied(tickets[0], 200)), labels=[])
    page.goto(f"{url}/#/project/{a.project}")
    use(page, "Suggest labels from these texts")
    expect(page.locator(".codebook li").first).to_contain_text(re.compile(r"\d%"))
    assert page.locator(".codebook blockquote").count()
    assert_accessible(page)
    names = [x.input_value() for x in page.get_by_label("Name of label").all()]
    tab_to(page, "Name of label 1", "textbox")
    page.keyboard.type("renamed")
    tab_to(page, f"Merge {names[1]}", "combobox")
    press(page, "ArrowDown")
    tab_to(page, f"Keep {names[2]}", "checkbox")
    press(page, " ", "Enter")
    page.get_by_text("Removed labels (1)").wait_for()
    a.settled()
    assert [*a.labels] == ["renamed", *names[3:]]
    assert a.search(decided_by="merge")

    use(page, "Open renamed", key=BACK)
    expect(page.locator("dialog")).not_to_contain_text("Reading the texts")
    tab_to(page, "Parts of your own With commas between them, or one on each line.", "textbox")
    page.keyboard.type("first part")
    assert_accessible(page)
    use(page, "Split into these")
    expect(page.locator("aside h3").first).to_have_text("renamed")
    a.look()
    assert a.labels["first part"]["group"] == a.labels["renamed"]["group"] == "renamed"


def test_a_doubted_label_leads_to_the_rows_that_settle_it(page, url):
    show(page, a := Window(url).open(labels=["urgent", "not urgent"]))
    key = next(k for k, x in a.labels.items() if x["id"] in a.look()["verdict"]["doubted"])
    use(page, f"Check “{key}”", key=BACK)
    page.get_by_text("To settle “").wait_for()
    (other,) = a.labels.keys() - {key}
    expect(page.locator(".row:nth-child(-n+4) .chip bdi")).to_have_text([key, other] * 2)
    assert_accessible(page)


def test_finding_rows_by_yes_and_no(page, url):
    show(page, a := Window(url).open())
    use(page, "Add a question", key=BACK)
    page.get_by_label("A yes or a no").focus()
    press(page, " ", "Tab")
    assert_accessible(page)
    page.keyboard.type("my password\n")
    expect(page.locator(".row").first).to_contain_text("password")
    expect(page.locator(".verdict")).to_contain_text("may be left")
    press(page, "Escape")
    answered = {}
    for key, label in (("y", "my password"), ("n", "other")):
        answered[active(page)] = [label]
        press(page, key)
    expect(page.locator(".verdict")).to_contain_text("You have found 1 in 2 rows")
    assert_accessible(page)
    assert Window(url, a.project, a.question + 1).checked() == answered


def test_next_months_file_what_changed_and_the_report(page, url, tmp_path):
    rows = [row | {"stars": 1 + at % 5} for at, row in enumerate(read_csv(TICKETS))]
    later = [x | {"message": f"No access to my account {at}"} for at, x in enumerate(rows)]
    show(page, Window(url).open(write_csv(tmp_path / "may.csv", rows).read_bytes()))
    use(page, "Files", "link", BACK)
    choose_file(page, "Add a file", write_csv(tmp_path / "june.csv", later))
    expect(page.get_by_role("button", name="Add this file")).to_be_enabled()
    use(page, "Add this file")
    expect(page.locator(".counts")).to_contain_text("Up")
    assert_accessible(page)
    use(page, "Review june.csv")
    expect(page.locator(".row").first).to_contain_text("of june.csv")

    use(page, "Report", "link", BACK)
    tab_to(page, "topic", "checkbox")
    press(page, " ")
    tab_to(page, "Outcome", "combobox")
    page.keyboard.type("stars")
    with page.expect_download() as started:
        use(page, "Download: Report")
    assert_accessible(page)
    report = started.value.path().read_text("utf-8")
    assert all(words in report for words in ("stars", "topic", "june"))
