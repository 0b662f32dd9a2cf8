"""The whole loop, in real Chromium."""

import shutil
import zipfile

import pytest
import yaml
from conftest import FIXTURES, read_csv, serving, write_csv
from playwright.sync_api import expect

import sortal
from sortal._workflows.projects import Workbench

ATTACK = "<script>document.title='taken'</script>"
expect.set_options(timeout=60_000)


def settled(page):
    expect(page.locator("#busy")).to_be_hidden()


def download(page, what, folder):
    with page.expect_download() as started:
        page.click(f"[data-download={what}]")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_open_label_correct_restart_and_download(browser, tickets, tmp_path):
    shown = "Where is my &lt;script&gt;parcel?"
    source = write_csv(
        tmp_path / "in.csv", [{"id": 1, "text": text} for text in [shown, ATTACK, *tickets[0]]]
    )
    (tmp_path / "broken.csv").write_text('id,text\n1,"never closed')
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    with serving(cwd=tmp_path) as url:
        page.goto(url)
        expect(page.locator("#empty")).to_be_visible()
        page.set_input_files("#file", tmp_path / "broken.csv")
        expect(page.locator("#error")).to_contain_text("broken.csv, line 2")
        page.set_input_files("#file", source)
        expect(page.locator("#rows")).to_contain_text(ATTACK)
        for name in ("billing", "parcels", ATTACK):
            page.fill("#new-label", name)
            page.press("#new-label", "Enter")
        expect(page.locator("#labels li")).to_have_count(3)
        settled(page)

        before = page.locator(".count").all_inner_texts()
        page.locator(".keywords").last.fill("password, login")
        page.locator(".keywords").last.press("Enter")
        expect(page.locator(".count").last).not_to_have_text(before[-1])
        settled(page)

        page.keyboard.press("Escape")
        corrected = page.inner_text(".active .text")
        for key in ("2", "Enter", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#tabs")).to_contain_text("Checked (3)")
        page.keyboard.press("u")
        expect(page.locator("#tabs")).to_contain_text("Checked (2)")
        page.locator(".name").nth(1).fill("delivery")
        page.locator(".name").nth(1).press("Enter")
        expect(page.locator(".choices")).to_contain_text("delivery")
    assert all(each.startswith((url, "data:")) for each in requests)

    with serving(cwd=tmp_path) as url:  # the first was killed
        page.goto(url)
        expect(page.locator("#tabs")).to_contain_text("Checked (2)")
        results, labels, model = (
            download(page, x, tmp_path) for x in ("results", "labels", "model")
        )
        page.select_option("#mode", "several")
        expect(page.locator("#hint")).to_contain_text("add or remove a tag")
        page.click("#suggest")
        expect(page.locator("#labels li").nth(3)).to_be_visible()
        assert (page.title(), page.locator("body script").count()) == ("Sortal workbench", 0)
    assert {row["text"]: row["predicted"] for row in read_csv(results)}[corrected] == "delivery"
    assert [x["name"] for x in yaml.safe_load(labels.read_text())] == [
        "billing",
        "delivery",
        ATTACK,
    ]
    zipfile.ZipFile(model).extractall(tmp_path)
    assert sortal.load(tmp_path / "model.sortal").predict([corrected]) == ["delivery"]


def test_format_version_1_opens_and_a_newer_one_says_so(tmp_path):
    shutil.copytree(FIXTURES / "workbench-v1", tmp_path, dirs_exist_ok=True)
    assert Workbench(tmp_path, {}, None).session.sorted.results.labels == [
        "billing",
        "billing",
        "delivery",
    ]
    (review,) = tmp_path.glob("*/review.json")
    review.write_text(review.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(sortal.InputError, match="newer format version 2"):
        Workbench(tmp_path, {}, None).of("")
