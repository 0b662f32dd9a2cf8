"""The workbench's page, in real Chromium."""

import re
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from bench import Window, as_csv, running, service_for
from conftest import LABELS, TICKETS, TOPICS, read_csv, varied, wait_until
from pages import active, assert_accessible, press, saved, show, tab_to, use, watched_page
from playwright.sync_api import expect
from table_files import EXPORTS, TEXTS

import sortal

pytestmark = pytest.mark.slow
ATTACK = "<script>document.title='taken'</script>"


@pytest.fixture(scope="module")
def service(tiny):
    return service_for(tiny)


@pytest.fixture(scope="module")
def url(service, tmp_path_factory):
    with running(service, tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page


@pytest.mark.filterwarnings("ignore:(On texts that .*)?[Dd]o not:sortal.Notice")
def test_from_a_file_to_the_downloads_by_keyboard_alone(page, service, tmp_path):
    with running(service, tmp_path / "workspace", "secret") as url:
        page.goto(url)
        for token in ("wrong", "secret"):
            expect(page.get_by_label("Token").last).to_be_focused()
            page.keyboard.type(f"{token}\n")
            if token == "wrong":
                page.get_by_text("That token was not right.").wait_for()
        with page.expect_file_chooser() as chooser:
            use(page, "Open a file")
        chooser.value.set_files(TICKETS)
        expect(page.locator("th.chosen")).to_have_text("message")
        use(page, "Start")

        expect(page.get_by_label("New labels")).to_be_focused()
        page.keyboard.type(f"billing, delivery, {ATTACK}\n")
        expect(page.locator(".row .chip").first).to_be_visible()
        use(page, "Edit delivery", key="Shift+Tab")
        page.keyboard.type("never saved")
        press(page, "Escape")
        expect(page.locator("dialog")).to_have_count(0)
        press(page, "Escape")

        answered = {}
        for keys, label in [(["2"], "delivery"), (["b", "i", "Enter"], "billing"), (["3"], ATTACK)]:
            answered[active(page)] = label
            press(page, *keys)
        press(page, "1", "u")
        expect(page.locator("#toast")).to_contain_text("Undid")
        expect(page.locator(".sorting")).to_contain_text("3 checked")

        use(page, "Audit", "link", "Shift+Tab")
        expect(page.locator(".blind .row.active")).to_be_focused()
        assert page.locator(".chip, [aria-pressed=true]").count() == 0
        for _ in range(4):
            answered[active(page)] = "billing"
            press(page, "1")
        expect(page.locator(".accuracy")).to_contain_text(
            re.compile(r"are right.*from [4-7] random")
        )
        use(page, "Counts", "link", "Shift+Tab")
        expect(page.locator("thead")).to_contain_text("Corrected")
        tab_to(page, "Count by", "combobox")
        page.keyboard.type("Month")
        expect(page.locator("thead")).to_contain_text("2026-09")

        files = []
        for what in ("Your file, sorted", "Report", "Model", "Questions file"):
            use(page, "Report" if what == "Report" else "Download", "link", "Shift+Tab")
            with page.expect_download() as started:
                use(page, f"Download: {what}")
            started.value.save_as(path := tmp_path / started.value.suggested_filename)
            files.append(path)
    assert (page.title(), page.locator("body script").count()) == ("tickets · Sortal", 0)
    rows = dict(enumerate(read_csv(files[0]), 1))
    assert {at: x["predicted"] for at, x in rows.items() if x["decided_by"] == "person"} == answered
    assert sortal.load(files[2]).predict([rows[at]["message"] for at in answered]) == [
        *answered.values()
    ]
    assert "billing" in files[1].read_text("utf-8")
    assert "billing" in files[3].read_text("utf-8")


def test_the_active_row_stays_in_view_and_keys_keep_their_meaning(page, url, tickets):
    labels = [*TOPICS, *(f"topic {letter}" for letter in "abcdefg"), "urgent"]
    show(page, a := Window(url).open(as_csv(varied(tickets[0], 70)), labels))
    for count in range(1, 36):  # past the first page of rows
        press(page, "ArrowDown")
        expect(page.locator(".row").nth(count)).to_be_focused()
    wanted = {}
    for keys, label in [(["0"], "topic f"), (["0"], "topic f"), ([*"urg", "Enter"], "urgent")]:
        wanted[active(page)] = [label]
        press(page, *keys)
        expect(page.locator(".row.active")).to_be_in_viewport(ratio=1)
    page.get_by_text("Another label…").click()
    press(page, "ArrowDown", "Escape")
    saved(page)
    assert a.checked() == wanted


def test_a_double_click_does_one_thing(page, url):
    show(page, a := Window(url).open(as_csv(TEXTS)))
    row = active(page)
    page.locator(".choice", has_text="delivery").dblclick()
    page.get_by_label("Edit billing").click()
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    page.get_by_label("Edit faulty product").click()
    page.get_by_label("Name", exact=True).fill("")
    press(page, "Enter")
    expect(page.locator("dialog .problem")).to_have_text("A label needs a name.")
    page.keyboard.type("broken\n")
    expect(page.locator("dialog")).to_have_count(0)
    assert (a.checked(), [*a.labels]) == (
        {row: ["delivery"]},
        ["account access", "delivery", "broken"],
    )


def test_tags_are_saved_at_once_marked_undone_and_given_in_bulk(page, url):
    a = Window(url).open(as_csv(TEXTS), ["courier", "invoice", "xylophone"], multi_label=True)
    show(page, a)
    expect(page.locator("[data-key='4'] mark.word")).to_have_text("courier")
    row = active(page)
    press(page, "3", "ArrowDown")
    saved(page)
    first = a.checked()
    assert "xylophone" in first[row]
    press(page, "ArrowUp", "3", "u")
    expect(page.locator("#toast")).to_contain_text("Undid")
    assert a.checked() == first

    press(page, "/")
    page.keyboard.type("came\n")
    expect(page.locator(".row")).to_have_count(2)
    page.get_by_text("Select all").click()
    page.get_by_text("2 selected").wait_for()
    press(page, "2")
    saved(page)
    assert all("invoice" in a.checked()[each] for each in (2, 6))
    press(page, "Control+z")
    wait_until(lambda: a.checked() == first)


def test_a_stale_tab_is_told_and_may_insist(page, url):
    show(page, a := Window(url).open(as_csv(TEXTS)))
    a.answer({(row := active(page)): ["billing"]})
    press(page, "3")
    expect(page.locator("#alerts")).to_contain_text(
        f"In another window, row {row} became “billing”"
    )
    expect(page.locator(f".row[data-key='{row}']")).to_contain_text(
        re.compile("billing.*not saved")
    )
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    assert a.checked() == {row: ["billing"]}
    page.get_by_text("Use mine instead").click()
    saved(page)
    assert a.checked() == {row: ["delivery"]}


def test_texts_are_shown_whole_and_as_written(page, url):
    texts = [
        "The courier came. " * 300 + "END",
        "Amazon החבילה לא הגיעה",
        "a <div>b</div>\n  c",
    ]
    show(page, Window(url).open(as_csv(texts), ["courier", "W" * 200], multi_label=True))
    expect(page.locator("mark").first).to_be_visible()
    shown = [page.locator(f".row[data-key='{row}'] .text") for row in (1, 2, 3)]
    assert [each.inner_text() for each in shown] == texts
    assert shown[1].evaluate("element => getComputedStyle(element).direction") == "rtl"
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_every_screen_is_accessible(page, service, tmp_path):
    def step(name, role, then):
        page.get_by_role(role, name=name, exact=True).first.click()
        page.locator(then).first.wait_for()
        assert_accessible(page)

    with running(service, tmp_path) as url:
        page.goto(url)
        page.get_by_text("Try an example").click()
        page.locator(".chip").first.wait_for()
        expect(page.get_by_label("Order", exact=True)).to_have_value("file")
        page.get_by_label("Search the texts").fill("wifi was")  # a few rows are as good as many
        press(page, "Enter")
        expect(page.locator(".total")).to_have_text(re.compile(r"^\d rows"))
        press(page, "2", " ")
        assert_accessible(page)
        press(page, "Escape")
        step("Edit staff", "button", "dialog")
        press(page, "Escape")
        page.get_by_role("link", name="Audit").click()
        expect(page.locator(".blind .row.active")).to_be_focused()
        press(page, "1", "w")
        assert_accessible(page)
        press(page, "Enter")
        page.locator(".figure").wait_for()
        assert_accessible(page)
        page.get_by_role("link", name="Counts", exact=True).click()
        page.get_by_label("Count by").select_option(label="line")
        page.locator(".shade-5").first.wait_for()
        page.set_viewport_size({"width": 360, "height": 360})
        page.locator(".counts td").last.scroll_into_view_if_needed()
        page.locator(".scroll").evaluate("table => table.scrollIntoView()")
        for heading in ("thead th", "tbody th"):  # which stay while the table scrolls
            expect(page.locator(heading).last).to_be_in_viewport()
        assert_accessible(page)
        step("Download", "link", ".downloads")
        page.get_by_role("link", name="Review").click()
        step("Everything mentioned", "link", "mark")
        step("Sortal", "link", ".projects")
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Open a file").click()
        chooser.value.set_files(EXPORTS / "summary_first.xlsx")
        page.locator("th.chosen").wait_for()
        assert_accessible(page)


def test_the_preview_the_ways_to_labels_and_the_home_page(page, service, tmp_path):
    with running(service, tmp_path) as url:
        page.goto(url)
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Open a file").click()
        chooser.value.set_files(EXPORTS / "summary_first.xlsx")
        page.get_by_label("Sheet").select_option("Summary")
        expect(page.locator("thead")).to_contain_text("Month")
        page.get_by_label("Sheet").select_option("Tickets")
        expect(page.locator("th.chosen")).to_have_text("message")
        page.get_by_role("button", name="Start").click()
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Load a file").click()
        chooser.value.set_files(LABELS)
        page.locator(".codebook li").first.wait_for()
        page.get_by_text("Add these").click()
        page.get_by_label("Edit billing").click()
        page.get_by_text("Merge…").click()
        page.get_by_label("Into").select_option(label="delivery")
        page.get_by_role("button", name="Merge", exact=True).click()
        expect(page.get_by_label("Edit billing")).to_have_count(0)
        page.reload()
        page.get_by_role("button", name="History").click()
        page.get_by_label("Undo: Merged").click()
        expect(page.get_by_label("Edit billing")).to_have_count(1)

        page.get_by_text("Add a question").click()
        page.keyboard.type("Second\n")
        expect(page.locator(".questions [aria-current=page]")).to_have_text("Second")
        page.get_by_label("New labels").fill("orders over 1,000, small orders")
        press(page, "Enter")
        expect(page.locator(".labels .name")).to_have_text(["orders over 1,000", "small orders"])

        page.get_by_role("link", name="Sortal").click()
        page.get_by_label("Rename summary_first").click()
        (project,) = Window(url).call("GET", "/projects").json()["projects"]
        Window(url, project["id"]).act("rename project", name="Theirs")
        page.keyboard.type("September\n")
        expect(page.locator("dialog .problem")).to_contain_text("In another window")
        press(page, "Enter")
        page.get_by_label("Delete September").click()
        page.get_by_text("Deleted projects (1)").click()
        page.get_by_label("Restore September").click()
        expect(page.locator(".projects h3")).to_have_text("September")


def test_answers_outlast_a_stopped_server_and_a_closed_tab(page, service, tmp_path):
    with ExitStack() as server:
        url = server.enter_context(running(service, tmp_path))
        show(page, a := Window(url).open(as_csv(TEXTS)))
    wanted = {}
    for key, label in (("2", "billing"), ("3", "delivery")):
        wanted[active(page)] = [label]
        press(page, key)
        expect(page.locator("#alerts")).to_contain_text("not saved yet")
    expect(page.locator("#saving")).to_have_text("2 changes not saved")
    expect(page.locator(".row", has_text="Not saved yet")).to_have_count(2)
    with running(service, tmp_path, port=urlsplit(url).port):
        saved(page)
        assert a.checked() == wanted
    wanted[active(page)] = ["billing"]
    press(page, "2")
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    page.close()
    with running(service, tmp_path, port=urlsplit(url).port):
        (page := page.context.new_page()).goto(url)
        expect(page.locator(".projects")).to_contain_text("3 of 6 checked")
        assert a.checked() == wanted
